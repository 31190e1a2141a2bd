//! Bands of frequencies that are spaced as the ear tells pitches apart.

use crate::kernels::signal::Band;

/// Triangles between each three of the `corners`, which are in hertz, for frames of this many `seconds`.
fn triangles(corners: &[f64], seconds: f64, height: impl Fn(f64) -> f64) -> Vec<Band> {
    let band = |corners: &[f64]| {
        let [start, peak, end] = [0, 1, 2].map(|corner| (corners[corner] * seconds) as f32);
        Band { start, peak, end, height: height(corners[2] - corners[0]) as f32 }
    };
    corners.windows(3).map(band).collect()
}

/// `count` bands of one `height`, evenly spaced on O'Shaughnessy's mel scale from the `lowest` to the `highest` frequency.
pub(super) fn bands(count: usize, [lowest, highest]: [f64; 2], seconds: f64, height: f64) -> Vec<Band> {
    let corner = |i: usize| {
        (700.0 + lowest) * ((700.0 + highest) / (700.0 + lowest)).powf(i as f64 / (count + 1) as f64) - 700.0
    };
    triangles(&Vec::from_iter((0..count + 2).map(corner)), seconds, |_| height)
}

/// `count` bands of equal area on Slaney's mel scale, which is linear up to 1 kHz. Whisper was trained on these.
pub(super) fn slaney_bands(count: usize, highest: f64, seconds: f64) -> Vec<Band> {
    const MELS_AT_KILOHERTZ: f64 = 15.0;
    let log_step = 6.4f64.ln() / 27.0;
    let highest_mel = MELS_AT_KILOHERTZ + (highest / 1000.0).ln() / log_step;
    let corner = |i: usize| match highest_mel * i as f64 / (count + 1) as f64 {
        mel @ ..MELS_AT_KILOHERTZ => 1000.0 * mel / MELS_AT_KILOHERTZ,
        mel => 1000.0 * (log_step * (mel - MELS_AT_KILOHERTZ)).exp(),
    };
    triangles(&Vec::from_iter((0..count + 2).map(corner)), seconds, |width| 2.0 / width)
}
