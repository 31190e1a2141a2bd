//! The classes of a labeling session, and their keyboard shortcuts.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::data::{are_one_name, fold, quote};
use crate::{Error, Result};

const MOST_CLASSES: usize = 10_000;
const MOST_NAME_CHARS: usize = 200;
const KEYS: [char; 10] = ['1', '2', '3', '4', '5', '6', '7', '8', '9', '0'];

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Classes {
    #[serde(rename = "classes")]
    names: Vec<String>,
    /// A class keeps its key when another is merged or removed, since the user has learned the keys.
    keys: BTreeMap<char, String>,
    /// Names that were renamed, merged or removed. The setting `classes` does not bring them back.
    retired: BTreeSet<String>,
}

/// Where a class was, so that an undo can put it back there.
#[derive(Clone, Copy, Deserialize)]
pub struct Seat {
    position: usize,
    key: Option<char>,
}

impl Classes {
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// A class that is named after a digit has that key. Where any other name starts with a digit, the digits are for
    /// typing it, and no class has a key.
    pub fn keys(&self) -> BTreeMap<&str, char> {
        let numbered = Vec::from_iter(self.names.iter().filter(|name| name.starts_with(KEYS)));
        if numbered.iter().any(|name| name.len() > 1) {
            return BTreeMap::new();
        }
        let own = numbered.iter().filter_map(|name| Some((name.as_str(), name.chars().next()?)));
        let others = self.keys.iter().filter(|(key, _)| numbered.iter().all(|name| !name.starts_with(**key)));
        others.map(|(&key, name)| (name.as_str(), key)).chain(own).collect()
    }

    /// The class that `train` would take this name for.
    pub fn find(&self, name: &str) -> Option<&String> {
        let exact = self.names.iter().find(|&known| known == name);
        exact.or_else(|| self.names.iter().find(|known| are_one_name(known, name)))
    }

    /// The only class that a spreadsheet may have turned into this name, as it turns `007` into 7.
    pub fn find_respelled(&self, name: &str) -> Option<&String> {
        let value = |text: &str| text.replace(',', ".").parse::<f64>().ok();
        let mut equal = self.names.iter().filter(|known| value(known).is_some_and(|own| value(name) == Some(own)));
        equal.next().filter(|_| equal.next().is_none())
    }

    pub fn position(&self, class: &str) -> Result<usize> {
        let gone = || Error::input(format!("there is no class {}; another tab may have changed it", quote(class)));
        self.names.iter().position(|known| known == class).ok_or_else(gone)
    }

    pub fn is_retired(&self, name: &str) -> bool {
        self.position(name).is_err() && self.retired.iter().any(|retired| are_one_name(retired, name.trim()))
    }

    /// Returns the stored name of the class, which is added if it is new.
    pub fn find_or_add(&mut self, name: &str, seat: Option<Seat>) -> Result<String> {
        let name = Vec::from_iter(name.split_whitespace()).join(" ");
        if let Some(known) = self.find(&name) {
            return Ok(known.clone());
        } else if fold(&name).is_empty() || name.chars().count() > MOST_NAME_CHARS || name.contains(char::is_control) {
            return Err(Error::input(format!("a class needs a name of 1 to {MOST_NAME_CHARS} characters")));
        } else if self.names.len() >= MOST_CLASSES {
            return Err(Error::input(format!("there can be at most {MOST_CLASSES} classes; merge some")));
        }
        self.retired.remove(&name);
        self.names.insert(seat.map_or(usize::MAX, |seat| seat.position).min(self.names.len()), name.clone());
        let key = seat.and_then(|seat| seat.key).filter(|key| KEYS.contains(key));
        self.keys.extend(key.map(|key| (key, name.clone())));
        self.hand_out_keys();
        Ok(name)
    }

    pub fn remove(&mut self, name: &str) -> Result<Seat> {
        let position = self.position(name)?;
        let key = self.stored_key(name);
        self.keys.retain(|_, class| class != name);
        self.retired.insert(self.names.remove(position));
        Ok(Seat { position, key })
    }

    /// Gives the free keys to the first classes that have none.
    pub fn hand_out_keys(&mut self) {
        let free = Vec::from_iter(KEYS.into_iter().filter(|key| !self.keys.contains_key(key)));
        let without = self.names.iter().filter(|&name| self.keys.values().all(|keyed| keyed != name));
        let given = Vec::from_iter(free.into_iter().zip(without.cloned()));
        self.keys.extend(given);
    }

    /// The key of a class's [`Seat`], whether or not it is in use.
    pub fn stored_key(&self, name: &str) -> Option<char> {
        self.keys.iter().find(|(_, class)| *class == name).map(|(&key, _)| key)
    }
}
