//! Files as a lab saves them, through the commands. `tests/readers` has their other spellings.

use crate::{Desk, draw, number};

fn truth(i: usize) -> f64 {
    20.0 + 30.0 * draw(i, 0) + 10.0 * draw(i, 1)
}

fn write_runs(desk: &Desk, name: &str, header: &str, row: impl Fn(usize, f64, f64, f64) -> String) {
    desk.write_table(name, header, (1..=40).map(|i| row(i, draw(i, 0), draw(i, 1), truth(i) + draw(i, 2) - 0.5)));
}

#[test]
fn check_gives_no_all_clear_after_a_warning() {
    let desk = Desk::new();
    write_runs(&desk, "clean.csv", "a,b,y", |i, a, b, y| format!("{a},{b},{}", y + 20.0 * draw(i, 3)));
    assert!(desk.run("check clean.csv --target y").0.contains("Nothing looks wrong"));
    desk.write("coded.csv", desk.text("clean.csv") + "-9999,0.5,50\n");
    let (found, _) = desk.run("check coded.csv --target y --quiet");
    assert!(found.contains("--missing=-9999") && !found.contains("Nothing"), "{found}");
    assert_eq!(desk.json("check coded.csv --target y")["warnings"].as_array().unwrap().len(), 1);
    assert!(desk.run("check coded.csv --target y --missing -9999").0.contains("Nothing looks wrong"));
}

#[test]
fn a_model_remembers_marks_units_and_the_lack_of_a_header() {
    let desk = Desk::new();
    write_runs(&desk, "runs.csv", "", |i, a, b, y| format!("{a} g,{},{y}", if i % 8 == 0 { -99.0 } else { b }));
    desk.assert_fails("train runs.csv --target 2 -o run", 2, &["--no-header"]);
    desk.run("train runs.csv --target 2 --no-header --missing -99 --method gp -o run");
    desk.write("new.csv", "0.5,0.5\n0.5 g,-99\n0.5,\n".replace("0.5,", "0.5 g,"));
    let predicted = desk.predicted("run new.csv", "prediction");
    assert!((predicted[0] - 40.0).abs() < 1.0 && predicted[1] == predicted[2], "{predicted:?}");
    desk.write("new.csv", "500 mg,0.5\n");
    desk.assert_fails("predict run new.csv", 2, &["\"mg\"", "\"g\""]);
    assert!(!desk.run("report run").1.contains("warning"));
}

#[test]
fn train_repeats_what_check_would_warn_of() {
    let desk = Desk::new();
    write_runs(&desk, "runs.csv", "a,b,later,y", |_, a, b, y| format!("{a},{b},{},{y}", (y / 8.0).exp()));
    let (_, notes) = desk.run("train runs.csv --target y --method gp --steps 5 -o run");
    assert!(notes.contains("warning: column \"later\" alone explains"), "{notes}");

    write_runs(&desk, "words.csv", "a,b,y", |_, a, b, y| format!("{a},{b},{y} or so"));
    desk.assert_fails("train words.csv --target y -o other", 2, &["no class occurs twice", "--task"]);
    let (_, notes) =
        desk.run("train words.csv --target y --task classification --method supervised --steps 2 -o other");
    assert!(notes.contains("warning: no class occurs twice"), "{notes}");
}

#[test]
fn an_audit_goes_back_in_as_corrections() {
    let desk = Desk::new();
    write_runs(&desk, "runs.csv", "a,b,y", |i, a, b, y| format!("{a},{b},{}", if i == 9 { 10.0 * y } else { y }));
    let (_, notes) = desk.run("train runs.csv --target y --method gp -o run");
    assert!(notes.contains("warning: runs.csv, line 10, column \"y\""), "{notes}");
    desk.run("audit run -n 3 -o suspects.csv");
    let listed = desk.text("suspects.csv");
    let wrong = listed.lines().nth(1).unwrap().strip_prefix("9,").unwrap().split(',').next().unwrap();
    desk.write("suspects.csv", listed.replace(wrong, &truth(9).to_string()));
    let result = desk.json("train runs.csv --target y --method gp --corrections suspects.csv -o next");
    assert!(number(&result["held_out"]["score"]) < 1.0, "{result}");
    assert!(number(&desk.json("audit next -n 1")[0]["score"]) < 4.0);
}

#[test]
fn standard_input_may_be_one_text_or_one_on_each_line_or_a_table() {
    let desk = Desk::new();
    let words = [["broken", "slow", "awful", "flimsy"], ["great", "lovely", "fast", "solid"]];
    let text = |i: usize| Vec::from_iter((0..6).map(|k| words[i % 2][(4.0 * draw(i, k)) as usize])).join(" ");
    desk.write_table("train.txt", "", (0..40).map(|i| format!("__label__{} {}", ["bad", "good"][i % 2], text(i))));
    desk.run("train train.txt -o run");
    let predict = |input: &str, flags: &str| {
        let output = desk.command(&format!("predict run - --json {flags}")).write_stdin(input).assert().success();
        let rows: Vec<serde_json::Value> = serde_json::from_slice(&output.get_output().stdout).unwrap();
        Vec::from_iter(rows.iter().map(|row| row["prediction"].as_str().unwrap().to_owned())).join(" ")
    };
    for one in ["great", "Great, lovely, fast\n", "\"great\" and solid; fast", "It was great.\n\nLovely, and fast.\n"] {
        assert_eq!(predict(one, ""), "good", "{one}");
    }
    assert_eq!(predict("great, fast\nawful, slow\n", "--no-header"), "good bad");
    assert_eq!(predict("n,text\n1,great\n2,awful\n", ""), "good bad");
    desk.command("predict run -").write_stdin("n,review\n1,great\n2,awful\n").assert().code(2);
}
