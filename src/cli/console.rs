//! Results on standard output; notes, warnings and progress on standard error; and Ctrl-C and SIGTERM.

use std::borrow::Cow;
use std::io::{IsTerminal, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use log::{Level, LevelFilter};
use serde::Serialize;

use super::wording::CommandLine;
use crate::metrics::rounded;
use crate::notices::set_front_end;
use crate::train::Progress;
use crate::{Error, Result};

/// Draws only on a terminal.
static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);
static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
/// Whether an interrupt ends the process at once, as there is nothing yet to save or remove.
static EXITS_AT_ONCE: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(true.into()));
static PIPE_CLOSED: AtomicBool = AtomicBool::new(false);
static WARNINGS: Mutex<Vec<String>> = Mutex::new(Vec::new());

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
            if record.level() == Level::Warn {
                WARNINGS.lock().unwrap_or_else(PoisonError::into_inner).push(record.args().to_string());
            }
            // There is nowhere left to report a failure to write to standard error.
            BARS.suspend(|| drop(writeln!(std::io::stderr(), "{prefix}{}", printable(&record.args().to_string()))));
        }
    }

    fn flush(&self) {}
}

/// The warnings that have been printed so far.
pub(super) fn warnings() -> Vec<String> {
    WARNINGS.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

pub(super) fn start_logging(quiet: bool) {
    set_front_end(Arc::new(CommandLine));
    if log::set_logger(&Logger).is_ok() {
        log::set_max_level(if quiet { LevelFilter::Warn } else { LevelFilter::Info });
    }
}

/// Escapes all control characters, including line breaks, so that a user's text cannot control the terminal.
pub(super) fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// Like [`printable`], but keeps line breaks and tabs.
fn printable_lines(text: &str) -> String {
    let escaped =
        |c: char| if c.is_control() && !matches!(c, '\n' | '\t') { c.escape_default().to_string() } else { c.into() };
    text.chars().map(escaped).collect()
}

/// Escapes the control codes from 127 to 159 in JSON, without changing its value. A terminal acts on them, and JSON
/// itself escapes only the codes below 32.
pub(super) fn printable_json(json: &str) -> String {
    json.chars()
        .map(|c| if c.is_control() && c > ' ' { format!("\\u{:04x}", u32::from(c)) } else { c.into() })
        .collect()
}

/// Whether standard output is a terminal.
pub(super) fn is_terminal() -> bool {
    std::io::stdout().is_terminal()
}

/// Text as standard output should get it: escaped on a terminal, and exact in a file or a pipe.
pub(super) fn for_stdout(text: &str) -> Cow<'_, str> {
    if is_terminal() { printable_lines(text).into() } else { text.into() }
}

/// Prints clap's help or usage error, and ends the process. A usage error quotes the arguments verbatim, so if any
/// holds a control code, the message is escaped and printed without colours.
pub(super) fn exit_with_usage(error: &clap::Error) -> ! {
    if error.use_stderr() && std::env::args_os().any(|word| word.to_string_lossy().contains(char::is_control)) {
        drop(write!(std::io::stderr(), "{}", printable_lines(&error.render().to_string())));
        std::process::exit(error.exit_code());
    }
    error.exit()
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
    let line = line.to_string();
    BARS.suspend(|| writeln!(Stdout, "{}", for_stdout(&line)))
        .map_err(|cause| Error::write(Path::new(STDOUT_NAME), cause))
}

pub(super) fn print_json(value: &impl Serialize) -> Result<()> {
    let json = serde_json::to_string_pretty(value).map_err(|cause| Error::write(Path::new(STDOUT_NAME), cause))?;
    print(if is_terminal() { printable_json(&json) } else { json })
}

/// Makes Ctrl-C and SIGTERM end the process with status 130.
pub(super) fn handle_interrupts() {
    let handler = || {
        if INTERRUPTED.swap(true, Ordering::Relaxed) || EXITS_AT_ONCE.load(Ordering::Relaxed) {
            std::process::exit(130);
        }
    };
    // Without a handler, either signal still ends the process.
    drop(ctrlc::set_handler(handler));
    // A second SIGTERM must not cut the saving short, because `timeout` and schedulers may send it both to the process
    // and to its group. They send SIGKILL to force an exit.
    #[cfg(unix)]
    {
        use signal_hook::{consts::SIGTERM, flag};
        let exits = flag::register_conditional_shutdown(SIGTERM, 130, EXITS_AT_ONCE.clone());
        drop(exits.and_then(|_| flag::register(SIGTERM, INTERRUPTED.clone())));
    }
}

/// From now on Ctrl-C or SIGTERM ends the command at its next [`check_interrupt`], so that a checkpoint is saved and
/// temporary files are removed. A second Ctrl-C ends it at once.
pub(super) fn catch_interrupts() {
    EXITS_AT_ONCE.store(false, Ordering::Relaxed);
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
