//! The flags that choose a device.

use std::num::NonZero;

use crate::gpu::LEAST_MEMORY_BYTES;
use crate::run::DeviceChoice;

const MOST_THREADS: usize = 4096;

flags! {
    DeviceChoice {
        /// cpu, or an index or part of a name from `scant devices` [default: a real GPU for large jobs, or else cpu; env: SCANT_DEVICE]
        #[arg(long, global = true, value_name = "INDEX|NAME")]
        device: Option<String>,
        /// Threads for computing on the CPU and for reading; results do not depend on it [default: all cores]
        #[arg(long, global = true, value_name = "N", value_parser = thread_count)]
        threads: Option<NonZero<usize>>,
        /// The most device memory to plan for, like 512M or 4G [default: all of a GPU's]
        #[arg(long, global = true, value_name = "SIZE", value_parser = memory_bytes, hide_short_help = true)]
        memory: Option<u64>,
    }
}

fn thread_count(text: &str) -> Result<NonZero<usize>, String> {
    let count = text.parse().ok().filter(|count: &NonZero<usize>| count.get() <= MOST_THREADS);
    count.ok_or_else(|| format!("expected a whole number from 1 to {MOST_THREADS}"))
}

/// Units are powers of 1,024 however they are spelled, as they are for Slurm and for the makers of GPUs.
fn memory_bytes(text: &str) -> Result<u64, String> {
    // The parser needs a digit before the point, which `.5G` lacks.
    let bytes = parse_size::Config::new().with_binary().parse_size(format!("0{}", text.trim()));
    let bytes = bytes.ok().filter(|&bytes| bytes >= LEAST_MEMORY_BYTES);
    bytes.ok_or_else(|| format!("expected a size of {}M or more, like 512M or 4G", LEAST_MEMORY_BYTES >> 20))
}
