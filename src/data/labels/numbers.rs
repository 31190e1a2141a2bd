//! Reading labels as numbers.

use super::doubts;
use super::raw::{Meaning, RawLabels};
use super::target::{LabelOptions, ReadLabels, ReadsLabels, not_a_number};
use crate::Result;
use crate::data::dataset::{Censored, Labels, Numbers, Schema, Side};
use crate::data::io::Source;

impl ReadsLabels for Numbers {
    fn for_training(&self, _: &Source, raw: &RawLabels, options: &LabelOptions) -> Result<ReadLabels> {
        let (labels, censored) = to_values(raw, options.keeps_limits)?;
        raw.check_units(options.earlier.map(|schema| &schema.style.label_unit[..]))?;
        Ok(ReadLabels { labels, classes: None, censored })
    }

    fn for_model(&self, raw: &RawLabels, schema: &Schema) -> Result<(Labels, Censored)> {
        raw.check_units(Some(&schema.style.label_unit))?;
        to_values(raw, true)
    }
}

/// The labels as numbers. With `keeps_limits`, a censored label is its limit, and is noted as such. Otherwise `<0.5` is
/// an ordinary 0.5, and `n.d.` is no label.
fn to_values(raw: &RawLabels, keeps_limits: bool) -> Result<(Labels, Censored)> {
    // An undetected value lies below all detected values, and below any limit of detection that another label states.
    let stated = raw.labels.iter().flatten().filter_map(|label| match label.meaning {
        Meaning::Number(value) | Meaning::Censored(Some(value)) => Some(value),
        Meaning::Censored(None) | Meaning::Missing | Meaning::Word => None,
    });
    let detection_limit = stated.reduce(f64::min).filter(|_| keeps_limits);
    let mut values = vec![None; raw.labels.len()];
    let mut censored = Censored::default();
    for (example, label) in raw.labels.iter().enumerate().filter_map(|(i, label)| Some((i, label.as_ref()?))) {
        values[example] = match label.meaning {
            Meaning::Number(value) => Some(value),
            Meaning::Censored(limit) => limit.or(detection_limit),
            Meaning::Missing => None,
            Meaning::Word => return Err(not_a_number(raw, label, "correct it or leave it blank")),
        };
        if keeps_limits && values[example].is_some() && matches!(label.meaning, Meaning::Censored(_)) {
            censored.0.insert(example, if label.is_above() { Side::Above } else { Side::Below });
        }
    }
    doubts::report_qualified(raw, detection_limit);
    Ok((Labels::Values(values), censored))
}
