//! Labels that are classes.

use std::collections::{BTreeSet, HashMap, HashSet};

use nalgebra::DMatrix;

use super::target::{Classes, LabelList, Labels, Target};
use super::{Dataset, Examples};
use crate::ordering::OrderBy;
use crate::settings::KEEP_LABELS;
use crate::{Error, Result};

/// The label of an example whose class the [`Schema`](crate::data::Schema) lacks.
pub const UNKNOWN_CLASS: u32 = u32::MAX;

/// Sorted rows may start again, as where two sorted files were joined.
const MOST_RUNS_PER_CLASS: usize = 2;

/// A quick linear model has at most this many outputs. Further classes wrap around and share them.
const MOST_OUTPUTS: usize = 32;

impl Target for Classes {
    fn is_numeric(&self) -> bool {
        false
    }
}

impl Dataset {
    /// Examples with a class to predict; `None` is unlabeled. Predictions list the classes in order of name.
    pub fn classification<S: AsRef<str>>(
        examples: Examples,
        names: impl IntoIterator<Item = Option<S>>,
    ) -> Result<Self> {
        let names = Vec::from_iter(names);
        let classes = Vec::from_iter(names.iter().flatten().map(S::as_ref).collect::<BTreeSet<_>>());
        let class = |name: &Option<S>| Some(classes.binary_search(&name.as_ref()?.as_ref()).ok()? as u32);
        let labels = Labels::Classes(names.iter().map(class).collect());
        Self::new(examples, labels, Some(classes.into_iter().map(String::from).collect()))
    }
}

impl LabelList for Vec<Option<u32>> {
    fn count(&self) -> usize {
        self.len()
    }

    fn bits(&self, i: usize) -> Option<u64> {
        self[i].map(u64::from)
    }

    fn text(&self, i: usize, classes: &[String]) -> Option<String> {
        classes.get(self[i]? as usize).cloned()
    }

    fn suit(&self, classes: &[String]) -> bool {
        self.iter().flatten().all(|&class| (class as usize) < classes.len())
    }

    fn are_ordered(&self) -> bool {
        false
    }

    /// Classes keep their proportions, and each keeps at least one label.
    fn in_order_of_keeping(&self, mut shuffled: Vec<usize>, count: usize) -> Result<Vec<usize>> {
        // The sort is stable, so each class stays shuffled.
        shuffled.order_by_key(|&i| self[i]);
        let members = Vec::from_iter(shuffled.chunk_by(|&a, &b| self[a] == self[b]));
        if count < members.len() {
            let problem = format!("{KEEP_LABELS} keeps {count} labels, too few for one of each class");
            return Err(Error::input(format!("{problem}; keep at least {}", members.len())));
        }
        // The labels are shared among the classes as seats are among parties by the Sainte-Laguë method: a class's k-th
        // label gets the rank (k + 1/2) / size, and the lowest ranks are kept. Each class's first label gets the rank
        // 0, so that no class is lost.
        let rank = |k: usize, size: usize| if k == 0 { 0.0 } else { (k as f64 + 0.5) / size as f64 };
        let ranks = members.iter().flat_map(|class| class.iter().enumerate().map(|(k, &i)| (rank(k, class.len()), i)));
        let mut ranked = Vec::from_iter(ranks);
        ranked.order_by(|a, b| a.0.total_cmp(&b.0));
        Ok(ranked.into_iter().map(|(_, example)| example).collect())
    }

    /// The classes are one-hot.
    fn regressands(&self, examples: &[usize]) -> DMatrix<f64> {
        let outputs = Vec::from_iter(examples.iter().map(|&i| self[i].unwrap_or(0) as usize % MOST_OUTPUTS));
        let count = outputs.iter().max().map_or(1, |last| last + 1);
        DMatrix::from_fn(examples.len(), count, |row, output| f64::from(outputs[row] == output))
    }

    /// Whether each class comes in one or two blocks, or many labels are of classes that the first third lacks.
    fn are_sorted(&self, examples: &[usize]) -> bool {
        let classes = &Vec::from_iter(examples.iter().filter_map(|&i| self[i]));
        let (early, later) = classes.split_at(classes.len() / 3);
        let seen = HashSet::<_>::from_iter(early);
        let all = HashSet::<_>::from_iter(classes);
        let unseen = later.iter().filter(|class| !seen.contains(class)).count();
        classes.chunk_by(u32::eq).count() <= MOST_RUNS_PER_CLASS * all.len() || 3 * unseen > later.len()
    }

    fn differences(&self, order: &[usize]) -> [f64; 2] {
        let pairs = (order.len() - 1) as f64;
        let mut class_sizes = HashMap::new();
        order.iter().for_each(|&i| *class_sizes.entry(self[i]).or_insert(0usize) += 1);
        let equal = class_sizes.values().map(|count| count * (count - 1)).sum::<usize>() as f64;
        let changes = order.windows(2).filter(|pair| self[pair[0]] != self[pair[1]]).count();
        [changes as f64 / pairs, 1.0 - equal / pairs / (pairs + 1.0)]
    }

    fn are_repeated_by(&self, examples: &[usize], value: &dyn Fn(usize) -> f64) -> bool {
        let mut counts: HashMap<Option<u32>, HashMap<u64, usize>> = HashMap::new();
        for &i in examples {
            *counts.entry(self[i]).or_default().entry(value(i).to_bits()).or_default() += 1;
        }
        // The column repeats the classes if each class has a value of its own, and 98% of the rows hold their class's
        // value. That is true of any column if most classes have a single row, so they must repeat.
        let usual = counts.values().filter_map(|counts| counts.iter().map(|(&bits, &count)| (count, bits)).max());
        let (agreeing, values): (Vec<usize>, HashSet<u64>) = usual.unzip();
        let agreeing: usize = agreeing.iter().sum();
        (2..=examples.len() / 2).contains(&counts.len())
            && values.len() == counts.len()
            && 50 * agreeing >= 49 * examples.len()
    }
}
