//! The library's enums as the values of flags. Each variant's documentation is its help.

use clap::builder::PossibleValue;
use strum::{EnumMessage, VariantArray};

use crate::data::SplitKind;
use crate::gpu::Precision;
use crate::nn::{Augment, Pooling};
use crate::objectives::Head;
use crate::recipes::{EncoderKind, Method, Scale};
use crate::runtime::DemoKind;

macro_rules! choices {
    ($($choice:ty),*) => {$(
        impl clap::ValueEnum for $choice {
            fn value_variants<'a>() -> &'a [Self] {
                Self::VARIANTS
            }

            fn to_possible_value(&self) -> Option<PossibleValue> {
                let help = self.get_documentation().unwrap_or_default().trim_end_matches('.');
                Some(PossibleValue::new(<&str>::from(self)).help(help))
            }
        }
    )*};
}

choices!(Augment, DemoKind, EncoderKind, Head, Method, Pooling, Precision, Scale, SplitKind);
