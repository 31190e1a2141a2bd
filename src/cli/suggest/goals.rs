//! `--maximize`, `--minimize` and `--require`, and the targets that they name.

use std::path::Path;

use crate::data::{Dataset, NameIndex, Progress, Purpose, Requirements, Source, Space, Task, fold};
use crate::model::Model;
use crate::recipes::{Direction, Goal, Options, Outcome};
use crate::run::{Job, Roles};
use crate::{Error, Result};

#[derive(clap::Args)]
pub(super) struct GoalFlags {
    /// Seek the highest value of the target, or of this column; several goals are traded off
    #[arg(long, alias = "maximise", value_name = "COLUMN", num_args = 0..=1, default_missing_value = "", conflicts_with = "class")]
    maximize: Vec<String>,
    /// Seek the lowest value
    #[arg(long, alias = "minimise", value_name = "COLUMN", num_args = 0..=1, default_missing_value = "", conflicts_with = "class")]
    minimize: Vec<String>,
    /// Keep a measured outcome, or a weighted sum of inputs, within a bound like "cost<=60"; may be repeated
    #[arg(long, value_name = "BOUND", allow_hyphen_values = true, conflicts_with = "class")]
    require: Vec<String>,
}

/// The targets of a round, by their parts in it.
pub(super) struct Targets<'a> {
    pub goals: Vec<Goal<'a>>,
    /// Those that are bounded, and are no goals.
    pub outcomes: Vec<Outcome<'a>>,
}

/// Adds the `names` to a list like `A,B`, unless it has them already.
fn extended<'a>(list: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let add = |all: String, name: &str| match all.is_empty() {
        true => name.into(),
        false if lists(&all, name) => all,
        false => format!("{all},{name}"),
    };
    names.into_iter().fold(list.into(), add)
}

/// The targets of some `models`, as a list.
fn targets_of(models: &[Model]) -> String {
    Vec::from_iter(models.iter().map(Model::target)).join(",")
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
        let before = roles.target.clone().unwrap_or(targets_of(&models.unwrap_or_default()));
        let all = extended(&before, named);
        if all != before {
            roles.target = Some(all);
        }
        if self.are_given() && run.is_none() {
            roles.task.get_or_insert(Task::Regression);
        }
        Ok(())
    }

    /// Reads the bounds of the flags and of any `space`. Each bounded outcome becomes a target of the `job`, and other
    /// results are left out of its inputs. `sources` are those of its examples.
    pub fn requirements(&self, job: &mut Job, sources: &[Source], space: Option<&Path>) -> Result<Requirements> {
        if space.is_none() && self.require.is_empty() {
            return Ok(Requirements::default());
        } else if space.is_none() && !self.are_given() {
            return Err(Error::input("--require needs a goal or a space; add --maximize, --minimize or --space"));
        }
        let space = space.map(|path| Space::read(&Source::path(path))).transpose()?;
        let models = job.earlier.as_deref().map(Model::load_all).transpose()?.unwrap_or_default();
        let mut options = job.roles.read_options(Path::new(""), Progress::new(|_, _| Ok(())));
        options.unlabeled = sources[1..].into();
        options.purpose = Purpose::Suggesting;
        options.like = models.first().map(|model| model.schema().clone());
        let of_models = models.iter().filter(|_| options.target.is_none()).filter_map(|it| it.schema().target.clone());
        let of_models = Vec::from_iter(of_models);
        let read = Requirements::read(&sources[0], &options, &of_models, &self.require, space)?;

        let outcomes = read.outcomes();
        let mut inputs = options.like.iter().flat_map(|schema| schema.input.columns()).map(|column| &column.name);
        if let Some(name) = inputs.find(|name| outcomes.contains(name) || read.unbounded_results.contains(name)) {
            return Err(Error::input(format!(
                "the model reads {name:?} as an input, but it is a result; leave out --model"
            )));
        }
        let before = options.target.unwrap_or(of_models.join(","));
        let all = extended(&before, outcomes.iter().map(String::as_str));
        if all != before {
            if before.is_empty() && self.are_given() {
                return Err(Error::input(
                    "with a bound on an outcome, name the goal's column after --maximize or --minimize",
                ));
            }
            job.roles.target = Some(all);
            job.roles.task = job.roles.task.or(models.is_empty().then_some(Task::Regression));
        }
        job.roles.ignore.retain(|name| NameIndex::new(&outcomes).find(name.trim()).is_none());
        job.roles.ignore.extend(read.unbounded_results.iter().cloned());
        Ok(read)
    }

    /// A flag without a column stands for the targets that no other flag names.
    pub fn targets<'a>(&self, targets: &'a [(Dataset, Options)], requirements: &Requirements) -> Result<Targets<'a>> {
        let bounded = requirements.outcomes();
        let is_bounded = |data: &Dataset| data.schema.target.as_ref().is_some_and(|name| bounded.contains(name));
        // The targets that only a bound has added come last, so if all are bounded, the first is the user's own.
        let has_unbounded = targets.iter().any(|(data, _)| !is_bounded(data));
        let mut goals = Vec::new();
        let mut outcomes = Vec::new();
        for (index, (data, options)) in targets.iter().enumerate() {
            let target =
                data.schema.target.as_deref().or(options.from.as_deref().map(Model::target)).unwrap_or("label");
            let directions = |is_meant: &dyn Fn(&str) -> bool| {
                Vec::from_iter(self.each().filter(|it| is_meant(it.1)).map(|it| it.0))
            };
            let named = directions(&|list| lists(list, target));
            let may_be_unnamed = !is_bounded(data) || (index == 0 && !has_unbounded);
            let own = if named.is_empty() && may_be_unnamed { directions(&str::is_empty) } else { named };
            if own.iter().any(|&direction| direction != own[0]) {
                let remedy = "name each goal's column, as in --maximize A --minimize B";
                return Err(Error::input(format!("{target:?} cannot be made both high and low; {remedy}")));
            }
            let model = options.from.as_deref();
            goals.extend(own.first().map(|&direction| Goal { data, direction, model }));
            outcomes.extend((own.is_empty() && is_bounded(data)).then_some(Outcome { data, model }));
        }
        let is_used = |(direction, _): (Direction, &str)| goals.iter().any(|goal| goal.direction == direction);
        if !self.each().all(is_used) {
            return Err(Error::input("--maximize or --minimize has no target of its own; name its column after it"));
        }
        Ok(Targets { goals, outcomes })
    }
}
