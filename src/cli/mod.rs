//! The command line: one file per command, for parsing and printing only.

mod bench;
mod check;
mod compare;
mod console;
mod demo;
mod devices;
mod embed;
mod eval;
mod invocation;
mod job;
mod output;
mod predict;
mod pretrained;
mod profile;
mod read_ahead;
mod report;
mod resume;
mod run_folder;
mod selftest;
mod suggest;
mod train;

use std::collections::BTreeSet;
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::{Args, CommandFactory, Parser, Subcommand};

use crate::cases::{Case, for_f16};
use crate::data::Source;
use crate::gpu::{Gpu, GpuOptions, Precision};
use crate::train::Ranks;
use crate::{Error, Result};

const LEADERS_HEAD_START: Duration = Duration::from_secs(2);
const MAX_THREADS: usize = 4096;

/// Learn from a few labels and much unlabeled data, on any GPU or on the CPU.
#[derive(Parser)]
#[command(
    name = "scant",
    version,
    after_help = "Start with `scant demo`, then `scant train file.csv --target COLUMN -o run`."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

#[derive(Subcommand)]
enum Command {
    /// Train and score on built-in real data
    Demo(demo::Args),
    /// List the devices, with their back ends, features and limits
    Devices,
    /// Show what was understood of the data, and what looks wrong; needs no GPU
    Check(check::Args),
    /// Learn from the labeled and the unlabeled examples
    Train(Box<train::Args>),
    /// Go on with an interrupted run
    Resume(resume::Args),
    /// Score a model on labeled data
    Eval(eval::Args),
    /// Write one prediction per example, in order, as CSV
    Predict(predict::Args),
    /// Choose which examples to label next
    Suggest(suggest::Args),
    /// Score methods and label counts on the same splits
    Compare(Box<compare::Args>),
    /// Write a model's features of each example, as .npy
    Embed(embed::Args),
    /// Write a run's report, as one HTML file
    Report(report::Args),
    /// Time each kernel of real training steps; takes the flags of train
    Profile(Box<profile::Args>),
    /// Time the kernels, checking each result
    Bench(bench::Args),
    /// Check every kernel against its reference, on this device
    Selftest(selftest::Args),
    /// Print a shell's completion script
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
#[command(next_help_heading = "Every command")]
struct Global {
    /// Print one JSON value and nothing else
    #[arg(long, global = true)]
    json: bool,
    /// Print no progress or notes; warnings stay
    #[arg(long, short, global = true)]
    quiet: bool,
    /// cpu, or an index or part of a name from `scant devices` [default: a real GPU, or else cpu; env: SCANT_DEVICE]
    #[arg(long, global = true, value_name = "INDEX|NAME")]
    device: Option<String>,
    /// Threads for computing on the CPU and for reading; results do not depend on it [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = thread_count)]
    threads: Option<NonZero<usize>>,
    #[arg(skip)]
    ranks: Ranks,
}

impl Global {
    fn gpu(&self) -> Result<Gpu> {
        self.gpu_with(GpuOptions::default())
    }

    fn gpu_with(&self, options: GpuOptions) -> Result<Gpu> {
        let cache = match std::env::var_os("SCANT_CACHE") {
            Some(folder) => (!folder.is_empty()).then(|| folder.into()),
            None => dirs::cache_dir().map(|folder| folder.join("scant")),
        };
        let gpu = Gpu::open(GpuOptions {
            device: self.device.clone(),
            prefer_native: true,
            threads: self.threads,
            turn: self.ranks.local_rank(),
            cache,
            ..options
        })?;
        log::info!("running on {}", gpu.info());
        Ok(gpu)
    }

    /// The first limit that is set holds for the rest of the process.
    fn limit_reading_threads(&self) {
        if let Some(threads) = self.threads {
            drop(rayon::ThreadPoolBuilder::new().num_threads(threads.get()).build_global());
        }
    }
}

/// The cases for `precision` whose name contains `filter`.
fn matching(cases: Vec<Case>, filter: Option<&str>, precision: Precision) -> Result<Vec<Case>> {
    let cases = if precision == Precision::F16 { for_f16(cases) } else { cases };
    let filter = filter.unwrap_or_default();
    let (chosen, others): (Vec<_>, Vec<_>) = cases.into_iter().partition(|case| case.name().contains(filter));
    if chosen.is_empty() {
        let families: BTreeSet<_> = others.iter().filter_map(|case| case.name().split('/').next()).collect();
        return Err(Error::input(format!(
            "no case's name contains {filter:?}; try one of {}",
            Vec::from_iter(families).join(", ")
        )));
    }
    Ok(chosen)
}

fn completions(shell: clap_complete::Shell, global: &Global) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "scant", &mut script);
    let script = String::from_utf8_lossy(&script);
    if global.json { console::print_json(&script) } else { console::print(script.trim_end()) }
}

fn sources(paths: &[PathBuf]) -> Vec<Source> {
    paths.iter().map(Source::path).collect()
}

fn thread_count(text: &str) -> Result<NonZero<usize>, String> {
    let count = text.parse().ok().filter(|count: &NonZero<usize>| count.get() <= MAX_THREADS);
    count.ok_or_else(|| format!("expected a whole number from 1 to {MAX_THREADS}"))
}

fn probability(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&p| p > 0.0 && p < 1.0).ok_or("expected a number between 0 and 1, like 0.9")
}

/// Runs the command that the process's arguments name, and returns its exit status: 2 for bad usage or input,
/// 130 after Ctrl-C, and 1 for any other failure.
pub fn main() -> ExitCode {
    let Cli { command, mut global } = Cli::parse();
    console::start_logging(global.quiet);
    console::handle_interrupts();
    global.limit_reading_threads();
    let outcome = join_ranks(&command, &mut global).and_then(|()| run(command, &global));
    let (ranks, outcome) =
        (&global.ranks, outcome.or_else(|error| if console::reader_has_left() { Ok(()) } else { Err(error) }));
    let Err(error) = outcome else {
        ranks.wait_for_all();
        return ExitCode::SUCCESS;
    };
    if let Error::Interrupted = error {
        if ranks.is_leader() {
            log::error!("{error}");
        }
        // All ranks have agreed on it, and the leader may still be saving.
        ranks.wait_for_all();
        return ExitCode::from(130);
    }
    if ranks.is_leader() {
        log::error!("{error}");
    } else {
        // Most errors strike every rank, and then the leader's message is enough.
        std::thread::sleep(LEADERS_HEAD_START);
        log::error!("rank {}: {error}", ranks.share().rank);
    }
    let status = 1 + u8::from(error.is_input());
    ranks.abort(status);
    ExitCode::from(status)
}

fn join_ranks(command: &Command, global: &mut Global) -> Result<()> {
    global.ranks = Ranks::join()?;
    if !global.ranks.is_leader() {
        global.quiet = true;
        log::set_max_level(log::LevelFilter::Error);
    }
    if global.ranks.share().ranks > 1 && !matches!(command, Command::Train(_) | Command::Resume(_)) {
        return Err(Error::input("only train and resume can be split over ranks; run this as one process"));
    }
    Ok(())
}

fn run(command: Command, global: &Global) -> Result<()> {
    match command {
        Command::Demo(args) => demo::run(&args, global),
        Command::Devices => devices::run(global),
        Command::Train(args) => train::run(&args, global),
        Command::Check(args) => check::run(&args, global),
        Command::Resume(args) => resume::run(&args, global),
        Command::Suggest(args) => suggest::run(&args, global),
        Command::Compare(args) => compare::run(&args, global),
        Command::Embed(args) => embed::run(&args, global),
        Command::Report(args) => report::run(&args, global),
        Command::Completions { shell } => completions(shell, global),
        Command::Eval(args) => eval::run(&args, global),
        Command::Predict(args) => predict::run(&args, global),
        Command::Profile(args) => profile::run(&args, global),
        Command::Bench(args) => bench::run(&args, global),
        Command::Selftest(args) => selftest::run(&args, global),
    }
}
