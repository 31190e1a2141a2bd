//! The flags that several commands share.

use std::path::PathBuf;
use std::sync::OnceLock;

use super::console::Bar;
use crate::Result;
use crate::data::{Progress, Reader, ReaderOptions, Schema, Source};
use crate::gpu::GpuOptions;
use crate::run::{DeviceChoice, Job};
use crate::runtime::Runtime;
use crate::train::Ranks;

#[derive(clap::Args)]
#[command(next_help_heading = "Every command")]
pub(super) struct Global {
    /// Print one JSON value and nothing else
    #[arg(long, global = true)]
    pub json: bool,
    /// Print no progress or notes; warnings stay
    #[arg(long, short, global = true)]
    pub quiet: bool,
    #[command(flatten)]
    pub device: DeviceChoice,
    #[arg(skip)]
    pub ranks: Ranks,
}

impl Global {
    pub fn runtime(&self) -> Result<Runtime> {
        self.runtime_with(GpuOptions::default())
    }

    /// The job's options are checked first, as opening a device takes a while.
    pub fn runtime_for(&self, job: &Job, options: GpuOptions) -> Result<Runtime> {
        job.options.check()?;
        self.runtime_with(GpuOptions { precision: job.options.precision.unwrap_or_default(), ..options })
    }

    pub fn runtime_with(&self, options: GpuOptions) -> Result<Runtime> {
        let DeviceChoice { device, threads, memory: max_memory_bytes } = self.device.clone();
        Runtime::open(GpuOptions { device, threads, max_memory_bytes, turn: self.ranks.local_rank(), ..options })
    }

    /// For testing and timing a device. Without `--device` this opens the best GPU, even one that has failed its check.
    pub fn runtime_of_one_device(&self, options: GpuOptions) -> Result<Runtime> {
        self.runtime_with(GpuOptions { is_device_fixed: true, ..options })
    }

    /// A progress bar for reading, which appears only if the reader reports any.
    pub fn reading_bar(&self) -> Progress {
        let bar = OnceLock::new();
        let quiet = self.quiet;
        Progress::new(move |done, total| {
            bar.get_or_init(|| Bar::new(quiet)).advance("reading", done, total);
            Ok(())
        })
    }
}

#[derive(clap::Args)]
pub(super) struct TestData {
    /// Labeled examples to score on, in place of the held-out labels
    #[arg(long, value_name = "DATA")]
    test: Option<PathBuf>,
    /// The test labels, where they are in a file of their own
    #[arg(long, value_name = "FILE", requires = "test")]
    test_labels: Vec<PathBuf>,
}

impl TestData {
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.test.iter().chain(&self.test_labels)
    }

    pub fn open(&self, schema: &Schema, label_columns: Option<[String; 2]>) -> Result<Option<Reader>> {
        let labels = self.test_labels.iter().map(Source::path).collect();
        let options = ReaderOptions { with_labels: true, labels, label_columns, ..Default::default() };
        self.test.as_ref().map(|test| Reader::open(&Source::path(test), schema, &options)).transpose()
    }
}

pub(super) fn probability(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&p| p > 0.0 && p < 1.0).ok_or("expected a number between 0 and 1, like 0.9")
}
