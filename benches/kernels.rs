//! `cargo bench --bench kernels [FILTER]`: the cases of `scant bench` on the best adapter and on the native back end,
//! each result checked.

use scant::gpu::{Gpu, GpuOptions};

fn main() -> scant::Result<()> {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    for device in ["0", "cpu"].into_iter().skip(usize::from(scant::gpu::devices().len() == 1)) {
        let mut options = GpuOptions::default();
        options.device = Some(device.into());
        options.tune_at_once = true;
        let gpu = Gpu::open(options)?;
        println!("{}, {}", gpu.info().name, gpu.info().driver);
        for case in scant::cases::benchmarks().iter().filter(|case| case.name().contains(&filter)) {
            let measured = case.measure(&gpu)?;
            println!("{:46} {:9.3} ms {:9.2} GFLOP/s", measured.name, measured.ms, measured.gflops);
        }
    }
    Ok(())
}
