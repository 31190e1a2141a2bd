//! Reading the next chunk of a file while the last one is being used.

use std::sync::mpsc::sync_channel;

use super::Global;
use crate::Result;
use crate::data::{Chunk, Reader};

/// Gives `consume` the chunks of the reader that `open` makes. An error from `open` comes as the first of them.
pub(super) fn read_ahead<T>(
    global: &Global,
    open: impl FnOnce() -> Result<Reader> + Send,
    consume: impl FnOnce(&mut dyn Iterator<Item = Result<Chunk>>) -> Result<T>,
) -> Result<T> {
    if global.threads.is_some_and(|threads| threads.get() == 1) {
        return consume(&mut open()?);
    }
    // With no room in the channel, only two chunks are ever held.
    let (sender, receiver) = sync_channel(0);
    std::thread::scope(|scope| {
        // A send fails once `consume` has returned, which ends the reading.
        scope.spawn(move || match open() {
            Ok(mut reader) => _ = reader.try_for_each(|chunk| sender.send(chunk).map_err(drop)),
            Err(error) => _ = sender.send(Err(error)),
        });
        consume(&mut receiver.into_iter())
    })
}
