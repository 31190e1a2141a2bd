//! Which columns of a label file hold the ids and the labels. Labeling tools each name them in their own way.

use std::borrow::Cow;

use super::{FINGERPRINT, Ids};
use crate::data::formats::{Record, Table};
use crate::data::strings::{is_any, join_tags, list, quote};
use crate::notices::{note, warning};
use crate::settings::{LABEL_COLUMNS, TASK_TAGS};
use crate::{Error, Result};

/// Names for a column of paths, the likeliest first.
const FILE_NAMES: &[&str] =
    &["file", "filename", "filepath", "path", "image", "image_name", "image_path", "image_id", "img", "external_id"];
const LABEL_NAMES: &[&str] =
    &["labels", "class", "class_name", "choice", "category", "target", "sentiment", "annotation", "tag", "tags", "y"];
pub const GROUP: &str = "group";
/// The column in which `scant label` says how each example was picked.
pub const PICKED: &str = "picked";
/// What that column says of an example that was drawn at random.
pub const DRAWN: &str = "random";

/// The names by which a label file's header can be recognised.
pub fn usual_names() -> Vec<&'static str> {
    [&["id", "label"], FILE_NAMES, LABEL_NAMES].concat()
}

/// Lets the rows of a file that scant wrote end after their labels, as rows added by hand often do.
pub fn allowing_short_rows(mut table: Table) -> Table {
    let is_ours = [PICKED, FINGERPRINT].iter().any(|name| table.find(name).is_some());
    table.needed_columns = table.find("label").max(table.find("id")).filter(|_| is_ours).map(|last| last + 1);
    table
}

pub struct LabelLayout {
    pub id: usize,
    pub label: LabelCells,
}

pub enum LabelCells {
    Column(usize),
    /// A column for each class, with a 1 where the example has it.
    OneHot(Vec<usize>),
}

impl LabelLayout {
    /// The columns that the user has `named`, or else those with a usual name.
    pub fn find(table: &Table, named: Option<&[String; 2]>, ids: &Ids) -> Result<Self> {
        if let Some([id, label]) = named {
            let [id, label] = [id, label].map(|name| table.require(name, &format!("for {LABEL_COLUMNS}")));
            return Ok(Self { id: id?, label: LabelCells::Column(label?) });
        }
        let lacks = |name: &str| {
            let problem = format!("there is no column {name:?} (a label file has the columns id and label)");
            let remedy =
                format!("name them with {}, or with 0,1 if there is no header", LABEL_COLUMNS.with("ID,LABEL"));
            table.error(format!("{problem}; it has {}; {remedy}", list(&table.header)))
        };
        let are_paths = matches!(ids, Ids::Paths(_));
        // Where a folder's labels have both columns, `id` is the numbering of the tool that exported them.
        let file = FILE_NAMES.iter().find_map(|name| table.find(name)).filter(|_| are_paths);
        let id = file.or(table.find("id")).or(table.find("file")).ok_or_else(|| lacks("id"))?;
        if !are_paths && table.find("annotation_id").is_some() {
            let finding = format!("{}: its column \"id\" holds the labeling tool's own numbers", table.name);
            let remedy = format!("if those are not the data's ids, name another column with {LABEL_COLUMNS}");
            warning!("ids_of_labeling_tool", finding, remedy);
        }
        let usual = Vec::from_iter(LABEL_NAMES.iter().filter_map(|name| table.find(name)));
        let label = match (table.find("label"), one_hot_columns(table, id)?, &usual[..]) {
            (Some(column), ..) | (None, None, &[column]) => LabelCells::Column(column),
            (None, Some(columns), _) => LabelCells::OneHot(columns),
            (None, None, _) => return Err(lacks("label")),
        };
        let layout = Self { id, label };
        layout.report(table);
        Ok(layout)
    }

    fn report(&self, table: &Table) {
        let id = &table.header[self.id];
        let labels = match &self.label {
            LabelCells::Column(column) if is_any(id, &["id", "file"]) && table.find("label") == Some(*column) => return,
            LabelCells::Column(column) => quote(&table.header[*column]),
            LabelCells::OneHot(columns) => format!("the {} columns of 0 and 1", columns.len()),
        };
        note!(
            "label_columns_chosen",
            format!("{}: the ids are read from {}, and the labels from {labels}", table.name, quote(id))
        );
    }

    /// The label in a row; it is empty if there is none.
    pub fn label<'a>(&self, table: &'a Table, row: &'a Record, are_tags: bool) -> Result<Cow<'a, str>> {
        let columns = match &self.label {
            LabelCells::Column(column) => return Ok(row.get(*column).into()),
            LabelCells::OneHot(columns) => columns,
        };
        let ticked = columns.iter().filter(|&&column| bit(row.get(column)) == Some(true));
        let classes = ticked.map(|&column| table.header[column].as_str()).filter(|name| !is_any(name, &["unlabeled"]));
        match Vec::from_iter(classes)[..] {
            ref tags if are_tags && columns.iter().any(|&column| !row.get(column).is_empty()) => {
                Ok(join_tags(tags).into())
            }
            [] => Ok("".into()),
            [class] => Ok(class.into()),
            ref several => {
                let problem = format!("it has the classes {}, but an example can have only one", list(several));
                let remedy =
                    format!("pass {TASK_TAGS}, keep one, or learn one column with {}", LABEL_COLUMNS.with("ID,LABEL"));
                Err(Error::input(format!("{}: {problem}; {remedy}", table.name.at(row.line))))
            }
        }
    }
}

fn bit(cell: &str) -> Option<bool> {
    [(false, ["", "0", "0.0", "false"]), (true, ["1", "1.0", "true", "x"])]
        .into_iter()
        .find_map(|(value, spellings)| is_any(cell, &spellings).then_some(value))
}

/// All columns besides the ids and the groups, if there are several and they hold only 0 and 1.
fn one_hot_columns(table: &Table, id: usize) -> Result<Option<Vec<usize>>> {
    let has_role = |column| [Some(id), table.find("id"), table.find(GROUP)].contains(&Some(column));
    let columns = Vec::from_iter((0..table.header.len()).filter(|&c| !has_role(c) && !table.header[c].is_empty()));
    if columns.len() < 2 || table.find("label").is_some() {
        return Ok(None);
    }
    for row in table.rows()? {
        let row = row?;
        if columns.iter().any(|&column| bit(row.get(column)).is_none()) {
            return Ok(None);
        }
    }
    Ok(Some(columns))
}
