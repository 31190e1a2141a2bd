//! Attention within sequences of unequal lengths.

use super::case::Values;
use super::{Case, spelled};
use crate::kernels::attention::Attention;

pub(super) fn checks() -> Vec<Case> {
    vec![
        attention("", [1, 1, 8], &[1]),
        attention("", [21, 3, 8], &[5, 1, 15]),
        attention("padded-", [40, 2, 16], &[17, 16, 3]),
        attention("padded-", [3, 1, 32], &[]),
        attention("", [130, 2, 32], &[97, 33]),
        attention("", [401, 1, 64], &[401]),
        // In WGSL two threads share each head of this width, and each must find its own half of its own head.
        attention("padded-", [24, 3, 64], &[7, 15]),
        // The reach is shorter than the sequences, and the second sequence takes two native jobs.
        with_biases("biased-", [124, 2, 64], &[9, 113], Some(5)),
        // Scores in the hundreds overflow a softmax that does not subtract the largest.
        attention("extreme-", [19, 2, 8], &[19]).fill(0, |_, draw| (12.0 * draw).round()),
    ]
}

pub(super) fn benchmarks() -> Vec<Case> {
    vec![attention("texts-", [512, 12, 32], &[16; 32]), attention("photos-", [1028, 6, 64], &[257; 4])]
}

fn attention(kind: &str, shape: [usize; 3], lengths: &'static [usize]) -> Case {
    with_biases(kind, shape, lengths, None)
}

/// With a `reach`, the second input holds a bias for each head and each distance up to that.
fn with_biases(
    kind: &str,
    shape @ [tokens, heads, head_width]: [usize; 3],
    lengths: &'static [usize],
    reach: Option<usize>,
) -> Case {
    let width = heads * head_width;
    let reference = move |x: &[Values]| {
        let part = |token: usize, which: usize, head: usize| {
            &x[0][(3 * token + which) * width + head * head_width..][..head_width]
        };
        let mut result = Vec::new();
        let mut first = 0;
        for &len in lengths {
            let sequence = first..first + len;
            for (token, head) in sequence.clone().flat_map(|token| (0..heads).map(move |head| (token, head))) {
                let product =
                    |other| part(token, 0, head).iter().zip(part(other, 1, head)).map(|(q, k)| q * k).sum::<f64>();
                let bias = |other: usize| {
                    reach.map_or(0.0, |reach| {
                        let distance = (other as isize - token as isize).clamp(-(reach as isize), reach as isize);
                        x[1][(head * (2 * reach + 1) + reach).wrapping_add_signed(distance)]
                    })
                };
                let score = |other| product(other) / (head_width as f64).sqrt() + bias(other);
                let weights = Vec::from_iter(sequence.clone().map(|other| score(other).exp()));
                let total: f64 = weights.iter().sum();
                let mixed = |i: usize| {
                    sequence.clone().zip(&weights).map(|(other, w)| w * part(other, 2, head)[i]).sum::<f64>()
                };
                result.extend((0..head_width).map(|i| mixed(i) / total));
            }
            first += len;
        }
        result.resize(tokens * width, 0.0);
        vec![result]
    };
    let name = format!("attention/{kind}{}", spelled(&shape));
    let shapes: [&[usize]; 2] = [&[tokens, 3 * width], &[heads, 2 * reach.unwrap_or(0) + 1]];
    let inputs = &shapes[..1 + usize::from(reach.is_some())];
    Case::kernel(name, inputs, move |_, x| Ok(vec![x[0].attention(heads, lengths, x.get(1))?]), reference)
        .flops(Attention { tokens, heads, head_width, lengths, reach: 0 }.flops())
}
