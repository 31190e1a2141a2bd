//! `scant predict --explain`.

use serde_json::Value;

use crate::{Desk, draw, normal, number};

fn effect(row: &Value, reason: &str) -> f64 {
    number(&row["reasons"].as_array().unwrap().iter().find(|it| it["reason"] == reason).unwrap()["effect"])
}

/// The base plus all effects.
fn total(row: &Value) -> f64 {
    number(&row["base"]) + row["reasons"].as_array().unwrap().iter().map(|it| number(&it["effect"])).sum::<f64>()
}

#[test]
fn a_rows_effects_are_those_of_the_true_function_and_add_up_to_its_prediction() {
    let desk = Desk::new();
    let row = |i: usize| {
        let y = 10.0 * draw(i, 0) + 4.0 * (i % 2) as f64 + 0.05 * normal(i, 1);
        format!("P{i},{},{},{},{y}", draw(i, 0), draw(i, 1), ["clay", "=loam"][i % 2])
    };
    desk.write_table("train.csv", "plot,rain,idle,soil,y", (0..80).map(row));
    desk.write_table("new.csv", "plot,rain,idle,soil,y", (7..27).map(row).chain(["Q,,0.5,peat,".into()]));
    desk.run("train train.csv --id plot --target y --method gp -o run");
    let rows = desk.json("predict run new.csv --explain 2");
    let rows = rows.as_array().unwrap();
    assert!(rows.len() == 21 && rows.iter().all(|row| (total(row) - number(&row["prediction"])).abs() < 1e-4));
    for (row, i) in rows.iter().zip(7..27) {
        let truths = [("rain", 10.0 * (draw(i, 0) - 0.5)), ("idle", 0.0), ("soil", 4.0 * (i % 2) as f64 - 2.0)];
        assert!(truths.iter().all(|(column, truth)| (effect(row, column) - truth).abs() < 0.5), "{row}");
        assert!(row["similar_1"] == row["id"] && row["reason_1"] == row["reasons"][0]["reason"], "{row}");
    }
    desk.write_table("one.csv", "plot,rain,idle,soil,y", [row(26)]);
    assert_eq!(desk.json("predict run one.csv --explain 2")[0], rows[19]);

    for _ in 0..2 {
        desk.run("predict run new.csv --explain 1 --abstain-unfamiliar -o out.csv");
    }
    let table = desk.text("out.csv");
    assert!(table.starts_with("id,prediction,std,lower,upper,status,reason_1,effect_1,similar_1,similar_label_1\n"));
    assert!(table.ends_with("Q,,,,,abstained,,,,\n"), "{table}");

    std::fs::remove_file(desk.path("train.csv")).unwrap();
    let (table, notes) = desk.run("predict run one.csv --explain 1");
    assert!(
        table.starts_with("id,prediction,std,lower,upper,status,reason_1,effect_1\n") && notes.contains("no similar")
    );
}

#[test]
fn a_text_is_explained_by_its_telling_word_and_by_texts_that_share_it() {
    const WORDS: [[&str; 2]; 2] = [["refund", "invoice"], ["parcel", "courier"]];
    let desk = Desk::new();
    let row = |i: usize| {
        format!("please see to my {} of day {i},{}", WORDS[i % 2][i / 2 % 2], ["billing", "delivery"][i % 2])
    };
    desk.write_table("train.csv", "body,topic", (0..40).map(row));
    desk.write_table("new.csv", "body", ["Please see to my Courier<br />today".into(), "\"\"".into()]);
    desk.run("train train.csv --text body --target topic -o run");
    let rows = desk.json("predict run new.csv --explain 2");
    let row = &rows[0];
    assert!(row["prediction"] == "delivery" && row["reason_1"] == "Courier" && number(&row["effect_1"]) > 0.2, "{row}");
    assert!((total(row) - number(&row["confidence"])).abs() < 1e-6);
    assert!(
        ["similar_1", "similar_2"].iter().all(|&key| row[key].as_str().unwrap().parse::<usize>().unwrap() % 4 == 0)
    );
    assert!(rows[1]["reason_1"].is_null() && rows[1]["similar_1"].is_null(), "{rows}");
    desk.assert_fails("export run -o model.onnx", 2, &["model of texts", "scant serve"]);
}

#[test]
fn a_picture_is_explained_by_labeled_pictures_of_its_class_while_those_are_at_hand() {
    let desk = Desk::new();
    for i in 0..24 {
        let pixel = |x: u32, y: u32| {
            image::Luma([(150.0 * f64::from([x, y][i % 2] / 2 % 2) + 80.0 * draw(i, (16 * y + x) as usize)) as u8])
        };
        let folder = if i < 20 { ["photos/down", "photos/across"][i % 2] } else { "new" };
        std::fs::create_dir_all(desk.path(folder)).unwrap();
        image::GrayImage::from_fn(16, 16, pixel).save(desk.path(&format!("{folder}/{i}.png"))).unwrap();
    }
    desk.run("train photos --encoder quick -o run");
    let rows = desk.json("predict run new --explain 5");
    assert!(
        (0..4).all(|i| rows[i]["similar_label_3"] == ["down", "across"][i % 2] && rows[i].get("reason_1").is_none())
    );
    desk.assert_fails("predict run/model.safetensors new --explain 1", 2, &["not at hand"]);
}
