//! Regression on images and on texts.

use image::{GrayImage, Luma};

use crate::pretrained::WEIGHTS;
use crate::{Desk, draw, number};

/// A bright bar across each picture. The label is its angle, which a mirror would turn around.
fn bars() -> Desk {
    let (desk, angle) = (Desk::new(), |n: usize| 80.0 * draw(n, 0) - 40.0);
    for (folder, numbers) in [("train", 0..120), ("test", 200..800)] {
        std::fs::create_dir(desk.path(folder)).unwrap();
        for n in numbers.clone() {
            let (sin, cos) = angle(n).to_radians().sin_cos();
            let pixel = |x: u32, y: u32| {
                let distance = (f64::from(x) - 5.5) * sin + (f64::from(y) - 5.5) * cos;
                Luma([(200.0 * (-distance * distance / 2.0).exp() + 50.0 * draw(n, (1 + 12 * y + x) as usize)) as u8])
            };
            GrayImage::from_fn(12, 12, pixel).save(desk.path(&format!("{folder}/{n}.png"))).unwrap();
        }
        desk.write_table(&format!("{folder}.csv"), "file,label", numbers.map(|n| format!("{n}.png,{}", angle(n))));
    }
    desk.write("tiny.safetensors", WEIGHTS);
    desk
}

/// Returns the coverage of the 90% intervals.
fn assert_learns(desk: &Desk, train: &str, test: &str) -> f64 {
    let trained = desk.json(&format!("train {train} --keep-labels 30 -o run --overwrite"));
    assert!(trained["task"] == "regression" && trained["held_out"]["n"] == 30, "{trained}");
    let scores = desk.json(&format!("eval run {test}"));
    assert!(number(&scores["r2"]) > 0.5 && number(&scores["coverage"]) > 0.75, "{train}: {scores}");
    number(&scores["coverage"])
}

/// One model's coverage varies with its thirty labels, but the mean of several tells more.
fn assert_hold_on_average(coverages: &[f64]) {
    assert!((0.85..0.98).contains(&(coverages.iter().sum::<f64>() / coverages.len() as f64)), "{coverages:?}");
}

#[test]
fn every_method_measures_an_angle_on_learned_frozen_and_pretrained_encoders() {
    let desk = bars();
    let coverages = [
        "--steps 20",
        "--method dkl --steps 20 --folds 2",
        "--method ssdkl --steps 20 --folds 2",
        "--method nn-gp --encoder dictionary --steps 30",
        "--method gp --encoder small",
        "--method gp --pretrained tiny.safetensors --image-size 24",
        "--pretrained tiny.safetensors --image-size 24 --fine-tune --steps 10 --folds 3",
    ]
    .map(|flags| assert_learns(&desk, &format!("train --labels train.csv {flags}"), "test --labels test.csv"));
    assert_hold_on_average(&coverages);
    let (_, notes) = desk.run("train train --labels train.csv --method gp -o alone");
    let scores = desk.json("eval alone test --labels test.csv");
    assert!(notes.contains(" 0 unlabeled") && number(&scores["r2"]) > 0.9, "{scores}");
    assert!((0.8..0.97).contains(&number(&scores["coverage"])), "{scores}");
    assert!(desk.run("predict run test").0.starts_with("id,prediction,std,lower,upper,status\n200.png,"));
    desk.run("report run");
    desk.run("train train --labels train.csv --keep-labels 60 --from run --steps 2 -o next");
}

#[test]
fn a_rating_is_learned_from_texts() {
    let desk = Desk::new();
    let row = |row: usize| {
        let words = [["dull", "awful", "slow"], ["fine", "great", "witty"]];
        let good = |place: usize| usize::from(draw(row, place) < draw(row, 0));
        let text: String = (1..=12)
            .map(|i| format!("{}{} ", words[good(i)][(row + i) % 3], ["", "."][usize::from(i % 6 == 0)]))
            .collect();
        format!("{text},{}", (1..=12).map(good).sum::<usize>())
    };
    desk.write_table("train.csv", "text,stars", (0..150).map(row));
    desk.write_table("test.csv", "text,stars", (200..800).map(row));
    let data = "train.csv --text text --target stars --task regression";
    let coverages = ["--steps 20", "--method nn --steps 60", "--encoder small --steps 5"]
        .map(|flags| assert_learns(&desk, &format!("{data} {flags}"), "test.csv"));
    assert_hold_on_average(&coverages);
}
