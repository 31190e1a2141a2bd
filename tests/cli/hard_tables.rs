//! Tables that a plain GP handles badly: mistyped labels, a skewed target, steps, and more labels than it can take.

use crate::{Desk, WGSL, draw, normal, number};

impl Desk {
    /// Columns `a` and `b`, and a target `y` that is made from those and from the row's number.
    fn write_plane(&self, name: &str, rows: std::ops::Range<usize>, target: impl Fn(usize, f64, f64) -> f64) {
        let row = |i: usize| format!("{},{},{}", normal(i, 0), normal(i, 1), target(i, normal(i, 0), normal(i, 1)));
        self.write_table(name, "a,b,y", rows.map(row));
    }

    fn rmse(&self, run: &str, file: &str) -> f64 {
        number(&self.json(&format!("eval {run} {file}"))["rmse"])
    }
}

fn mild(i: usize, a: f64, b: f64) -> f64 {
    40.0 + 8.0 * a + 3.0 * b * b + normal(i, 2)
}

fn skewed(i: usize, a: f64, b: f64) -> f64 {
    (1.0 + 1.2 * a + 0.8 * b + 0.25 * normal(i, 2)).exp()
}

#[test]
fn mistyped_labels_are_named_and_left_out_unless_they_are_trusted() {
    let desk = Desk::new();
    let slipped = |i, a, b| match i {
        4 | 30 => 10.0 * mild(i, a, b),
        11 | 50 => mild(i, a, b) / 10.0,
        // This one means "no label".
        70 => -9999.0,
        _ => mild(i, a, b),
    };
    desk.write_plane("clean.csv", 0..80, mild);
    desk.write_plane("slipped.csv", 0..80, slipped);
    desk.write_plane("new.csv", 100..400, mild);
    assert_eq!(desk.json("train clean.csv --target y -o clean")["left_out"], serde_json::json!([]));
    let (result, notes) = desk.run("train slipped.csv --target y -o slipped --json --quiet");
    assert!(notes.contains("4 labels look mistyped") && notes.contains("id 31 is 510.5"), "{notes}");
    let result: serde_json::Value = serde_json::from_str(&result).unwrap();
    assert_eq!(result["left_out"], serde_json::json!(["5", "12", "31", "51"]));
    assert_eq!(result["held_out"]["n"], 75);
    assert!(desk.rmse("slipped", "new.csv") < 1.25 * desk.rmse("clean", "new.csv"));

    assert_eq!(desk.json("train slipped.csv --target y --method gp --trust-labels -o all")["held_out"]["n"], 79);
}

#[test]
fn a_heavy_tail_that_is_real_is_kept() {
    let desk = Desk::new();
    let rare = |i: usize| {
        let (kind, factor) = if i % 20 == 7 { ("rare", 10.0) } else { ("usual", 1.0) };
        format!("{},{kind},{}", normal(i, 0), factor * mild(i, normal(i, 0), 0.0))
    };
    desk.write_table("rare.csv", "a,kind,y", (0..80).map(rare));
    desk.write_plane("skewed.csv", 0..80, skewed);
    desk.write_plane("noisy.csv", 0..80, |i, a, _| (a + 1.5 * normal(i, 2)).exp());
    for name in ["rare", "skewed", "noisy"] {
        let result = desk.json(&format!("train {name}.csv --target y --method gp -o {name}"));
        assert_eq!(result["left_out"], serde_json::json!([]), "{name}");
    }
    assert!(desk.predicted("rare rare.csv", "prediction")[7] > 200.0);
}

#[test]
fn a_skewed_target_stays_positive_and_its_intervals_hold_for_small_and_large_predictions() {
    let desk = Desk::new();
    desk.write_plane("skewed.csv", 0..100, skewed);
    desk.write_plane("new.csv", 100..1100, skewed);
    let truths = Vec::from_iter((100..1100).map(|i| skewed(i, normal(i, 0), normal(i, 1))));
    for (run, flags) in [("auto", ""), ("gp", "--method gp"), ("log", "--method linear --scale log")] {
        desk.run(&format!("train skewed.csv --target y {flags} -o {run}"));
        let [mean, lower, upper] =
            ["prediction", "lower", "upper"].map(|it| desk.predicted(&format!("{run} new.csv"), it));
        assert!((0..1000).all(|i| 0.0 < lower[i] && lower[i] < mean[i] && mean[i] < upper[i]), "{run}");
        let mut order = Vec::from_iter(0..1000);
        order.sort_by(|&a, &b| mean[a].total_cmp(&mean[b]));
        for fifth in order.chunks(200) {
            let held = fifth.iter().filter(|&&i| (lower[i]..=upper[i]).contains(&truths[i])).count();
            assert!(held >= 164, "{run}: {held} of 200");
        }
    }
    desk.run("train skewed.csv --target y --scale linear -o linear");
    assert!(desk.predicted("linear new.csv", "lower").iter().any(|&lower| lower < 0.0));
    assert!(desk.rmse("auto", "new.csv") < desk.rmse("linear", "new.csv"));

    desk.write_plane("signed.csv", 0..30, |_, a, b| a + b);
    desk.assert_fails("train signed.csv --target y --scale log -o no", 2, &["--scale log", "negative", "id"]);
    desk.write_plane("zeros.csv", 0..60, |i, a, b| (skewed(i, a, b) - 2.0).max(0.0));
    desk.run("train zeros.csv --target y --method gp --scale log -o zeros");
    assert!(desk.predicted("zeros new.csv", "lower").iter().all(|&lower| lower >= 0.0));
}

#[test]
fn train_reports_the_scores_that_the_baselines_get_on_their_own() {
    let desk = Desk::new();
    for (target, flags) in [("progression", "--method gp"), ("sex", "")] {
        let train = format!("train diabetes.csv --target {target} --keep-labels 50 --overwrite -o run");
        let baselines = desk.json(&format!("{train} {flags}"))["held_out"]["baselines"].clone();
        for (index, method) in ["forest", "linear"].into_iter().enumerate() {
            let alone = desk.json(&format!("{train} --method {method}"))["held_out"].clone();
            assert_eq!(baselines[index]["method"], method);
            assert!((number(&baselines[index]["score"]) - number(&alone["score"])).abs() < 1e-9, "{target}, {method}");
        }
        assert!(desk.run(&train).0.contains("On the same folds, a random forest scores"));
    }
}

#[test]
fn auto_finds_a_threshold_that_a_gp_blurs() {
    let desk = Desk::new();
    let row = |i: usize| {
        let cells = Vec::from_iter((0..8).map(|column| draw(i, column).to_string()));
        format!("{},{}", cells.join(","), if (draw(i, 0) > 0.3) && (draw(i, 1) > 0.3) { "in" } else { "out" })
    };
    desk.write_table("known.csv", "a,b,c,d,e,f,g,h,y", (0..100).map(row));
    desk.write_table("new.csv", "a,b,c,d,e,f,g,h,y", (100..700).map(row));
    let [auto, gp] = ["auto", "gp"].map(|method| {
        desk.run(&format!("train known.csv --target y --method {method} -o {method}"));
        number(&desk.json(&format!("eval {method} new.csv"))["accuracy"])
    });
    assert!(auto > 0.95 && 1.0 - auto < 0.7 * (1.0 - gp), "{auto} against {gp}");
}

#[test]
fn past_the_exact_limit_inducing_points_predict_about_as_well_on_both_back_ends() {
    let desk = Desk::new();
    desk.write_plane("long.csv", 0..600, mild);
    desk.write_plane("new.csv", 600..900, mild);
    let train = "train long.csv --target y --folds 2 --steps 20 --batch 64 --trust-labels";
    desk.run(&format!("{train} -o exact"));
    // So little memory holds the covariance of 512 labels.
    desk.run(&format!("{train} --memory 16M -o inducing"));
    let has_inducing_points = |run: &str| {
        String::from_utf8_lossy(&desk.read(&format!("{run}/model.safetensors"))).contains("gp.inducing_points")
    };
    assert!(has_inducing_points("inducing") && !has_inducing_points("exact"));
    let scores = desk.json("eval inducing new.csv");
    assert!(number(&scores["rmse"]) < 1.1 * desk.rmse("exact", "new.csv") && number(&scores["coverage"]) > 0.85);
    let [native, wgsl] = ["", WGSL].map(|device| desk.predicted(&format!("inducing new.csv {device}"), "prediction"));
    assert!(native.iter().zip(wgsl).all(|(a, b)| (a - b).abs() < 0.02));
}
