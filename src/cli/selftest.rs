//! `scant selftest`.

use serde_json::json;

use super::console::{Bar, print, print_json};
use super::global::Global;
use crate::cases::{checks, matching};
use crate::gpu::{Gpu, GpuOptions, Precision, TileFamily};
use crate::{Error, Result};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Run only the cases whose name contains this
    filter: Option<String>,
    /// With f16, run the products and convolutions on cooperative matrices
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    precision: Precision,
    /// Check the other family of tiles, which this adapter does not normally use
    #[arg(long)]
    other_tiles: bool,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<()> {
    let options = GpuOptions { precision: args.precision, ..Default::default() };
    let mut runtime = global.runtime_with(options.clone())?;
    if args.other_tiles && runtime.device().is_native() {
        log::warn!("--other-tiles changes nothing on the native back end; name an adapter with --device");
    } else if args.other_tiles {
        let family = match runtime.with_gpu(|gpu| Ok(gpu.family()))? {
            TileFamily::Register => TileFamily::Workgroup,
            TileFamily::Workgroup => TileFamily::Register,
        };
        runtime = global.runtime_with(GpuOptions { family: Some(family), ..options })?;
    }
    runtime.with_gpu(|gpu| print_checks(gpu, args, global))
}

fn print_checks(gpu: &Gpu, args: &Args, global: &Global) -> Result<()> {
    let cases = matching(checks(), args.filter.as_deref(), args.precision)?;
    let (bar, mut results, mut failed) = (Bar::new(global.quiet), Vec::new(), 0);
    for (index, case) in cases.iter().enumerate() {
        let outcome = gpu.with_precision(args.precision, || case.check(gpu));
        if let Err(error) = &outcome {
            log::warn!("{} failed: {error}", case.name());
            failed += 1;
        }
        let failure = outcome.as_ref().err().map(Error::to_string);
        results
            .push(json!({ "name": case.name(), "passed": outcome.is_ok(), "error": outcome.ok(), "failure": failure }));
        bar.advance("selftest", index + 1, cases.len());
    }
    drop(bar);
    if global.json {
        print_json(&results)
    } else {
        print(format!("{} passed, {failed} failed", cases.len() - failed))
    }?;
    if failed > 0 {
        return Err(Error::Check(format!(
            "{failed} cases failed on this device; update its driver, or use another --device"
        )));
    }
    Ok(())
}
