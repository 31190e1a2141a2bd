//! What the page shows, as JSON. `web/types.d.ts` gives the shapes.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::guess::Guess;
use super::ledger::Picked;
use super::session::Session;
use crate::data::{Content, Task, delimited, escape_cell, start_of, tags_in};
use crate::metrics::Surprise;
use crate::parallel;
use crate::{Error, Result};

const PAGE_LEN: usize = 24;
/// The grid is drawn from this many unlabeled examples, and the review weighs this many labels.
const MOST_RANKED: usize = 20_000;
/// The page names this many files that cannot be read. The downloads have them all.
const MOST_UNREADABLE: usize = 200;
/// How much of an example is sent, when it is shown alone and in a list.
const TEXT_BYTES: [usize; 2] = [1 << 20, 400];
const CELLS: [usize; 2] = [500, 6];

impl Session {
    /// The state of the whole session: counts, classes, progress and problems.
    pub fn summary(&self) -> Value {
        // A file that cannot be read shows as `file_problem`.
        drop(self.update(|state| self.read_changes(state)));
        let state = self.state();
        let data = &self.listing.data;
        let mut counts = HashMap::<String, usize>::new();
        let classes = state.ledger.labels().flat_map(|(_, label, _)| state.ledger.classes_in(label));
        classes.for_each(|class| *counts.entry(class).or_default() += 1);
        let keys = state.ledger.classes.keys();
        let class = |(position, name): (usize, &String)| {
            let seat = json!({ "position": position, "key": state.ledger.classes.stored_key(name) });
            json!({ "name": name, "count": counts.get(&**name).unwrap_or(&0), "key": keys.get(&**name), "seat": seat })
        };
        let classes = state.ledger.classes.names().iter().enumerate().filter(|_| !state.ledger.takes_numbers());
        let skipped_files = data.origin.unreadable.iter().map(|file| file.name.clone());
        let unreadable = skipped_files.chain(state.unreadable.iter().map(|&example| data.origin.id(example)));
        json!({
            "session": self.id,
            "data": self.settings.job.data.file_name().unwrap_or(self.settings.job.data.as_os_str()).to_string_lossy(),
            "file": self.settings.output.display().to_string(),
            "kind": match data.content(0) {
                Content::Cells(..) => "rows",
                Content::Picture(..) => "images",
                Content::Text(_) => "texts", Content::Signal(_) => data.examples.field().kind(),
            },
            "target": data.schema.target,
            "task": state.ledger.task.map(|task| if task.is_numeric() { Task::Regression } else { task }),
            "classes": Vec::from_iter(classes.map(class)),
            "examples": data.examples.len() - state.unreadable.len(),
            "labeled": state.ledger.labels().count(),
            "skipped": state.ledger.skipped().count(),
            "revision": state.revision,
            "fitted": state.fit.revision,
            "is_fitting": state.is_fitting(),
            "has_model": state.fit.model.is_some(),
            "featured": state.features.as_ref().map_or(0, |features| features.examples.len()),
            "preparing": state.preparing,
            "trouble": state.trouble,
            "file_problem": state.file_problem,
            "vanished": state.ledger.vanished.len(),
            "unreadable": Vec::from_iter(unreadable.take(MOST_UNREADABLE)),
            "has_decimal_comma": data.origin.has_decimal_comma(),
            "warnings": self.warnings_at_start,
            "standing": state.fit.standing,
            "training": state.training,
            "upcoming": self.upcoming(&state),
        })
    }

    /// The label that an example has now.
    pub fn label(&self, example: usize) -> Option<String> {
        self.state().ledger.label(example).map(Into::into)
    }

    /// One example, whole.
    pub fn item(&self, example: usize) -> Result<Value> {
        self.given().require_example(example)?;
        Ok(self.items(&[example], true).remove(0))
    }

    /// Some examples, as a list shows them.
    pub fn cards(&self, examples: &[usize]) -> Result<Value> {
        let examples = &examples[..examples.len().min(PAGE_LEN)];
        examples.iter().try_for_each(|&example| self.given().require_example(example))?;
        Ok(self.items(examples, false).into())
    }

    pub fn picture(self: &Arc<Self>, example: usize, side: usize) -> Result<(&'static str, Vec<u8>)> {
        self.given().require_example(example)?;
        let picture = self.listing.picture(example, side);
        // Its fingerprint is made while the user looks at it, so that saving its label need not wait for that.
        let session = self.clone();
        std::thread::spawn(move || drop(session.listing.data.origin.fingerprints(&[example])));
        picture
    }

    /// An example's sound, as a WAV file.
    pub fn sound(&self, example: usize) -> Result<Vec<u8>> {
        self.given().require_example(example)?;
        let wav = if let Content::Signal(signal) = self.listing.data.content(example) { signal.wav() } else { None };
        wav.ok_or_else(|| crate::Error::input("the examples are not sounds"))
    }

    fn items(&self, examples: &[usize], is_whole: bool) -> Vec<Value> {
        let state = self.state();
        let data = &self.listing.data;
        let size = usize::from(!is_whole);
        let fit = state.fit.clone();
        let entries = Vec::from_iter(examples.iter().map(|it| state.ledger.entries.get(it).cloned()));
        let takes_tags = state.ledger.takes_tags();
        drop(state);
        let guesses = HashMap::<_, _>::from_iter(fit.guesses(examples.iter().copied()));
        let item = |(&example, entry): (&usize, Option<super::ledger::Entry>)| {
            let label = entry.as_ref().and_then(|entry| entry.label.as_deref());
            let guess = guesses.get(&example);
            let whole = if let Content::Text(text) = data.content(example) { Some(text) } else { None };
            let text = whole.as_deref().map(|whole| (start_of(whole, TEXT_BYTES[size]), whole));
            let cells = self.listing.cells(example);
            let surprise = guess.zip(label).and_then(|(guess, label)| guess.surprise(label));
            json!({
                "example": example,
                "id": data.origin.id(example),
                "label": label,
                "tags": label.filter(|_| takes_tags).map(tags_in),
                "is_skipped": entry.as_ref().is_some_and(|entry| entry.picked == Picked::Skipped),
                "guess": guess.map(Guess::to_json),
                "is_suspect": surprise.is_some_and(Surprise::is_suspect),
                "text": text.map(|(start, _)| start),
                "cells": cells[..cells.len().min(CELLS[size])],
                "is_cut": cells.len() > CELLS[size] || text.is_some_and(|(start, whole)| start.len() < whole.len()),
            })
        };
        examples.iter().zip(entries).map(item).collect()
    }

    /// The part of a list that starts at `offset`, and the examples that follow it. The page fetches those as `cards`,
    /// since the list itself may have another order by then.
    fn page(&self, examples: &[usize], offset: usize) -> Value {
        let listed = &examples[offset.min(examples.len())..];
        let (shown, rest) = listed.split_at(listed.len().min(PAGE_LEN));
        let rest = &rest[..rest.len().min(MOST_RANKED)];
        json!({ "total": examples.len(), "items": self.items(shown, false), "rest": rest })
    }

    /// The unlabeled examples that the model takes for a class, surest first, apart from the examples in `passed_over`.
    pub fn grid(&self, class: &str, passed_over: &[usize]) -> Value {
        let state = self.state_when_fitted();
        let open =
            self.order.iter().copied().filter(|example| state.is_open(*example) && !passed_over.contains(example));
        let open = Vec::from_iter(open.take(MOST_RANKED));
        let fit = state.fit.clone();
        drop(state);
        let wanted = fit.classes.iter().position(|name| name == class);
        let confidence = |(example, guess): (usize, Guess)| Some((example, guess.confidence_in(wanted?)?));
        self.page(&highest_first(fit.guesses(open).into_iter().filter_map(confidence).collect()), 0)
    }

    /// The labels of one class or of all, the suspect ones first.
    pub fn review(&self, class: Option<&str>, offset: usize) -> Value {
        let state = self.state_when_fitted();

        let labels = state.ledger.labels().filter(|it| class.is_none_or(|class| state.ledger.has_class(it.1, class)));
        let labels = Vec::from_iter(labels.map(|(example, label, _)| (example, label.to_owned())));
        let fit = state.fit.clone();
        drop(state);
        let guesses = HashMap::<_, _>::from_iter(fit.guesses(labels.iter().take(MOST_RANKED).map(|it| it.0)));
        let doubt = |(example, label): &(usize, String)| {
            (*example, guesses.get(example).and_then(|it| it.surprise(label)).map_or(f64::MIN, |it| it.0))
        };
        self.page(&highest_first(labels.iter().map(doubt).collect()), offset)
    }

    pub fn skipped(&self, offset: usize) -> Value {
        let examples = Vec::from_iter(self.state().ledger.skipped());
        self.page(&examples, offset)
    }

    /// The examples whose text, cells or id hold all of the words, in any letter case and with any kind of apostrophe.
    pub fn search(&self, words: &str, offset: usize) -> Value {
        let plain =
            |text: &str| text.to_lowercase().replace(['‘', '’', 'ʼ', '`', '´'], "'").replace(['“', '”', '„'], "\"");
        let words = Vec::from_iter(words.split_whitespace().map(plain));
        let data = &self.listing.data;
        let matches = |&example: &usize| {
            let content = match data.content(example) {
                Content::Text(text) => plain(&text),
                Content::Cells(..) | Content::Picture(..) | Content::Signal(_) => {
                    plain(&Vec::from_iter(self.listing.cells(example).into_iter().map(|[_, cell]| cell)).join(" "))
                }
            };
            let id = plain(&data.origin.id(example));
            words.iter().all(|word| {
                content.contains(word) || if data.origin.ids.is_some() { id.contains(word) } else { id == *word }
            })
        };
        self.page(&parallel::flat_map_indices(data.examples.len(), |example| Some(example).filter(matches)), offset)
    }

    /// The live model's guess for every example, beside its label, as CSV.
    pub fn guesses(&self) -> Result<Vec<u8>> {
        let state = self.state_when_fitted();
        let ledger = state.ledger.clone();
        let fit = state.fit.clone();
        let data = &self.listing.data;
        drop(state);
        if fit.model.is_none() {
            return Err(Error::input("there is no model yet; label a few more examples"));
        }
        let (names, keys): (&[_], &[_]) = match ledger.takes_numbers() {
            true => (&["prediction", "lower", "upper"], &["value", "lower", "upper"]),
            false => (&["prediction", "confidence"], &["label", "confidence"]),
        };
        let mut rows = vec![["id"].iter().chain(names).chain(&["label"]).map(|&name| name.into()).collect()];
        for chunk in Vec::from_iter(0..data.examples.len()).chunks(MOST_RANKED) {
            let guesses = HashMap::<_, _>::from_iter(fit.guesses(chunk.iter().copied()));
            rows.extend(chunk.iter().map(|&example| {
                let guess = json!(guesses.get(&example).map(Guess::to_json));
                let cells = keys.iter().map(|&key| guess[key].clone());
                let id = data.origin.id(example).into();
                Vec::from_iter([id].into_iter().chain(cells).chain([ledger.label(example).into()]))
            }));
        }
        let blank = |id: &String| [vec![json!(id)], vec![Value::Null; names.len() + 1]].concat();
        rows.extend(data.origin.unreadable.iter().map(|file| blank(&file.name)));
        delimited(rows, b',', escape_cell)
    }
}

fn highest_first(mut scored: Vec<(usize, f64)>) -> Vec<usize> {
    scored.sort_by(|a, b| b.1.total_cmp(&a.1));
    scored.into_iter().map(|(example, _)| example).collect()
}
