// The gates are computed again: that is cheaper than storing and loading them.

#include "gru/gates"

@group(0) @binding(3) var<storage, read> d_next_state: array<Pack>;
@group(0) @binding(4) var<storage, read_write> d_from_input: array<Pack>;
@group(0) @binding(5) var<storage, read_write> d_from_state: array<Pack>;
@group(0) @binding(6) var<storage, read_write> d_state: array<Pack>;

fn each(i: u32) {
    let at = gate_offsets(i, 3 * p.units);
    let gates = gates_of(i);
    let d = d_next_state[i];
    // With respect to each gate's argument.
    let d_candidate = d * (1.0 - gates.update) * (1.0 - gates.candidate * gates.candidate);
    let d_update = d * (state_of(i) - gates.candidate) * gates.update * (1.0 - gates.update);
    let d_reset = d_candidate * gates.recalled * gates.reset * (1.0 - gates.reset);

    d_from_input[at.x] = d_reset;
    d_from_input[at.y] = d_update;
    d_from_input[at.z] = d_candidate;
    d_from_state[at.x] = d_reset;
    d_from_state[at.y] = d_update;
    d_from_state[at.z] = d_candidate * gates.reset;
    d_state[i] = d * gates.update;
}
