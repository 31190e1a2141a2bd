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
    /// Each labeled example's place among all labeled examples.
    pub labeled: Vec<usize>,
    /// The same for all ranks' shares together.
    pub labeled_of_all: Vec<usize>,
}

/// One of several processes' part of each batch: every `ranks`th example, from `rank` on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Share {
    /// Counted from 0.
    pub rank: usize,
    /// How many processes there are.
    pub ranks: usize,
}

impl Share {
    /// That of a process alone.
    pub const WHOLE: Self = Self { rank: 0, ranks: 1 };

    /// Where its `index`th example lies in the whole batch.
    pub(crate) fn place(self, index: usize) -> usize {
        index * self.ranks + self.rank
    }
}

/// Deals examples in shuffled epochs. A batch follows from the key and the step's number alone, and never holds
/// an example twice, so it is smaller than asked where there are too few.
pub struct Sampler {
    labeled: Vec<usize>,
    /// The places among `labeled` that are dealt.
    dealt: Vec<usize>,
    unlabeled: Vec<usize>,
    decks: [Deck; 2],
}

impl Sampler {
    /// A sampler over the given indices into a data set.
    pub fn new(labeled: Vec<usize>, unlabeled: Vec<usize>, key: Key) -> Self {
        let deck = |purpose| Deck { key: key.named(purpose), epoch: None, order: Vec::new() };
        Self { dealt: (0..labeled.len()).collect(), labeled, unlabeled, decks: [deck("labeled"), deck("unlabeled")] }
    }

    /// From now on, deals only the labeled examples at these places.
    pub(crate) fn deal_only(&mut self, places: Vec<usize>) {
        (self.dealt, self.decks[0].epoch) = (places, None);
    }

    /// The batch of a step.
    pub fn batch(&mut self, step: usize, size: BatchSize) -> Batch {
        self.share(step, size, Share::WHOLE)
    }

    /// A share of it. Each kind of example is rounded up to a multiple of the ranks, so that all shares weigh alike.
    pub(crate) fn share(&mut self, step: usize, size: BatchSize, share: Share) -> Batch {
        let all = self.decks[0].deal_evenly(self.dealt.len(), size.labeled, step, share.ranks);
        let labeled_of_all: Vec<_> = all.into_iter().map(|i| self.dealt[i]).collect();
        let unlabeled = self.decks[1].deal_evenly(self.unlabeled.len(), size.unlabeled, step, share.ranks);
        let own = |all: &[usize]| Vec::from_iter(all.iter().copied().skip(share.rank).step_by(share.ranks));
        let (labeled, unlabeled) = (own(&labeled_of_all), own(&unlabeled));
        let examples = labeled.iter().map(|&i| self.labeled[i]).chain(unlabeled.iter().map(|&i| self.unlabeled[i]));
        Batch { examples: examples.collect(), labeled, labeled_of_all }
    }
}

struct Deck {
    key: Key,
    epoch: Option<usize>,
    order: Vec<usize>,
}

impl Deck {
    fn deal_evenly(&mut self, len: usize, count: usize, step: usize, ranks: usize) -> Vec<usize> {
        let hand = self.deal(len, count.min(len).next_multiple_of(ranks), step);
        // Where there are too few to go around, they take turns at being used twice.
        let shift = if hand.len().is_multiple_of(ranks) { 0 } else { step };
        (0..hand.len().next_multiple_of(ranks)).map(|place| hand[(place + shift) % hand.len()]).collect()
    }

    fn deal(&mut self, len: usize, count: usize, step: usize) -> Vec<usize> {
        if count >= len || count == 0 {
            return (0..len.min(count)).collect();
        }
        // The few examples left over at the end of an epoch wait for the next shuffle.
        let hands = len / count;
        if self.epoch.replace(step / hands) != Some(step / hands) {
            self.order = (0..len).collect();
            self.order.shuffle(&mut self.key.at(step / hands).rng());
        }
        self.order[step % hands * count..][..count].to_vec()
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
