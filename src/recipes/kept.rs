//! How the recipes' intermediate results go into a checkpoint.

use crate::model::{Frozen, Member, Outputs};
use crate::nn::{Array, Arrays, member_of, stack};
use crate::recipes::encoded::Encoded;
use crate::recipes::networks::Best;
use crate::recipes::pool::Scored;
use crate::recipes::subspace::Matrix;
use crate::train::{Entry, Kept};

const VALUES: &str = "values";

impl Kept for Matrix {
    fn to_entry(&self) -> Entry {
        let array = Array { shape: vec![self.ncols(), self.nrows()], values: self.as_slice().into() };
        Entry::new((), [(VALUES.into(), array)].into())
    }

    fn from_entry(mut entry: Entry) -> Option<Self> {
        let Array { shape, values } = entry.arrays.remove(VALUES)?;
        let [columns, rows] = shape.try_into().ok()?;
        Some(Self::from_vec(rows, columns, values))
    }
}

impl Kept for Outputs {
    fn to_entry(&self) -> Entry {
        Entry::new(self, Arrays::new())
    }

    fn from_entry(entry: Entry) -> Option<Self> {
        entry.facts()
    }
}

impl Kept for Frozen {
    fn to_entry(&self) -> Entry {
        Entry::new(&self.network, self.arrays.clone())
    }

    fn from_entry(entry: Entry) -> Option<Self> {
        Some(Self { network: entry.facts()?, arrays: entry.arrays })
    }
}

impl Kept for Encoded {
    fn to_entry(&self) -> Entry {
        let mut entry = self.frozen.to_entry();
        entry.arrays.extend(self.features.to_entry().arrays);
        entry
    }

    fn from_entry(mut entry: Entry) -> Option<Self> {
        let features = Matrix::from_entry(Entry::new((), [entry.arrays.remove_entry(VALUES)?].into()))?;
        Some(Self { frozen: Frozen::from_entry(entry)?, features })
    }
}

impl Kept for Scored {
    fn to_entry(&self) -> Entry {
        Entry::new((&self.member, &self.held_out), self.member.arrays.clone())
    }

    fn from_entry(entry: Entry) -> Option<Self> {
        let (member, held_out) = entry.facts()?;
        Some(Self { member: Member { arrays: entry.arrays, ..member }, held_out })
    }
}

impl Kept for Best {
    // JSON has no infinity, so the errors go as bits.
    fn to_entry(&self) -> Entry {
        let errors = Vec::from_iter(self.0.iter().map(|(error, _)| error.to_bits()));
        Entry::new(errors, stack(self.0.iter().map(|(_, arrays)| arrays)))
    }

    fn from_entry(entry: Entry) -> Option<Self> {
        let errors: Vec<u64> = entry.facts()?;
        let fold = |(fold, &error)| (f64::from_bits(error), member_of(&entry.arrays, fold));
        let fits = entry.arrays.values().all(|array| array.shape.first() == Some(&errors.len()));
        fits.then(|| Self(errors.iter().enumerate().map(fold).collect()))
    }
}
