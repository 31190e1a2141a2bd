// A GRU's gates, in PyTorch's order (reset, update, new) and with its convention that the reset gate applies
// after the hidden product. Both products arrive with their biases added, as three gates of `units` to a row.
// The inputs' product may hold all steps, of which this one starts at `input_start`. For a state of zero, the state's
// product is just its bias, so one row serves a whole group of sequences.

#include "common/each"
#include "common/pack"
#include "common/math"

struct Params {
    first_group: u32,
    threads: u32,
    // These count Packs.
    units: u32,
    input_row: u32,
    input_start: u32,
    // How many sequences in turn read the same row of the state's product.
    sharing: u32,
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read> from_input: array<Pack>;
@group(0) @binding(1) var<storage, read> from_state: array<Pack>;
#if start == "state"
@group(0) @binding(2) var<storage, read> state: array<Pack>;
#endif

fn state_of(i: u32) -> Pack {
    return {{ "state[i]" if start == "state" else "Pack()" }};
}

struct Gates {
    reset: Pack,
    update: Pack,
    candidate: Pack,
    // The state's share of the candidate, before the reset gate.
    recalled: Pack,
}

// Where element i of the state finds its three gates, in rows of this length.
fn gate_offsets(i: u32, row: u32) -> vec3u {
    let sequence = i / p.units;
    return sequence * row + i - sequence * p.units + vec3u(0, 1, 2) * p.units;
}

fn gates_of(i: u32) -> Gates {
    let input_at = p.input_start + gate_offsets(i, p.input_row);
    let state_at = i / p.units / p.sharing * 3 * p.units + gate_offsets(i, 0);
    let reset = sigmoid(from_input[input_at.x] + from_state[state_at.x]);
    let update = sigmoid(from_input[input_at.y] + from_state[state_at.y]);
    let recalled = from_state[state_at.z];
    return Gates(reset, update, safe_tanh(from_input[input_at.z] + reset * recalled), recalled);
}
