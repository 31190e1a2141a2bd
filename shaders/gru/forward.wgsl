// All the element-wise work of a GRU step in one pass.

#include "gru/gates"

@group(0) @binding(3) var<storage, read_write> next_state: array<Pack>;

fn each(i: u32) {
    let gates = gates_of(i);
    next_state[i] = (1.0 - gates.update) * gates.candidate + gates.update * state_of(i);
}
