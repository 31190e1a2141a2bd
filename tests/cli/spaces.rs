//! `suggest --space`: new rows, which are filled in and appended to the data.

mod campaigns;
mod results;

use std::collections::HashSet;

use crate::{Desk, draw, number};

const BREAD: &str = r#"
[columns]
flour = { min = 40, max = 70 }
water = { min = 25, max = 55, step = 0.5 }
salt = 2
"oven heat" = { min = 180, max = 260, step = 10 }
yeast = { levels = ["dry", "fresh", "sour"] }

[[sum]]
columns = ["flour", "water", "salt"]
total = 100
"#;

/// A space in which each of the columns ranges from 0 to 1.
fn unit_cube(names: &[&str]) -> String {
    names.iter().fold("[columns]\n".into(), |space, name| format!("{space}{name} = {{ min = 0, max = 1 }}\n"))
}

/// The numbers of each new row, without its blank results.
fn rows_of(table: &str) -> Vec<Vec<f64>> {
    let numbers = |line: &str| line.trim_end_matches(',').split(',').map(|cell| cell.parse().unwrap()).collect();
    table.lines().skip(1).map(numbers).collect()
}

#[test]
fn rounds_from_a_bare_header_keep_to_the_space_and_close_in_on_the_best() {
    let desk = Desk::new();
    desk.write("bread.toml", BREAD);
    desk.write("bakes.csv", "bake,flour,water,salt,oven heat,yeast,rise\n");
    let (mut rows, mut best) = (HashSet::new(), f64::MIN);
    for round in 0..4 {
        let (table, notes) = desk.run("suggest bakes.csv --space bread.toml --id bake --maximize rise -n 6");
        assert!(
            table.starts_with("bake,flour,water,salt,oven heat,yeast,rise\n")
                && notes.contains("should give") == (round > 0)
        );
        assert!(!notes.contains("warning"), "{notes}");
        for row in table.lines().skip(1) {
            let cells = Vec::from_iter(row.split(','));
            let [bake, flour, water, salt, heat] = [0, 1, 2, 3, 4].map(|i| cells[i].parse::<f64>().unwrap());
            assert!(
                (40.0..=70.0).contains(&flour) && (25.0..=55.0).contains(&water) && (180.0..=260.0).contains(&heat),
                "{row}"
            );
            assert_eq!([flour + water + salt, water % 0.5, salt, heat % 10.0], [100.0, 0.0, 2.0, 0.0], "{row}");
            assert!(rows.insert(cells[1..].join(",")) && bake == rows.len() as f64 && cells[6].is_empty(), "{row}");
            let rise =
                9.0 - ((water - 41.0) / 10.0).powi(2) - ((heat - 230.0) / 40.0).powi(2) + f64::from(cells[5] == "sour");
            best = best.max(rise);
            desk.write("bakes.csv", format!("{}{row}{rise}\n", desk.text("bakes.csv")));
        }
    }
    assert!(rows.len() == 24 && best > 9.97, "{best}");
    assert_eq!(desk.json("train bakes.csv --target rise --id bake --method linear -o run")["labeled"], 24);
}

#[test]
fn a_first_design_has_a_row_in_every_slice_and_no_two_close_together() {
    let desk = Desk::new();
    desk.write("square.toml", "[columns]\na = { min = 0, max = 1 }\nb = { min = 0, max = 1 }");
    desk.write("runs.csv", "a,b,y\n");
    let design = desk.json("suggest runs.csv --space square.toml -n 16");
    let points = Vec::from_iter(design.as_array().unwrap().iter().map(|row| [number(&row["a"]), number(&row["b"])]));
    for axis in 0..2 {
        assert_eq!(HashSet::<u8>::from_iter(points.iter().map(|point| (16.0 * point[axis]) as u8)).len(), 16);
    }
    // Sixteen random points have a pair within about 0.05.
    assert!(
        (0..16).all(|i| (0..i).all(|j| (points[i][0] - points[j][0]).hypot(points[i][1] - points[j][1]) > 0.19)),
        "{points:?}"
    );
}

#[test]
fn new_rows_are_written_as_the_table_writes_its_own() {
    let desk = Desk::new();
    desk.write("runs.csv", "Run;Lab;Temp;Stirred;Sign;Day;Note;Yield\nR-008;Ulm;-1,5 °C;yes;+;2024-01-05;odd;3,5\nR-009;Ulm;2,25 °C;no;-;2024-01-09;;4\n");
    desk.write("space.toml", "\u{feff}[columns]\r\ntemp = -1.125\r\nstirred = true\r\nsign = { value = '-' }\r\n");
    let (table, notes) = desk.run("suggest runs.csv --space space.toml --maximize yield -n 2");
    assert_eq!(table, "Run;Lab;Temp;Stirred;Sign;Day;Note;Yield\nR-010;Ulm;-1,1250 °C;yes;-;;;\n");
    assert!(notes.contains("has only 1 row"), "{notes}");
    desk.write("runs.csv", desk.text("runs.csv") + table.lines().nth(1).unwrap());
    desk.assert_fails("suggest runs.csv --space space.toml --maximize yield", 2, &["in the data already"]);
}

#[test]
fn several_goals_spread_over_their_trade_off_and_an_unnamed_input_is_named_in_a_warning() {
    let desk = Desk::new();
    let row = |i: usize| {
        format!("{},{},{},{}", draw(i, 0), draw(i, 1), draw(i, 0), draw(i, 0).powi(2) + (draw(i, 1) - 0.5).powi(2))
    };
    desk.write_table("runs.csv", "a,b,strength,cost", (0..20).map(row));
    desk.write("space.toml", "[columns]\na = { min = 0, max = 1 }");
    let line = "suggest runs.csv --space space.toml --maximize strength --minimize cost -n 5";
    assert!(desk.run(line).1.contains("does not name \"b\""));
    let design = desk.json(line);
    let column = |name: &str| Vec::from_iter(design.as_array().unwrap().iter().map(|row| number(&row[name])));
    assert!(column("b").iter().all(|b| (b - 0.5).abs() < 0.25), "{design}");
    assert!(column("a").iter().any(|&a| a < 0.35) && column("a").iter().any(|&a| a > 0.75), "{design}");
}

#[test]
fn a_misspelled_or_impossible_space_names_its_line_and_no_input_is_replaced() {
    let desk = Desk::new();
    desk.write("bakes.csv", "flour,water,salt,oven heat,yeast,rise\n");
    let line = "suggest bakes.csv --space bread.toml --maximize rise";
    for (right, wrong, words) in
        [("yeast =", "yeest =", ["line 7", "did you mean \"yeast\""]), ("100", "10", ["line 11", "never to 10"])]
    {
        desk.write("bread.toml", BREAD.replace(right, wrong));
        desk.assert_fails(line, 2, &words);
    }
    desk.write("bread.toml", BREAD);
    ["bread.toml", "bakes.csv"]
        .iter()
        .for_each(|file| desk.assert_fails(&format!("{line} -o {file} --overwrite"), 2, &["is an input"]));
}
