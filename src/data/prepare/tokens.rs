//! Texts as a pretrained transformer reads them: windows of the tokens of its own tokenizer.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use tokenizers::{EncodeOptions, Override, Tokenizer};

use crate::data::dataset::{Examples, Texts};
use crate::notices::Notice;
use crate::parallel;
use crate::{Error, Result};

/// A tokenizer, and the way in which a long text is cut into windows.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "TokenSettings", into = "TokenSettings")]
pub struct Tokens {
    settings: TokenSettings,
    tokenizer: Tokenizer,
    /// What goes before a window's own tokens: the special ones, and the prefix.
    opening: Vec<u32>,
    closing: Vec<u32>,
}

/// What a saved model holds of [`Tokens`].
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct TokenSettings {
    /// The text of the encoder's `tokenizer.json`.
    pub tokenizer: Box<str>,
    /// Words that the encoder was trained to find at the start of a text.
    pub prefix: String,
    pub lower_case: bool,
    /// The most tokens in a window, with its opening and closing.
    pub window: usize,
    /// Of a text that would fill more windows, this many are read, spread from its start to its end.
    pub most_windows: usize,
}

impl TryFrom<TokenSettings> for Tokens {
    type Error = String;

    fn try_from(settings: TokenSettings) -> Result<Self, String> {
        let one_line = |cause: tokenizers::Error| cause.to_string().replace('\n', " ");
        let tokenizer = tokenizers::from_str(&settings.tokenizer).map_err(one_line)?;
        // The special tokens are what the tokenizer puts around any word.
        let word = ids(&tokenizer, "a", false).map_err(one_line)?;
        let wrapped = ids(&tokenizer, "a", true).map_err(one_line)?;
        let start = wrapped.windows(word.len().max(1)).position(|run| run == word).ok_or("it gives no tokens")?;
        let opening = [&wrapped[..start], &ids(&tokenizer, settings.prefix.trim(), false).map_err(one_line)?].concat();
        let closing = wrapped[start + word.len()..].to_vec();
        if start == 0 || settings.window <= opening.len() + closing.len() || settings.most_windows == 0 {
            let window = settings.window;
            return Err(format!("it starts a text with no special token, or leaves no room in {window} tokens"));
        }
        Ok(Self { settings, tokenizer, opening, closing })
    }
}

impl From<Tokens> for TokenSettings {
    fn from(tokens: Tokens) -> Self {
        tokens.settings
    }
}

impl PartialEq for Tokens {
    fn eq(&self, other: &Self) -> bool {
        self.settings == other.settings
    }
}

impl fmt::Debug for Tokens {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tokens({} windows of {})", self.settings.most_windows, self.settings.window)
    }
}

impl Tokens {
    /// The most tokens in a window.
    pub(crate) fn window(&self) -> usize {
        self.settings.window
    }

    /// The most tokens of a text that are read.
    fn most_read(&self) -> usize {
        self.room().saturating_mul(self.settings.most_windows)
    }

    /// About how many tokens the windows of example `i` have in all, without running the tokenizer.
    pub(crate) fn estimate(&self, examples: &Examples, i: usize) -> usize {
        const BYTES_PER_TOKEN: usize = 4;
        let of_text = |text: &str| (text.len() / BYTES_PER_TOKEN).min(self.most_read()) + self.window() - self.room();
        examples.text_columns().iter().map(|texts| of_text(texts.text(i))).sum()
    }

    /// The mean of [`Self::estimate`] over all examples.
    pub(crate) fn mean_estimate(&self, examples: &Examples) -> usize {
        (0..examples.len()).map(|i| self.estimate(examples, i)).sum::<usize>() / examples.len().max(1)
    }

    /// The positions of the prefix's tokens in a window.
    pub(crate) fn prefix_positions(&self) -> Range<usize> {
        let prefix = ids(&self.tokenizer, self.settings.prefix.trim(), false).map_or(0, |tokens| tokens.len());
        self.opening.len() - prefix..self.opening.len()
    }

    pub(crate) fn vocabulary(&self) -> usize {
        self.tokenizer.get_vocab_size(true)
    }

    /// The same tokenizer, reading at most `most_windows` windows of at most `window` tokens.
    pub(crate) fn within(&self, most_windows: usize, window: usize) -> Self {
        let mut tokens = self.clone();
        tokens.settings.most_windows = most_windows;
        tokens.settings.window = window.max(self.window() - self.room() + 1).min(self.window());
        tokens
    }

    /// The text's own tokens.
    fn of(&self, text: &str) -> Result<Vec<u32>> {
        let lower = self.settings.lower_case.then(|| text.to_lowercase());
        let tokens = ids(&self.tokenizer, lower.as_deref().unwrap_or(text), false);
        tokens.map_err(|cause| Error::input(format!("the encoder's tokenizer cannot read a text: {cause}")))
    }

    /// How many of these examples are texts that are too long for all their tokens to be read.
    pub(crate) fn count_partly_read(&self, examples: &Examples) -> usize {
        let is_too_long =
            |text: &str| text.len() > self.most_read() && self.of(text).is_ok_and(|all| all.len() > self.most_read());
        let of_column = |texts: &Texts| parallel::map_indices(texts.len(), |i| is_too_long(texts.text(i)));
        examples.text_columns().iter().flat_map(of_column).filter(|&is_cut| is_cut).count()
    }

    /// The note that `count` texts are only partly read, unless `count` is 0.
    pub(crate) fn partly_read(&self, count: usize) -> Option<Notice> {
        let texts_have = if count == 1 { "text has" } else { "texts have" };
        let finding = format!("{count} {texts_have} over {} tokens", self.most_read());
        let effect =
            format!("the encoder reads {} windows of each, spread from start to end", self.settings.most_windows);
        (count > 0).then(|| Notice::note("texts_partly_read", format!("{finding}; {effect}")))
    }

    /// Cuts a text into one or more windows of about equal length.
    pub(crate) fn windows(&self, text: &str) -> Result<Vec<Vec<u32>>> {
        let tokens = self.of(text)?;
        let count = tokens.len().div_ceil(self.room()).clamp(1, self.settings.most_windows);
        let len = tokens.len().div_ceil(count).min(self.room());
        let window = |index: usize| {
            let start = index * (tokens.len() - len) / (count - 1).max(1);
            [&self.opening, &tokens[start..start + len], &self.closing].concat()
        };
        Ok((0..count).map(window).collect())
    }

    /// How many of a text's tokens fit a window.
    fn room(&self) -> usize {
        self.window() - self.opening.len() - self.closing.len()
    }
}

/// A `tokenizer.json` may ask for padding and truncation, which the windows take the place of.
fn ids(tokenizer: &Tokenizer, text: &str, add_special_tokens: bool) -> tokenizers::Result<Vec<u32>> {
    let mut options = EncodeOptions::default().with_add_special_tokens(add_special_tokens);
    (options.padding, options.truncation) = (Override::Off, Override::Off);
    let mut tokens = Vec::new();
    tokenizer.encode_into(text, &options, &mut tokens)?;
    Ok(tokens.into_iter().map(u32::from).collect())
}
