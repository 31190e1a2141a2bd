//! Making up new rows inside a space.

use std::collections::HashSet;

use super::round::REACH;
use super::search::{Row, highest};
use super::space_filling::fill;
use super::{Goal, Outlook, Round};
use crate::algorithms::acquisition::{Acquisition, Measurements, spread_weights};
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
    /// For each row, one for each goal. They are empty in a round that only explores.
    pub outlooks: Vec<Vec<Outlook>>,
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

/// New rows inside the `space` that promise most for the goals. Without a goal, or until each has five labels, they
/// fill the space evenly. No row repeats another new row or a row of the `data`, so a small space may give fewer than
/// asked.
///
/// Read the data with [`load_for_space`](crate::data::load_for_space). Its unlabeled rows count as under way, unless
/// they outnumber both the labeled rows and the new ones. The goals' models are not used.
pub fn design(data: &Dataset, space: &Space, round: Round, observer: &mut Observer) -> Result<Design> {
    round.check(data)?;
    let Some((columns, rows)) = data.table() else {
        return Err(Error::input(format!("{SPACE} is for a table's columns, not for images or texts")));
    };
    let region = &Region::new(space, columns, rows)?;
    if region.width() > MOST_WIDTH {
        let problem = format!("the inputs and their levels number {}, over the limit of {MOST_WIDTH}", region.width());
        return Err(Error::input(format!("{problem}; leave some out with {IGNORE}")));
    }
    let lead = round.goals.iter().map(|goal| goal.data).min_by_key(|data| data.labeled().len()).unwrap_or(data);
    let [labeled, planned] = [lead.labeled(), planned(lead, rows, round.count)]
        .map(|all| Vec::from_iter(copy(rows, &all).into_iter().map(|row| region.as_of_now(row))));
    let settled = [&planned[..], &labeled].concat();
    let lacking = round.goals.iter().find(|goal| !goal.has_enough_labels());
    lacking.inspect(|goal| goal.note_too_few_labels());
    let (mut new, outlooks) = if round.goals.is_empty() || lacking.is_some() || region.width() == 0 {
        let avoided = &settled[..settled.len().min(MOST_AVOIDED)];
        let new = fill(region, avoided, round.count, Key(round.seed), &mut as_stage(observer, "designing"))?;
        let outlooks = vec![Vec::new(); new.len()];
        (new, outlooks)
    } else {
        promising(region, rows, [&settled, &planned], round, observer)?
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
        spellings: region.spellings.clone(),
    })
}

fn copy(rows: &Rows, chosen: &[usize]) -> Vec<Row> {
    chosen.iter().map(|&i| rows.row(i).to_vec()).collect()
}

/// The unlabeled rows, unless they are so many that they must be a catalogue.
fn planned(data: &Dataset, rows: &Rows, count: usize) -> Vec<usize> {
    let mut unlabeled = data.unlabeled();
    unlabeled.retain(|&i| rows.row(i).iter().any(|cell| !cell.is_nan()));
    match unlabeled.len() {
        0 => {}
        len if len <= data.labeled().len().max(count).min(MOST_PLANNED) => {
            note!(
                "rows_under_way",
                format!("the {len} rows without a label count as under way, so the new ones keep away from them")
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

fn promising(
    region: &Region,
    rows: &Rows,
    [settled, planned]: [&[Row]; 2],
    Round { goals, count, seed, .. }: Round,
    observer: &mut Observer,
) -> Result<(Vec<Row>, Vec<Vec<Outlook>>)> {
    let mut measurements = Vec::new();
    let mut starts = Vec::new();
    for goal in goals {
        let labeled = goal.data.labeled();
        let own = copy(rows, &labeled);
        let values = goal.gains(&labeled);
        starts.extend(ranked(&values).into_iter().take(STARTS).map(|i| own[i].clone()));
        measurements.push(Measurements { points: points(region, &own), values });
    }
    // The seed is often the same in every round, and the same samples would then be tried each time.
    let key = Key(seed).named("design").at(settled.len());
    let fitted = Acquisition::fit(&measurements, PRIOR, key)?;
    let rng = &mut key.rng();
    let mut acquisition = fitted.clone();
    planned.chunks(1).for_each(|row| acquisition.choose(&points(region, row), &[]));
    let identity = |row: &Row| Vec::from_iter(region.encode(row).into_iter().map(f64::to_bits));
    let mut taken = HashSet::<Vec<u64>>::from_iter(settled.iter().map(identity));
    let mut new = Vec::new();
    for weights in spread_weights(goals.len(), count, rng) {
        let aim = acquisition.aim(&weights);
        let score = |rows: &[Row]| {
            let scores = acquisition.scores(&aim, &points(region, rows), &[]).into_iter().zip(rows);
            scores.map(|(score, row)| if taken.contains(&identity(row)) { f64::NEG_INFINITY } else { score }).collect()
        };
        let Some(row) = highest(region, &starts, score, rng) else { break };
        acquisition.choose(&points(region, std::slice::from_ref(&row)), &[]);
        taken.insert(identity(&row));
        new.push(row);
        as_stage(observer, "designing")(new.len(), count)?;
    }
    let predicted = fitted.predict(&points(region, &new), REACH);
    let outlooks = |row: usize| goals.iter().zip(&predicted).map(|(goal, all)| outlook(goal, all[row])).collect();
    let outlooks = (0..new.len()).map(outlooks).collect();
    Ok((new, outlooks))
}

/// From the median gain and the ends of its interval. A quantity that was never negative is not predicted to be.
fn outlook(goal: &Goal, gains: [f64; 3]) -> Outlook {
    let is_ever_negative = goal.data.labeled().into_iter().any(|i| goal.label(i).is_some_and(|label| label < 0.0));
    let [prediction, a, b] = gains.map(|gain| (goal.sign() * gain).max(if is_ever_negative { f64::MIN } else { 0.0 }));
    Outlook { prediction, interval: [a.min(b), a.max(b)] }
}
