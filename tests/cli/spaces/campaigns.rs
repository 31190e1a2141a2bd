//! Campaigns as laboratories run them: with runs that fail, doses over decades, typing errors and bounds on outcomes.

use super::{rows_of, unit_cube};
use crate::{Desk, draw, normal};

/// Runs `rounds` of five on `runs.csv`, and returns each row's inputs, and each round's notes. `results` gives the cells
/// that follow the inputs.
fn campaign(
    desk: &Desk,
    flags: &str,
    rounds: usize,
    results: impl Fn(&[f64]) -> String,
) -> (Vec<Vec<f64>>, Vec<String>) {
    let mut rows = Vec::new();
    let mut all_notes = Vec::new();
    for _ in 0..rounds {
        let (table, notes) = desk.run(&format!("suggest runs.csv --space space.toml -n 5 {flags}"));
        for (line, inputs) in table.lines().skip(1).zip(rows_of(&table)) {
            let row = format!("{},{}\n", line.trim_end_matches(','), results(&inputs));
            desk.write("runs.csv", desk.text("runs.csv") + &row);
            rows.push(inputs);
        }
        all_notes.push(notes);
    }
    (rows, all_notes)
}

fn highest(values: impl Iterator<Item = f64>) -> f64 {
    values.fold(f64::MIN, f64::max)
}

#[test]
fn picks_close_in_on_the_edge_of_the_region_where_runs_fail() {
    let desk = Desk::new();
    desk.write(
        "space.toml",
        "[columns]\ntemp = { min = 20, max = 120 }\ntime = { min = 1, max = 10 }\nph = { min = 4, max = 9 }",
    );
    desk.write("runs.csv", "temp,time,ph,y\n");
    let y = |row: &[f64]| (row[0] <= 85.0).then(|| 0.8 * row[0] + 2.0 * row[1] - 3.0 * (row[2] - 6.5).powi(2));
    let (rows, notes) = campaign(&desk, "--maximize y", 8, |row| y(row).map_or("failed".into(), |it| it.to_string()));
    let late_failures = rows[20..].iter().filter(|row| y(row).is_none()).count();
    assert!(late_failures <= 5 && highest(rows.iter().filter_map(|row| y(row))) >= 86.0, "{rows:?}");
    assert!(notes[7].contains("; chance 0.") && !notes.concat().contains("under way"), "{notes:?}");
}

#[test]
fn after_nothing_but_failures_the_next_rows_lie_elsewhere() {
    let desk = Desk::new();
    desk.write("space.toml", unit_cube(&["a"]));
    desk.write_table("runs.csv", "a,y", (0..6).map(|i| format!("{},failed", f64::from(5 + i) / 10.0)));
    let (table, notes) = desk.run("suggest runs.csv --space space.toml --maximize y -n 3");
    assert!(rows_of(&table).iter().all(|row| row[0] < 0.4), "{table}");
    assert!(notes.lines().last().unwrap().contains("every run has failed, 6 in all"), "{notes}");
}

#[test]
fn a_range_over_decades_is_searched_on_a_log_scale_unless_the_space_says_otherwise() {
    let desk = Desk::new();
    let space =
        |more: &str| format!("[columns]\nconc = {{ min = 0.001, max = 100{more} }}\nph = {{ min = 4, max = 9 }}");
    desk.write("runs.csv", "conc,ph,y\n");
    for linear in [", scale = 'Linear'", ", step = 0.001"] {
        desk.write("space.toml", space(linear));
        let (table, notes) = desk.run("suggest runs.csv --space space.toml -n 5");
        assert!(rows_of(&table).iter().all(|row| row[0] > 9.0) && !notes.contains("log scale"), "{table}");
    }
    desk.write("space.toml", space(""));
    let y = |row: &[f64]| {
        100.0 * (-2.0 * (row[0].log10() + 1.7).powi(2) - (row[1] - 7.0).powi(2) / 8.0).exp() + row[0].log10() + 3.0
    };
    let (rows, notes) = campaign(&desk, "--maximize y", 6, |row| y(row).to_string());
    assert!(highest(rows.iter().map(|row| y(row))) >= 95.0, "{rows:?}");
    assert!(rows.iter().all(|row| row[0].to_string().len() <= 7), "{rows:?}");
    assert!(notes[0].contains("\"conc\" spans 5 decades, so it is searched on a log scale"), "{notes:?}");
}

#[test]
fn a_campaign_first_finds_a_run_that_meets_the_bounds_and_then_the_best_such_run() {
    let desk = Desk::new();
    desk.write("space.toml", unit_cube(&["a", "b"]));
    // Only a disc of 5% of the space meets the bound.
    let haze = |row: &[f64]| (row[0] - 0.2).hypot(row[1] - 0.3);
    let results = |row: &[f64]| format!("{},{}", row[0] + row[1], haze(row));
    let start = (0..).map(|i| [draw(i, 0), draw(i, 1)]).filter(|row| haze(row) > 0.25).take(8);
    desk.write_table("runs.csv", "a,b,y,haze", start.map(|row| format!("{},{},{}", row[0], row[1], results(&row))));
    let (rows, notes) = campaign(&desk, "--maximize y --require haze<=0.125", 5, results);
    assert!(notes[0].contains("no run is known to meet the bounds yet"), "{notes:?}");
    assert!(notes[4].lines().last().unwrap().contains("the best run so far within the bounds"), "{notes:?}");
    let best = highest(rows.iter().filter(|row| haze(row) <= 0.125).map(|row| row[0] + row[1]));
    assert!(best > 0.5 + 0.125 * 2_f64.sqrt() - 0.02, "{best}");
}

#[test]
fn the_standing_says_when_a_round_is_worth_running() {
    let desk = Desk::new();
    desk.write("space.toml", unit_cube(&["a"]));
    let last_line = |doses: &[f64]| {
        desk.write_table("runs.csv", "a,y", doses.iter().map(|a| format!("{a},{:.4}", a * (1.6 - a))));
        desk.run("suggest runs.csv --space space.toml --maximize y -n 3").1.lines().last().unwrap().to_owned()
    };
    let early = last_line(&[0.0, 0.1, 0.2, 0.3, 0.4, 0.5]);
    assert!(early.contains("row 6 of the data, with 0.5500 as \"y\"; another round is likely to beat it"), "{early}");
    let late = last_line(&Vec::from_iter((0..=20).map(|i| f64::from(i) / 20.0)));
    assert!(late.contains("row 17 of the data, with 0.6400 as \"y\"; another round is unlikely to beat it"), "{late}");
}

#[test]
fn the_intervals_of_new_rows_hold_nine_results_in_ten() {
    let desk = Desk::new();
    desk.write("space.toml", unit_cube(&["a", "b"]));
    let truth = |a: f64, b: f64| 20.0 + (5.0 * a).sin() + 2.0 * b * (1.0 - b);
    let mut held = Vec::new();
    for start in (0..20).map(|set| 100 * set) {
        let row =
            |i: usize| format!("{},{},{}", draw(i, 0), draw(i, 1), truth(draw(i, 0), draw(i, 1)) + 0.2 * normal(i, 1));
        desk.write_table("runs.csv", "a,b,y", (start..start + 40).map(row));
        let (table, notes) = desk.run("suggest runs.csv --space space.toml --maximize y -n 10");
        let intervals = notes.lines().filter_map(|line| line.split_once("90% interval ")?.1.strip_suffix(')'));
        for (index, (row, interval)) in rows_of(&table).iter().zip(intervals).enumerate() {
            let ends = Vec::from_iter(interval.split(" to ").map(|end| end.parse::<f64>().unwrap()));
            held.push((ends[0]..=ends[1]).contains(&(truth(row[0], row[1]) + 0.2 * normal(start + 50 + index, 1))));
        }
    }
    let count = held.iter().filter(|&&is_held| is_held).count();
    assert!(held.len() == 200 && (168..=194).contains(&count), "{count} of {}", held.len());
}

#[test]
fn a_mistyped_result_gets_a_warning_and_a_record_is_still_the_best() {
    let desk = Desk::new();
    desk.write("space.toml", unit_cube(&["a", "b"]));
    let y = |i: usize| 2.0 + 60.0 * draw(i, 0).powi(2) + 5.0 * draw(i, 1) + 0.3 * normal(i, 1);
    let notes_with = |changed: usize, factor: f64| {
        let row =
            |i: usize| format!("{},{},{:.1}", draw(i, 0), draw(i, 1), y(i) * if i == changed { factor } else { 1.0 });
        desk.write_table("runs.csv", "a,b,y", (0..25).map(row));
        desk.run("suggest runs.csv --space space.toml --maximize y -n 2").1
    };
    assert!(!notes_with(0, 1.0).contains("warning"));
    let middling = (0..25).find(|&i| (20.0..40.0).contains(&y(i))).unwrap();
    let [too_low, record] = [0.1, 10.0].map(|factor| notes_with(middling, factor));
    let run = format!("row {} of the data", middling + 1);
    for notes in [&too_low, &record] {
        assert!(notes.matches("warning").count() == 1 && notes.contains(&format!("warning: {run} has")), "{notes}");
    }
    assert!(record.contains(&format!("the best run so far is {run}")), "{record}");
}

#[test]
fn a_level_in_another_encoding_is_named_and_not_measured_again() {
    let desk = Desk::new();
    desk.write("space.toml", "[columns]\nfat = { levels = ['crème', 'beurre'] }\nheat = { levels = [1, 2, 3] }");
    let in_windows_1252 = b"fat,heat,y\ncr\xe8me,1,3\nbeurre,1,2\nbeurre,2,4\nhuile,1,1\n";
    desk.write("runs.csv", [&in_windows_1252[..], "crème,2,5\ncrème,3,6\n".as_bytes()].concat());
    let (table, notes) = desk.run("suggest runs.csv --space space.toml --maximize y -n 3");
    assert_eq!(table, "fat,heat,y\nbeurre,3,\n");
    assert!(notes.contains("which is read as \"crème\"") && notes.contains("also has \"huile\""), "{notes}");
}

#[test]
fn no_pick_counts_on_the_noise_of_a_bounded_outcome() {
    let desk = Desk::new();
    desk.write("space.toml", unit_cube(&["a", "b"]));
    let row = |i: usize| {
        let [a, b] = [draw(i, 0), draw(i, 1)];
        format!("{a},{b},{},{}", a - (b - 0.5).powi(2), a + 0.08 * normal(i, 1))
    };
    desk.write_table("runs.csv", "a,b,y,haze", (0..80).map(row));
    let table = desk.run("suggest runs.csv --space space.toml --maximize y --require haze<=0.5 -n 6").0;
    let rows = rows_of(&table);
    assert!(rows.iter().all(|row| row[0] < 0.56) && rows.iter().any(|row| row[0] > 0.42), "{table}");
}
