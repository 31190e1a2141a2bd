// One workgroup factors one diagonal block of one matrix, and inverts the factor. With those inverses, the rest of
// the factorisation and both triangular solves are matrix products.

#set width = 1
#include "common/pack"
#include "common/math"

struct Params {
    first_group: u32,
    n: u32,
    // The block's first row, and its size.
    start: u32,
    size: u32,
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read> matrices: array<f32>;
@group(0) @binding(1) var<storage, read_write> factors: array<f32>;
// [matrices, n, BLOCK]: the blocks' inverses, one below the other.
@group(0) @binding(2) var<storage, read_write> inverses: array<f32>;
@group(0) @binding(3) var<storage, read_write> faults: atomic<u32>;

const BLOCK = {{ block }}u;
const NOT_FINITE = 1u;
const NOT_POSITIVE_DEFINITE = 2u;

// The factor fills the lower triangle, and the transpose of its inverse the upper one.
var<workgroup> tile: array<f32, BLOCK * BLOCK>;

// Rows are rotated, so that threads walking down a column hit different banks.
fn at(row: u32, column: u32) -> u32 {
    return row * BLOCK + (row + column) % BLOCK;
}

@compute @workgroup_size(BLOCK)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let matrix = p.first_group + group.x;
    let corner = (matrix * p.n + p.start) * p.n + p.start;
    let working = thread < p.size;
    for (var row = thread; row < p.size; row++) {
        tile[at(row, thread)] = matrices[corner + row * p.n + thread];
    }
    workgroupBarrier();

    // A thread owns a row. Each computes the column's pivot for itself, from words that it loads anyway, which
    // halves the barriers; so the diagonal is overwritten only at the end.
    var diagonal = 1.0;
    for (var column = 0u; column < p.size; column++) {
        if working && thread >= column {
            var pivot = tile[at(column, column)];
            var entry = tile[at(thread, column)];
            for (var k = 0u; k < column; k++) {
                let above = tile[at(column, k)];
                pivot -= above * above;
                entry -= above * tile[at(thread, k)];
            }
            let usable = is_finite(pivot) && pivot > 0.0;
            let root = sqrt(select(1.0, pivot, usable));
            if thread > column {
                tile[at(thread, column)] = select(0.0, entry / root, usable);
            } else {
                diagonal = root;
                if !usable {
                    atomicOr(&faults, select(NOT_FINITE, NOT_POSITIVE_DEFINITE, is_finite(pivot)));
                }
            }
        }
        workgroupBarrier();
    }
    tile[at(thread, thread)] = diagonal;
    workgroupBarrier();

    // Now a thread owns a column of the inverse, found by forward substitution.
    if !working {
        return;
    }
    for (var row = 0u; row < p.size; row++) {
        var factor = 0.0;
        var inverse = 0.0;
        if row == thread {
            factor = diagonal;
            inverse = 1.0 / diagonal;
        } else if row > thread {
            factor = tile[at(row, thread)];
            var sum = factor / diagonal;
            for (var k = thread + 1; k < row; k++) {
                sum += tile[at(row, k)] * tile[at(thread, k)];
            }
            inverse = -sum / tile[at(row, row)];
            tile[at(thread, row)] = inverse;
        }
        factors[corner + row * p.n + thread] = factor;
        inverses[(matrix * p.n + p.start + row) * BLOCK + thread] = inverse;
    }
}
