//! The names of classes as texts, and their features.

use std::collections::HashSet;

use crate::Result;
use crate::algorithms::matrix::{Matrix, centred, normalise_columns};
use crate::data::{Examples, Schema};
use crate::gpu::Gpu;
use crate::model::Frozen;

/// For each of the `classes`, the text that says what it means: its name in plain words, and its description. A class
/// without a description has none if its name is a code, like `0`, `A` or `LABEL_3`. `None` unless two classes have one.
pub fn telling_texts<'a>(
    schema: &Schema,
    classes: impl Iterator<Item = &'a String> + Clone,
) -> Option<Vec<Option<String>>> {
    let letters = |name: &str| String::from_iter(name.chars().filter(|c| c.is_alphabetic()));
    // Names that differ only in a number or a last letter, like `topic 1` and `group B`, say nothing.
    let stem = |name: &String| {
        let words = in_words(name);
        letters(words.rsplit_once(' ').filter(|(_, last)| last.chars().count() == 1).map_or(&words, |(first, _)| first))
    };
    let stems = HashSet::<String>::from_iter(classes.clone().map(stem));
    let text = |name: &String| {
        let own = stem(name);
        let is_word = stems.len() > 1 && (own.len() > 2 || own.eq_ignore_ascii_case("no"));
        match schema.descriptions.get(name).filter(|description| !description.is_empty()) {
            Some(description) if is_word => Some(format!("{}: {description}", in_words(name))),
            Some(description) => Some(description.clone()),
            None => is_word.then(|| in_words(name)),
        }
    };
    let texts = Vec::from_iter(classes.map(text));
    (texts.iter().flatten().count() > 1).then_some(texts)
}

/// `card_arrival` and `CardArrival` become `card arrival`.
fn in_words(name: &str) -> String {
    let mut words = String::new();
    for c in name.chars() {
        if c.is_uppercase() && words.ends_with(char::is_lowercase) {
            words.push(' ');
        }
        words.push(if "_-/".contains(c) { ' ' } else { c });
    }
    words.trim().to_lowercase()
}

/// A column for each text, of unit length, or zeros where there is no text. All names differ from real examples in the same
/// way, so they are centred among themselves. `like` are examples of the kind that the `encoder` reads.
pub fn features_of_names(gpu: &Gpu, encoder: &Frozen, like: &Examples, texts: &[Option<String>]) -> Result<Matrix> {
    let extractor = encoder.extractor(gpu)?;
    let features = extractor.features(&like.filled_with(texts.iter().flatten()))?;
    let own = normalise_columns(centred(Matrix::from_vec(extractor.width(), features.len(), features.concat())));
    let mut all = Matrix::zeros(own.nrows(), texts.len());
    let named = (0..texts.len()).filter(|&class| texts[class].is_some());
    named.zip(own.column_iter()).for_each(|(class, column)| all.set_column(class, &column));
    Ok(all)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Input;

    fn texts_of(names: &[&str], description: &str) -> Option<Vec<Option<String>>> {
        let names = Vec::from_iter(names.iter().map(|&name| name.to_owned()));
        let mut schema = Schema::new(Input::Text { column: None }, None);
        schema.descriptions.insert(names[0].clone(), description.into());
        telling_texts(&schema, names.iter())
    }

    #[test]
    fn codes_say_nothing_unless_they_are_described() {
        for codes in [["0", "1"], ["A", "B"], ["LABEL_0", "LABEL_1"], ["group A", "group B"], ["P1", "Q2"]] {
            assert_eq!(texts_of(&codes, ""), None, "{codes:?}");
        }
        let texts = texts_of(&["7", "card_arrival", "TopUp", "x"], "Lost cards").unwrap();
        assert_eq!(texts, [Some("Lost cards".into()), Some("card arrival".into()), Some("top up".into()), None]);
    }
}
