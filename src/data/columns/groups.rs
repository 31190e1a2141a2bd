//! The column of groups, whose rows must stay on one side of every split.

use std::collections::HashMap;

use crate::data::strings::{fold, quote};

/// Numbers the groups in order of appearance. Spellings are merged more freely than for categories, because joining two
/// groups by mistake is harmless, whereas splitting one leaks labels between the folds.
pub fn number_groups(column: &str, texts: &[String]) -> Vec<u32> {
    let blank = texts.iter().filter(|text| text.is_empty()).count();
    if blank > 0 {
        log::warn!("column {} is blank in {blank} rows, which count as one group", quote(column));
    }
    let mut groups = HashMap::new();
    let number = |text: &String| {
        let next = groups.len() as u32;
        *groups.entry(fold(text)).or_insert(next)
    };
    texts.iter().map(number).collect()
}
