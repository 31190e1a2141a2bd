//! Reads what the picks of a round must meet, and decides which of the bounded columns are measured outcomes.

use super::load_for_space;
use crate::Result;
use crate::data::columns::Survey;
use crate::data::formats::{Format, Table};
use crate::data::io::Source;
use crate::data::load::roles::Roles;
use crate::data::load::{ReadOptions, for_each_target};
use crate::data::space::{Evidence, Operands, Requirement, Space};
use crate::data::strings::{Cell, NameIndex, quote};
use crate::notices::{collect, note, warning};

/// What the picks of a round must meet. It is read before the data, as it decides which columns are targets.
#[derive(Clone, Debug, Default)]
pub struct Requirements {
    /// Each is on one measured outcome.
    pub(crate) on_outcomes: Vec<Requirement>,
    /// Among given examples: those on known values, each with every example's sum.
    pub(crate) on_inputs: Vec<(Requirement, Vec<f64>)>,
    /// The results that nothing bounds. They must be left out of the inputs.
    pub unbounded_results: Vec<String>,
    /// The space, with the bounds on inputs and without the outcomes.
    pub space: Option<Space>,
}

impl Requirements {
    /// Reads `texts` like `cost<=60` for the data in `source`. `outside` names any targets that are no columns of it.
    pub fn read(
        source: &Source,
        options: &ReadOptions,
        outside: &[String],
        texts: &[String],
        space: Option<Space>,
    ) -> Result<Self> {
        if texts.is_empty() && space.is_none() {
            return Ok(Self::default());
        }
        // Loading the data will give the tables' own notices.
        let tables = collect(|| Tables::open(source, options, outside)).0?;
        let operands = tables.operands();
        let each = texts.iter().map(|text| Requirement::read(text, &operands)).collect::<Result<Vec<_>>>()?;
        let all = Requirement::merge(each.concat())?;
        for requirement in all.iter().filter(|requirement| requirement.column().is_none()) {
            if let Some((name, _)) = requirement.terms.iter().find(|(name, _)| tables.targets.contains(name)) {
                let problem = format!("{} is measured, and a sum takes only inputs", quote(name));
                return Err(requirement.error(format!("{problem}; give the sum a column of its own")));
            }
        }
        let read = match space {
            Some(space) => Self::in_space(all, space, &tables, source)?,
            None => Self::among_examples(all, &tables)?,
        };
        match read.on_outcomes.iter().find(|requirement| requirement.bounds.are_equal()) {
            Some(exact) => Err(exact.error(r#"a measurement is never exact; give it a range, like "59<=cost<=61""#)),
            None => Ok(read),
        }
    }

    /// The names of the bounded outcomes. Each must be read as a target.
    pub fn outcomes(&self) -> Vec<String> {
        self.on_outcomes.iter().filter_map(Requirement::column).cloned().collect()
    }

    /// Whether an example meets the bounds on its known values.
    pub(crate) fn allow(&self, example: usize) -> bool {
        self.on_inputs.iter().all(|(own, sums)| sums.get(example).is_some_and(|&sum| own.bounds.hold(sum)))
    }

    /// Whether anything is required besides a space.
    pub(crate) fn are_given(&self) -> bool {
        !self.on_outcomes.is_empty() || !self.on_inputs.is_empty()
    }

    fn among_examples(all: Vec<Requirement>, tables: &Tables) -> Result<Self> {
        let mut read = Self::default();
        for requirement in all {
            let columns = requirement.terms.iter().map(|(name, _)| tables.numbers(name, &requirement));
            let columns = columns.collect::<Result<Vec<_>>>()?;
            if requirement.column().is_some_and(|name| tables.is_measured(name, &columns[0])) {
                read.on_outcomes.push(requirement);
                continue;
            }
            let sum = |row: usize| requirement.sum(columns.iter().map(|column| column[row]));
            let sums = (0..columns[0].len()).map(sum).collect();
            read.on_inputs.push((requirement, sums));
        }
        Ok(read)
    }

    fn in_space(all: Vec<Requirement>, mut space: Space, tables: &Tables, source: &Source) -> Result<Self> {
        let (on_columns, on_sums): (Vec<_>, Vec<_>) = all.into_iter().partition(|own| own.column().is_some());
        space.require(on_sums);
        if let Some(survey) = tables.surveys.first() {
            space.spell_as(&survey.table)?;
        }
        let mut outcomes = tables.targets.clone();
        for requirement in &on_columns {
            let is_free = |name: &&String| space.rule_of(name).is_none() && !space.is_in_a_sum(name);
            if let Some(name) = requirement.column().filter(is_free).filter(|name| !tables.targets.contains(name)) {
                tables.numbers(name, requirement)?;
                let finding = format!("{} is not in the space, so it is taken for a measured outcome", quote(name));
                note!("outcome_required", finding, "if you set it yourself, give it a line in the space");
                outcomes.push(name.clone());
            }
        }
        let mut bounded = Vec::new();
        for name in &outcomes {
            bounded.extend(space.take_outcome(name, "is a target")?);
        }
        for (name, reason) in tables.results(source, &space, &outcomes)? {
            let finding = format!("{} is left blank in new rows: it seems to be a result, as {reason}", quote(&name));
            let remedy = "if you set it yourself, give it `input = true` in the space, or a mixture its [[sum]]";
            bounded.extend(space.take_outcome(&name, &format!("seems to be a result, as {reason}"))?);
            warning!("result_among_inputs", finding, remedy);
            outcomes.push(name);
        }
        let is_on_outcome = |own: &Requirement| own.column().is_some_and(|name| outcomes.contains(name));
        let (on_outcomes, on_inputs): (Vec<_>, Vec<_>) = on_columns.into_iter().partition(is_on_outcome);
        space.require(on_inputs);
        let on_outcomes = Requirement::merge([bounded, on_outcomes].concat())?;
        outcomes
            .retain(|name| !tables.targets.contains(name) && on_outcomes.iter().all(|it| it.column() != Some(name)));
        Ok(Self { on_outcomes, on_inputs: Vec::new(), unbounded_results: outcomes, space: Some(space) })
    }
}

/// The data's table and those of further examples. Other kinds of data have none.
struct Tables<'a> {
    surveys: Vec<Survey>,
    targets: Vec<String>,
    options: &'a ReadOptions,
}

impl<'a> Tables<'a> {
    fn open(source: &Source, options: &'a ReadOptions, outside: &[String]) -> Result<Self> {
        let mut targets = outside.to_vec();
        let mut surveys = Vec::new();
        if matches!(Format::of(source)?, Format::Table(_)) {
            let each = for_each_target(source, options)?;
            let table = Table::open(source, &options.table_options(), &Roles::names(&each[0]))?;
            let spelled = |name: &String| table.find(name).map_or(name, |column| &table.header[column]).clone();
            targets = outside.iter().chain(each.iter().filter_map(|own| own.target.as_ref())).map(spelled).collect();
            let like_first = options.unlabeled_options(Roles::find(&table, &each[0])?.numbered);
            let expected = Vec::from_iter(table.header.iter().map(String::as_str));
            let more = options.unlabeled.iter().map(|more| Table::open(more, &like_first, &expected));
            let more = more.collect::<Result<Vec<_>>>()?;
            surveys = [table].into_iter().chain(more).map(Survey::to_hold).collect::<Result<_>>()?;
        }
        Ok(Self { surveys, targets, options })
    }

    fn has_column(&self, name: &str) -> bool {
        self.surveys.first().is_some_and(|survey| survey.table.find(name).is_some())
    }

    fn operands(&self) -> Operands {
        let first = self.surveys.first();
        let mut names = first.map_or(Vec::new(), |survey| survey.table.header.clone());
        let mut units = Vec::from_iter((0..names.len()).filter_map(|column| Some(first?.unit(column).name)));
        names.extend(self.targets.iter().filter(|name| !self.has_column(name)).cloned());
        units.resize(names.len(), String::new());
        Operands { names, units, has_decimal_comma: first.is_some_and(Survey::has_decimal_commas) }
    }

    /// Each row's cell in the named column, or NaN if it has no number. The flag says whether any cell is a word.
    fn cells(&self, name: &str) -> Result<(Vec<f64>, bool)> {
        let mut values = Vec::new();
        let mut has_words = false;
        for survey @ Survey { table, .. } in &self.surveys {
            let Some(column) = table.find(name) else {
                values.extend(std::iter::repeat_n(f64::NAN, survey.rows));
                continue;
            };
            let convention = collect(|| survey.number_convention(column)).0?;
            for row in table.rows()? {
                let cell = table.notation.read(row?.get(column)).0;
                has_words |= matches!(cell, Cell::Word | Cell::Boolean(_) | Cell::Date(_));
                values.push(if let Cell::Number(reading, _) = cell { reading.value(convention) } else { f64::NAN });
            }
        }
        Ok((values, has_words))
    }

    /// The numbers of a column that a `requirement` names. A target's words are judged when it is read.
    fn numbers(&self, name: &String, requirement: &Requirement) -> Result<Vec<f64>> {
        let (values, has_words) = self.cells(name)?;
        let is_hopeless = has_words && values.iter().all(|value| value.is_nan()) && self.has_results();
        match is_hopeless && !self.targets.contains(name) {
            true => Err(requirement.error(format!("{} holds no numbers", quote(name)))),
            false => Ok(values),
        }
    }

    /// Each target's number in each row, for the targets that are columns.
    fn target_values(&self) -> impl Iterator<Item = Vec<f64>> {
        self.targets.iter().filter(|name| self.has_column(name)).filter_map(|name| Some(self.cells(name).ok()?.0))
    }

    /// Until some run has given a number, the only words in an outcome's column may be `failed`.
    fn has_results(&self) -> bool {
        self.target_values().flatten().any(|value| !value.is_nan())
    }

    /// Whether a column with these `values` is measured, which shows in the rows that are still to be measured.
    fn is_measured(&self, name: &String, values: &[f64]) -> bool {
        let of_model = self.options.model_input().map(|input| input.columns()).unwrap_or_default();
        let is_read_by_model = NameIndex::new(&Vec::from_iter(of_model.iter().map(|it| &it.name))).find(name).is_some();
        let of_targets = Vec::from_iter(self.target_values());
        let is_open = |&row: &usize| of_targets.is_empty() || of_targets.iter().any(|target| target[row].is_nan());
        let open = Vec::from_iter((0..values.len()).filter(is_open));
        let is_lacking = match open.len() {
            0 => values.iter().any(|value| value.is_nan()),
            count => 2 * open.iter().filter(|&&row| values[row].is_nan()).count() > count,
        };
        self.targets.contains(name) || (is_lacking && !is_read_by_model)
    }

    /// The columns besides the `outcomes` that seem to be results, each with the reason.
    fn results(&self, source: &Source, space: &Space, outcomes: &[String]) -> Result<Vec<(String, &'static str)>> {
        let outcomes = Vec::from_iter(outcomes.iter().filter(|name| self.has_column(name)).cloned());
        let ignore = [&self.options.ignore[..], &outcomes].concat();
        // Without a target, no label is read, and the model's target is among those that are ignored.
        let mut like = self.options.like.clone();
        like.iter_mut().for_each(|schema| schema.target = None);
        let options = ReadOptions { target: None, ignore, like, ..self.options.clone() };
        let options = ReadOptions { labels: Vec::new(), corrections: Vec::new(), keep_labels: None, ..options };
        let data = collect(|| load_for_space(source, &options, space)).0?;
        let values = outcomes.iter().filter_map(|name| Some(self.cells(name).ok()?.0));
        Ok(Evidence { space, table: data.cells(), outcomes: &Vec::from_iter(values) }.results())
    }
}
