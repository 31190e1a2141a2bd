//! Which examples a training step sees.

use rand::seq::SliceRandom;

use crate::Key;

/// How many examples of each kind an objective wants in a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BatchSize {
    /// Labeled examples.
    pub labeled: usize,
    /// Unlabeled examples.
    pub unlabeled: usize,
}

/// The examples of one step.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Batch {
    /// Indices into the data set: the labeled examples, then the unlabeled ones.
    pub examples: Vec<usize>,
    /// For each labeled example of this batch, its index in the list of all labeled examples.
    pub labeled: Vec<usize>,
    /// The label indices of the whole batch, across ranks.
    pub labeled_of_all: Vec<usize>,
}

/// The part of each batch that one of several processes takes: every `ranks`th example, starting at `rank`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Share {
    /// This process's number, counted from 0.
    pub rank: usize,
    /// How many processes there are.
    pub ranks: usize,
}

impl Share {
    /// The whole batch, for a process that trains alone.
    pub const WHOLE: Self = Self { rank: 0, ranks: 1 };

    /// Where this share's `index`th example lies in the whole batch.
    pub(crate) fn place(self, index: usize) -> usize {
        index * self.ranks + self.rank
    }
}

/// Draws batches in shuffled epochs. A batch depends only on the key and the step's number, so training can resume at
/// any step. It never holds an example twice, and so is smaller than asked for if there are too few.
pub struct Sampler {
    labeled: Vec<usize>,
    /// The indices into `labeled` that batches are drawn from.
    in_use: Vec<usize>,
    unlabeled: Vec<usize>,
    /// One shuffler for the labeled and one for the unlabeled examples.
    shufflers: [Shuffler; 2],
}

impl Sampler {
    /// A sampler over the given indices into a data set.
    pub fn new(labeled: Vec<usize>, unlabeled: Vec<usize>, key: Key) -> Self {
        let shufflers = ["labeled", "unlabeled"].map(|it| Shuffler { key: key.named(it), epoch: None, order: vec![] });
        Self { in_use: (0..labeled.len()).collect(), labeled, unlabeled, shufflers }
    }

    /// From now on, draws only the labeled examples with these indices in the list of labeled examples.
    pub(crate) fn deal_only(&mut self, places: Vec<usize>) {
        self.in_use = places;
        self.shufflers[0].epoch = None;
    }

    /// The batch of a step.
    pub fn batch(&mut self, step: usize, size: BatchSize) -> Batch {
        self.share(step, size, Share::WHOLE)
    }

    /// One rank's share of a step's batch. The numbers of labeled and of unlabeled examples are each rounded up to a
    /// multiple of the ranks, so that all shares have the same size and weigh alike in the mean gradient.
    pub(crate) fn share(&mut self, step: usize, size: BatchSize, share: Share) -> Batch {
        let all = self.shufflers[0].draw_for_ranks(self.in_use.len(), size.labeled, step, share.ranks);
        let labeled_of_all: Vec<_> = all.into_iter().map(|i| self.in_use[i]).collect();
        let unlabeled = self.shufflers[1].draw_for_ranks(self.unlabeled.len(), size.unlabeled, step, share.ranks);
        let own = |all: &[usize]| Vec::from_iter(all.iter().copied().skip(share.rank).step_by(share.ranks));
        let labeled = own(&labeled_of_all);
        let unlabeled = own(&unlabeled);
        let examples = labeled.iter().map(|&i| self.labeled[i]).chain(unlabeled.iter().map(|&i| self.unlabeled[i]));
        Batch { examples: examples.collect(), labeled, labeled_of_all }
    }
}

/// Draws indices from a random order that is renewed in each epoch.
struct Shuffler {
    key: Key,
    /// The epoch that `order` was shuffled for.
    epoch: Option<usize>,
    order: Vec<usize>,
}

impl Shuffler {
    fn draw_for_ranks(&mut self, len: usize, count: usize, step: usize, ranks: usize) -> Vec<usize> {
        let drawn = self.draw(len, count.min(len).next_multiple_of(ranks), step);
        // If there are too few examples to give every rank as many, some are used twice. The shift changes which ones
        // from step to step.
        let shift = if drawn.len().is_multiple_of(ranks) { 0 } else { step };
        (0..drawn.len().next_multiple_of(ranks)).map(|place| drawn[(place + shift) % drawn.len()]).collect()
    }

    fn draw(&mut self, len: usize, count: usize, step: usize) -> Vec<usize> {
        if count >= len || count == 0 {
            return (0..len.min(count)).collect();
        }
        // The examples left over after an epoch's last full batch are skipped in that epoch.
        let batches_per_epoch = len / count;
        let epoch = step / batches_per_epoch;
        if self.epoch.replace(epoch) != Some(epoch) {
            self.order = (0..len).collect();
            self.order.shuffle(&mut self.key.at(epoch).rng());
        }
        self.order[step % batches_per_epoch * count..][..count].to_vec()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_epoch_deals_each_example_once_and_any_step_can_be_repeated() {
        let sampler = || Sampler::new(vec![1, 3, 5, 7, 9, 11], vec![0, 2], Key(4));
        let size = BatchSize { labeled: 2, unlabeled: 5 };
        let mut running = sampler();
        let batches: Vec<_> = (0..9).map(|step| running.batch(step, size)).collect();
        let mut epoch: Vec<_> = batches[3..6].iter().flat_map(|batch| batch.examples[..2].to_vec()).collect();
        epoch.sort_unstable();
        assert_eq!(epoch, [1, 3, 5, 7, 9, 11]);
        assert_eq!(batches[7].examples[2..], [0, 2]);
        assert_eq!(sampler().batch(7, size), batches[7]);
    }

    #[test]
    fn shares_are_of_one_size_and_together_make_the_batch() {
        let mut sampler = Sampler::new(vec![0, 1], (2..20).collect(), Key(4));
        let whole = sampler.batch(5, BatchSize { labeled: 2, unlabeled: 6 }).examples;
        let size = BatchSize { labeled: 4, unlabeled: 5 };
        let shares = [0, 1, 2].map(|rank| sampler.share(5, size, Share { rank, ranks: 3 }).examples);
        assert_eq!(shares, [[1, whole[2], whole[5]], [0, whole[3], whole[6]], [1, whole[4], whole[7]]]);
    }
}
