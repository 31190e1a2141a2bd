//! Estimating means and shares over a run's data.

use super::Runtime;
use crate::answers::estimate::{MOST_PREDICTED, Shortfall, survey_of_run};
use crate::answers::{Estimates, Question};
use crate::data::{Dataset, Examples};
use crate::metrics::rounded;
use crate::notices::note;
use crate::run::Run;
use crate::train::Progress;
use crate::{Error, Result};

impl Runtime {
    /// The mean of a number, or each class's share, over all of a run's `data`. It refuses, with the remedy, unless
    /// enough of the labels are a random sample.
    #[doc(hidden)]
    pub fn estimate(
        &self,
        run: &Run,
        data: &Dataset,
        question: &Question,
        mut observer: impl FnMut(Progress) -> Result<()>,
    ) -> Result<Estimates> {
        question.check(data)?;
        let predict = &mut |examples: &Examples, step, steps| {
            observer(Progress { stage: "predicting", step, steps, loss: None })?;
            self.run_predictor(run.model(), steps, |predictor| predictor.predict(examples))
        };
        let remedy = |count: usize| {
            format!("draw them with `{}`, label them, and train again with those too", run.draw_command(count))
        };
        let refusal = |Shortfall { finding, wanted }| match wanted {
            Some(count) => Error::input(format!("{finding}; {}", remedy(count))),
            None => Error::Input(finding),
        };
        let survey = survey_of_run(run, data, question, MOST_PREDICTED, predict)?;
        let estimates = survey.answer(question).map_err(refusal)?;
        let reach = estimates.widest_reach();
        let wanted = question.within.unwrap_or(reach / 2.0);
        let basis = format!(
            "{} random labels give ±{} over all {} examples",
            estimates.labels,
            rounded(reach),
            estimates.examples
        );
        match estimates.more_labels(reach, wanted) {
            _ if estimates.unlabeled == 0 => {
                note!("estimate_exact", "every example has a label, so these figures are exact")
            }
            0 => note!("estimate_precision", format!("{basis}, which is close enough")),
            more => note!(
                "estimate_precision",
                format!("{basis}, and ±{} would take about {more} more", rounded(wanted)),
                remedy(more)
            ),
        }
        Ok(estimates)
    }
}
