//! A property: however a table changes between labeling and training, each label stays with its example.

use std::collections::{HashMap, HashSet};

use rand::rngs::ChaCha8Rng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use scant::data::{Labels, Purpose, ReadOptions, Source, Task, load};
use serde_json::{Map, Value, json};

use crate::Desk;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Short,
    Long,
    Category,
    Date,
    Words,
    /// A code like `007`.
    Padded,
    /// Its rows are numbered anew whenever the table is saved.
    Counter,
    Id,
}

#[derive(Clone)]
struct Row {
    /// What the test knows the example by. Copies share it.
    example: usize,
    cells: Vec<Value>,
}

struct Table {
    random: ChaCha8Rng,
    columns: Vec<(String, Kind)>,
    rows: Vec<Row>,
    rows_made: usize,
}

impl Table {
    fn new(seed: u64) -> Self {
        let mut table =
            Self { random: ChaCha8Rng::seed_from_u64(seed), columns: Vec::new(), rows: Vec::new(), rows_made: 0 };
        // The first three tell the rows apart, even once one of them has gone.
        let others = [Kind::Short, Kind::Long, Kind::Category, Kind::Date, Kind::Words, Kind::Padded];
        let more =
            Vec::from_iter((0..table.random.random_range(0..7)).map(|_| *others.choose(&mut table.random).unwrap()));
        let name = [None, Some(Kind::Counter), Some(Kind::Id)][seed as usize % 3];
        [Kind::Short, Kind::Long, Kind::Short]
            .into_iter()
            .chain(more)
            .chain(name)
            .for_each(|kind| table.add_column(kind));
        (0..60).for_each(|_| table.add_row());
        if name.is_none() {
            table.rows.extend_from_within(..6);
        }
        table
    }

    fn cell(&mut self, kind: Kind) -> Value {
        let number = self.random.random_range(0..100_000);
        match kind {
            Kind::Short => json!(f64::from(number) / 100.0),
            Kind::Long => json!(self.random.random::<f64>() * 50.0),
            Kind::Category => json!(["clay", "sand", "", "Löss"][number as usize % 4]),
            Kind::Date => json!(format!("2024-{:02}-{}", 1 + number % 12, 13 + number % 15)),
            Kind::Words => json!(format!("note {} of {}", number % 7, ["May", "June"][number as usize % 2])),
            Kind::Padded => json!(format!("{:03}", number % 20)),
            Kind::Counter | Kind::Id => json!(format!("S{}", self.rows_made)),
        }
    }

    fn add_column(&mut self, kind: Kind) {
        let name = match kind {
            Kind::Counter => "row".into(),
            Kind::Id => "sample".into(),
            _ => format!("column {}", self.random.random::<u32>()),
        };
        self.columns.push((name, kind));
        for row in 0..self.rows.len() {
            let cell = self.cell(kind);
            self.rows[row].cells.push(cell);
        }
    }

    fn add_row(&mut self) {
        self.rows_made += 1;
        let cells = self.columns.clone().into_iter().map(|(_, kind)| self.cell(kind)).collect();
        self.rows.insert(self.random.random_range(0..=self.rows.len()), Row { example: self.rows_made, cells });
    }

    fn input_column(&mut self) -> usize {
        let inputs = (0..self.columns.len()).filter(|&it| !matches!(self.columns[it].1, Kind::Counter | Kind::Id));
        *Vec::from_iter(inputs).choose(&mut self.random).unwrap()
    }

    fn change(&mut self, change: &str) {
        let column = self.input_column();
        match change {
            "shuffle" => self.rows.shuffle(&mut self.random),
            "sort" => self.rows.sort_by_key(|row| row.cells[column].to_string()),
            "add rows" => (0..15).for_each(|_| self.add_row()),
            "remove rows" => self.rows.retain(|_| self.random.random_bool(0.8)),
            "add columns" => (0..self.random.random_range(1..4)).for_each(|_| self.add_column(Kind::Short)),
            "rename a column" => self.columns[column].0.insert_str(0, "new "),
            "remove a column" => {
                self.columns.remove(column);
                self.rows.iter_mut().for_each(|row| drop(row.cells.remove(column)));
            }
            _ => {
                self.columns.rotate_left(column);
                self.rows.iter_mut().for_each(|row| row.cells.rotate_left(column));
            }
        }
    }

    /// The rows as they are saved.
    fn saved_rows(&self) -> impl Iterator<Item = Vec<(Kind, Value)>> {
        self.rows.iter().enumerate().map(|(position, row)| {
            let cell = |(&(_, kind), cell): (&(String, Kind), &Value)| {
                (kind, if kind == Kind::Counter { json!(position) } else { cell.clone() })
            };
            self.columns.iter().zip(&row.cells).map(cell).collect()
        })
    }

    fn save(&self, desk: &Desk, file: &str) {
        let names = Vec::from_iter(self.columns.iter().map(|(name, _)| name.clone()));
        let text = |cell: &Value| cell.as_str().map_or(cell.to_string(), String::from);
        // As a German spreadsheet exports it: rounded, with decimal commas, other dates and no leading zeros.
        let german = |(kind, cell): (Kind, Value)| match kind {
            Kind::Short | Kind::Long => format!("{:.8}", cell.as_f64().unwrap()).replace('.', ","),
            Kind::Date => Vec::from_iter(text(&cell).rsplit('-')).join("."),
            Kind::Padded => text(&cell).parse::<u32>().unwrap().to_string(),
            _ => text(&cell),
        };
        let object = |row: Vec<(Kind, Value)>| {
            Value::Object(Map::from_iter(names.iter().cloned().zip(row.into_iter().map(|it| it.1))))
        };
        match file {
            "german.csv" => desk.write_table(
                file,
                &names.join(";"),
                self.saved_rows().map(|row| Vec::from_iter(row.into_iter().map(german)).join(";")),
            ),
            "rows.jsonl" => desk.write_table(file, "", self.saved_rows().map(|row| object(row).to_string())),
            "rows.xlsx" => {
                let mut book = rust_xlsxwriter::Workbook::new();
                let sheet = book.add_worksheet();
                sheet.write_row(0, 0, &names).unwrap();
                for (line, row) in (1..).zip(self.saved_rows()) {
                    for (column, (_, cell)) in (0..).zip(row) {
                        match cell.as_f64() {
                            Some(number) => sheet.write(line, column, number).unwrap(),
                            None => sheet.write(line, column, text(&cell)).unwrap(),
                        };
                    }
                }
                book.save(desk.path(file)).unwrap();
            }
            _ => desk.write_table(
                file,
                &names.join(","),
                self.saved_rows().map(|row| Vec::from_iter(row.iter().map(|it| text(&it.1))).join(",")),
            ),
        }
    }
}

#[test]
fn no_label_reaches_another_row_and_none_is_lost_whose_row_is_still_there() {
    let desk = Desk::new();
    let changes =
        ["shuffle", "sort", "add rows", "remove rows", "add columns", "rename a column", "remove a column", "rotate"];
    for seed in 0..90 {
        let mut table = Table::new(seed);
        let name =
            table.columns.iter().find(|(_, kind)| matches!(kind, Kind::Counter | Kind::Id)).map(|it| it.0.clone());
        let [id_before, id_after] = [0; 2].map(|_| name.clone().filter(|_| table.random.random_bool(0.5)));
        table.save(&desk, "before.csv");
        let flag = id_before.as_ref().map_or(String::new(), |id| format!("--id {id}"));
        let (picks, _) = desk.run(&format!("suggest before.csv -n 25 {flag}"));

        // Each label is the number of its example.
        let id_of = |(position, row): (usize, Vec<(Kind, Value)>)| match id_before {
            Some(_) => row.last().unwrap().1.to_string().replace('"', ""),
            None => (position + 1).to_string(),
        };
        let examples = HashMap::<_, _>::from_iter(
            table.saved_rows().enumerate().map(id_of).zip(table.rows.iter().map(|row| row.example)),
        );
        let (header, rows) = picks.split_once('\n').unwrap();
        let rows = Vec::from_iter(rows.lines().map(|row| row.split_once(",,").unwrap()));
        desk.write_table("picks.csv", header, rows.iter().map(|(id, rest)| format!("{id},{}.5,{rest}", examples[*id])));

        let made = Vec::from_iter(changes.sample(&mut table.random, 3).copied());
        made.iter().for_each(|change| table.change(change));
        let file = *["after.csv", "german.csv", "rows.jsonl", "rows.xlsx"].choose(&mut table.random).unwrap();
        table.save(&desk, file);
        let labels = vec![Source::path(desk.path("picks.csv"))];
        let options = ReadOptions {
            labels,
            id: id_after,
            task: Some(Task::Regression),
            purpose: Purpose::Suggesting,
            ..Default::default()
        };
        let case = format!("seed {seed}: {made:?}, saved as {file}");
        let data = load(&Source::path(desk.path(file)), &options).unwrap_or_else(|error| panic!("{case}: {error}"));
        let Labels::Values(labels) = data.labels else { panic!("{case}") };

        let labeled = Vec::from_iter(
            labels
                .iter()
                .zip(&table.rows)
                .filter_map(|(label, row)| Some((label.as_ref()?.floor() as usize, row.example))),
        );
        assert!(labeled.iter().all(|(label, example)| label == example), "{case}: {labeled:?}");
        let picked = HashSet::<usize>::from_iter(rows.iter().map(|(id, _)| examples[*id]));
        let still_there = HashSet::from_iter(table.rows.iter().map(|row| row.example).filter(|it| picked.contains(it)));
        assert_eq!(HashSet::<usize>::from_iter(labeled.iter().map(|it| it.0)), still_there, "{case}");
    }
}
