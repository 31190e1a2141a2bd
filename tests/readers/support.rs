//! Small files, and ways to look at what was read.

use std::cell::RefCell;
use std::fmt::Debug;
use std::fs;
use std::io::Write;
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use scant::Result;
use scant::data::*;

pub fn file(bytes: impl AsRef<[u8]>) -> Source {
    Source::memory("data.csv", bytes.as_ref().to_vec())
}

pub fn target(name: &str) -> ReadOptions {
    ReadOptions { target: Some(name.into()), ..Default::default() }
}

pub fn label_file(bytes: impl AsRef<[u8]>) -> ReadOptions {
    ReadOptions { labels: vec![Source::memory("labels", bytes.as_ref().to_vec())], ..Default::default() }
}

/// A temporary folder of files.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new(files: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>) -> Self {
        let empty = Self(tempfile::tempdir().unwrap());
        files.into_iter().fold(empty, |folder, (path, bytes)| folder.with(path.as_ref(), bytes))
    }

    pub fn with(self, path: &str, bytes: impl AsRef<[u8]>) -> Self {
        let path = self.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
        self
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn at(&self, path: &str) -> Source {
        Source::path(self.path().join(path))
    }

    pub fn load(&self, options: &ReadOptions) -> Result<Dataset> {
        load(&self.at(""), options)
    }

    pub fn read(&self, schema: &Schema, with_labels: bool) -> Result<Chunk> {
        read_whole(&self.at(""), schema, &ReaderOptions { with_labels, ..Default::default() })
    }
}

/// Loads a table whose target is `y`.
pub fn table(bytes: impl AsRef<[u8]>) -> Result<Dataset> {
    load(&file(bytes), &target("y"))
}

/// A table with these cells in the column `x`, beside a plain column and a target.
pub fn with_column(cells: &[&str]) -> String {
    let rows = cells.iter().enumerate().map(|(i, cell)| format!("\"{cell}\",{},{}\n", i * i + 2, i * 7 % 5));
    format!("x,plain,y\n{}", rows.collect::<String>())
}

pub fn columns(data: &Dataset) -> &[Column] {
    let Input::Table(columns) = &data.schema.input else { panic!("not a table") };
    columns
}

pub fn names(data: &Dataset) -> Vec<&str> {
    columns(data).iter().map(|column| column.name.as_str()).collect()
}

/// All values, with `None` for NaN so that they can be compared.
pub fn values(examples: &Examples) -> Vec<Option<f64>> {
    let Examples::Rows(rows) = examples else { panic!("not rows") };
    rows.values.iter().map(|&value| Some(value).filter(|value| !value.is_nan())).collect()
}

pub fn column(data: &Dataset, name: &str) -> Vec<Option<f64>> {
    let position = names(data).iter().position(|&known| known == name).expect("the column was left out");
    values(&data.examples).into_iter().skip(position).step_by(columns(data).len()).collect()
}

pub fn pixels(examples: &Examples) -> &[u8] {
    let Examples::Images(images) = examples else { panic!("not images") };
    &images.pixels
}

/// Each example's class; empty where it has none.
pub fn class_names(data: &Dataset) -> Vec<&str> {
    let (Labels::Classes(labels), Some(classes)) = (&data.labels, &data.schema.classes) else { panic!("no classes") };
    labels.iter().map(|label| label.map_or("", |class| &classes[class as usize])).collect()
}

pub fn some<const N: usize>(values: [f64; N]) -> Vec<Option<f64>> {
    values.map(Some).into()
}

pub fn read(bytes: impl AsRef<[u8]>, schema: &Schema, with_labels: bool) -> Result<Vec<Chunk>> {
    Reader::open(&file(bytes), schema, &ReaderOptions { with_labels, ..Default::default() })?.collect()
}

/// Reads data that makes one chunk.
pub fn read_whole(source: &Source, schema: &Schema, options: &ReaderOptions) -> Result<Chunk> {
    let mut chunks = Reader::open(source, schema, options)?.collect::<Result<Vec<_>>>()?;
    assert_eq!(chunks.len(), 1);
    Ok(chunks.remove(0))
}

#[track_caller]
pub fn assert_same(a: &Dataset, b: &Dataset, case: &str) {
    assert_eq!((&a.schema, values(&a.examples), &a.labels), (&b.schema, values(&b.examples), &b.labels), "{case}");
}

#[track_caller]
pub fn assert_refused<T: Debug>(result: Result<T>, parts: &[&str]) {
    let error = result.expect_err("the input was accepted");
    let message = error.to_string();
    assert!(error.is_input() && !message.contains('\n'), "{message}");
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub fn idx(shape: &[u32], values: &[u8]) -> Vec<u8> {
    let sizes = shape.iter().flat_map(|size| size.to_be_bytes());
    [0, 0, 8, shape.len() as u8].into_iter().chain(sizes).chain(values.iter().copied()).collect()
}

pub fn npy(dtype: &str, order: &str, shape: &str, values: &[u8]) -> Vec<u8> {
    let fortran = if order == "F" { "True" } else { "False" };
    let header = format!("{{'descr': '{dtype}', 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), values].concat()
}

pub fn floats(shape: &str, values: &[f64]) -> Vec<u8> {
    npy("<f8", "C", shape, &values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>())
}

thread_local!(static LOG: RefCell<String> = RefCell::default());

struct ThreadLog;

impl log::Log for ThreadLog {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        LOG.with_borrow_mut(|log| *log += &format!("{} {}\n", record.level(), record.args()));
    }

    fn flush(&self) {}
}

/// The result of `run`, and what it logged.
pub fn logged<T>(run: impl FnOnce() -> T) -> (T, String) {
    _ = log::set_logger(&ThreadLog);
    log::set_max_level(log::LevelFilter::Info);
    LOG.take();
    (run(), LOG.take())
}
