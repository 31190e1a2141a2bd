// Functions that stay right under Metal's fast math, and with the least accuracy that WGSL allows its built-in
// functions. They work on the Pack of common/pack.

// `x != x` may be optimised away, so look at the exponent.
fn is_finite(x: f32) -> bool {
    return (bitcast<u32>(x) & 0x7f800000u) != 0x7f800000u;
}

// `result`, but NaN where x is, so that a diverging run is noticed. On most GPUs min(), max() and clamp() drop a NaN,
// and SwiftShader's exp() or log() does. Fast math turns a comparison of floats and a select() into min() or max(), so
// this works on the bits.
fn keeping_nan(x: Pack, result: Pack) -> Pack {
    let bits = bitcast<PackBits>(x);
    let is_nan = (bits & PackBits(0x7fffffffu)) > PackBits(0x7f800000u);
    return bitcast<Pack>(select(bitcast<PackBits>(result), bits, is_nan));
}

fn safe_exp(x: Pack) -> Pack {
    return keeping_nan(x, exp(x));
}

fn safe_log(x: Pack) -> Pack {
    return keeping_nan(x, log(x));
}

fn sigmoid(x: Pack) -> Pack {
    return keeping_nan(x, 1.0 / (1.0 + exp(-max(x, Pack(-80.0)))));
}

// The built-in tanh may be off by 1e-5 however small x is, and Metal's is NaN above about 44. The formula with exp
// cancels near 0, so Taylor's series takes over there. In f32, tanh is 1 from 10 on.
fn safe_tanh(x: Pack) -> Pack {
    let square = x * x;
    let near_zero = x + x * square * (-1.0 / 3.0 + square * (2.0 / 15.0 + square * (-17.0 / 315.0)));
    let elsewhere = 1.0 - 2.0 / (exp(2.0 * clamp(x, Pack(-10.0), Pack(10.0))) + 1.0);
    return keeping_nan(x, select(near_zero, elsewhere, abs(x) > Pack(0.2)));
}

// WGSL lets sqrt be 1 / inverseSqrt, which has no defined value at 0, nor at a subnormal number that is flushed to 0.
fn safe_sqrt(x: Pack) -> Pack {
    return select(sqrt(x), Pack(), x < Pack(1.2e-38));
}

fn relu(x: Pack) -> Pack {
    return keeping_nan(x, max(x, Pack()));
}

fn relu_backward(y: Pack, dy: Pack) -> Pack {
    return select(Pack(), dy, y > Pack());
}

fn normal_density(x: Pack) -> Pack {
    return 0.39894228 * exp(-min(0.5 * x * x, Pack(80.0)));
}

// The normal distribution function, to an absolute error of about 1e-7 (Abramowitz and Stegun, 26.2.17).
fn normal_below(x: Pack) -> Pack {
    let t = 1.0 / (1.0 + 0.2316419 * abs(x));
    let series = t * (0.31938153 + t * (-0.35656378 + t * (1.7814779 + t * (-1.821256 + t * 1.3302744))));
    let tail = normal_density(x) * series;
    return select(1.0 - tail, tail, x < Pack());
}

fn gelu(x: Pack) -> Pack {
    return x * normal_below(x);
}
