//! `scant label`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::console::{catch_interrupts, warnings};
use super::global::Global;
use super::listen::{Listening, is_told_to_stop, print_address};
use super::output::{Kind, Output, Replacing};
use crate::data::Task;
use crate::gpu::GpuOptions;
use crate::labeling::{Companion, Session, Settings, Workers};
use crate::run::Job;
use crate::server::{LabelRoutes, random_token};
use crate::{Error, Result};

/// A page that is still open finds the server again after a restart, if it comes back on the same port.
const USUAL_PORTS: [u16; 6] = [8765, 8766, 8767, 8768, 8769, 0];

#[derive(clap::Args)]
pub(super) struct Args {
    /// The file that the labels are kept in. If it is there, labeling goes on from it
    #[arg(short, long, default_value = "labels.csv", value_name = "FILE")]
    output: PathBuf,

    /// The folder that the page trains into; if that is taken, it gets a number
    #[arg(long, default_value = "run", value_name = "RUN")]
    run: PathBuf,
    /// Only print the page's address
    #[arg(long)]
    no_open: bool,
    #[command(flatten)]
    listening: Listening,
    #[command(flatten)]
    job: Job,
}

pub(super) fn run(Args { output, run, no_open, listening, mut job }: Args, global: &Global) -> Result<()> {
    let classes = job.roles.read_options(Path::new(""), global.reading_bar()).listed_classes()?;
    if !classes.is_empty() && job.roles.task.is_some_and(Task::is_numeric) {
        return Err(Error::input("--classes and --task regression contradict each other; leave one out"));
    } else if job.data == Path::new("-") {
        return Err(Error::input("label reads the data more than once; give a file in place of standard input"));
    } else if !output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv")) {
        return Err(Error::input("the labels are saved as CSV; give -o a name that ends in .csv"));
    }
    // The output file is always read, so it need not be among `--labels` too.
    job.roles.labels.retain(|file| !same_file::is_same_file(file, &output).unwrap_or(false));
    // The page reads its file before it writes it, and refuses one that is not a label file.
    Output::reserve(Some(&output), Kind::Worksheet, Replacing { overwrite: true }, job.files())?;
    let mut companion = Companion::lock(&output)?;
    // A token is always required, since other users of this machine can reach the loopback address too.
    let listener = listening.with_token(|| companion.token(random_token))?.bind(&USUAL_PORTS, random_token)?;
    let runtime = global.runtime_for(&job, GpuOptions::default())?;
    let settings = Settings { job, device: global.device.clone(), output: output.clone(), run, classes, warnings };
    let session = Arc::new(Session::open(settings, companion, global.reading_bar())?);
    catch_interrupts();
    print_address(&listener.page_url(), global)?;
    log::info!("each label is saved in {} at once. Ctrl-C stops the page", output.display());
    let workers = Workers::start(&session, runtime);
    if !no_open && open::that_detached(listener.page_url()).is_err() {
        log::info!("no browser was found; open the address above");
    }
    listener.serve(LabelRoutes(session.clone()), is_told_to_stop)?;
    drop(workers);
    if output.exists() {
        let remedy = format!("run this again to go on, or train with --labels {}", output.display());
        log::info!("there are {} labels; {remedy}", session.count_labels());
    }
    Ok(())
}
