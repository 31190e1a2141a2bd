// AdamW on several flat buffers of parameters, with the gradient clipped on the way in. Their gradients lie in one
// buffer, and so does each moment, which is what lets four of them fit the eight bindings that every device has.

#set width = 4
#include "common/pack"
#include "common/each"
#include "common/math"
#include "optim/status"

struct Params {
    first_group: u32,
    threads: u32,
    rate1: f32,
    rate2: f32,
    // No element of the gradient counts for more than this.
    max_element: f32,
#for flat in range(flats)
    // Its first thread, and where its gradients and moments start, in vectors.
    first{{ flat }}: u32,
    offset{{ flat }}: u32,
    learning_rate{{ flat }}: f32,
    weight_decay{{ flat }}: f32,
#endfor
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read> status: Status;
@group(0) @binding(1) var<storage, read> gradients: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> means: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> squares: array<vec4f>;
#for flat in range(flats)
@group(0) @binding({{ flat + 4 }}) var<storage, read_write> weights{{ flat }}: array<vec4f>;
#endfor

const EPSILON = 1e-8;

// Updates the moments, and returns the direction in which the loss rises.
fn direction_at(at: u32) -> vec4f {
    let gradient = clamp(gradients[at] * status.clip_scale, vec4f(-p.max_element), vec4f(p.max_element));
    let mean = mix(means[at], gradient, p.rate1);
    let square = mix(squares[at], gradient * gradient, p.rate2);
    means[at] = mean;
    squares[at] = square;
    return mean / status.correction1 / (safe_sqrt(square / status.correction2) + EPSILON);
}

fn each(i: u32) {
    if status.faults != 0 {
        return;
    }
    var at = 0u;
#for flat in range(flats)
    at = select(at, p.offset{{ flat }} + i - p.first{{ flat }}, i >= p.first{{ flat }});
#endfor
    let direction = direction_at(at);
#for flat in range(flats) | reverse
    {{ "" if loop.first else "else " }}if i >= p.first{{ flat }} {
        let own = i - p.first{{ flat }};
        let weight = weights{{ flat }}[own];
        weights{{ flat }}[own] = weight - p.learning_rate{{ flat }} * (direction + p.weight_decay{{ flat }} * weight);
    }
#endfor
}
