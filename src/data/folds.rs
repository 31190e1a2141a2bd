//! Splitting the labeled examples for cross-validation.

use std::collections::BTreeMap;

use rand::seq::SliceRandom;

use super::{Dataset, Labels};
use crate::Key;

/// Which fold holds out each labeled example. Examples are named by their place among the labeled ones.
#[derive(Clone, Debug)]
pub(crate) struct Folds {
    pub count: usize,
    /// `None` for an example that every fold trains on.
    pub held_by: Vec<Option<usize>>,
}

impl Folds {
    /// Up to `count` folds, spread evenly over the classes or the range of the target. A group stays in one fold.
    /// A class that only one fold would hold stays in training.
    pub fn new(data: &Dataset, count: usize, key: Key) -> Self {
        let labeled = data.labeled();
        let mut units: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (place, &example) in labeled.iter().enumerate() {
            units.entry(data.group_of(example)).or_default().push(place);
        }
        let mut units: Vec<_> = units.into_values().collect();
        let mut rng = key.rng();
        units.shuffle(&mut rng);
        let target = |place: usize| match &data.labels {
            Labels::Classes(classes) => classes[labeled[place]].map_or(0.0, f64::from),
            Labels::Values(values) => values[labeled[place]].unwrap_or_default(),
        };
        units.sort_by(|a, b| b.len().cmp(&a.len()).then(target(a[0]).total_cmp(&target(b[0]))));

        let count = count.min(units.len());
        if let Labels::Values(_) = data.labels {
            // Without this, one fold would get the lowest target of every run of neighbours.
            units.chunks_mut(count.max(1)).for_each(|neighbours| neighbours.shuffle(&mut rng));
        }
        let (mut held_by, mut sizes) = (vec![None; labeled.len()], vec![0; count]);
        for unit in units.iter().filter(|_| count > 1) {
            let smallest = (0..count).min_by_key(|&fold| sizes[fold]).unwrap_or(0);
            sizes[smallest] += unit.len();
            unit.iter().for_each(|&place| held_by[place] = Some(smallest));
        }
        if let Labels::Classes(_) = data.labels {
            let mut classes: BTreeMap<u32, Vec<usize>> = BTreeMap::new();
            (0..labeled.len()).for_each(|place| classes.entry(target(place) as u32).or_default().push(place));
            for places in classes.values() {
                if places.iter().all(|&place| held_by[place] == held_by[places[0]]) {
                    places.iter().for_each(|&place| held_by[place] = None);
                }
            }
        }
        Self { count: count.max(1), held_by }
    }

    /// Only the first fold; the other examples are always trained on.
    pub fn first_only(self) -> Self {
        Self { count: 1, held_by: self.held_by.iter().map(|fold| fold.filter(|&fold| fold == 0)).collect() }
    }

    pub fn held_out(&self, fold: usize) -> Vec<usize> {
        (0..self.held_by.len()).filter(|&place| self.held_by[place] == Some(fold)).collect()
    }

    pub fn training(&self, fold: usize) -> Vec<usize> {
        (0..self.held_by.len()).filter(|&place| self.held_by[place] != Some(fold)).collect()
    }
}
