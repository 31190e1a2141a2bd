//! `compare`, `embed` and `completions`.

use crate::photos::album;
use crate::texts::reviews;
use crate::{Desk, number};

#[test]
fn a_comparison_repeats_what_train_and_eval_give_and_pairs_its_seeds() {
    let desk = Desk::new();
    let lines = Vec::from_iter(desk.text("diabetes.csv").lines().map(String::from));
    desk.write_table("train.csv", &lines[0], lines[1..300].to_vec());
    desk.write_table("test.csv", &lines[0], lines[300..].to_vec());
    let flags = "--target progression --steps 10";
    let found = desk.json(&format!(
        "compare train.csv --test test.csv {flags} --methods gp,nn --keep-labels 20,40 --seeds 2 --plot out.svg"
    ));
    let results = found["results"].as_array().unwrap();
    assert!(
        found["metric"] == "rmse" && results.len() == 4 && results[3]["method"] == "nn" && results[3]["labels"] == 40
    );

    desk.run(&format!("train train.csv {flags} --method nn --keep-labels 40 --seed 1 -o run"));
    assert_eq!(results[3]["scores"][1], desk.json("eval run test.csv")["rmse"]);
    for (key, other) in [("against_first_method", 2), ("against_fewer_labels", 1)] {
        let [a, b] = [0, 1].map(|seed| number(&results[3]["scores"][seed]) - number(&results[other]["scores"][seed]));
        assert!((number(&results[3][key]["mean"]) - (a + b) / 2.0).abs() < 1e-9);
        assert!((number(&results[3][key]["standard_error"]) - (a - b).abs() / 2.0).abs() < 1e-9);
    }
    assert!(["<svg", "gp", "nn", "rmse"].iter().all(|word| desk.text("out.svg").contains(word)));
    desk.assert_fails(&format!("compare train.csv {flags} --keep-labels 20,290"), 2, &["at most 224"]);
}

#[test]
fn without_test_data_a_comparison_sets_labels_aside() {
    let desk = reviews();
    let table =
        desk.run("compare reviews.csv --text text --target label --methods auto --keep-labels 10,100% --seeds 1").0;
    assert!(table.contains("   150  auto") && table.contains("accuracy"), "{table}");
}

fn rows(desk: &Desk) -> Vec<Vec<f32>> {
    let bytes = desk.read("features.npy");
    let file = npyz::NpyFile::new(&bytes[..]).unwrap();
    let width = file.shape()[1] as usize;
    file.into_vec::<f32>().unwrap().chunks(width).map(Vec::from).collect()
}

#[test]
fn features_keep_their_order_and_bring_a_class_together() {
    let desk = album(4, 4);
    desk.run("train photos -o run");
    desk.write("test/down/empty.png", "");
    desk.run("embed run/model.safetensors test -o features.npy --ids ids.csv");
    let all = rows(&desk);
    assert!(
        all.len() == 21
            && all[20].iter().all(|value| value.is_nan())
            && desk.text("ids.csv").ends_with("down/empty.png\n")
    );
    let product = |i: usize, j: usize| all[i].iter().zip(&all[j]).map(|(a, b)| a * b).sum::<f32>();
    assert!((0..4).all(|i| product(i, i + 4) > product(i, i + 14)));

    let desk = reviews();
    desk.run("train reviews.csv --text text --target label --keep-labels 20 -o run");
    // 32 topics, and the two classes' scores from each of the two candidates.
    assert_eq!(desk.json("embed run test.csv -o features.npy")["width"], 36);
    assert!(rows(&desk).len() == 60 && rows(&desk)[0].iter().all(|value| value.abs() > 0.0));
}

#[test]
fn each_shell_gets_completions() {
    for shell in ["bash", "zsh", "fish", "PowerShell"] {
        let script = Desk::new().run(&format!("completions {shell}")).0;
        assert!(script.contains("suggest") && script.contains("keep-labels"), "{shell}");
    }
}
