//! The column of groups, whose rows must stay on one side of every split.

use std::collections::HashMap;

use crate::data::strings::{Cell, fold, have_decimal_twins, quote};
use crate::notices::warning;

/// Numbers the groups in order of appearance. Spellings are merged more freely than for categories, because joining two
/// groups by mistake is harmless, whereas splitting a group leaks labels between the folds.
pub fn number_groups(column: &str, texts: &[String]) -> Vec<u32> {
    let blank = texts.iter().filter(|text| text.is_empty()).count();
    if blank > 0 {
        let column = quote(column);
        warning!("blank_groups", format!("column {column} is blank in {blank} rows, which count as one group"));
    }
    let keeps_decimals = have_decimal_twins(texts.iter().map(String::as_str));
    let mut groups = HashMap::new();
    let number = |text: &String| {
        let next = groups.len() as u32;
        let is_exact = keeps_decimals && Cell::is_number(text);
        *groups.entry(if is_exact { text.clone() } else { fold(text) }).or_insert(next)
    };
    texts.iter().map(number).collect()
}
