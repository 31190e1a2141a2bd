//! Which example a tab gets next: usually the live model's pick, and now and then a random one to score that model on.

use std::time::{Duration, Instant};

use super::ledger::{Edit, Ledger, Picked};
use super::session::{Session, State};
use crate::Result;

/// One pick in `RANDOM_EVERY` is random, until there are `ENOUGH_FAIR` unbiased labels to score on.
const RANDOM_EVERY: usize = 5;
const ENOUGH_FAIR: usize = 300;
/// How long the example that a tab shows is withheld from other tabs.
const RESERVED_FOR: Duration = Duration::from_secs(600);
const MOST_TABS: usize = 100;
/// The page loads the pictures of this many of the likely next examples ahead.
const UPCOMING: usize = 2;

/// Whether a label's example was picked without regard to the model.
pub fn is_fair(picked: Picked) -> bool {
    matches!(picked, Picked::Given | Picked::Random)
}

/// What came of an edit.
#[derive(Default)]
pub struct Edited {
    /// The examples whose labels have changed, or the position of a class that was to be added.
    pub changed: Vec<usize>,
    /// After a merge, the label of each of those examples before and after it, so that the page can undo it.
    pub merged: Vec<[Option<String>; 2]>,
    pub next: Option<usize>,
}

impl Session {
    /// Saves an edit. If it came from the `tab` that labels one example after another, this also gives that tab its next
    /// example, so that the following fit does not pick that example again.
    pub fn edit(&self, mut edit: Edit, tab: Option<&str>) -> Result<Edited> {
        self.update(|state| {
            if let Edit::Label { changes } = &mut edit {
                // The page does not know which of its examples were random.
                let random = changes.iter_mut().filter(|change| state.random.contains(&change.example));
                random.filter(|it| it.picked == Some(Picked::Model)).for_each(|it| it.picked = Some(Picked::Random));
            }
            let before = matches!(edit, Edit::MergeClass { .. }).then(|| state.ledger.clone());
            let changed = self.save(state, edit)?;
            let both =
                |before: &Ledger, example: usize| [before, &state.ledger].map(|it| it.label(example).map(String::from));
            let merged =
                before.iter().flat_map(|before| changed.iter().map(|&example| both(before, example))).collect();
            Ok(Edited { changed, merged, next: tab.and_then(|tab| self.hand_out(state, tab)) })
        })
    }

    /// The example that a tab should show. A tab keeps its current example until that is labeled or skipped.
    pub fn next_for(&self, tab: &str) -> Option<usize> {
        self.hand_out(&mut self.state(), tab)
    }

    fn hand_out(&self, state: &mut State, tab: &str) -> Option<usize> {
        let own = state.shown.remove(tab).map(|(example, _)| example).filter(|&example| state.is_open(example));
        let is_crowded = state.shown.len() >= MOST_TABS;
        state.shown.retain(|_, (_, since)| since.elapsed() < RESERVED_FOR && !is_crowded);
        let of_model = chosen(state).next().filter(|_| !is_random_due(state));
        let example = own.or(of_model).or_else(|| self.draw_random(state));
        // A tab that was closed may still hold the last examples.
        let example = example.or_else(|| self.order.iter().copied().find(|&example| state.is_open(example)))?;
        state.shown.insert(tab.into(), (example, Instant::now()));
        Some(example)
    }

    /// The random sample is the start of the session's order. An example there that was labeled for another reason
    /// belongs to it too. Otherwise the sample would be biased, since it would lack the hard examples that the model
    /// has asked for.
    fn draw_random(&self, state: &mut State) -> Option<usize> {
        let position = self.order.iter().position(|&example| is_free(state, example))?;
        for example in &self.order[..position] {
            let entry = state.ledger.entries.get_mut(example).filter(|it| it.label.is_some() && !is_fair(it.picked));
            entry.into_iter().for_each(|entry| entry.picked = Picked::Random);
        }
        state.random.insert(self.order[position]);
        Some(self.order[position])
    }

    pub(super) fn upcoming(&self, state: &State) -> Vec<usize> {
        let random = self.order.iter().copied().find(|&example| is_free(state, example));
        chosen(state).take(UPCOMING).chain(random).collect()
    }
}

fn is_free(state: &State, example: usize) -> bool {
    state.is_open(example) && state.shown.values().all(|&(shown, _)| shown != example)
}

fn chosen(state: &State) -> impl Iterator<Item = usize> {
    state.fit.picks.iter().copied().filter(|&example| is_free(state, example))
}

fn is_random_due(state: &State) -> bool {
    let count = |wanted: Picked| state.ledger.labels().filter(|it| it.2 == wanted).count();
    let random = count(Picked::Random);
    random + count(Picked::Given) < ENOUGH_FAIR && RANDOM_EVERY * (random + 1) <= random + count(Picked::Model) + 1
}
