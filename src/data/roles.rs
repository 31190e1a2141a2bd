//! The columns of a training table that options give a role.

use super::ReadOptions;
use super::cells::{list, quote};
use super::label_files::rival_id;
use super::table::Table;
use crate::Result;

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
        let named = [&options.target, &options.id, &options.group].into_iter().flatten().chain(&options.ignore);
        named.map(|name| name.trim()).collect()
    }

    pub fn find(table: &Table, options: &ReadOptions) -> Result<Self> {
        let find = |name: &Option<String>, purpose| name.as_ref().map(|name| table.require(name, purpose)).transpose();
        let target = find(&options.target, "for --target")?;
        let id = find(&options.id, "for --id")?;
        let group = find(&options.group, "for --group")?;
        let ignored = options.ignore.iter().filter(|name| !name.trim().is_empty());
        let mut taken = ignored.map(|name| table.require(name, "for --ignore")).collect::<Result<Vec<_>>>()?;
        taken.extend([id, group].into_iter().flatten());
        match target {
            None if options.labels.is_empty() => {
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
        if let Some(column) = rival_id(table, &options.labels)?.filter(|column| id.is_none() && !taken.contains(column))
        {
            let name = &table.header[column];
            let remedy = format!("add --id {name} for the column, or --ignore {name} for row numbers");
            return Err(table.error(format!(
                "the ids in --labels could be row numbers or this table's column {}; {remedy}",
                quote(name)
            )));
        }
        Ok(Self { target, id, group, taken })
    }
}
