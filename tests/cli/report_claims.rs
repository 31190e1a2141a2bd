//! A report claims nothing that its evidence does not bear, and its advice can be followed.

use crate::browser::assert_looks_right;
use crate::{Desk, draw, normal};

const PROMISES: [&str; 7] = [
    "More labels should help",
    "Use it with",
    "Expect little",
    "label more.",
    "--method linear",
    "depends on",
    "rises by",
];

impl Desk {
    fn report(&self, train: &str, report: &str) -> String {
        self.run(&format!("train {train} -o run --overwrite"));
        self.run(&format!("report run {report}"));
        self.text("run/report.html")
    }
}

#[test]
fn shuffled_labels_get_no_promise_and_no_finding() {
    let desk = Desk::new();
    for seed in 0..4 {
        let row = |i: usize| {
            let [a, b, c, y] = [0, 1, 2, 3].map(|column| normal(100 * seed + i, column));
            format!(
                "{a},{b},{c},{}",
                if seed % 2 == 0 { y.to_string() } else { ["no", "yes"][usize::from(y > 0.0)].into() }
            )
        };
        desk.write_table("noise.csv", "a,b,c,y", (0..60).map(row));
        let page = desk.report("noise.csv --target y", "");
        assert!(page.contains("no better than guessing") && !page.contains(">suspect<"), "seed {seed}");
        assert_eq!(PROMISES.iter().find(|&promise| page.contains(promise)), None, "seed {seed}");
    }
}

#[test]
fn a_test_score_stands_beside_no_score_of_other_examples_and_the_verdict_names_a_missed_class() {
    let desk = Desk::new();
    let row = |i: usize| {
        let (centre, class) = if i.is_multiple_of(10) { (0.6, "rare") } else { [(0.0, "low"), (6.0, "high")][i % 2] };
        format!("{},{},{class}", centre + normal(i, 0), normal(i, 1))
    };
    desk.write_table("train.csv", "a,b,y", (0..100).map(row));
    desk.write_table("test.csv", "a,b,y", (100..400).map(row));
    assert!(desk.report("train.csv --target y", "").contains("a random forest scores"));
    desk.run("report run --test test.csv");
    let page = desk.text("run/report.html");
    assert!(!page.contains("a random forest scores") && !page.contains("predicts well"));
    assert!(page.contains("and misses most of “rare”"));
}

/// The commands that the verdicts advise, with the placeholders filled in.
fn advised(page: &str) -> Vec<String> {
    let commands = page.split("<code>scant ").skip(1).map(|rest| rest.split("</code>").next().unwrap());
    // A command's name alone only mentions it.
    commands
        .filter(|command| command.contains(' '))
        .map(|command| command.replace("RUN", "run").replace("DATA", "train.csv"))
        .collect()
}

#[test]
fn every_advised_command_runs_and_each_target_has_its_own_warnings() {
    let desk = Desk::new();
    let row = |i: usize| {
        let [a, b, noise] = [0, 1, 2].map(|column| normal(i, column));
        let strength = (20.0 + 3.0 * a + noise) * if i == 5 { 10.0 } else { 1.0 };
        let kind = if a + noise > 1.6 { "rare" } else { ["low", "high"][usize::from(b > 0.0)] };
        let labels = if i < 60 { format!("{strength},{},{kind}", 9.0 + b + noise / 2.0) } else { ",,".into() };
        format!("{a},{b},{labels}")
    };
    desk.write_table("train.csv", "a,b,strength,flow,kind", (0..90).map(row));
    let mut all = Vec::new();
    for roles in [
        "--target kind --ignore strength,flow",
        "--target kind --ignore strength,flow --method supervised --steps 20 --folds 1",
        "--target flow,strength --ignore kind --method gp",
    ] {
        for command in advised(&desk.report(&format!("train.csv {roles}"), "")) {
            desk.run(&command);
            all.push(command);
        }
    }
    let expected = ["predict", "audit", "--test", "--class rare", "--target flow", "--target strength"];
    assert!(expected.iter().all(|part| all.iter().any(|command| command.contains(part))), "{all:?}");
    let page = desk.text("run/report.html");
    let warns = page.split("<section class=\"verdict").skip(1).map(|part| part.contains("looks mistyped"));
    assert_eq!(Vec::from_iter(warns), [false, true]);
}

#[test]
fn digits_follow_the_spread_of_the_labels() {
    let desk = Desk::new();
    let row = |i: usize| format!("{},{}", normal(i, 0), 2001.4 + 0.2 * normal(i, 0) + 0.02 * normal(i, 1));
    desk.write_table("narrow.csv", "a,y", (0..40).map(row));
    let page = desk.report("narrow.csv --target y --method linear", "");
    assert!(page.contains(" to 2001.") && !page.contains("2001 to 2001"));
    assert_looks_right(&desk, "run/report.html");
    for row in desk.json("audit run -n 4").as_array().unwrap() {
        let [label, suggested] = ["label", "suggested"].map(|key| crate::number(&row[key]));
        assert!((label - suggested).abs() < 0.08, "{row}");
    }

    let row = |i: usize| format!("{},{}", normal(i, 0), if i.is_multiple_of(20) { 900 + 40 * i } else { 0 });
    desk.write_table("zeros.csv", "a,y", (0..100).map(row));
    desk.run("train zeros.csv --target y --method linear -o zeros");
    assert!(crate::number(&desk.json("audit zeros -n 1")[0]["score"]) < 50.0);
}

#[test]
fn the_count_of_suspects_is_that_of_the_list_and_changed_data_is_mentioned() {
    let desk = Desk::new();
    let row = |i: usize| {
        let error = if i >= 100 && i.is_multiple_of(10) { 4.0 } else { 0.3 * normal(i, 1) };
        format!("{},{}", draw(i, 0), 10.0 * draw(i, 0) + error)
    };
    desk.write_table("train.csv", "a,y", (0..50).map(row));
    desk.write_table("test.csv", "a,y", (100..250).map(row));
    let page = desk.report("train.csv --target y --method linear", "--test test.csv");
    let listed = page.matches(">suspect<").count();
    assert!(listed >= 12 && page.contains(&format!("Check the {listed} suspect labels")), "{listed}");
    assert!(page.contains("All of them are in the test data") && !page.contains("has changed"));
    desk.write_table("train.csv", "a,y", (0..55).map(row));
    desk.run("report run");
    assert!(desk.text("run/report.html").contains("The training data has changed"));
}

#[test]
fn twelve_classes_have_twelve_colours_in_light_and_in_dark() {
    let desk = Desk::new();
    let row = |i: usize| format!("{},{},c{}", (i % 4) as f64 + draw(i, 0), (i % 3) as f64 + draw(i, 1), i % 12);
    desk.write_table("grid.csv", "a,b,y", (0..48).map(row));
    desk.report("grid.csv --target y --method linear", "");
    for view in assert_looks_right(&desk, "run/report.html") {
        let colours: Vec<[f64; 3]> = serde_json::from_value(view["dots"].clone()).unwrap();
        let distance = |a: &[f64; 3], b: &[f64; 3]| a.iter().zip(b).fold(0.0, |sum: f64, (a, b)| sum.hypot(a - b));
        let are_apart =
            (0..colours.len()).all(|i| colours[..i].iter().all(|other| distance(&colours[i], other) > 50.0));
        assert!(colours.len() == 12 && are_apart, "{colours:?}");
    }
}
