//! The chance that a new row succeeds and meets the bounds on its outcomes.

use super::campaign::Campaign;
use super::search::Row;
use crate::algorithms::acquisition::{Odds, REACH, Response, Success};
use crate::algorithms::improvement::log_chance_between;
use crate::algorithms::slips::Normal;
use crate::algorithms::surrogate::Points;
use crate::data::{Bounds, Column, Formula, Rows, mean_and_std};
use crate::{Key, Result};

/// A formula takes the place of the surrogate if it is the better of the two, and its error is at most this share of
/// the outcome's standard deviation.
const EXACT: f64 = 0.05;
/// Where a formula gives an outcome, a broken bound is a mistake and no gamble. So picks keep this many standard
/// deviations of its error away from the bound.
const MARGIN: f64 = 2.0;
/// A bound is out of reach if the best row misses it by this many standard deviations of such a formula's error.
const OUT_OF_REACH: f64 = 6.0;

#[derive(Clone)]
enum Predictor {
    /// It predicts gains, which are the values times this sign.
    Surrogate(Box<Response>, f64),
    Formula(Formula),
}

#[derive(Clone)]
struct Bounded {
    /// The indices of the campaign's limit, and of its quantity.
    limit: usize,
    quantity: usize,
    bounds: Bounds,
    predictor: Predictor,
}

#[derive(Clone)]
pub(super) struct Feasibility {
    outcomes: Vec<Bounded>,
    success: Option<Success>,
}

impl Feasibility {
    /// `responses` has an entry for each measured quantity, and `points` gives the points of some examples. Where a
    /// formula gives an outcome, it also decides for the `campaign` whether the runs that leave it blank meet its bounds.
    pub fn fit(
        campaign: &mut Campaign,
        responses: &[Option<Response>],
        table @ (columns, rows): (&[Column], &Rows),
        points: impl Fn(&[usize]) -> Points,
        key: Key,
    ) -> Result<Self> {
        let mut outcomes = Vec::new();
        for (index, limit) in campaign.limits.iter_mut().enumerate() {
            let Some(response) = &responses[limit.quantity] else { continue };
            let values = Vec::from_iter(limit.values.iter().map(|value| value.unwrap_or(f64::NAN)));
            let (_, std) = mean_and_std(&Vec::from_iter(limit.values.iter().flatten().copied()));
            let formula = Formula::best(table, &Vec::from_iter(0..columns.len()), &values);
            let predictor = match formula.filter(|formula| formula.error <= EXACT.min(response.error / std)) {
                Some(formula) => {
                    for (example, value) in limit.values.iter_mut().enumerate() {
                        value.get_or_insert_with(|| formula.predict(rows.row(example))[0]);
                    }
                    Predictor::Formula(formula)
                }
                None => Predictor::Surrogate(response.clone().into(), campaign.measured[limit.quantity].sign()),
            };
            outcomes.push(Bounded {
                limit: index,
                quantity: limit.quantity,
                bounds: limit.requirement.bounds,
                predictor,
            });
        }
        Ok(Self { outcomes, success: campaign.success(points, key)? })
    }

    /// Whether anything is known that makes one row likelier to count than another.
    pub fn is_known(&self) -> bool {
        !self.outcomes.is_empty() || self.success.is_some()
    }

    /// The odds of some `rows`, which have these `points`.
    pub fn odds(&self, rows: &[Row], points: &Points) -> Vec<Odds> {
        let mut all = Odds::of_success(self.success.as_ref(), points);
        for Bounded { bounds, predictor, .. } in &self.outcomes {
            match predictor {
                Predictor::Surrogate(response, sign) => {
                    let Bounds { min, max } = if *sign < 0.0 { bounds.negated() } else { *bounds };
                    let log_chances = response.log_chances(points, [min, max]);
                    // A recipe that meets the bound only by the luck of its measurement is worth nothing.
                    for (odds, [of_measurement, of_truth]) in all.iter_mut().zip(log_chances) {
                        odds.add_bound(of_measurement, of_measurement.min(of_truth));
                    }
                }
                Predictor::Formula(formula) => {
                    for (odds, row) in all.iter_mut().zip(rows) {
                        let [mean, std] = formula.predict(row);
                        let margin = (MARGIN * std).min((bounds.max - bounds.min) / 4.0);
                        let [log_chance, log_weight] = [0.0, margin].map(|margin| {
                            log_chance_between(Normal { mean, std }, [bounds.min + margin, bounds.max - margin])
                        });
                        odds.add_bound(log_chance, log_weight);
                    }
                }
            }
        }
        all
    }

    /// Takes a single row as chosen, so that later picks do not repeat its gambles. Returns whether it can be expected
    /// to succeed and to meet the bounds.
    pub fn choose(&mut self, row: &[Row], point: &Points) -> bool {
        let is_within = self.odds(row, point)[0].favour_bounds();
        for outcome in &mut self.outcomes {
            if let Predictor::Surrogate(response, _) = &mut outcome.predictor {
                response.expect(point);
            }
        }
        self.success.as_mut().is_none_or(|success| success.hedge(point)) && is_within
    }

    fn formulas(&self) -> impl Iterator<Item = (&Bounded, &Formula)> {
        self.outcomes.iter().filter_map(|outcome| match &outcome.predictor {
            Predictor::Formula(formula) => Some((outcome, formula)),
            Predictor::Surrogate(..) => None,
        })
    }

    /// A row's value of a `quantity` and the ends of its interval, if a formula gives it.
    pub fn by_formula(&self, quantity: usize, row: &[f64]) -> Option<[f64; 3]> {
        let [mean, std] = self.formulas().find(|(outcome, _)| outcome.quantity == quantity)?.1.predict(row);
        Some([0.0, -REACH, REACH].map(|reach| mean + reach * std))
    }

    /// Fails if a formula shows that even the `best` row of the search breaks a bound.
    pub fn refuse_the_impossible(&self, best: &[f64], campaign: &Campaign) -> Result<()> {
        for (&Bounded { limit, bounds, .. }, formula) in self.formulas() {
            let [mean, std] = formula.predict(best);
            if (bounds.min - mean).max(mean - bounds.max) > OUT_OF_REACH * std {
                return Err(campaign.limits[limit].out_of_reach(mean));
            }
        }
        Ok(())
    }
}
