//! Training on IDX images.

use std::io::Read;

use flate2::read::GzDecoder;

use crate::{Desk, number};

const TRAIN: &str = "train images.gz --labels labels --keep-labels 50 --batch 16";

#[test]
fn every_method_learns_digits_and_eval_counts_the_labels_that_were_seen() {
    let desk = Desk::new();
    for method in ["cpc", "supervised", "ccpc", "mean-teacher", "fixmatch", "cpc+fixmatch", "bsvm"] {
        let trained = desk.json(&format!("{TRAIN} --method {method} --steps 80 --no-flip --augment none -o {method}"));
        assert!(trained["method"] == method && trained["labeled"] == 50 && trained["held_out"]["n"] == 10);
        let scores = desk.json(&format!("eval {method} images.gz --labels labels"));
        assert!(scores["n"] == 1797 && scores["n_seen"] == 50 && scores["confusion"].as_array().unwrap().len() == 10);
        assert!(number(&scores["accuracy"]) > 0.6 && number(&scores["top5"]) > 0.9, "{method}: {scores}");
    }
}

#[test]
fn every_network_classifier_learns_by_the_margin_head() {
    let desk = Desk::new();
    for method in ["supervised", "cpc", "ccpc", "mean-teacher", "fixmatch", "cpc+fixmatch"] {
        let train = |flags: &str| {
            let (_, notes) =
                desk.run(&format!("{TRAIN} --method {method} --no-flip --augment none --overwrite {flags}"));
            assert!(!notes.contains("no effect"), "{notes}");
        };
        train("--steps 2 -o softmax");
        train("--steps 2 --head margin -o margin");
        let [softmax, margin] =
            ["softmax", "margin"].map(|run| desk.predicted(&format!("{run} images.gz"), "confidence"));
        assert!(softmax != margin, "{method} ignores the head");
        train("--steps 80 --head margin -o margin");
        let scores = desk.json("eval margin images.gz --labels labels");
        assert!(number(&scores["accuracy"]) > 0.55, "{method}: {scores}");
    }
}

#[test]
fn only_the_report_of_bsvm_shows_reconstructions() {
    let desk = Desk::new();
    for (method, pictures) in [("bsvm", 12), ("supervised", 0)] {
        desk.run(&format!("{TRAIN} --method {method} --steps 2 -o {method}"));
        desk.run(&format!("report {method} -o {method}.html"));
        let page = desk.text(&format!("{method}.html"));
        assert_eq!(page.matches(", decoded\" src=\"data:image/png;base64,iVBOR").count(), pictures);
        assert_eq!(page.contains("Reconstructions"), pictures > 0);
    }
}

/// Writes the first 50 digits as `few` with `few-labels`, and the others twice: as `rest`, and turned upside down as
/// `turned`. Those two hold the same pixel values, so either gives a model the same mean and standard deviation.
fn write_split_digits(desk: &Desk) {
    let mut file = Vec::new();
    GzDecoder::new(&desk.read("images.gz")[..]).read_to_end(&mut file).unwrap();
    let write_idx = |name, header: &[usize], values: &[u8]| {
        let header = header.iter().flat_map(|&word| (word as u32).to_be_bytes());
        desk.write(name, Vec::from_iter(header.chain(values.iter().copied())));
    };
    let (few, rest) = file[16..].split_at(50 * 64);
    write_idx("few", &[0x803, 50, 8, 8], few);
    write_idx("few-labels", &[0x801, 50], &desk.read("labels")[8..][..50]);
    write_idx("rest", &[0x803, rest.len() / 64, 8, 8], rest);
    write_idx("turned", &[0x803, rest.len() / 64, 8, 8], &Vec::from_iter(rest.iter().rev().copied()));
}

#[test]
fn a_model_depends_on_the_unlabeled_images_exactly_where_its_loss_has_a_term_for_them() {
    let desk = Desk::new();
    write_split_digits(&desk);
    let mut earlier = Vec::new();
    // `--alpha 0` removes the unlabeled term of mean-teacher and fixmatch; cpc+fixmatch keeps its contrastive one.
    for (method, has_term) in [
        ("supervised", false),
        ("cpc", true),
        ("cpc --as-published --pool grid", true),
        ("ccpc", true),
        ("ccpc --as-published --pool grid", true),
        ("bsvm", true),
        ("mean-teacher", true),
        ("mean-teacher --alpha 0", false),
        ("fixmatch", true),
        ("fixmatch --alpha 0", false),
        ("cpc+fixmatch", true),
        ("cpc+fixmatch --alpha 0", true),
    ] {
        let [upright, turned] = ["rest", "turned"].map(|unlabeled| {
            let flags = "--batch 16 --steps 60 --no-flip --augment none -o run --overwrite";
            desk.run(&format!("train few --labels few-labels --unlabeled {unlabeled} --method {method} {flags}"));
            desk.predicted("run few", "confidence")
        });
        assert_eq!(upright != turned, has_term, "{method}");
        assert!(!earlier.contains(&upright), "{method} predicts exactly as an earlier method does");
        earlier.push(upright);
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
