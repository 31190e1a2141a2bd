//! What scant tells its user while it works, and how each front end words that.
//!
//! The library never names a flag. It names a *setting*, such as `image_size`, and the [`FrontEnd`] spells that as its
//! users type it: `--image-size` on the command line, and `image_size=` in Python. The front end also hears each
//! [`Notice`]. A program that has none gets the notices through the [`log`] crate.

use std::cell::RefCell;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// How much a [`Notice`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// What scant has understood or decided.
    Note,
    /// Something that needs a look.
    Warning,
    /// Some work has failed, and a server goes on without it.
    Failure,
}

/// One thing that the user should know. It prints as one line.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Notice {
    /// How much it matters.
    pub level: Level,
    /// Its kind, such as `unseen_category`. Programs should go by this, since the wording may change.
    pub code: &'static str,
    /// What was found, and where.
    pub finding: String,
    /// What the user can do about it.
    pub remedy: Option<String>,
}

impl Notice {
    pub(crate) fn new(level: Level, code: &'static str, finding: impl ToString) -> Self {
        Self { level, code, finding: finding.to_string(), remedy: None }
    }

    pub(crate) fn note(code: &'static str, finding: impl ToString) -> Self {
        Self::new(Level::Note, code, finding)
    }

    pub(crate) fn warning(code: &'static str, finding: impl ToString) -> Self {
        Self::new(Level::Warning, code, finding)
    }

    pub(crate) fn with_remedy(self, remedy: impl ToString) -> Self {
        Self { remedy: Some(remedy.to_string()), ..self }
    }

    pub(crate) fn tell(&self) {
        front_end().hear(self);
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.finding)?;
        self.remedy.iter().try_for_each(|remedy| write!(f, "; {remedy}"))
    }
}

/// `note!(code, finding)` or `note!(code, finding, remedy)` tells the front end of a notice. So do `warning!` and `failure!`.
macro_rules! note {
    ($($parts:tt)*) => { $crate::notices::tell!(Note, $($parts)*) };
}
macro_rules! warning {
    ($($parts:tt)*) => { $crate::notices::tell!(Warning, $($parts)*) };
}
macro_rules! failure {
    ($($parts:tt)*) => { $crate::notices::tell!(Failure, $($parts)*) };
}
macro_rules! tell {
    ($level:ident, $code:literal, $finding:expr $(, $remedy:expr)? $(,)?) => {
        $crate::notices::Notice::new($crate::notices::Level::$level, $code, &$finding)$(.with_remedy(&$remedy))?.tell()
    };
}
pub(crate) use {failure, note, tell, warning};

/// A program that stands between the library and a person. Each method's default suits a Rust program.
pub trait FrontEnd: Send + Sync {
    /// Takes a notice, on the thread that found it.
    fn hear(&self, notice: &Notice) {
        match notice.level {
            Level::Note => log::info!("{notice}"),
            Level::Warning => log::warn!("{notice}"),
            Level::Failure => log::error!("{notice}"),
        }
    }

    /// How its users write the setting of this `name`, perhaps with a `value`. A value in capitals is a placeholder.
    fn spell_setting(&self, name: &str, value: Option<&str>) -> String {
        value.map_or_else(|| format!("`{name}`"), |value| format!("`{name}` = {value}"))
    }

    /// How its users run the command of this `name`, such as `suggest`, on some `operands` and with some `settings`.
    fn spell_command(&self, name: &str, operands: &str, settings: &[(&str, &str)]) -> String {
        let settings = settings.iter().map(|(name, value)| format!("{name} = {value}"));
        format!("{name}({})", Vec::from_iter(operands.split_whitespace().map(String::from).chain(settings)).join(", "))
    }
}

struct RustProgram;

impl FrontEnd for RustProgram {}

static OF_PROCESS: OnceLock<Arc<dyn FrontEnd>> = OnceLock::new();
thread_local! {
    static OF_THREAD: RefCell<Option<Arc<dyn FrontEnd>>> = const { RefCell::new(None) };
}

/// Sets the front end of the whole process. Only the first call counts.
pub fn set_front_end(front_end: Arc<dyn FrontEnd>) {
    drop(OF_PROCESS.set(front_end));
}

/// Runs `work` under another front end, which also hears of what a [`Runtime`](crate::runtime::Runtime) does for it. So
/// callers on several threads each get their own notices.
pub fn with_front_end<T>(front_end: Arc<dyn FrontEnd>, work: impl FnOnce() -> T) -> T {
    /// It puts the earlier front end back, even after a panic.
    struct Restorer(Option<Arc<dyn FrontEnd>>);

    impl Drop for Restorer {
        fn drop(&mut self) {
            set_front_end_of_thread(self.0.take());
        }
    }

    let _restorer = Restorer(OF_THREAD.replace(Some(front_end)));
    work()
}

pub(crate) fn front_end_of_thread() -> Option<Arc<dyn FrontEnd>> {
    OF_THREAD.with_borrow(Clone::clone)
}

pub(crate) fn set_front_end_of_thread(front_end: Option<Arc<dyn FrontEnd>>) {
    OF_THREAD.set(front_end);
}

fn front_end() -> Arc<dyn FrontEnd> {
    front_end_of_thread().or_else(|| OF_PROCESS.get().cloned()).unwrap_or_else(|| Arc::new(RustProgram))
}

/// A setting as the user writes it. The library's messages use the constants of `settings.rs`.
pub(crate) fn spell_setting(name: &str, value: Option<&str>) -> String {
    front_end().spell_setting(name, value)
}

/// A command as the user writes it.
pub(crate) fn command(name: &str) -> String {
    command_with(name, "", &[])
}

pub(crate) fn command_with(name: &str, operands: &str, settings: &[(&str, &str)]) -> String {
    front_end().spell_command(name, operands, settings)
}

/// Runs `work`, and returns its warnings in place of telling the front end. Its notes are dropped.
pub(crate) fn collect<T>(work: impl FnOnce() -> T) -> (T, Vec<Notice>) {
    let collector = Arc::new(Collector { outer: front_end(), warnings: Mutex::default() });
    let result = with_front_end(collector.clone(), work);
    (result, std::mem::take(&mut collector.warnings.lock().unwrap_or_else(PoisonError::into_inner)))
}

struct Collector {
    outer: Arc<dyn FrontEnd>,
    warnings: Mutex<Vec<Notice>>,
}

impl FrontEnd for Collector {
    fn hear(&self, notice: &Notice) {
        self.warnings
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .extend((notice.level > Level::Note).then(|| notice.clone()));
    }

    fn spell_setting(&self, name: &str, value: Option<&str>) -> String {
        self.outer.spell_setting(name, value)
    }

    fn spell_command(&self, name: &str, operands: &str, settings: &[(&str, &str)]) -> String {
        self.outer.spell_command(name, operands, settings)
    }
}
