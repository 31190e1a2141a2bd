//! The plan for rows with texts: the learners of the table, those of the texts, and some that read both.

use std::sync::Arc;

use super::device_learners::{MOST_UNLABELED, add_learners};
use super::learnable::Learnable;
use super::planned::TextInputs;
use super::planner::Planner;
use super::scalings::Scalings;
use super::text_learners::use_pretrained;
use crate::data::{Dataset, Mixed, list};
use crate::model::Pretrained;
use crate::notices::Notice;
use crate::recipes::features::{Featurizer, TopicsAndColumns};
use crate::recipes::learners::LearnerInput;
use crate::recipes::method::{Family, Method};
use crate::settings::{METHOD_AUTO, PRETRAINED, PRETRAINED_AUTO, TEXT_COLUMN};
use crate::{Error, Key, Result};

impl Learnable for Mixed {
    fn suits(&self, family: Family) -> bool {
        self.rows.suits(family) && (self.rows.columns > 0 || !matches!(family, Family::Baseline(_)))
    }

    fn plan(&self, planner: &mut Planner) -> Result<()> {
        let Planner { options, data, .. } = *planner;
        let pretrained = options.pretrained.clone().or_else(|| options.warm_start().pretrained());
        if options.method != Method::Auto {
            return plan_named_method(planner, self, pretrained);
        }
        options.ranks.require_one("auto on a table")?;
        let cells = data.table().map(|(columns, rows)| Scalings::fit(planner, columns, rows).warped);
        if cells.is_some() {
            self.rows.plan(planner)?;
            planner.plan.method = Method::Auto;
        }
        let texts = &TextInputs::of(data, pretrained.is_some(), cells);
        match pretrained {
            Some(pretrained) => use_pretrained(planner, pretrained),
            None if texts.fields.is_empty() && texts.cells.is_none() => {
                return Err(Error::input("no word occurs in two texts; check that these are the right columns"));
            }
            None => planner.say(Notice::note(
                "pretrained_hint",
                format!("for the texts, {PRETRAINED_AUTO} (a download) usually does better"),
            )),
        }
        planner.target().add_for_texts(planner, texts)
    }

    fn usual_featurizer(&self, _: &Dataset, _: bool, key: Key) -> Result<(Box<dyn Featurizer>, usize)> {
        Ok((Box::new(TopicsAndColumns { key }), 10 * MOST_UNLABELED))
    }

    fn is_large(&self, data: &Dataset, labels: usize) -> bool {
        self.rows.is_large(data, labels)
    }
}

/// Only `auto` blends several kinds of input. Any other method reads a pretrained encoder's features of the texts, or else
/// the other columns.
fn plan_named_method(planner: &mut Planner, mixed: &Mixed, pretrained: Option<Arc<Pretrained>>) -> Result<()> {
    let method = planner.options.method;
    let unread = |what: &str| {
        let notice = Notice::warning("inputs_unread", format!("{method} does not read {what}"));
        notice.with_remedy(format!("{METHOD_AUTO} reads all columns"))
    };
    match pretrained.filter(|_| !matches!(method.family(), Family::Baseline(_))) {
        Some(pretrained) => {
            if mixed.rows.columns > 0 {
                planner.say(unread("the columns beside the texts"));
            }
            use_pretrained(planner, pretrained);
            add_learners(planner, LearnerInput::Features, LearnerInput::Features)
        }
        None if mixed.rows.columns == 0 => Err(Error::input(format!(
            "{method} reads one text; name it with {TEXT_COLUMN}, add {PRETRAINED}, or use {METHOD_AUTO}"
        ))),
        None => {
            planner.say(unread(&format!("the texts in {}", list(planner.data.schema.input.text_columns()))));
            mixed.rows.plan(planner)
        }
    }
}
