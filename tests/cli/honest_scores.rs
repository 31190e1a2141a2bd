//! The held-out score is what new examples will get, or else `train` says why it may not be.

use image::{GrayImage, Luma};

use crate::{Desk, draw, number};

#[test]
fn replicates_do_not_flatter_the_score_or_narrow_the_intervals() {
    let desk = Desk::new();
    let row = |i: usize| {
        let [a, b, c, noise] = [0, 1, 2, 3].map(|column| draw(i / 3, column));
        format!("{a},{b},{c},{}", 10.0 * a + 5.0 * b + 10.0 * noise + 0.5 * draw(i, 4))
    };
    desk.write_table("train.csv", "a,b,c,y", (0..120).map(row));
    desk.write_table("new.csv", "a,b,c,y", (300..900).map(row));
    let held_out = number(&desk.json("train train.csv --target y --method gp -o run")["held_out"]["score"]);
    let new = desk.json("eval run new.csv");
    assert!((1.0 / 1.5..1.5).contains(&(held_out / number(&new["rmse"]))), "{held_out} against {new}");
    assert!(number(&new["coverage"]) >= 0.85, "{new}");
}

#[test]
fn a_table_of_a_few_categories_is_scored_without_an_alarm() {
    let desk = Desk::new();
    let row = |i: usize| {
        let [site, crop] = [0, 1].map(|column| (4.0 * draw(i, column)) as usize);
        format!("site {site},crop {crop},{}", 10.0 * draw(4 * site + crop, 5) + draw(i, 2))
    };
    desk.write_table("train.csv", "site,crop,y", (0..160).map(row));
    let (result, warnings) = desk.run("train train.csv --target y --method gp -o run --json --quiet");
    let score = &serde_json::from_str::<serde_json::Value>(&result).unwrap()["held_out"];
    assert!(warnings.is_empty() && number(&score["score"]) < 0.5 && score["n"] == 160, "{score} {warnings}");
}

#[test]
fn a_rare_class_is_judged_by_likelihood_and_five_labels_get_a_warning() {
    let desk = Desk::new();
    let row = |i: usize| {
        let (shift, class) = if i < 8 { (0.5, "fail") } else { (0.0, "pass") };
        format!("{},{},{class}", shift + draw(i, 0), shift + draw(i, 1))
    };
    desk.write_table("rare.csv", "a,b,qc", (0..100).map(row));
    let (summary, warnings) = desk.run("train rare.csv --target qc -o run --quiet");
    assert!(summary.contains("balanced accuracy") && warnings.is_empty(), "{summary} {warnings}");
    let (_, warnings) = desk.run("train diabetes.csv --target progression --keep-labels 5 --method gp -o few");
    assert!(warnings.contains("only 5 labels"), "{warnings}");
}

#[test]
fn after_a_dictionary_all_labels_are_scored_again() {
    let desk = Desk::new();
    desk.run("train images.gz --labels labels --keep-labels 40 -o first");
    let next = desk.json("train images.gz --labels labels --keep-labels 60 --from first -o next");
    assert_eq!(next["held_out"]["n"], 60);
}

#[test]
fn a_network_gets_a_score_and_calibrated_confidences_by_default() {
    let desk = Desk::new();
    // A faint stripe that the class moves, under much noise.
    let pixel = |i: usize| (215.0 * draw(i / 64, i % 64) + 35.0 * f64::from(i % 64 / 8 == 1 + i / 64 % 4)) as u8;
    desk.write(
        "noisy",
        [[0x803u32, 1000, 8, 8].map(u32::to_be_bytes).concat(), (0..64_000).map(pixel).collect()].concat(),
    );
    desk.write("labels", [[0x801u32, 1000].map(u32::to_be_bytes).concat(), [0, 1, 2, 3].repeat(250)].concat());
    let [calibrated, raw] = ["", "--folds 1"].map(|flags| {
        // One seed's error also depends on how the instruction set rounds, so this takes the mean of two.
        let [(held_out, first), (_, second)] = [0, 1].map(|seed| {
            let flags = format!("--keep-labels 100 --method cpc --head softmax --steps 300 --seed {seed} {flags}");
            let trained = desk.json(&format!("train noisy --labels labels {flags} -o run --overwrite"));
            (trained["held_out"]["n"].clone(), number(&desk.json("eval run noisy --labels labels")["ece"]))
        });
        (held_out, (first + second) / 2.0)
    });
    assert!(calibrated.0 == 20 && calibrated.1 < 0.12 && raw.1 > 0.18, "{calibrated:?} against {raw:?}");
}

#[test]
fn images_are_mirrored_only_where_held_out_labels_allow_it() {
    let desk = Desk::new();
    // An upright stroke, with a bar to its right or to its left.
    let write = |folder: &str, class: &str, i: usize, is_mirrored: bool| {
        let [left, top] = [0, 1].map(|axis| 3 + (3.0 * draw(i, axis)) as u32);
        let pixel = |x: u32, y: u32| {
            let x = if is_mirrored { 13 - x } else { x };
            let bar = top + if class == "top" { 0 } else { 5 };
            let is_ink = (x == left && (top..top + 6).contains(&y)) || (y == bar && (left..left + 5).contains(&x));
            Luma([200 * u8::from(is_ink) + (50.0 * draw(i, (2 + 14 * y + x) as usize)) as u8])
        };
        let name = format!("{folder}/{class}/{i}.png");
        desk.write(&name, "");
        GrayImage::from_fn(14, 14, pixel).save(desk.path(&name)).unwrap();
    };
    for i in 0..130 {
        write(if i < 30 { "hands" } else { "new" }, ["left", "right"][i % 2], i, i % 2 == 0);
    }
    (0..30).for_each(|i| write("heights", ["top", "foot"][i % 2], i, i % 4 < 2));
    let notes =
        |folder: &str| desk.run(&format!("train {folder} --method supervised --steps 200 -o run --overwrite")).1;
    assert!(!notes("heights").contains("not mirrored") && notes("hands").contains("images are not mirrored"));
    assert!(number(&desk.json("eval run new")["accuracy"]) > 0.95);
}
