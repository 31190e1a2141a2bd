//! `scant audit` puts wrong labels first.

use crate::{Desk, draw, number};

fn listed(desk: &Desk, line: &str) -> Vec<(usize, serde_json::Value)> {
    let id_and_guess =
        |row: &serde_json::Value| (row["id"].as_str().unwrap().parse().unwrap(), row["suggested"].clone());
    let mut rows = Vec::from_iter(desk.json(line).as_array().unwrap().iter().map(id_and_guess));
    rows.sort_by_key(|(id, _)| *id);
    rows
}

#[test]
fn slipped_decimal_points_come_first_with_the_right_values() {
    let desk = Desk::new();
    let truth = |i: usize| 5.0 + 30.0 * draw(i, 0) + 10.0 * draw(i, 1);
    let factor = |i: usize| [(4, 10.0), (20, 10.0), (33, 0.1)].iter().find(|it| it.0 == i).map_or(1.0, |it| it.1);
    let row = |i: usize| format!("{},{},{}", draw(i, 0), draw(i, 1), factor(i) * (truth(i) + draw(i, 2) - 0.5));
    desk.write_table("train.csv", "a,b,y", (1..=60).map(row));
    desk.run("train train.csv --target y --method gp -o run");
    let rows = listed(&desk, "audit run -n 3");
    assert_eq!(Vec::from_iter(rows.iter().map(|it| it.0)), [4, 20, 33]);
    assert!(rows.iter().all(|(id, guess)| (number(guess) - truth(*id)).abs() < 1.5), "{rows:?}");

    desk.run("audit run -o suspects.csv");
    assert!(desk.text("suspects.csv").starts_with("id,label,suggested,score,fingerprint\n"));
    desk.assert_fails("audit run -o suspects.csv", 2, &["suspects.csv", "--overwrite"]);
    std::fs::remove_file(desk.path("train.csv")).unwrap();
    desk.assert_fails("audit run", 2, &["train.csv", "cannot read"]);
}

#[test]
fn flipped_classes_of_rows_and_texts_come_first() {
    let desk = Desk::new();
    let words = [["broken", "slow", "awful", "flimsy"], ["great", "lovely", "fast", "solid"]];
    let row = |i: usize| {
        let text = Vec::from_iter((0..6).map(|k| words[i % 2][(4.0 * draw(i, k)) as usize])).join(" ");
        let class = ["bad", "good"][(i + usize::from(i == 7 || i == 30)) % 2];
        format!("{},{},{text},{class}", (i % 2) as f64 + 0.6 * draw(i, 8), draw(i, 9))
    };
    desk.write_table("train.csv", "a,b,text,mood", (1..=60).map(row));
    for roles in ["--ignore text", "--text text"] {
        desk.run(&format!("train train.csv --target mood {roles} -o run --overwrite"));
        assert_eq!(listed(&desk, "audit run -n 2"), [(7, "good".into()), (30, "bad".into())], "{roles}");
    }
}
