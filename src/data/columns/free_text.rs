//! Which columns of a table are free text, and reading them.

use super::Survey;
use super::prune::is_named_like_an_id;
use crate::Result;
use crate::data::dataset::Texts;
use crate::data::formats::{Record, Table};
use crate::data::strings::Spellings;

/// Phrases with more different values than this are texts even if they repeat. As categories, most would have no label.
const MOST_PHRASES_AS_CATEGORIES: usize = 100;
/// Scripts without spaces, such as Chinese, start here.
const FIRST_UNSPACED: char = '\u{e00}';
const FEWEST_UNSPACED: usize = 4;

/// Whether a column with these values is free text. Identifiers, addresses of mail and paths are single words.
pub(super) fn is_free_text(name: &str, values: &Spellings, hardly_repeats: bool) -> bool {
    let phrases = values.texts().filter(|text| is_phrase(text)).count();
    let has_many = hardly_repeats || values.distinct() > MOST_PHRASES_AS_CATEGORIES;
    has_many && values.distinct() > 1 && 2 * phrases > values.distinct() && !is_named_like_an_id(name)
}

/// Whether a text has two words, not counting codes like `A17` and `img_2.png`.
fn is_phrase(text: &str) -> bool {
    let is_word = |word: &&str| {
        let bare = word.trim_matches(|c: char| !c.is_alphanumeric());
        bare.chars().filter(|c| c.is_alphabetic()).count() > 1
            && !bare.contains(|c: char| c.is_ascii_digit() || "_@\\".contains(c))
    };
    let mut unspaced = text.chars().filter(|&c| c >= FIRST_UNSPACED && c.is_alphabetic());
    text.split_whitespace().filter(is_word).nth(1).is_some() || unspaced.nth(FEWEST_UNSPACED - 1).is_some()
}

/// Appends a row's texts. They are empty where the table lacks a column, and where a cell is a mark like `NaN`.
pub fn push_texts(table: &Table, row: &Record, positions: &[Option<usize>], all: &mut [Texts]) {
    for (position, texts) in positions.iter().zip(all) {
        texts.push(
            position.map(|position| row.get(position)).filter(|cell| !table.notation.is_absent(cell)).unwrap_or(""),
        );
    }
}

/// Where a table has the columns of texts with these `names`. Only the `optional` ones may be absent.
pub fn text_positions(survey: &Survey, names: &[String], optional: &[String]) -> Result<Vec<Option<usize>>> {
    let position = |name: &String| {
        if optional.contains(name) && survey.table.find(name).is_none() {
            return Ok(None);
        }
        let position = survey.table.require(name, "with texts, which training uses")?;
        survey.require_computed(position).map(|()| Some(position))
    };
    names.iter().map(position).collect()
}

/// The named columns of all tables, one table after another.
pub fn read_texts(surveys: &[Survey], names: &[String]) -> Result<Vec<Texts>> {
    let mut all = vec![Texts::default(); names.len()];
    for survey in surveys.iter().filter(|_| !names.is_empty()) {
        let positions = text_positions(survey, names, &[])?;
        for row in survey.table.rows()? {
            push_texts(&survey.table, &row?, &positions, &mut all);
        }
    }
    Ok(all)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn phrases_have_two_words_and_identifiers_do_not() {
        for text in ["Fun and flirty", "McQueen, Steve", "Works, 100%! Really.", "这个产品很好"] {
            assert!(is_phrase(text), "{text}");
        }
        for text in ["T-1042", "Sample 12", "ann@example.org", "photos/img_2.png", "AB 12 CD34", "3f2a-9c1d", "12 kg"] {
            assert!(!is_phrase(text), "{text}");
        }
    }
}
