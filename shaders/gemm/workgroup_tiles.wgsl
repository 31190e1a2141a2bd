// Tiles for GPUs. A workgroup stages 16 steps of k in workgroup memory, and each thread multiplies out a few
// 4 x 4 blocks in registers. The next slab is fetched before the current one is used, to hide the latency.

#set rows, columns = shape[1] | split("x") | map("int")
#set own_rows, own_columns = shape[2] | split("x") | map("int")
const ROWS = {{ rows }}u;
const COLUMNS = {{ columns }}u;
const DEPTH = 16u;
const THREADS_DOWN = ROWS / {{ own_rows }};
const THREADS_ACROSS = COLUMNS / {{ own_columns }};
const THREADS = THREADS_DOWN * THREADS_ACROSS;
// A slab of A has ROWS blocks of 4 x 4 and one of B has COLUMNS; a thread fetches at most one of each.
const_assert ROWS <= THREADS && COLUMNS <= THREADS;

// Indexed [k][outer / 4].
var<workgroup> a_slab: array<vec4f, DEPTH * ROWS / 4>;
var<workgroup> b_slab: array<vec4f, DEPTH * COLUMNS / 4>;

// The (outer, inner) position of a thread's block. Neighbouring threads follow the contiguous axis.
#for name, along, size in [["a", a, "ROWS"], ["b", b, "COLUMNS"]]
fn {{ name }}_share(thread: u32) -> vec2u {
#if along == "inner"
    return vec2u(thread / 4, thread % 4);
#else
    return vec2u(thread % ({{ size }} / 4), thread / ({{ size }} / 4));
#endif
}
#endfor

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let job = job_at(p.first_group + group.x, ROWS, COLUMNS);
    // The first threads fetch A, and the last ones B.
    let fetches_a = thread < ROWS;
    let fetches_b = thread >= THREADS - COLUMNS;
    let a_at = a_share(thread % ROWS);
    let b_at = b_share(thread % COLUMNS);
    let a_rows = a_edge(job.batch, job.row + 4 * a_at.x);
    let b_columns = b_edge(job.batch, job.column + 4 * b_at.x);
    // A thread's blocks are spread across the tile, so that neighbours read neighbouring words of a slab.
    let down = thread / THREADS_ACROSS;
    let across = thread % THREADS_ACROSS;
#for i in range(own_rows // 4)
    #for j in range(own_columns // 4)
    var sum{{ i }}_{{ j }} = mat4x4f();
    #endfor
#endfor

    var a_next = mat4x4f();
    // Where no thread fetches from both operands, one variable serves for both, which frees 16 registers.
#set is_shared = rows + columns <= (rows // own_rows) * (columns // own_columns)
#set b_next = "a_next" if is_shared else "b_next"
#if not is_shared
    var b_next = mat4x4f();
#endif
#macro fetch(k)
    if fetches_a {
        a_next = a_block(a_rows, a_depth(job.batch, {{ k }} + 4 * a_at.y, job.k_end));
    }
    if fetches_b {
        {{ b_next }} = b_block(b_columns, b_depth(job.batch, {{ k }} + 4 * b_at.y, job.k_end));
    }
#endmacro
    {{ fetch("job.k_start") }}
    for (var slab = job.k_start; slab < job.k_end; slab += DEPTH) {
#for name, size, fetched in [["a", "ROWS", "a_next"], ["b", "COLUMNS", b_next]]
        if fetches_{{ name }} {
    #for k in range(4)
            {{ name }}_slab[(4 * {{ name }}_at.y + {{ k }}) * ({{ size }} / 4) + {{ name }}_at.x] = {{ fetched }}[{{ k }}];
    #endfor
        }
#endfor
        workgroupBarrier();
        {{ fetch("slab + DEPTH") }}
        for (var k = 0u; k < DEPTH; k++) {
#for j in range(own_columns // 4)
            let b{{ j }} = b_slab[k * (COLUMNS / 4) + {{ j }} * THREADS_ACROSS + across];
#endfor
#for i in range(own_rows // 4)
            let a{{ i }} = a_slab[k * (ROWS / 4) + {{ i }} * THREADS_DOWN + down];
    #for j in range(own_columns // 4)
            sum{{ i }}_{{ j }} = add_outer(sum{{ i }}_{{ j }}, a{{ i }}, b{{ j }});
    #endfor
#endfor
        }
        workgroupBarrier();
    }

#for j in range(own_columns // 4)
    let column{{ j }} = job.column + 4 * ({{ j }} * THREADS_ACROSS + across);
    let shift{{ j }} = column_bias(job.batch, column{{ j }});
#endfor
#for i in range(own_rows // 4)
    let offsets{{ i }} = row_offsets(job.batch, job.split, job.row + 4 * ({{ i }} * THREADS_DOWN + down));
    #for r in range(4)
        #for j in range(own_columns // 4)
    store(offsets{{ i }}[{{ r }}], column{{ j }}, sum{{ i }}_{{ j }}[{{ r }}], shift{{ j }});
        #endfor
    #endfor
#endfor
}
