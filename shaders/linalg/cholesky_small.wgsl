// One workgroup factors a whole small matrix into L L', and also finds U, the transpose of L's inverse. Both
// triangular solves are then single products.
//
// It goes through the columns of 4 x 4 blocks, and each row of them has one thread. The steps that turn the matrix into
// L turn the identity into U. So in each column a row gets a block of L if it is below the diagonal, and one of U
// otherwise, in the same way.
//
// The matrix does not fit workgroup memory, so a row's finished blocks wait in storage. A GPU need not show one
// thread's stores there to another, so a thread reads back only its own rows. All that the threads share is the
// pivot row, the one whose diagonal block is in the current column, and that goes through workgroup memory.
//
// A block is held with its rows as the columns of a mat4x4f, which is its transpose.

#set width = 1
#include "common/pack"
#include "common/math"

struct Params {
    first_group: u32,
    // The side of a matrix in blocks, which is also the length of a row in vectors.
    blocks: u32,
    // Where the matrices U start in `factors`, in vectors. The matrices L come first.
    inverses_start: u32,
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read> matrices: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> factors: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> faults: atomic<u32>;

// The most blocks along a side. A thread owns every THREADS-th row of them.
const MAX_BLOCKS = 32u;
const THREADS = MAX_BLOCKS / {{ rows_per_thread }};
const NOT_FINITE = 1u;
const NOT_POSITIVE_DEFINITE = 2u;

// The inverse of each diagonal block of L.
var<workgroup> inverses: array<mat4x4f, MAX_BLOCKS>;
// The blocks of L left of the diagonal, in two pivot rows. While one is read, the next one's thread fills the other,
// so one barrier in each column is enough.
var<workgroup> pivot_rows: array<mat4x4f, 2 * MAX_BLOCKS>;

fn in_pivot_row(row: u32, column: u32) -> u32 {
    return row % 2 * MAX_BLOCKS + column;
}

#for name in ["matrices", "factors"]
fn {{ name }}_block(at: u32) -> mat4x4f {
    return mat4x4f({% for row in range(4) %}{{ name }}[at + {{ row }} * p.blocks], {% endfor %});
}
#endfor

fn store(at: u32, block: mat4x4f) {
#for row in range(4)
    factors[at + {{ row }} * p.blocks] = block[{{ row }}];
#endfor
}

fn identity() -> mat4x4f {
    return mat4x4f(vec4f(1, 0, 0, 0), vec4f(0, 1, 0, 0), vec4f(0, 0, 1, 0), vec4f(0, 0, 0, 1));
}

// The factor of a diagonal block, and its inverse. After an unusable pivot the rest of its column is zero, so that
// one fault does not lead to others.
fn factor_block(block: mat4x4f) -> array<mat4x4f, 2> {
    var factor = mat4x4f();
    var inverse = identity();
    var found = 0u;
#for column in range(4)
    {
        let above = factor[{{ column }}];
        let pivot = block[{{ column }}][{{ column }}] - dot(above, above);
        let usable = is_finite(pivot) && pivot > 0.0;
        found |= select(select(NOT_FINITE, NOT_POSITIVE_DEFINITE, is_finite(pivot)), 0u, usable);
        let root = sqrt(select(1.0, pivot, usable));
    #for row in range(column + 1, 4)
        let entry{{ row }} = block[{{ row }}][{{ column }}] - dot(factor[{{ row }}], above);
        factor[{{ row }}][{{ column }}] = select(0.0, entry{{ row }} / root, usable);
    #endfor
        factor[{{ column }}][{{ column }}] = root;
        inverse[{{ column }}] = select(vec4f(), (inverse[{{ column }}] - inverse * above) / root, usable);
    }
#endfor
    if found != 0 {
        atomicOr(&faults, found);
    }
    return array(factor, inverse);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let row_len = 4 * p.blocks;
    let corner = (p.first_group + group.x) * p.blocks * row_len;
#for own in range(rows_per_thread)
    let row{{ own }} = thread + {{ own }} * THREADS;
    let start{{ own }} = corner + row{{ own }} * row_len;
    // What is left of the row's diagonal block, after the columns so far.
    var remainder{{ own }} = mat4x4f();
    if row{{ own }} < p.blocks {
        remainder{{ own }} = matrices_block(start{{ own }} + row{{ own }});
    }
#endfor

    for (var column = 0u; column < p.blocks; column++) {
        if thread == column % THREADS {
            var remainder = remainder0;
#for own in range(1, rows_per_thread)
            if row{{ own }} == column {
                remainder = remainder{{ own }};
            }
#endfor
            let factored = factor_block(remainder);
            store(corner + column * row_len + column, factored[0]);
            inverses[column] = factored[1];
        }
        workgroupBarrier();

#for own in range(rows_per_thread)
        let in_l{{ own }} = row{{ own }} > column && row{{ own }} < p.blocks;
        let at{{ own }} = start{{ own }} + select(p.inverses_start, 0, in_l{{ own }});
        var block{{ own }} = identity() * f32(row{{ own }} == column);
        if in_l{{ own }} {
            block{{ own }} = matrices_block(start{{ own }} + column);
        }
#endfor
        let next = column + 1;
        let owns_next = thread == next % THREADS && next < p.blocks;
        for (var k = 0u; k < column; k++) {
            let pivot_block = transpose(pivot_rows[in_pivot_row(column, k)]);
            var next_block = mat4x4f();
#for own in range(rows_per_thread)
            // A row of U is zero left of its diagonal.
            if in_l{{ own }} || k >= row{{ own }} {
                let earlier = factors_block(at{{ own }} + k);
                block{{ own }} -= pivot_block * earlier;
                if row{{ own }} == next {
                    next_block = earlier;
                }
            }
#endfor
            if owns_next {
                pivot_rows[in_pivot_row(next, k)] = next_block;
            }
        }
        let inverse = transpose(inverses[column]);
#for own in range(rows_per_thread)
        if row{{ own }} < p.blocks {
            let block = inverse * block{{ own }};
            store(at{{ own }} + column, block);
            if row{{ own }} == next {
                pivot_rows[in_pivot_row(next, column)] = block;
            }
            remainder{{ own }} -= transpose(block) * block;
            if row{{ own }} != column {
                store(start{{ own }} + select(0, p.inverses_start, in_l{{ own }}) + column, mat4x4f());
            }
        }
#endfor
    }
}
