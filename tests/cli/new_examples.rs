//! Groups and orders that nobody has named. The score and the intervals must hold for new groups and later rows.

use std::ops::Range;

use image::{GrayImage, Luma};
use serde_json::Value;

use crate::{Desk, draw, normal, number};

/// What `train` reports of `old.csv`, and what `eval` then finds in `new.csv`.
struct Trial {
    held_out: Value,
    new: Value,
}

impl Trial {
    fn run(desk: &Desk, flags: &str) -> Self {
        let held_out = desk.json(&format!("train old.csv --target y {flags} -o run --overwrite"))["held_out"].take();
        Self { held_out, new: desk.json("eval run new.csv") }
    }

    fn assert_is_honest(&self, split: &str, source: &str) {
        let Self { held_out, new } = self;
        assert!(held_out["split"] == split && held_out["split_by"].as_str().unwrap().contains(source), "{held_out}");
        let optimism = number(&new["rmse"]) / number(&held_out["score"]);
        assert!((0.6..1.5).contains(&optimism) && number(&new["coverage"]) >= 0.8, "{held_out} against {new}");
    }
}

fn mean(values: Vec<f64>) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The date so many days after Monday, 2024-01-01, within that year.
fn date(mut day: usize) -> String {
    for (month, days) in (1..).zip([31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]) {
        if day < days {
            return format!("2024-{month:02}-{:02}", day + 1);
        }
        day -= days;
    }
    panic!("the day is past the year")
}

/// A target that depends on `a`, and wanders from row to row.
fn drifting(row: usize) -> String {
    let level: f64 = (0..=row).map(|earlier| 1.5 * normal(earlier, 5)).sum();
    format!("{},{}", normal(row, 0), 50.0 + 5.0 * normal(row, 0) + level + normal(row, 1))
}

#[test]
fn rows_in_time_order_are_scored_by_later_blocks_with_a_date_or_without() {
    let desk = Desk::new();
    desk.write_table("old.csv", "a,y", (0..100).map(drifting));
    desk.write_table("new.csv", "a,y", (100..130).map(drifting));
    Trial::run(&desk, "").assert_is_honest("later", "the order of the file");

    // The file is in no order now, and only its dates tell.
    let dated = |row: usize| format!("{},{}", date(row), drifting(row));
    desk.write_table("old.csv", "day,a,y", (0..100).map(|row| dated(row * 37 % 100)));
    desk.write_table("new.csv", "day,a,y", (100..130).map(dated));
    Trial::run(&desk, "").assert_is_honest("later", "day");
    desk.write_table("days.csv", "day,a", [50, 101, 300].map(|day| format!("{},0", date(day))));
    let rows = desk.json("predict run days.csv");
    let stds = [0, 1, 2].map(|row| number(&rows[row]["std"]));
    assert!(1.3 * stds[0] < stds[1] && 1.5 * stds[1] < stds[2] && rows[2]["status"] == "ok", "{rows}");

    let printed = desk.run("train old.csv --target y --method linear -o linear").0;
    assert!(printed.contains("Later blocks were held out (by column \"day\")"), "{printed}");
    assert_eq!(Trial::run(&desk, "--method linear --order none").held_out["split"], "random");
    assert_eq!(Trial::run(&desk, "--method linear --split random").held_out["other_splits"][0]["split"], "later");
}

#[test]
fn the_hour_and_the_weekday_are_learned_from_a_date_and_being_later_is_no_caution() {
    let desk = Desk::new();
    let row = |i: usize| {
        let (day, hour) = (i, (24.0 * draw(i, 0)) as usize);
        let y = 10.0 * f64::from(day % 7 >= 5) + 5.0 * (hour as f64 / 24.0 * std::f64::consts::TAU).sin();
        format!("{} {hour:02}:00,{}", date(day), y + 0.5 * normal(i, 1))
    };
    desk.write_table("old.csv", "time,y", (0..100).map(row));
    desk.write_table("new.csv", "time,y", (100..300).map(row));
    let Trial { held_out, new } = Trial::run(&desk, "");
    assert!(held_out["split"] == "random" && number(&new["rmse"]) < 1.0, "{held_out} against {new}");
    let (rows, warnings) = desk.run("predict run new.csv --quiet");
    assert!(warnings.is_empty() && rows.lines().skip(1).all(|row| row.ends_with(",ok")), "{warnings}");
    assert!(number(&Trial::run(&desk, "--no-calendar --method linear").new["rmse"]) > 4.0);
}

/// Eight visits of each of these patients, whose own levels nothing explains.
fn visits(patients: Range<usize>) -> impl Iterator<Item = String> {
    (8 * patients.start..8 * patients.end).map(|row| {
        let (patient, dose) = (row / 8, normal(row, 0));
        let (age, bmi) = (30 + (55.0 * draw(patient, 20)) as usize, 20.0 + 12.0 * draw(patient, 21));
        format!("{},{age},{bmi:.1},{dose},{}", 1001 + patient, 10.0 * normal(patient, 8) + 2.0 * dose + normal(row, 1))
    })
}

#[test]
fn patients_are_held_out_whole_and_only_a_known_one_gets_a_narrow_interval() {
    let desk = Desk::new();
    for (name, patients) in [("old.csv", 0..20), ("new.csv", 100..160)] {
        desk.write_table(name, "patient_id,age,bmi,dose,y", visits(patients));
    }
    Trial::run(&desk, "").assert_is_honest("group", "patient_id");
    let [known, new] = ["run old.csv", "run new.csv"].map(|line| mean(desk.predicted(line, "std")));
    assert!(4.0 * known < new, "{known} against {new}");

    Trial::run(&desk, "--ignore patient_id --method forest").assert_is_honest("group", "bmi");
    assert_eq!(Trial::run(&desk, "--method forest --group none --order none").held_out["split"], "random");
}

#[test]
fn rows_that_differ_only_in_the_number_of_their_replicate_are_held_out_together() {
    let desk = Desk::new();
    for (name, cells) in [("k", ["1", "2", "3"]), ("Tech. rep", ["x", "y", "z"])] {
        let row = |i: usize| {
            let y = normal(i / 3, 0) + normal(i / 3, 1) + 0.1 * normal(i, 2);
            format!("{},{},{y}", normal(i / 3, 0), cells[i % 3])
        };
        desk.write_table("old.csv", &format!("a,{name},y"), (0..90).map(row));
        desk.write_table("new.csv", &format!("a,{name},y"), (300..600).map(row));
        Trial::run(&desk, "--method gp").assert_is_honest("group", name);
    }
}

#[test]
fn the_leading_split_is_the_one_that_matches_the_unlabeled_rows() {
    let desk = Desk::new();
    let unlabeled = |row: String| row[..=row.rfind(',').unwrap()].to_owned();
    let of_known = visits(0..20).enumerate().map(|(i, row)| if i % 8 < 5 { row } else { unlabeled(row) });
    desk.write_table("known.csv", "patient_id,age,bmi,dose,y", of_known);
    desk.write_table("others.csv", "patient_id,age,bmi,dose,y", visits(0..20).chain(visits(20..30).map(unlabeled)));
    for (file, [leading, other]) in [("known", ["random", "group"]), ("others", ["group", "random"])] {
        let held_out = &desk.json(&format!("train {file}.csv --target y --method forest -o {file}"))["held_out"];
        assert!(held_out["split"] == leading && held_out["other_splits"][0]["split"] == other, "{held_out}");
    }
}

#[test]
fn plots_that_only_their_coordinates_put_in_one_field_are_held_out_together() {
    let desk = Desk::new();
    let plot = |field: usize, row: usize| {
        let [lat, lon] = [0, 1].map(|axis| 45.0 + 2.0 * draw(field, 30 + axis) + 0.003 * normal(row, 2 + axis));
        format!("{lat},{lon},{},{}", normal(row, 0), 6.0 * normal(row, 0) + 8.0 * normal(field, 8) + normal(row, 1))
    };
    desk.write_table("old.csv", "lat,lon,a,y", (0..96).map(|row| plot(row % 16, row)));
    desk.write_table("new.csv", "lat,lon,a,y", (100..300).map(|row| plot(row / 2, row)));
    Trial::run(&desk, "").assert_is_honest("group", "lat");
}

#[test]
fn frames_of_one_clip_are_held_out_together() {
    let desk = Desk::new();
    for (clip, frame) in (0..24).flat_map(|clip| (0..5).map(move |frame| (clip, frame))) {
        let scene = |x: usize, y: usize| (250.0 * draw(clip, x / 5 * 9 + y / 5)) as u8;
        let picture = GrayImage::from_fn(20, 20, |x, y| Luma([scene(x as usize + frame, y as usize)]));
        let name = format!("frames/{}/clip{clip:02}_frame{frame:03}.png", ["calm", "busy"][clip % 2]);
        desk.write(&name, "");
        picture.save(desk.path(&name)).unwrap();
    }
    let held_out = &desk.json("train frames -o run")["held_out"];
    assert!(held_out["split"] == "group" && number(&held_out["score"]) < 0.72, "{held_out}");
    assert!(number(&held_out["other_splits"][0]["score"]) > 0.8, "{held_out}");
}

#[test]
fn texts_of_one_author_are_held_out_together() {
    let desk = Desk::new();
    let row = |i: usize| {
        let word = |place: usize| format!("w{}", (1e3 * draw(i % 24, (3.0 * draw(i, place)) as usize)) as u32);
        format!(
            "user{},{} and {} or {} n{},{}",
            i % 24,
            word(0),
            word(1),
            word(2),
            (1e3 * draw(i, 9)) as u32,
            ["no", "yes"][i % 2]
        )
    };
    desk.write_table("posts.csv", "author,text,y", (0..120).map(row));
    let held_out = &desk.json("train posts.csv --text text --target y -o run")["held_out"];
    assert!(held_out["split_by"] == "column \"author\"" && number(&held_out["score"]) < 0.75, "{held_out}");
}

#[test]
fn a_serial_number_is_no_input_but_a_year_and_a_trend_that_later_rows_bear_out_are() {
    let desk = Desk::new();
    let sample = |i: usize, class: usize| {
        format!("{},{},{}", 1001 + i, class as f64 + 0.7 * normal(i, 0), ["healthy", "sick"][class])
    };
    desk.write_table("old.csv", "sample,a,y", (0..60).map(|i| sample(i, i / 30)));
    desk.write_table("new.csv", "sample,a,y", (60..260).map(|i| sample(i, i % 2)));
    let Trial { held_out, new } = Trial::run(&desk, "");
    let accuracy = number(&new["accuracy"]);
    assert!(accuracy > 0.68 && (number(&held_out["score"]) - accuracy).abs() < 0.12, "{held_out} against {new}");

    for name in ["year", "cycle"] {
        let row = |i: usize| format!("{},{},{}", 1950 + i, normal(i, 0), i as f64 + normal(i, 0) + normal(i, 1));
        desk.write_table("old.csv", &format!("{name},a,y"), (0..60).map(row));
        desk.write_table("new.csv", &format!("{name},a,y"), (60..70).map(row));
        assert!(number(&Trial::run(&desk, "--method linear").new["rmse"]) < 3.0, "{name}");
    }
}

#[test]
fn rows_that_are_shuffled_or_sorted_by_their_target_or_an_input_raise_no_alarm() {
    let desk = Desk::new();
    for seed in 0..4 {
        let row = |i: usize| {
            let [a, b, noise] = [0, 1, 2].map(|column| normal(1000 * seed + i, column));
            [a, (i * 7 % 5) as f64, b, 3.0 * a + b * b + noise]
        };
        for sorted_by in [None, Some(0), Some(3)] {
            let mut rows = Vec::from_iter((0..80).map(row));
            sorted_by.inspect(|&column| rows.sort_by(|a, b| a[column].total_cmp(&b[column])));
            desk.write_table("old.csv", "a,kind,b,y", rows.iter().map(|row| row.map(|it| it.to_string()).join(",")));
            let held_out = &desk.json("train old.csv --target y --method linear -o run --overwrite")["held_out"];
            assert!(held_out["split"] == "random" && held_out["other_splits"].is_null(), "{sorted_by:?}: {held_out}");
        }
    }
    desk.assert_fails("train old.csv --target y --split group -o other", 2, &["none were found", "--group"]);
    desk.assert_fails("train old.csv --target y --order when -o other", 2, &["when"]);
}
