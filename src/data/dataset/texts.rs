//! Texts, in memory.

use super::field::{Content, Field, hash};
use super::schema::Input;
use crate::data::strings::{markup, trim};

/// Texts, each without the white space around it. Build them by collecting an iterator of strings.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Texts {
    joined: String,
    /// Where each text ends in `joined`.
    ends: Vec<usize>,
}

impl Texts {
    /// The number of texts.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are no texts.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Text `i`, which may be empty.
    pub fn text(&self, i: usize) -> &str {
        &self.joined[i.checked_sub(1).map_or(0, |previous| self.ends[previous])..self.ends[i]]
    }

    /// All texts, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.len()).map(|i| self.text(i))
    }

    pub(in crate::data) fn push(&mut self, text: &str) {
        self.joined.push_str(trim(text));
        self.ends.push(self.joined.len());
    }

    pub(in crate::data) fn bytes(&self) -> usize {
        self.joined.len()
    }
}

impl<S: AsRef<str>> FromIterator<S> for Texts {
    fn from_iter<I: IntoIterator<Item = S>>(texts: I) -> Self {
        let mut all = Self::default();
        texts.into_iter().for_each(|text| all.push(text.as_ref()));
        all
    }
}

impl Field for Texts {
    fn kind(&self) -> &'static str {
        "texts"
    }

    fn count(&self) -> usize {
        self.len()
    }

    fn input(&self) -> Input {
        Input::Text { column: None }
    }

    fn blanks(&self, input: &Input, count: usize) -> Option<Self> {
        // A text without a word would give an encoder nothing to run on.
        matches!(input, Input::Text { .. }).then(|| std::iter::repeat_n("a", count).collect())
    }

    fn select(&self, examples: &[usize]) -> Self {
        examples.iter().map(|&i| self.text(i)).collect()
    }

    fn joined(&self, parts: &[&Self]) -> Option<Self> {
        Some(parts.iter().flat_map(|part| part.iter()).collect())
    }

    fn fingerprint(&self, i: usize) -> u64 {
        hash(self.text(i).bytes())
    }

    fn content<'a>(&'a self, _: &'a Input, i: usize) -> Content<'a> {
        Content::Text(self.text(i).into())
    }
}

impl Input {
    /// Whether a model of this input can read the `other` input. Texts are alike whichever column or files they came
    /// from.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        self == other || matches!((self, other), (Self::Text { .. }, Self::Text { .. }))
    }

    /// The column that held the texts, if they came from a table.
    pub(crate) fn text_column(&self) -> Option<&String> {
        if let Self::Text { column } = self { column.as_ref() } else { None }
    }
}

/// A text cut to at most this many bytes, and at a space if there is one near that end.
pub(crate) fn start_of(text: &str, bytes: usize) -> &str {
    if text.len() <= bytes {
        return text;
    }
    let start = &text[..(0..=bytes).rev().find(|&end| text.is_char_boundary(end)).unwrap_or(0)];
    start.rfind(' ').filter(|&end| 2 * end > bytes).map_or(start, |end| &start[..end])
}

/// The first `chars` characters of a text, on one line and without markup.
pub(crate) fn excerpt(text: &str, chars: usize) -> String {
    let start: String = text.chars().take(4 * chars).collect();
    let plain = markup::strip(&start).split_whitespace().collect::<Vec<_>>().join(" ");
    match plain.char_indices().nth(chars) {
        Some((end, _)) => format!("{}...", &plain[..end]),
        None => plain,
    }
}
