//! Whether texts are in English, which decides the encoder when `pretrained` is `auto`.

use whatlang::{Detector, Lang};

use crate::data::{Examples, Texts, excerpt};

const SAMPLE: usize = 600;
/// A few words cannot show their language, so short texts are joined into passages of this length.
const PASSAGE_CHARS: usize = 200;
/// The multilingual encoder is larger and weaker on English, so a few foreign texts do not call for it.
const FOREIGN_SHARE: f64 = 0.2;

/// Of rows with several texts, the longest column decides. A column of names is in no language.
pub(super) fn are_english(examples: &Examples) -> bool {
    let longest = examples.text_columns().iter().max_by_key(|texts| texts.iter().map(str::len).sum::<usize>());
    longest.is_none_or(is_column_english)
}

fn is_column_english(texts: &Texts) -> bool {
    let mut passages = vec![String::new()];
    for index in (0..texts.len()).step_by(texts.len().div_ceil(SAMPLE).max(1)) {
        match passages.last_mut().filter(|passage| passage.chars().count() < PASSAGE_CHARS) {
            Some(passage) => passage.extend([" ", &excerpt(texts.text(index), PASSAGE_CHARS)]),
            None => passages.push(excerpt(texts.text(index), PASSAGE_CHARS)),
        }
    }
    // Among all languages, close relatives like Danish and Norwegian make a guess unreliable. So test the likeliest
    // language again, against English alone.
    let is_foreign = |passage: &&String| {
        let likeliest = whatlang::detect_lang(passage).filter(|&language| language != Lang::Eng);
        let against_english = likeliest.and_then(|it| Detector::with_allowlist(vec![it, Lang::Eng]).detect(passage));
        against_english.is_some_and(|guess| guess.lang() != Lang::Eng && guess.is_reliable())
    };
    passages.iter().filter(is_foreign).count() as f64 <= FOREIGN_SHARE * passages.len() as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_texts_show_their_language_together_and_a_few_foreign_ones_do_not_count() {
        let english =
            ["my card has not arrived", "where is the refund?", "cannot log in to the app", "wrong item sent"];
        let german = ["meine Karte ist nicht angekommen", "wo bleibt die Erstattung?", "ich kann mich nicht anmelden"];
        let danish = ["mit kort er ikke kommet", "hvor bliver pengene af?", "jeg kan ikke logge ind på appen"];
        let many = |texts: &[&'static str], count: usize| Vec::from_iter(texts.iter().copied().cycle().take(count));
        assert!(is_column_english(&[many(&english, 200), many(&german, 10)].concat().into_iter().collect()));
        assert!(is_column_english(&Texts::default()));
        for foreign in [&german[..], &danish, &["卡还没有到", "退款在哪里"]] {
            assert!(!is_column_english(&many(foreign, 60).into_iter().collect()), "{foreign:?}");
        }
    }
}
