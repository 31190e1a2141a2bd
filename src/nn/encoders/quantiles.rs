//! Quantiles over intervals of a window, after Quant (Dempster, Schmidt and Webb, 2024). They tell how high and how
//! restless each channel is, and roughly when. Sorting suits the host better than a device.

use super::window_encoder::WindowEncoder;
use crate::autograd::Tensor;
use crate::nn::Weights;
use crate::parallel;
use crate::{Error, Result};

const SHARES: [f32; 5] = [0.0, 0.2, 0.5, 0.8, 1.0];
const MOST_LEVELS: usize = 8;

pub(super) struct Quantiles {
    steps: usize,
    channels: usize,
    levels: usize,
}

impl Quantiles {
    pub fn new([steps, channels]: [usize; 2], levels: usize) -> Result<Self> {
        if !(1..=MOST_LEVELS).contains(&levels) || steps <= 1 << (levels - 1) {
            return Err(Error::input(format!("a window of {steps} steps has no {levels} levels of intervals")));
        }
        Ok(Self { steps, channels, levels })
    }

    fn of_window(&self, window: &[f32]) -> Vec<f32> {
        let mut features = Vec::new();
        for channel in 0..self.channels {
            let values = Vec::from_iter(window[channel..].iter().step_by(self.channels).copied());
            let changes = Vec::from_iter(values.windows(2).map(|pair| pair[1] - pair[0]));
            for mut own in [values, changes] {
                let len = own.len();
                // From the shortest intervals up, so that each sort only has to merge two sorted halves.
                for count in (0..self.levels).rev().map(|level| 1 << level) {
                    for index in 0..count {
                        let interval = &mut own[index * len / count..(index + 1) * len / count];
                        interval.sort_by(f32::total_cmp);
                        features.extend(
                            SHARES.map(|share| interval[(share * (interval.len() - 1) as f32).round() as usize]),
                        );
                    }
                }
            }
        }
        features
    }
}

impl WindowEncoder for Quantiles {
    fn shape(&self) -> [usize; 2] {
        [1, self.channels * 2 * ((1 << self.levels) - 1) * SHARES.len()]
    }

    fn forward(&self, _: &Weights, windows: &Tensor) -> Result<Tensor> {
        let values = windows.to_vec()?;
        let features = parallel::flat_map_chunks(&values, self.steps * self.channels, |window| self.of_window(window));
        Tensor::new(windows.gpu(), &features, &[windows.shape()[0], self.shape()[1]])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_half_and_the_whole_get_their_quantiles_and_those_of_their_changes() -> Result<()> {
        let features = Quantiles::new([6, 1], 2)?.of_window(&[5.0, 1.0, 3.0, 9.0, 7.0, 8.0]);
        let of_values = [[1.0, 1.0, 3.0, 5.0, 5.0], [7.0, 7.0, 8.0, 9.0, 9.0], [1.0, 3.0, 7.0, 8.0, 9.0]];
        let of_changes = [[-4.0, -4.0, 2.0, 2.0, 2.0], [-2.0, -2.0, 1.0, 6.0, 6.0], [-4.0, -2.0, 1.0, 2.0, 6.0]];
        assert_eq!(features, [of_values, of_changes].as_flattened().as_flattened());
        Ok(())
    }
}
