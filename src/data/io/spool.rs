//! Collects decoded values: in memory while they are few, and otherwise in a temporary file.

use std::env;
use std::io::{self, Write};
use std::marker::PhantomData;
use std::ops::Deref;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use bytemuck::Pod;
use memmap2::Mmap;
use tempfile::{SpooledData, SpooledTempFile};

use super::limits;
use crate::{Error, Result};

/// Values that may be mapped from a file, and so be more than memory holds. Clones share them.
pub type Shared<T> = Arc<dyn Deref<Target = [T]> + Send + Sync + RefUnwindSafe>;

/// The file is written in the ordinary way and mapped only when it is complete, because writing through a map would turn
/// a full disk into a fatal signal rather than an error.
pub struct Spool<T>(SpooledTempFile, PhantomData<T>);

struct Mapped<T>(Mmap, PhantomData<T>);

impl<T: Pod> Deref for Mapped<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.0)
    }
}

impl<T: Pod + Send + Sync + RefUnwindSafe> Spool<T> {
    pub fn new() -> Self {
        Self(SpooledTempFile::new(limits::UNMAPPED_BYTES), PhantomData)
    }

    pub fn extend(&mut self, values: &[T]) -> Result<()> {
        self.0.write_all(bytemuck::cast_slice(values)).map_err(failed)
    }

    pub fn finish(self) -> Result<Shared<T>> {
        Ok(match self.0.into_inner() {
            SpooledData::InMemory(bytes) => Arc::new(bytemuck::pod_collect_to_vec(bytes.get_ref())),
            // SAFETY: the file has no name and this is its only handle, so nothing can change it while it is mapped.
            SpooledData::OnDisk(file) => Arc::new(Mapped(unsafe { Mmap::map(&file) }.map_err(failed)?, PhantomData)),
        })
    }
}

fn failed(cause: io::Error) -> Error {
    let variable = if cfg!(windows) { "TMP" } else { "TMPDIR" };
    Error::write(&env::temp_dir(), format!("{} (decoded examples are kept there; {variable} moves them)", cause.kind()))
}
