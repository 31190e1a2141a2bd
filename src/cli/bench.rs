//! `scant bench`.

use super::console::{print, print_json};
use super::{Global, matching};
use crate::Result;
use crate::cases::{BASELINE, benchmarks};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Run only the benchmarks whose name contains this
    filter: Option<String>,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<()> {
    let cases = matching(benchmarks(), args.filter.as_deref())?;
    let gpu = global.gpu()?;
    if global.json {
        return print_json(&cases.iter().map(|case| case.measure(&gpu)).collect::<Result<Vec<_>>>()?);
    }
    print(format!("{:46} {:>9} {:>9} {:>8} {:>8} {:>11}", "name", "ms", "GFLOP/s", "GB/s", "error", "x baseline"))?;
    let mut baseline = None;
    for case in cases {
        let m = case.measure(&gpu)?;
        baseline = baseline.or((m.name == BASELINE).then_some(m.gflops));
        let ratio = baseline.map_or(String::new(), |baseline| format!("{:.1}", m.gflops / baseline));
        print(format!("{:46} {:9.3} {:9.2} {:8.2} {:8.1e} {ratio:>11}", m.name, m.ms, m.gflops, m.gbps, m.error))?;
        gpu.trim();
    }
    Ok(())
}
