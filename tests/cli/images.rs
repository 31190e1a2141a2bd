//! Training on IDX images.

use crate::{Desk, number};

const TRAIN: &str = "train images.gz --labels labels --keep-labels 50 --batch 16";

#[test]
fn every_method_learns_digits_and_eval_counts_the_labels_that_were_seen() {
    let desk = Desk::new();
    for method in ["cpc", "supervised", "ccpc", "mean-teacher", "fixmatch", "cpc+fixmatch"] {
        let trained = desk.json(&format!("{TRAIN} --method {method} --steps 80 --no-flip --augment none -o {method}"));
        assert!(trained["method"] == method && trained["labeled"] == 50 && trained["held_out"].is_null());
        let scores = desk.json(&format!("eval {method} images.gz --labels labels"));
        assert!(scores["n"] == 1797 && scores["n_seen"] == 50 && scores["confusion"].as_array().unwrap().len() == 10);
        assert!(number(&scores["accuracy"]) > 0.6 && number(&scores["top5"]) > 0.9, "{method}: {scores}");
    }
}

#[test]
fn auto_is_accurate_calibrated_and_repeats_bit_for_bit() {
    let desk = Desk::new();
    let line = "train images.gz --labels labels --keep-labels 50 --no-flip";
    let (trained, (_, notes)) = (desk.json(&format!("{line} -o run")), desk.run(&format!("{line} -o again")));
    assert!(notes.contains("--encoder dictionary") && notes.contains("should take"), "{notes}");
    assert!(desk.read("run/model.safetensors") == desk.read("again/model.safetensors"));
    let scores = desk.json("eval run images.gz --labels labels");
    assert!(number(&scores["accuracy"]) > 0.9 && number(&scores["ece"]) < 0.1, "{scores}");
    assert!(trained["held_out"]["n"] == 50 && number(&trained["held_out"]["score"]) > 0.8, "{trained}");
}

#[test]
fn the_seed_decides_every_bit_of_the_model() {
    let desk = Desk::new();
    let model = |flags: &str| {
        desk.run(&format!("{TRAIN} --method cpc --steps 12 -o run --overwrite {flags}"));
        desk.read("run/model.safetensors")
    };
    let first = model("--augment strong");
    assert!(first == model("--augment strong"));
    assert!(first != model("--augment strong --seed 1") && first != model("--augment weak"));
}

#[test]
fn predict_gives_a_row_per_image_with_the_columns_asked_for() {
    let desk = Desk::new();
    desk.run(&format!("{TRAIN} --method supervised --steps 20 -o run"));
    assert!(desk.run("predict run/model.safetensors images.gz").0.starts_with("id,prediction,confidence,status\n1,"));
    let rows = desk.json("predict run images.gz --top 2 --probabilities --abstain-below 0.2");
    assert_eq!(rows.as_array().unwrap().len(), 1797);
    for row in rows.as_array().unwrap() {
        let (confidence, runner_up) = (number(&row["confidence"]), row["prediction_2"].as_str().unwrap());
        assert!(((0..10).map(|class| number(&row[format!("p_{class}")])).sum::<f64>() - 1.0).abs() < 1e-6);
        assert!(row["confidence_2"] == row[format!("p_{runner_up}")] && number(&row["confidence_2"]) <= confidence);
        assert_eq!((row["status"] == "abstained", row["prediction"].is_null()), (confidence < 0.2, confidence < 0.2));
    }
}
