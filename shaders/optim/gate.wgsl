// Decides, without the host, whether this step's update is made, and by how much its gradient is clipped.

#set width = 1
#include "common/pack"
#include "common/math"
#include "common/rows"
#include "optim/status"

struct Params {
    // The number of partial sums.
    len: u32,
    max_norm: f32,
    // What the gradients have been multiplied by.
    loss_scale: f32,
    // 1 - beta, rounded only once.
    rate1: f32,
    rate2: f32,
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read> loss: array<f32>;
// Partial sums of the gradient's squared norm.
@group(0) @binding(1) var<storage, read> squares: array<f32>;
@group(0) @binding(2) var<storage, read_write> status: Status;

@compute @workgroup_size(THREADS)
fn main(@builtin(local_invocation_index) thread: u32) {
    var share = 0.0;
    for (var at = thread % LANES; at < p.len; at += LANES) {
        share += squares[at];
    }
    let squared_norm = row_sum(thread, share);
    if thread != 0 {
        return;
    }

    if status.faults == 0 && !(is_finite(loss[0]) && is_finite(squared_norm)) {
        status.faults = NOT_FINITE;
    }
    if status.faults != 0 {
        return;
    }
    let norm = safe_sqrt(squared_norm) / p.loss_scale;
    status.good_steps += 1;
    status.loss_sum += loss[0];
    status.gradient_norm = norm;
    status.clip_scale = select(1.0, p.max_norm / norm, norm > p.max_norm) / p.loss_scale;
    status.correction1 += p.rate1 * (1.0 - status.correction1);
    status.correction2 += p.rate2 * (1.0 - status.correction2);
}
