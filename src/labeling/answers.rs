//! The reasons for the live model's guess, and its estimate over all the data. They take longer than other views, so the
//! page asks for them on their own. `web/types.d.ts` gives the shapes.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::ledger::Picked;
use super::session::Session;
use crate::answers::Question;
use crate::answers::estimate::{Known, Survey};
use crate::answers::explain::MOST_SIMILAR;
use crate::data::{Pick, Scaling};
use crate::metrics::ranked;
use crate::{Result, notices};

const MOST_REASONS: usize = 3;
/// The estimate rests on the guesses for a random sample of this many examples. Its intervals allow for that.
const MOST_GUESSED: usize = 4000;

impl Session {
    /// The columns that moved the guess for an example most, and the labeled examples that are most like it.
    pub fn reasons(&self, example: usize) -> Result<Value> {
        self.given().require_example(example)?;
        let state = self.state();
        let fit = state.fit.clone();
        let task = state.ledger.task;
        // The guess for a labeled example is a held-out one, which comes from another fit.
        let is_unlabeled = state.ledger.label(example).is_none();
        drop(state);
        let Some((model, task)) = fit.model.as_ref().filter(|model| model.features().has(example)).zip(task) else {
            return Ok(Value::Null);
        };
        let output = task.explained().explained_output(model.predict(&[example]).outputs(0));
        let (columns, rows) = self.listing.data.cells();
        let widths = self.column_widths.get_or_init(|| Scaling::fit(columns, rows).widths().collect());
        let effects = (is_unlabeled && !columns.is_empty()).then(|| model.effects(example, output, widths));
        let effects = effects.flatten().unwrap_or_default();
        let sizes = Vec::from_iter(effects.iter().map(|effect| effect.abs()));
        let leading = ranked(&sizes).into_iter().take(MOST_REASONS).filter(|&column| sizes[column] > 0.0);
        Ok(json!({
            "class": fit.classes.get(output),
            "effects": Vec::from_iter(leading.map(|column| json!([columns[column].name, effects[column]]))),
            "similar": self.cards(&model.similar(example, MOST_SIMILAR))?,
        }))
    }

    /// The mean, or each class's share, over all examples; or else why there is no estimate yet.
    pub fn estimate(&self) -> Value {
        let state = self.state();
        let fit = state.fit.clone();
        let ledger = state.ledger.clone();
        let data = &self.listing.data;
        let examples = Vec::from_iter((0..data.examples.len()).filter(|example| !state.unreadable.contains(example)));
        drop(state);
        let Some((model, task)) = fit.model.as_ref().zip(ledger.task) else { return Value::Null };
        let target = task.measured();
        let is_counted = |example: &usize| examples.binary_search(example).is_ok();
        let has_features = |example: &usize| model.features().has(*example);
        let guesses = |examples: Vec<usize>| {
            let predictions = model.predict(&examples);
            Vec::from_iter(
                examples.into_iter().zip(0..).map(|(it, index)| (it, target.of_prediction(predictions.outputs(index)))),
            )
        };
        // While the features are being computed, they cover a start of the random order.
        let predictions = guesses(
            self.order.iter().copied().filter(is_counted).take_while(has_features).take(MOST_GUESSED).collect(),
        );
        let mut held_out =
            HashMap::<_, _>::from_iter(guesses(ledger.labels().map(|it| it.0).filter(has_features).collect()));
        let known = |(example, label, picked): (usize, &str, Picked)| Known {
            example,
            values: target.of_label(label, &fit.classes).unwrap_or_default(),
            held_out: held_out.remove(&example),
            pick: match picked {
                Picked::Given => Pick::Given,
                Picked::Random => Pick::Drawn,
                _ => Pick::Chosen,
            },
            group: self.groups.get(&example).map(|&group| group as usize),
        };
        let labels = ledger.labels().filter(|label| is_counted(&label.0)).map(known).collect();
        let names = target.names(&fit.classes);
        let survey = Survey { data, examples, names, are_shares: target.are_shares(), labels, predictions };
        // The page asks again after every fit, so the notes would come again and again.
        let answer = notices::collect(|| survey.answer(&Question::default())).0;
        answer.map_or_else(|shortfall| json!({ "refusal": shortfall.finding }), |estimates| json!(estimates))
    }
}
