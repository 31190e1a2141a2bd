//! Regular expressions that find names as a [`NameIndex`] does, for programs that run without scant.

use std::collections::HashMap;

use super::names::NameIndex;

/// What may stand around a cell's text, or for a space inside it. RE2's `\s` alone covers only ASCII.
const SPACE: &str = r"[\s\pZ]";

/// For each name, a pattern in the syntax of RE2 that matches all of a cell which spells that name.
///
/// The patterns allow for letter case, spaces, separators, a final period, and zeros after a decimal point. They do not
/// allow for Unicode's other forms of a character.
pub fn name_patterns(names: &[String]) -> Vec<String> {
    let mut counts = HashMap::<String, usize>::new();
    names.iter().flat_map(|name| NameIndex::loose_keys(name)).for_each(|key| *counts.entry(key).or_default() += 1);
    let pattern = |name: &String| {
        // A looser spelling counts only where it fits no other name.
        let [folded, joined] =
            NameIndex::loose_keys(name).map(|key| (key.len() > 1 && counts[&key] == 1).then(|| key[1..].to_owned()));
        let of_folded = folded.as_deref().map(|folded| literal(folded) + trailing_zeros(folded));
        let loose = of_folded.into_iter().chain(joined.as_deref().map(with_separators));
        let spellings = [literal(name)].into_iter().chain(loose.map(|pattern| format!(r"(?i:{pattern}\.*)")));
        format!("{SPACE}*(?:{}){SPACE}*", Vec::from_iter(spellings).join("|"))
    };
    names.iter().map(pattern).collect()
}

fn literal(text: &str) -> String {
    text.chars().map(character).collect()
}

fn character(c: char) -> String {
    match c {
        ' ' => format!("{SPACE}+"),
        '\'' => "['\u{2018}\u{2019}]".into(),
        '-' => "[-\u{2013}\u{2014}]".into(),
        _ if c.is_ascii_punctuation() && c != '_' => format!(r"\x{:02x}", c as u32),
        _ => c.into(),
    }
}

/// A program that turns numbers into text may write the category 3 as `3.0`.
fn trailing_zeros(name: &str) -> &'static str {
    let is_number = name.trim_start_matches('-').chars().all(|c| c.is_ascii_digit() || c == '.');
    match name.matches('.').count() {
        0 if is_number => r"(?:\.0+)?",
        1 if is_number => "0*",
        _ => "",
    }
}

/// The characters of a name, with any separators before each. Beside a digit, a hyphen is no separator.
fn with_separators(joined: &str) -> String {
    let separators = if joined.contains(char::is_numeric) { r"[\s\pZ_]*" } else { "[\\s\\pZ_\u{2013}\u{2014}-]*" };
    joined.chars().map(|c| format!("{separators}{}", character(c))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_matches_the_pattern_of_the_name_that_the_index_finds_and_no_other() {
        let names = ["clay", "Fly Ash", "AA", "aa", "a b", "ab", "3", "2.5", "-1", "c++", "it's"].map(String::from);
        // This engine has no Unicode classes.
        let compile = |pattern: &String| regex_lite::Regex::new(&format!("^{}$", pattern.replace(r"\pZ", ""))).unwrap();
        let patterns = Vec::from_iter(name_patterns(&names).iter().map(compile));
        let index = NameIndex::new(&names);
        let cells =
            "cLay| clay |Clay.|clay_|clays|fly_ash|FLY  ASH|fly-ash|AA|aa|Aa|A B|AB|a_b|3.0|30|2.50|1|-1|C++|c|it’s|";
        for cell in cells.split('|') {
            let matched = Vec::from_iter((0..names.len()).filter(|&name| patterns[name].is_match(cell)));
            assert_eq!(matched, Vec::from_iter(index.find(cell.trim())), "{cell:?}");
        }
    }
}
