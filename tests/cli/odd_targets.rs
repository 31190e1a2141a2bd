//! Targets as people have them: with marks for "no label", true extremes, bounds, limits, codes, and classes that were
//! labeled in other shares than they occur in.

use serde_json::{Value, json};

use crate::{Desk, draw, normal, number};

/// Noise of 1 around a plane that runs from about 15 to 75.
fn plane(row: usize) -> f64 {
    15.0 + 40.0 * draw(row, 20) + 20.0 * draw(row, 21) + normal(row, 0)
}

impl Desk {
    /// The inputs of [`plane`], and a target `y`.
    fn write_labels(&self, name: &str, rows: std::ops::Range<usize>, label: impl Fn(usize) -> String) {
        self.write_table(name, "a,b,y", rows.map(|row| format!("{},{},{}", draw(row, 20), draw(row, 21), label(row))));
    }

    /// How many labels `train` finds, and which classes.
    fn labels_found(&self, flags: &str) -> (Value, Vec<String>) {
        let trained = self.json(&format!("train old.csv --target y --method linear {flags} -o run --overwrite"));
        let model = scant::model::Model::load(&self.path("run/model.safetensors")).unwrap();
        (trained["labeled"].clone(), model.schema().classes.clone().unwrap_or_default())
    }
}

#[test]
fn marks_for_no_label_leave_their_rows_unlabeled() {
    let desk = Desk::new();
    for mark in ["NA", "?", "NULL", "#N/A", "nan", "unlabeled", "-", "TBD"] {
        desk.write_labels("old.csv", 0..90, |row| if row < 30 { ["ash", "elm"][row % 2] } else { mark }.into());
        assert_eq!(desk.labels_found(""), (json!(30), vec!["ash".into(), "elm".into()]), "{mark}");
    }
    assert!(desk.run("check old.csv --target y").1.contains("\"TBD\" is taken for \"no label\", in 60 rows"));
    assert_eq!(desk.labels_found("--labels-as-written").0, 90);
    for mark in ["-9999", "PENDING", "-1", "NA"] {
        desk.write_labels("old.csv", 0..90, |row| if row < 30 { plane(row).to_string() } else { mark.into() });
        assert_eq!(desk.labels_found(""), (json!(30), vec![]), "{mark}");
        assert_eq!(desk.json("eval run old.csv")["n"], 30, "{mark}");
    }
    for classes in [2, 3] {
        desk.write_labels("old.csv", 0..90, |row| if row < 30 { (row % classes).to_string() } else { "-1".into() });
        let (labels, found) = desk.labels_found("--task classification");
        assert!(labels == 30 && found.len() == classes, "{found:?}");
    }
}

#[test]
fn what_only_looks_like_a_mark_stays_a_class() {
    let desk = Desk::new();
    for classes in [&["EU", "NA", "NA"][..], &["-1", "-1", "1"], &["-1", "0", "1"], &["+", "-"], &["done", "pending"]] {
        desk.write_labels("old.csv", 0..60, |row| classes[row % classes.len()].into());
        let (labels, found) = desk.labels_found("--task classification");
        assert!(labels == 60 && classes.iter().all(|&class| found.contains(&class.into())), "{found:?}");
    }
}

#[test]
fn samples_that_really_fail_are_scored_and_the_intervals_allow_for_them() {
    let desk = Desk::new();
    let label = |row: usize| if row % 7 == 3 { 3.0 * draw(row, 22) } else { plane(row) }.to_string();
    desk.write_labels("old.csv", 0..84, label);
    desk.write_labels("new.csv", 100..520, label);
    let (trained, new) = (desk.json("train old.csv --target y -o run"), desk.json("eval run new.csv"));
    let optimism = number(&new["rmse"]) / number(&trained["held_out"]["score"]);
    assert!(trained["left_out"] == json!([]) && (0.75..1.33).contains(&optimism), "{trained} against {new}");
    assert!(number(&new["coverage"]) >= 0.85, "{new}");
}

#[test]
fn a_holiday_a_narrow_peak_and_a_heavy_tail_are_no_typing_errors() {
    let desk = Desk::new();
    let labels: [&dyn Fn(usize) -> f64; 3] = [
        &|row| plane(row) * if row % 30 == 9 { 0.35 } else { 1.0 },
        &|row| if row == 9 { 92.6 } else { 5.0 + 0.3 * normal(row, 0) },
        // The quantiles of a Pareto distribution of shape 1.2.
        &|row| 100.0 * (((row * 37 % 90) as f64 + 0.5) / 90.0).powf(-1.0 / 1.2),
    ];
    for label in labels {
        desk.write_labels("old.csv", 0..90, |row| label(row).to_string());
        assert_eq!(desk.json("train old.csv --target y --method gp -o run --overwrite")["left_out"], json!([]));
    }
}

#[test]
fn where_a_slip_is_left_out_the_score_with_it_is_given_too() {
    let desk = Desk::new();
    desk.write_labels("old.csv", 0..64, |row| (plane(row) * if row == 9 { 10.0 } else { 1.0 }).to_string());
    let held_out = &desk.json("train old.csv --target y --method gp -o run")["held_out"];
    let [without, with] = ["score", "score_with_left_out"].map(|key| number(&held_out[key]));
    assert!(without < 1.5 && (with / (9.0 * plane(9) / 8.0) - 1.0).abs() < 0.05, "{held_out}");
}

fn extremes(desk: &Desk, line: &str) -> [f64; 2] {
    let [lower, upper] = ["lower", "upper"].map(|end| desk.predicted(line, end).into_iter());
    [lower.fold(f64::MAX, f64::min), upper.fold(f64::MIN, f64::max)]
}

#[test]
fn yields_that_crowd_a_bound_stay_within_0_to_100_and_lose_nothing_against_the_linear_scale() {
    let desk = Desk::new();
    let label = |row: usize| {
        let share = 100.0 / (1.0 + (9.0 - 11.0 * draw(row, 20) - 2.0 * draw(row, 21) - normal(row, 0)).exp());
        format!("{:.2}", if share > 0.5 { share } else { 0.0 })
    };
    desk.write_labels("old.csv", 0..80, label);
    desk.write_labels("new.csv", 100..500, label);
    let scores = ["auto", "linear"].map(|scale| {
        desk.run(&format!("train old.csv --target y --scale {scale} -o {scale}"));
        desk.json(&format!("eval {scale} new.csv"))
    });
    assert_eq!(extremes(&desk, "auto new.csv"), [0.0, 100.0]);
    let ratios = ["rmse", "width"].map(|key| number(&scores[0][key]) / number(&scores[1][key]));
    assert!(ratios.iter().all(|&it| it < 1.1) && number(&scores[0]["coverage"]) >= 0.82, "{scores:?}");
}

#[test]
fn a_range_is_known_by_a_percent_sign_or_stated_and_never_guessed_from_where_labels_lie() {
    let desk = Desk::new();
    desk.write("far.csv", "a,b\n1.3,1.3\n-0.3,-0.3\n");
    let most = |unit: &str, flags: &str| {
        desk.write_labels("old.csv", 0..60, |row| format!("{}{unit}", 20.0 + plane(row)));
        desk.run(&format!("train old.csv --target y --method linear {flags} -o run --overwrite"));
        extremes(&desk, "run far.csv")[1]
    };
    assert!(most("", "") > 105.0 && most("%", "--range none") > 105.0);
    assert_eq!([most("%", ""), most("", "--range 30,103")], [100.0, 103.0]);
    assert_eq!(extremes(&desk, "run far.csv")[0], 30.0);
    desk.assert_fails("train old.csv --target y --range 0,50 -o other", 2, &["outside --range"]);
}

#[test]
fn limits_are_learned_and_scored_as_limits() {
    let desk = Desk::new();
    desk.write_labels("new.csv", 100..400, |row| plane(row).to_string());
    let labels: [&dyn Fn(f64) -> String; 2] = [&|y| if y > 50.0 { ">50".into() } else { y.to_string() }, &|y| {
        if y < 35.0 { "n.d.".into() } else { y.to_string() }
    }];
    for label in labels {
        desk.write_labels("old.csv", 0..80, |row| label(plane(row)));
        let trained = desk.json("train old.csv --target y -o run --overwrite");
        let (new, score) = (desk.json("eval run new.csv"), number(&trained["held_out"]["score"]));
        assert!(trained["labeled"] == 80 && (0.8..1.4).contains(&score), "{trained}");
        assert!(number(&new["rmse"]) < 1.6 && number(&new["coverage"]) >= 0.82, "{new}");
        assert!(number(&desk.json("eval run old.csv")["rmse"]) < 1.2);
        desk.write("corners.csv", "a,b\n0.9,0.9\n0.1,0.1\n");
        let [lower, upper] = ["lower", "upper"].map(|end| desk.predicted("run corners.csv", end));
        assert!((lower[0]..upper[0]).contains(&69.0) && (lower[1]..upper[1]).contains(&21.0), "{lower:?} {upper:?}");
    }
}

#[test]
fn a_rare_class_that_was_labeled_as_often_as_the_common_one_is_predicted_as_rare() {
    let desk = Desk::new();
    let row = |i: usize, is_faulty: bool, is_labeled: bool| {
        let cells = [0, 1, 2].map(|column| (1.1 * f64::from(is_faulty) + normal(i, column)).to_string());
        format!("{},{}", cells.join(","), if is_labeled { ["sound", "faulty"][usize::from(is_faulty)] } else { "" })
    };
    let labels = || (0..50).map(|i| row(i, i % 2 == 0, true));
    desk.write_table("old.csv", "a,b,c,y", labels().chain((100..700).map(|i| row(i, i % 20 == 0, false))));
    desk.write_table("even.csv", "a,b,c,y", labels().chain((100..700).map(|i| row(i, i % 2 == 0, false))));
    desk.write_table("new.csv", "a,b,c,y", (1000..2000).map(|i| row(i, i % 20 == 0, true)));
    let outcome = |data: &str| {
        let trained = desk.json(&format!("train {data} --target y -o run --overwrite"));
        let called = desk.run("predict run new.csv").0.matches(",faulty,").count();
        (trained["held_out"]["class_shares"].is_null(), called, number(&desk.json("eval run new.csv")["nll"]))
    };
    let (_, called_before, loss_before) = outcome("old.csv --class-shares labels");
    for data in ["old.csv", "even.csv --class-shares faulty=0.05"] {
        let (is_unmoved, called, loss) = outcome(data);
        assert!(!is_unmoved && (1..called_before / 2).contains(&called) && loss < 0.7 * loss_before, "{called} {loss}");
    }
    assert!(outcome("even.csv").0);
    desk.assert_fails("train old.csv --target y --class-shares broken=0.1 -o other", 2, &["broken"]);
}

#[test]
fn whole_numbers_are_classes_where_their_order_means_nothing() {
    let desk = Desk::new();
    let task = |centres: [[f64; 2]; 3]| {
        let row =
            |i: usize| format!("{},{},{}", centres[i % 3][0] + normal(i, 0), centres[i % 3][1] + normal(i, 1), i % 3);
        desk.write_table("old.csv", "a,b,y", (0..60).map(row));
        desk.json("train old.csv --target y --method linear -o run --overwrite")["task"].clone()
    };
    assert_eq!(task([[0.0, 0.0], [4.0, 0.0], [2.0, 4.0]]), "classification");
    assert_eq!(task([[0.0, 0.0], [1.5, 1.0], [3.0, 2.0]]), "regression");
}
