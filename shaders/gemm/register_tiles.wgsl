// Tiles for software drivers. There, every loaded word costs far more than a multiply-add, workgroup memory is no
// faster than any other, and a barrier suspends a coroutine. So each thread keeps one large tile to itself.
//
// Where the workgroup is exactly one subgroup, its eight threads can form a grid of neighbouring tiles. Each then
// loads only a share of the blocks that it needs, and gets the others by shuffles, which cost next to nothing.

#set rows, columns = shape[1] | split("x") | map("int")
#set shares = shape | length > 2
#set down, across = (shape[2] if shares else "1x1") | split("x") | map("int")
// How many blocks a thread loads, of those that `across` threads share in A, and `down` threads in B.
#set a_loads = (rows // 4 + across - 1) // across
#set b_loads = (columns // 4 + down - 1) // down

#if shares
fn from_lane(block: mat4x4f, lane: u32) -> mat4x4f {
    return mat4x4f({% for k in range(4) %}subgroupShuffle(block[{{ k }}], lane), {% endfor %});
}

@compute @workgroup_size(8)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(subgroup_invocation_id) lane: u32) {
    let job = job_at(p.first_group + group.x, {{ down * rows }}, {{ across * columns }});
#else
@compute @workgroup_size(8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let job = job_at(p.first_group * 8 + id.x, {{ rows }}, {{ columns }});
    if job.batch >= p.batches {
        return;
    }
    let lane = 0u;
#endif
    let y = lane / {{ across }};
    let x = lane % {{ across }};
    let row = job.row + y * {{ rows }};
    let column = job.column + x * {{ columns }};
#for i in range(a_loads)
    let a_rows{{ i }} = a_edge(job.batch, row + 4 * ({{ i * across }} + x));
#endfor
#for j in range(b_loads)
    let b_columns{{ j }} = b_edge(job.batch, column + 4 * ({{ j * down }} + y));
#endfor
#for i in range(rows // 4)
    #for j in range(columns // 4)
    var sum{{ i }}_{{ j }} = mat4x4f();
    #endfor
#endfor

    for (var k = job.k_start; k < job.k_end; k += 4) {
        let a_k = a_depth(job.batch, k, job.k_end);
        let b_k = b_depth(job.batch, k, job.k_end);
#for j in range(b_loads)
        let own_b{{ j }} = b_block(b_columns{{ j }}, b_k);
#endfor
#for j in range(columns // 4)
    #if down > 1
        let b{{ j }} = from_lane(own_b{{ j // down }}, {{ j % down * across }} + x);
    #else
        let b{{ j }} = own_b{{ j }};
    #endif
#endfor
#for i in range(rows // 4)
    #if i % across == 0
        let own_a{{ i // across }} = a_block(a_rows{{ i // across }}, a_k);
    #endif
    #if across > 1
        let a{{ i }} = from_lane(own_a{{ i // across }}, y * {{ across }} + {{ i % across }});
    #else
        let a{{ i }} = own_a{{ i }};
    #endif
    #for j in range(columns // 4)
        #for k in range(4)
        sum{{ i }}_{{ j }} = add_outer(sum{{ i }}_{{ j }}, a{{ i }}[{{ k }}], b{{ j }}[{{ k }}]);
        #endfor
    #endfor
#endfor
    }

#for j in range(columns // 4)
    let shift{{ j }} = column_bias(job.batch, column + {{ 4 * j }});
#endfor
#for i in range(rows // 4)
    let offsets{{ i }} = row_offsets(job.batch, job.split, row + {{ 4 * i }});
    #for r in range(4)
        #for j in range(columns // 4)
    store(offsets{{ i }}[{{ r }}], column + {{ 4 * j }}, sum{{ i }}_{{ j }}[{{ r }}], shift{{ j }});
        #endfor
    #endfor
#endfor
}
