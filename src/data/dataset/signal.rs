//! A recording as a person sees and hears it.

use std::io::Cursor;

use plotters::prelude::*;

use super::schema::Column;
use crate::ordering::OrderBy;
use crate::{Error, Result};

/// A drawing shows this many channels at most, each in a strip of its own.
const MOST_DRAWN: usize = 12;
/// A drawing of at least this width has its channels named, and its axis numbered.
const LEAST_NAMED_WIDTH: u32 = 600;
const INK: RGBColor = RGBColor(0, 114, 178);
/// Only the start of a longer sound is played.
const MOST_PLAYED_SECONDS: usize = 600;

pub(crate) struct Signal<'a> {
    /// The channels of each step in turn.
    pub values: &'a [f32],
    pub channels: usize,
    /// The channels of a series. A sound has none.
    pub names: &'a [Column],
    pub sample_rate: Option<u32>,
}

impl Signal<'_> {
    /// A chart of its channels over time.
    pub fn svg(&self, width: u32) -> Result<String> {
        let mut svg = String::new();
        self.draw(&mut svg, width).map_err(|cause| Error::Check(format!("cannot draw a recording: {cause}")))?;
        Ok(svg)
    }

    fn draw(&self, svg: &mut String, width: u32) -> Result<(), Box<dyn std::error::Error>> {
        let is_named = width >= LEAST_NAMED_WIDTH;
        let page = SVGBackend::with_string(svg, (width, width * if is_named { 5 } else { 7 } / 10)).into_drawing_area();
        page.fill(&WHITE)?;
        let step_len = self.sample_rate.map_or(1.0, |rate| 1.0 / f64::from(rate));
        let duration = (self.values.len() / self.channels).max(2) as f64 * step_len;
        let (strips, axis) = page.split_vertically(page.dim_in_pixel().1 - if is_named { 70 } else { 0 });
        let margin = width / 50;
        for (channel, strip) in strips.split_evenly((self.channels.min(MOST_DRAWN), 1)).iter().enumerate() {
            let points = self.outline(channel, width as usize / 2);
            let [low, high] =
                points.iter().fold([f64::MAX, f64::MIN], |[low, high], &(_, y)| [low.min(y), high.max(y)]);
            let height = |value: f64| if high > low { (value - low) / (high - low) } else { 0.5 };
            let mut chart = ChartBuilder::on(strip);
            let mut chart =
                chart.margin_left(margin).margin_right(margin).build_cartesian_2d(0.0..duration, -0.1..1.1)?;
            let line = points.iter().map(|&(step, value)| (step as f64 * step_len, height(value)));
            chart.draw_series(LineSeries::new(line, INK.stroke_width(1 + u32::from(is_named))))?;
            if let Some(column) = self.names.get(channel).filter(|_| is_named && !points.is_empty()) {
                let words = format!("{}: {} to {}", column.name, low as f32, high as f32);
                strip.draw(&Text::new(words, (margin as i32, 4), ("sans-serif", 22)))?;
            }
        }
        if is_named {
            let mut chart = ChartBuilder::on(&axis);
            let chart = chart.margin_left(margin).margin_right(margin).x_label_area_size(68);
            let unit = if self.sample_rate.is_some() { "seconds" } else { "step" };
            let mut chart = chart.build_cartesian_2d(0.0..duration, 0.0..1.0)?;
            let tick = |&time: &f64| (time as f32).to_string();
            let mut mesh = chart.configure_mesh();
            mesh.disable_mesh().x_label_formatter(&tick).x_desc(unit).label_style(("sans-serif", 22)).draw()?;
        }
        Ok(page.present()?)
    }

    /// The lowest and the highest value of a channel in each of at most `count` runs of steps, with their steps.
    fn outline(&self, channel: usize, count: usize) -> Vec<(usize, f64)> {
        let run_len = (self.values.len() / self.channels).div_ceil(count.max(1));
        let mut points = Vec::new();
        for (index, run) in self.values.chunks(run_len * self.channels).enumerate() {
            let values = run[channel..].iter().step_by(self.channels).map(|&value| f64::from(value));
            let known = (index * run_len..).zip(values).filter(|(_, value)| !value.is_nan());
            let by_value = |a: &(usize, f64), b: &(usize, f64)| a.1.total_cmp(&b.1);
            points.extend(known.clone().min_by(by_value).into_iter().chain(known.max_by(by_value)));
        }
        points.order_by_key(|&(step, _)| step);
        points.dedup();
        points
    }

    /// A sound as a WAV file, which every browser plays. `None` for a series.
    pub fn wav(&self) -> Option<Vec<u8>> {
        let sample_rate = self.sample_rate?;
        let format =
            hound::WavSpec { channels: 1, sample_rate, bits_per_sample: 16, sample_format: hound::SampleFormat::Int };
        let mut file = Cursor::new(Vec::new());
        let mut writer = hound::WavWriter::new(&mut file, format).ok()?;
        for sample in self.values.iter().take(MOST_PLAYED_SECONDS * sample_rate as usize) {
            writer.write_sample((sample * f32::from(i16::MAX)) as i16).ok()?;
        }
        writer.finalize().ok()?;
        Some(file.into_inner())
    }
}
