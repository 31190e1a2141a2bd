//! The parts of a row with texts are its cells and the words of each text.

use super::divisible::{Divided, Divisible};
use crate::algorithms::shapley::{Mix, Walks};
use crate::data::{Examples, Mixed};
use crate::model::Model;

/// Each step of a walk runs a pretrained encoder, so a model with one walks from only this many typical rows.
const BACKGROUNDS_IF_SLOW: usize = 2;

impl Divisible for Mixed {
    fn divide<'a>(&'a self, model: &Model, example: usize) -> Option<Divided<'a>> {
        let cells = if self.rows.columns > 0 { Some(self.rows.divide(model, example)?) } else { None };
        let texts = self.texts.iter().map(|texts| texts.divide(model, example)).collect::<Option<Vec<_>>>()?;
        let columns = texts.iter().zip(model.schema().input.text_columns());
        let words = columns.flat_map(|(own, column)| own.names.iter().map(move |word| format!("{column}: {word}")));
        let names = Vec::from_iter(cells.iter().flat_map(|cells| cells.names.clone()).chain(words));
        let typical = model.typical_rows().map_or(0, |typical| typical.len()).max(1);
        let backgrounds = if model.is_slow_on_texts() { typical.min(BACKGROUNDS_IF_SLOW) } else { typical };
        let mixed = move |mix: &Mix| {
            let mut are_real = mix.is_real.iter().copied();
            let mut mix_of = |field: &Divided| {
                (field.mixed)(&Mix {
                    background: mix.background,
                    is_real: are_real.by_ref().take(field.names.len()).collect(),
                })
            };
            let rows = cells.as_ref().map(|cells| mix_of(cells).field().cells().clone()).unwrap_or_default();
            let texts = texts.iter().flat_map(|text| mix_of(text).text_columns().to_vec()).collect();
            Examples::Mixed(Mixed { rows, texts })
        };
        Some(Divided { walks: Walks::new(names.len(), backgrounds, 2), names, mixed: Box::new(mixed) })
    }

    fn telling_words(&self, model: &Model, example: usize) -> Option<Vec<String>> {
        let each = self.texts.iter().map(|texts| texts.telling_words(model, example)).collect::<Option<Vec<_>>>();
        Some(each.filter(|_| model.reads_texts_of_rows())?.concat())
    }
}
