//! `scant compare`.

use std::path::PathBuf;

use super::console::{Bar, print, print_json};
use super::global::{Global, TestData};
use super::output::{Kind, Output, Replacing};
use crate::data::{KeepLabels, Purpose};
use crate::gpu::GpuOptions;
use crate::metrics::rounded;
use crate::recipes::{Comparison, Contest, Gap, Method, Options};
use crate::report::learning_curves;
use crate::run::{Job, PretrainedChoice, Roles};
use crate::{Error, Result};

#[derive(clap::Args)]
#[command(mut_arg("method", |method| method.hide(true).conflicts_with("methods")))]
#[command(mut_arg("test", |test| test.help("Labeled examples to score on [default: each seed sets a quarter of the labels aside]")))]
#[command(mut_arg("seed", |seed| seed.help("The first seed")))]
pub(super) struct Args {
    /// The data, as `train` takes it
    data: PathBuf,
    #[command(flatten)]
    test: TestData,
    /// Each is set against the first [default: auto, nn or supervised, and for a table forest and linear]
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
    replacing: Replacing,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    pretrained: PretrainedChoice,
    #[command(flatten)]
    roles: Roles,
}

pub(super) fn run(args: Args, global: &Global) -> Result<()> {
    let Args { data, options, pretrained, roles, mut methods, seeds, .. } = args;
    methods.extend((options.method != Method::Auto).then_some(options.method));
    let job = &Job { data, earlier: None, options, pretrained, roles, keep_labels: None };
    let inputs = job.files().chain(args.test.files());
    let plot = Output::reserve(args.plot.as_ref(), Kind::Marked("<svg "), args.replacing, inputs)?;
    let runtime = global.runtime_for(job, GpuOptions::default())?;
    let [(data, options)] = &runtime.read(job, Purpose::Training, global.reading_bar())?[..] else {
        return Err(Error::input("compare takes one target at a time; name one, and --ignore the others"));
    };
    let chunks = args.test.open(&data.schema, job.roles.label_columns.clone())?.into_iter().flatten();
    let test = chunks.filter_map(|chunk| chunk.map(|it| Some((it.examples, it.labels?))).transpose());
    let contest = &Contest { methods, labels: args.keep_labels, seeds, test: test.collect::<Result<_>>()? };
    let comparison = runtime.compare(data, contest, options, Bar::observer(global.quiet))?;
    // Attempt both outputs, even if one fails.
    let printed = if global.json { print_json(&comparison) } else { print_table(&comparison) };
    args.plot.iter().try_for_each(|_| plot.write_text(&learning_curves(&comparison)?)).and(printed)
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
    let against_first = format!("change from {}", results[0].method);
    line(["labels", "method", &metric.to_string(), &against_first, "change from fewer labels"])?;
    for it in results {
        let gaps =
            [cell(Some(it.score), false), cell(it.against_first_method, true), cell(it.against_fewer_labels, true)];
        line([&it.labels.to_string(), &it.method.to_string(), &gaps[0], &gaps[1], &gaps[2]])?;
    }
    print("\n± is the standard error over seeds. Differences are paired; one within two of those may be chance.")
}
