//! The command line: one file per command, which parses flags, calls the `runtime`, and prints.

mod audit;
mod bench;
mod bug_report;
mod check;
mod compare;
mod console;
mod demo;
mod devices;
mod embed;
mod estimate;
mod eval;
mod explain;
mod export;
mod flags;
mod global;
mod label;
mod listen;
mod output;
mod predict;
mod profile;
mod reading;
mod report;
mod resume;
mod selftest;
mod serve;
mod suggest;
mod train;
pub mod wording;

use std::process::ExitCode;
use std::time::Duration;

use clap::{CommandFactory, Parser, Subcommand};

use self::global::Global;
use crate::runtime::limit_threads;
use crate::train::Ranks;
use crate::{Error, Result};

/// How long another rank waits before it reports an error, so that the leader can report it first and end the job.
const LEADERS_HEAD_START: Duration = Duration::from_secs(2);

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
    /// Label examples in the browser, with a model that learns as you go
    Label(Box<label::Args>),
    /// Learn from the labeled and the unlabeled examples
    Train(Box<train::Args>),
    /// Go on with an interrupted run
    Resume(resume::Args),
    /// Score a model on labeled data
    Eval(eval::Args),
    /// Write one prediction per example, in order, as CSV
    Predict(predict::Args),
    /// Estimate the mean, or each class's share, over all the data, with an interval
    Estimate(estimate::Args),
    /// Write a model of a table as an ONNX file, which runs without scant
    Export(export::Args),
    /// Keep a model ready, and answer requests for predictions over HTTP
    Serve(serve::Args),
    /// Choose which examples to label next, or what to measure to find the best
    Suggest(suggest::Args),
    /// List the training labels that are likeliest to be wrong
    Audit(audit::Args),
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

fn completions(shell: clap_complete::Shell, global: &Global) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "scant", &mut script);
    let script = String::from_utf8_lossy(&script);
    if global.json { console::print_json(&script) } else { console::print(script.trim_end()) }
}

/// Runs the command that the process's arguments name, and returns its exit status: 2 for bad usage or input,
/// 130 after Ctrl-C or SIGTERM, and 1 for any other failure.
pub fn main() -> ExitCode {
    let Cli { command, mut global } = Cli::try_parse().unwrap_or_else(|error| console::exit_with_usage(&error));
    console::start_logging(global.quiet);
    console::handle_interrupts();
    limit_threads(global.device.threads);
    let outcome = join_ranks(&command, &mut global).and_then(|()| run(command, &global));
    let ranks = &global.ranks;
    let outcome = outcome.or_else(|error| if console::reader_has_left() { Ok(()) } else { Err(error) });
    let Err(error) = outcome else {
        ranks.wait_for_all();
        return ExitCode::SUCCESS;
    };
    if ranks.is_leader() {
        log::error!("{error}");
    }
    if let Error::Interrupted = error {
        // All ranks have agreed to stop, and the leader may still be saving.
        ranks.wait_for_all();
        return ExitCode::from(130);
    }
    if !ranks.is_leader() {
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
        Command::Train(args) => train::run(*args, global),
        Command::Check(args) => check::run(&args, global),
        Command::Resume(args) => resume::run(&args, global),
        Command::Suggest(args) => suggest::run(args, global),
        Command::Audit(args) => audit::run(&args, global),
        Command::Compare(args) => compare::run(*args, global),
        Command::Embed(args) => embed::run(&args, global),
        Command::Report(args) => report::run(&args, global),
        Command::Completions { shell } => completions(shell, global),
        Command::Eval(args) => eval::run(&args, global),
        Command::Predict(args) => predict::run(&args, global),
        Command::Estimate(args) => estimate::run(&args, global),
        Command::Export(args) => export::run(&args, global),
        Command::Label(args) => label::run(*args, global),
        Command::Serve(args) => serve::run(&args, global),
        Command::Profile(args) => profile::run(&args, global),
        Command::Bench(args) => bench::run(&args, global),
        Command::Selftest(args) => selftest::run(&args, global),
    }
}
