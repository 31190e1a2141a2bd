use rand::RngExt;

use super::copies_among;
use crate::Key;
use crate::data::{Column, ColumnKind, Dataset, Examples, ImageSize, Input};

const SIDE: usize = 32;
const SIZE: ImageSize = ImageSize { height: SIDE, width: SIDE, channels: 1 };

fn unlabeled(examples: Examples) -> Dataset {
    Dataset::regression(examples.clone(), vec![None; examples.len()]).unwrap()
}

fn firsts(data: &Dataset) -> Vec<usize> {
    copies_among(data, &Vec::from_iter(0..data.examples.len())).firsts()
}

fn draw(source: usize, part: usize) -> f64 {
    Key(1).at(source).at(part).rng().random()
}

/// Checks that example `i` is in the set of example `i % sources`, for at least this share of the copies, and never in
/// another set.
fn assert_finds(examples: Examples, sources: usize, share: f64) {
    let firsts = firsts(&unlabeled(examples));
    assert!(firsts.iter().enumerate().all(|(i, first)| first % sources == i % sources), "sources were mixed up");
    let found = firsts[sources..].iter().filter(|&&first| first < sources).count();
    assert!(found as f64 >= share * (firsts.len() - sources) as f64, "only {found} copies of {sources} were found");
}

fn assert_finds_none(data: &Dataset) {
    assert_eq!(firsts(data), Vec::from_iter(0..data.examples.len()));
}

#[test]
fn replicates_are_found_with_or_without_noise_in_any_unit_and_number() {
    for (sources, noise, share) in [(30, 0.0, 1.0), (30, 0.02, 1.0), (2000, 0.004, 0.95)] {
        let cell = |i: usize, k: usize| 1e3f64.powi(k as i32) * (draw(i % sources, k) + noise * draw(i, 10 + k));
        let rows = (0..3 * sources).map(|i| Vec::from_iter((0..8).map(|k| cell(i, k))));
        assert_finds(Examples::rows(rows).unwrap(), sources, share);
    }
}

#[test]
fn rows_that_are_merely_dense_are_no_replicates() {
    for (rows, columns) in [(100, 1), (100, 2), (400, 3), (5000, 2), (100, 40)] {
        let rows = (0..rows).map(|i| Vec::from_iter((0..columns).map(|k| draw(i, k))));
        assert_finds_none(&unlabeled(Examples::rows(rows).unwrap()));
    }
}

#[test]
fn equal_rows_are_normal_among_few_levels_unless_an_experiment_repeats_them() {
    let by_chance = (0..100).map(|i| [0, 1, 2].map(|k| (3.0 * draw(i, k)).floor()));
    assert_finds_none(&unlabeled(Examples::rows(by_chance).unwrap()));

    let planned = Examples::rows((0..81).map(|i| [1, 3, 9].map(|step| f64::from(i / step % 3)))).unwrap();
    assert_finds(planned.clone(), 27, 1.0);

    let mut categories = unlabeled(planned);
    let kind = ColumnKind::Category(["a", "b", "c"].map(String::from).into());
    categories.schema.input = Input::Table(vec![Column { name: "level".into(), kind }; 3]);
    assert_finds_none(&categories);
}

/// A picture of a few soft spots.
fn spots(source: usize) -> impl Fn(usize, usize) -> f64 {
    let spots = Vec::from_iter((0..12).map(|spot| [0, 1].map(|axis| SIDE as f64 * draw(source, 2 * spot + axis))));
    move |x, y| {
        let glow = |[a, b]: &[f64; 2]| (-((x as f64 - a).powi(2) + (y as f64 - b).powi(2)) / 14.0).exp();
        (30.0 + 80.0 * spots.iter().map(glow).sum::<f64>()).min(200.0)
    }
}

#[test]
fn brighter_noisier_mirrored_and_turned_pictures_are_found() {
    for (sources, share) in [(10, 1.0), (150, 0.97)] {
        let picture = |i: usize| {
            let (source, mut rng) = (spots(i % sources), Key(2).at(i).rng());
            (0..SIDE * SIDE).map(move |pixel| match (i / sources, pixel % SIDE, pixel / SIDE) {
                (0, x, y) => source(x, y),
                (1, x, y) => 1.15 * source(x, y) + 10.0,
                (2, x, y) => source(x, y) + 6.0 * rng.random::<f64>(),
                (3, x, y) => source(SIDE - 1 - x, y),
                (_, x, y) => 0.7 * source(y, SIDE - 1 - x),
            })
        };
        let pixels = (0..5 * sources).flat_map(picture).map(|value| value as u8).collect();
        assert_finds(Examples::images(SIZE, pixels).unwrap(), sources, share);
    }
}

#[test]
fn pictures_that_all_look_alike_are_no_copies() {
    let stripes = |i: usize| {
        let (phase, mut rng) = (6.0 * draw(i, 0), Key(3).at(i).rng());
        let across = move |pixel: usize| if i.is_multiple_of(2) { pixel % SIDE } else { pixel / SIDE } as f64;
        (0..SIDE * SIDE).map(move |pixel| 100.0 + 100.0 * (across(pixel) + phase).sin() + 50.0 * rng.random::<f64>())
    };
    let pixels = (0..60).flat_map(stripes).map(|value| value as u8).collect();
    assert_finds_none(&unlabeled(Examples::images(SIZE, pixels).unwrap()));
}

#[test]
fn texts_with_other_case_punctuation_or_a_few_other_words_are_found() {
    for (sources, words) in [(20, 15), (300, 15), (20, 400)] {
        let text = |i: usize| {
            let mut text = Vec::from_iter((0..words).map(|k| format!("w{}", (2000.0 * draw(i % sources, k)) as u32)));
            match i / sources {
                0 => {}
                1 => return text.join(",  ").to_uppercase() + "!",
                2 => text[7] = "changed".into(),
                _ => text.insert(0, "Re: fwd:".into()),
            }
            text.join(" ")
        };
        assert_finds(Examples::texts((0..4 * sources).map(text)), sources, 0.99);
    }
}

#[test]
fn texts_from_one_template_or_without_words_are_no_copies() {
    let filled =
        |i: usize| format!("Dear sir, we regret that your parcel of last week with the number {i} has been lost");
    assert_finds_none(&unlabeled(Examples::texts((0..50).map(filled))));
    assert_finds_none(&unlabeled(Examples::texts((1..20).map(|i| "-".repeat(i)))));
}
