//! Measurements as a lab reports them: with an error, as a bound, as not detected, or in a scientific unit.

use super::{Cell, is_any, number, quote};

/// Units that `number.rs` does not know. They stay out of its list, because that also decides how stored models match
/// the names of categories.
const SCIENTIFIC_UNITS: &[&str] = &[
    "µg", "μg", "ug", "ng", "g/L", "g/l", "mg/L", "mg/l", "µg/L", "μg/L", "ug/L", "mg/mL", "mg/ml", "ng/mL", "mg/dL",
    "mg/kg", "mol", "mmol", "mol/L", "mmol/L", "mM", "µM", "μM", "uM", "nM", "ppm", "ppb", "µm", "μm", "um", "nm", "L",
    "µL", "μL", "uL", "µl", "Pa", "hPa", "kPa", "MPa", "GPa", "bar", "psi", "mV", "mA", "rpm", "kJ", "kcal", "kN",
];
const NOT_DETECTED: &[&str] =
    &["nd", "bdl", "nq", "bql", "notdetected", "<lod", "<loq", "<dl", "<mdl", "<lloq", "belowlod"];

/// What a cell says besides its value.
#[derive(Clone, Copy, PartialEq)]
pub enum Qualifier {
    /// `12 ± 1` or `~12`.
    Uncertain,
    /// `<0.5` or `>100`. The bound stands in for the value: it keeps the order, and is near the truth on any scale.
    Bound,
    /// `n.d.`, which has no value.
    NotDetected,
}

impl Qualifier {
    /// The note that says how cells like `text` are read, and that there are `count` of them.
    pub fn note(self, text: &str, count: usize) -> String {
        let reading = match self {
            Self::Uncertain => "as the value alone",
            Self::Bound => "as the bound itself",
            Self::NotDetected => "as missing; where that means below a limit, write it like <0.5",
        };
        format!("cells like {}, {count} in all, are read {reading}", quote(text))
    }
}

/// Reads a cell that [`Cell::read`] takes for a word.
pub fn read(text: &str) -> Option<(Cell, Option<Qualifier>)> {
    if text.len() > 100 {
        return None;
    } else if text.len() < 16 && is_any(&text.replace(['.', ' '], ""), NOT_DETECTED) {
        return Some((Cell::Missing, Some(Qualifier::NotDetected)));
    } else if text.eq_ignore_ascii_case("not determined") {
        return Some((Cell::Missing, None));
    } else if !text.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let after = |signs: &[&str]| signs.iter().find_map(|sign| text.strip_prefix(sign));
    let (cell, qualifier) = if let Some(bound) = after(&["<=", ">=", "<", ">", "≤", "≥"]) {
        (quantity(bound)?, Some(Qualifier::Bound))
    } else if let Some(value) = after(&["~", "≈", "ca."]) {
        (quantity(value)?, Some(Qualifier::Uncertain))
    } else if let Some((value, error)) = ["±", "+/-", "+-"].iter().find_map(|sign| text.split_once(sign)) {
        (with_error(value, error)?, Some(Qualifier::Uncertain))
    } else {
        (quantity(text)?, None)
    };
    Some((cell, qualifier))
}

/// A number, with or without a unit.
fn quantity(text: &str) -> Option<Cell> {
    let text = text.trim();
    let scientific = |&unit: &&'static str| match number::read(text.strip_suffix(unit)?.trim_end())? {
        (reading, "") => Some((reading, unit)),
        _ => None,
    };
    let (reading, unit) = number::read(text).or_else(|| SCIENTIFIC_UNITS.iter().find_map(scientific))?;
    Some(Cell::Number(reading, unit))
}

/// The unit may follow the value, the error, or both in brackets, as in `(12 ± 1) g`. A percent sign after the error
/// alone may mean a relative error, so it is not the value's unit.
fn with_error(value: &str, error: &str) -> Option<Cell> {
    match (quantity(value.trim_start_matches('('))?, quantity(&error.replace(')', ""))?) {
        (Cell::Number(reading, ""), Cell::Number(_, unit)) if unit != "%" => Some(Cell::Number(reading, unit)),
        (value, _) => Some(value),
    }
}
