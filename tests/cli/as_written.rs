//! What a user wrote comes back as it was written.

use std::collections::BTreeSet;

use crate::Desk;

/// The different cells in a column of CSV.
fn cells(table: &str, column: &str) -> BTreeSet<String> {
    let mut lines = table.lines().map(|line| Vec::from_iter(line.split(',')));
    let column = lines.next().unwrap().iter().position(|&name| name == column).unwrap();
    lines.map(|row| row[column].to_owned()).collect()
}

#[test]
fn classes_and_numbers_keep_their_zeros() {
    let desk = Desk::new();
    let codes = ["250.00", "250.10", "401.90"];
    desk.write_table(
        "codes.csv",
        "x,code",
        (0..30).map(|i| format!("{},{}", (i % 3) as f64 + (i * 7 % 10) as f64 / 20.0, codes[i % 3])),
    );
    desk.run("train codes.csv --target code --task classification --method linear -o run");
    assert_eq!(cells(&desk.run("predict run codes.csv").0, "prediction"), codes.map(String::from).into());
    desk.run("train codes.csv --target code --task regression --method linear -o numbers");
    assert_eq!(cells(&desk.run("audit numbers -n 30").0, "label"), codes.map(String::from).into());
}

#[test]
fn suggested_rows_have_the_cells_of_the_data() {
    let desk = Desk::new();
    let inputs = |i: usize| {
        let (start, at) = (6 + i * 5 % 14, 6 + i * 3 % 14);
        format!("{start:02}:30,2024-03-0{} {at:02}:15,{},{}.50", 1 + i % 8, ["007", "012", "030"][i % 3], i * 7 % 11)
    };
    let label = |i: usize| if i < 20 { (i * 7 % 11 + i % 4).to_string() } else { String::new() };
    desk.write_table("shifts.csv", "start,at,code,x,y", (0..30).map(|i| format!("{},{}", inputs(i), label(i))));
    let (picks, _) = desk.run("suggest shifts.csv --maximize y -n 4");
    assert_eq!(picks.lines().count(), 5);
    for pick in picks.lines().skip(1) {
        assert!(pick.contains(&inputs(pick.split(',').next().unwrap().parse::<usize>().unwrap() - 1)), "{picks}");
    }
}

#[test]
fn the_levels_of_a_space_are_written_and_recognised_again() {
    let desk = Desk::new();
    let temperatures = "temp = { levels = [20, 25, 30, 35] }";
    for (levels, [high, low]) in [(r#""+N", "-N""#, ["'+N", "'-N"]), (r#""10:20", "20:10""#, ["10:20", "20:10"])] {
        desk.write("space.toml", format!("[columns]\nfeed = {{ levels = [{levels}] }}\n{temperatures}\n"));
        let measured =
            [(low, 35, 1.0), (high, 35, 10.1), (high, 25, 10.2), (low, 25, 1.3), (high, 20, 10.4), (low, 30, 1.5)];
        desk.write_table(
            "runs.csv",
            "feed,temp,y",
            measured.map(|(feed, temperature, y)| format!("{feed},{temperature},{y}")),
        );
        let (rows, _) = desk.run("suggest runs.csv --space space.toml --maximize y -n 6");
        assert_eq!(rows, format!("feed,temp,y\n{high},30,\n{low},20,\n"));
    }
    desk.write("space.toml", format!("[columns]\ngene = {{ levels = [\"AA\", \"Aa\", \"aa\"] }}\n{temperatures}\n"));
    desk.write("empty.csv", "gene,temp,y\n");
    let (rows, _) = desk.run("suggest empty.csv --space space.toml --maximize y -n 12");
    assert_eq!((cells(&rows, "gene"), rows.lines().count()), (["AA", "Aa", "aa"].map(String::from).into(), 13));
}
