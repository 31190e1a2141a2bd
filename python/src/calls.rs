//! Doing slow work for Python: without the GIL, with its messages passed on, and only until Ctrl-C.
//!
//! Python runs signal handlers only on its own main thread. So the work runs on a new thread, while the calling thread
//! waits and checks for signals.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use pyo3::exceptions::{PyMemoryError, PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use scant::Error;
use scant::notices::{FrontEnd, Level, Notice, with_front_end};
use scant::train::Progress;

use crate::wording::PythonWords;

const SIGNAL_CHECK: Duration = Duration::from_millis(50);
const PROGRESS_EVERY: Duration = Duration::from_millis(250);
/// The stack size of the main thread on Linux.
const STACK_BYTES: usize = 8 << 20;

enum Event {
    /// `warning`, `note` or `progress`, and the text.
    Message(&'static str, String),
    WorkIsOver,
}

/// The worker thread's link to the Python caller: it sends messages, and learns of Ctrl-C.
#[derive(Clone)]
pub struct Caller {
    listener: Sender<Event>,
    has_left: Arc<AtomicBool>,
    last_report: Arc<Mutex<Instant>>,
}

impl FrontEnd for Caller {
    fn hear(&self, notice: &Notice) {
        match (notice.code, notice.level) {
            // Python shows no notes by default, and its users expect every column of `X` to count.
            ("free_text_left_out", _) => {
                self.tell("warning", format!("{notice}; say so with ignore=, or learn from words with text="));
            }
            (_, Level::Note) => self.tell("note", notice.to_string()),
            _ => self.tell("warning", notice.to_string()),
        }
    }

    fn spell_setting(&self, name: &str, value: Option<&str>) -> String {
        PythonWords.spell_setting(name, value)
    }

    fn spell_command(&self, name: &str, operands: &str, settings: &[(&str, &str)]) -> String {
        PythonWords.spell_command(name, operands, settings)
    }
}

impl Caller {
    fn tell(&self, kind: &'static str, text: String) {
        drop(self.listener.send(Event::Message(kind, text)));
    }

    /// Reports progress, and ends the work if the caller has stopped waiting, as after Ctrl-C.
    pub fn advance(&self, stage: &str, done: usize, total: usize) -> scant::Result<()> {
        let mut last_report = self.last_report.lock().unwrap_or_else(PoisonError::into_inner);
        if last_report.elapsed() >= PROGRESS_EVERY {
            *last_report = Instant::now();
            self.tell("progress", format!("{stage} {done}/{total}"));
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

/// Runs `work`, and calls `listener` with each message. After Ctrl-C it returns at once, and the work ends at its next
/// step.
pub fn call<T: Send + 'static>(
    listener: &Bound<PyAny>,
    work: impl FnOnce(&Caller) -> scant::Result<T> + Send + 'static,
) -> PyResult<T> {
    let py = listener.py();
    let (sender, mut events) = channel();
    let caller = Caller { listener: sender, has_left: Arc::default(), last_report: Arc::new(Instant::now().into()) };
    let has_left = caller.has_left.clone();
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let outcome = catch_unwind(AssertUnwindSafe(|| with_front_end(Arc::new(caller.clone()), || work(&caller))));
        drop(caller.listener.send(Event::WorkIsOver));
        outcome
    })?;
    loop {
        let events = &mut events;
        let heard = match py.detach(move || events.recv_timeout(SIGNAL_CHECK)) {
            Ok(Event::Message(kind, text)) => listener.call1((kind, text)).map(drop),
            Err(RecvTimeoutError::Timeout) => Ok(()),
            Ok(Event::WorkIsOver) | Err(RecvTimeoutError::Disconnected) => break,
        };
        heard.and_then(|()| py.check_signals()).inspect_err(|_| has_left.store(true, Ordering::Relaxed))?;
    }
    let crashed = |_| PyRuntimeError::new_err("scant failed, which is a bug; standard error says where");
    py.detach(|| worker.join()).flatten().map_err(crashed)?.map_err(exception)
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
