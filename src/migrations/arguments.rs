//! A run that stored only the arguments of its command, as release 0.1 did.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Parser};

/// The arguments of `scant train`. The word `train` is the first of them that is not a flag.
#[derive(Parser)]
#[command(no_binary_name = true, args_override_self = true)]
struct TypedCommand<Settings: Args, Device: Args> {
    _name: String,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    device: Device,
    #[arg(short = 'o', long = "output")]
    _output: PathBuf,
    #[arg(long = "overwrite")]
    _overwrite: bool,
    #[arg(long = "json")]
    _json: bool,
    #[arg(short = 'q', long = "quiet")]
    _quiet: bool,
}

/// The settings of training and the choice of a device that the `arguments` spell.
pub(crate) fn settings_of_arguments<S: Args, D: Args>(arguments: impl Iterator<Item = OsString>) -> Option<(S, D)> {
    TypedCommand::try_parse_from(arguments).ok().map(|typed| (typed.settings, typed.device))
}
