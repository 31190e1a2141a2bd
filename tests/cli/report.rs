//! Reports, as a browser shows them.

use std::f64::consts::PI;

use serde_json::Value;

use crate::browser::{assert_looks_right, opened};
use crate::photos::album;
use crate::texts::{CLASSES, review};
use crate::{Desk, draw, number};

const SCRIPT: &str = "<script>document.title='ran'</script>";

fn assert_has(page: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(page.contains(part), "the report lacks {part}"));
}

/// Friedman's first function, of the first five columns. All rows past the first `labels` are unlabeled.
fn friedman(desk: &Desk, columns: usize, labels: usize) {
    let row = |i: usize| {
        let x = Vec::from_iter((0..columns).map(|column| draw(i, column)));
        let y =
            10.0 * (PI * x[0] * x[1]).sin() + 20.0 * (x[2] - 0.5).powi(2) + 10.0 * x[3] + 5.0 * x[4] + draw(i, columns)
                - 0.5;
        format!(
            "{},{}",
            Vec::from_iter(x.iter().map(f64::to_string)).join(","),
            if i < labels { y.to_string() } else { String::new() }
        )
    };
    let header = Vec::from_iter((0..columns).map(|column| format!("x{column}"))).join(",");
    desk.write_table("friedman.csv", &format!("{header},y"), (0..400).map(row));
}

#[test]
fn on_friedmans_function_the_curves_have_the_true_shapes_and_idle_columns_rank_last() {
    let desk = Desk::new();
    friedman(&desk, 10, 150);
    desk.run("train friedman.csv --target y -o run");
    let report = desk.json("report run");
    let columns = report["columns"].as_array().unwrap();
    assert!(columns.len() == 10 && columns.is_sorted_by(|a, b| number(&a["importance"]) >= number(&b["importance"])));
    for (rank, column) in columns.iter().enumerate() {
        let index: usize = column["name"].as_str().unwrap()[1..].parse().unwrap();
        assert_eq!(rank < 5, index < 5, "{column}");
        // The sine's mean over a uniform partner.
        let truth = |x: f64| match index {
            0 | 1 => 10.0 * (1.0 - (PI * x).cos()) / (PI * x),
            2 => 20.0 * (x - 0.5).powi(2),
            3 => 10.0 * x,
            4 => 5.0 * x,
            _ => 0.0,
        };
        let points = column["effect"].as_array().unwrap();
        let gaps = Vec::from_iter(points.iter().map(|it| number(&it["prediction"]) - truth(number(&it["value"]))));
        let offset = gaps.iter().sum::<f64>() / gaps.len() as f64;
        assert!(gaps.len() > 10 && gaps.iter().all(|gap| (gap - offset).abs() < 0.7), "{column}");
        assert!(points.iter().all(|it| ["lower", "prediction", "upper"].map(|key| number(&it[key])).is_sorted()));
    }
    let scores = |key: &str| {
        Vec::from_iter(report[key].as_array().unwrap().iter().map(|it| (number(&it["labels"]), number(&it["score"]))))
    };
    let curve = [scores("learning_curve"), scores("forecast")].concat();
    assert!(curve[5].0 == 300.0 && curve.is_sorted_by(|a, b| a.0 < b.0 && a.1 > b.1), "{curve:?}");

    let page = opened(&desk, "run/report.html");
    assert_has(
        &page,
        &[
            "predicts well",
            "random forest",
            "More labels should help",
            "The y dips near 0.",
            "The y rises by",
            "Least sure",
        ],
    );
    assert!(["What x0 does depends on x1", "What x1 does depends on x0"].iter().any(|pair| page.contains(pair)));
    assert_looks_right(&desk, "run/report.html");
}

#[test]
fn a_wide_table_is_screened_for_the_columns_that_matter() {
    let desk = Desk::new();
    friedman(&desk, 300, 200);
    desk.run("train friedman.csv --target y --method forest -o run");
    let leading =
        Vec::from_iter(desk.json("report run")["columns"].as_array().unwrap()[..4].iter().map(|it| it["name"].clone()));
    assert!(["x0", "x1", "x3", "x4"].iter().all(|name| leading.contains(&Value::from(*name))), "{leading:?}");
}

#[test]
fn the_verdict_has_every_warning_of_train_and_no_absolute_path() {
    let desk = Desk::new();
    let row = |i: usize| {
        let (a, kind) = (draw(i, 0), ["oak", "ash", "a very long name for a kind of elm"][i % 3]);
        let y = (10.0 + 5.0 * a + (i % 3) as f64 + 0.2 * draw(i, 1)) * if i == 7 { 10.0 } else { 1.0 };
        format!("{},{kind},2024-{:02}-15,{y}", if i == 3 { "#DIV/0!".into() } else { a.to_string() }, 1 + i % 11)
    };
    desk.write_table("wood.csv", "a,kind,day,y", (0..60).map(row));
    let output =
        desk.command("train --target y -o run").arg(desk.path("wood.csv")).assert().success().get_output().clone();
    let notes = String::from_utf8(output.stderr).unwrap().replace(&desk.path("").display().to_string(), "");
    let warnings = Vec::from_iter(notes.lines().filter_map(|line| line.strip_prefix("warning: ")));
    desk.run("report run");
    let page = opened(&desk, "run/report.html");
    assert!(warnings.len() >= 2, "{notes}");
    assert_has(&page, &warnings);
    assert_has(
        &page,
        &[">8</td>", ">left out<", "Suspect labels", "higher for a very long name for a kind of elm than for oak"],
    );
    assert!(!page.contains("Unlabeled examples"));
    assert_looks_right(&desk, "run/report.html");
}

#[test]
fn a_model_of_noise_is_not_praised() {
    let desk = Desk::new();
    desk.write_table("noise.csv", "a,b,y", (0..50).map(|i| format!("{},{},{}", draw(i, 0), draw(i, 1), draw(i, 2))));
    desk.run("train noise.csv --target y --method gp -o run");
    desk.run("report run");
    assert_has(&desk.text("run/report.html"), &["no better than guessing", "Do not rely on"]);
}

#[test]
fn a_table_report_shows_the_score_that_training_printed_and_outlives_its_data() {
    let desk = Desk::new();
    let printed = desk.run("train diabetes.csv --target progression --keep-labels 60 --method gp -o run").0;
    desk.run("report run");
    let (page, score) =
        (opened(&desk, "run/report.html"), printed.split("rmse ").nth(1).unwrap().split(" on").next().unwrap());
    assert_has(&page, &[&format!("RMSE {score}")]);
    let ranking = page.split("Which columns matter").nth(1).unwrap();
    assert!(ranking.find(">bmi</td>").unwrap() < ranking.find(">age</td>").unwrap());

    std::fs::rename(desk.path("diabetes.csv"), desk.path("moved.csv")).unwrap();
    assert!(desk.run("report run --test moved.csv -o tested.html").1.contains("without the training data"));
    let rmse = number(&desk.json("eval run moved.csv")["rmse"]);
    assert_has(&desk.text("tested.html"), &[&format!("RMSE {rmse:.2}"), "60 of these"]);
    desk.assert_fails("report run -o run/config.json", 2, &["files of a run", "another name"]);
}

#[test]
fn a_misfiled_picture_is_shown_among_the_worst_errors_and_pictures_are_on_the_map() {
    let desk = album(8, 8);
    std::fs::rename(desk.path("photos/2000.png"), desk.path("photos/across/misfiled.png")).unwrap();
    desk.run("train photos -o run");
    desk.run("report run -o out.html");
    let page = opened(&desk, "out.html");
    let misfiled = "<img alt=\"across/misfiled.png\" src=\"data:image/png;base64,iVBOR";
    assert_has(&page, &["Confusion matrix", misfiled, "Surest", "<th>Precision</th>"]);
    assert!(page.split("class=\"map\"").nth(1).unwrap().matches("<img").count() >= 3);
    assert_looks_right(&desk, "out.html");
}

#[test]
fn each_class_has_its_precision_and_recall() {
    let desk = Desk::new();
    let table = |classes: &str| {
        Vec::from_iter(
            classes.chars().enumerate().map(|(i, class)| format!("{},{class}", (i % 2) as f64 + draw(i, 0) / 9.0)),
        )
    };
    desk.write_table("train.csv", "x,y", table(&"ab".repeat(10)));
    desk.write_table("test.csv", "x,y", table("abababaa"));
    desk.run("train train.csv --target y --method forest -o run");
    desk.run("report run --test test.csv");
    assert_has(
        &desk.text("run/report.html"),
        &[">a</td><td>5</td><td>100%</td><td>80%<", ">b</td><td>3</td><td>75%</td><td>100%<"],
    );
}

#[test]
fn the_words_of_each_class_are_those_that_decide_it() {
    let desk = Desk::new();
    let row = |i: usize| {
        let (word, class) = [("refund", CLASSES[0]), ("password", CLASSES[1])][i % 2];
        format!(
            "please w{} {word} w{} now,{}",
            (9.0 * draw(i, 0)) as u8,
            (9.0 * draw(i, 1)) as u8,
            if i < 30 { class } else { "" }
        )
    };
    desk.write_table("tickets.csv", "text,label", (0..120).map(row));
    desk.run("train tickets.csv --text text --target label -o run");
    desk.run("report run");
    let page = desk.text("run/report.html");
    for (word, class) in [("refund", CLASSES[0]), ("password", CLASSES[1])] {
        assert_has(&page, &[&format!("<b>{class}</b></td><td class=\"wraps\">{word}")]);
    }
    assert_looks_right(&desk, "run/report.html");
}

#[test]
fn several_targets_show_their_trade_off() {
    let desk = Desk::new();
    let row = |i: usize| {
        format!(
            "{},{},{},{}",
            draw(i, 0),
            draw(i, 1),
            draw(i, 0) + draw(i, 1) / 3.0,
            2.0 - draw(i, 0) + draw(i, 1) / 3.0
        )
    };
    desk.write_table("mixes.csv", "a,b,strength,flow", (0..30).map(row));
    desk.run("train mixes.csv --target strength,flow --method linear -o run");
    assert_eq!(desk.json("report run")["targets"]["flow"]["columns"][0]["name"], "a");
    assert_has(
        &desk.text("run/report.html"),
        &["The trade-off of strength and flow", "the other tends to be low", "highest flow"],
    );
    assert_looks_right(&desk, "run/report.html");
}

#[test]
fn markup_in_classes_and_texts_stays_text() {
    let desk = Desk::new();
    let class = |row: usize| if row.is_multiple_of(2) || row == 1 { SCRIPT } else { "<img src=//example.invalid/a>" };
    desk.write_table(
        "reviews.csv",
        "text,label",
        (0..60).map(|row| format!("{} 1 < 2,{}", review(row, 4), class(row))),
    );
    desk.run("train reviews.csv --text text --target label --method supervised --steps 3 --folds 1 -o run");
    desk.run("report run -o out.html");
    let page = opened(&desk, "out.html");
    assert!(page.contains("&lt;script&gt;document.title='ran'&lt;/script&gt;") && !page.contains("<img"));
    assert_has(&page, &["1 &lt; 2", "held out no labels"]);
}
