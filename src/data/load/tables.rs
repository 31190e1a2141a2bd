//! Reads a table for training, with its columns as the inputs.

use super::ReadOptions;
use super::roles::Roles;
use super::training_labels::visible_labels;
use crate::Result;
use crate::data::columns::{LeftOut, Survey, features, number_groups, prune, require_columns};
use crate::data::dataset::{Dataset, Examples, Input, Origin};
use crate::data::formats::Table;
use crate::data::io::Source;
use crate::data::labels::{Ids, RawLabels, add_label_files};

pub fn load_table(source: &Source, options: &ReadOptions) -> Result<Dataset> {
    let table = Table::open(source, options.sheet.as_deref(), &Roles::names(options))?;
    let roles = Roles::find(&table, options)?;
    let mut surveys = vec![Survey::new(table)?.require_rows()?];
    for more in &options.unlabeled {
        let expected: Vec<&str> = surveys[0].table.header.iter().map(String::as_str).collect();
        surveys.push(Survey::new(Table::open(more, None, &expected)?)?);
    }
    let own = surveys[0].rows;
    let mut raw = RawLabels::of_target(surveys.iter().map(|survey| survey.rows).sum(), surveys.first(), roles.target)?;
    let ids = roles.id_name.as_ref().map(|id| cells(&surveys, id)).transpose()?;
    add_label_files(&mut raw, &options.labels, own, &Ids::column(ids.as_deref()))?;
    let (labels, classes) = visible_labels(source, &raw, options, false)?;
    let mut origin = Origin { ids, suggested: raw.are_suggested, ..Origin::default() };
    // The labels' texts are freed before the much larger columns are read.
    drop(raw);

    let mut left_out = LeftOut::default();
    let (columns, rows) = if let Some(Input::Table(columns)) = options.model_input() {
        (columns.clone(), features::read_like(&surveys, columns, &roles.taken, &mut left_out)?)
    } else {
        let (mut columns, mut rows) = features::read(&surveys, &roles.taken, &mut left_out)?;
        prune(&mut columns, &mut rows, own, &labels, options.purpose, &mut left_out);
        (columns, rows)
    };
    origin.left_out = left_out.report(source, &columns)?;
    // The unlabeled tables need only the columns that were kept, so they are checked last.
    surveys[1..].iter().try_for_each(|survey| require_columns(&survey.table, &columns))?;
    let groups = roles.group_name.as_ref().map(|name| Ok(number_groups(name, &cells(&surveys, name)?))).transpose()?;
    let schema = roles.into_schema(Input::Table(columns), classes);
    Ok(Dataset { schema, examples: Examples::Rows(rows), labels, groups, origin })
}

/// The cells of the named column in all tables, one table after another. They are blank where a table lacks it.
fn cells(surveys: &[Survey], name: &str) -> Result<Vec<String>> {
    let each = surveys.iter().map(|survey| survey.table.cells(name)).collect::<Result<Vec<_>>>()?;
    Ok(each.into_iter().flatten().collect())
}
