//! Keeps decimal numbers decimal through arithmetic on floats.

/// Removes the floating-point error from a value among others of this `size`, so that 0.1 + 0.2 prints as 0.3.
pub(super) fn tidy(value: f64, size: f64) -> f64 {
    let decimals = (12.0 - size.log10()).clamp(0.0, 300.0) as usize;
    // Greater powers of ten are not exact as floats, so the slow way through text is the only exact one.
    if decimals > 22 {
        return format!("{value:.decimals$}").parse().unwrap_or(value) + 0.0;
    }
    let scale = 10_f64.powi(decimals as i32);
    (value * scale).round() / scale + 0.0
}
