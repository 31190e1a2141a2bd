//! Fitting the live model to the latest labels. Labels that arrive during a fit are all taken in by the next one.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::ledger::without_limit;
use super::picking::is_fair;
use super::session::{Fit, Session, State};
use crate::data::tags_in;
use crate::recipes::live::{Label, LiveFeatures, LiveModel, Standing, Subject, picks};
use crate::{Key, Result};

/// What a fit needs of the state, so that it can run without the lock.
struct Snapshot {
    features: Arc<LiveFeatures>,
    labels: Vec<Label>,
    /// `None` for a number.
    classes: Option<Vec<String>>,
    subject: Subject,
    /// The examples that are labeled, skipped or shown in a tab. Those in `free` may still be picked.
    seen: Vec<usize>,
    free: Vec<usize>,
}

impl Session {
    /// Refits after every change, until the session stops.
    pub(super) fn keep_fitting(&self) {
        while let Some(state) = self.wait_until(State::is_fitting) {
            let revision = state.revision;
            let snapshot = self.snapshot(&state);
            drop(state);
            let fit = snapshot.map_or(Ok(Fit::default()), |snapshot| snapshot.fit(Key(self.settings.job.options.seed)));
            self.update(|state| {
                let fit = fit.inspect_err(|error| state.trouble = Some(error.to_string())).unwrap_or_default();
                state.fit = Arc::new(Fit { revision, ..fit });
            });
        }
    }

    fn snapshot(&self, state: &State) -> Option<Snapshot> {
        let features = state.features.clone()?;
        let ledger = &state.ledger;
        let classes = (!ledger.takes_numbers()).then(|| ledger.classes.names().to_vec());
        let indices = HashMap::<&str, usize>::from_iter(ledger.classes.names().iter().map(String::as_str).zip(0..));
        // Each different set of tags gets a number, as a class has.
        let sets = Vec::from_iter(BTreeSet::from_iter(ledger.labels().map(|it| it.1).filter(|_| ledger.takes_tags())));
        let tags_of = |label: &&str| {
            Vec::from_iter(tags_in(label).iter().filter_map(|tag| Some(*indices.get(tag.as_str())? as u32)))
        };
        let listed = self.settings.classes.iter().enumerate().filter(|&(position, _)| features.has_name(position));
        let named = HashMap::<_, _>::from_iter(
            listed.filter_map(|(position, (name, _))| Some((ledger.classes.find(name)?, position))),
        );
        let subject = Subject {
            classes: classes.as_ref().map(Vec::len),
            tag_sets: ledger.takes_tags().then(|| sets.iter().map(tags_of).collect()),
            names: classes.iter().flatten().map(|class| named.get(class).copied()).collect(),
        };
        let labels = ledger.labels().filter_map(|(example, label, picked)| {
            let value = match subject.classes {
                // The live model reads `>50` as 50. Only a trained run learns it as a limit.
                None => without_limit(label).parse().ok()?,
                Some(_) if ledger.takes_tags() => sets.binary_search(&label).ok()? as f64,
                Some(_) => *indices.get(label)? as f64,
            };
            Some(Label { example, value, group: self.groups.get(&example).copied(), is_fair: is_fair(picked) })
        });
        let mut is_free = vec![false; self.listing.data.examples.len()];
        self.order.iter().for_each(|&example| is_free[example] = true);
        let closed = ledger.entries.keys().copied().filter(|&example| !ledger.is_open(example));
        closed.chain(state.shown.values().map(|shown| shown.0)).for_each(|example| is_free[example] = false);
        let (free, seen) = features.examples.iter().partition(|&&example| is_free[example]);
        Some(Snapshot { labels: labels.collect(), features, classes, subject, seen, free })
    }
}

impl Snapshot {
    fn fit(self, key: Key) -> Result<Fit> {
        let model = LiveModel::fit(&self.features, &self.labels, self.subject)?;
        let picks = picks(&self.features, model.as_ref(), [&self.seen, &self.free], key)?;
        let standing = model.as_ref().map_or(Ok(None), Standing::of)?;
        Ok(Fit { revision: 0, model, classes: self.classes.unwrap_or_default(), picks, standing })
    }
}
