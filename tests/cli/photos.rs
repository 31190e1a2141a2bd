//! Training on folders of pictures.

use image::{Rgb, RgbImage};

use crate::{Desk, draw, number};

/// Noisy stripes that run across or down, in pictures of slightly different sizes.
fn stripes(desk: &Desk, folder: &str, across: bool, numbers: std::ops::Range<usize>) {
    std::fs::create_dir_all(desk.path(folder)).unwrap();
    for n in numbers {
        let picture = RgbImage::from_fn(16 + n as u32 % 3, 16, |x, y| {
            let bright = (if across { y } else { x } as usize + n) / 2 % 2;
            Rgb([0, 1, 2].map(|c| (120.0 * bright as f64 + 120.0 * draw(n, (y * 60 + x * 3 + c) as usize)) as u8))
        });
        picture.save(desk.path(&format!("{folder}/{n}.png"))).unwrap();
    }
}

/// With this many labels of each class, and ten times as many unlabeled pictures.
pub fn album(across: usize, down: usize) -> Desk {
    let desk = Desk::new();
    stripes(&desk, "photos/across", true, 0..across);
    stripes(&desk, "photos/down", false, 100..100 + down);
    stripes(&desk, "photos/unlabeled", true, 1000..1000 + 10 * across);
    stripes(&desk, "photos", false, 2000..2000 + 10 * down);
    stripes(&desk, "test/across", true, 3000..3010);
    stripes(&desk, "test/down", false, 4000..4010);
    desk
}

#[test]
fn a_rare_class_does_not_vanish() {
    let desk = album(40, 2);
    desk.run("train photos -o run");
    assert_eq!(desk.json("eval run test")["confusion"], serde_json::json!([[10, 0], [0, 10]]));
}

#[test]
fn a_test_folder_may_lack_a_class_and_an_unreadable_file_keeps_its_row() {
    let desk = album(5, 5);
    desk.write("photos/down/empty.jpg", "");
    assert!(desk.run("train photos -o run").1.contains("empty.jpg"));
    std::fs::remove_dir_all(desk.path("test/across")).unwrap();
    desk.write("test/down/cut.png", &desk.read("test/down/4000.png")[..200]);
    let scores = desk.json("eval run test");
    assert!(scores["n"] == 10 && scores["accuracy"] == 1.0 && scores["per_class"]["down"]["count"] == 10, "{scores}");
    let rows = desk.run("predict run test").0;
    assert!(rows.lines().count() == 12 && rows.ends_with("down/cut.png,,,unreadable\n"), "{rows}");
}

#[test]
fn auto_blends_in_a_network_that_is_named() {
    let desk = album(10, 10);
    let trained = desk.json("train photos --encoder resnet8 --steps 10 --batch 8 -o run");
    assert!(trained["method"] == "auto" && trained["held_out"]["n"] == 4, "{trained}");
    assert!(String::from_utf8_lossy(&desk.read("run/model.safetensors")).contains("members.1.encoder"));
    assert!(number(&desk.json("eval run test")["accuracy"]) >= 0.9);
}

#[test]
fn the_dictionary_serves_other_methods_and_folds_give_them_a_held_out_score() {
    let desk = album(10, 10);
    let trained = desk.json("train photos --method supervised --encoder dictionary --steps 20 --folds 2 -o run");
    assert!(trained["held_out"]["n"] == 10 && number(&trained["held_out"]["score"]) >= 0.9, "{trained}");
    desk.assert_fails("train photos --method cpc --encoder dictionary -o other", 2, &["fixed", "--encoder"]);
}

#[test]
fn a_perfect_score_on_few_labels_keeps_its_doubt_and_a_constant_scores_its_share() {
    let held_out = &album(3, 3).json("train photos -o run")["held_out"];
    assert!(held_out["score"] == 1.0 && held_out["baseline"] == 0.5 && number(&held_out["standard_error"]) > 0.1);
}

#[test]
fn time_takes_the_place_of_steps() {
    let desk = album(2, 2);
    desk.run("train photos --method supervised --time 1ns -o run");
    assert_eq!(desk.read("run/metrics.jsonl").iter().filter(|&&byte| byte == b'\n').count(), 1);
}

#[test]
fn one_picture_of_each_class_trains_at_any_size() {
    let desk = Desk::new();
    stripes(&desk, "photos/across", true, 0..1);
    stripes(&desk, "photos/down", false, 1..2);
    for size in ["1", "2x7", "16", "70x20"] {
        assert!(desk.json(&format!("train photos --image-size {size} -o run --overwrite"))["held_out"].is_null());
        assert!(desk.predicted("run photos", "confidence").iter().all(|p| (0.5..=1.0).contains(p)), "{size}");
    }
}
