//! `--maximize` and `--minimize`, and the targets that they name.

use std::path::Path;

use crate::data::{Dataset, NameIndex, Task, fold};
use crate::model::Model;
use crate::recipes::{Direction, Goal, Options};
use crate::run::Roles;
use crate::{Error, Result};

#[derive(clap::Args)]
pub(super) struct GoalFlags {
    /// Seek the highest value of the target, or of this column; several goals are traded off
    #[arg(long, alias = "maximise", value_name = "COLUMN", num_args = 0..=1, default_missing_value = "", conflicts_with = "class")]
    maximize: Vec<String>,
    /// Seek the lowest value
    #[arg(long, alias = "minimise", value_name = "COLUMN", num_args = 0..=1, default_missing_value = "", conflicts_with = "class")]
    minimize: Vec<String>,
}

/// Whether a list like `A,B` has this name, which may hold a comma itself.
fn lists(list: &str, name: &str) -> bool {
    let padded = |text: &str| format!(",{},", Vec::from_iter(text.split(',').map(fold)).join(","));
    let alone = NameIndex::new(&[name]);
    padded(list).contains(&padded(name)) || list.split(',').any(|part| alone.find(part.trim()).is_some())
}

impl GoalFlags {
    fn each(&self) -> impl Iterator<Item = (Direction, &str)> {
        let flags = [(Direction::Maximize, &self.maximize), (Direction::Minimize, &self.minimize)];
        flags.into_iter().flat_map(|(direction, values)| values.iter().map(move |value| (direction, value.trim())))
    }

    pub fn are_given(&self) -> bool {
        self.each().next().is_some()
    }

    /// Makes each named column a target, unless it is one already. A goal is a number, even if it has only two values
    /// so far.
    pub fn add_to(&self, roles: &mut Roles, run: Option<&Path>) -> Result<()> {
        let named =
            Vec::from_iter(self.each().flat_map(|(_, list)| list.split(',')).filter(|name| !name.trim().is_empty()));
        let models = run.filter(|_| roles.target.is_none() && !named.is_empty()).map(Model::load_all).transpose()?;
        let of_models = Vec::from_iter(models.iter().flatten().map(Model::target)).join(",");
        let before = roles.target.clone().unwrap_or(of_models);
        let mut all = before.clone();
        for name in named {
            if !lists(&all, name) {
                all = if all.is_empty() { name.into() } else { format!("{all},{name}") };
            }
        }
        if all != before {
            roles.target = Some(all);
        }
        if self.are_given() && run.is_none() {
            roles.task.get_or_insert(Task::Regression);
        }
        Ok(())
    }

    /// A flag without a column stands for the targets that no other flag names.
    pub fn goals<'a>(&self, targets: &'a [(Dataset, Options)]) -> Result<Vec<Goal<'a>>> {
        let mut goals = Vec::new();
        for (data, options) in targets {
            let target =
                data.schema.target.as_deref().or(options.from.as_deref().map(Model::target)).unwrap_or("label");
            let directions = |is_meant: &dyn Fn(&str) -> bool| {
                Vec::from_iter(self.each().filter(|it| is_meant(it.1)).map(|it| it.0))
            };
            let named = directions(&|list| lists(list, target));
            let own = if named.is_empty() { directions(&str::is_empty) } else { named };
            if own.iter().any(|&direction| direction != own[0]) {
                let remedy = "name each goal's column, as in --maximize A --minimize B";
                return Err(Error::input(format!("{target:?} cannot be made both high and low; {remedy}")));
            }
            goals.extend(own.first().map(|&direction| Goal { data, direction, model: options.from.as_deref() }));
        }
        let is_used = |(direction, _): (Direction, &str)| goals.iter().any(|goal| goal.direction == direction);
        if !self.each().all(is_used) {
            return Err(Error::input("--maximize or --minimize has no target of its own; name its column after it"));
        }
        Ok(goals)
    }
}
