//! Reads label files: arrays with one label per example, and tables that name each example by its id.

use super::layout::{DRAWN, GROUP, LabelCells, LabelLayout, PICKED, allowing_short_rows, usual_names};
use super::raw::RawLabel;
use super::{EXACT_ID, FINGERPRINT, Ids, Mention, RawLabels};
use crate::data::columns::Survey;
use crate::data::dataset::Pick;
use crate::data::formats::{Format, Table, TableName, TableOptions, idx, memory, npy};
use crate::data::io::Source;
use crate::data::strings::{Notation, fold, quote, unescape_cell};
use crate::notices::{command, note};
use crate::{Error, Result};

/// The label files of a data set, and how they are read.
pub struct LabelFiles<'a> {
    pub labels: &'a [Source],
    /// Files whose labels replace all others.
    pub corrections: &'a [Source],
    /// The column that is being learned. A file of `audit` may also hold the labels of other targets.
    pub target: Option<&'a str>,
    /// The columns of ids and of labels, if the user named them.
    pub columns: Option<&'a [String; 2]>,
    pub notation: Notation,
    /// Whether a workbook's 12% is read as it is shown.
    pub shows_percent: bool,
    /// See [`ReadOptions::folder_classes`](crate::data::ReadOptions::folder_classes).
    pub folder_classes: Option<&'a [String]>,
    /// Whether to keep the [`Written`](crate::data::dataset::Written) record, which is needed to write a label file for
    /// this data.
    pub keeps_written: bool,
    /// Whether a row may tick several columns of 0 and 1.
    pub are_tags: bool,
}

/// A label file that has been read.
pub struct LabelFile {
    pub name: String,
    /// The labels of an array, which go to the examples in their order.
    pub in_order: Vec<Option<RawLabel>>,
    pub rows: Vec<LabelRow>,
    /// Whether `scant label` wrote it.
    pub is_of_page: bool,
    /// Whether the file has the labels of several targets side by side. Its fingerprints know only the first target's
    /// labels.
    pub has_several_targets: bool,
}

pub struct LabelRow {
    pub mention: Mention,
    pub label: Option<RawLabel>,
    pub group: String,
    pub picked: String,
    /// `None` for a row that `suggest` has only repeated, without saying how its example was picked.
    pub(crate) pick: Option<Pick>,
}

impl LabelFile {
    fn empty(file: &Source) -> Self {
        let name = file.to_string();
        Self { name, in_order: Vec::new(), rows: Vec::new(), is_of_page: false, has_several_targets: false }
    }
}

impl LabelFiles<'_> {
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
                let example = quote(&label_column(&targets[0]));
                let need = format!("with several targets, it needs a column for each, like {example}");
                let remedy = format!("or those that `{}` writes; or put these labels in the data", command("audit"));
                return file.refuse(format!("{need}, {remedy}"));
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

    /// An array must have a label for each of the data's `own` examples.
    pub(super) fn read_file(&self, raw: &mut RawLabels, file: &Source, own: usize, ids: &Ids) -> Result<LabelFile> {
        let mismatch =
            |count| format!("it has {count} labels for {own} examples; give the file that goes with the data");
        let check_count = |count| if count == own { Ok(()) } else { file.refuse(mismatch(count)) };
        let (texts, are_classes) = match Format::of(file)? {
            Format::Idx => (idx::read_labels(file, check_count)?, true),
            Format::Npy => (npy::read_labels(file, check_count)?, false),
            Format::Labels => memory::read_labels(file, check_count)?,
            // Opening a folder or an image as a table gives the right refusal.
            Format::Table(_) | Format::Folder | Format::Image | Format::Sound => {
                return self.read_table(raw, file, ids, false);
            }
        };
        raw.are_classes |= are_classes;
        let column = raw.add_list(TableName::new(file, "label"), &self.notation);
        let in_order = texts.iter().zip(1..).map(|(text, line)| column.read(text.trim(), line)).collect();
        Ok(LabelFile { in_order, ..LabelFile::empty(file) })
    }

    fn open_table(&self, file: &Source, named: Option<&[String; 2]>) -> Result<Table> {
        let names = named.map_or(usual_names(), |[id, label]| vec![id, label]);
        let options = TableOptions {
            whole_lists: names.iter().map(|&name| name.into()).collect(),
            no_header: named.is_some_and(|names| names.iter().all(|name| name.parse::<usize>().is_ok())),
            notation: self.notation.clone(),
            percent_columns: (!self.shows_percent).then(Vec::new),
            ..TableOptions::default()
        };
        Table::open(file, &options, &names).map(allowing_short_rows)
    }

    /// Whether the file is an audit of several targets.
    pub(super) fn names_targets(&self, file: &Source) -> Result<bool> {
        Ok(target_column(&self.open_table(file, None)?).is_some())
    }

    pub(super) fn read_table(
        &self,
        raw: &mut RawLabels,
        file: &Source,
        ids: &Ids,
        corrects: bool,
    ) -> Result<LabelFile> {
        // The files of `suggest` and `audit` keep their own columns beside those of another tool.
        let named =
            self.columns.filter(|_| !corrects && !self.open_table(file, None).is_ok_and(|table| is_ours(&table)));
        let survey = Survey::to_hold(self.open_table(file, named)?)?;
        let table = &survey.table;
        let layout = match self.target.filter(|_| named.is_none() && has_column_per_target(table)) {
            Some(target) => match (table.find("id"), table.find(&label_column(target))) {
                (Some(id), Some(column)) => LabelLayout { id, label: LabelCells::Column(column) },
                (None, _) | (_, None) => {
                    note!("no_labels_of_target", format!("{file} has no labels of {}", quote(target)));
                    return Ok(LabelFile::empty(file));
                }
            },
            None => LabelLayout::find(table, named, ids)?,
        };
        let (column, label_column) = match layout.label {
            LabelCells::Column(column) => (raw.add_column(&survey, column)?, Some(column)),
            LabelCells::OneHot(_) => (raw.add_list(table.name.clone(), &self.notation), None),
        };
        raw.are_classes |= label_column.is_none();
        let score_column = table.find("score").filter(|_| table.find("suggested").is_none());
        raw.are_suggested |= score_column.is_some();
        let has_other_role = |column: usize| column == layout.id || Some(column) == label_column;
        let group_column = table.find(GROUP).filter(|&column| !has_other_role(column));
        let [exact_column, fingerprint_column, picked_column] =
            [EXACT_ID, FINGERPRINT, PICKED].map(|it| table.find(it));
        let has_several_targets = has_column_per_target(table);
        let is_ours = is_ours(table) || has_several_targets;
        let own_target = target_column(table).zip(self.target);
        let mut rows = Vec::new();
        for row in table.rows()? {
            let row = row?;
            if own_target.is_some_and(|(column, target)| fold(unescape_cell(row.get(column))) != fold(target)) {
                continue;
            }
            let cell = |column: Option<usize>| column.map_or("", |column| row.get(column)).to_owned();
            let mention = Mention {
                id: unescape_cell(row.get(layout.id)).into(),
                exact_id: cell(exact_column),
                fingerprint: cell(fingerprint_column),
                place: table.name.at(row.line),
                is_ours,
            };
            let label = column.read(unescape_cell(&layout.label(table, &row, self.are_tags)?), row.line);
            let picked = cell(picked_column).to_lowercase();
            raw.are_suggested |= picked_column.is_some() && picked != DRAWN;
            let pick = match picked.as_str() {
                DRAWN => Some(Pick::Drawn),
                "" if score_column.is_some() => (!cell(score_column).is_empty()).then_some(Pick::Chosen),
                "" | "given" => Some(Pick::Given),
                _ => Some(Pick::Chosen),
            };
            rows.push(LabelRow { mention, label, group: cell(group_column), picked, pick });
        }
        let is_of_page = is_ours && picked_column.is_some();
        Ok(LabelFile { rows, is_of_page, has_several_targets, ..LabelFile::empty(file) })
    }
}

/// Whether `suggest`, `audit` or `label` wrote the table.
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

/// Whether `suggest` wrote the table for several targets.
fn has_column_per_target(table: &Table) -> bool {
    let has = |name| table.find(name).is_some();
    has("id") && (has("score") || has(PICKED)) && !has("label") && table.header.iter().any(|name| is_label_column(name))
}

/// The column in which an audit of several targets names each label's target.
fn target_column(table: &Table) -> Option<usize> {
    table.find("target").filter(|_| is_ours(table) && table.find("suggested").is_some())
}

/// The data's own column `id`, if it has one and a label file is a table without fingerprints. Where no id column was
/// named, such a file's ids are taken as row numbers, but the user may have meant the values of this column.
pub fn rival_id(table: &Table, label_files: &[Source]) -> Result<Option<usize>> {
    let has_fingerprints = |file: &Source| {
        let table = Table::open(file, &TableOptions::default(), &usual_names());
        table.is_ok_and(|table| table.find(FINGERPRINT).is_some() && (is_ours(&table) || has_column_per_target(&table)))
    };
    let Some(column) = table.find("id") else { return Ok(None) };
    for file in label_files {
        if matches!(Format::of(file)?, Format::Table(_)) && !has_fingerprints(file) {
            return Ok(Some(column));
        }
    }
    Ok(None)
}
