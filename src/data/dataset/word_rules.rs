//! Which spellings count as one word.

use serde::{Deserialize, Serialize};

/// A model stores its rules beside its words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WordRules {
    /// Words are only put in lower case. This applies to a stored model that states no rules.
    #[default]
    LowerCase,
    /// Also `ı` is `i` and `ß` is `ss`, as they are in capitals, and the vowel marks of Arabic and Hebrew are dropped.
    Folded,
}
