//! Charts as SVG.

use std::ops::Range;

use plotters::prelude::*;

use crate::recipes::Comparison;
use crate::{Error, Result};

/// Told apart with any colour vision for the first seven (Okabe and Ito).
const PALETTE: [u32; 12] = [
    0x0072b2, 0xd55e00, 0x009e73, 0xe69f00, 0xcc79a7, 0x56b4e9, 0x000000, 0x882255, 0x999933, 0x332288, 0x44aa99,
    0x8b4513,
];
pub(super) const GREY: RGBColor = RGBColor(205, 205, 205);
const FONT: (&str, u32) = ("sans-serif", 15);

pub(super) fn colour(index: usize) -> RGBColor {
    let [_, red, green, blue] = PALETTE[index % PALETTE.len()].to_be_bytes();
    RGBColor(red, green, blue)
}

/// From dark to light, as `share` goes from 0 to 1.
pub(super) fn shade(share: f64) -> RGBColor {
    ViridisRGB::get_color(share.clamp(0.0, 1.0))
}

/// A point, and the ends of its error bar.
pub(super) type Barred = ([f64; 2], Option<[f64; 2]>);

#[derive(Default)]
pub(super) struct Plot {
    pub labels: [String; 2],
    /// Each with its name in the legend, which may be empty.
    pub lines: Vec<(String, Vec<Barred>)>,
    pub dots: Vec<(Barred, RGBColor)>,
    /// Gives both axes one range, and draws where they are equal.
    pub diagonal: bool,
}

impl Plot {
    pub fn new(across: &str, up: &str) -> Self {
        Self { labels: [across.into(), up.into()], ..Self::default() }
    }

    pub fn svg(&self) -> Result<String> {
        let mut svg = String::new();
        self.draw(&mut svg).map_err(|cause| Error::Check(format!("cannot draw a chart: {cause}")))?;
        Ok(svg)
    }

    fn draw(&self, svg: &mut String) -> Result<(), Box<dyn std::error::Error>> {
        let points =
            || self.lines.iter().flat_map(|(_, points)| points).chain(self.dots.iter().map(|(point, _)| point));
        let xs = || points().map(|([x, _], _)| *x);
        let ys = || points().flat_map(|([_, y], bar)| bar.unwrap_or([*y; 2]));
        let both = || span(xs().chain(ys()));
        let (across, up) = if self.diagonal { (both(), both()) } else { (span(xs()), span(ys())) };

        let page = SVGBackend::with_string(svg, (470, 360)).into_drawing_area();
        page.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(&page);
        chart.margin(10).margin_right(20).x_label_area_size(42).y_label_area_size(66);
        let mut chart = chart.build_cartesian_2d(across.clone(), up)?;
        let mut mesh = chart.configure_mesh();
        mesh.x_labels(6).y_labels(6).x_label_formatter(&tick).y_label_formatter(&tick).label_style(FONT);
        mesh.max_light_lines(0)
            .bold_line_style(BLACK.mix(0.07))
            .x_desc(&self.labels[0])
            .y_desc(&self.labels[1])
            .draw()?;
        if self.diagonal {
            chart.draw_series(LineSeries::new([across.start, across.end].map(|end| (end, end)), BLACK.mix(0.4)))?;
        }
        let bar = |&([x, y], bar): &Barred, style: RGBAColor| {
            bar.map(|[low, high]| ErrorBar::new_vertical(x, low, y, high, style, 4))
        };
        chart.draw_series(self.dots.iter().filter_map(|(point, colour)| bar(point, colour.mix(0.2))))?;
        chart.draw_series(self.dots.iter().map(|&(([x, y], _), colour)| Circle::new((x, y), 3, colour.filled())))?;
        for (index, (name, points)) in self.lines.iter().enumerate() {
            let style = colour(index).stroke_width(2);
            let line = LineSeries::new(points.iter().map(|&([x, y], _)| (x, y)), style.filled());
            let drawn = chart.draw_series(line.point_size(if points.len() < 20 { 3 } else { 0 }))?;
            if !name.is_empty() {
                drawn.label(name).legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], style));
            }
            chart.draw_series(points.iter().filter_map(|point| bar(point, colour(index).into())))?;
        }
        if self.lines.iter().any(|(name, _)| !name.is_empty()) {
            let falls = self.lines[0].1.first().zip(self.lines[0].1.last()).is_some_and(|(a, b)| a.0[1] > b.0[1]);
            let corner = if falls { SeriesLabelPosition::UpperRight } else { SeriesLabelPosition::LowerRight };
            chart
                .configure_series_labels()
                .position(corner)
                .label_font(FONT)
                .background_style(WHITE.mix(0.7))
                .draw()?;
        }
        Ok(page.present()?)
    }
}

/// The range of the values, with a margin. Ticks cannot be placed on one that is lost in rounding.
fn span(values: impl Iterator<Item = f64>) -> Range<f64> {
    let ends = values.filter(|value| value.abs() < 1e300).map(|value| [value; 2]);
    let [low, high] = ends.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or([0.0, 1.0]);
    let size = low.abs().max(high.abs());
    let margin = if high - low > (1e-9 * size).max(1e-12) { 0.05 * (high - low) } else { (0.05 * size).max(1e-6) };
    low - margin..high + margin
}

fn tick(value: &f64) -> String {
    let tidy: f64 = format!("{value:.9e}").parse().unwrap_or(*value);
    match tidy.abs() {
        ..1e-14 => "0".into(),
        1e-4..1e7 => tidy.to_string(),
        _ => format!("{tidy:e}"),
    }
}

/// Each method's score against the number of labels, with its standard error, as SVG.
pub fn learning_curves(comparison: &Comparison) -> Result<String> {
    let mut plot = Plot::new("labels", comparison.metric);
    for result in &comparison.results {
        let (name, mean) = (result.method.to_string(), result.score.mean);
        let point =
            ([result.labels as f64, mean], result.score.standard_error.map(|error| [mean - error, mean + error]));
        match plot.lines.iter_mut().find(|(known, _)| *known == name) {
            Some((_, points)) => points.push(point),
            None => plot.lines.push((name, vec![point])),
        }
    }
    plot.lines.iter_mut().for_each(|(_, points)| points.sort_by(|a, b| a.0[0].total_cmp(&b.0[0])));
    plot.svg()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_values_can_be_drawn_and_a_name_stays_text() -> Result<()> {
        for values in [&[][..], &[0.0], &[1e18, 1e18 + 128.0], &[1e-300, 2e-300], &[-1e299, 1e299], &[f64::NAN, 1.0]] {
            let points = values.iter().map(|&value| ([value; 2], None)).collect();
            let svg = Plot { lines: vec![("<b>".into(), points)], ..Plot::new("x", "y") }.svg()?;
            assert!(svg.contains("&lt;b&gt;") && !svg.contains("<b>"));
        }
        Ok(())
    }
}
