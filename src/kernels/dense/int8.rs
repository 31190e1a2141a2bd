//! Weights of 8 bits, in the order in which both back ends read them.

use crate::Result;
use crate::gpu::{Buffer, Gpu};

/// A weight or an input is a whole number, its *level*, times a step. Levels leave out -128, so that the sum of two
/// products fits the 16 bits that AVX2 has for it.
pub(crate) const LARGEST_LEVEL: f32 = 127.0;
/// The steps from a row's least input to its greatest. One more is kept free, so that 0 can lie exactly on a level.
pub(crate) const LEVELS_IN_RANGE: f32 = 2.0 * LARGEST_LEVEL - 1.0;

/// The outputs that lie side by side in memory.
pub(super) const PANEL: usize = 64;

/// The 32-bit words that hold a row of this many `inputs`. The shader reads four words at a time.
pub(super) fn words_in_row(inputs: usize) -> usize {
    inputs.next_multiple_of(16) / 4
}

pub(crate) struct Int8Weights {
    pub inputs: usize,
    pub outputs: usize,
    /// `[panels, words in a row, PANEL]`, padded with zeros. A word holds one output's levels for four inputs.
    pub(super) words: Buffer,
    /// Each output's step.
    pub(super) steps: Buffer,
    /// The sum of each output's levels.
    pub(super) level_sums: Buffer,
    /// The rank of the native kernel to use, among those that the processor has. Only the catalogue wants any but the best.
    pub(super) native_kernel: usize,
}

impl Int8Weights {
    /// `levels` are `[outputs, inputs]`, and there is one of the `steps` for each output. Neither is empty.
    pub fn new(gpu: &Gpu, levels: &[f32], steps: &[f32]) -> Result<Self> {
        let outputs = steps.len();
        let inputs = levels.len() / outputs;
        let panel_len = words_in_row(inputs) * PANEL;
        let mut words = vec![0u32; outputs.div_ceil(PANEL) * panel_len];
        let mut level_sums = Vec::with_capacity(outputs);
        let mut bytes = vec![0i8; 4 * words_in_row(inputs)];
        for (output, row) in levels.chunks(inputs).enumerate() {
            bytes.iter_mut().zip(row).for_each(|(byte, &level)| *byte = (level as i8).max(-i8::MAX));
            level_sums.push(bytes.iter().map(|&level| i32::from(level)).sum::<i32>() as f32);
            let column = words[output / PANEL * panel_len + output % PANEL..].iter_mut().step_by(PANEL);
            for (word, four) in column.zip(bytes.as_chunks::<4>().0) {
                *word = u32::from_le_bytes(four.map(i8::cast_unsigned));
            }
        }
        let words = gpu.upload(&words)?;
        Ok(Self {
            inputs,
            outputs,
            words,
            steps: gpu.upload(steps)?,
            level_sums: gpu.upload(&level_sums)?,
            native_kernel: 0,
        })
    }

    pub fn with_native_kernel(self, native_kernel: usize) -> Self {
        Self { native_kernel, ..self }
    }
}
