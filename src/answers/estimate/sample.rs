//! Which labels are a random sample of the data.

use super::likeness::plain_difference;
use super::survey::{Known, Survey, clusters, count_of};
use crate::data::Pick;
use crate::notices::{note, warning};

/// With fewer labels, a mean is far from normally distributed, and a sample that is not random cannot be told.
const FEWEST_LABELS: usize = 20;
/// The fewest independent observations that an interval is made from.
pub(super) const FEWEST_CLUSTERS: usize = 5;
/// A refusal advises a sample of this size, as the fewest labels give a very wide interval.
const ADVISED_LABELS: usize = 100;

/// Why there is no estimate.
pub(crate) struct Shortfall {
    pub finding: String,
    /// How many more examples to draw at random and label, if that would help.
    pub wanted: Option<usize>,
}

impl Survey<'_> {
    /// The labels that were drawn at random, and those that came with the data unless they are plainly not random. If
    /// every example has a label, it does not matter how they were picked.
    pub(super) fn sample(&self) -> Result<Vec<&Known>, Shortfall> {
        let unlabeled = self.examples.len() - self.labels.len();
        if self.labels.iter().any(|label| label.values.is_empty()) {
            let finding =
                "some labels are only limits, like >50, so no mean follows from them; give their values".into();
            return Err(Shortfall { finding, wanted: None });
        } else if let failed @ 1.. = self.data.origin.failed.len() {
            let finding = format!(
                "{failed} runs have failed and have no number, so no mean over all rows follows; give them one, such as 0"
            );
            return Err(Shortfall { finding, wanted: None });
        } else if unlabeled == 0 {
            return Ok(self.labels.iter().collect());
        }
        let picked = |pick: Pick| Vec::from_iter(self.labels.iter().filter(|label| label.pick == pick));
        let given = picked(Pick::Given);
        let mut sample = picked(Pick::Drawn);
        let doubt = match given.len() {
            0 => None,
            1..FEWEST_LABELS => Some("they are too few to check".into()),
            _ => plain_difference(self, &given),
        };
        let unused = doubt.map(|doubt| {
            format!("the {} labels that came with the data are no known random sample ({doubt})", given.len())
        });
        if unused.is_none() {
            sample.extend(&given);
        }
        let groups = count_of(&clusters(&sample));
        if sample.len() >= FEWEST_LABELS && groups >= FEWEST_CLUSTERS {
            match unused {
                Some(unused) => warning!("labels_not_random", format!("{unused}, so only those that were drawn count")),
                None if given.is_empty() => {}
                None => note!(
                    "labels_taken_as_random",
                    format!("the {} labels that came with the data are taken as a random sample", given.len()),
                    "if they were picked in any other way, the intervals do not hold"
                ),
            }
            return Ok(sample);
        }
        let need = format!("an estimate needs {FEWEST_LABELS} random labels");
        let finding = match unused {
            _ if sample.len() >= FEWEST_LABELS => {
                format!("an estimate needs labels from {FEWEST_CLUSTERS} groups, and these are from {groups}")
            }
            Some(unused) if given.len() >= FEWEST_LABELS => format!("{need}, and {unused}"),
            _ if picked(Pick::Chosen).is_empty() => format!("{need}, and there are only {} labels", self.labels.len()),
            _ => format!(
                "{need}, and {} of the {} labels were chosen, not drawn",
                picked(Pick::Chosen).len(),
                self.labels.len()
            ),
        };
        let wanted = ADVISED_LABELS.saturating_sub(sample.len()).max(FEWEST_LABELS).min(unlabeled);
        Err(Shortfall { finding, wanted: Some(wanted) })
    }
}
