//! A linear encoder for a text's bag of terms.

use super::{Encoder, Inputs, Parts};
use crate::nn::{Builder, Init, Param, Role, Weights};
use crate::{Error, Result};

/// The name of the encoder's weights, which are `[terms, width]`.
pub(crate) const TERM_WEIGHTS: &str = "encoder.terms";

pub(super) struct Bag {
    table: Param,
    width: usize,
}

impl Bag {
    pub fn new(builder: &mut Builder, terms: usize, width: usize) -> Result<Self> {
        Ok(Self { table: builder.declare(TERM_WEIGHTS, &[terms, width], Role::Weight, Init::Uniform(0.1))?, width })
    }
}

impl Encoder for Bag {
    fn shape(&self) -> [usize; 3] {
        [1, 1, self.width]
    }

    fn encode(&self, weights: &Weights, inputs: &Inputs) -> Result<Parts> {
        let Inputs::Bags(bags) = inputs else { return Err(Error::shape("bag", "expected bags of terms")) };
        let features = weights.single(self.table)?.weighted_rows(bags)?;
        Ok(Parts { features: features.reshape(&[1, bags.len(), 1, 1, self.width])?, real: None })
    }
}
