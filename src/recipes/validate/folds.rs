//! Splitting the labeled examples for cross-validation.

use std::collections::BTreeMap;

use rand::seq::SliceRandom;

use crate::Key;
use crate::data::{Dataset, Labels};

/// Which fold holds out each labeled example. Examples are named by their place among the labeled ones.
#[derive(Clone, Debug)]
pub(crate) struct Folds {
    pub count: usize,
    /// `None` for an example that every fold trains on.
    pub held_by: Vec<Option<usize>>,
    /// Examples of one unit are not independent: they share a fold, and count once in a standard error.
    pub unit_of: Vec<usize>,
}

impl Folds {
    /// Up to `count` folds, spread evenly over the classes or the range of the target. A unit stays in one fold.
    /// A class that only one fold would hold stays in training, and so does the unit of an example that `is_known`.
    pub fn new(data: &Dataset, count: usize, key: Key, is_known: impl Fn(usize) -> bool) -> Self {
        let labeled = data.labeled();
        let unit_of = units_of(data, &labeled);
        let mut units = vec![Vec::new(); labeled.len()];
        unit_of.iter().enumerate().for_each(|(place, &unit)| units[unit].push(place));
        units.retain(|unit| !unit.is_empty() && !unit.iter().any(|&place| is_known(labeled[place])));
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
        Self { count: count.max(1), held_by, unit_of }
    }

    /// Only the first fold; the other examples are always trained on.
    pub fn first_only(self) -> Self {
        Self { count: 1, held_by: self.held_by.iter().map(|fold| fold.filter(|&fold| fold == 0)).collect(), ..self }
    }

    /// The examples that some fold holds out.
    pub fn scored(&self) -> Vec<usize> {
        (0..self.held_by.len()).filter(|&place| self.held_by[place].is_some()).collect()
    }

    pub fn held_out(&self, fold: usize) -> Vec<usize> {
        (0..self.held_by.len()).filter(|&place| self.held_by[place] == Some(fold)).collect()
    }

    pub fn training(&self, fold: usize) -> Vec<usize> {
        (0..self.held_by.len()).filter(|&place| self.held_by[place] != Some(fold)).collect()
    }
}

/// Names each labeled example's unit by its first member. A unit is a group, or else the copies of one row with one
/// label, which would predict each other perfectly. A table of a few categories has copies by nature, though.
fn units_of(data: &Dataset, labeled: &[usize]) -> Vec<usize> {
    const FEW_KINDS: usize = 10;
    let kind = |example: usize| match &data.groups {
        Some(groups) => Some(groups[example].into()),
        None => data.examples.labeled_fingerprint(&data.labels, example),
    };
    let mut first = BTreeMap::new();
    let units =
        labeled.iter().enumerate().map(|(place, &example)| *first.entry(kind(example)).or_insert(place)).collect();
    if data.groups.is_none() && first.len() < FEW_KINDS { (0..labeled.len()).collect() } else { units }
}
