//! The features of rows with texts, for jobs that need features before any label.

use super::columns::scaled_columns;
use super::featurizer::{ExamplePool, FeatureSet, Featurizer};
use super::topics::Topics;
use crate::algorithms::matrix::{centred, normalise_mean_length};
use crate::data::{Scaling, Terms, TextField};
use crate::train::Observer;
use crate::{Key, Result};

/// The topics of all texts of a row, and then its scaled cells, which vary as much in all.
pub struct TopicsAndColumns {
    pub key: Key,
}

impl Featurizer for TopicsAndColumns {
    fn featurize(&self, pool: &ExamplePool, observer: &mut Observer) -> Result<FeatureSet> {
        let data = &pool.data.text_field(TextField::Joined);
        let cells = pool
            .data
            .table()
            .map(|(columns, rows)| scaled_columns(&Scaling::fit(columns, rows), pool.data, &pool.examples));
        let cells = cells.map(|cells| normalise_mean_length(centred(cells)));
        let texts = Vec::from_iter(pool.examples.iter().map(|&example| data.examples.text_columns()[0].text(example)));
        if let Some(cells) = cells.clone().filter(|_| Terms::fit(&texts, data.word_rules, 1).is_empty()) {
            return Ok(FeatureSet::new(pool, cells, None, None));
        }
        let of_texts = ExamplePool { data, examples: pool.examples.clone(), ..*pool };
        let mut values = Topics { outputs: 1, key: self.key }.featurize(&of_texts, observer)?.values;
        if let Some(cells) = cells {
            let topics = values.nrows();
            values = values.resize_vertically(topics + cells.nrows(), 0.0);
            values.rows_mut(topics, cells.nrows()).copy_from(&cells);
            values *= 0.5f32.sqrt();
        }
        Ok(FeatureSet::new(pool, values, None, None))
    }
}
