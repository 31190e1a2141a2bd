//! Shapley values by sampling (Štrumbelj and Kononenko, 2014).
//!
//! A *walk* starts from a background example, and takes over the parts of the real example one by one, in a random
//! order. A part's effect is the mean change of the prediction at its steps. So the effects add up exactly to the
//! prediction less that of the mean background, however few walks there are.

use rand::seq::SliceRandom;

use crate::Key;

/// A background example, with some parts taken from the real one.
pub struct Mix {
    pub background: usize,
    pub is_real: Vec<bool>,
}

pub struct Walks {
    parts: usize,
    /// Each walk's background, and its order of the parts.
    walks: Vec<(usize, Vec<usize>)>,
}

impl Walks {
    /// `count` walks from each of the `backgrounds`. Every second walk reverses the one before it, which shares the
    /// interaction of any two parts exactly. The orders depend only on the sizes.
    pub fn new(parts: usize, backgrounds: usize, count: usize) -> Self {
        let mut order = Vec::from_iter(0..parts);
        let mut rng = Key(0).named("walks").rng();
        let walk = |index: usize| {
            if index.is_multiple_of(2) {
                order.shuffle(&mut rng);
            } else {
                order.reverse();
            }
            (index / count, order.clone())
        };
        Self { parts, walks: (0..backgrounds * count).map(walk).collect() }
    }

    /// The examples to predict. The last step of each walk is the real example, which is left out.
    pub fn mixes(&self) -> impl Iterator<Item = Mix> {
        self.walks.iter().flat_map(|&(background, ref order)| {
            order.iter().scan(vec![false; self.parts], move |is_real, &part| {
                let mix = Mix { background, is_real: is_real.clone() };
                is_real[part] = true;
                Some(mix)
            })
        })
    }

    /// Each part's effect, from the prediction of the `real` example and those of the [`mixes`](Self::mixes).
    pub fn effects(&self, real: f64, of_mixes: &[f64]) -> Vec<f64> {
        let mut effects = vec![0.0; self.parts];
        for ((_, order), before) in self.walks.iter().zip(of_mixes.chunks(self.parts.max(1))) {
            let after = before[1..].iter().chain([&real]);
            for ((&part, before), after) in order.iter().zip(before).zip(after) {
                effects[part] += (after - before) / self.walks.len() as f64;
            }
        }
        effects
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_parts_share_their_interaction_equally_and_an_idle_part_gets_nothing() {
        let predict = |on: &[bool]| 3.0 * f64::from(on[0]) + 4.0 * f64::from(on[1] && on[2]);
        let walks = Walks::new(4, 1, 2);
        let of_mixes = Vec::from_iter(walks.mixes().map(|mix| predict(&mix.is_real)));
        assert_eq!(walks.effects(predict(&[true; 4]), &of_mixes), [3.0, 2.0, 2.0, 0.0]);
    }
}
