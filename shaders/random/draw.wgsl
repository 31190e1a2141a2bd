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

// The built-in log may be off by 2^-21 between 0.5 and 2, which is more than all of the logarithm just below 1. So
// there it comes from the series of 2 atanh(s).
fn log_below_one(x: f32) -> f32 {
    let s = (x - 1.0) / (x + 1.0);
    var series = 0.0;
#for odd in [13, 11, 9, 7, 5, 3, 1]
    series = series * (s * s) + 2.0 / {{ odd }}.0;
#endfor
    return select(s * series, log(x), x < 0.5);
}

// The cosine of up to half a turn either way, from the series of the sine of the complement. The built-in cos may be
// off by 2^-11.
fn cos_of_turns(turns: f32) -> f32 {
    let complement = 6.283185307 * (0.25 - abs(turns));
    var series = 1.0;
#for even in [12, 10, 8, 6, 4, 2]
    series = 1.0 - series * (complement * complement) * (1.0 / {{ even * (even + 1) }}.0);
#endfor
    return complement * series;
}

fn each(i: u32) {
    let u = uniforms(vec2u(p.key_low, p.key_high), vec2u(i, 0));
#if distribution == "normal"
    result[i] = sqrt(-2.0 * log_below_one(u.x)) * cos_of_turns(u.y - 0.5);
#else
    result[i] = u.x;
#endif
}
