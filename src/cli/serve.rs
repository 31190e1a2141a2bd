//! `scant serve`.

use std::path::PathBuf;
use std::sync::Arc;

use super::console::catch_interrupts;
use super::global::Global;
use super::listen::{Listening, is_told_to_stop, print_address};
use super::predict::ColumnFlags;
use crate::gpu::GpuOptions;
use crate::model::Model;
use crate::server::PredictRoutes;
use crate::{Error, Result};

const USUAL_PORT: u16 = 8080;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder that `train` wrote, or the model file in it
    run: PathBuf,
    #[command(flatten)]
    listening: Listening,
    #[command(flatten)]
    columns: ColumnFlags,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<()> {
    let models = Vec::from_iter(Model::load_all(&args.run)?.into_iter().map(Arc::new));
    let columns = args.columns.columns(true);
    columns.require_suited(&models)?;
    // Clients must keep working after a restart, so no random token is generated.
    let no_token = || Err(Error::input("other machines could reach this --host, so it needs --token or SCANT_TOKEN"));
    let listener = args.listening.bind(&[USUAL_PORT], no_token)?;
    let runtime = global.runtime_with(GpuOptions { serves_requests: true, ..Default::default() })?;
    let routes = PredictRoutes::new(runtime, models, columns)?;
    catch_interrupts();
    print_address(&listener.url(), global)?;
    log::info!("POST to /predict; /openapi.json says what it takes. Ctrl-C stops the server");
    listener.serve(routes, is_told_to_stop)
}
