//! `scant check`.

use std::path::{Path, PathBuf};

use serde_json::{Map, json};

use super::console::{print, print_json, printable, warnings};
use super::global::Global;
use crate::Result;
use crate::data::{Copies, Findings, Source, Task, check, for_each_target, list};
use crate::migrations::require_same_rows;
use crate::run::Roles;

/// The most examples listed for each kind of fault. `--json` lists them all.
const NAMED: usize = 10;
const MOST_CLASSES: usize = 50;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The data, as `train` takes it; it need not have labels yet
    data: PathBuf,
    /// Also look for examples that this test data shares with it
    #[arg(long, value_name = "DATA")]
    test: Option<PathBuf>,
    #[command(flatten)]
    roles: Roles,
}

#[derive(serde::Serialize)]
struct Output {
    #[serde(flatten)]
    findings: Findings,
    warnings: Vec<String>,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<()> {
    let test = args.test.as_ref().map(Source::path);
    let source = &Source::path(&args.data);
    let targets = for_each_target(source, &args.roles.read_options(Path::new(""), global.reading_bar()))?;
    let mut outputs = Vec::new();
    for options in &targets {
        require_same_rows(&args.roles.labels, source, options)?;
        let before = warnings().len();
        let findings = check(source, options, test.as_ref())?;
        outputs.push(Output { findings, warnings: warnings().split_off(before) });
    }
    let named = targets.iter().map(|options| options.target.clone().unwrap_or_default()).zip(&outputs);
    match (&outputs[..], global.json) {
        ([only], true) => print_json(only),
        ([only], false) => print_findings(only),
        (_, true) => print_json(&json!({ "targets": Map::from_iter(named.map(|(name, it)| (name, json!(it)))) })),
        (_, false) => named.enumerate().try_for_each(|(index, (name, output))| {
            print(format!("{}Target {}", if index == 0 { "" } else { "\n" }, printable(&name)))?;
            print_findings(output)
        }),
    }
}

fn print_findings(Output { findings, warnings }: &Output) -> Result<()> {
    let faults = faults(findings, warnings.clone());
    let heading = if faults.is_empty() { "Nothing looks wrong." } else { "Worth a look:" };
    let lines = understood(findings).into_iter().chain([String::new(), heading.into()]).chain(faults);
    lines.map(|line| printable(&line)).try_for_each(print)
}

fn understood(found: &Findings) -> Vec<String> {
    let kind = if found.kind == "table" { "rows" } else { found.kind };
    let size = found.image_size.map(|size| format!(" of {size} (training may reduce that to suit the device)"));
    let size = size.unwrap_or_default();
    let mut lines = vec![format!("{} labeled and {} unlabeled {kind}{size}", found.labeled, found.unlabeled)];
    lines.push(match (found.task, found.range) {
        (None, _) if found.kind == "table" => {
            "No labels: name their column with --target, or choose some with `scant suggest`".into()
        }
        (None, _) => "No labels: choose the first with `scant suggest`".into(),
        (Some(task), Some([least, most])) => format!("Task: {task}, of values from {least} to {most}"),
        (Some(Task::Tags), None) => format!("Task: tags, of which there are {}", found.classes.len()),
        (Some(task), None) => format!("Task: {task}, with {} classes", found.classes.len()),
    });
    lines.extend(found.classes.iter().take(MOST_CLASSES).map(|(name, count)| format!("{count:8}  {name}")));
    lines.extend((found.classes.len() > MOST_CLASSES).then(|| "     ...  --json lists all".into()));
    if let Some(width) = found.columns.iter().map(|column| column.name.chars().count().clamp(6, 30)).max() {
        lines.extend([String::new(), format!("{:width$}  {:8}  {:8}  missing", "column", "role", "type")]);
        lines.extend(found.columns.iter().map(|column| {
            let kind = column.kind.unwrap_or_default();
            let missing = column.missing.map_or(String::new(), |n| n.to_string());
            let line = format!("{:width$}  {:8}  {kind:8}  {missing:>7}  {}", column.name, column.role, column.note);
            line.trim_end().into()
        }));
    }
    lines
}

fn faults(found: &Findings, warnings: Vec<String>) -> Vec<String> {
    let mut lines = Vec::new();
    let mut add = |count: usize, what: &str, details: Vec<String>| {
        lines.extend((count > 0).then(|| format!("- {what}: {count}")));
        lines.extend(details.iter().take(NAMED).filter(|_| count > 0).map(|detail| format!("    {detail}")));
    };
    add(warnings.len(), "warnings from reading the data", warnings);
    let leaks = found.leaks.iter().map(|it| format!("{:?} alone explains {:.0}%", it.column, 100.0 * it.explained));
    add(leaks.len(), "columns that may leak the target (--ignore any that you lack when predicting)", leaks.collect());
    let unreadable = found.unreadable.iter().map(|file| format!("{:?} is {}", file.name, file.reason));
    add(found.unreadable.len(), "unreadable files", unreadable.collect());
    let conflict = |set: &Copies| {
        format!("{} have the labels {}", list(&set.ids), list(&Vec::from_iter(set.labels.iter().flatten())))
    };
    let conflicts = found.conflicts.iter().map(conflict);
    add(conflicts.len(), "sets of equal examples with conflicting labels", conflicts.collect());
    let copies = found.duplicates.iter().map(|set| set.ids.len() - 1).sum();
    add(copies, "duplicates of an earlier example", found.duplicates.iter().map(|set| list(&set.ids)).collect());
    let near_copies = found.near_copies.iter().map(|set| list(&set.ids));
    add(found.near_copies.len(), "sets of near-copies (each set will share a fold)", near_copies.collect());
    let single = Vec::from_iter(found.classes.iter().filter(|&(_, &count)| count == 1).map(|(name, _)| name));
    add(single.len(), "classes with one label (misspelled, or too rare to score)", vec![list(&single)]);
    add(found.empty_texts, "empty texts", Vec::new());
    add(found.ambiguous_ids, "examples whose id is blank or shared", Vec::new());
    if let Some(test) = &found.test {
        let mut add_ids = |ids: &[String], what| add(ids.len(), what, vec![list(ids)]);
        add_ids(&test.labeled, "test examples that overlap the labeled ones, which flatters a score");
        add_ids(&test.unlabeled, "test examples that overlap the unlabeled ones");
        add_ids(&test.unreadable, "unreadable test files");
    }
    lines
}
