//! Charts as SVG.

use std::ops::Range;

use plotters::coord::types::RangedCoordf64;
use plotters::element::ErrorBarOrientV;
use plotters::prelude::*;

use crate::data::ColumnKind;
use crate::ordering::OrderBy;
use crate::recipes::Comparison;
use crate::{Error, Result};

/// The first seven colours can be told apart with any colour vision (Okabe and Ito).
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

pub(super) type Curve = Vec<Barred>;

/// What the horizontal axis counts.
#[derive(Default)]
pub(super) enum Ticks {
    #[default]
    Numbers,
    /// Seconds since 1970.
    Dates,
    /// Indices into these names. They have no order, so their points are not joined.
    Levels(Vec<String>),
}

#[derive(Default)]
pub(super) struct Plot {
    pub labels: [String; 2],
    pub ticks: Ticks,
    /// In pixels.
    pub size: [u32; 2],
    /// Each with its name in the legend, which may be empty.
    pub lines: Vec<(String, Curve)>,
    /// Draws the lines' error bars as bands.
    pub has_bands: bool,
    pub dots: Vec<(Barred, RGBColor)>,
    /// Further values that the vertical axis must show.
    pub heights: Vec<f64>,
    /// Gives both axes one range, and draws where they are equal.
    pub diagonal: bool,
    /// Leaves out the axes, where their values mean nothing.
    pub is_bare: bool,
}

type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;
type Drawn<T> = Result<T, Box<dyn std::error::Error>>;

impl Plot {
    pub const USUAL_SIZE: [u32; 2] = [470, 360];

    pub fn new(across: &str, up: &str) -> Self {
        Self { labels: [across.into(), up.into()], size: Self::USUAL_SIZE, ..Self::default() }
    }

    pub fn svg(&self) -> Result<String> {
        Ok(self.svg_with_places()?.0)
    }

    /// Also gives where each dot lies, in percent of the width from the left and of the height from the top.
    pub fn svg_with_places(&self) -> Result<(String, Vec<[f64; 2]>)> {
        let mut svg = String::new();
        let places = self.draw(&mut svg).map_err(|cause| Error::Check(format!("cannot draw a chart: {cause}")))?;
        Ok((svg, places))
    }

    fn ranges(&self) -> (Range<f64>, Range<f64>) {
        let points =
            || self.lines.iter().flat_map(|(_, points)| points).chain(self.dots.iter().map(|(point, _)| point));
        let xs = || points().map(|([x, _], _)| *x);
        let ys = || points().flat_map(|([_, y], bar)| bar.unwrap_or([*y; 2])).chain(self.heights.iter().copied());
        match &self.ticks {
            _ if self.diagonal => (span(xs().chain(ys())), span(xs().chain(ys()))),
            Ticks::Levels(names) => (-0.5..names.len() as f64 - 0.5, span(ys())),
            Ticks::Numbers | Ticks::Dates => (span(xs()), span(ys())),
        }
    }

    fn draw(&self, svg: &mut String) -> Drawn<Vec<[f64; 2]>> {
        let page = SVGBackend::with_string(svg, self.size.into()).into_drawing_area();
        let (across, up) = self.ranges();
        page.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(&page);
        chart.margin(10).margin_right(20);
        if !self.is_bare {
            chart.x_label_area_size(42).y_label_area_size(66);
        }
        let chart = &mut chart.build_cartesian_2d(across.clone(), up)?;
        if !self.is_bare {
            self.draw_axes(chart)?;
        }
        if self.diagonal {
            chart.draw_series(LineSeries::new([across.start, across.end].map(|end| (end, end)), BLACK.mix(0.4)))?;
        }
        chart.draw_series(self.dots.iter().filter_map(|(point, colour)| bar(point, colour.mix(0.2))))?;
        chart.draw_series(self.dots.iter().map(|&(([x, y], _), colour)| Circle::new((x, y), 3, colour.filled())))?;
        self.draw_lines(chart)?;
        let place = |&(([x, y], _), _): &(Barred, RGBColor)| {
            let pixel: [i32; 2] = chart.backend_coord(&(x, y)).into();
            [0, 1].map(|axis| (1000.0 * f64::from(pixel[axis]) / f64::from(self.size[axis])).round() / 10.0)
        };
        let places = self.dots.iter().map(place).collect();
        page.present()?;
        Ok(places)
    }

    fn draw_axes(&self, chart: &mut Chart) -> Drawn<()> {
        // A letter is about 8 px wide.
        let room = |parts: usize| (self.size[0] as usize - 96) / parts / 8;
        let name = |&x: &f64| match &self.ticks {
            Ticks::Numbers => tick(&x),
            // A tick has room for a date or for a time, but not for both.
            Ticks::Dates => ColumnKind::Date { day_first: None }.show(x).split(' ').take(1).collect(),
            Ticks::Levels(names) if x.fract() == 0.0 => {
                names.get(x as usize).map_or(String::new(), |it| cut(it, room(names.len())))
            }
            Ticks::Levels(_) => String::new(),
        };
        let count = match &self.ticks {
            Ticks::Numbers => 6,
            Ticks::Dates => 3,
            Ticks::Levels(names) => names.len() + 1,
        };
        let mut mesh = chart.configure_mesh();
        mesh.x_labels(count).y_labels(6).x_label_formatter(&name).y_label_formatter(&tick).label_style(FONT);
        mesh.max_light_lines(0).bold_line_style(BLACK.mix(0.07));
        Ok(mesh.x_desc(cut(&self.labels[0], room(1))).y_desc(cut(&self.labels[1], self.size[1] as usize / 9)).draw()?)
    }

    fn draw_lines<'a, 'b: 'a>(&self, chart: &mut Chart<'a, 'b>) -> Drawn<()> {
        let are_joined = !matches!(self.ticks, Ticks::Levels(_)) || self.lines.len() > 1;
        for (index, (name, points)) in self.lines.iter().enumerate() {
            let style = colour(index).stroke_width(2);
            if self.has_bands && are_joined {
                let edge = |end: usize| points.iter().filter_map(move |&([x, _], bar)| Some((x, bar?[end])));
                let outline = Vec::from_iter(edge(0).chain(edge(1).rev()));
                chart.draw_series([Polygon::new(outline, colour(index).mix(0.18))])?;
            } else {
                chart.draw_series(points.iter().filter_map(|point| bar(point, colour(index).into())))?;
            }
            for part in points.chunks(if are_joined { usize::MAX } else { 1 }) {
                let line = LineSeries::new(part.iter().map(|&([x, y], _)| (x, y)), style.filled());
                let drawn = chart.draw_series(line.point_size(if points.len() < 20 { 3 } else { 0 }))?;
                if !name.is_empty() {
                    drawn.label(cut(name, 30)).legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], style));
                }
            }
        }
        if self.lines.iter().any(|(name, _)| !name.is_empty()) {
            let falls = self.lines[0].1.first().zip(self.lines[0].1.last()).is_some_and(|(a, b)| a.0[1] > b.0[1]);
            let corner = if falls { SeriesLabelPosition::UpperRight } else { SeriesLabelPosition::LowerRight };
            let mut legend = chart.configure_series_labels();
            legend.position(corner).label_font(FONT).background_style(WHITE.mix(0.7)).draw()?;
        }
        Ok(())
    }
}

fn bar(&([x, y], ends): &Barred, style: RGBAColor) -> Option<ErrorBar<f64, f64, ErrorBarOrientV<f64, f64>>> {
    ends.map(|[low, high]| ErrorBar::new_vertical(x, low, y, high, style, 4))
}

/// Shortens a text to at most this many `letters`, ending in an ellipsis.
fn cut(text: &str, letters: usize) -> String {
    let fits = text.chars().count() <= letters;
    if fits { text.into() } else { text.chars().take(letters.saturating_sub(1)).chain(['…']).collect() }
}

/// The range of the values, with a margin. A range that is as narrow as rounding error is widened, since no ticks could
/// be placed on it.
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
    let mut plot = Plot::new("labels", &comparison.metric.to_string());
    for result in &comparison.results {
        let name = result.method.to_string();
        let mean = result.score.mean;
        let point =
            ([result.labels as f64, mean], result.score.standard_error.map(|error| [mean - error, mean + error]));
        match plot.lines.iter_mut().find(|(known, _)| *known == name) {
            Some((_, points)) => points.push(point),
            None => plot.lines.push((name, vec![point])),
        }
    }
    plot.lines.iter_mut().for_each(|(_, points)| points.order_by(|a, b| a.0[0].total_cmp(&b.0[0])));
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
            assert!(svg.contains("&lt;b&gt;") != values.is_empty() && !svg.contains("<b>"));
        }
        Ok(())
    }
}
