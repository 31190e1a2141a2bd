//! Real `mpirun` processes: `make test-mpi`.

mod commands;
mod steps;

use std::path::Path;
use std::process::Command;

/// Open MPI's, for any user and any number of cores.
fn mpirun(ranks: usize, folder: &Path) -> Command {
    let mut command = Command::new("mpirun");
    command.args(["--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--mca", "mpi_yield_when_idle", "1"]);
    command.args(["-n", &ranks.to_string()]).current_dir(folder).env("SCANT_CACHE", "");
    command
}

fn asset(name: &str) -> String {
    format!("{}/assets/{name}", env!("CARGO_MANIFEST_DIR"))
}
