//! Finds the columns of a training table that are not inputs: the target, the id, the group and the ignored ones.

use super::ReadOptions;
use crate::Result;
use crate::data::columns::number_groups;
use crate::data::dataset::{Input, Purpose, Schema, TableStyle};
use crate::data::formats::{NumberedColumns, Table};
use crate::data::labels::rival_id;
use crate::data::strings::{list, quote};
use crate::notices::{note, warning};
use crate::settings::{CATEGORIES, GROUP, ID, IGNORE, LABELS, ORDER, Setting, TARGET};

pub struct Roles {
    pub target: Option<usize>,
    target_name: Option<String>,
    pub id: Option<usize>,
    pub id_name: Option<String>,
    pub group: Option<usize>,
    group_name: Option<String>,
    /// The column of the time order. It may be an input too.
    pub order: Option<usize>,
    /// The table's columns, if it has no header.
    pub numbered: Option<NumberedColumns>,
    /// The positions of all columns that cannot be inputs: the target, the id, the group and the ignored ones.
    pub taken: Vec<usize>,
}

impl Roles {
    /// The column names that the options mention, by which the table's header can be recognised.
    pub fn names(options: &ReadOptions) -> Vec<&str> {
        let of_model = options.like.iter().flat_map(|schema| [&schema.target, &schema.id, &schema.group]);
        let named = [&options.target, &options.id, &options.series].into_iter().chain(of_model).flatten();
        let named = named.chain(options.group_column()).chain(options.order_column());
        let named = named.chain(&options.ignore).chain(&options.categories).map(String::as_str);
        named.chain(options.text.iter().flat_map(|names| names.split(','))).map(str::trim).collect()
    }

    pub fn find(table: &Table, options: &ReadOptions) -> Result<Self> {
        let target = match &options.target {
            Some(name) => Some(table.require(name, &format!("for {TARGET}"))?),
            None => options.like.as_ref().and_then(|schema| table.find(schema.target.as_ref()?)),
        };
        let id = find_or_inherit(table, options, ID, options.id.as_ref(), |schema| &schema.id)?;
        let group = match options.has_no_groups() && options.like.is_none() {
            true => None,
            false => find_or_inherit(table, options, GROUP, options.group_column(), |schema| &schema.group)?,
        };
        let order = options.order_column().map(|name| table.require(name, &format!("for {ORDER}"))).transpose()?;
        options.categories.iter().try_for_each(|name| table.require(name, &format!("for {CATEGORIES}")).map(drop))?;
        let ignored = options.ignore.iter().filter(|name| !name.trim().is_empty());
        let mut taken =
            ignored.map(|name| table.require(name, &format!("for {IGNORE}"))).collect::<Result<Vec<_>>>()?;
        taken.extend([id, group].into_iter().flatten());

        if target.is_none()
            && options.labels.is_empty()
            && options.purpose == Purpose::Training
            && !options.lists_classes()
        {
            return table
                .refuse(format!("name the column to predict with {TARGET}; there are {}", list(&table.header)));
        } else if let Some(target) = target.filter(|&target| taken.contains(&target) || order == Some(target)) {
            let name = quote(&table.header[target]);
            let problem = format!("the target {name} is also given to {ID}, {GROUP}, {ORDER} or {IGNORE}");
            return table.refuse(format!("{problem}; give it one role"));
        }
        taken.extend(target);
        // A column called `id` that was given no role could be confused with the row numbers that serve as ids.
        let is_rival = |column: &usize| id.is_none() && !taken.contains(column);
        if let Some(column) = rival_id(table, &[&options.labels[..], &options.corrections].concat())?.filter(is_rival) {
            let name = &table.header[column];
            let remedy = format!("add {} for the column, or {} for row numbers", ID.with(name), IGNORE.with(name));
            let problem = format!("the ids in {LABELS} could be row numbers or this table's column {}", quote(name));
            return table.refuse(format!("{problem}; {remedy}"));
        }
        if let Some(column) = table.find("id").filter(is_rival).filter(|_| options.purpose == Purpose::Suggesting) {
            let name = &table.header[column];
            note!(
                "ids_are_row_numbers",
                "the examples are named by their row numbers",
                format!("to name them by the column {name}, add {}", ID.with(name))
            );
        }
        let name = |column: Option<usize>| column.map(|column| table.header[column].clone());
        let numbered = table.is_headerless.then_some(NumberedColumns { width: table.header.len(), target });
        Ok(Self {
            target,
            target_name: name(target),
            id,
            id_name: name(id),
            group,
            group_name: name(group),
            order,
            numbered,
            taken,
        })
    }

    /// The groups of the group column, whose `cells` are read on demand, or else the groups `of_labels`, which label
    /// files gave.
    pub fn groups(
        &self,
        of_labels: Option<Vec<u32>>,
        cells: impl FnOnce(&str) -> Result<Vec<String>>,
    ) -> Result<Option<Vec<u32>>> {
        let Some(name) = &self.group_name else { return Ok(of_labels) };
        if of_labels.is_some() {
            warning!(
                "groups_unused",
                format!("the groups are those of the column {}, so those in {LABELS} are not used", quote(name))
            );
        }
        Ok(Some(number_groups(name, &cells(name)?)))
    }

    pub fn into_schema(self, input: Input, classes: Option<Vec<String>>, style: TableStyle) -> Schema {
        let Self { target_name: target, id_name: id, group_name: group, numbered, .. } = self;
        let headerless_width = style.headerless_width.or(numbered.map(|columns| columns.width));
        Schema { target, id, group, style: TableStyle { headerless_width, ..style }, ..Schema::new(input, classes) }
    }
}

/// The column that this `setting` has `named`, or else the one that had this `role` for the model in `options.like`.
/// The model's column is required: without its ids labels would go to the wrong rows, and without its groups training
/// would split them.
fn find_or_inherit(
    table: &Table,
    options: &ReadOptions,
    setting: Setting,
    named: Option<&String>,
    role: fn(&Schema) -> &Option<String>,
) -> Result<Option<usize>> {
    let of_model = format!("which was the model's {setting} ({setting} names another)");
    match (named, options.like.as_ref().and_then(|schema| role(schema).as_ref())) {
        (Some(name), _) => table.require(name, &format!("for {setting}")).map(Some),
        (None, Some(column)) if setting == GROUP && options.purpose != Purpose::Training => Ok(table.find(column)),
        (None, Some(name)) => table.require(name, &of_model).map(Some),
        (None, None) => Ok(None),
    }
}
