// Rounds each row to 8 bits. An input is then (level + centre) * step, with one centre and one step for the row.

#include "common/rows"

struct Params {
    first_group: u32,
    rows: u32,
    // The words of a row of levels, with padding.
    len: u32,
    inputs: u32,
    levels_in_range: f32,
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> levels: array<u32>;
// Each row's step and centre.
@group(0) @binding(2) var<storage, read_write> grids: array<vec2f>;

// The four inputs of a word. Padding repeats the last input, and meets weights of 0.
fn inputs_of(row: u32, word: u32) -> vec4f {
    let at = row * p.inputs + min(4 * word + vec4u(0, 1, 2, 3), vec4u(p.inputs - 1));
    return vec4f(x[at.x], x[at.y], x[at.z], x[at.w]);
}

fn largest(values: vec4f) -> f32 {
    return max(max(values.x, values.y), max(values.z, values.w));
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let row = row_of(p.first_group + group.x, thread, p.rows);
    var own_highest = vec4f();
    var own_lowest = vec4f();
    for (var word = row.lane; word < p.len; word += LANES) {
        let inputs = inputs_of(row.index, word);
        own_highest = max(own_highest, inputs);
        own_lowest = min(own_lowest, inputs);
    }
    let highest = row_max(thread, largest(own_highest));
    let lowest = -row_max(thread, largest(-own_lowest));
    let step = max((highest - lowest) / p.levels_in_range, 1e-30);
    let centre = round(0.5 * (highest + lowest) / step);

    if row.real {
        for (var word = row.lane; word < p.len; word += LANES) {
            let bytes = bitcast<vec4u>(vec4i(round(inputs_of(row.index, word) / step) - centre)) & vec4u(255);
            levels[row.index * p.len + word] = bytes.x | (bytes.y << 8) | (bytes.z << 16) | (bytes.w << 24);
        }
        if row.lane == 0 {
            grids[row.index] = vec2f(step, centre);
        }
    }
}
