//! `cargo bench --bench kernels [FILTER]`: the cases of `scant bench`, each result checked.

fn main() -> scant::Result<()> {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let mut options = scant::gpu::GpuOptions::default();
    options.tune_at_once = true;
    let gpu = scant::gpu::Gpu::open(options)?;
    println!("{}, {}", gpu.info().name, gpu.info().driver);
    for case in scant::cases::benchmarks().iter().filter(|case| case.name().contains(&filter)) {
        let measured = case.measure(&gpu)?;
        println!("{:46} {:9.3} ms {:9.2} GFLOP/s", measured.name, measured.ms, measured.gflops);
    }
    Ok(())
}
