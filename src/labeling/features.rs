//! Getting the live model's features: from the cache, or else by computing them.
//!
//! A pretrained encoder may take an hour on a large folder. So it starts on a few examples, and each round takes in
//! four times as many. The encoder's own cache keeps a round from repeating the work of the last.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::session::{Session, Step};
use crate::data::{self, Dataset, Purpose};
use crate::recipes::Options;
use crate::recipes::live::{LiveFeatures, StoredFeatures};
use crate::runtime::{Demand, Runtime};
use crate::{Error, Key, Result, notices};

const FIRST_ROUND: usize = 400;
const GROWTH: usize = 4;
/// Of larger data, the live model knows a random sample.
const MOST_EXAMPLES: usize = 200_000;
const FILE_PREFIX: &str = "live-";
const MOST_CACHED_BYTES: u64 = 1 << 30;

impl Session {
    /// Loads or computes the features. Returns [`Error::Interrupted`] when the session stops or the user asks for
    /// training.
    pub(super) fn prepare_features(self: &Arc<Self>, runtime: &Runtime) -> Result<()> {
        let job = &self.settings.job;
        let total = self.listing.data.examples.len();
        let classes = &self.settings.classes;
        let key = Key(self.listing.fingerprint(total)).named(&job.describe_features());
        // Only an encoder reads the names of the classes.
        let has_encoder = job.pretrained.name.is_some() || job.earlier.is_some();
        let key = if has_encoder { key.named(&format!("{classes:?}")) } else { key };
        let file = format!("{FILE_PREFIX}{:016x}", key.0);
        let cached = runtime.ask(&Demand::CPU, |gpu| gpu.cache().read(&file))?.unwrap_or_default();
        // The last byte says whether the last round was finished.
        let stored =
            cached.split_last().and_then(|(&last, bytes)| Some((StoredFeatures::from_bytes(bytes, total)?, last == 1)));
        drop(cached);
        let mut done = stored.as_ref().map_or(0, |(stored, _)| stored.examples.len());
        if let Some((stored, is_whole)) = stored {
            self.publish(stored, is_whole);
            if is_whole {
                return Ok(());
            }
        }

        let target @ (data, Options { pretrained, from, .. }) = &self.read_examples(runtime)?;
        let (listed, wanted) = self.match_examples(data)?;
        let has_rounds = pretrained.is_some() || from.is_some();
        let demand = &Demand::of_picking(data, pretrained.as_deref(), from.as_deref());
        loop {
            let labeled = self.count_labels();
            let count = if has_rounds { (GROWTH * done).max(labeled + FIRST_ROUND) } else { usize::MAX };
            let examples = &wanted[..count.min(wanted.len())];
            let is_whole = count >= wanted.len();
            let observer = &mut |step: crate::train::Progress| self.note_step(step.stage, step.step, step.steps);
            let mut stored =
                runtime.run(demand, |gpu| StoredFeatures::compute(gpu, target, classes, examples.into(), observer))?;
            stored.examples.iter_mut().for_each(|example| *example = listed[*example]);
            let bytes = [stored.to_bytes(), vec![is_whole.into()]].concat();
            self.publish(stored, is_whole);
            runtime.ask(&Demand::CPU, |gpu| {
                gpu.cache().write(&file, &bytes);
                gpu.cache().trim(FILE_PREFIX, MOST_CACHED_BYTES);
            })?;
            if is_whole {
                return Ok(());
            }
            done = count;
        }
    }

    fn note_step(&self, stage: &str, done: usize, total: usize) -> Result<()> {
        let mut state = self.state();
        state.preparing = Some(Step::new(stage, done, total));
        if state.is_stopping || state.training.step.is_some() { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// The data as training reads it, with its pretrained encoder.
    fn read_examples(self: &Arc<Self>, runtime: &Runtime) -> Result<(Dataset, Options)> {
        let job = &self.settings.job;
        let session = self.clone();
        let progress = data::Progress::new(move |done, total| session.note_step("reading", done, total));
        let read = || runtime.read(job, Purpose::Suggesting, progress);
        // The notes on the data have been printed once. Notes on images and on a download are still to come, so reading
        // is silenced only where there can be none.
        let has_news = !self.listing.is_loaded() || job.pretrained.name.is_some();
        Ok(if has_news { read() } else { notices::collect(read).0 }?.swap_remove(0))
    }

    /// The listing's index of each of the data's examples; and the examples to featurize, the labeled ones first.
    fn match_examples(&self, data: &Dataset) -> Result<(Vec<usize>, Vec<usize>)> {
        let own = &self.listing.data;
        let count = data.examples.len();
        let listed = if self.listing.is_loaded() {
            (count == own.examples.len()).then(|| Vec::from_iter(0..count))
        } else {
            let indices = HashMap::<String, usize>::from_iter((0..own.examples.len()).map(|i| (own.origin.id(i), i)));
            (0..count).map(|i| indices.get(&data.origin.id(i)).copied()).collect()
        };
        let listed = listed.ok_or_else(|| Error::input("the data changed while it was being read; start again"))?;
        let in_data = HashMap::<usize, usize>::from_iter(listed.iter().copied().zip(0..));
        let mut state = self.state();
        state.unreadable = (0..own.examples.len()).filter(|example| !in_data.contains_key(example)).collect();
        let labeled = state.ledger.labels().map(|it| it.0);
        let others = self.order.iter().copied().filter(|&example| state.ledger.label(example).is_none());
        let wanted = labeled.chain(others).filter_map(|example| in_data.get(&example).copied());
        Ok((listed, wanted.take(MOST_EXAMPLES).collect()))
    }

    fn publish(&self, stored: StoredFeatures, is_whole: bool) {
        let total = self.listing.data.examples.len();
        let features = LiveFeatures::new(stored, total);
        // The cache does not list the unreadable files, but they are the files without features.
        let covers_files = is_whole && !self.listing.is_loaded() && features.examples.len() < MOST_EXAMPLES;
        let lacking = HashSet::<usize>::from_iter((0..total).filter(|&example| covers_files && !features.has(example)));
        self.update(|state| {
            state.unreadable.extend(lacking);
            state.features = Some(features.into());
            state.revision += 1;
        });
    }
}
