//! Results that a space names as if they were inputs, and bounds on inputs.

use super::{rows_of, unit_cube};
use crate::{Desk, draw, normal};

const AMOUNTS: &str =
    "[columns]\ncement = { min = 100, max = 500 }\nslag = { min = 0, max = 300 }\nwater = { min = 120, max = 240 }\n";

fn mix(i: usize) -> [f64; 3] {
    [100.0 + 400.0 * draw(i, 0), 300.0 * draw(i, 1), 120.0 + 120.0 * draw(i, 2)].map(f64::round)
}

fn cost(mix: &[f64]) -> f64 {
    0.25 * mix[0] + 0.08 * mix[1] + 0.01 * mix[2]
}

fn strength(mix: &[f64]) -> f64 {
    25.0 * (mix[0] + 0.6 * mix[1]) / mix[2]
}

/// Sixty mixes, whose last two columns have these `names` and hold the cost and the strength.
fn write_mixes(desk: &Desk, names: &str) {
    let row = |i: usize| {
        let own @ [cement, slag, water] = mix(i);
        format!("{cement},{slag},{water},{:.1},{:.1}", cost(&own), strength(&own) + 3.0 * normal(i, 1))
    };
    desk.write_table("mixes.csv", &format!("cement,slag,water,{names}"), (0..60).map(row));
}

/// The new rows, which must leave both results blank, and the notes.
fn new_mixes(desk: &Desk, flags: &str) -> (Vec<Vec<f64>>, String) {
    let (table, notes) = desk.run(&format!("suggest mixes.csv --space space.toml -n 6 {flags}"));
    let rows = rows_of(&table);
    assert!(rows.len() == 6 && table.lines().skip(1).all(|line| line.ends_with(",,")), "{table}");
    (rows, notes)
}

#[test]
fn a_column_that_the_others_determine_is_bounded_as_an_outcome() {
    let desk = Desk::new();
    // The name gives no hint.
    write_mixes(&desk, "eur,mpa");
    for (line, flag) in [("eur = { min = 0, max = 60 }", ""), ("", "--require eur<=60")] {
        desk.write("space.toml", format!("{AMOUNTS}{line}"));
        let (rows, notes) = new_mixes(&desk, &format!("--maximize mpa {flag}"));
        assert!(rows.iter().all(|row| cost(row) <= 60.0) && rows.iter().any(|row| strength(row) > 60.0), "{rows:?}");
        assert_eq!(notes.contains("\"eur\" is left blank in new rows: it seems to be a result"), flag.is_empty());
    }
    // Without any bound, it is still not made up.
    new_mixes(&desk, "--maximize mpa");
    let line = "suggest mixes.csv --space space.toml --maximize mpa";
    desk.assert_fails(&format!("{line} --require eur<=20"), 2, &["--require \"eur<=20\"", "no nearer than 26.2"]);
    desk.write("space.toml", format!("{AMOUNTS}eur = {{ min = 30, max = 60, input = true }}"));
    let (table, notes) = desk.run(line);
    assert!(!notes.contains("warning") && rows_of(&table).iter().all(|row| (30.0..=60.0).contains(&row[3])), "{notes}");
}

#[test]
fn the_parts_of_a_sum_are_inputs_though_they_determine_each_other() {
    let desk = Desk::new();
    let row = |i: usize| {
        let [a, b] = [0, 1].map(|column| draw(i, column) / 2.0);
        format!("{a},{b},{},{}", 1.0 - a - b, a * b)
    };
    desk.write_table("runs.csv", "a,b,c,y", (0..40).map(row));
    desk.write("space.toml", unit_cube(&["a", "b", "c"]) + "[[sum]]\ncolumns = ['a', 'b', 'c']\ntotal = 1");
    let (table, notes) = desk.run("suggest runs.csv --space space.toml --maximize y -n 3");
    assert!(
        rows_of(&table).iter().all(|row| (row.iter().sum::<f64>() - 1.0).abs() < 1e-9 && row.len() == 3),
        "{table}"
    );
    assert!(!notes.contains("warning"), "{notes}");
}

#[test]
fn a_bound_on_a_measured_result_in_the_space_is_never_written_as_its_result() {
    let desk = Desk::new();
    for (name, flag) in [("Strength", ""), ("mpa", ""), ("mpa", "--target mpa")] {
        write_mixes(&desk, &format!("cost,{name}"));
        desk.write("space.toml", format!("{AMOUNTS}{name} = {{ min = 50, max = 200 }}"));
        let (rows, _) = new_mixes(&desk, &format!("--minimize cost {flag}"));
        assert!(rows.iter().all(|row| strength(row) > 40.0) && cost(&rows[0]) < 55.0, "{name} {flag}: {rows:?}");
    }
    desk.write("space.toml", format!("{AMOUNTS}mpa = 50"));
    let line = "suggest mixes.csv --space space.toml --minimize cost";
    desk.assert_fails(line, 2, &["line 5", "\"mpa\" seems to be a result", "--require"]);
}

#[test]
fn bounds_on_inputs_hold_from_the_first_round_and_an_impossible_one_is_named() {
    let desk = Desk::new();
    desk.write(
        "space.toml",
        format!("{AMOUNTS}[[sum]]\ncolumns = ['cement', 'slag']\nweights = [0.25, 0.08]\nmax = 70"),
    );
    write_mixes(&desk, "cost,strength");
    let full = desk.text("mixes.csv");
    let flags = "--maximize strength --ignore cost --require water>=0.5*cement --require 150<water<=200";
    for table in [full.lines().next().unwrap(), &full] {
        desk.write("mixes.csv", table);
        for row in new_mixes(&desk, flags).0 {
            let is_cheap = 0.25 * row[0] + 0.08 * row[1] <= 70.0 + 1e-9;
            assert!(is_cheap && row[2] >= 0.5 * row[0] && row[2] > 150.0 && row[2] <= 200.0, "{row:?}");
        }
    }
    for (bound, problem) in [
        ("water<=100", "from 120 to 240"),
        ("cement+slag>=900", "between 100 and 800, so never to 900 or more"),
        ("cement>=300", "line 8"),
        ("cement+slag>=600", "meet the other sums too"),
        ("wter<=150", "did you mean \"water\"?"),
    ] {
        let line = format!("suggest mixes.csv --space space.toml --maximize strength --ignore cost --require {bound}");
        desk.assert_fails(&line, 2, &[bound, problem]);
    }
}

#[test]
fn piped_data_is_read_for_the_bounds_and_again_for_the_round() {
    let desk = Desk::new();
    write_mixes(&desk, "cost,strength");
    desk.write("space.toml", AMOUNTS);
    let flags = "--space space.toml --maximize strength --require cost<=60 -n 2";
    let from_file = desk.run(&format!("suggest mixes.csv {flags}")).0;
    desk.command(&format!("suggest - {flags}"))
        .write_stdin(desk.read("mixes.csv"))
        .assert()
        .success()
        .stdout(from_file);
}
