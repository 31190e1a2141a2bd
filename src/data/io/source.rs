//! Where bytes come from, and what format they are in.

use std::borrow::Cow;
use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use flate2::read::MultiGzDecoder;

use super::limits;
use crate::{Error, Result};

pub type Bytes = Box<dyn BufRead + Send>;

pub trait Seekable: BufRead + Seek {}

impl<T: BufRead + Seek> Seekable for T {}

/// A file, a folder, standard input, or bytes in memory. Any of them can be read more than once.
#[derive(Clone)]
pub struct Source(Arc<Location>);

enum Location {
    /// A pipe gives its bytes only once, so they are kept in a temporary file.
    Path {
        path: PathBuf,
        copy: OnceLock<Result<Mutex<File>>>,
    },
    Memory {
        name: String,
        bytes: Cow<'static, [u8]>,
    },
}

impl Source {
    /// The file or folder at `path`; `-` is standard input.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        Self(Arc::new(Location::Path { path: path.into(), copy: OnceLock::new() }))
    }

    pub(crate) fn path_from(_folder: &Path, path: &Path) -> Self {
        Self::path(path)
    }

    /// A file's content, which messages call `name`.
    pub fn memory(name: &str, bytes: impl Into<Cow<'static, [u8]>>) -> Self {
        Self(Arc::new(Location::Memory { name: name.into(), bytes: bytes.into() }))
    }

    pub(in crate::data) fn error(&self, problem: impl fmt::Display) -> Error {
        Error::input(format!("{self}: {problem}"))
    }

    pub(in crate::data) fn refuse<T>(&self, problem: impl fmt::Display) -> Result<T> {
        Err(self.error(problem))
    }

    /// Runs another crate's decoder, which may panic on a damaged file.
    pub(in crate::data) fn decode<T>(&self, decoder: impl FnOnce() -> Result<T>) -> Result<T> {
        catch_unwind(AssertUnwindSafe(decoder)).unwrap_or_else(|_| self.refuse("the file is damaged; save it again"))
    }

    pub(in crate::data) fn folder(&self) -> Option<&Path> {
        self.named().filter(|path| path.is_dir())
    }

    fn named(&self) -> Option<&Path> {
        let Location::Path { path, .. } = &*self.0 else { return None };
        (path != Path::new("-")).then_some(path)
    }

    /// The bytes as they are stored, for a decoder that jumps about in them.
    pub(in crate::data) fn open_seekable(&self) -> Result<Box<dyn Seekable>> {
        Ok(match self.named().filter(|path| path.is_file()) {
            Some(path) => Box::new(BufReader::new(File::open(path).map_err(|cause| self.error(cause))?)),
            None => Box::new(Cursor::new(self.head(self.stored()?, limits::FILE_BYTES + 1)?)),
        })
    }

    /// The bytes from the start, unpacked where they are gzip.
    pub(in crate::data) fn open(&self) -> Result<Bytes> {
        let mut stored = BufReader::with_capacity(1 << 16, self.stored()?);
        if stored.fill_buf().map_err(|cause| self.error(cause))?.starts_with(&[0x1f, 0x8b]) {
            return Ok(Box::new(BufReader::with_capacity(1 << 16, Gunzip(MultiGzDecoder::new(stored), 0))));
        }
        Ok(Box::new(stored))
    }

    /// Up to `len` bytes of one of this source's readers.
    pub(in crate::data) fn head(&self, reader: impl Read, len: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        reader.take(len).read_to_end(&mut bytes).map_err(|cause| self.error(cause))?;
        Ok(bytes)
    }

    fn stored(&self) -> Result<Box<dyn Read + Send>> {
        if let Location::Path { path, copy } = &*self.0 {
            let unreadable = |cause| self.error(format!("{cause}; check the path and its permissions"));
            let open = || File::open(path).map_err(unreadable);
            let is_stdin = path == Path::new("-");
            if !is_stdin && path.is_file() {
                return Ok(Box::new(open()?));
            }
            let copy = copy.get_or_init(|| if is_stdin { self.spool(io::stdin()) } else { self.spool(open()?) });
            copy.as_ref().map_err(Error::clone)?;
        }
        Ok(Box::new(Replay { source: self.clone(), position: 0 }))
    }

    fn spool(&self, stream: impl Read) -> Result<Mutex<File>> {
        let failed = |cause| self.error(format!("cannot copy it to a temporary file: {cause}; give a file instead"));
        let mut file = tempfile::tempfile().map_err(failed)?;
        if io::copy(&mut stream.take(limits::UNPACKED_BYTES + 1), &mut file).map_err(failed)? > limits::UNPACKED_BYTES {
            return self.refuse(too_large());
        }
        Ok(Mutex::new(file))
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.0 {
            Location::Path { path, .. } if path == Path::new("-") => f.write_str("standard input"),
            Location::Path { path, .. } => write!(f, "{}", path.display()),
            Location::Memory { name, .. } => f.write_str(name),
        }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Source({self})")
    }
}

/// One pass over the bytes that a source holds itself.
struct Replay {
    source: Source,
    position: u64,
}

impl Read for Replay {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = match &*self.source.0 {
            Location::Memory { bytes, .. } => Cursor::new(&bytes[self.position as usize..]).read(buffer)?,
            Location::Path { copy, .. } => {
                let Some(Ok(file)) = copy.get() else { return Ok(0) };
                let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
                file.seek(SeekFrom::Start(self.position))?;
                file.read(buffer)?
            }
        };
        self.position += count as u64;
        Ok(count)
    }
}

/// A gzip decoder, and how many bytes it has given.
struct Gunzip<R>(MultiGzDecoder<R>, u64);

impl<R: Read> Read for Gunzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer).map_err(|cause| {
            io::Error::other(format!("the gzip data is cut short or damaged ({cause}); copy or download it again"))
        })?;
        self.1 += count as u64;
        if self.1 > limits::UNPACKED_BYTES { Err(io::Error::other(too_large())) } else { Ok(count) }
    }
}

fn too_large() -> String {
    format!("it holds over {} GiB, the limit for gzip and pipes; give a plain file", limits::UNPACKED_BYTES >> 30)
}
