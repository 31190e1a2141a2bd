//! Reads a table for training, with its columns as the inputs.

use super::form::form_of;
use super::turned::{ID_COLUMN, Sought, turned};
use crate::Result;
use crate::data::columns::{LeftOut, Pruning, Survey, features, prune, prune_texts, read_texts, require_columns};
use crate::data::dataset::{Clues, Column, Dataset, Examples, Input, Mixed, Origin, Purpose, Rows};
use crate::data::formats::Table;
use crate::data::io::Source;
use crate::data::labels::target::ReadLabels;
use crate::data::labels::{Ids, RawLabels};
use crate::data::load::numbers::settle_codes;
use crate::data::load::roles::Roles;
use crate::data::load::training_labels::{style_with_labels, visible_labels};
use crate::data::load::{ReadOptions, clues, originals};
use crate::data::space::Space;
use crate::data::strings::{list, quote};
use crate::data::structure::remove_counters;
use crate::notices::note;
use crate::settings::{IGNORE, TEXT};

/// With a `space`, its columns are all kept, and the table needs no row.
pub fn load_table(source: &Source, options: &ReadOptions, space: Option<&Space>) -> Result<Dataset> {
    let table = Table::open(source, &options.table_options(), &Roles::names(options))?;
    let of_model = options.model_input().and_then(|input| input.columns().first()).map(|column| &column.name);
    let sought = Sought { column: of_model.or(options.target.as_ref()).map(String::as_str), labels: &options.labels };
    let upright = if space.is_none() { turned(&table, &options.table_options(), sought)? } else { None };
    let id = if upright.is_some() { Some(ID_COLUMN.into()) } else { options.id.clone() };
    let options = &ReadOptions { id, ..options.clone() };
    let table = upright.unwrap_or(table);
    let roles = Roles::find(&table, options)?;
    let wanted = &space.map_or(Ok(Vec::new()), |space| space.columns_in(&table, &roles.taken))?;
    let first = Survey::to_hold(table)?;
    let mut surveys = vec![if space.is_some() { first } else { first.require_rows()? }];
    let like_first = options.unlabeled_options(roles.numbered);
    for more in &options.unlabeled {
        let expected: Vec<&str> = surveys[0].table.header.iter().map(String::as_str).collect();
        let table = Table::open(more, &like_first, &expected)?;
        let sought = Sought { column: expected.get(expected.len() / 2).copied(), ..Sought::default() };
        surveys.push(Survey::to_hold(turned(&table, &like_first, sought)?.unwrap_or(table))?);
    }
    let own = surveys[0].rows;
    let mut raw = RawLabels::of_target(surveys.iter().map(|survey| survey.rows).sum(), surveys.first(), roles.target)?;
    let ids = roles.id_name.as_ref().map(|id| cells(&surveys, id)).transpose()?;
    let originals = originals::of_tables(&surveys, &roles);
    options.label_files().add_to(&mut raw, own, &Ids::column(ids.as_deref()), originals)?;
    let visible = visible_labels(source, &mut raw, options, false)?;
    let may_be_codes = visible.may_be_codes(options);
    let ReadLabels { labels, classes, censored } = visible;
    let mut origin = Origin { ids, ..Origin::default() };
    origin.describe_labels(&raw, classes.as_deref(), options);
    let mut style = style_with_labels(&raw, options);
    let groups_of_labels = raw.numbered_groups();
    // The labels' texts are freed before the much larger columns are read, unless the columns must decide the task.
    let codes = may_be_codes.then_some(raw);
    let mut clues = Clues { order: clues::order_choice(&surveys[0], &roles)?, ..Clues::default() };

    let mut left_out = LeftOut::default();
    let mut texts = Vec::new();
    let is_of_table = |input: &&Input| input.column_names().next().is_some();
    let (columns, rows) = if let Some(input) = options.model_input().filter(is_of_table) {
        texts = input.text_columns().into();
        (input.columns().into(), features::read_like(&surveys, input, &style, &roles.taken, &mut left_out)?)
    } else if let Some(names) = &options.text {
        texts = named_texts(&surveys[0].table, names, &roles, &mut left_out)?;
        (Vec::new(), Rows::default())
    } else {
        let takes_texts = space.is_none() && !options.basic_reading;
        let (mut columns, mut rows) =
            features::read(&surveys, &roles.taken, wanted, takes_texts.then_some(&mut texts), &mut left_out)?;
        // A column that an unlabeled table lacks may just be misspelled there, which is refused below.
        let is_in_all = |column: &Column| surveys.iter().all(|survey| survey.table.find(&column.name).is_some());
        if !options.has_no_order() {
            clues.columns = remove_counters(&mut columns, &mut rows, own, &labels, wanted, &mut left_out);
        }
        let pruning = Pruning { purpose: options.purpose, wanted, removes_row_numbers: options.has_no_order() };
        prune(&mut columns, &mut rows, own, &labels, &pruning, is_in_all, &mut left_out);
        style.units = features::units(&surveys[0], &columns);
        (columns, rows)
    };
    let is_inferred = options.text.is_none() && options.like.is_none();
    let mut texts = Vec::from_iter(texts.iter().cloned().zip(read_texts(&surveys, &texts)?));
    if is_inferred {
        prune_texts(&mut texts, &labels, options.purpose, &mut left_out);
    }
    let (text_names, texts): (Vec<_>, Vec<_>) = texts.into_iter().unzip();
    origin.left_out = left_out.report(source, !columns.is_empty() || !texts.is_empty())?;
    if is_inferred && !texts.is_empty() {
        note!(
            "free_text",
            format!("read as free text: {}", list(&text_names)),
            format!("{IGNORE} leaves a column out")
        );
    }
    origin.form = space.map(|_| form_of(&surveys[0], &columns, &roles).map(Into::into)).transpose()?;
    // The unlabeled tables need only the columns that were kept, so they are checked last.
    surveys[1..].iter().try_for_each(|survey| require_columns(&survey.table, &columns))?;
    let groups = roles.groups(groups_of_labels, |name| cells(&surveys, name))?;
    if options.purpose != Purpose::Suggesting {
        let is_unread = |name: &&String| columns.iter().all(|column| column.name != **name);
        let order = roles.order.map(|position| &surveys[0].table.header[position]).filter(is_unread);
        let names = Vec::from_iter(order.into_iter().chain(left_out.free_text()).chain(&text_names));
        let parts = Vec::from_iter(surveys.iter().map(|survey| (Some(survey), survey.rows)));
        clues.columns.extend(clues::read(&names, &parts)?);
    }
    let (input, examples) = match (columns.len(), <[_; 1]>::try_from(texts)) {
        (0, Ok([only])) => (Input::Text { column: text_names.into_iter().next() }, Examples::Texts(only)),
        (_, Err(none)) if none.is_empty() => (Input::Table(columns), Examples::Rows(rows)),
        (_, texts) => {
            let texts = texts.map_or_else(|several| several, Vec::from);
            (Input::Mixed { columns, texts: text_names }, Examples::Mixed(Mixed { rows, texts }))
        }
    };
    let schema = roles.into_schema(input, classes, style);
    let mut data = Dataset { groups, origin, censored, clues, ..Dataset::with_schema(schema, examples, labels) };
    codes.map_or(Ok(()), |raw| settle_codes(source, raw, &mut data, options))?;
    Ok(data)
}

/// The cells of the named column in all tables, one table after another. They are blank where a table lacks it.
fn cells(surveys: &[Survey], name: &str) -> Result<Vec<String>> {
    let each = surveys.iter().map(|survey| survey.table.cells(name)).collect::<Result<Vec<_>>>()?;
    Ok(each.into_iter().flatten().collect())
}

/// The columns that the setting `text` lists. All others are left out.
fn named_texts(table: &Table, names: &str, roles: &Roles, left_out: &mut LeftOut) -> Result<Vec<String>> {
    let names = names.split(',').filter(|name| !name.trim().is_empty());
    let positions = names.map(|name| table.require(name, &format!("for {TEXT}"))).collect::<Result<Vec<_>>>()?;
    let mut texts = Vec::new();
    for (position, name) in table.header.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
        match (positions.contains(&position), roles.taken.contains(&position)) {
            (true, true) => {
                return table.refuse(format!(
                    "the column {} is given to {TEXT} and has another role; give it one",
                    quote(name)
                ));
            }
            (true, false) => texts.push(name.clone()),
            (false, false) => left_out.add(name, "not a column of texts"),
            (false, true) => {}
        }
    }
    Ok(texts)
}
