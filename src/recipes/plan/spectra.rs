//! The learners that `auto` adds where a table holds spectra.

use super::planner::Planner;
use super::scalings::Scalings;
use super::table_learners::{MANY_LABELS, rows_of};
use crate::data::{Column, Rows, Snv, SpectrumFilter, find_spectra, quote};
use crate::notices::Notice;
use crate::recipes::learners::{Gp, GpVariant, Pls};
use crate::recipes::validate::Blend;

/// Each filter's name, its scatter correction and derivative, and whether a Gaussian process reads it too. Which one suits
/// depends on the instrument and the sample.
const FILTERS: [(&str, Snv, u8, bool); 6] = [
    ("spectra", Snv::Never, 0, false),
    ("snv", Snv::BeforeDerivative, 0, false),
    ("first derivative", Snv::Never, 1, false),
    ("second derivative", Snv::Never, 2, false),
    ("first derivative of snv", Snv::BeforeDerivative, 1, true),
    ("snv of second derivative", Snv::AfterDerivative, 2, true),
];
const MOST_PLS_INPUTS: usize = 1024;
const MOST_GP_INPUTS: usize = 100;
/// PLS fits each class on its own.
const MOST_CLASSES: usize = 30;

pub(super) fn add_learners(planner: &mut Planner, scalings: &Scalings, columns: &[Column], rows: &Rows) {
    let spectra = find_spectra(columns, rows);
    let weighs_learners = matches!(planner.plan.blend, Blend::Stacked | Blend::ByBrierScore(_));
    if spectra.is_empty() || !weighs_learners || planner.data.schema.outputs() > MOST_CLASSES {
        return;
    }
    let ends =
        spectra.iter().map(|it| format!("{} to {}", quote(&columns[it.start].name), quote(&columns[it.end - 1].name)));
    let ends = Vec::from_iter(ends).join(" and ");
    let note = format!(
        "the columns {ends} are ordered like a spectrum, so auto also tries derivatives, scatter correction and PLS"
    );
    planner.say(Notice::note("spectrum", note));
    for (name, snv, derivative, has_gp) in FILTERS {
        let scaling = |most_inputs| {
            scalings.straight.with_spectra(rows, &spectra, SpectrumFilter { snv, derivative, most_inputs })
        };
        let pls = |name| Pls { name, scaling: scaling(MOST_PLS_INPUTS) };
        let gp_input = (has_gp && planner.labels <= MANY_LABELS).then(|| rows_of(&scaling(MOST_GP_INPUTS)));
        let [pls_name, gp_name] = ["pls", "gp"].map(|learner| format!("{learner} on {name}"));
        if planner.can_classify() {
            planner.add_candidate(pls(pls_name), 1.0);
            if let Some(input) = &gp_input {
                planner.add_candidate(Gp::new(&planner.flags, input, &gp_name, GpVariant::FOR_CLASSES), 1.0);
            }
        } else {
            planner.add_on_usual_scale(&pls_name, |_, name| Box::new(pls(name)));
            gp_input.iter().for_each(|input| planner.add_gp(&gp_name, GpVariant::SMOOTH, input));
        }
    }
}
