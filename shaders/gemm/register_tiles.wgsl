// Tiles for software drivers. There, every loaded word costs far more than a multiply-add, workgroup memory is no
// faster than any other, and a barrier suspends a coroutine. So each thread keeps one large tile to itself.

#set rows, columns = shape[1] | split("x") | map("int")

@compute @workgroup_size(8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let job = job_at(p.first_group * 8 + id.x, {{ rows }}, {{ columns }});
    if job.batch >= p.batches {
        return;
    }
#for i in range(rows // 4)
    let a_rows{{ i }} = a_edge(job.batch, job.row + {{ 4 * i }});
#endfor
#for j in range(columns // 4)
    let b_columns{{ j }} = b_edge(job.batch, job.column + {{ 4 * j }});
    #for i in range(rows // 4)
    var sum{{ i }}_{{ j }} = mat4x4f();
    #endfor
#endfor

    for (var k = job.k_start; k < job.k_end; k += 4) {
        let a_k = a_depth(job.batch, k, job.k_end);
        let b_k = b_depth(job.batch, k, job.k_end);
#for j in range(columns // 4)
        let b{{ j }} = b_block(b_columns{{ j }}, b_k);
#endfor
#for i in range(rows // 4)
        let a{{ i }} = a_block(a_rows{{ i }}, a_k);
    #for j in range(columns // 4)
        #for k in range(4)
        sum{{ i }}_{{ j }} = add_outer(sum{{ i }}_{{ j }}, a{{ i }}[{{ k }}], b{{ j }}[{{ k }}]);
        #endfor
    #endfor
#endfor
    }

#for j in range(columns // 4)
    let shift{{ j }} = column_bias(job.batch, job.column + {{ 4 * j }});
#endfor
#for i in range(rows // 4)
    let offsets{{ i }} = row_offsets(job.batch, job.split, job.row + {{ 4 * i }});
    #for r in range(4)
        #for j in range(columns // 4)
    store(offsets{{ i }}[{{ r }}], job.column + {{ 4 * j }}, sum{{ i }}_{{ j }}[{{ r }}], shift{{ j }});
        #endfor
    #endfor
#endfor
}
