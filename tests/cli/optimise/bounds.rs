//! `--require`, failed runs and a spent pool, among given examples.

use super::{ROWS, examples, first, hill, pool};
use crate::suggest::fill_in;
use crate::{Desk, draw, normal, number};

fn cost(i: usize) -> f64 {
    100.0 * draw(i, 0) + 10.0 * draw(i, 1)
}

fn rank_among(i: usize, is_allowed: impl Fn(usize) -> bool) -> usize {
    (0..ROWS).filter(|&other| is_allowed(other) && hill(other) > hill(i)).count()
}

#[test]
fn a_measured_outcome_is_bounded_by_its_chance_and_comes_back_in_the_label_file() {
    let desk = Desk::new();
    pool(&desk, "pool.csv", "y,cost", |i| format!("{},{}", first(25, hill)(i), first(25, cost)(i)));
    let line = "suggest pool.csv --maximize y --require Cost<=40 -n 4";
    let picks = desk.json(line);
    assert!(
        examples(&picks).into_iter().all(|i| cost(i) < 42.0 && rank_among(i, |it| cost(it) <= 40.0) < 20),
        "{picks}"
    );
    assert!(picks.as_array().unwrap().iter().all(|pick| (0.2..=1.0).contains(&number(&pick["chance"]))), "{picks}");

    let (table, notes) = desk.run(line);
    let header =
        "id,y_label,cost_label,score,y_prediction,y_lower,y_upper,cost_prediction,cost_lower,cost_upper,chance,a,";
    assert!(table.starts_with(header), "{table}");
    let best = (0..25).filter(|&i| cost(i) <= 40.0).max_by(|&a, &b| hill(a).total_cmp(&hill(b))).unwrap();
    let standing = format!("the best run so far within the bounds is row {} of the data", best + 1);
    assert!(notes.lines().last().unwrap().contains(&standing), "{notes}");
    desk.write("round.csv", table.replacen(",,,", ",11.5,39,", 1));
    assert!(desk.run(&format!("{line} --labels round.csv")).1.contains("with 11.5 as \"y\""));
}

#[test]
fn known_columns_and_their_sums_are_bounded_exactly() {
    let desk = Desk::new();
    pool(&desk, "pool.csv", "cost,y", |i| format!("{},{}", cost(i), first(20, hill)(i)));
    let line = "suggest pool.csv --maximize y --require cost<40 --require 2*a<=b";
    let picks = desk.json(&format!("{line} -n 6"));
    assert!(picks.as_array().unwrap().iter().all(|pick| pick["chance"] == 1.0 && pick["label"].is_null()), "{picks}");
    // Without labels the round only explores, and keeps the bounds all the same.
    let explored = desk.json(&format!("{line} -n 20 --keep-labels 2"));
    let all = [examples(&picks), examples(&explored)].concat();
    assert!(all.len() == 26 && all.into_iter().all(|i| cost(i) < 40.0 && 2.0 * draw(i, 0) <= draw(i, 1)), "{picks}");
}

#[test]
fn a_goal_that_is_known_for_every_row_is_taken_as_it_stands() {
    let desk = Desk::new();
    // No model could learn this price.
    let price = |i: usize| (1000.0 * draw(i, 7)).round();
    pool(&desk, "pool.csv", "y,price", |i| format!("{},{}", first(30, hill)(i), price(i)));
    let (output, notes) = desk.run("suggest pool.csv --minimize price --require y>=8 -n 3 --json");
    assert!(!notes.contains("warning"), "{notes}");
    let picks = serde_json::from_str(&output).unwrap();
    let cheapest = (30..ROWS).filter(|&i| hill(i) >= 8.2).map(price).fold(f64::MAX, f64::min);
    assert!(examples(&picks).into_iter().any(|i| price(i) <= cheapest && hill(i) >= 8.0), "{picks}");
    for (pick, i) in picks.as_array().unwrap().iter().zip(examples(&picks)) {
        assert_eq!(["prediction", "lower", "upper"].map(|it| number(&pick[format!("price_{it}")])), [price(i); 3]);
    }
}

#[test]
fn a_bound_that_is_misspelled_or_cannot_be_met_is_named() {
    let desk = Desk::new();
    pool(&desk, "pool.csv", "y,cost", |i| format!("{},{}", first(10, hill)(i), cost(i)));
    for (bound, problem) in [
        ("costt<=60", "did you mean \"cost\"?"),
        ("cost", "this is no bound"),
        ("cost<=-1", "so none meets it"),
        ("a+b>2", "so none meets it"),
        ("label<=3", "holds no numbers"),
        ("y+a<=3", "a sum takes only inputs"),
        ("y=3", "give it a range"),
    ] {
        let line = format!("suggest pool.csv --maximize y --require {bound}");
        desk.assert_fails(&line, 2, &[&format!("--require \"{bound}\""), problem]);
    }
    desk.assert_fails(
        "suggest pool.csv --maximize y --require y<=1 --require y>=2",
        2,
        &["y<=1", "y>=2", "nothing is"],
    );
    desk.assert_fails("suggest pool.csv --target y --require a<=1", 2, &["needs a goal or a space"]);
}

#[test]
fn failed_runs_are_not_repeated_and_picks_keep_out_of_their_region() {
    let desk = Desk::new();
    let fails = |i: usize| draw(i, 0) > 0.6;
    let result = |i: usize| if fails(i) { ["failed", "FAILED (gelled)"][i % 2].into() } else { hill(i).to_string() };
    pool(&desk, "pool.csv", "y", |i| if i < 40 { result(i) } else { String::new() });
    desk.run("suggest pool.csv --maximize y -n 5 --with-labeled -o round.csv");
    assert_eq!(desk.text("round.csv").matches(",failed,").count(), (0..40).filter(|&i| fails(i)).count());

    desk.run("suggest pool.csv --maximize y -n 5 -o picks.csv");
    let index = |id: &str| id.parse::<usize>().unwrap() - 1;
    let picks = Vec::from_iter(fill_in(&desk, "picks.csv", |_| "failed".into()).iter().map(|id| index(id)));
    assert!(picks.iter().all(|&i| i >= 40) && picks.iter().filter(|&&i| fails(i)).count() <= 1, "{picks:?}");
    assert!(picks.iter().any(|&i| !fails(i) && rank_among(i, |it| !fails(it)) < 5), "{picks:?}");
    let next = examples(&desk.json("suggest pool.csv --maximize y -n 5 --labels picks.csv"));
    assert!(next.iter().all(|i| !picks.contains(i)), "{next:?}");
}

#[test]
fn train_and_eval_read_failed_among_numbers_and_it_stays_a_class_among_classes() {
    let desk = Desk::new();
    pool(&desk, "runs.csv", "y", |i| if i % 3 == 0 { "Failed".into() } else { first(60, hill)(i) });
    let (trained, notes) = desk.run("train runs.csv --target y --method linear -o run --json");
    assert!(notes.contains("\"Failed\" marks a run that gave no number, 100 in all"), "{notes}");
    assert_eq!(serde_json::from_str::<serde_json::Value>(&trained).unwrap()["labeled"], 40);
    assert_eq!(desk.json("eval run runs.csv")["n"], 40);

    pool(&desk, "tests.csv", "y", |i| ["failed", "passed"][usize::from(draw(i, 0) > 0.5)].into());
    assert_eq!(desk.json("train tests.csv --target y --method linear -o classes")["labeled"], ROWS);
    pool(&desk, "lost.csv", "y", |i| if i < 5 { "failed".into() } else { String::new() });
    desk.assert_fails("train lost.csv --target y --task regression -o lost", 2, &["every run has failed"]);
    assert!(desk.run("suggest lost.csv --maximize y -n 3").1.contains("every run has failed, 5 in all"));
}

#[test]
fn once_the_best_is_measured_the_best_predictions_follow() {
    let desk = Desk::new();
    let dose = |i: usize| 10.0 * draw(i, 0);
    let rank = |i: usize| (0..200).filter(|&other| dose(other) > dose(i)).count();
    let label = |i: usize| (rank(i) < 12 || i < 20).then(|| format!("{:.1}", 10.0 * dose(i) + 0.3 * normal(i, 2)));
    let row = |i: usize| format!("{},{},{}", dose(i), normal(i, 1), label(i).unwrap_or_default());
    desk.write_table("doses.csv", "dose,b,y", (0..200).map(row));
    let (output, notes) = desk.run("suggest doses.csv --maximize y -n 6 --json");
    let picks = serde_json::from_str(&output).unwrap();
    assert!(examples(&picks).into_iter().all(|i| rank(i) < 21), "{picks}");
    assert!(picks.as_array().unwrap().is_sorted_by(|a, b| number(&a["prediction"]) >= number(&b["prediction"])));
    assert!(notes.contains("these are the best predictions") && notes.contains("is unlikely to beat it"), "{notes}");
}

#[test]
fn data_with_decimal_commas_gets_commas_throughout_and_takes_them_in_a_bound() {
    let desk = Desk::new();
    let row = |i: usize| format!("{:.2};{:.2};{}", draw(i, 0), draw(i, 1), first(20, |i| (hill(i) - 20.0).round())(i));
    desk.write_table("pool.csv", "a;b;y", (0..60).map(|i| row(i).replace('.', ",")));
    let line = "suggest pool.csv --maximize y --require a<=0,5 -n 3";
    assert!(examples(&desk.json(line)).into_iter().all(|i| draw(i, 0) < 0.505));
    let table = desk.run(line).0;
    assert!(!table.contains(['.', '\'']) && table.contains(",\"-1"), "{table}");
    desk.write("round.csv", table.replacen(",,", ",\"-2,125\",", 1));
    assert!(desk.run(&format!("{line} --labels round.csv")).1.contains("with -2.125 as"));
}
