//! `scant estimate`, and the random samples that it needs.

use serde_json::Value;

use crate::{Desk, draw, normal, number};

const ROWS: usize = 400;

fn crop(i: usize) -> f64 {
    20.0 + 8.0 * draw(i, 0) + 3.0 * f64::from(is_watered(i)) + 0.3 * normal(i, 1)
}

fn is_watered(i: usize) -> bool {
    draw(i, 1) < 0.4
}

fn grade(i: usize) -> &'static str {
    if crop(i) > 27.0 { "high" } else { "low" }
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let values = Vec::from_iter(values);
    values.iter().sum::<f64>() / values.len() as f64
}

impl Desk {
    /// Writes `plots.csv` with these `rows`, of which the first are `labeled`.
    fn write_plots(&self, rows: impl IntoIterator<Item = usize>, labeled: usize) {
        let row = |(line, i): (usize, usize)| {
            let labels = if line < labeled { format!("{},{}", crop(i), grade(i)) } else { ",".into() };
            let farm = if i == 399 { "Hill" } else { ["North", "south", "north"][i % 3] };
            format!("P{i},{},{},{farm},{labels}", draw(i, 0), ["No", "Yes"][usize::from(is_watered(i))])
        };
        self.write_table("plots.csv", "plot,rain,watered,farm,crop,grade", rows.into_iter().enumerate().map(row));
    }

    fn train_crop(&self, more: &str) {
        self.run(&format!(
            "train plots.csv --id plot --target crop --ignore grade,farm --method linear -o run --overwrite {more}"
        ));
    }

    /// Fills in every blank label of a file whose ids are plots.
    fn measure(&self, file: &str) {
        let text = self.text(file);
        let (header, rows) = text.split_once('\n').unwrap();
        let filled = |row: &str| {
            let i = row[1..row.find(',').unwrap()].parse().unwrap();
            let cells = header.split(',').zip(row.split(',')).map(|(name, cell)| match (name, cell) {
                ("label" | "crop_label", "") => crop(i).to_string(),
                ("grade_label", "") => grade(i).into(),
                _ => cell.into(),
            });
            Vec::from_iter(cells).join(",")
        };
        self.write_table(file, header, rows.lines().map(filled));
    }

    /// Runs the command that the refusal of `estimate` advises, which must also say `why`.
    fn follow_remedy(&self, why: &str) {
        let output = self.command("estimate run -q").assert().code(2).stdout("").get_output().clone();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(message.contains(why), "{message}");
        self.run(message.split('`').nth(1).unwrap().strip_prefix("scant ").unwrap());
    }
}

fn holds(row: &Value, truth: f64) -> bool {
    (number(&row["lower"])..=number(&row["upper"])).contains(&truth)
}

fn width_over_labels_alone(row: &Value) -> f64 {
    let width = |prefix: &str| number(&row[format!("{prefix}upper")]) - number(&row[format!("{prefix}lower")]);
    width("") / width("labels_alone_")
}

#[test]
fn a_mean_is_estimated_far_more_closely_than_by_the_labels_overall_and_by_any_column() {
    let desk = Desk::new();
    desk.write_plots(0..ROWS, 60);
    desk.train_crop("");
    let (table, notes) = desk.run("estimate run");
    assert!(table.starts_with("quantity,estimate,lower,upper,labels_alone_lower,labels_alone_upper\nmean,"));
    assert!(notes.contains("taken as a random sample") && notes.contains("would take about"), "{notes}");

    let rows = desk.json("estimate run --by Watered --interval 0.99");
    assert_eq!([0, 1, 2].map(|row| rows[row]["by"].as_str()), [None, Some("No"), Some("Yes")]);
    assert!(holds(&rows[0], mean((0..ROWS).map(crop))) && width_over_labels_alone(&rows[0]) < 0.25, "{rows}");
    assert!(holds(&rows[2], mean((0..ROWS).filter(|&i| is_watered(i)).map(crop))), "{rows}");

    // The model does not read this column, whose spellings differ, and one of whose values has no label.
    let (table, warnings) = desk.run("estimate run --by farm -q");
    assert!(table.lines().map(|line| line.split(',').next().unwrap()).eq(["by", "", "Hill", "North", "south"]));
    assert!(table.contains("Hill,mean,,,,,\n") && warnings.contains("no estimate for \"Hill\""), "{table}");
    desk.assert_fails("estimate run --by raim", 2, &["no column \"raim\"", "\"rain\""]);
    desk.assert_fails("estimate run --by crop", 2, &["is the target"]);
    desk.assert_fails("estimate run --by plot", 2, &["different values"]);
    desk.assert_fails("estimate run -o plots.csv --overwrite", 2, &["is an input"]);
    for line in ["estimate run --by farm -o totals.csv", "estimate run -o totals.csv", "report run"] {
        desk.run(line);
    }
    assert!(desk.text("run/report.html").contains("The mean of all 400 examples"));
}

#[test]
fn the_labels_that_a_precision_is_said_to_take_reach_it() {
    let desk = Desk::new();
    desk.write_plots(0..ROWS, 40);
    desk.train_crop("");
    let more = number(&desk.json("estimate run --within 0.04")[0]["more_labels"]) as usize;
    desk.write_plots(0..ROWS, 40 + more);
    desk.train_crop("");
    let row = &desk.json("estimate run --within 1")[0];
    let reach = (number(&row["upper"]) - number(&row["lower"])) / 2.0;
    assert!((0.028..0.05).contains(&reach) && row["more_labels"] == 0, "{more}: {row}");

    desk.write_plots(0..30, 30);
    desk.train_crop("");
    let row = &desk.json("estimate run")[0];
    assert!(row["lower"] == row["upper"] && (number(&row["estimate"]) - mean((0..30).map(crop))).abs() < 1e-9);
}

#[test]
fn chosen_labels_are_refused_and_the_advised_draw_is_the_remedy() {
    let desk = Desk::new();
    desk.write_plots(0..ROWS, 0);
    desk.run("suggest plots.csv --id plot --target crop --ignore grade,farm -n 40 -o chosen.csv");
    desk.measure("chosen.csv");
    desk.train_crop("--labels chosen.csv");
    desk.follow_remedy("40 of the 40 labels were chosen");
    desk.run("report run");
    assert!(desk.text("run/report.html").contains("40 of the 40 labels were chosen"));
    // The sample includes the chosen examples that the draw has met.
    let drawn = desk.text("random.csv");
    let unlabeled = drawn.matches(",,random,").count();
    assert!(drawn.starts_with("id,label,picked,") && unlabeled == 100 && drawn.lines().count() > 104, "{drawn}");
    desk.measure("random.csv");
    desk.train_crop("--labels chosen.csv --labels random.csv");
    let (table, notes) = desk.run("estimate run --interval 0.99 --json");
    assert!(holds(&serde_json::from_str::<Value>(&table).unwrap()[0], mean((0..ROWS).map(crop))), "{table}");
    assert!(notes.contains(&format!("{} random labels", drawn.lines().count() - 1)), "{notes}");

    desk.run(notes.split('`').nth(1).unwrap().strip_prefix("scant ").unwrap());
    let id = |line: &str| line[..=line.find(',').unwrap()].to_owned();
    assert!(desk.text("random-2.csv").lines().skip(1).all(|line| !drawn.contains(&format!("\n{}", id(line)))));
    desk.assert_fails("suggest plots.csv --random -o random.csv", 2, &["filled in"]);
}

#[test]
fn labels_from_the_top_of_a_sorted_table_are_refused_even_if_no_column_shows_it() {
    let desk = Desk::new();
    let mut rows = Vec::from_iter(0..ROWS);
    rows.sort_by(|&a, &b| crop(a).total_cmp(&crop(b)));
    desk.write_plots(rows, 60);
    desk.train_crop("");
    desk.follow_remedy("no known random sample");
    desk.measure("random.csv");
    desk.train_crop("--labels random.csv");
    let (table, warnings) = desk.run("estimate run --interval 0.99 --json -q");
    assert!(holds(&serde_json::from_str::<Value>(&table).unwrap()[0], mean((0..ROWS).map(crop))), "{table}");
    assert!(warnings.contains("only those that were drawn count"), "{warnings}");

    for (is_labeled, is_refused) in [((|i| i < 50) as fn(usize) -> bool, true), (|i| draw(i, 5) < 0.12, false)] {
        let row = |i: usize| format!("{},{}", draw(i, 0), if is_labeled(i) { format!("{i}.5") } else { String::new() });
        desk.write_table("sorted.csv", "noise,y", (0..ROWS).map(row));
        desk.run("train sorted.csv --target y --method linear -o run --overwrite");
        assert_eq!(desk.command("estimate run").output().unwrap().status.code(), Some(if is_refused { 2 } else { 0 }));
    }
}

#[test]
fn several_targets_are_drawn_in_one_file_and_shares_add_up() {
    let desk = Desk::new();
    desk.write_plots(0..ROWS, 12);
    let train = "train plots.csv --id plot --target crop,grade --method linear -o run --overwrite";
    desk.run(train);
    desk.follow_remedy("only 12 labels");
    desk.measure("random.csv");
    desk.run(&format!("{train} --labels random.csv"));
    let rows = desk.json("estimate run --interval 0.99");
    let names = [0, 1, 2].map(|row| ["target", "quantity"].map(|key| rows[row][key].as_str().unwrap()));
    assert_eq!(names, [["crop", "mean"], ["grade", "high"], ["grade", "low"]]);
    assert!(holds(&rows[1], mean((0..ROWS).map(|i| f64::from(grade(i) == "high")))), "{rows}");
    assert!(width_over_labels_alone(&rows[1]) < 0.7, "{rows}");
    assert!((number(&rows[1]["estimate"]) + number(&rows[2]["estimate"]) - 1.0).abs() < 1e-3);

    let train = "train plots.csv --id plot --target grade --ignore crop --method linear -o run --overwrite";
    desk.write_plots(0..ROWS, 60);
    desk.run(train);
    desk.assert_fails("estimate run --within 5", 2, &["--within 0.05"]);
    desk.run(&format!("{train} --class-shares high=0.05"));
    desk.assert_fails("estimate run", 2, &["were chosen"]);
}

#[test]
fn a_group_counts_once_and_a_limit_gives_no_mean() {
    let desk = Desk::new();
    let write = |label: &dyn Fn(usize) -> String| {
        let row = |i: usize| format!("F{},{},{}", i / 8, draw(i, 0), if i < 80 { label(i) } else { String::new() });
        desk.write_table("fields.csv", "field,rain,y", (0..ROWS).map(row));
    };
    write(&|i| (normal(i / 8, 1) + 0.1 * normal(i, 2)).to_string());
    let width = |flags: &str| {
        desk.run(&format!("train fields.csv --target y --method linear -o run --overwrite {flags}"));
        let row = &desk.json("estimate run")[0];
        number(&row["upper"]) - number(&row["lower"])
    };
    assert!(width("--group field") > 2.5 * width("--ignore field --group none --order none"));

    write(&|i| if draw(i, 0) > 0.9 { ">9".into() } else { (10.0 * draw(i, 0)).to_string() });
    desk.run("train fields.csv --target y --group field --method linear -o run --overwrite");
    desk.assert_fails("estimate run", 2, &["only limits"]);
}
