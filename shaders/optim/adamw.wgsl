// AdamW on a whole flat buffer of parameters, with the gradient clipped on the way in.

alias Pack = vec4f;
#include "common/each"
#include "common/math"
#include "optim/status"

struct Params {
    first_group: u32,
    threads: u32,
    learning_rate: f32,
    weight_decay: f32,
    rate1: f32,
    rate2: f32,
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read> status: Status;
@group(0) @binding(1) var<storage, read> gradients: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> weights: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> means: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> squares: array<vec4f>;

const EPSILON = 1e-8;

fn each(i: u32) {
    if status.faults != 0 {
        return;
    }
    let gradient = gradients[i] * status.clip_scale;
    let mean = mix(means[i], gradient, p.rate1);
    let square = mix(squares[i], gradient * gradient, p.rate2);
    let direction = mean / status.correction1 / (safe_sqrt(square / status.correction2) + EPSILON);
    let weight = weights[i];
    weights[i] = weight - p.learning_rate * (direction + p.weight_decay * weight);
    means[i] = mean;
    squares[i] = square;
}
