//! Giving the warnings about one request to whoever sent it, in place of the log that all requests share.

use std::cell::RefCell;

thread_local! {
    static COLLECTED: RefCell<Option<Vec<String>>> = const { RefCell::new(None) };
}

/// Runs `work`, and returns the warnings that it logs on this thread. Its notes are dropped.
pub(crate) fn collect<T>(work: impl FnOnce() -> T) -> (T, Vec<String>) {
    let outer = COLLECTED.replace(Some(Vec::new()));
    let result = work();
    (result, COLLECTED.replace(outer).unwrap_or_default())
}

/// A front end's logger calls this first, and prints the record only if it was not diverted.
pub(crate) fn divert(record: &log::Record) -> bool {
    COLLECTED.with_borrow_mut(|collected| {
        let Some(warnings) = collected else { return false };
        warnings.extend((record.level() <= log::Level::Warn).then(|| record.args().to_string()));
        true
    })
}
