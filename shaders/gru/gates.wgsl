// A GRU's gates, in PyTorch's order (reset, update, new) and with its convention that the reset gate applies
// after the hidden product. Both products arrive with their biases added, as [sequences, 3, units].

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

@group(0) @binding(0) var<storage, read> from_input: array<Pack>;
@group(0) @binding(1) var<storage, read> from_state: array<Pack>;
@group(0) @binding(2) var<storage, read> state: array<Pack>;

struct Gates {
    reset: Pack,
    update: Pack,
    candidate: Pack,
    // The state's share of the candidate, before the reset gate.
    recalled: Pack,
}

// Where element i of the state finds its three gates.
fn gate_offsets(i: u32) -> vec3u {
    return i + (i / p.units * 2 + vec3u(0, 1, 2)) * p.units;
}

fn gates_at(at: vec3u) -> Gates {
    let reset = sigmoid(from_input[at.x] + from_state[at.x]);
    let update = sigmoid(from_input[at.y] + from_state[at.y]);
    let recalled = from_state[at.z];
    return Gates(reset, update, safe_tanh(from_input[at.z] + reset * recalled), recalled);
}
