//! Faults that users of other tools for tables and GPs have met.

use crate::{Desk, draw, number};

fn assert_close(got: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(got.len(), expected.len());
    assert!(got.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance), "{got:?}\nis not\n{expected:?}");
}

/// Trains on 40 rows of two inputs, written through `inputs`, and predicts them.
fn train_on(desk: &Desk, flags: &str, header: &str, inputs: impl Fn(f64, f64) -> String) -> Vec<f64> {
    let row = |i| format!("{},{}", inputs(draw(i, 0), draw(i, 1).powi(4)), (3.0 * draw(i, 0)).sin() + draw(i, 1));
    desk.write_table("train.csv", &format!("{header},y"), (0..40).map(row));
    desk.run(&format!("train train.csv --target y -o run --overwrite {flags}"));
    desk.predicted("run train.csv", "prediction")
}

fn plain(a: f64, b: f64) -> String {
    format!("{a},{b}")
}

#[test]
fn repeated_rows_with_conflicting_targets_are_predicted_near_their_mean() {
    let desk = Desk::new();
    let mean = |group: usize| 10.0 * draw(group, 2);
    let conflict = |i: usize| if i.is_multiple_of(2) { 0.25 * (i / 10) as f64 - 0.5 } else { 0.0 };
    let row = |i: usize| format!("{},{},{}", draw(i % 10, 0), draw(i % 10, 1), mean(i % 10) + conflict(i));
    desk.write_table("train.csv", "a,b,y", (0..50).map(row));
    for method in ["auto", "gp"] {
        let (_, warnings) = desk.run(&format!("train train.csv --target y --method {method} -o {method} --quiet"));
        assert_close(
            &desk.predicted(&format!("{method} train.csv"), "prediction")[..10],
            &Vec::from_iter((0..10).map(mean)),
            0.25,
        );
        assert!(!warnings.contains("jitter"), "no factorisation should need more jitter");
    }
}

#[test]
fn shifting_or_scaling_a_column_changes_nothing() {
    let desk = Desk::new();
    let expected = train_on(&desk, "--steps 20", "a,b", plain);
    assert_close(&train_on(&desk, "--steps 20", "a,b", |a, b| plain(500.0 + a, b - 7.0)), &expected, 1e-4);
    assert_close(&train_on(&desk, "--steps 20", "a,b", |a, b| plain(1.7e9 + 1024.0 * a, b * 1e-200)), &expected, 1e-4);
}

#[test]
fn a_targets_offset_and_scale_cost_no_precision() {
    let desk = Desk::new();
    let predict = |offset: f64, unit: f64, scale: &str| {
        let row = |i| format!("{},{}", draw(i, 0), offset + unit * (draw(i, 0) + draw(i, 1) / 4.0));
        desk.write_table("train.csv", "a,y", (0..30).map(row));
        desk.run(&format!("train train.csv --target y --method gp --scale {scale} -o run --overwrite"));
        Vec::from_iter(desk.predicted("run train.csv", "prediction").into_iter().map(|y| (y - offset) / unit))
    };
    // An offset changes what a logarithm makes of the target.
    for (offset, unit, scale) in [(1e9, 1.0, "linear"), (0.0, 1e-200, "auto"), (0.0, 1e200, "auto")] {
        assert_close(&predict(offset, unit, scale), &predict(0.0, 1.0, scale), 1e-4);
    }
}

#[test]
fn a_row_gets_the_same_answer_alone_and_among_a_thousand_with_an_outlier() {
    let desk = Desk::new();
    train_on(&desk, "--steps 20", "a,b", plain);
    desk.write("one.csv", "a,b\n0.25,0.5\n");
    let others = (0..1000).map(|i| plain(draw(i, 3), draw(i, 4)));
    desk.write_table("many.csv", "a,b", others.chain([plain(1e300, -1e12), plain(0.25, 0.5)]));
    for column in ["prediction", "std"] {
        assert_close(&desk.predicted("run many.csv", column)[1001..], &desk.predicted("run one.csv", column), 1e-5);
    }
    let stds = desk.predicted("run many.csv", "std");
    assert!(stds.iter().all(|&std| std > 0.0) && stds[1000] > 10.0 * stds[1001]);
}

#[test]
fn one_label_or_equal_targets_are_refused_and_two_labels_suffice() {
    let desk = Desk::new();
    desk.write("one.csv", "a,y\n0.5,2.5\n1.25,\n3.5,\n");
    desk.assert_fails("train one.csv --target y --task regression -o run", 2, &["label"]);
    desk.write("equal.csv", "a,y\n0.5,2.5\n1.25,2.5\n3.5,2.5\n");
    desk.assert_fails("train equal.csv --target y --task regression -o run", 2, &["2.5"]);
    desk.write("two.csv", "a,y\n0.5,2.5\n1.25,4\n3.5,\n");
    desk.run("train two.csv --target y --task regression --steps 5 -o run");
    assert!(desk.predicted("run two.csv", "std").iter().all(|&std| std > 0.1));
}

#[test]
fn a_constant_column_is_dropped_and_a_tiny_signal_kept() {
    let desk = Desk::new();
    let expected = train_on(&desk, "--method gp", "a,b", plain);
    assert_close(
        &train_on(&desk, "--method gp", "a,same,b", |a, b| format!("{},14.62,{b}", a * 1e-9)),
        &expected,
        1e-4,
    );
    assert!(desk.run("train train.csv --target y --method gp --steps 1 -o other").1.contains("same"));
}

#[test]
fn columns_are_matched_by_name_and_the_training_file_is_not_needed() {
    let desk = Desk::new();
    let expected = train_on(&desk, "--steps 5", "a,b", plain);
    std::fs::remove_file(desk.path("train.csv")).unwrap();
    std::fs::rename(desk.path("run/model.safetensors"), desk.path("alone.safetensors")).unwrap();
    desk.write_table("new.csv", "b,note,a", (0..40).map(|i| format!("{},hello,{}", draw(i, 1).powi(4), draw(i, 0))));
    assert_eq!(desk.predicted("alone.safetensors new.csv", "prediction"), expected);
    desk.write("short.csv", "a,note\n0.5,hello\n");
    desk.assert_fails("predict alone.safetensors short.csv", 2, &["short.csv", "\"b\""]);
}

#[test]
fn na_and_minus_one_are_classes_and_only_a_blank_is_unlabeled() {
    let desk = Desk::new();
    for [low, high] in [["EU", "NA"], ["-1", "1"]] {
        let class = |i: usize| {
            if i >= 30 {
                ""
            } else if draw(i, 0) < 0.5 {
                low
            } else {
                high
            }
        };
        desk.write_table("train.csv", "a,y", (0..40).map(|i| format!("{},{}", draw(i, 0), class(i))));
        let trained = desk.json("train train.csv --target y -o run --overwrite");
        assert!(trained["labeled"] == 30 && trained["unlabeled"] == 10 && number(&trained["held_out"]["score"]) > 0.85);
        desk.write("new.csv", "a\n0.05\n0.95\n");
        let rows = desk.json("predict run new.csv");
        assert!(rows[0]["prediction"] == low && rows[1]["prediction"] == high, "{rows}");
    }
}
