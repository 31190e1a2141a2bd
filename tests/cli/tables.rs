//! Training on tables.

use crate::{Desk, draw, number};

/// Rows of two inputs and a smooth target with a little noise; the first `labeled` have it.
fn wave(rows: std::ops::Range<usize>, labeled: usize) -> impl Iterator<Item = String> {
    rows.map(move |i| {
        let y = (3.0 * draw(i, 0)).sin() + draw(i, 1) + 0.1 * draw(i, 2);
        format!("{},{},{}", draw(i, 0), draw(i, 1), if i < labeled { y.to_string() } else { String::new() })
    })
}

fn desk_with_waves() -> Desk {
    let desk = Desk::new();
    desk.write_table("train.csv", "a,b,y", wave(0..90, 40));
    desk.write_table("test.csv", "a,b,y", wave(100..400, 400));
    desk
}

#[test]
fn each_regression_method_learns() {
    let desk = desk_with_waves();
    for method in ["auto", "gp", "nn", "nn-gp", "dkl", "ssdkl"] {
        let trained = desk
            .json(&format!("train train.csv --target y --method {method} --steps 60 --lr 0.005 --folds 3 -o {method}"));
        let held_out = &trained["held_out"];
        assert!(number(&held_out["score"]) < 0.7 * number(&held_out["baseline"]) && held_out["n"] == 40, "{trained}");
        let scores = desk.json(&format!("eval {method} test.csv"));
        assert!(number(&scores["r2"]) > 0.7 && scores["n_seen"] == 0, "{method} {scores}");
        let narrower = desk.json(&format!("eval {method} test.csv --interval 0.5"));
        assert!(number(&narrower["width"]) < number(&scores["width"]));
    }
}

#[test]
fn the_intervals_of_each_regression_method_are_neither_too_narrow_nor_too_wide() {
    let desk = Desk::new();
    desk.write_table("train.csv", "a,b,y", wave(0..260, 200));
    desk.write_table("test.csv", "a,b,y", wave(1000..3000, 3000));
    for method in ["auto", "gp", "nn", "nn-gp", "dkl", "ssdkl"] {
        // One seed's coverage also depends on how the instruction set rounds, so this takes the mean of three.
        let runs = [0, 1, 2].map(|seed| {
            let run = format!("{method}-{seed}");
            desk.run(&format!(
                "train train.csv --target y --method {method} --steps 60 --lr 0.005 --folds 5 --seed {seed} -o {run}"
            ));
            run
        });
        for (level, allowed) in [(0.9, 0.85..0.97), (0.5, 0.42..0.64)] {
            let of_run =
                |run: &String| number(&desk.json(&format!("eval {run} test.csv --interval {level}"))["coverage"]);
            let coverage = runs.iter().map(of_run).sum::<f64>() / runs.len() as f64;
            assert!(allowed.contains(&coverage), "{method} holds {coverage} at {level}");
        }
    }
}

#[test]
fn the_seed_decides_every_bit_of_the_model() {
    let desk = desk_with_waves();
    let model = |seed: u64| {
        desk.run(&format!("train train.csv --target y --steps 12 --seed {seed} -o run --overwrite"));
        desk.read("run/model.safetensors")
    };
    let first = model(0);
    assert!(first == model(0) && first != model(1));
}

#[test]
fn hidden_labels_reach_nothing() {
    let desk = Desk::new();
    let model = |rows: Vec<String>| {
        desk.write_table("all.csv", "a,b,y", rows);
        desk.run("train all.csv --target y --keep-labels 20 --steps 12 -o run --overwrite");
        desk.read("run/model.safetensors")
    };
    let rows: Vec<_> = wave(0..60, 60).collect();
    let first = model(rows.clone());
    let options =
        scant::data::ReadOptions { target: Some("y".into()), keep_labels: "20".parse().ok(), ..Default::default() };
    let kept = scant::data::load(&scant::data::Source::path(desk.path("all.csv")), &options).unwrap().labeled();
    let spoil = |(i, row): (usize, &String)| {
        if kept.contains(&i) { row.clone() } else { format!("{},{i}", row.rsplit_once(',').unwrap().0) }
    };
    assert!(first == model(rows.iter().enumerate().map(spoil).collect()));
}

#[test]
fn predict_keeps_ids_and_order_and_fills_in_for_missing_cells() {
    let desk = Desk::new();
    let row = |i: usize| {
        format!(
            "r{i},{},{},{}",
            if i.is_multiple_of(7) { "?".into() } else { draw(i, 0).to_string() },
            ["=red", "blue"][i % 2],
            draw(i, 1)
        )
    };
    desk.write_table("train.csv", "name,a,colour,y", (0..30).map(row));
    desk.run("train train.csv --target y --id name --steps 5 -o run");
    desk.write("new.csv", "colour,name,a\nblue,007,\ngreen,=x,0.5\n");
    desk.run("predict run new.csv -o out.csv");
    let mut table = csv::Reader::from_path(desk.path("out.csv")).unwrap();
    assert_eq!(table.headers().unwrap(), vec!["id", "prediction", "std", "lower", "upper", "status"]);
    let rows: Vec<(String, f64, f64, f64, f64, String)> = table.deserialize().map(Result::unwrap).collect();
    assert_eq!([&rows[0].0, &rows[1].0], ["007", "'=x"]);
    assert!(rows.iter().all(|(_, mean, std, lower, upper, _)| lower < mean && mean < upper && *std > 0.0));
    // Training had blanks in `a`, but no green.
    assert_eq!([&rows[0].5, &rows[1].5], ["ok", "unfamiliar"]);
}

#[test]
fn a_single_fold_trains_one_network_and_claims_no_score() {
    let desk = desk_with_waves();
    let (printed, _) = desk.run("train train.csv --target y --method ssdkl --folds 1 --steps 5 -o run");
    assert!(printed.contains("No held-out score"), "{printed}");
    let names = safetensors::SafeTensors::deserialize(&desk.read("run/model.safetensors")).unwrap().names().join(" ");
    assert!(names.contains("members.0.gp.features") && !names.contains("members.1."));
}

#[test]
fn the_held_out_score_finds_nothing_in_noise() {
    let desk = Desk::new();
    let row = |i: usize| (0..9).map(|column| draw(i, column).to_string()).collect::<Vec<_>>().join(",");
    desk.write_table("noise.csv", "a,b,c,d,e,f,g,h,y", (0..80).map(row));
    for method in ["auto", "ssdkl"] {
        let line = format!("train noise.csv --target y --keep-labels 50 --method {method} --steps 50 -o {method}");
        let held_out = desk.json(&line)["held_out"].clone();
        assert!(number(&held_out["score"]) > 0.97 * number(&held_out["baseline"]), "{held_out}");
        assert!((0.01..0.05).contains(&number(&held_out["standard_error"])), "{held_out}");
    }
}

#[test]
fn groups_stay_on_one_side_of_each_fold_and_few_groups_are_warned_of() {
    let desk = Desk::new();
    // Each farm is easy to recognise, and its yield says nothing about another's.
    let row = |i: usize| {
        let (soil, y) = (draw(i % 8, 0) + draw(i, 1) / 1000.0, draw(i % 8, 2) + draw(i, 3) / 100.0);
        format!("f{},{soil},{},{y}", i % 8, draw(i, 4))
    };
    desk.write_table("farms.csv", "farm,soil,rain,y", (0..48).map(row));
    let train = |flag: &str| format!("train farms.csv --target y --method gp {flag} farm -o run --overwrite");
    // Without the rain, a farm's rows are near-copies, which stay together even if no group is named.
    let [mixed, apart, as_copies] = ["--ignore", "--group", "--ignore rain --ignore"]
        .map(|flag| number(&desk.json(&train(flag))["held_out"]["score"]));
    assert!(apart > 5.0 * mixed && as_copies > 5.0 * mixed, "{apart} and {as_copies} against {mixed}");
    assert!(desk.run(&train("--group")).1.contains("only 8 groups"));
}

#[test]
fn both_classifiers_learn_three_classes_with_honest_probabilities() {
    let desk = Desk::new();
    let row = |i: usize| {
        format!(
            "{},{},{}",
            draw(i, 0),
            draw(i, 1),
            ["low", "mid", "high"][(2.6 * draw(i, 0) + 0.4 * draw(i, 2)) as usize]
        )
    };
    desk.write_table("train.csv", "a,b,y", (0..60).map(row).chain(["0.5,0.5,odd".into()]));
    desk.write_table("test.csv", "a,b,y", (100..500).map(row));
    for method in ["gp", "supervised"] {
        let (printed, warnings) =
            desk.run(&format!("train train.csv --target y --method {method} -o {method} --quiet"));
        assert!(
            printed.contains("on 60 labels; the commonest class") && warnings.contains("\"odd\""),
            "{printed}{warnings}"
        );
        let scores = desk.json(&format!("eval {method} test.csv"));
        assert!(number(&scores["accuracy"]) > 0.75 && number(&scores["ece"]) < 0.15, "{method} {scores}");
    }
}

#[test]
fn copies_of_a_row_do_not_flatter_the_score() {
    let desk = Desk::new();
    desk.write_table(
        "copies.csv",
        "a,b,y",
        (0..60).map(|i| format!("{},{},{}", draw(i % 20, 0), draw(i % 20, 1), draw(i % 20, 2))),
    );
    let held_out = desk.json("train copies.csv --target y --method gp -o run")["held_out"].clone();
    assert!(number(&held_out["score"]) > 0.8 * number(&held_out["baseline"]), "{held_out}");
}

#[test]
fn classes_too_rare_to_score_leave_no_score_and_no_false_confidence() {
    let desk = Desk::new();
    let row = |i: usize| format!("{},{}", draw(i, 0), if i < 15 { "ok".into() } else { format!("fault {i}") });
    desk.write_table("rare.csv", "a,y", (0..30).map(row));
    assert!(desk.json("train rare.csv --target y -o run")["held_out"].is_null());
    assert!(desk.predicted("run rare.csv", "confidence").iter().all(|&confidence| confidence < 0.8));
}
