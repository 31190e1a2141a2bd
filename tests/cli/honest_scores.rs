//! The held-out score is what new examples will get, or else `train` says why it may not be.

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
