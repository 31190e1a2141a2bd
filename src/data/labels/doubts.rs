//! Warnings about labels that can be read, but may not be what was meant.

use std::collections::HashSet;

use super::RawLabels;
use crate::data::columns::{Wild, missing_code, wild_values};
use crate::data::dataset::Labels;
use crate::data::strings::{Notation, Qualifier, fold, quote};
use crate::notices::{command, note, warning};
use crate::settings::{MISSING, TASK_TAGS};

const MOST_NAMED: usize = 5;

/// Says how labels like `12 ± 1`, `<0.5` and `n.d.` are read. Without a `detection_limit`, no label is read as a limit.
pub fn report_qualified(raw: &RawLabels, detection_limit: Option<f64>) {
    let mut found = [(0, None); 3];
    for label in raw.labels.iter().flatten().filter(|label| label.text.parse::<f64>().is_err()) {
        if let (_, Some(qualifier)) = Notation::default().read(&label.text) {
            let (count, first) = &mut found[qualifier as usize];
            *count += 1;
            first.get_or_insert((label, qualifier));
        }
    }
    for (count, (label, qualifier)) in found.into_iter().filter_map(|(count, first)| Some((count, first?))) {
        let labels = format!("labels like {}, {count} in all,", quote(&label.text));
        let note = match (qualifier, detection_limit) {
            (Qualifier::Bound, Some(_)) => format!("{labels} are learned and scored as limits"),
            (Qualifier::NotDetected, Some(limit)) => {
                let remedy = format!("if they mean \"no label\", pass {}", MISSING.with(quote(&label.text)));
                format!("{labels} are learned and scored as below {limit}, the least label; {remedy}")
            }
            (Qualifier::Uncertain, _) | (_, None) => qualifier.note(&label.text, count),
        };
        note!("qualified_labels", format!("{}: {note}", raw.place(label)));
    }
}

/// Names the numbers that look like a code for a missing value, and those that lie far from all others.
pub fn report_wild(raw: &RawLabels, labels: &Labels) {
    let values = labels.numbers();
    let having = |wanted: Vec<f64>| {
        let wanted: HashSet<_> = wanted.iter().map(|value| value.to_bits()).collect();
        let has = move |value: &Option<f64>| value.is_some_and(|value| wanted.contains(&value.to_bits()));
        Vec::from_iter(values.iter().zip(&raw.labels).filter(|(value, _)| has(value)).flat_map(|(_, label)| label))
    };
    let mut codes = Vec::new();
    if let Some(Wild { values, others: [least, most] }) = missing_code(values.iter().flatten().copied()) {
        for &code in &values {
            let labels = having(vec![code]);
            let finding =
                format!("the label {code} (in {} rows) is far from the others, {least} to {most}", labels.len());
            warning!(
                "missing_value_code",
                format!("{}: {finding}", raw.place(labels[0])),
                format!("if it means no value, pass {}", MISSING.with(code))
            );
        }
        codes = values;
    }
    let others = values.iter().flatten().copied().filter(|value| !codes.contains(value));
    if let Some(Wild { values, others: [least, most] }) = wild_values(others) {
        let labels = having(values);
        for label in labels.iter().take(MOST_NAMED) {
            let finding = format!("the label {} is far from the others, {least} to {most}", label.text);
            warning!("far_label", format!("{}: {finding}", raw.place(label)), "check it for a slipped decimal point");
        }
        if labels.len() > MOST_NAMED {
            warning!(
                "far_labels",
                format!("{} more labels lie as far out", labels.len() - MOST_NAMED),
                format!("`{}` lists them", command("audit"))
            );
        }
    }
}

/// Warns of a class like `card,fee`, which seems to list several classes.
pub fn report_lists(classes: &[String]) {
    let known: HashSet<_> = classes.iter().map(|class| fold(class)).collect();
    let is_list = |class: &&String| {
        let known_parts = |separators: &[char]| {
            let parts =
                class.split(separators).map(|part| fold(part.trim_matches([' ', '"', '\'', '[', ']', '{', '}'])));
            parts.filter(|part| !part.is_empty()).map(|part| known.contains(&part)).collect::<Vec<_>>()
        };
        // Signs like `+` and spaces are common inside one name, so with them every part must be a class.
        let plain = known_parts(&[',', ';', '|']);
        let loose = known_parts(&['+', '&', '/', ' ']);
        let is_bracketed = class.ends_with([']', '}']) && class.starts_with(['[', '{']) && class.contains(['"', '\'']);
        (plain.len() > 1 && (plain.contains(&true) || is_bracketed)) || (loose.len() > 1 && !loose.contains(&false))
    };
    let lists = Vec::from_iter(classes.iter().filter(is_list));
    if let Some(first) = lists.first() {
        let finding = format!("labels like {} seem to list several classes ({} such lists)", quote(first), lists.len());
        warning!(
            "classes_like_lists",
            format!("{finding}, and each is learned as a class of its own"),
            format!("to predict each of them, pass {TASK_TAGS}")
        );
    }
}
