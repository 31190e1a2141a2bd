//! What the live model learns, and what it expects before any label.

use nalgebra::DMatrix;

use super::LiveFeatures;
use crate::algorithms::prototypes::trust_in_names;
use crate::algorithms::soft_labels::softmax;

/// Turns the likeness of an example to the names of the classes into their shares.
const NAME_TEMPERATURE: f32 = 0.08;

#[derive(Clone, Copy)]
pub struct Label {
    pub example: usize,
    /// A number, or the index of a class or of a set of tags.
    pub value: f64,
    pub group: Option<u32>,
    /// Whether its example was picked without regard to the model, so that a score on it tells of new examples.
    pub is_fair: bool,
}

#[derive(Default)]
pub struct Subject {
    /// How many classes or tags there are, or `None` for a number.
    pub classes: Option<usize>,
    /// For tags, each different set of them. A label's value is then a position here.
    pub tag_sets: Option<Vec<Vec<u32>>>,
    /// For each class, the position of its name among the features' names, if it has one there.
    pub names: Vec<Option<usize>>,
}

impl Subject {
    pub(super) fn has_names(&self) -> bool {
        self.names.iter().flatten().count() > 1
    }

    /// The tags of the label with this `value`.
    pub(super) fn tags(&self, value: f64) -> Option<&[u32]> {
        Some(&self.tag_sets.as_ref()?[value as usize])
    }

    /// Whether the label with this `value` has a class or tag.
    pub(super) fn has(&self, value: f64, class: usize) -> bool {
        self.tags(value).map_or(value == class as f64, |tags| tags.contains(&(class as u32)))
    }

    /// How far the `labels` bear the names of the classes out, from 0 to 1.
    pub(super) fn trust_in_names(&self, features: &LiveFeatures, labels: &[Label]) -> f64 {
        if !self.has_names() {
            return 0.0;
        }
        // Each tag of a label tests the names once.
        let classes = self.names.len();
        let pairs = labels.iter().flat_map(|label| {
            (0..classes).filter(|&class| self.has(label.value, class)).map(|class| (label.example, class))
        });
        let (examples, truths): (Vec<_>, Vec<_>) = pairs.unzip();
        let one_hot = DMatrix::from_fn(classes, truths.len(), |class, pair| f32::from(truths[pair] == class));
        trust_in_names(&features.likeness(&self.names, &examples), &one_hot).into()
    }

    /// The outputs for the `examples` that the names alone suggest, with a column for each.
    pub(super) fn expected(&self, features: &LiveFeatures, trust: f64, examples: &[usize]) -> DMatrix<f64> {
        match trust > 0.0 {
            true => softmax(&features.likeness(&self.names, examples), NAME_TEMPERATURE).cast::<f64>() * trust,
            false => DMatrix::zeros(self.classes.unwrap_or(1), examples.len()),
        }
    }
}
