//! The levels of a category that the data has and a space lacks.

use encoding_rs::{MACINTOSH, WINDOWS_1250, WINDOWS_1251, WINDOWS_1252, WINDOWS_1254, WINDOWS_1257};

use crate::data::strings::{are_one_name, did_you_mean, list, quote};
use crate::notices::{note, warning};

/// Names the `seen` levels that are not `allowed`; both are indices into the `levels`. It returns those that are an
/// allowed level in another encoding, each with the level that it means. `subject` begins the messages.
pub(super) fn garbled_levels(levels: &[String], seen: &[f64], allowed: &[f64], subject: &str) -> Vec<[f64; 2]> {
    let name = |level: f64| &levels[level as usize];
    let allowed_names = Vec::from_iter(allowed.iter().map(|&level| name(level).clone()));
    let mut garbled = Vec::new();
    let mut lacking = Vec::new();
    for &level in seen.iter().filter(|level| !allowed.contains(level)) {
        let finding = format!("{subject} has the level {} in the data", quote(name(level)));
        if let Some(&meant) = allowed.iter().find(|&&own| is_garbled(name(level), name(own))) {
            let finding = format!("{finding}, which is read as {} in another encoding", quote(name(meant)));
            warning!("level_garbled", finding, "save the whole file as UTF-8");
            garbled.push([level, meant]);
        } else if let Some(remedy) = did_you_mean(name(level), &allowed_names) {
            warning!("level_not_in_space", format!("{finding}, which the space lacks"), remedy);
        } else {
            lacking.push(name(level));
        }
    }
    if !lacking.is_empty() {
        note!(
            "level_not_in_space",
            format!("{subject} also has {} in the data, which no new row gets", list(&lacking))
        );
    }
    garbled
}

/// Whether a `text` is what becomes of a `level` when rows in UTF-8 and in an older encoding share one file.
fn is_garbled(text: &str, level: &str) -> bool {
    [WINDOWS_1252, WINDOWS_1250, WINDOWS_1251, WINDOWS_1254, WINDOWS_1257, MACINTOSH].into_iter().any(|encoding| {
        let read_as_older = encoding.decode_without_bom_handling(level.as_bytes()).0;
        let older = encoding.encode(level).0;
        are_one_name(text, &read_as_older) || are_one_name(text, &String::from_utf8_lossy(&older))
    })
}
