//! `scant compare`.

use std::path::PathBuf;

use super::console::{Bar, print, print_json};
use super::job::{Roles, describe};
use super::output::Output;
use super::pretrained::PretrainedFlag;
use super::{Global, sources};
use crate::Result;
use crate::data::{Dataset, Examples, KeepLabels, Labels, ReadOptions, Reader, ReaderOptions, Source, load};
use crate::gpu::GpuOptions;
use crate::metrics::rounded;
use crate::recipes::{Comparison, Contest, Gap, Method, Options, compare};
use crate::report::learning_curves;

#[derive(clap::Args)]
#[command(mut_arg("method", |method| method.hide(true).conflicts_with("methods")))]
#[command(mut_arg("seed", |seed| seed.help("The first seed")))]
pub(super) struct Args {
    /// The data, as `train` takes it
    data: PathBuf,
    /// Labeled examples to score on [default: each seed sets a quarter of the labels aside]
    #[arg(long, value_name = "DATA")]
    test: Option<PathBuf>,
    /// The test labels, where they are in a file of their own
    #[arg(long, value_name = "FILE", requires = "test")]
    test_labels: Vec<PathBuf>,
    /// Each is set against the first [default: auto, and nn or supervised]
    #[arg(
        long,
        value_name = "A,B",
        value_enum,
        value_delimiter = ',',
        ignore_case = true,
        hide_possible_values = true
    )]
    methods: Vec<Method>,
    /// The label counts to try [default: 25%,50%,100%]
    #[arg(long, value_name = "N,P%", value_delimiter = ',')]
    keep_labels: Vec<KeepLabels>,
    /// How many times to draw the labels and train
    #[arg(long, default_value_t = 5, value_name = "N")]
    seeds: usize,
    /// Also draw the learning curves, as SVG
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    pretrained: PretrainedFlag,
    #[command(flatten)]
    roles: Roles,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<()> {
    args.options.check()?;
    let inputs = args.roles.files().chain([&args.data]).chain(&args.test).chain(&args.test_labels);
    let plot = Output::reserve(args.plot.as_ref(), inputs)?;
    let gpu = global.gpu_with(GpuOptions { precision: args.options.precision, ..Default::default() })?;
    let largest_side = Some(args.pretrained.largest_side(&args.options, &gpu));
    let mut reading = ReadOptions { largest_side, ..args.roles.read_options(global) };
    let options =
        Options { pretrained: args.pretrained.open(&mut reading, global)?.map(Into::into), ..args.options.clone() };
    let data = load(&Source::path(&args.data), &reading)?;
    log::info!("{}", describe(&data));
    let mut contest = Contest {
        methods: args.methods.clone(),
        labels: args.keep_labels.clone(),
        seeds: args.seeds,
        test: test(args, &data)?,
    };
    contest.methods.extend((args.options.method != Method::Auto).then_some(args.options.method));

    let bar = Bar::new(global.quiet);
    let comparison = compare(&gpu, &data, &contest, &options, &mut |progress| bar.show(progress))?;
    drop(bar);
    // Neither output should be lost to a failure of the other.
    let printed = if global.json { print_json(&comparison) } else { print_table(&comparison) };
    args.plot.iter().try_for_each(|_| plot.write_text(&learning_curves(&comparison)?)).and(printed)
}

fn test(args: &Args, data: &Dataset) -> Result<Vec<(Examples, Labels)>> {
    let Some(test) = &args.test else { return Ok(Vec::new()) };
    let options = ReaderOptions { with_labels: true, labels: sources(&args.test_labels), ..Default::default() };
    let chunks = Reader::open(&Source::path(test), &data.schema, &options)?;
    chunks.filter_map(|chunk| chunk.map(|chunk| Some((chunk.examples, chunk.labels?))).transpose()).collect()
}

fn print_table(Comparison { metric, results, .. }: &Comparison) -> Result<()> {
    let cell = |gap: Option<Gap>, signed: bool| {
        let Some(Gap { mean, standard_error }) = gap else { return String::new() };
        let error = standard_error.map_or(String::new(), |error| format!(" ± {}", rounded(error)));
        format!("{}{}{error}", if signed && mean > 0.0 { "+" } else { "" }, rounded(mean))
    };
    let line = |[labels, method, score, first, fewer]: [&str; 5]| {
        print(format!("{labels:>6}  {method:12}  {score:20}  {first:22}  {fewer}").trim_end())
    };
    line(["labels", "method", metric, &format!("less {}'s", results[0].method), "less that of the count before"])?;
    for it in results {
        let gaps =
            [cell(Some(it.score), false), cell(it.against_first_method, true), cell(it.against_fewer_labels, true)];
        line([&it.labels.to_string(), &it.method.to_string(), &gaps[0], &gaps[1], &gaps[2]])?;
    }
    print("\n± is the standard error over seeds. Differences are paired; one within two of those may be chance.")
}
