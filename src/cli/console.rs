//! Results on standard output; notes, warnings and progress on standard error; and Ctrl-C.

use std::io::Write;
use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use log::{Level, LevelFilter};
use serde::Serialize;

use crate::metrics::rounded;
use crate::train::Progress;
use crate::{Error, Result};

/// Draws only on a terminal.
static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);
static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static CATCHING: AtomicBool = AtomicBool::new(false);
static PIPE_CLOSED: AtomicBool = AtomicBool::new(false);

struct Logger;

impl log::Log for Logger {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with("scant")
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            let prefix = match record.level() {
                Level::Error => "error: ",
                Level::Warn => "warning: ",
                _ => "",
            };
            // There is nowhere left to report a failure to write to standard error.
            BARS.suspend(|| drop(writeln!(std::io::stderr(), "{prefix}{}", printable(&record.args().to_string()))));
        }
    }

    fn flush(&self) {}
}

pub(super) fn start_logging(quiet: bool) {
    if log::set_logger(&Logger).is_ok() {
        log::set_max_level(if quiet { LevelFilter::Warn } else { LevelFilter::Info });
    }
}

/// Users' text on one line, with nothing that a terminal would act on.
pub(super) fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// Standard output, which remembers a closed pipe: `scant predict ... | head` is no failure.
pub(super) struct Stdout;

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        std::io::stdout().write(bytes).inspect_err(note_closed_pipe)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        std::io::stdout().flush().inspect_err(note_closed_pipe)
    }
}

fn note_closed_pipe(error: &std::io::Error) {
    PIPE_CLOSED.fetch_or(error.kind() == std::io::ErrorKind::BrokenPipe, Ordering::Relaxed);
}

pub(super) fn reader_has_left() -> bool {
    PIPE_CLOSED.load(Ordering::Relaxed)
}

pub(super) const STDOUT_NAME: &str = "standard output";

pub(super) fn print(line: impl std::fmt::Display) -> Result<()> {
    BARS.suspend(|| writeln!(Stdout, "{line}")).map_err(|cause| Error::write(Path::new(STDOUT_NAME), cause))
}

pub(super) fn print_json(value: &impl Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(value).map_err(|cause| Error::write(Path::new(STDOUT_NAME), cause))?)
}

/// Makes Ctrl-C end the process with status 130.
pub(super) fn handle_interrupts() {
    let handler = || {
        if INTERRUPTED.swap(true, Ordering::Relaxed) || !CATCHING.load(Ordering::Relaxed) {
            std::process::exit(130);
        }
    };
    // Without a handler, Ctrl-C still ends the process.
    drop(ctrlc::set_handler(handler));
}

/// From now on Ctrl-C ends the command at its next [`check_interrupt`], so that a checkpoint is saved and temporary
/// files are removed. A second one ends it at once.
pub(super) fn catch_interrupts() {
    CATCHING.store(true, Ordering::Relaxed);
}

pub(super) fn check_interrupt() -> Result<()> {
    if INTERRUPTED.load(Ordering::Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
}

/// A progress bar, which is cleared when dropped.
pub(super) struct Bar(ProgressBar);

impl Bar {
    pub fn new(quiet: bool) -> Self {
        let style = ProgressStyle::with_template("{prefix:>10} [{wide_bar}] {pos}/{len}  {msg}  {eta} left");
        let bar = if quiet { ProgressBar::hidden() } else { BARS.add(ProgressBar::no_length()) };
        Self(bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ")))
    }

    pub fn advance(&self, stage: &str, done: usize, total: usize) {
        self.0.update(|state| {
            state.set_len(total as u64);
            state.set_pos(done as u64);
        });
        if done <= 1 || self.0.prefix() != stage {
            // The first step compiles shaders, which says nothing about the time left.
            self.0.reset_eta();
            self.0.set_prefix(stage.to_owned());
            self.0.set_message("");
        }
    }

    /// An observer that shows each step on a bar of its own, and ends the work after Ctrl-C.
    pub fn observer(quiet: bool) -> impl FnMut(Progress) -> Result<()> + Send {
        let bar = Self::new(quiet);
        move |progress| {
            bar.advance(progress.stage, progress.step, progress.steps);
            if let Some(loss) = progress.loss {
                bar.0.set_message(format!("loss {}", rounded(loss.into())));
            }
            check_interrupt()
        }
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
