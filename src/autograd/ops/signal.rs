//! The fixed features of recordings. No gradient flows through them.

use super::require;
use crate::Result;
use crate::autograd::Tensor;
use crate::autograd::tensor::element_count;
use crate::kernels::signal::{Band, FILTERS, FilterGroup, Proportions, TAPS, THRESHOLDS, log_energies};

impl Tensor {
    /// The spectrogram of `[frames, samples]`: for each frame, the logarithm of its energy in each of the `bands`, or of
    /// the `least_energy` if that is more.
    pub(crate) fn spectrogram(&self, bands: &[Band], least_energy: f32) -> Result<Self> {
        let [frames, len] = self.dims("spectrogram")?;
        let rises = |band: &Band| 0.0 <= band.start && band.start < band.peak && band.peak < band.end;
        let fits = len > 1 && !bands.is_empty() && bands.iter().all(|band| rises(band) && band.end < len as f32);
        require(fits, "spectrogram", "frames of two samples or more, and bands that lie within them", &[self])?;
        element_count("spectrogram", &[frames, bands.len()])?;
        Self::from_buffer(log_energies(&self.buffer, len, bands, least_energy)?, &[frames, bands.len()])
    }

    /// For series `[count, steps, channels]` and each of the `thresholds`, the share of the steps at which the response of
    /// that threshold's filter is above it. MiniRocket calls these the proportions of positive values.
    pub(crate) fn proportions_above(&self, groups: &[FilterGroup], taps: &Self, thresholds: &Self) -> Result<Self> {
        let op = "proportions_above";
        let [count, steps, channels] = self.dims(op)?;
        let is_inside = |group: &FilterGroup| (group.channel as usize) < channels && group.dilation as usize <= steps;
        let has_filters =
            taps.shape == [groups.len(), TAPS, FILTERS] && thresholds.shape == [groups.len(), THRESHOLDS, FILTERS];
        let fits = steps > 0 && !groups.is_empty() && has_filters && groups.iter().all(is_inside);
        require(fits, op, "taps and thresholds for groups that read these series", &[self, taps, thresholds])?;
        let shape = [count, thresholds.len()];
        element_count(op, &shape)?;
        let kernel = Proportions { steps, channels, groups, taps: &taps.buffer, thresholds: &thresholds.buffer };
        Self::from_buffer(kernel.forward(&self.buffer)?, &shape)
    }
}
