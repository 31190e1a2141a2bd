//! The flags of the library's settings. The library's own types know nothing of clap, so their clap traits are
//! implemented here.

/// Lets commands flatten a struct of the library into their arguments. It takes the flag of each field, as
/// `#[derive(clap::Args)]` does. The fields that are not listed get their defaults.
macro_rules! flags {
    ($(#[$($of_all:tt)*])* $settings:ident { $($(#[$($flag:tt)*])* $field:ident: $type:ident $(<$inner:ty>)?,)* }) => {
        const _: () = {
            #[derive(clap::Args)]
            #[group(skip)]
            $(#[$($of_all)*])*
            struct Flags {
                $($(#[$($flag)*])* $field: $type $(<$inner>)?,)*
            }

            impl clap::Args for $settings {
                fn augment_args(command: clap::Command) -> clap::Command {
                    Flags::augment_args(command)
                }

                fn augment_args_for_update(command: clap::Command) -> clap::Command {
                    Flags::augment_args_for_update(command)
                }
            }

            impl clap::FromArgMatches for $settings {
                fn from_arg_matches(matches: &clap::ArgMatches) -> Result<Self, clap::Error> {
                    let mut settings = Self::default();
                    settings.update_from_arg_matches(matches).map(|()| settings)
                }

                fn update_from_arg_matches(&mut self, matches: &clap::ArgMatches) -> Result<(), clap::Error> {
                    let flags = Flags::from_arg_matches(matches)?;
                    $(self.$field = flags.$field;)*
                    Ok(())
                }
            }
        };
    };
}

mod choices;
mod data;
mod device;
mod training;

pub(super) use data::label_columns;
pub(super) use training::EncoderPrecision;
