// covariance[i, j] = variance * correlation(|a[i] - b[j]|^2), for each member. A thread does a 4 x 4 block, so
// that each loaded coordinate serves four pairs. Differences are taken directly: expanding the square would
// cancel for points close together and far from the origin.
//
// The backward pass writes each pair's slope, from which point_gradient.wgsl gathers, and the block's share of the
// variance's gradient.

#set width = 1
#include "common/pack"
#include "common/each"
#include "common/math"

struct Params {
    first_group: u32,
    threads: u32,
    rows: u32,
    columns: u32,
    dims: u32,
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read> a: array<f32>;
@group(0) @binding(1) var<storage, read> b: array<f32>;
@group(0) @binding(2) var<storage, read> variance: array<f32>;
@group(0) @binding(3) var<storage, read_write> result: array<f32>;
#if direction == "backward"
@group(0) @binding(4) var<storage, read> d_covariance: array<f32>;
@group(0) @binding(5) var<storage, read_write> d_variance: array<f32>;
#endif

// The correlation, and its derivative in r^2. The derivative in r would be 0 / 0 at equal points.
fn correlation(r2: f32) -> vec2f {
#if kernel == "rbf"
    return exp(-0.5 * r2) * vec2f(1.0, -0.5);
#elif kernel == "matern12"
    // This one has a cusp at equal points, where the slope is taken as 0.
    let r = safe_sqrt(r2);
    return exp(-r) * vec2f(1.0, select(0.0, -0.5 / max(r, 1e-5), r > 1e-5));
#elif kernel == "matern32"
    let s = safe_sqrt(3.0 * min(r2, 1e6));
    return exp(-s) * vec2f(1.0 + s, -1.5);
#else
    let s = safe_sqrt(5.0 * min(r2, 1e6));
    return exp(-s) * vec2f(1.0 + s + s * s / 3.0, -5.0 / 6.0 * (1.0 + s));
#endif
}

fn each(block: u32) {
    let across = (p.columns + 3) / 4;
    let down = (p.rows + 3) / 4;
    let member = block / (across * down);
    let rows = block / across % down * 4 + vec4u(0, 1, 2, 3);
    let columns = block % across * 4 + vec4u(0, 1, 2, 3);
    let a_at = (member * p.rows + min(rows, vec4u(p.rows - 1))) * p.dims;
    let b_at = (member * p.columns + min(columns, vec4u(p.columns - 1))) * p.dims;

    var r2 = mat4x4f();
    for (var d = 0u; d < p.dims; d++) {
        let others = vec4f(b[b_at.x + d], b[b_at.y + d], b[b_at.z + d], b[b_at.w + d]);
#for i in range(4)
        let gap{{ i }} = a[a_at[{{ i }}] + d] - others;
        r2[{{ i }}] += gap{{ i }} * gap{{ i }};
#endfor
    }

    let scale = variance[member];
    var sum = 0.0;
#for i in range(4)
    #for j in range(4)
    if rows[{{ i }}] < p.rows && columns[{{ j }}] < p.columns {
        let index = (member * p.rows + rows[{{ i }}]) * p.columns + columns[{{ j }}];
        #if direction == "forward"
        result[index] = keeping_nan(r2[{{ i }}][{{ j }}], scale * correlation(r2[{{ i }}][{{ j }}]).x);
        #else
        let terms = d_covariance[index] * correlation(r2[{{ i }}][{{ j }}]);
        sum += terms.x;
        result[index] = 2.0 * scale * terms.y;
        #endif
    }
    #endfor
#endfor
#if direction == "backward"
    d_variance[block] = sum;
#endif
}
