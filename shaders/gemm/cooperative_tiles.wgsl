// Tiles for matrix units. A workgroup rounds a slab of each operand to f16 in workgroup memory, and four of its
// subgroups each multiply out a quarter of the tile, in f32 fragments. The launcher chooses enough threads for four
// subgroups of the adapter's largest size; any further ones only help to load and store.

#set side, threads = shape[1] | int, shape[2] | int
#set fragments = 32 // side
#set fragment = "coop_mat" ~ side ~ "x" ~ side
const THREADS = {{ threads }}u;
const TILE = 64u;
const DEPTH = 32u;
// Of 4 x 4, in one operand's slab.
const BLOCKS = TILE * DEPTH / 16;

// Indexed [k][outer].
var<workgroup> a_slab: array<f16, DEPTH * TILE>;
var<workgroup> b_slab: array<f16, DEPTH * TILE>;
var<workgroup> sums: array<f32, TILE * TILE>;

// A driver may round an overflow down to the largest f16. The loss scale must see it, so it is made infinite first.
fn rounded(x: f32) -> f16 {
    return f16(select(x, x * 1e38, abs(x) > 65504.0));
}

#for name, along, first in [["a", a, "row"], ["b", b, "column"]]
// Neighbouring threads follow the contiguous axis.
fn {{ name }}_stage(job: Job, slab: u32, index: u32) {
#if along == "inner"
    let at = 4 * vec2u(index / (DEPTH / 4), index % (DEPTH / 4));
#else
    let at = 4 * vec2u(index % (TILE / 4), index / (TILE / 4));
#endif
    let outer = {{ name }}_edge(job.batch, job.{{ first }} + at.x);
    let block = {{ name }}_block(outer, {{ name }}_depth(job.batch, slab + at.y, job.k_end));
#for k in range(4)
    #for i in range(4)
    {{ name }}_slab[(at.y + {{ k }}) * TILE + at.x + {{ i }}] = rounded(block[{{ k }}][{{ i }}]);
    #endfor
#endfor
}
#endfor

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) thread: u32,
    @builtin(subgroup_id) subgroup: u32,
) {
    let job = job_at(p.first_group + group.x, TILE, TILE);
    let top = subgroup / 2 * (TILE / 2);
    let left = subgroup % 2 * (TILE / 2);
    let multiplies = subgroup < 4 && job.row + top < p.m && job.column + left < p.n;
#for i in range(fragments)
    #for j in range(fragments)
    var sum{{ i }}_{{ j }} = {{ fragment }}<f32, C>();
    #endfor
#endfor

    for (var slab = job.k_start; slab < job.k_end; slab += DEPTH) {
        for (var index = thread; index < 2 * BLOCKS; index += THREADS) {
            if index < BLOCKS {
                a_stage(job, slab, index);
            } else {
                b_stage(job, slab, index - BLOCKS);
            }
        }
        workgroupBarrier();
        for (var k = 0u; multiplies && k < min(DEPTH, job.k_end - slab); k += {{ side }}) {
#for j in range(fragments)
            let b{{ j }} = coopLoadT<{{ fragment }}<f16, B>>(&b_slab[k * TILE + left + {{ j * side }}], TILE);
#endfor
#for i in range(fragments)
            let a{{ i }} = coopLoad<{{ fragment }}<f16, A>>(&a_slab[k * TILE + top + {{ i * side }}], TILE);
    #for j in range(fragments)
            sum{{ i }}_{{ j }} = coopMultiplyAdd(a{{ i }}, b{{ j }}, sum{{ i }}_{{ j }});
    #endfor
#endfor
        }
        workgroupBarrier();
    }

    if multiplies {
#for i in range(fragments)
    #for j in range(fragments)
        coopStoreT(sum{{ i }}_{{ j }}, &sums[(top + {{ i * side }}) * TILE + left + {{ j * side }}], TILE);
    #endfor
#endfor
    }
    workgroupBarrier();
    for (var at = 4 * thread; at < TILE * TILE; at += 4 * THREADS) {
        let row = job.row + at / TILE;
        let column = job.column + at % TILE;
        if row < p.m && column < p.n {
            let sum = vec4f(sums[at], sums[at + 1], sums[at + 2], sums[at + 3]);
            store(row_offsets(job.batch, job.split, row).x, column, sum, column_bias(job.batch, column));
        }
    }
}
