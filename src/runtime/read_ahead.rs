//! Reading the next chunk of a file while the last one is being used.

use std::sync::mpsc::sync_channel;

use crate::Result;
use crate::data::{Chunk, Reader};

/// Gives `consume` the chunks of the reader that `open` makes. If not even the first can be read, it is not called.
pub(crate) fn read_ahead<T>(
    open: impl FnOnce() -> Result<Reader> + Send,
    consume: impl FnOnce(&mut dyn Iterator<Item = Result<Chunk>>) -> Result<T>,
) -> Result<T> {
    let consume = |chunks: &mut dyn Iterator<Item = Result<Chunk>>| {
        let first = chunks.next().transpose()?;
        consume(&mut first.map(Ok).into_iter().chain(chunks))
    };
    if rayon::current_num_threads() == 1 {
        return consume(&mut open()?);
    }
    // The channel has no buffer, so only two chunks are ever held.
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
