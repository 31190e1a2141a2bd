//! A row with texts is judged by its cells, as any row is, and by the words of all its texts.

use crate::Result;
use crate::data::{Dataset, Examples, Mixed, TextField, Texts};
use crate::gpu::Gpu;
use crate::model::calibration::Predictions;
use crate::model::familiar::{Familiar, KnownColumns, KnownWords, different_examples};
use crate::model::member::Member;
use crate::model::predictor::{Cautioned, Familiarity, Predictor};
use crate::model::saved::Model;

/// Where a greater share of the rows has no text at all, the texts are optional notes, and get no caution.
const MOST_EMPTY: f64 = 0.02;

impl Model {
    /// Whether any member reads a row's texts.
    pub(crate) fn reads_texts_of_rows(&self) -> bool {
        let reads_texts = |member: &Member| member.text.is_some() || (member.reads_trunk() && self.tokens().is_some());
        !self.schema.input.text_columns().is_empty() && self.all_members().any(reads_texts)
    }
}

impl Familiarity for Mixed {
    fn learn(&self, model: &mut Model, gpu: &Gpu, data: &Dataset, independent: usize) -> Result<()> {
        self.rows.learn(model, gpu, data, independent)?;
        let columns =
            if let Some(Familiar::Rows(known)) = model.familiar.take() { known } else { KnownColumns(Vec::new()) };
        let chosen = different_examples(data, KnownWords::REFERENCES);
        let sample = data.examples.select(&chosen);
        let joined = sample.text_field(TextField::Joined);
        let is_filled = |texts: &&Texts| {
            texts.iter().filter(|text| text.is_empty()).count() as f64 <= MOST_EMPTY * texts.len() as f64
        };
        let texts = joined.text_columns().first().filter(is_filled).filter(|_| model.reads_texts_of_rows());
        let words = texts.map(|texts| KnownWords::fit(texts, data.word_rules, &Vec::from_iter(0..texts.len())));
        model.familiar = Some(Familiar::Mixed(columns, words));
        Ok(())
    }

    fn suits(&self, model: &Model) -> bool {
        let columns = model.schema.input.columns();
        let has_texts = !model.schema.input.text_columns().is_empty();
        has_texts
            && model.familiar.as_ref().is_none_or(|it| matches!(it, Familiar::Mixed(known, _) if known.suits(columns)))
    }

    fn predict(&self, predictor: &Predictor, examples: &Examples, chosen: &[usize]) -> Result<Predictions> {
        self.rows.predict(predictor, examples, chosen)
    }

    fn predict_cautiously(&self, predictor: &Predictor, examples: &Examples, chosen: &[usize]) -> Result<Cautioned> {
        let (predictions, mut cautions) = self.rows.predict_cautiously(predictor, examples, chosen)?;
        if let Some(Familiar::Mixed(_, Some(words))) = &predictor.model.familiar
            && let Some(texts) = examples.text_field(TextField::Joined).text_columns().first()
        {
            cautions
                .iter_mut()
                .zip(words.cautions(texts, chosen))
                .for_each(|(own, of_words)| *own = own.take().or(of_words));
        }
        Ok((predictions, cautions))
    }
}
