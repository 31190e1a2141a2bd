//! Columns of free text beside other columns.

use serde_json::json;

use crate::http::Server;
use crate::transformers::golden;
use crate::{Desk, WGSL, draw, number};

const HEADER: &str = "ticket,subject,body,days,plan,hours,kind";

/// The subject, the body and `days` each add to `hours`. Only the body tells the `kind`.
fn ticket(row: usize, is_labeled: bool) -> String {
    let [is_urgent, is_broken] = [0, 1].map(|column| draw(row, column) < 0.5);
    let filler = |column: usize| {
        ["today", "again", "at home", "in the office", "for my team", "since the update"]
            [(6.0 * draw(row, column)) as usize]
    };
    let subject = format!(
        "{} question {} {} from desk {row}",
        if is_urgent { "An urgent" } else { "A small" },
        filler(2),
        filler(3)
    );
    let body = format!(
        "It is {} {} and {} on try {row}",
        if is_broken { "bad and broken" } else { "good and working" },
        filler(4),
        filler(5)
    );
    let days = (10.0 * draw(row, 6)).round();
    let hours = 3.0 * f64::from(is_urgent) + 3.0 * f64::from(is_broken) + days / 2.0;
    let labels =
        if is_labeled { format!("{hours},{}", if is_broken { "fault" } else { "praise" }) } else { ",".into() };
    format!("TK-{:05x},{subject},{body},{days},{},{labels}", row * 7919, ["free", "paid"][row % 2])
}

fn tickets() -> Desk {
    let desk = Desk::new();
    desk.write_table("tickets.csv", HEADER, (0..140).map(|row| ticket(row, row < 80)));
    desk.write_table("test.csv", HEADER, (140..200).map(|row| ticket(row, true)));
    desk
}

#[test]
fn a_number_is_learned_from_two_texts_and_a_column_together() {
    let desk = tickets();
    let (_, notes) = desk.run("train tickets.csv --target hours --ignore kind -o run");
    assert!(
        notes.contains(r#"free text: "subject", "body""#) && notes.contains(r#"column "ticket": identifiers"#),
        "{notes}"
    );
    // Without any one of the three, the error would be about 1.5.
    assert!(number(&desk.json("eval run test.csv")["rmse"]) < 0.9);
    let [native, on_adapter] = ["", WGSL].map(|device| desk.predicted(&format!("run test.csv {device}"), "prediction"));
    assert!(native.iter().zip(on_adapter).all(|(a, b)| (a - b).abs() < 0.02));

    let row = json!({ "subject": "An urgent question today", "body": "It is bad and broken again", "days": 8, "plan": "free" });
    let served = Server::start(&desk, "serve run").post("/predict", &json!({ "rows": [row] })).ok();
    assert!((number(&served["predictions"][0]["prediction"]) - 10.0).abs() < 1.5, "{served}");
    desk.run("report run");
    let explained = desk.run("predict run test.csv --explain 5").0;
    assert!(["days", "subject: ", "body: "].iter().all(|part| explained.contains(part)), "{explained}");
    desk.assert_fails("export run -o run.onnx", 2, &["subject", "--ignore"]);
    assert!(desk.text("run/report.html").contains("subject"));
    desk.write("lacking.csv", "subject,days,plan\nAn urgent question,1,free\n");
    desk.assert_fails("predict run lacking.csv", 2, &["body"]);
    desk.write("empty.csv", "subject,body,days,plan\n,,5,free\n");
    let empty = &desk.json("predict run empty.csv")[0];
    assert!(empty["status"] == "unfamiliar" && (2.0..9.0).contains(&number(&empty["prediction"])), "{empty}");
}

#[test]
fn fields_that_say_nothing_do_no_harm() {
    let desk = tickets();
    let tiny = format!("--pretrained {}", golden("tiny_bert").display());
    for flags in ["--ignore hours", "--text subject,body", &format!("--ignore hours {tiny}")] {
        desk.run(&format!("train tickets.csv --target kind {flags} -o run --overwrite"));
        assert!(number(&desk.json("eval run test.csv")["accuracy"]) > 0.97, "{flags}");
    }
    // With no new label to hold out, the learners would all get the same weight.
    desk.run("train tickets.csv --target kind --ignore hours -o first");
    assert_eq!(desk.json("train tickets.csv --from first -o again")["held_out"]["n"], 80);
    assert!(number(&desk.json("eval again test.csv")["accuracy"]) > 0.97);
    desk.run("check tickets.csv --target kind --ignore hours");
    assert_eq!(desk.json("suggest tickets.csv --target kind --ignore hours -n 4").as_array().unwrap().len(), 4);
}
