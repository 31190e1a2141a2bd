//! Reads label files: arrays with one label per example, and tables that name each example by its id.

use std::collections::HashSet;

use super::layout::{GROUP, LabelCells, LabelLayout, usual_names};
use super::page_file::PICKED;
use super::raw::{Meaning, RawLabel};
use super::{EXACT_ID, Ids, RawLabels, exact_id};
use crate::data::columns::Survey;
use crate::data::formats::{Format, Table, TableName, TableOptions, idx, memory, npy};
use crate::data::io::Source;
use crate::data::strings::{Notation, fold, quote, unescape_cell};
use crate::{Error, Result};

/// The label files of a data set, and how they are read.
pub struct LabelFiles<'a> {
    pub labels: &'a [Source],
    /// Files whose labels replace all others.
    pub corrections: &'a [Source],
    /// The column that is being learned. A file of `audit` may also hold the labels of others.
    pub target: Option<&'a str>,
    /// The columns of ids and of labels, if the user named them.
    pub columns: Option<&'a [String; 2]>,
    pub notation: Notation,
    /// Whether a workbook's 12% is read as it is shown.
    pub shows_percent: bool,
}

/// The examples that a file names, each with its label unless that is blank.
type Entries = Vec<(usize, Option<RawLabel>)>;

impl LabelFiles<'_> {
    /// Adds the labels, which replace those of a target column, and then the corrections. An array labels the first
    /// `own` examples in order, and a table names examples by their `ids`.
    pub fn add_to(&self, raw: &mut RawLabels, own: usize, ids: &Ids) -> Result<()> {
        self.add_labels(raw, own, ids)?;
        self.corrections.iter().try_for_each(|file| self.correct(raw, file, ids))
    }

    /// With several targets, each label must say which of them it is for.
    pub fn require_targets(&self, targets: &[String]) -> Result<()> {
        for file in self.labels.iter().chain(self.corrections) {
            let table = self.open_table(file, None)?;
            if has_column_per_target(&table) {
                let is_known = |name: &&String| targets.iter().any(|target| fold(name) == fold(&label_column(target)));
                match table.header.iter().filter(|name| is_label_column(name)).find(|name| !is_known(name)) {
                    Some(name) => return table.refuse(format!("{} is the label of no target", quote(name))),
                    None => continue,
                }
            }
            let Some(column) = target_column(&table) else {
                let need = format!(
                    "with several targets, it needs a column for each, like {}",
                    quote(&label_column(&targets[0]))
                );
                return file
                    .refuse(format!("{need}, or those that `scant audit` writes; or put these labels in the data"));
            };
            for row in table.rows()? {
                let row = row?;
                let name = unescape_cell(row.get(column));
                if !targets.iter().any(|target| fold(target) == fold(name)) {
                    return Err(Error::input(format!("{}: {} is not a target", table.name.at(row.line), quote(name))));
                }
            }
        }
        Ok(())
    }

    /// No example may get a label from these files twice.
    fn add_labels(&self, raw: &mut RawLabels, own: usize, ids: &Ids) -> Result<()> {
        let first_file = raw.lists.len();
        let mut replaced = Vec::new();
        for file in self.labels {
            for (example, label) in self.read_file(raw, file, own, ids)? {
                let Some(label) = label else { continue };
                if let Some(earlier) = &raw.labels[example] {
                    let is_from_files = earlier.list >= first_file;
                    let is_from_elsewhere = earlier.list != label.list;
                    // What could not be measured in one round of labeling may be measured in another. So between two
                    // files a mark like `NA` gives way to a real label, whichever comes first.
                    let is_replaceable = is_from_elsewhere && earlier.meaning == Meaning::Missing;
                    if is_from_files && !is_replaceable {
                        if is_from_elsewhere && label.meaning == Meaning::Missing {
                            continue;
                        }
                        let problem =
                            format!("this id is already labeled in {}; keep one of the two", raw.place(earlier));
                        return Err(Error::input(format!("{}: {problem}", raw.place(&label))));
                    } else if !is_replaceable && earlier.text != label.text {
                        replaced.push(raw.place(earlier));
                    }
                }
                raw.labels[example] = Some(label);
            }
        }
        if let Some(first) = replaced.first() {
            log::warn!("--labels replaces {} of the target column's labels, the first in {first}", replaced.len());
        }
        Ok(())
    }

    /// `audit` fills in every label that it lists, so a blank one was deleted on purpose, and removes the label.
    fn correct(&self, raw: &mut RawLabels, file: &Source, ids: &Ids) -> Result<()> {
        let (mut changed, mut removed, mut named) = (0, 0, HashSet::new());
        for (example, label) in self.read_table(raw, file, ids, true)? {
            if let Some(label) = label.as_ref().filter(|_| !named.insert(example)) {
                return Err(Error::input(format!("{}: this id is corrected twice; keep one", raw.place(label))));
            }
            let is_same = |(a, b): (&RawLabel, &RawLabel)| match (a.meaning, b.meaning) {
                (Meaning::Number(a) | Meaning::Censored(Some(a)), Meaning::Number(b)) if !raw.are_classes => a == b,
                _ => fold(&a.text) == fold(&b.text),
            };
            if !raw.labels[example].as_ref().zip(label.as_ref()).is_some_and(is_same) {
                changed += usize::from(label.is_some());
                removed += usize::from(label.is_none() && raw.labels[example].is_some());
                raw.labels[example] = label;
            }
        }
        match changed + removed {
            0 if target_column(&self.open_table(file, None)?).is_some() => {
                log::info!("{file} changes no label of this target")
            }
            0 => log::warn!("{file} corrects nothing; edit its column label, as the column suggested is not read"),
            _ => log::info!("{file} changes {changed} labels and removes {removed}"),
        }
        Ok(())
    }

    fn read_file(&self, raw: &mut RawLabels, file: &Source, own: usize, ids: &Ids) -> Result<Entries> {
        let mismatch =
            |count| format!("it has {count} labels for {own} examples; give the file that goes with the data");
        let check_count = |count| if count == own { Ok(()) } else { file.refuse(mismatch(count)) };
        let (texts, are_classes) = match Format::of(file)? {
            Format::Idx => (idx::read_labels(file, check_count)?, true),
            Format::Npy => (npy::read_labels(file, check_count)?, false),
            Format::Labels => memory::read_labels(file, check_count)?,
            // Opening a folder or an image as a table gives the right refusal.
            Format::Table(_) | Format::Folder | Format::Image => return self.read_table(raw, file, ids, false),
        };
        raw.are_classes |= are_classes;
        let column = raw.add_list(TableName::new(file, "label"), &self.notation);
        Ok(texts.iter().enumerate().map(|(i, text)| (i, column.read(text.trim(), i as u64 + 1))).collect())
    }

    fn open_table(&self, file: &Source, named: Option<&[String; 2]>) -> Result<Table> {
        let options = TableOptions {
            no_header: named.is_some_and(|names| names.iter().all(|name| name.parse::<usize>().is_ok())),
            notation: self.notation.clone(),
            percent_columns: (!self.shows_percent).then(Vec::new),
            ..TableOptions::default()
        };
        Table::open(file, &options, &named.map_or(usual_names(), |[id, label]| vec![id, label]))
    }

    fn read_table(&self, raw: &mut RawLabels, file: &Source, ids: &Ids, corrects: bool) -> Result<Entries> {
        // The files of `suggest` and `audit` keep their own columns beside those of another tool.
        let named =
            self.columns.filter(|_| !corrects && !self.open_table(file, None).is_ok_and(|table| is_ours(&table)));
        let survey = Survey::to_hold(self.open_table(file, named)?)?;
        let table = &survey.table;
        let layout = match self.target.filter(|_| named.is_none() && has_column_per_target(table)) {
            Some(target) => match (table.find("id"), table.find(&label_column(target))) {
                (Some(id), Some(column)) => LabelLayout { id, label: LabelCells::Column(column) },
                (None, _) | (_, None) => {
                    log::info!("{file} has no labels of {}", quote(target));
                    return Ok(Vec::new());
                }
            },
            None => LabelLayout::find(table, named, ids)?,
        };
        let (column, label_column) = match layout.label {
            LabelCells::Column(column) => (raw.add_column(&survey, column)?, Some(column)),
            LabelCells::OneHot(_) => (raw.add_list(table.name.clone(), &self.notation), None),
        };
        raw.are_classes |= label_column.is_none();
        raw.are_suggested |= table.find("score").is_some() && table.find("suggested").is_none();
        raw.are_suggested |= table.find(PICKED).is_some();
        let has_other_role = |column: usize| column == layout.id || Some(column) == label_column;
        let group_column = table.find(GROUP).filter(|&column| !has_other_role(column));
        let exact_column = table.find(EXACT_ID);
        let (mut entries, own_target) = (Vec::new(), target_column(table).zip(self.target));
        for row in table.rows()? {
            let row = row?;
            if own_target.is_some_and(|(column, target)| fold(unescape_cell(row.get(column))) != fold(target)) {
                continue;
            }
            let cell = |column: Option<usize>| column.map_or("", |column| row.get(column));
            let id = unescape_cell(row.get(layout.id));
            let bad_id = |why| Error::input(format!("{}: the id {} {why}", table.name.at(row.line), quote(id)));
            let example = exact_id::find(ids, id, cell(exact_column), raw.labels.len()).map_err(bad_id)?;
            raw.groups.extend((!cell(group_column).is_empty()).then(|| (example, cell(group_column).into())));
            entries.push((example, column.read(unescape_cell(layout.label(table, &row)?), row.line)));
        }
        ids.report_loose_match(&table.name);
        Ok(entries)
    }
}

/// Whether `suggest`, `audit` or `label` wrote it.
fn is_ours(table: &Table) -> bool {
    let has = |name| table.find(name).is_some();
    has("id") && has("label") && (has("score") || has(PICKED))
}

fn label_column(target: &str) -> String {
    format!("{target}_label")
}

fn is_label_column(name: &str) -> bool {
    name.ends_with("_label") && !name.starts_with("input_")
}

/// Whether `suggest` wrote it for several goals.
fn has_column_per_target(table: &Table) -> bool {
    let has = |name| table.find(name).is_some();
    has("id") && has("score") && !has("label") && table.header.iter().any(|name| is_label_column(name))
}

/// The column in which an audit of several targets names each label's.
fn target_column(table: &Table) -> Option<usize> {
    table.find("target").filter(|_| is_ours(table) && table.find("suggested").is_some())
}

/// The data's own column `id`, if it has one and a label file is a table. Where no id column was named, a label
/// file's ids are taken as row numbers, but the user may have meant the values of this column.
pub fn rival_id(table: &Table, label_files: &[Source]) -> Result<Option<usize>> {
    let formats = label_files.iter().map(Format::of).collect::<Result<Vec<_>>>()?;
    Ok(table.find("id").filter(|_| formats.iter().any(|format| matches!(format, Format::Table(_)))))
}
