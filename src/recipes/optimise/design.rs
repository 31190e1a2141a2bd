//! Making up new rows inside a space.

use std::collections::HashSet;

use super::campaign::Campaign;
use super::feasibility::Feasibility;
use super::search::{Row, highest};
use super::space_filling::fill;
use super::{Goal, Outlook, Round, Standing};
use crate::algorithms::acquisition::{Acquisition, Measurements, Response, log_distances, softened, spread_weights};
use crate::algorithms::surrogate::{Points, Prior};
use crate::data::{Column, ColumnKind, Dataset, Region, Rows, Space};
use crate::metrics::ranked;
use crate::notices::{note, warning};
use crate::recipes::progress::as_stage;
use crate::settings::{IGNORE, SPACE};
use crate::train::Observer;
use crate::{Error, Key, Result};

/// The search also looks near this many of each goal's best rows.
const STARTS: usize = 5;
const MOST_PLANNED: usize = 500;
/// A design keeps away from at most this many of the rows at hand.
const MOST_AVOIDED: usize = 2000;
/// The most coordinates of a row, where each level of a category has one.
const MOST_WIDTH: usize = 500;

/// A pick that may well not count does not raise the bar for later picks, so they would repeat it. They lose weight
/// within this distance of it, which is a tenth of a column's range.
const GAMBLE_RADIUS: f64 = 0.35;

/// A space is drawn around the best recipe, so the surrogate expects a peak inside it.
const PRIOR: Prior = Prior { length: 0.6, noise: 0.05 };

/// New rows to measure.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Design {
    /// The data's inputs, with any levels that only the space has.
    pub columns: Vec<Column>,
    /// The rows, in those columns. A date that the space does not name is NaN.
    pub rows: Rows,
    /// For each row, one for each goal and then for each other outcome. It is `None` while too little is known.
    pub outlooks: Vec<Vec<Option<Outlook>>>,
    /// Each row's chance of succeeding and meeting all bounds. The list is empty if no chance was weighed.
    pub chances: Vec<f64>,
    /// Where the campaign stands.
    pub standing: Standing,
    spellings: Vec<Vec<(f64, String)>>,
}

impl Design {
    /// A cell of the new rows as text, spelled as the space spells it if it is one of its levels. `None` if it is
    /// blank.
    pub fn cell(&self, row: usize, column: usize) -> Option<String> {
        let value = self.rows.row(row)[column];
        let own = &self.columns[column];
        let level = self.spellings[column].iter().find(|(level, _)| *level == value);
        // The data's own spelling of a category goes before the space's.
        let level = level.filter(|_| !matches!(own.kind, ColumnKind::Category(_)));
        level.map(|(_, spelling)| spelling.clone()).or_else(|| own.cell(value))
    }
}

/// New rows inside the `space` that promise most for the goals, within the round's bounds. Without a goal, or until each
/// has five labels, they spread over the space. No row repeats another new row or a row of the `data`, so a small space
/// may give fewer than asked.
///
/// Read the data with [`load_for_space`](crate::data::load_for_space). Its unlabeled rows count as under way, unless
/// they outnumber both the finished runs and the new rows. The goals' models are not used.
pub fn design(data: &Dataset, space: &Space, round: Round, observer: &mut Observer) -> Result<Design> {
    let mut campaign = Campaign::new(round, data)?;
    let Some((columns, rows)) = data.table() else {
        return Err(Error::input(format!("{SPACE} is for a table's columns, not for images or texts")));
    };
    let region = &Region::new(space, columns, rows)?;
    if region.width() > MOST_WIDTH {
        let problem = format!("the inputs and their levels number {}, over the limit of {MOST_WIDTH}", region.width());
        return Err(Error::input(format!("{problem}; leave some out with {IGNORE}")));
    }
    let values = (0..rows.len()).flat_map(|i| region.respelled(rows.row(i))).collect();
    let rows = &Rows { columns: rows.columns, values };
    campaign.keep_to(|example| region.allows(rows.row(example)), region.has_bounds());
    let planned = planned(&campaign, rows, round.count);
    let settled = [&planned[..], &campaign.runs()].concat();
    let settled = Vec::from_iter(copy(rows, &settled).into_iter().map(|row| region.as_of_now(row)));
    // The seed is often the same in every round, and the same samples would then be tried each time.
    let key = Key(round.seed).named("design").at(settled.len());
    let has_aim = campaign.can_aim(Goal::has_enough_labels);
    let bench = Bench { region, rows, settled: &settled, planned: planned.len(), key };
    let Batch { mut new, outlooks, chances, chances_to_beat } = if region.width() == 0 {
        bench.fill(&campaign, observer)?
    } else {
        let responses = bench.responses(&campaign)?;
        let points = |examples: &[usize]| bench.points(examples);
        let feasibility = Feasibility::fit(&mut campaign, &responses, (&region.columns, rows), points, key)?;
        // An even design would also cover the places where every run has failed.
        if has_aim || feasibility.is_known() || !campaign.failed.is_empty() {
            bench.search(&campaign, &responses, feasibility, has_aim, observer)?
        } else {
            bench.fill(&campaign, observer)?
        }
    };
    let found = new.len();
    if found == 0 {
        return Err(Error::input("every row of the space is in the data already; widen it, or make its steps finer"));
    } else if found < round.count {
        let plural = if found == 1 { "" } else { "s" };
        warning!("space_exhausted", format!("the space has only {found} row{plural} not in the data yet"));
    }
    new.iter_mut().for_each(|row| region.open_dates.iter().for_each(|&column| row[column] = f64::NAN));
    Ok(Design {
        columns: region.columns.clone(),
        rows: Rows { columns: columns.len(), values: new.concat() },
        outlooks,
        chances,
        standing: Standing::of(&campaign, &chances_to_beat),
        spellings: region.spellings.clone(),
    })
}

fn copy(rows: &Rows, chosen: &[usize]) -> Vec<Row> {
    chosen.iter().map(|&i| rows.row(i).to_vec()).collect()
}

/// The rows without a result, unless they are so many that they must be a catalogue.
fn planned(campaign: &Campaign, rows: &Rows, count: usize) -> Vec<usize> {
    let mut unlabeled = campaign.unmeasured();
    unlabeled.retain(|&i| rows.row(i).iter().any(|cell| !cell.is_nan()));
    match unlabeled.len() {
        0 => {}
        len if len <= campaign.runs().len().max(count).min(MOST_PLANNED) => {
            note!(
                "rows_under_way",
                format!("the {len} rows without a label count as under way, so the new ones keep away from them"),
                "if a run gave no number, write `failed` as its result"
            )
        }
        len => {
            note!(
                "rows_unused",
                format!("the {len} rows without a label play no part"),
                format!("to choose among them, leave out {SPACE}")
            );
            unlabeled.clear();
        }
    }
    unlabeled
}

fn points(region: &Region, rows: &[Row]) -> Points {
    Points::from_iterator(region.width(), rows.len(), rows.iter().flat_map(|row| region.encode(row)))
}

/// The new rows of a round, and what is expected of them.
#[derive(Default)]
struct Batch {
    new: Vec<Row>,
    outlooks: Vec<Vec<Option<Outlook>>>,
    chances: Vec<f64>,
    chances_to_beat: Vec<f64>,
}

/// Where a round's rows are made up.
struct Bench<'a> {
    region: &'a Region,
    /// The rows of the data.
    rows: &'a Rows,
    /// The rows that are under way, of which there are `planned`, and then those that have been run.
    settled: &'a [Row],
    planned: usize,
    key: Key,
}

impl Bench<'_> {
    fn points(&self, examples: &[usize]) -> Points {
        points(self.region, &copy(self.rows, examples))
    }

    fn avoided(&self) -> &[Row] {
        &self.settled[..self.settled.len().min(MOST_AVOIDED)]
    }

    fn fill(&self, campaign: &Campaign, observer: &mut Observer) -> Result<Batch> {
        let Round { count, seed, .. } = campaign.round;
        let new = fill(self.region, self.avoided(), count, Key(seed), &mut as_stage(observer, "designing"))?;
        Ok(Batch { outlooks: vec![vec![None; campaign.measured.len()]; new.len()], new, ..Batch::default() })
    }

    /// A response for each measured quantity that has enough labels.
    fn responses(&self, campaign: &Campaign) -> Result<Vec<Option<Response>>> {
        let fit = |(index, quantity): (usize, &Goal)| {
            let labeled = quantity.data.labeled();
            let fit = || {
                let measurements = Measurements { points: self.points(&labeled), values: quantity.gains(&labeled) };
                quantity.response(&labeled, &measurements, PRIOR, self.key.at(index))
            };
            quantity.has_enough_labels().then(fit).transpose()
        };
        campaign.measured.iter().enumerate().map(fit).collect()
    }

    /// The rows near which the search also looks: each goal's best runs that count, or else each outcome's best runs.
    fn starts(&self, campaign: &Campaign) -> Vec<Row> {
        let counting = campaign.counting();
        let has_best = !counting.is_empty() && !campaign.round.goals.is_empty();
        let best_of = |quantity: &Goal| {
            let mut examples = if has_best { counting.clone() } else { quantity.data.labeled() };
            examples.retain(|&i| quantity.label(i).is_some());
            Vec::from_iter(ranked(&quantity.gains(&examples)).into_iter().take(STARTS).map(|i| examples[i]))
        };
        let quantities = if has_best { campaign.round.goals } else { &campaign.measured };
        copy(self.rows, &Vec::from_iter(quantities.iter().flat_map(best_of)))
    }

    /// Picks by expected improvement, if the round `has_aim` and some run counts. Otherwise the picks are spread over
    /// where runs are likely to count.
    fn search(
        &self,
        campaign: &Campaign,
        responses: &[Option<Response>],
        mut feasibility: Feasibility,
        has_aim: bool,
        observer: &mut Observer,
    ) -> Result<Batch> {
        let region = self.region;
        let Round { goals, count, .. } = campaign.round;
        let objectives = responses[..goals.len()].iter().flatten().filter(|_| has_aim).cloned().collect();
        let at_first = Acquisition::new(objectives, self.points(&campaign.to_beat()), &[]);
        let odds_at_first = feasibility.clone();
        let mut acquisition = at_first.clone();
        let mut gambles = Points::zeros(region.width(), 0);
        let choose =
            |acquisition: &mut Acquisition, feasibility: &mut Feasibility, gambles: &mut Points, row: &[Row]| {
                let point = &points(region, row);
                let counts = feasibility.choose(row, point) && region.allows(&row[0]);
                acquisition.choose(point, &[], counts);
                gambles.extend((!counts).then(|| point.column(0)));
            };
        for row in self.settled[..self.planned].chunks(1) {
            choose(&mut acquisition, &mut feasibility, &mut gambles, row);
        }
        let identity = |row: &Row| Vec::from_iter(region.encode(row).into_iter().map(f64::to_bits));
        let mut taken = HashSet::<Vec<u64>>::from_iter(self.settled.iter().map(identity));
        let mut avoided = points(region, self.avoided());
        let starts = self.starts(campaign);
        let rng = &mut self.key.rng();
        let mut batch = Batch::default();
        for weights in spread_weights(goals.len(), count, rng) {
            let aim = acquisition.aim(&weights);
            let score = |rows: &[Row]| {
                let points = &points(region, rows);
                let promises = aim
                    .as_ref()
                    .map_or_else(|| log_distances(points, &avoided), |aim| acquisition.scores(aim, points, &[]));
                let odds = feasibility.odds(rows, points);
                let from_gambles = log_distances(points, &gambles);
                let score = |i: usize| match taken.contains(&identity(&rows[i])) {
                    true => f64::NEG_INFINITY,
                    false => {
                        softened(promises[i]) + odds[i].log_weight + (from_gambles[i] - GAMBLE_RADIUS.ln()).min(0.0)
                    }
                };
                (0..rows.len()).map(score).collect()
            };
            let Some(row) = highest(region, &starts, score, rng) else { break };
            let row = [row];
            let point = &points(region, &row);
            match feasibility.refuse_the_impossible(&row[0], campaign) {
                Ok(()) => {}
                Err(error) if batch.new.is_empty() => return Err(error),
                Err(_) => break,
            }
            let chance = odds_at_first.odds(&row, point)[0].chance();
            batch.chances.extend(feasibility.is_known().then_some(chance));
            if has_aim || campaign.counting().is_empty() {
                let beats = at_first.aim(&weights).map_or(1.0, |aim| acquisition.chance_to_beat(&aim, point, &[]));
                batch.chances_to_beat.push(beats * feasibility.odds(&row, point)[0].chance());
            }
            choose(&mut acquisition, &mut feasibility, &mut gambles, &row);
            taken.insert(identity(&row[0]));
            avoided.extend([point.column(0)]);
            batch.new.extend(row);
            as_stage(observer, "designing")(batch.new.len(), count)?;
        }
        let outlooks = |row: &[Row]| {
            let of_quantity = |(index, quantity): (usize, &Goal)| {
                let by_formula =
                    feasibility.by_formula(index, &row[0]).map(|values| values.map(|it| quantity.sign() * it));
                let gains = by_formula.or_else(|| Some(responses[index].as_ref()?.predict(&points(region, row))[0]))?;
                Some(outlook(quantity, gains))
            };
            campaign.measured.iter().enumerate().map(of_quantity).collect()
        };
        Ok(Batch { outlooks: batch.new.chunks(1).map(outlooks).collect(), ..batch })
    }
}

/// From the median gain and the ends of its interval. A quantity that was never negative is not predicted to be.
fn outlook(goal: &Goal, gains: [f64; 3]) -> Outlook {
    let is_ever_negative = goal.data.labeled().into_iter().any(|i| goal.label(i).is_some_and(|label| label < 0.0));
    let [prediction, a, b] = gains.map(|gain| (goal.sign() * gain).max(if is_ever_negative { f64::MIN } else { 0.0 }));
    Outlook { prediction, interval: [a.min(b), a.max(b)] }
}
