// Uniform or standard normal numbers (Box and Muller). Element i depends on the key and on i alone.

#include "common/each"
#include "common/random"

struct Params {
    first_group: u32,
    threads: u32,
    key_low: u32,
    key_high: u32,
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read_write> result: array<f32>;

fn each(i: u32) {
    let u = uniforms(vec2u(p.key_low, p.key_high), vec2u(i, 0));
#if distribution == "normal"
    // GPUs are accurate for angles between -pi and pi only, and their log may be above 0 just below 1.
    result[i] = sqrt(max(-2.0 * log(u.x), 0.0)) * cos(6.283185307 * (u.y - 0.5));
#else
    result[i] = u.x;
#endif
}
