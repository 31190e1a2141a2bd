//! Figure 1 of the ssdkl paper, on SkillCraft: RMSE against the number of labels, and the embeddings that `dkl` and
//! `ssdkl` learn from 50 labels. Every model follows the authors' protocol, and within a trial all get the same rows.
//!
//!     cargo run --release --example figure1 -- skillcraft.csv docs/figure1.svg

use plotters::coord::Shift;
use plotters::prelude::*;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use scant::data::{Dataset, KeepLabels, Labels, ReadOptions, Source, load};
use scant::gpu::{Gpu, GpuOptions};
use scant::model::{Model, Scores};
use scant::recipes::{Method, Options, train};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
type Panel<'a> = DrawingArea<SVGBackend<'a>, Shift>;

const METHODS: [Method; 4] = [Method::Nn, Method::NnGp, Method::Dkl, Method::Ssdkl];
const COLOURS: [RGBColor; 4] =
    [RGBColor(120, 120, 120), RGBColor(230, 159, 0), RGBColor(0, 114, 178), RGBColor(213, 60, 0)];
const LABELS: [usize; 4] = [50, 100, 200, 400];
const UNLABELED: usize = 1000;
const TEST: usize = 1000;
const TRIALS: u64 = 100;
const FONT: (&str, u32) = ("sans-serif", 17);

struct Trial {
    /// With the labels that training does not see.
    pool: Dataset,
    training: Dataset,
    test: Dataset,
    seed: u64,
}

impl Trial {
    fn new(all: &Dataset, labels: usize, seed: u64) -> Result<Self> {
        let mut order = Vec::from_iter(0..all.examples.len());
        order.shuffle(&mut rand::rngs::ChaCha8Rng::seed_from_u64(seed));
        let pool = all.select(order.get(TEST..TEST + labels + UNLABELED).ok_or("the table has too few rows")?);
        let mut training = pool.clone();
        training.keep_labels(KeepLabels::Count(labels), seed)?;
        Ok(Self { pool, training, test: all.select(&order[..TEST]), seed })
    }

    fn train(&self, gpu: &Gpu, method: Method) -> Result<Model> {
        let mut options = Options::default();
        options.method = method;
        options.seed = self.seed;
        options.as_published = true;
        Ok(train(gpu, &self.training, &options, &mut |_| Ok(()))?.model)
    }

    fn rmse(&self, gpu: &Gpu, method: Method) -> Result<f64> {
        let model = self.train(gpu, method)?;
        let mut evaluator = model.predictor(gpu)?.evaluator(0.9);
        evaluator.add(&self.test.examples, &self.test.labels)?;
        let Scores::Regression(scores) = evaluator.finish()?.scores else { return Err("expected a regression".into()) };
        Ok(scores.rmse)
    }
}

/// The RMSE of each method in each trial. A step is too small to share between threads, so they share the trials.
fn errors(all: &Dataset, labels: usize) -> Result<Vec<[f64; METHODS.len()]>> {
    let threads = std::thread::available_parallelism()?.get();
    let of_thread = |first: u64| -> Result<Vec<_>> {
        let gpu = one_core()?;
        let of_trial = |seed| {
            let trial = Trial::new(all, labels, seed)?;
            let mut errors = [0.0; METHODS.len()];
            for (error, method) in errors.iter_mut().zip(METHODS) {
                *error = trial.rmse(&gpu, method)?;
            }
            Ok(errors)
        };
        (first..TRIALS).step_by(threads).map(of_trial).collect()
    };
    std::thread::scope(|scope| {
        let running = Vec::from_iter((0..threads as u64).map(|first| scope.spawn(move || of_thread(first))));
        let finished = running.into_iter().map(|thread| thread.join().map_err(|_| "a trial panicked")?);
        Ok(finished.collect::<Result<Vec<_>>>()?.concat())
    })
}

fn one_core() -> Result<Gpu> {
    let mut options = GpuOptions::default();
    options.device = Some("cpu".into());
    options.threads = Some(1.try_into()?);
    Ok(Gpu::open(options)?)
}

fn mean_and_error(values: impl Iterator<Item = f64> + Clone) -> [f64; 2] {
    let count = values.clone().count() as f64;
    let mean = values.clone().sum::<f64>() / count;
    [mean, (values.map(|value| (value - mean).powi(2)).sum::<f64>() / (count * (count - 1.0))).sqrt()]
}

/// For each method, its points: the label count, the mean RMSE and its standard error. Prints them as a table, with the
/// share by which `ssdkl` lowers the mean RMSE of `dkl`.
fn curves(all: &Dataset) -> Result<[Vec<[f64; 3]>; METHODS.len()]> {
    let mut curves = METHODS.map(|_| Vec::new());
    println!("| Labels | `nn` | `nn-gp` | `dkl` | `ssdkl` | Gain over `dkl` |\n|---|---|---|---|---|---|");
    for labels in LABELS {
        let trials = errors(all, labels)?;
        print!("| {labels} ");
        for (method, curve) in curves.iter_mut().enumerate() {
            let [mean, error] = mean_and_error(trials.iter().map(|errors| errors[method]));
            print!("| {mean:.3} ± {error:.3} ");
            curve.push([labels as f64, mean, error]);
        }
        let [of_dkl, _] = mean_and_error(trials.iter().map(|[.., dkl, _]| *dkl));
        let [gain, error] = mean_and_error(trials.iter().map(|[.., dkl, ssdkl]| 100.0 * (dkl - ssdkl) / of_dkl));
        println!("| {gain:.1} ± {error:.1}% |");
    }
    Ok(curves)
}

/// The range of the values, with a margin.
fn span(values: impl Iterator<Item = f64>) -> std::ops::Range<f64> {
    let (low, high) = values.fold((f64::MAX, f64::MIN), |(low, high), value| (value.min(low), value.max(high)));
    low - 0.05 * (high - low)..high + 0.05 * (high - low)
}

fn draw_curves(panel: &Panel, curves: &[Vec<[f64; 3]>]) -> Result<()> {
    let heights = span(curves.iter().flatten().flat_map(|[_, mean, error]| [mean - error, mean + error]));
    let mut chart = ChartBuilder::on(panel)
        .caption(format!("A: test RMSE, ± standard error of {TRIALS} trials"), FONT)
        .margin(12)
        .x_label_area_size(40)
        .y_label_area_size(44)
        .build_cartesian_2d(span(LABELS.into_iter().map(|labels| labels as f64)), heights)?;
    let whole = |labels: &f64| format!("{labels:.0}");
    chart
        .configure_mesh()
        .disable_mesh()
        .label_style(("sans-serif", 14))
        .x_label_formatter(&whole)
        .x_desc("labeled rows")
        .draw()?;
    for ((method, colour), points) in METHODS.into_iter().zip(COLOURS).zip(curves) {
        let line = LineSeries::new(points.iter().map(|&[labels, mean, _]| (labels, mean)), colour.stroke_width(2));
        let key = move |(x, y)| PathElement::new([(x, y), (x + 18, y)], colour.stroke_width(2));
        chart.draw_series(line)?.label(method.to_string()).legend(key);
        chart.draw_series(
            points.iter().map(|&[x, y, error]| ErrorBar::new_vertical(x, y - error, y, y + error, colour, 5)),
        )?;
    }
    let mut legend = chart.configure_series_labels();
    Ok(legend.position(SeriesLabelPosition::UpperRight).label_font(("sans-serif", 15)).draw()?)
}

fn draw_embedding(panel: &Panel, title: &str, trial: &Trial, features: &[Vec<f32>]) -> Result<()> {
    let Labels::Values(truths) = &trial.pool.labels else { return Err("expected a regression".into()) };
    let point = |row: usize| (f64::from(features[row][0]), f64::from(features[row][1]));
    let leagues = span(truths.iter().flatten().copied());
    let colour =
        |row: usize| ViridisRGB::get_color_normalized(truths[row].unwrap_or_default(), leagues.start, leagues.end);
    let (across, up) =
        (span((0..features.len()).map(|row| point(row).0)), span((0..features.len()).map(|row| point(row).1)));
    let mut chart = ChartBuilder::on(panel);
    let mut chart = chart
        .caption(title, FONT)
        .margin(12)
        .x_label_area_size(40)
        .y_label_area_size(36)
        .build_cartesian_2d(across, up)?;
    let key = "triangles: labeled; dark to light: league 1 to 8";
    chart.configure_mesh().disable_mesh().label_style(("sans-serif", 14)).x_labels(6).y_labels(6).x_desc(key).draw()?;
    chart.draw_series(
        trial.training.unlabeled().into_iter().map(|row| Circle::new(point(row), 2, colour(row).filled())),
    )?;
    for (size, outline) in [(9, true), (6, false)] {
        let style = |row| if outline { BLACK.filled() } else { colour(row).filled() };
        chart.draw_series(
            trial.training.labeled().into_iter().map(|row| TriangleMarker::new(point(row), size, style(row))),
        )?;
    }
    Ok(())
}

fn main() -> Result<()> {
    let [_, table, picture] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("give skillcraft.csv and out.svg".into());
    };
    let options =
        ReadOptions { target: Some("LeagueIndex".into()), ignore: vec!["GameID".into()], ..Default::default() };
    let all = load(&Source::path(table), &options)?;
    let curves = curves(&all)?;
    let gpu = one_core()?;

    let page = SVGBackend::new(picture, (1260, 400)).into_drawing_area();
    page.fill(&WHITE)?;
    let (panels, trial) = (page.split_evenly((1, 3)), Trial::new(&all, 50, 0)?);
    draw_curves(&panels[0], &curves)?;
    let embeddings = [(Method::Dkl, "B: dkl, 50 labeled rows"), (Method::Ssdkl, "C: ssdkl, with 1,000 unlabeled rows")];
    for (panel, (method, title)) in panels[1..].iter().zip(embeddings) {
        let features = trial.train(&gpu, method)?.predictor(&gpu)?.features(&trial.pool.examples)?;
        draw_embedding(panel, title, &trial, &features)?;
    }
    Ok(page.present()?)
}
