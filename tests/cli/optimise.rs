//! `suggest --maximize` and `--minimize`, among given examples.

mod bounds;

use std::collections::HashSet;

use serde_json::Value;

use crate::suggest::fill_in;
use crate::{Desk, draw, number};

const ROWS: usize = 300;

fn hill(i: usize) -> f64 {
    10.0 - 20.0 * (draw(i, 0) - 0.7).powi(2) - 10.0 * (draw(i, 1) - 0.3).powi(2)
}

/// `label` gives the cells of the targets.
fn pool(desk: &Desk, name: &str, targets: &str, label: impl Fn(usize) -> String) {
    let row = |i| format!("{},{},{},{}", draw(i, 0), draw(i, 1), ["p", "q"][i % 2], label(i));
    desk.write_table(name, &format!("a,b,label,{targets}"), (0..ROWS).map(row));
}

fn first(count: usize, value: impl Fn(usize) -> f64) -> impl Fn(usize) -> String {
    move |i| if i < count { value(i).to_string() } else { String::new() }
}

fn examples(picks: &Value) -> Vec<usize> {
    picks.as_array().unwrap().iter().map(|pick| pick["id"].as_str().unwrap().parse::<usize>().unwrap() - 1).collect()
}

fn rank(i: usize) -> usize {
    (0..ROWS).filter(|&other| hill(other) > hill(i)).count()
}

#[test]
fn rounds_from_no_labels_find_the_top_and_the_files_go_back_in_as_labels() {
    let desk = Desk::new();
    pool(&desk, "pool.csv", "y", |_| String::new());
    let (mut labels, mut measured) = (String::new(), Vec::new());
    for round in 0..3 {
        let (_, notes) = desk.run(&format!("suggest pool.csv --maximize y -n 7 {labels} -o {round}.csv"));
        assert_eq!(notes.contains("only explores"), round == 0, "{notes}");
        assert!(
            desk.text(&format!("{round}.csv")).starts_with("id,label,score,prediction,lower,upper,a,b,input_label")
        );
        let index = |id: &str| id.parse::<usize>().unwrap() - 1;
        measured.extend(
            fill_in(&desk, &format!("{round}.csv"), |id| hill(index(id)).to_string()).iter().map(|id| index(id)),
        );
        labels += &format!(" --labels {round}.csv");
    }
    assert_eq!(HashSet::<&usize>::from_iter(&measured).len(), 21);
    assert_eq!(measured.into_iter().map(rank).min(), Some(0));
}

#[test]
fn both_directions_work_under_noise_and_a_model_gives_its_own_predictions() {
    let desk = Desk::new();
    pool(&desk, "pool.csv", "y", first(40, |i| hill(i) + draw(i, 9) - 0.5));
    let lowest = examples(&desk.json("suggest pool.csv --target y --minimize -n 3"));
    assert!(lowest.iter().all(|&i| i >= 40 && rank(i) > ROWS - 30), "{lowest:?}");

    desk.run("train pool.csv --target y --method gp -o run");
    desk.write_table(
        "bare.csv",
        "a,b,label",
        desk.text("pool.csv").lines().skip(1).map(|row| row.rsplit_once(',').unwrap().0.into()),
    );
    let predicted = ["prediction", "upper"].map(|key| desk.predicted("run pool.csv", key));
    // The second file lacks the labels, which only the model knows.
    for file in ["pool.csv", "bare.csv"] {
        let picks = desk.json(&format!("suggest {file} --model run --maximize y -n 4"));
        assert!(examples(&picks).into_iter().all(|i| i >= 40 && rank(i) < ROWS / 5), "{picks}");
        for (pick, i) in picks.as_array().unwrap().iter().zip(examples(&picks)) {
            assert!(
                (number(&pick["prediction"]) - predicted[0][i]).abs() < 2e-3
                    && (number(&pick["upper"]) - predicted[1][i]).abs() < 2e-3
            );
            assert_eq!((number(&pick["a"]), pick["input_label"].as_str()), (draw(i, 0), Some(["p", "q"][i % 2])));
        }
    }
}

#[test]
fn a_batch_is_not_spent_on_near_twins_and_replicates_do_no_harm() {
    let desk = Desk::new();
    let measured = (0..24).map(|i| format!("{},{},{}", draw(i / 3, 0), draw(i / 3, 1), hill(i / 3) + draw(i, 9) / 5.0));
    let twins = (0..200).map(|i| format!("{},{},", draw(8 + i / 5, 0) + (i % 5) as f64 * 1e-4, draw(8 + i / 5, 1)));
    desk.write_table("twins.csv", "a,b,y", measured.chain(twins));
    let families = HashSet::<usize>::from_iter(
        examples(&desk.json("suggest twins.csv --maximize y -n 5")).iter().map(|i| (i - 24) / 5),
    );
    assert!(families.len() >= 4, "{families:?}");
}

#[test]
fn several_goals_spread_over_their_trade_off_and_each_has_its_label_column() {
    let desk = Desk::new();
    // The trade-off runs along a, and b only costs. The cost is known for every row.
    let strength = first(25, |i| draw(i, 0));
    pool(&desk, "pool.csv", "strength,cost", |i| format!("{},{}", strength(i), draw(i, 0).powi(2) + draw(i, 1)));
    let line = "suggest pool.csv --maximize strength --minimize cost -n 6";
    let picks = examples(&desk.json(line));
    let along = Vec::from_iter(picks.iter().map(|&i| draw(i, 0)));
    assert!(
        picks.iter().all(|&i| draw(i, 1) < 0.25 || draw(i, 0) > 0.95)
            && along.iter().any(|&a| a < 0.45)
            && along.iter().any(|&a| a > 0.7),
        "{along:?}"
    );

    let table = desk.run(line).0;
    assert!(table.starts_with(
        "id,strength_label,cost_label,score,strength_prediction,strength_lower,strength_upper,cost_prediction,"
    ));
    desk.write("round.csv", table.replace(",,,", ",0.5,,"));
    let trained = desk.json("train pool.csv --target strength,cost --labels round.csv --method linear -o run");
    assert_eq!(["strength", "cost"].map(|target| &trained["targets"][target]["labeled"]), [31, ROWS]);
}

#[test]
fn texts_can_be_optimised_too() {
    let desk = Desk::new();
    let words = ["awful", "poor", "fine", "superb"];
    let score = first(24, |i| (i % 4) as f64 + draw(i, 1) / 4.0);
    desk.write_table(
        "ads.csv",
        "text,y",
        (0..120).map(|i| format!("a {} offer w{} w{},{}", words[i % 4], i % 7, i % 11, score(i))),
    );
    let picks = examples(&desk.json("suggest ads.csv --text text --maximize y -n 3"));
    assert!(picks.iter().all(|i| i % 4 == 3), "{picks:?}");
}

#[test]
fn a_goal_that_makes_no_sense_is_refused() {
    let desk = Desk::new();
    pool(&desk, "pool.csv", "y", first(10, hill));
    desk.assert_fails("suggest pool.csv --target y --maximize --minimize", 2, &["both high and low"]);
    desk.assert_fails("suggest pool.csv --maximize y --minimize", 2, &["no target of its own"]);
    desk.assert_fails("suggest pool.csv --maximize yy", 2, &["no column \"yy\""]);
    desk.assert_fails("suggest pool.csv --maximize label", 2, &["number"]);
    desk.assert_fails("suggest pool.csv --maximize y -n 501", 2, &["from 1 to 500"]);
    assert!(desk.run("suggest pool.csv --maximize -n 2").1.contains("warning: no labels were read"));
}
