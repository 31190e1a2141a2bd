//! A `target` like `A,B` names several columns to predict, each of which is then read as a data set of its own.

use super::ReadOptions;
use super::roles::Roles;
use crate::Result;
use crate::data::formats::{Format, Table};
use crate::data::io::Source;
use crate::data::strings::quote;
use crate::settings::TARGET;

/// The options that read each target of `options.target`. Each leaves the other targets out of its inputs. A column
/// whose own name has a comma wins over the columns that its parts name.
pub fn for_each_target(source: &Source, options: &ReadOptions) -> Result<Vec<ReadOptions>> {
    let whole = options.target.as_deref().unwrap_or_default();
    if !whole.contains(',') || !matches!(Format::of(source)?, Format::Table(_)) {
        return Ok(vec![options.clone()]);
    }
    let parts = Vec::from_iter(whole.split(','));
    let expected = Roles::names(options).into_iter().chain(parts.iter().map(|part| part.trim()));
    let table = Table::open(source, &options.table_options(), &Vec::from_iter(expected))?;
    let mut rest = &parts[..];
    let mut names = Vec::new();
    while let Some(first) = rest.first() {
        let longest = (1..=rest.len()).rev().find_map(|len| Some((len, table.find(rest[..len].join(",").trim())?)));
        rest = &rest[longest.map_or(1, |(len, _)| len)..];
        let name = match longest {
            Some((_, column)) => &table.header[column],
            None if first.trim().is_empty() => continue,
            None => &table.header[table.require(first.trim(), &format!("for {TARGET}"))?],
        };
        if names.contains(name) {
            return table.refuse(format!("{TARGET} names {} twice", quote(name)));
        }
        names.push(name.clone());
    }
    if names.len() > 1 {
        options.label_files().require_targets(&names)?;
    }
    let read_only = |name: &String| {
        let others = names.iter().filter(|other| *other != name);
        let ignore = options.ignore.iter().chain(others).cloned().collect();
        ReadOptions { target: Some(name.clone()), ignore, ..options.clone() }
    };
    Ok(if names.is_empty() { vec![options.clone()] } else { names.iter().map(read_only).collect() })
}
