//! The learners of tags. Each gives a score for every tag, and one logistic regression blends and calibrates them.

use super::device_learners;
use super::planned::{Planned, TextInputs};
use super::planner::Planner;
use super::scalings::{Alternatives, Scalings};
use super::table_learners::{few_learners, learner_of, rows_of, trees};
use super::text_learners::has_telling_names;
use crate::data::{Tags, TextField};
use crate::recipes::learners::{Gp, GpVariant, Keywords, LearnerInput, Loss, OnLabels, Part, TreeMethod, WithNames};
use crate::recipes::method::{Baseline, Family, Method};
use crate::recipes::validate::Blend;
use crate::{Error, Result};

const RIDGE: Loss = Loss::Squared(1.0);

impl Planned for Tags {
    fn suits(&self, family: Family) -> bool {
        matches!(family, Family::Auto | Family::Gp | Family::Baseline(_))
    }

    fn plain_network(&self) -> Method {
        Method::Gp
    }

    fn method_with_gp(&self) -> Method {
        Method::Gp
    }

    fn prepare(&self, planner: &mut Planner) -> Result<()> {
        if planner.labels < 2 {
            return Err(Error::input("tags need labels to set their thresholds by; label some twenty examples"));
        }
        planner.plan.blend = Blend::Logistic;
        Ok(())
    }

    fn add_gps(&self, planner: &mut Planner, input: &LearnerInput) {
        planner.add(Gp::new(&planner.flags, input, "gp", GpVariant::FOR_CLASSES));
        if matches!(input, LearnerInput::Features) && planner.options.method == Method::Auto {
            planner.add(OnLabels { name: "ridge".into(), parts: vec![Part::Features(TextField::Joined)], loss: RIDGE });
        }
    }

    fn add_for_texts(&self, planner: &mut Planner, texts: &TextInputs) -> Result<()> {
        // The blend adds the learners' evidence up, so it needs no learner of a combination.
        for (name, parts) in texts.parts().into_iter().filter(|(_, parts)| parts.len() == 1) {
            match parts[0] {
                Part::Terms(text) => planner.add(Keywords { name: format!("ridge on {name}"), text }),
                _ => planner.add(OnLabels { name: format!("ridge on {name}"), parts, loss: RIDGE }),
            }
        }
        if texts.is_pretrained && has_telling_names(planner.data) {
            planner.add(WithNames::Likeness);
        }
        Ok(())
    }

    fn add_all_for_table(&self, planner: &mut Planner, scalings: &Scalings) -> Result<()> {
        let warped = &rows_of(&scalings.warped);
        planner.add(trees("extra trees", TreeMethod::ExtraTrees, scalings));
        if device_learners::suits_gp(planner, warped) {
            planner.add(Gp::new(&planner.flags, warped, "gp", GpVariant::selective(planner.data.schema.outputs())));
        }
        for baseline in [Baseline::Forest, Baseline::Linear] {
            planner.plan.learners.push(learner_of(baseline, baseline.name().into(), scalings));
        }
        Ok(())
    }

    fn add_few_for_table(&self, planner: &mut Planner, scalings: &Scalings, alternatives: &Alternatives) {
        let variant = GpVariant::selective(planner.data.schema.outputs());
        for (name, make) in few_learners(planner, scalings, alternatives, variant).0 {
            planner.plan.learners.push(make(&planner.flags, name.into()));
        }
    }
}
