//! The text that `scant selftest --report` writes. It names no file and no user, so it can be pasted as it is.

use crate::Result;
use crate::cases::{Case, Measurement, benchmarks, matching};
use crate::gpu::{Gpu, Precision};

pub(super) const HEADING: &str = "### scant selftest";
/// A large product, a convolution with its gradients, and a chain of small launches.
const TIMED: [&str; 3] = ["matmul/512x512x512", "conv2d-train/16x16x16x64-3x3x64", "cholesky/128"];

/// Times a few benchmarks, and gives Markdown. Each of the `failures` is a case's name and its error.
pub(super) fn bug_report(gpu: &Gpu, precision: Precision, passed: usize, failures: &[(&str, String)]) -> String {
    let cases = matching(benchmarks(), None, precision).unwrap_or_default();
    let time = |case: &Case| timing(case.name(), gpu.with_precision(precision, || case.measure(gpu)));
    let timings = cases.iter().filter(|case| TIMED.contains(&case.name())).map(time);

    let mut lines = vec![HEADING.to_owned(), String::new()];
    lines.extend(setting(gpu, precision).into_iter().map(|(what, value)| format!("- {what}: {value}")));
    lines.extend([String::new(), format!("{passed} passed, {} failed", failures.len()), String::new()]);
    if !failures.is_empty() {
        lines.push("```".into());
        lines.extend(failures.iter().map(|(name, failure)| format!("{name}: {failure}")));
        lines.extend(["```".into(), String::new()]);
    }
    lines.extend(["| Case | ms | GFLOP/s |".into(), "|---|---|---|".into()]);
    lines.extend(timings);
    lines.join("\n") + "\n"
}

/// The program, the system and the device.
fn setting(gpu: &Gpu, precision: Precision) -> Vec<(&'static str, String)> {
    use std::env::consts::{ARCH, OS};
    let info = gpu.info();
    let mut facts = vec![
        ("Version", format!("scant {} for {OS} on {ARCH}", env!("CARGO_PKG_VERSION"))),
        ("Device", format!("{}, {}, {}", info.name, info.backend, info.kind)),
        ("Driver", info.driver.clone()),
    ];
    facts.extend(info.memory_bytes.map(|bytes| ("Memory", format!("{} MiB", bytes >> 20))));
    if !info.is_native() {
        let [least, most] = info.subgroup_sizes;
        facts.extend([
            ("Features", super::devices::features(info)),
            ("Limits", format!("{}; subgroups of {least} to {most}", super::devices::limits(info))),
            ("Kernels", format!("{:?} tiles, {precision:?}", gpu.family()).to_lowercase()),
        ]);
    }
    facts
}

/// A row of the table. An error becomes a row too, since a failing device is what the report is for.
fn timing(name: &str, measured: Result<Measurement>) -> String {
    match measured {
        Ok(Measurement { ms, gflops, .. }) => format!("| `{name}` | {ms:.3} | {gflops:.1} |"),
        Err(error) => format!("| `{name}` | {} | |", error.to_string().replace(['\n', '|'], " ")),
    }
}
