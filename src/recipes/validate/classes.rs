//! From the scores of held-out examples to a temperature and a held-out accuracy.

use crate::data::Dataset;
use crate::metrics::{HeldOut, Temperature, accuracy_error, fit_temperature, mean_with_error, ranked};
use crate::model::{Calibration, Outputs};
use crate::recipes::validate::Folds;

pub(crate) struct HeldOutClasses<'a> {
    pub folds: &'a Folds,
    /// The class of each labeled example.
    pub classes: &'a [u32],
    /// Its scores, from the fold that held it out.
    pub scores: &'a Outputs,
}

impl HeldOutClasses<'_> {
    pub fn calibration(&self, prior: Temperature) -> Calibration {
        Calibration::Classification { temperature: self.temperature(prior) }
    }

    pub fn temperature(&self, prior: Temperature) -> f64 {
        let places = self.folds.scored();
        let scored: Vec<_> = places.iter().map(|&place| (self.scores.of(place), self.classes[place])).collect();
        // Classes too rare to hold out are the likeliest mistakes, so without them the fit may only add doubt.
        let least = if self.scored_counts().contains(&0) { prior.usual } else { 0.0 };
        fit_temperature(&scored, prior).max(least)
    }

    /// None where a single class was held out, which would flatter.
    pub fn score(&self) -> Option<HeldOut> {
        let places = self.folds.scored();
        places.iter().find(|&&place| self.classes[place] != self.classes[places[0]])?;
        let clusters: Vec<_> = places.iter().map(|&place| self.folds.unit_of[place]).collect();
        let hit = |&place: &usize| f64::from(ranked(self.scores.of(place))[0] == self.classes[place] as usize);
        let (score, error) = mean_with_error(&places.iter().map(hit).collect::<Vec<_>>(), &clusters);
        let n = places.len() as f64;
        let standard_error = error.max(accuracy_error(score, n));
        let baseline = self.scored_counts().into_iter().max()? as f64 / n;
        Some(HeldOut { metric: "accuracy", score, standard_error, baseline, n: places.len() })
    }

    fn scored_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.scores.of(0).len()];
        self.folds.scored().into_iter().for_each(|place| counts[self.classes[place] as usize] += 1);
        counts
    }
}

/// Names the classes of which no fold holds out an example.
pub(crate) fn warn_of_rare_classes(data: &Dataset, classes: &[u32], folds: &Folds) {
    let names = data.schema.classes.as_deref().unwrap_or_default();
    let mut held_out = vec![false; names.len()];
    classes.iter().zip(&folds.held_by).for_each(|(&class, fold)| held_out[class as usize] |= fold.is_some());
    let rare: Vec<_> = names.iter().zip(held_out).filter(|(_, held_out)| !held_out).map(|(name, _)| name).collect();
    if !rare.is_empty() {
        let more = if rare.len() > 10 { format!(" and {} more", rare.len() - 10) } else { String::new() };
        log::warn!(
            "too few labels to hold one out, so trained on but not scored: {:?}{more}",
            &rare[..rare.len().min(10)]
        );
    }
}
