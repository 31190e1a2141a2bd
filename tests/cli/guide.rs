//! The commands of `docs/guide.md`, in order.

use crate::Desk;
use crate::suggest::fill_in;

#[test]
fn the_guide_runs_as_written() {
    let desk = Desk::new();
    let lines = Vec::from_iter(desk.text("diabetes.csv").lines().map(String::from));
    let (inputs, truths): (Vec<_>, Vec<_>) = lines.iter().map(|line| line.rsplit_once(',').unwrap()).unzip();
    let patients = |rows: std::ops::Range<usize>| rows.map(|row| format!("P{row},{}", inputs[row]));
    desk.write_table("patients.csv", &format!("patient,{}", inputs[0]), patients(1..301));
    desk.write_table("new.csv", &format!("patient,{}", inputs[0]), patients(401..443));
    desk.write_table(
        "test.csv",
        &format!("patient,{},label", inputs[0]),
        (301..401).map(|row| format!("P{row},{}", lines[row])),
    );

    let guide = include_str!("../../docs/guide.md");
    let commands = Vec::from_iter(guide.lines().filter_map(|line| line.strip_prefix("scant ")));
    for command in &commands {
        let command = command.split('#').next().unwrap().trim();
        desk.run(command);
        if command.starts_with("suggest") {
            fill_in(&desk, command.rsplit(' ').next().unwrap(), |id| truths[id[1..].parse::<usize>().unwrap()].into());
        }
    }
    assert!(
        commands.len() >= 10 && desk.text("predictions.csv").lines().count() == 43 && desk.path("report.html").exists()
    );
}
