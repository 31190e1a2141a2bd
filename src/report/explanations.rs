//! Explanations as further columns of a table of predictions.

use serde_json::{Value, json};

use crate::Result;
use crate::answers::explain::MOST_SIMILAR;
use crate::answers::{Explainer, Explanation};
use crate::data::Examples;

/// The columns that come in pairs, once for each rank.
const OF_REASON: [&str; 2] = ["reason", "effect"];
const OF_SIMILAR: [&str; 2] = ["similar", "similar_label"];
/// Of an example's tags, only the likeliest is explained, and this column names it.
const EXPLAINED_TAG: &str = "explained_tag";
/// The keys that only JSON has, as a list does not fit a cell.
const OF_JSON: [&str; 2] = ["base", "reasons"];

/// Whether this is the name of a column of explanations, of one target or of several.
pub(super) fn is_explanation_column(name: &str) -> bool {
    let is_among = |name: &str, own: &[&str]| {
        own.iter().filter_map(|own| name.strip_suffix(own)).any(|prefix| prefix.is_empty() || prefix.ends_with('_'))
    };
    let without_rank = name.rsplit_once('_').filter(|(_, rank)| rank.parse::<u32>().is_ok());
    is_among(name, &OF_JSON)
        || is_among(name, &[EXPLAINED_TAG])
        || without_rank.is_some_and(|(name, _)| is_among(name, [OF_REASON, OF_SIMILAR].as_flattened()))
}

/// The columns that explain one target's predictions.
pub(crate) struct ExplanationColumns<'a> {
    pub explainer: Explainer<'a>,
    /// What the names of this target's columns start with.
    pub prefix: String,
    /// How many reasons get columns of their own.
    pub count: usize,
    pub is_json: bool,
}

impl ExplanationColumns<'_> {
    /// How many reasons and how many similar examples get columns.
    fn ranks(&self) -> [usize; 2] {
        let reasons = if self.explainer.gives_reasons() { self.count } else { 0 };
        [reasons, if self.explainer.gives_similar() { self.count.min(MOST_SIMILAR) } else { 0 }]
    }

    fn has_all_reasons(&self) -> bool {
        self.is_json && self.explainer.gives_reasons()
    }

    fn names_tag(&self) -> bool {
        self.explainer.explains_tags() && self.explainer.gives_reasons()
    }

    pub fn header(&self) -> Vec<String> {
        let pairs = |(names, count): ([&'static str; 2], usize)| {
            (1..=count).flat_map(move |rank| names.map(|it| format!("{it}_{rank}")))
        };
        let ranked = [OF_REASON, OF_SIMILAR].into_iter().zip(self.ranks()).flat_map(pairs);
        let names = self
            .names_tag()
            .then(|| EXPLAINED_TAG.into())
            .into_iter()
            .chain(ranked)
            .chain(OF_JSON.map(String::from).into_iter().filter(|_| self.has_all_reasons()));
        names.map(|name| format!("{}{name}", self.prefix)).collect()
    }

    /// The cells of each of the `examples`.
    pub fn cells(&self, examples: &Examples) -> Result<Vec<Vec<Value>>> {
        let [reason_count, similar_count] = self.ranks();
        let has_all_reasons = self.has_all_reasons();
        let padded = |mut cells: Vec<Value>, count: usize| {
            cells.resize(2 * count, Value::Null);
            cells
        };
        let names_tag = self.names_tag();
        let cells = |Explanation { class, base, reasons, similar, .. }| {
            let leading =
                reasons.iter().take(reason_count).flat_map(|it| [json!(it.reason), json!(shortened(it.effect))]);
            let similar = similar.iter().flat_map(|it| [json!(it.id), json!(it.label)]);
            let all = if has_all_reasons { vec![json!(base), json!(reasons)] } else { Vec::new() };
            [
                Vec::from_iter(names_tag.then(|| json!(class))),
                padded(leading.collect(), reason_count),
                padded(similar.collect(), similar_count),
                all,
            ]
            .concat()
        };
        Ok(self.explainer.explain(examples)?.into_iter().map(cells).collect())
    }
}

/// To the seven digits of single precision, which models compute in.
fn shortened(value: f64) -> f64 {
    format!("{value:.6e}").parse().unwrap_or(value)
}
