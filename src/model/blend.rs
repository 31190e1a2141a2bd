//! Members on a device, and the calibration of their weighted sum.

use super::{Calibration, Member, Outputs, Predictions, Runner};
use crate::data::{Examples, Scaling};
use crate::gpu::Gpu;
use crate::nn::Preprocessing;
use crate::settings::LR;
use crate::{Error, Result};

/// Rows are scaled and given to the members in blocks of this many of the device's chunks.
const CHUNKS_IN_BLOCK: usize = 8;
/// Fewer rows than this are through the trees before another thread has woken.
const FEWEST_SHARED: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Blend<'a> {
    pub members: &'a [Member],
    pub runners: &'a [Runner],
    pub calibration: &'a Calibration,
}

/// Moves members to a device, and factors their GPs.
pub(super) fn runners(gpu: &Gpu, members: &[Member]) -> Result<Vec<Runner>> {
    let runner = |member: &Member| {
        let runner = Runner::new(gpu, &member.architecture, 1, &member.arrays)?;
        // Factoring leaves buffers as large as the factor in the pool.
        if runner.has_large_factor() {
            gpu.trim();
        }
        Ok(runner)
    };
    members.iter().map(runner).collect()
}

impl<'a> Blend<'a> {
    pub fn add_to(self, sum: &mut Outputs, member: &Member, mut outputs: Outputs) {
        if let Some((units, wanted)) = member.units.zip(self.calibration.units()) {
            units.convert(&mut outputs, wanted);
        }
        sum.add(&outputs, member.weight);
    }

    /// Each member's scaling. `None` unless every member reads rows with this number of `columns`.
    fn scalings(self, columns: usize) -> Option<Vec<&'a Scaling>> {
        let scaling = |member: &'a Member| match &member.architecture.network.preprocessing {
            Preprocessing::Table(scaling) if scaling.columns() == columns && columns > 0 => Some(scaling),
            _ => None,
        };
        self.members.iter().map(scaling).collect()
    }

    /// The members' weighted outputs. `None` unless the examples are rows and every member scales them. Members with
    /// the same scaling share the scaled rows, because scaling costs as much as a small network.
    pub fn of_rows(self, examples: &Examples, chosen: &[usize]) -> Result<Option<Outputs>> {
        let rows = examples.cells();
        let Some(scalings) = self.scalings(rows.columns) else { return Ok(None) };
        let firsts = Vec::from_iter(scalings.iter().map(|own| scalings.iter().take_while(|it| *it != own).count()));
        let mut all = Outputs::default();
        for block in chosen.chunks(CHUNKS_IN_BLOCK * self.runners.iter().map(Runner::chunk_len).max().unwrap_or(1)) {
            let scale =
                |index: usize| if firsts[index] == index { scalings[index].inputs(rows, block) } else { Vec::new() };
            let scaled = Vec::from_iter((0..scalings.len()).map(scale));
            let mut each = vec![Outputs::default(); self.runners.len()];
            // Other threads go through the trees while this thread runs the device.
            rayon::in_place_scope(|scope| {
                let mut on_device = Vec::new();
                for ((runner, outputs), &first) in self.runners.iter().zip(&mut each).zip(&firsts) {
                    let inputs = &scaled[first];
                    match runner.trees_on_host() {
                        Some(trees) if block.len() < FEWEST_SHARED => *outputs = trees.predict(inputs),
                        Some(trees) => scope.spawn(move |_| *outputs = trees.predict(inputs)),
                        None => on_device.push((runner, inputs, outputs)),
                    }
                }
                on_device.into_iter().try_for_each(|(runner, inputs, outputs)| {
                    runner.outputs_of_scaled(inputs, block.len()).map(|own| *outputs = own)
                })
            })?;
            let mut sum = Outputs::zeros(block.len(), self.members[0].architecture.outputs);
            self.members.iter().zip(each).for_each(|(member, outputs)| self.add_to(&mut sum, member, outputs));
            all.values.extend(sum.values);
            all.variances.extend(sum.variances);
        }
        Ok(Some(all))
    }

    pub fn calibrated(self, sum: &Outputs) -> Result<Predictions> {
        if !sum.is_finite() {
            return Err(Error::Check(format!(
                "the model gave a prediction that is not finite; train it again with a lower {LR}"
            )));
        }
        Ok(self.calibration.apply(sum, 0..sum.variances.len()))
    }
}
