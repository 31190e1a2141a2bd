//! A [`Source`] gives the bytes of a file, a pipe or a buffer, as often as they are asked for. It can also hold typed
//! values, which `formats/memory.rs` puts in and reads out.

use std::borrow::Cow;
use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use flate2::read::MultiGzDecoder;

use super::{Cells, limits, parts};
use crate::files::note_data;
use crate::{Error, Result};

/// One pass over a source's bytes.
pub type Bytes = Box<dyn BufRead + Send>;

/// A reader that can also seek. A trait object can name only one trait, so this trait joins the two.
pub trait Seekable: BufRead + Seek {}

impl<T: BufRead + Seek> Seekable for T {}

/// A file, a folder, standard input, or data in memory. Any of them can be read more than once.
#[derive(Clone)]
pub struct Source(Arc<Location>);

/// Where a source's bytes are. A pipe gives its bytes only once, so `copy` keeps them in a temporary file.
enum Location {
    Path { name: String, path: PathBuf, copy: OnceLock<Result<Mutex<File>>> },
    Memory { name: String, bytes: Cow<'static, [u8]> },
    Values { name: String, values: Values },
}

/// What a source holds if it has values rather than bytes.
pub enum Values {
    /// Named columns of equal length.
    Table(Vec<(String, Cells)>),
    /// One label per example, in order.
    Labels(Cells),
    /// Files of images or of sounds, in order.
    Files(Vec<Source>),
}

impl Source {
    /// The file or folder at `path`; `-` is standard input.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        Self::path_from(Path::new(""), &path.into())
    }

    /// Like [`Source::path`], for a path relative to `folder`. Messages and ids show `path` without the folder.
    pub(crate) fn path_from(folder: &Path, path: &Path) -> Self {
        let (name, path) = if path == Path::new("-") {
            ("standard input".into(), path.into())
        } else {
            (path.display().to_string(), folder.join(path))
        };
        Self(Arc::new(Location::Path { name, path, copy: OnceLock::new() }))
    }

    /// The content of a file, held in memory. Messages call it `name`.
    pub fn memory(name: &str, bytes: impl Into<Cow<'static, [u8]>>) -> Self {
        Self(Arc::new(Location::Memory { name: name.into(), bytes: bytes.into() }))
    }

    pub(in crate::data) fn of_values(name: &str, values: Values) -> Self {
        Self(Arc::new(Location::Values { name: name.into(), values }))
    }

    /// The typed values, if this source holds values in place of bytes.
    pub(in crate::data) fn values(&self) -> Option<&Values> {
        if let Location::Values { values, .. } = &*self.0 { Some(values) } else { None }
    }

    /// An input error whose message begins with this source's name.
    pub(crate) fn error(&self, problem: impl fmt::Display) -> Error {
        Error::input(format!("{self}: {problem}"))
    }

    pub(crate) fn error_in_line(&self, line: u64, problem: impl fmt::Display) -> Error {
        Error::input(format!("{self}, line {line}: {problem}"))
    }

    pub(crate) fn refuse<T>(&self, problem: impl fmt::Display) -> Result<T> {
        Err(self.error(problem))
    }

    /// Runs another crate's decoder. Decoders may panic on a damaged file, so a panic becomes an input error.
    pub(in crate::data) fn decode<T>(&self, decoder: impl FnOnce() -> Result<T>) -> Result<T> {
        catch_unwind(AssertUnwindSafe(decoder)).unwrap_or_else(|_| self.refuse("the file is damaged; save it again"))
    }

    /// The path, if this source is a folder of examples.
    pub(in crate::data) fn folder(&self) -> Option<&Path> {
        self.file_path().filter(|path| path.is_dir() && parts::find(path).is_none())
    }

    /// If this source is a folder of Parquet files: each of them, with the names of the folders that lead to it.
    pub(in crate::data) fn parquet_parts(&self) -> Option<Vec<(Vec<String>, Self)>> {
        let folder = self.file_path().filter(|path| path.is_dir())?;
        let part = |path: PathBuf| {
            let inside = path.strip_prefix(folder).unwrap_or(&path);
            let folders = inside.parent().into_iter().flatten().map(|name| name.to_string_lossy().into()).collect();
            let name = Path::new(&self.to_string()).join(inside).display().to_string();
            (folders, Self(Arc::new(Location::Path { name, path, copy: OnceLock::new() })))
        };
        Some(parts::find(folder)?.into_iter().map(part).collect())
    }

    pub(in crate::data) fn is_standard_input(&self) -> bool {
        matches!(&*self.0, Location::Path { path, .. } if path == Path::new("-"))
    }

    /// The path, unless the source is standard input or lies in memory.
    pub(crate) fn file_path(&self) -> Option<&Path> {
        let Location::Path { path, .. } = &*self.0 else { return None };
        (!self.is_standard_input()).then_some(path)
    }

    /// The bytes without unpacking gzip, for a decoder that needs to seek. Anything but a regular file is first read
    /// into memory.
    pub(in crate::data) fn open_seekable(&self) -> Result<Box<dyn Seekable>> {
        Ok(match self.file_path().filter(|path| path.is_file()) {
            Some(path) => Box::new(BufReader::new(open_data(path).map_err(|cause| self.error(cause))?)),
            None => Box::new(Cursor::new(self.head(self.stored()?, limits::FILE_BYTES + 1)?)),
        })
    }

    /// The bytes from the start. If they are gzip, they are unpacked as they are read.
    pub(crate) fn open(&self) -> Result<Bytes> {
        let mut stored = BufReader::with_capacity(1 << 16, self.stored()?);
        if stored.fill_buf().map_err(|cause| self.error(cause))?.starts_with(&[0x1f, 0x8b]) {
            let gunzip = Gunzip { decoder: MultiGzDecoder::new(stored), unpacked: 0 };
            return Ok(Box::new(BufReader::with_capacity(1 << 16, gunzip)));
        }
        Ok(Box::new(stored))
    }

    /// Reads up to `len` bytes from `reader`, which was opened on this source. An error names the source.
    pub(in crate::data) fn head(&self, reader: impl Read, len: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        reader.take(len).read_to_end(&mut bytes).map_err(|cause| self.error(cause))?;
        Ok(bytes)
    }

    /// The bytes from the start, exactly as they are stored.
    fn stored(&self) -> Result<Box<dyn Read + Send>> {
        if let Location::Path { path, copy, .. } = &*self.0 {
            let unreadable = |cause| self.error(format!("{cause}; check the path and its permissions"));
            let open = || open_data(path).map_err(unreadable);
            let is_stdin = self.is_standard_input();
            if !is_stdin && path.is_file() {
                return Ok(Box::new(open()?));
            }
            if is_stdin {
                // If standard input is redirected from a file, this link leads to that file and its permissions.
                note_data(Path::new("/dev/stdin"));
            }
            let copy = copy.get_or_init(|| if is_stdin { self.spool(io::stdin()) } else { self.spool(open()?) });
            copy.as_ref().map_err(Error::clone)?;
        }
        Ok(Box::new(Replay { source: self.clone(), position: 0 }))
    }

    /// Copies a stream to a temporary file, so that it can be read more than once.
    fn spool(&self, stream: impl Read) -> Result<Mutex<File>> {
        let failed = |cause| self.error(format!("cannot copy it to a temporary file: {cause}; give a file instead"));
        let mut file = tempfile::tempfile().map_err(failed)?;
        if io::copy(&mut stream.take(limits::UNPACKED_BYTES + 1), &mut file).map_err(failed)? > limits::UNPACKED_BYTES {
            return self.refuse(too_large());
        }
        Ok(Mutex::new(file))
    }
}

fn open_data(path: &Path) -> io::Result<File> {
    note_data(path);
    File::open(path)
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Location::Path { name, .. } | Location::Memory { name, .. } | Location::Values { name, .. }) = &*self.0;
        f.write_str(name)
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Source({self})")
    }
}

/// One pass over bytes that lie in memory, or in the temporary copy of a pipe. Each pass keeps its own position.
struct Replay {
    source: Source,
    position: u64,
}

impl Read for Replay {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = match &*self.source.0 {
            Location::Memory { bytes, .. } => Cursor::new(&bytes[self.position as usize..]).read(buffer)?,
            Location::Values { .. } => 0,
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

/// A gzip decoder that fails at a limit, since a small file can unpack to any size.
struct Gunzip<R> {
    decoder: MultiGzDecoder<R>,
    unpacked: u64,
}

impl<R: Read> Read for Gunzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let damaged = |cause| format!("the gzip data is cut short or damaged ({cause}); copy or download it again");
        let count = self.decoder.read(buffer).map_err(|cause| io::Error::other(damaged(cause)))?;
        self.unpacked += count as u64;
        if self.unpacked > limits::UNPACKED_BYTES { Err(io::Error::other(too_large())) } else { Ok(count) }
    }
}

fn too_large() -> String {
    format!("it holds over {} GiB, the limit for gzip and pipes; give a plain file", limits::UNPACKED_BYTES >> 30)
}
