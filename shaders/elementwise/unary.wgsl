// Functions of one tensor, and their derivatives.

#include "common/each"
#include "common/pack"
#include "common/math"

struct Params {
    first_group: u32,
    threads: u32,
    scale: f32,
    shift: f32,
}
var<immediate> p: Params;

// Forward, the input. Backward, whichever of input and output the derivative is written in.
@group(0) @binding(0) var<storage, read> source: array<Pack>;
@group(0) @binding(1) var<storage, read_write> result: array<Pack>;
#if direction == "backward"
@group(0) @binding(2) var<storage, read> d_output: array<Pack>;
#endif

fn affine_forward(x: Pack) -> Pack { return p.scale * x + p.shift; }
fn affine_backward(unused: Pack, dy: Pack) -> Pack { return p.scale * dy; }

fn relu_forward(x: Pack) -> Pack { return relu(x); }

fn sigmoid_forward(x: Pack) -> Pack { return sigmoid(x); }
fn sigmoid_backward(y: Pack, dy: Pack) -> Pack { return dy * y * (1.0 - y); }

fn tanh_forward(x: Pack) -> Pack { return safe_tanh(x); }
fn tanh_backward(y: Pack, dy: Pack) -> Pack { return dy * (1.0 - y * y); }

fn exp_forward(x: Pack) -> Pack { return safe_exp(p.scale * x); }
fn exp_backward(y: Pack, dy: Pack) -> Pack { return dy * y * p.scale; }

fn log_forward(x: Pack) -> Pack { return safe_log(x); }
fn log_backward(x: Pack, dy: Pack) -> Pack { return dy / x; }

fn square_forward(x: Pack) -> Pack { return x * x; }
fn square_backward(x: Pack, dy: Pack) -> Pack { return 2.0 * x * dy; }

// Written so that exp cannot overflow.
fn softplus_forward(x: Pack) -> Pack { return relu(x) + log(1.0 + exp(-min(abs(x), Pack(80.0)))); }
fn softplus_backward(x: Pack, dy: Pack) -> Pack { return dy * sigmoid(x); }

fn gelu_forward(x: Pack) -> Pack { return gelu(x); }
fn gelu_backward(x: Pack, dy: Pack) -> Pack { return dy * (normal_below(x) + x * normal_density(x)); }

fn each(i: u32) {
#if direction == "forward"
    result[i] = {{ op }}_forward(source[i]);
#else
    result[i] = {{ op }}_backward(source[i], d_output[i]);
#endif
}
