//! Reads a table for training, with its columns as the inputs.

use super::ReadOptions;
use super::form::form_of;
use super::roles::Roles;
use super::training_labels::{style_with_labels, visible_labels};
use crate::Result;
use crate::data::columns::{LeftOut, Survey, features, prune, require_columns};
use crate::data::dataset::{Column, Dataset, Examples, Input, Origin};
use crate::data::formats::Table;
use crate::data::io::Source;
use crate::data::labels::{Ids, RawLabels};
use crate::data::space::Space;

/// With a `space`, its columns are all kept, and the table needs no row.
pub fn load_table(source: &Source, options: &ReadOptions, space: Option<&Space>) -> Result<Dataset> {
    let table = Table::open(source, &options.table_options(), &Roles::names(options))?;
    let roles = Roles::find(&table, options)?;
    let wanted = &space.map_or(Ok(Vec::new()), |space| space.columns_in(&table, &roles.taken))?;
    let first = Survey::to_hold(table)?;
    let mut surveys = vec![if space.is_some() { first } else { first.require_rows()? }];
    let like_first = options.unlabeled_options(roles.numbered);
    for more in &options.unlabeled {
        let expected: Vec<&str> = surveys[0].table.header.iter().map(String::as_str).collect();
        surveys.push(Survey::to_hold(Table::open(more, &like_first, &expected)?)?);
    }
    let own = surveys[0].rows;
    let mut raw = RawLabels::of_target(surveys.iter().map(|survey| survey.rows).sum(), surveys.first(), roles.target)?;
    let ids = roles.id_name.as_ref().map(|id| cells(&surveys, id)).transpose()?;
    options.label_files().add_to(&mut raw, own, &Ids::column(ids.as_deref()))?;
    let (labels, classes) = visible_labels(source, &raw, options, false)?;
    let mut origin = Origin { ids, ..Origin::default() };
    origin.describe_labels(&raw, classes.as_deref(), options);
    let (mut style, groups_of_labels) = (style_with_labels(&raw, options), raw.numbered_groups());
    // The labels' texts are freed before the much larger columns are read.
    drop(raw);

    let mut left_out = LeftOut::default();
    let (columns, rows) = if let Some(Input::Table(columns)) = options.model_input() {
        (columns.clone(), features::read_like(&surveys, columns, &style, &roles.taken, &mut left_out)?)
    } else {
        let (mut columns, mut rows) = features::read(&surveys, &roles.taken, wanted, &mut left_out)?;
        // A column that an unlabeled table lacks may just be misspelled there, which is refused below.
        let is_in_all = |column: &Column| surveys.iter().all(|survey| survey.table.find(&column.name).is_some());
        let may_be_result = |column: &Column| !options.as_first_release && is_in_all(column);
        prune(&mut columns, &mut rows, own, &labels, (options.purpose, wanted), may_be_result, &mut left_out);
        if !options.as_first_release {
            style.units = features::units(&surveys[0], &columns);
        }
        (columns, rows)
    };
    origin.left_out = left_out.report(source, &columns)?;
    origin.form = space.map(|_| form_of(&surveys[0], &columns, &roles).map(Into::into)).transpose()?;
    // The unlabeled tables need only the columns that were kept, so they are checked last.
    surveys[1..].iter().try_for_each(|survey| require_columns(&survey.table, &columns))?;
    let groups = roles.groups(groups_of_labels, |name| cells(&surveys, name), options)?;
    let schema = roles.into_schema(Input::Table(columns), classes, style);
    Ok(Dataset { schema, examples: Examples::Rows(rows), labels, groups, origin })
}

/// The cells of the named column in all tables, one table after another. They are blank where a table lacks it.
fn cells(surveys: &[Survey], name: &str) -> Result<Vec<String>> {
    let each = surveys.iter().map(|survey| survey.table.cells(name)).collect::<Result<Vec<_>>>()?;
    Ok(each.into_iter().flatten().collect())
}
