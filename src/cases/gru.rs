//! The GRU: its gates, and whole sequences.

use nalgebra::DMatrix;

use super::case::Values;
use super::elementwise::{extreme, sigmoid};
use super::matmul::{matrix, rows_of};
use super::{Case, spelled};
use crate::autograd::Tensor;

pub(super) fn checks() -> Vec<Case> {
    let mut cases = Vec::from([[1, 1], [2, 3], [5, 13], [33, 8]].map(|size| step("", size)));
    cases.extend([step("extreme-", [7, 5]).fill(0, extreme), sequence([3, 4, 5, 6])]);
    cases.extend([[1, 1, 2, 3], [5, 1, 3, 8], [2, 6, 4, 20]].map(sequence));
    cases.extend([in_groups(4, [12, 1, 5, 8]), in_groups(3, [6, 3, 4, 5])]);
    cases
}

pub(super) fn benchmarks() -> Vec<Case> {
    vec![step("", [448, 256]), sequence([64, 8, 384, 256])]
}

fn next_state(from_input: &[f64], from_state: &[f64], state: &[f64], units: usize) -> Values {
    let next = |i: usize| {
        let [r, z, n] = [0, 1, 2].map(|gate| (i / units * 3 + gate) * units + i % units);
        let reset = sigmoid(from_input[r] + from_state[r]);
        let update = sigmoid(from_input[z] + from_state[z]);
        (1.0 - update) * (from_input[n] + reset * from_state[n]).tanh() + update * state[i]
    };
    (0..state.len()).map(next).collect()
}

fn step(kind: &str, size @ [sequences, units]: [usize; 2]) -> Case {
    let name = format!("gru-step/{kind}{}", spelled(&size));
    let gates = [sequences, 3 * units];
    let reference = move |x: &[Values]| next_state(&x[0], &x[1], &x[2], units);
    Case::op(name, &[&gates, &gates, &size], |x| x[2].gru_step(&x[0], &x[1]), reference).flops(20 * sequences * units)
}

fn sequence(size: [usize; 4]) -> Case {
    in_groups(1, size)
}

/// Each group has its own weights, and an equal run of the sequences.
fn in_groups(groups: usize, size @ [sequences, steps, inputs, units]: [usize; 4]) -> Case {
    let each = sequences / groups;
    let gates = 3 * units;
    let of_group = move |x: &[Values], group: usize| {
        let layer = |rows: DMatrix<f64>, weights: usize| {
            let product = &rows * matrix(&x[weights], group, gates, rows.ncols()).transpose();
            rows_of(&product.map_with_location(|_, gate, value| value + x[weights + 1][group * gates + gate]))
        };
        (0..steps).fold(vec![0.0; each * units], |state, step| {
            let own = DMatrix::from_fn(each, inputs, |row, i| x[0][((group * each + row) * steps + step) * inputs + i]);
            next_state(&layer(own, 1), &layer(matrix(&state, 0, each, units), 3), &state, units)
        })
    };
    let reference = move |x: &[Values]| (0..groups).flat_map(|group| of_group(x, group)).collect();
    let weights = [inputs, units].map(|width| [groups, gates, width]);
    let bias = [groups, gates];
    let shapes: [&[usize]; 5] = [&size[..3], &weights[0], &bias, &weights[1], &bias];
    let run = |x: &[Tensor]| x[0].gru([&x[1], &x[2]], [&x[3], &x[4]]);
    let small = move |_, draw: f32| draw / (units as f32).sqrt();
    let suffix = if groups > 1 { format!("-groups{groups}") } else { String::new() };
    Case::op(format!("gru-sequence/{}{suffix}", spelled(&size)), &shapes, run, reference)
        .fill(1, small)
        .fill(3, small)
        .flops(2 * sequences * steps * gates * (inputs + units))
}
