//! `scant selftest`.

use std::path::PathBuf;

use serde_json::json;

use super::bug_report::{HEADING, bug_report};
use super::console::{Bar, print, print_json};
use super::global::Global;
use super::output::{Kind, Output, Replacing};
use crate::cases::{checks, matching};
use crate::gpu::{Gpu, GpuOptions, Precision, TileFamily};
use crate::runtime::Verdict;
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
    /// Also write the device, its driver, the failures and a few timings, to paste into a bug report; - prints them
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    replacing: Replacing,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<()> {
    let reserve = |path| Output::reserve(Some(path), Kind::Marked(HEADING), args.replacing, []);
    let report = args.report.as_ref().map(reserve).transpose()?;
    if global.json && report.as_ref().is_some_and(|report| report.path().is_none()) {
        return Err(Error::input("--json and --report cannot both go to standard output; give --report a file"));
    }
    let options = GpuOptions { precision: args.precision, ..Default::default() };
    let mut runtime = global.runtime_of_one_device(options.clone())?;
    if args.other_tiles && runtime.device().is_native() {
        log::warn!("--other-tiles changes nothing on the native back end; name an adapter with --device");
    } else if args.other_tiles {
        let family = match runtime.with_gpu(|gpu| Ok(gpu.family()))? {
            TileFamily::Register => TileFamily::Workgroup,
            TileFamily::Workgroup => TileFamily::Register,
        };
        runtime = global.runtime_of_one_device(GpuOptions { family: Some(family), ..options })?;
    }
    runtime.with_gpu(|gpu| print_checks(gpu, args, report.as_ref(), global))
}

fn print_checks(gpu: &Gpu, args: &Args, report: Option<&Output>, global: &Global) -> Result<()> {
    let cases = matching(checks(), args.filter.as_deref(), args.precision)?;
    let bar = Bar::new(global.quiet);
    let mut results = Vec::new();
    let mut failures = Vec::new();
    for (index, case) in cases.iter().enumerate() {
        let outcome = gpu.with_precision(args.precision, || case.check(gpu));
        let failure = outcome.as_ref().err().map(Error::to_string);
        if let Some(failure) = &failure {
            log::warn!("{} failed: {failure}", case.name());
            failures.push((case.name(), failure.clone()));
        }
        results
            .push(json!({ "name": case.name(), "passed": outcome.is_ok(), "error": outcome.ok(), "failure": failure }));
        bar.advance("selftest", index + 1, cases.len());
    }
    drop(bar);
    let passed = cases.len() - failures.len();
    let failed = failures.len();
    // A full selftest covers the check that a GPU gets on first use, so passing clears an earlier failure of that
    // check.
    if failed == 0
        && args.filter.is_none()
        && !args.other_tiles
        && args.precision == Precision::F32
        && !gpu.info().software
    {
        Verdict::all_passed().store(gpu.cache());
    }
    let printed = match (global.json, report.map(Output::path)) {
        (true, _) => print_json(&results),
        // A report on standard output has the counts in it.
        (false, Some(None)) => Ok(()),
        (false, None | Some(Some(_))) => print(format!("{passed} passed, {failed} failed")),
    };
    // Attempt both outputs, even if one fails.
    let written = report.map(|report| report.write_text(&bug_report(gpu, args.precision, passed, &failures)));
    printed.and(written.unwrap_or(Ok(())))?;
    if failed > 0 {
        let remedy = "update its driver, or use another --device";
        return Err(Error::Check(format!("{failed} cases failed on this device; {remedy}")));
    }
    Ok(())
}
