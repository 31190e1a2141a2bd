//! Doing slow work for Python: without the GIL, with its messages passed on, and only until Ctrl-C.
//!
//! Python runs signal handlers only on its own main thread. So the work gets a thread of its own, while the caller's
//! waits for it and looks for signals.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use pyo3::exceptions::{PyMemoryError, PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use scant::Error;
use scant::train::Progress;

const SIGNAL_CHECK: Duration = Duration::from_millis(50);
const PROGRESS_EVERY: Duration = Duration::from_millis(250);
/// That of Linux's main thread.
const STACK_BYTES: usize = 8 << 20;

/// Messages are logged on many threads. Calls take turns, so that each message has one caller to go to.
static TURN: Mutex<()> = Mutex::new(());
static LISTENER: Mutex<Option<Sender<Message>>> = Mutex::new(None);

/// `warning`, `note` or `progress`, and the text.
type Message = (&'static str, String);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn tell(message: Message) {
    lock(&LISTENER).iter().for_each(|listener| drop(listener.send(message.clone())));
}

struct Logger;

impl log::Log for Logger {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with("scant")
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            tell((if record.level() <= log::Level::Warn { "warning" } else { "note" }, record.args().to_string()));
        }
    }

    fn flush(&self) {}
}

pub fn start_logging() {
    if log::set_logger(&Logger).is_ok() {
        log::set_max_level(log::LevelFilter::Info);
    }
}

/// The work's view of its caller.
#[derive(Clone)]
pub struct Caller {
    has_left: Arc<AtomicBool>,
    last_report: Arc<Mutex<Instant>>,
}

impl Caller {
    /// Reports progress, and ends the work if the caller has left.
    pub fn advance(&self, stage: &str, done: usize, total: usize) -> scant::Result<()> {
        let mut last_report = lock(&self.last_report);
        if last_report.elapsed() >= PROGRESS_EVERY {
            *last_report = Instant::now();
            tell(("progress", format!("{stage} {done}/{total}")));
        }
        if self.has_left.load(Ordering::Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }

    pub fn observer(&self) -> impl FnMut(Progress) -> scant::Result<()> + Send {
        |progress: Progress| self.advance(progress.stage, progress.step, progress.steps)
    }

    pub fn reading(&self) -> scant::data::Progress {
        let caller = self.clone();
        scant::data::Progress::new(move |done, total| caller.advance("reading", done, total))
    }
}

/// While it lives, messages go to one caller. Its end tells that caller that the work is over, even after a panic.
struct Turn {
    _held: MutexGuard<'static, ()>,
}

impl Turn {
    fn take(listener: Sender<Message>) -> Self {
        let turn = Self { _held: lock(&TURN) };
        *lock(&LISTENER) = Some(listener);
        turn
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        *lock(&LISTENER) = None;
    }
}

/// Runs `work`, and calls `listener` with each message. After Ctrl-C it returns at once, and the work ends at its next step.
pub fn call<T: Send + 'static>(
    listener: &Bound<PyAny>,
    work: impl FnOnce(&Caller) -> scant::Result<T> + Send + 'static,
) -> PyResult<T> {
    let (py, (sender, mut messages)) = (listener.py(), channel());
    let caller = Caller { has_left: Arc::default(), last_report: Arc::new(Instant::now().into()) };
    let has_left = caller.has_left.clone();
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let _turn = Turn::take(sender);
        caller.advance("waiting", 0, 1).and_then(|()| work(&caller))
    })?;
    loop {
        let messages = &mut messages;
        let heard = match py.detach(move || messages.recv_timeout(SIGNAL_CHECK)) {
            Ok(message) => listener.call1(message).map(drop),
            Err(RecvTimeoutError::Timeout) => Ok(()),
            Err(RecvTimeoutError::Disconnected) => break,
        };
        heard.and_then(|()| py.check_signals()).inspect_err(|_| has_left.store(true, Ordering::Relaxed))?;
    }
    let crashed = |_| PyRuntimeError::new_err("scant failed, which is a bug; standard error says where");
    py.detach(|| worker.join()).map_err(crashed)?.map_err(exception)
}

pub fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Input(_) | Error::Limit { .. } => PyValueError::new_err(message),
        Error::Write { .. } | Error::Download { .. } => PyOSError::new_err(message),
        Error::OutOfMemory => PyMemoryError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}

pub fn parse_json(text: &str) -> PyResult<serde_json::Value> {
    serde_json::from_str(text).map_err(|cause| PyValueError::new_err(cause.to_string()))
}
