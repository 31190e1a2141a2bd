//! A row is judged familiar or not by its cells. The cells also choose the row's blend, and may widen its interval.

use super::widening::widen;
use crate::Result;
use crate::data::{Dataset, Examples, Rows, SplitKind};
use crate::gpu::Gpu;
use crate::metrics::Estimate;
use crate::model::blend::Blend;
use crate::model::calibration::Predictions;
use crate::model::familiar::{Familiar, KnownColumns, KnownSpread};
use crate::model::predictor::{Cautioned, Familiarity, Predictor};
use crate::model::saved::Model;

impl Familiarity for Rows {
    fn learn(&self, model: &mut Model, _: &Gpu, data: &Dataset, independent: usize) -> Result<()> {
        let Some((columns, rows)) = data.table() else { return Ok(()) };
        let is_optional = |&column: &usize| model.schema.optional_columns.contains(&columns[column].name);
        let order = model.novelty.as_ref().and_then(|novelty| Some(novelty.period.as_ref()?.column));
        let is_time = |&column: &usize| order == Some(column) || columns[column].kind.is_date();
        let is_judged = |column: usize| !is_optional(&column) && order != Some(column);
        model.spread = KnownSpread::fit(columns, rows, is_judged, independent);
        let mut known = KnownColumns::fit(columns, rows, &data.labeled());
        (0..columns.len()).filter(is_optional).for_each(|column| known.accept_anything(column));
        (0..columns.len()).filter(is_time).for_each(|column| known.accept_later(column));
        model.familiar = Some(Familiar::Rows(known));
        Ok(())
    }

    fn suits(&self, model: &Model) -> bool {
        let columns = model.schema.input.columns();
        model.familiar.as_ref().is_none_or(|it| matches!(it, Familiar::Rows(known) if known.suits(columns)))
    }

    fn predict(&self, predictor: &Predictor, examples: &Examples, chosen: &[usize]) -> Result<Predictions> {
        let model = predictor.model;
        let mut predictions = predictor.by_kind_of_row(examples, chosen)?;
        if let Some(known) = known_columns(model, self) {
            let plain = |rows: Rows, origin: &dyn Fn(usize) -> usize| {
                let all = Vec::from_iter(0..rows.len());
                predictor.by_kind_of_row(&examples.with_cells(rows, origin), &all)
            };
            widen(model, known, self, chosen, &mut predictions, plain)?;
        }
        Ok(predictions)
    }

    fn predict_cautiously(&self, predictor: &Predictor, examples: &Examples, chosen: &[usize]) -> Result<Cautioned> {
        let known = known_columns(predictor.model, self);
        let cautions = chosen.iter().map(|&i| known?.caution(predictor.model.schema.input.columns(), self.row(i)));
        Ok((self.predict(predictor, examples, chosen)?, cautions.collect()))
    }
}

/// What the model knows of its columns. `None` if it stores nothing, or the rows have another number of columns.
fn known_columns<'a>(model: &'a Model, rows: &Rows) -> Option<&'a KnownColumns> {
    let Some(Familiar::Rows(known) | Familiar::Mixed(known, _)) = &model.familiar else { return None };
    (rows.columns == model.schema.input.columns().len() && rows.columns > 0).then_some(known)
}

impl Predictor<'_> {
    /// Gives each row the blend for its kind: from a known group or a new one, from the labels' period or outside it.
    fn by_kind_of_row(&self, examples: &Examples, chosen: &[usize]) -> Result<Predictions> {
        let rows = examples.cells();
        let Some(novelty) = self.model.novelty.as_ref().filter(|novelty| novelty.suits(rows.columns)) else {
            return self.by_own_blend(examples, chosen, None);
        };
        let splits = Vec::from_iter(chosen.iter().map(|&row| novelty.split_of(rows.row(row))));
        let served_by = |wanted: Option<SplitKind>| -> (Vec<usize>, Vec<usize>) {
            let is_served = |&position: &usize| novelty.blend_for(splits[position]).map(|blend| blend.split) == wanted;
            (0..chosen.len()).filter(is_served).map(|position| (position, chosen[position])).unzip()
        };
        let mut all = self.model.calibration.apply(&self.zeros(chosen.len()), 0..chosen.len());
        let (positions, own) = served_by(None);
        if !own.is_empty() {
            all.replace(&positions, self.by_own_blend(examples, &own, None)?);
        }
        for (other, runners) in novelty.blends.iter().zip(&self.on_device.other_runners) {
            let (positions, own) = served_by(Some(other.split));
            let blend = Blend { members: &other.members, runners, calibration: &other.calibration };
            if !own.is_empty() {
                all.replace(&positions, self.by_blend(blend, examples, &own, None)?);
            }
        }
        for ((Estimate { std, split, .. }, &kind), &row) in all.estimates_mut().iter_mut().zip(&splits).zip(chosen) {
            *split = novelty.blend_for(kind).map(|blend| blend.split);
            *std *= novelty.period.as_ref().map_or(1.0, |period| period.widening(rows.row(row)));
        }
        Ok(all)
    }
}
