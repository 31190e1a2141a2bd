//! `scant bench`.

use super::console::{print, print_json};
use super::global::Global;
use crate::Result;
use crate::cases::{BASELINE, Case, benchmarks, matching};
use crate::gpu::{Gpu, GpuOptions, Precision};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Run only the benchmarks whose name contains this
    filter: Option<String>,
    /// With f16, run the products and convolutions on cooperative matrices
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    precision: Precision,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<()> {
    let options = GpuOptions { precision: args.precision, tune_at_once: true, ..Default::default() };
    global.runtime_of_one_device(options)?.with_gpu(|gpu| print_times(gpu, args, global))
}

fn print_times(gpu: &Gpu, args: &Args, global: &Global) -> Result<()> {
    let cases = matching(benchmarks(), args.filter.as_deref(), args.precision)?;
    let measure = |case: &Case| gpu.with_precision(args.precision, || case.measure(gpu)).inspect(|_| gpu.trim());
    if global.json {
        return print_json(&cases.iter().map(measure).collect::<Result<Vec<_>>>()?);
    }
    print(format!("{:46} {:>9} {:>9} {:>8} {:>8} {:>11}", "name", "ms", "GFLOP/s", "GB/s", "error", "x baseline"))?;
    let mut baseline = None;
    for case in cases {
        let m = measure(&case)?;
        baseline = baseline.or((m.name == BASELINE).then_some(m.gflops));
        let ratio = baseline.map_or(String::new(), |baseline| format!("{:.1}", m.gflops / baseline));
        print(format!("{:46} {:9.3} {:9.2} {:8.2} {:8.1e} {ratio:>11}", m.name, m.ms, m.gflops, m.gbps, m.error))?;
    }
    Ok(())
}
