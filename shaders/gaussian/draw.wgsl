// A draw from diagonal Gaussians, given standard normal noise: mean + exp(log_variance / 2) * noise. Each row of
// `gaussians` holds its means, and then its log-variances.

#include "common/each"
#include "common/pack"
#include "common/math"

struct Params {
    first_group: u32,
    threads: u32,
    // In Packs.
    units: u32,
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read> gaussians: array<Pack>;
@group(0) @binding(1) var<storage, read> noise: array<Pack>;
// Forward, the draws. Backward, the gradient of `gaussians`.
@group(0) @binding(2) var<storage, read_write> result: array<Pack>;
#if direction == "backward"
@group(0) @binding(3) var<storage, read> d_draws: array<Pack>;
#endif

fn each(i: u32) {
    let at = i + i / p.units * p.units;
    let deviation = safe_exp(0.5 * gaussians[at + p.units]) * noise[i];
#if direction == "forward"
    result[i] = gaussians[at] + deviation;
#else
    let d = d_draws[i];
    result[at] = d;
    result[at + p.units] = 0.5 * d * deviation;
#endif
}
