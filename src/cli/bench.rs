#[derive(clap::Args)]
pub(super) struct Args {}
pub(super) fn run(_: &Args, _: &super::Global) -> crate::Result<()> {
    Ok(())
}
