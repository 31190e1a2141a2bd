//! `--target A,B`.

use serde_json::Value;

use crate::{Desk, draw, number};

fn wave(i: usize) -> f64 {
    (9.0 * draw(i, 0)).sin() + (7.0 * draw(i, 1)).cos()
}

/// `strength` is in the first 20 rows, `cost` in all but the first five, and `grade` in every other.
fn lab() -> Desk {
    let desk = Desk::new();
    let row = |i: usize, is_whole: bool| {
        let cell = |is_there: bool, text: String| if is_there || is_whole { text } else { String::new() };
        let strength = cell(i < 20, (30.0 + 5.0 * wave(i) + 0.2 * draw(i, 3)).to_string());
        let cost = cell(i >= 5, (9.0 - 2.0 * wave(i) + 0.1 * draw(i, 4)).to_string());
        let grade = cell(i.is_multiple_of(2), if draw(i, 2) > 0.5 { "high" } else { "low" }.into());
        format!("{},{},{},{strength},{cost},{grade}", draw(i, 0), draw(i, 1), draw(i, 2))
    };
    desk.write_table("lab.csv", "a,b,c,strength,cost,grade", (0..120).map(|i| row(i, false)));
    desk.write_table("new.csv", "a,b,c,strength,cost,grade", (200..400).map(|i| row(i, true)));
    desk.write_table("inputs.csv", "c,a,b", (200..203).map(|i| [2, 0, 1].map(|it| draw(i, it).to_string()).join(",")));
    desk
}

#[test]
fn each_target_has_its_own_labels_and_none_is_an_input() {
    let desk = lab();
    let trained = desk.json("train lab.csv --target Strength,cost,grade --steps 20 -o run");
    assert_eq!(["strength", "cost", "grade"].map(|name| trained["targets"][name]["labeled"].clone()), [20, 115, 60]);

    let table = desk.run("predict run inputs.csv --cautions").0;
    let header = "id,strength_prediction,strength_std,strength_lower,strength_upper,\
                  cost_prediction,cost_std,cost_lower,cost_upper,grade_prediction,grade_confidence,status,caution";
    assert!(table.starts_with(header) && table.lines().count() == 4, "{table}");
    let piped =
        desk.command("predict run/model.safetensors - --cautions").write_stdin(desk.read("inputs.csv")).output();
    assert_eq!(String::from_utf8(piped.unwrap().stdout).unwrap(), table);
    assert_eq!(
        desk.predicted("run inputs.csv", "cost_prediction"),
        desk.predicted("run new.csv", "cost_prediction")[..3]
    );

    let scores = &desk.json("eval run new.csv")["targets"];
    assert!(number(&scores["cost"]["r2"]) > 0.9 && number(&scores["grade"]["accuracy"]) > 0.9, "{scores}");
    desk.run("report run --test new.csv");
    assert!(
        ["strength", "cost", "grade"]
            .iter()
            .all(|it| desk.text("run/report.html").contains(&format!("Predicting {it}")))
    );
    assert_eq!(desk.json("check lab.csv --target strength,cost")["targets"]["cost"]["labeled"], 115);
    assert_eq!(desk.json("train lab.csv --from run --steps 2 -o next")["targets"].as_object().unwrap().len(), 3);

    desk.write("some.csv", desk.text("new.csv").replacen("strength", "other", 1));
    let (scores, notes) = desk.run("eval run some.csv --json");
    let scores: Value = serde_json::from_str(&scores).unwrap();
    assert!(
        scores["targets"]["strength"].is_null()
            && scores["targets"]["cost"]["n"] == 200
            && notes.contains("not scored")
    );
}

#[test]
fn a_target_with_few_labels_gains_from_a_related_one_with_many() {
    let desk = lab();
    desk.run("train lab.csv --target strength,cost --ignore grade -o both");
    desk.run("train lab.csv --target strength --ignore grade,cost -o alone");
    let both = desk.json("eval both new.csv")["targets"]["strength"].clone();
    assert!(number(&both["rmse"]) < 0.6 * number(&desk.json("eval alone new.csv")["rmse"]), "{both}");
    assert!(number(&both["coverage"]) > 0.8);
}

#[test]
fn an_audit_names_each_labels_target_and_corrects_only_that() {
    let desk = lab();
    let mut lines = Vec::from_iter(desk.text("lab.csv").lines().map(String::from));
    let mut cells = Vec::from_iter(lines[10].split(','));
    cells[4] = "25";
    lines[10] = cells.join(",");
    desk.write("lab.csv", lines.join("\n"));
    let train = "train lab.csv --target strength,cost --ignore grade --method linear";
    desk.run(&format!("{train} -o run"));
    desk.run("audit run -n 1 -o fixes.csv");
    let audit = desk.text("fixes.csv");
    assert!(
        audit.starts_with("id,label,suggested,score,target,exact_id,fingerprint\n10,25") && audit.contains(",cost,"),
        "{audit}"
    );

    desk.write("fixes.csv", "id,label,suggested,score,target\n10,,9,9,cost\n");
    let fixed = &desk.json(&format!("{train} --corrections fixes.csv -o fixed"))["targets"];
    assert_eq!([&fixed["strength"]["labeled"], &fixed["cost"]["labeled"]], [20, 114]);
    desk.write("plain.csv", "id,label\n30,31\n");
    desk.assert_fails(&format!("{train} --labels plain.csv -o no"), 2, &["plain.csv", "several targets"]);
}

#[test]
fn a_column_whose_name_has_a_comma_wins_and_wrong_names_are_refused() {
    let desk = Desk::new();
    let row = |i: usize| (0..4).map(|column| draw(i, column).to_string()).collect::<Vec<_>>().join(",");
    desk.write_table("odd.csv", "x,a,b,\"a,b\"", (0..20).map(row));
    let train = "train odd.csv --method linear --overwrite -o run --target";
    assert!(desk.json(&format!("{train} a,b"))["targets"].is_null());
    assert_eq!(
        Vec::from_iter(desk.json(&format!("{train} a,b,x"))["targets"].as_object().unwrap().keys()),
        ["a,b", "x"]
    );
    desk.assert_fails(&format!("{train} x,c"), 2, &["\"c\"", "--target"]);
    desk.assert_fails(&format!("{train} x,X"), 2, &["twice"]);
    desk.assert_fails("compare odd.csv --target b,x", 2, &["one target"]);
    desk.assert_fails("embed run odd.csv -o f.npy", 2, &["several targets"]);
}
