//! Splits text into sentences and words. Saved vocabularies depend on these rules, so a change needs new [`WordRules`].

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::canonical_combining_class;
use unicode_segmentation::UnicodeSegmentation;

use crate::data::dataset::WordRules;
use crate::data::strings::markup;

/// A longer word is cut to this many characters.
const WORD_CHARS: usize = 40;
/// A longer run of punctuation is cut to this many characters. After a full stop, Unicode's sentence splitting takes
/// time quadratic in the length of the run.
const SIGN_RUN: usize = 16;

/// Gives `visit` each word, in lower case and NFKC, and whether it starts a sentence. Emoji, `!` and `?` are words;
/// other signs and markup are not. Scripts without spaces give one word per character.
pub fn for_each_word(text: &str, rules: WordRules, mut visit: impl FnMut(&str, bool)) {
    let mut lower = String::new();
    for sentence in paragraphs(&markup::strip(text)).split_sentence_bounds() {
        let mut starts = true;
        split_words(sentence, &mut |word| {
            let word = word.char_indices().nth(WORD_CHARS).map_or(word, |(end, _)| &word[..end]);
            if word.is_ascii() {
                word.clone_into(&mut lower);
                lower.make_ascii_lowercase();
            } else if rules == WordRules::Folded {
                lower = folded(word);
            } else {
                lower = word.to_lowercase();
            }
            visit(&lower, std::mem::take(&mut starts));
        });
    }
}

/// One spelling for a word in any letter case, and with or without the marks that most writers leave out.
///
/// Stored vocabularies hold these spellings, so a crate's Unicode case folding cannot be used: it keeps `ı` apart from
/// `i`, and turns a final `ς` into `σ`.
fn folded(word: &str) -> String {
    // Unicode gives the vowel points of Hebrew, Arabic and Syriac these classes. The tatweel only stretches a word.
    let is_optional = |c: char| (10..=36).contains(&canonical_combining_class(c)) || c == '\u{640}';
    // Upper-casing first merges `ı` with `i`, and `ß` with `ss`. Lower-casing `İ` gives an `i` with a combining dot.
    let mut folded = word.to_uppercase().to_lowercase().replace("i\u{307}", "i");
    folded.retain(|c| !is_optional(c));
    if folded.is_empty() { word.into() } else { folded }
}

/// The text in NFKC, with single spaces, and with a line break only where a sentence must end.
fn paragraphs(text: &str) -> String {
    let normal: String;
    let text = if text.is_ascii() {
        text
    } else {
        normal = text.chars().filter_map(plain_char).nfkc().collect();
        &normal
    };
    // By Unicode's rules, a full stop before a small letter ends an abbreviation and not a sentence. A text that is all
    // in lower case would then be one long sentence.
    let stops_end_sentences = !text.contains(char::is_uppercase);
    let mut plain = String::with_capacity(text.len());
    let mut in_gap = false;
    let mut line_breaks = 0;
    let mut signs = 0;
    let mut previous = ' ';
    for c in text.chars() {
        if c.is_whitespace() || c.is_control() {
            in_gap = true;
            line_breaks += match c {
                '\n' if previous == '\r' => 0,
                '\n' | '\r' => 1,
                '\u{c}' | '\u{2029}' => 2,
                _ => 0,
            };
        } else {
            if std::mem::take(&mut in_gap) {
                // A single line break may only wrap a long line, so it takes two to end a sentence.
                plain.push(if line_breaks > 1 || (stops_end_sentences && plain.ends_with('.')) { '\n' } else { ' ' });
                (line_breaks, signs) = (0, 0);
            }
            signs = if c.is_alphanumeric() || is_word_sign(c) { 0 } else { signs + 1 };
            if signs <= SIGN_RUN {
                plain.push(if c == '`' { '\'' } else { c });
            }
        }
        previous = c;
    }
    plain
}

/// Handles the characters that NFKC gets wrong for this purpose: it keeps the kinds of apostrophe apart, spells `™` as
/// letters that join the word before, and keeps invisible marks. `None` drops the character.
fn plain_char(c: char) -> Option<char> {
    match c {
        '\u{2018}' | '\u{2019}' | '\u{2bc}' | '\u{b4}' => Some('\''),
        '\u{61f}' => Some('?'),
        '\u{200b}' | '\u{2122}' => Some(' '),
        // Soft hyphens, marks of direction, word joiners and variation selectors.
        '\u{ad}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' => None,
        '\u{fe00}'..='\u{fe0f}' | '\u{feff}' => None,
        _ => Some(c),
    }
}

fn split_words(sentence: &str, visit: &mut impl FnMut(&str)) {
    for stretch in sentence.split([' ', '\n']).filter(|stretch| !stretch.is_empty()) {
        if stretch.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            visit(stretch);
            continue;
        }
        for word in stretch.split_word_bounds() {
            if word.starts_with(is_katakana) {
                word.graphemes(true).filter(|it| it.contains(char::is_alphanumeric)).for_each(&mut *visit);
            } else if word.contains(char::is_alphabetic) {
                // Unicode joins letters across these, as in `end.Then`.
                word.split(['.', ':', '_']).filter(|it| it.contains(char::is_alphanumeric)).for_each(&mut *visit);
            } else if word.contains(char::is_numeric) || word.starts_with(is_word_sign) {
                visit(word);
            }
        }
    }
}

/// Katakana is the only script without spaces in which Unicode keeps a run of characters together as one word. It is
/// split here like the others.
fn is_katakana(c: char) -> bool {
    matches!(c, '\u{30a0}'..='\u{30ff}' | '\u{31f0}'..='\u{31ff}')
}

/// Whether a sign counts as a word: `!`, `?`, and the Unicode blocks that hold emoji, except for their ornamental
/// quotes and brackets.
fn is_word_sign(c: char) -> bool {
    match c {
        '\u{275b}'..='\u{2760}' | '\u{2768}'..='\u{2775}' | '\u{1f676}'..='\u{1f678}' => false,
        '\u{231a}'..='\u{23ff}' | '\u{2600}'..='\u{27bf}' | '\u{2b00}'..='\u{2bff}' | '\u{1f000}'..='\u{1faff}' => true,
        _ => matches!(c, '!' | '?'),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The words, with `|` between sentences.
    fn split(text: &str) -> String {
        let mut all = String::new();
        for_each_word(text, WordRules::Folded, |word, starts| all.extend([if starts { " | " } else { " " }, word]));
        all.strip_prefix(" | ").unwrap_or(&all).into()
    }

    #[track_caller]
    fn check(cases: &[(&str, &str)]) {
        cases.iter().for_each(|(text, words)| assert_eq!(split(text), *words, "{text:?}"));
    }

    #[test]
    fn sentences_and_words() {
        check(&[
            ("It's good. Really, 3.5 of 1,000 (e.g. this)!", "it's good | really 3.5 of 1,000 e g this !"),
            ("What?! No... A so-so end.Then _this_", "what ? ! | no | a so so end then this"),
            ("all in lower case . two sentences. or three", "all in lower case | two sentences | or three"),
            ("", ""),
            (" \n... -- ***\0", ""),
        ]);
    }

    #[test]
    fn spellings_of_one_word_agree() {
        check(&[
            ("Don\u{2019}t DON'T don\u{b4}t don`t \u{2018}don't\u{2019}", "don't don't don't don't don't"),
            ("Cafe\u{301} CAF\u{c9} Ｃａｆ\u{e9} ca\u{ad}f\u{e9}", "café café café café"),
            ("\u{feff}\u{fb01}ne\u{a0}ΟΔΟΣ", "fine οδος"),
            ("KIRIK kırık İYİ iyi Straße STRASSE", "kirik kirik iyi iyi strasse strasse"),
            ("كَتَبَ كتـــب كتب", "كتب كتب كتب"),
        ]);
    }

    #[test]
    fn a_wrapped_line_goes_on_and_a_blank_one_ends_the_sentence() {
        for line_break in ["\n", "\r\n", "\r"] {
            let text = "A Title\n \nOne long\nSentence.\nNext".replace('\n', line_break);
            assert_eq!(split(&text), "a title | one long sentence | next");
        }
    }

    #[test]
    fn markup_is_no_word() {
        check(&[
            ("One<br /><BR>two<p class=\"x y\">th<b>re</b>e</p>four", "one | two | three | four"),
            ("Tom &amp; Jerry&#39;s caf&eacute;&nbsp;&#x1F600; &amp;quot;x&amp;quot;", "tom jerry's café 😀 x"),
            ("One&lt;br /&gt;two", "one | two"),
            ("It&rsquo;s Acme&trade; 1&frac12; co&shy;op &Scaron;koda &alpha;", "it's acme 1 coop škoda α"),
            ("<!-- no --><a href=x.html>See</a><img src=\"a.png\"/>it<o:p/>", "see it"),
            ("<style>p { color: red }</style>Hi <script> stays", "hi | stays"),
        ]);
    }

    #[test]
    fn what_only_looks_like_markup_keeps_its_words() {
        check(&[
            ("a < b and c > d", "a b and c d"),
            ("if a<b and c>d", "if a b and c d"),
            ("I <3 it >_< <sigh> <me@x.org>", "i 3 it sigh me x org"),
            ("rock&roll; Tom&amp;Jerry; a&mdash;b", "rock roll tom jerry a b"),
            ("AT&T; R&D &#xd800; &é; <", "at t r d xd800 é"),
        ]);
    }

    #[test]
    fn scripts_without_spaces_give_characters() {
        check(&[
            ("很好。不错！", "很 好 | 不 错 !"),
            ("このｶﾞｲドは良い", "こ の ガ イ ド は 良 い"),
            ("ดีมาก", "ดี ม า ก"),
            ("좋은 영화 अच्छी फिल्म", "좋은 영화 अच्छी फिल्म"),
        ]);
    }

    #[test]
    fn each_emoji_is_a_word() {
        check(&[("Wow😀😀 👍🏽👩\u{200d}🚀 🇫🇷🇩🇪 ❤\u{fe0f}❤", "wow 😀 😀 👍🏽 👩\u{200d}🚀 🇫🇷 🇩🇪 ❤ ❤")]);
    }

    #[test]
    fn a_long_word_is_cut() {
        assert_eq!(split(&format!("{} {}", "A".repeat(5000), "É".repeat(41))), "a".repeat(40) + " " + &"é".repeat(40));
    }

    #[test]
    fn a_long_run_of_signs_is_cut() {
        for sign in [")", "❝"] {
            assert_eq!(paragraphs(&format!("A{}", sign.repeat(1000))), format!("A{}", sign.repeat(SIGN_RUN)));
        }
    }
}
