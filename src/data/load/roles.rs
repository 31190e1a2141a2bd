//! The columns of a training table that options give a role.

use super::{Purpose, ReadOptions};
use crate::Result;
use crate::data::dataset::Schema;
use crate::data::formats::Table;
use crate::data::labels::rival_id;
use crate::data::strings::{list, quote};

pub struct Roles {
    pub target: Option<usize>,
    pub id: Option<usize>,
    pub group: Option<usize>,
    /// These three, and the ignored columns.
    pub taken: Vec<usize>,
}

impl Roles {
    /// The names that the header should hold.
    pub fn names(options: &ReadOptions) -> Vec<&str> {
        let of_model = options.like.iter().flat_map(|schema| [&schema.target, &schema.id, &schema.group]);
        let named = [&options.target, &options.id, &options.group].into_iter().chain(of_model);
        let named = named.flatten().chain(&options.ignore);
        named.map(|name| name.trim()).collect()
    }

    pub fn find(table: &Table, options: &ReadOptions) -> Result<Self> {
        let find = |name: &Option<String>, purpose| name.as_ref().map(|name| table.require(name, purpose)).transpose();
        let like = options.like.as_ref();
        let target = find(&options.target, "for --target")?.or_else(|| table.find(like?.target.as_ref()?));
        let id = find(&options.id, "for --id")?
            .map_or_else(|| inherited(table, options, "--id", |it| &it.id), |id| Ok(Some(id)))?;
        let group = find(&options.group, "for --group")?;
        let group =
            group.map_or_else(|| inherited(table, options, "--group", |it| &it.group), |group| Ok(Some(group)))?;
        let ignored = options.ignore.iter().filter(|name| !name.trim().is_empty());
        let mut taken = ignored.map(|name| table.require(name, "for --ignore")).collect::<Result<Vec<_>>>()?;
        taken.extend([id, group].into_iter().flatten());
        match target {
            None if options.labels.is_empty() && options.purpose == Purpose::Training => {
                return Err(
                    table.error(format!("name the column to predict with --target; there are {}", list(&table.header)))
                );
            }
            Some(target) if taken.contains(&target) => {
                let name = quote(&table.header[target]);
                return Err(table
                    .error(format!("the target {name} is also given to --id, --group or --ignore; give it one role")));
            }
            _ => taken.extend(target),
        }
        let is_rival = |column: &usize| id.is_none() && !taken.contains(column);
        if let Some(column) = rival_id(table, &options.labels)?.filter(is_rival) {
            let name = &table.header[column];
            let remedy = format!("add --id {name} for the column, or --ignore {name} for row numbers");
            return Err(table.error(format!(
                "the ids in --labels could be row numbers or this table's column {}; {remedy}",
                quote(name)
            )));
        }
        if let Some(column) = table.find("id").filter(is_rival).filter(|_| options.purpose == Purpose::Suggesting) {
            let name = &table.header[column];
            log::warn!("these ids are row numbers, so train with --ignore {name}; or suggest again with --id {name}");
        }
        Ok(Self { target, id, group, taken })
    }
}

/// The column that had a role for the model. Going on without it would misplace labels, or split groups.
fn inherited(
    table: &Table,
    options: &ReadOptions,
    flag: &str,
    role: fn(&Schema) -> &Option<String>,
) -> Result<Option<usize>> {
    let Some(name) = options.like.as_ref().and_then(|schema| role(schema).as_ref()) else { return Ok(None) };
    let purpose = format!("which was the model's {flag} ({flag} names another)");
    match table.require(name, &purpose) {
        Err(_) if flag == "--group" && options.purpose != Purpose::Training => Ok(None),
        found => found.map(Some),
    }
}
