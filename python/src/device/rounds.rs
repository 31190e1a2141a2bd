//! A round of optimisation: its targets as Python gives them, and its picks as Python takes them.

use std::sync::Arc;

use pyo3::prelude::*;
use scant::data::ColumnKind;
use scant::recipes::{Design, Direction, Goal, Outcome, Outlook, Prospects, Round, Standing};
use serde_json::{Value, json};

use crate::data::Data;
use crate::model::Model;

#[pyclass(frozen, module = "scant._native")]
pub struct Requirements(pub Arc<scant::data::Requirements>);

#[pymethods]
impl Requirements {
    /// The names of the bounded outcomes.
    fn outcomes(&self) -> Vec<String> {
        self.0.outcomes()
    }
}

/// A target's data; whether higher is better, or `None` if it is only bounded; and its model.
pub type GivenTarget<'py> = (PyRef<'py, Data>, Option<bool>, Option<PyRef<'py, Model>>);

pub struct Targets(Vec<(Data, Option<bool>, Option<Model>)>);

impl Targets {
    pub fn new(given: Vec<GivenTarget>) -> Self {
        let own =
            |(data, is_high, model): GivenTarget| (Data(data.0.clone()), is_high, model.map(|it| Model(it.0.clone())));
        Self(given.into_iter().map(own).collect())
    }

    pub fn in_round<T>(
        &self,
        Data(lead): &Data,
        requirements: &scant::data::Requirements,
        count: usize,
        work: impl FnOnce(Round) -> T,
    ) -> T {
        let mut goals = Vec::new();
        let mut outcomes = Vec::new();
        for (Data(target), is_high, model) in &self.0 {
            let data = &target.0;
            let model = model.as_ref().map(|model| &*model.0);
            match is_high {
                Some(true) => goals.push(Goal { data, direction: Direction::Maximize, model }),
                Some(false) => goals.push(Goal { data, direction: Direction::Minimize, model }),
                None => outcomes.push(Outcome { data, model }),
            }
        }
        let mut round = Round::default();
        round.goals = &goals;
        round.outcomes = &outcomes;
        round.requirements = Some(requirements);
        round.count = count;
        round.pretrained = lead.1.pretrained.as_deref();
        round.seed = lead.1.seed;
        work(round)
    }
}

/// The picks are the indices of examples.
pub fn prospects_as_json(prospects: &Prospects) -> String {
    let picks = &prospects.picks;
    let outlooks = picks.iter().map(|pick| &pick.outlooks);
    let chances = picks.iter().map(|pick| pick.chance).collect();
    as_json(picks.iter().map(|pick| pick.example).collect(), outlooks, chances, &prospects.standing)
}

/// The picks are new rows, with a list for each column.
pub fn design_as_json(design: &Design) -> String {
    let columns = design.columns.iter().enumerate().map(|(index, column)| {
        let cell = |row: usize| match (&column.kind, design.rows.row(row)[index]) {
            (_, value) if value.is_nan() => Value::Null,
            (ColumnKind::Number, value) => json!(value),
            (ColumnKind::Boolean, value) => json!(value != 0.0),
            _ => json!(design.cell(row, index)),
        };
        (column.name.clone(), (0..design.rows.len()).map(cell).collect())
    });
    let chances = (0..design.rows.len()).map(|row| design.chances.get(row).copied()).collect();
    as_json(Value::Object(columns.collect()), design.outlooks.iter(), chances, &design.standing)
}

fn as_json<'a>(
    picks: Value,
    outlooks: impl Iterator<Item = &'a Vec<Option<Outlook>>>,
    chances: Vec<Option<f64>>,
    standing: &Standing,
) -> String {
    let numbers = |outlook: &Option<Outlook>| {
        outlook.map_or([None; 3], |it| [it.prediction, it.interval[0], it.interval[1]].map(Some))
    };
    let outlooks = Vec::from_iter(outlooks.map(|own| Vec::from_iter(own.iter().map(numbers))));
    let Standing { best, chance_to_beat, summary, .. } = standing;
    let round = json!({
        "picks": picks, "outlooks": outlooks, "chances": chances,
        "best": best, "chance_to_beat": chance_to_beat, "summary": summary,
    });
    round.to_string()
}
