//! `scant bench`.

use serde::Serialize;

use super::console::{print, print_json};
use super::global::Global;
use crate::cases::{BASELINE, Case, Measurement, benchmarks, matching};
use crate::gpu::{Gpu, GpuOptions, Precision};
use crate::kernels::gemm::usable_tiles;
use crate::notices::warning;
use crate::{Error, Result};

/// The name, in the output of `--tiles`, of the tile that tuning chooses.
const TUNED: &str = "tuned";

#[derive(clap::Args)]
pub(super) struct Args {
    /// Run only the benchmarks whose name contains this
    filter: Option<String>,
    /// With f16, run the products and convolutions on cooperative matrices
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    precision: Precision,
    /// Time the products and convolutions in each tile that the adapter can use, beside the tile that tuning chooses
    #[arg(long)]
    tiles: bool,
}

#[derive(Serialize)]
struct InTile {
    tile: &'static str,
    #[serde(flatten)]
    measurement: Measurement,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<()> {
    let options = GpuOptions { precision: args.precision, tune_at_once: true, ..Default::default() };
    if args.tiles {
        return sweep_tiles(options, args, global);
    }
    global.runtime_of_one_device(options)?.with_gpu(|gpu| print_times(gpu, args, global))
}

fn measure(gpu: &Gpu, case: &Case, precision: Precision) -> Result<Measurement> {
    gpu.with_precision(precision, || case.measure(gpu)).inspect(|_| gpu.trim())
}

/// Prints each row as soon as it is known, and takes one case at a time, so that a sweep that is cut short is still of
/// use.
fn sweep_tiles(options: GpuOptions, args: &Args, global: &Global) -> Result<()> {
    let tuned = global.runtime_of_one_device(options.clone())?;
    if tuned.device().is_native() {
        return Err(Error::input("the native back end has no tiles to compare; name an adapter with --device"));
    }
    let tiles = tuned.with_gpu(|gpu| gpu.with_precision(args.precision, || Ok(usable_tiles(gpu))))?;
    // A device keeps the tile that it was opened with.
    let mut runtimes = vec![(TUNED, tuned)];
    for (index, tile) in tiles.into_iter().enumerate() {
        runtimes.push((tile, global.runtime_of_one_device(GpuOptions { tile: Some(index), ..options.clone() })?));
    }
    // A case cannot be sent to a device's thread, so that thread builds its own list of cases.
    let cases = || matching(benchmarks(), args.filter.as_deref(), args.precision);
    let is_swept = |name: &str| args.filter.is_some() || name.starts_with("matmul") || name.starts_with("conv");
    let print_row = |row: String| if global.json { Ok(()) } else { print(row) };
    let all = cases()?;
    let mut rows = Vec::new();
    let mut failures = 0;
    print_row(format!("{:46} {:22} {:>9} {:>9} {:>8}", "name", "tile", "ms", "GFLOP/s", "x tuned"))?;
    for (index, name) in all.iter().map(Case::name).enumerate().filter(|(_, name)| is_swept(name)) {
        let mut tuned_ms = None;
        for &(tile, ref runtime) in &runtimes {
            match runtime.with_gpu(|gpu| measure(gpu, &cases()?[index], args.precision)) {
                Ok(measurement @ Measurement { ms, gflops, .. }) => {
                    tuned_ms = tuned_ms.or((tile == TUNED).then_some(ms));
                    let speed = tuned_ms.map_or(String::new(), |tuned_ms| format!("{:.2}", tuned_ms / ms));
                    print_row(format!("{name:46} {tile:22} {ms:9.3} {gflops:9.2} {speed:>8}"))?;
                    rows.push(InTile { tile, measurement });
                }
                // Go on, since the other tiles may still give right results.
                Err(Error::Check(failure)) => {
                    warning!("wrong_tile", format!("the tile {tile} failed: {failure}"));
                    failures += 1;
                }
                Err(error) => return Err(error),
            }
        }
    }
    if global.json {
        print_json(&rows)?;
    }
    if failures > 0 {
        return Err(Error::Check(format!("{failures} results were wrong; update the driver, or use another --device")));
    }
    Ok(())
}

fn print_times(gpu: &Gpu, args: &Args, global: &Global) -> Result<()> {
    let cases = matching(benchmarks(), args.filter.as_deref(), args.precision)?;
    let measure = |case: &Case| measure(gpu, case, args.precision);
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
