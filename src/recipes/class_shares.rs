//! The classes' shares, as a user states them.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::data::{NameIndex, list, quote};
use crate::settings::CLASS_SHARES;
use crate::{Error, Result};

/// Stated shares may miss a sum of 1 by this much, as 0.33 three times does.
const ROUNDING: f64 = 0.02;

/// How common each class is among the examples to predict. Written `sound=0.95,faulty=0.05`, or `labels`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ClassShares {
    /// As common as among the labels.
    #[serde(rename = "labels")]
    OfLabels,
    /// These classes have these shares. The others divide the rest as their labels do.
    #[serde(untagged)]
    Stated(BTreeMap<String, f64>),
}

impl ClassShares {
    /// A share for each of the `classes`, whose labels have the shares `of_labels`.
    pub(super) fn resolve(&self, classes: &[String], of_labels: &[f64]) -> Result<Vec<f64>> {
        let Self::Stated(stated) = self else { return Ok(of_labels.into()) };
        let index = NameIndex::new(classes);
        let mut shares = vec![None; classes.len()];
        for (name, &share) in stated {
            let unknown = || format!("{CLASS_SHARES} names {}, but the classes are {}", quote(name), list(classes));
            shares[index.find(name).ok_or_else(|| Error::Input(unknown()))?] = Some(share);
        }
        let rest = 1.0 - shares.iter().flatten().sum::<f64>();
        let adds_up = if shares.contains(&None) { rest > 1e-9 } else { rest.abs() <= ROUNDING };
        if !adds_up || !stated.values().all(|&share| share > 0.0) {
            return Err(Error::input(format!("{CLASS_SHARES} must each be above 0, and add up to 1 over all classes")));
        }
        Ok(complete_shares(&shares, of_labels, 0.0))
    }
}

/// Shares that add up to 1. The classes whose share is not `known` divide the rest in the ratio of their shares
/// `of_labels`, and get at least `least_fraction` of those shares before all are rescaled.
pub(super) fn complete_shares(known: &[Option<f64>], of_labels: &[f64], least_fraction: f64) -> Vec<f64> {
    let unknown: f64 = known.iter().zip(of_labels).filter(|(share, _)| share.is_none()).map(|it| it.1).sum();
    let rest = (1.0 - known.iter().flatten().sum::<f64>()).max(least_fraction * unknown);
    let all = Vec::from_iter(known.iter().zip(of_labels).map(|(it, own)| it.unwrap_or(rest * own / unknown)));
    all.iter().map(|share| share / all.iter().sum::<f64>()).collect()
}

impl FromStr for ClassShares {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text == "labels" {
            return Ok(Self::OfLabels);
        }
        let mut shares = BTreeMap::new();
        let mut name = String::new();
        // A class's name may hold commas and equals signs, so a share is the number after the last equals sign of a
        // part.
        for part in text.split(',') {
            let share = |text: &str| match text.trim().strip_suffix('%') {
                Some(percent) => percent.trim().parse().ok().map(|percent: f64| percent / 100.0),
                None => text.trim().parse().ok(),
            };
            match part.rsplit_once('=').and_then(|(end, text)| Some((end, share(text)?))) {
                Some((end, share)) => _ = shares.insert((std::mem::take(&mut name) + end).trim().to_owned(), share),
                None => name += &format!("{part},"),
            }
        }
        if name.is_empty() { Ok(Self::Stated(shares)) } else { Err("expected shares like sound=0.95,faulty=0.05") }
    }
}
