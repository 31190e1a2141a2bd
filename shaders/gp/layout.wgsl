// What the kernels of the GP loss share.
//
// Each member solves one system of `padded` rows: its n labeled points, rounded up so that products can use vector
// loads. Padding and masked points become rows of the identity with right sides of zero, so they change nothing.
// The right sides are the columns of one matrix, solved together:
//
//   0 .. m         covariances with the m unlabeled points
//   m ..           the targets, one column per output
//   identity ..    the identity, when the gradient needs the system's inverse
//
// For the loss, one joint matrix [members, n, n + m] holds the covariances of the labeled points with each other, and
// then with the unlabeled ones. So a kernel that reads covariances is told the length of a row and its first column.

#include "common/each"

struct Params {
    first_group: u32,
    threads: u32,
    n: u32,
    padded: u32,
    m: u32,
    outputs: u32,
    identity: u32,
    columns: u32,
#if reads_covariances is defined
    source_row: u32,
    source_start: u32,
#endif
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read> mask: array<f32>;
@group(0) @binding(1) var<storage, read_write> result: array<f32>;

fn is_used(member: u32, point: u32) -> bool {
    return point < p.n && mask[member * p.n + min(point, p.n - 1)] != 0.0;
}

// Splits an index into a batch of rows x columns matrices into (member, row, column).
fn element(index: u32, rows: u32, columns: u32) -> vec3u {
    let line = index / columns;
    return vec3u(line / rows, line % rows, index - line * columns);
}
