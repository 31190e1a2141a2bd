// Functions that stay right under Metal's fast math. They work on the including file's Pack.

// `x != x` may be optimised away, so look at the exponent.
fn is_finite(x: f32) -> bool {
    return (bitcast<u32>(x) & 0x7f800000u) != 0x7f800000u;
}

fn sigmoid(x: Pack) -> Pack {
    return 1.0 / (1.0 + exp(-max(x, Pack(-80.0))));
}

// Metal's tanh is NaN above about 44. In f32 it is 1 from 10 on.
fn safe_tanh(x: Pack) -> Pack {
    return tanh(clamp(x, Pack(-10.0), Pack(10.0)));
}

// Unlike max(), this lets NaN through, so that a diverging run is noticed.
fn relu(x: Pack) -> Pack {
    return select(x, Pack(), x < Pack());
}

fn relu_backward(y: Pack, dy: Pack) -> Pack {
    return select(Pack(), dy, y > Pack());
}
