//! Several tags for each example.

use serde_json::{Value, json};

use crate::http::Server;
use crate::label::{change, counts, settled, start, train};
use crate::{Desk, draw, number};

const TOPICS: [(&str, [&str; 3]); 3] = [
    ("billing", ["invoice", "refund", "charged"]),
    ("delivery", ["parcel", "courier", "tracking"]),
    ("login", ["password", "locked", "account"]),
];
const TRAIN: &str = "--target topics --task tags";

fn tags(row: usize) -> Vec<&'static str> {
    (0..3).filter(|&topic| draw(row, topic) < 0.4).map(|topic| TOPICS[topic].0).collect()
}

fn ticket(row: usize) -> String {
    let of_topic = |topic: usize| TOPICS[topic].1[(3.0 * draw(row, 5 + topic)) as usize];
    let words = Vec::from_iter((0..3).filter(|&topic| draw(row, topic) < 0.4).map(of_topic));
    format!("Please see the {} matter in case {row}", words.join(" and "))
}

/// `tickets.csv` with 80 labels in this `spelling`, and the labeled `test.csv`.
fn tickets(spelling: impl Fn(Vec<&str>) -> String) -> Desk {
    let desk = Desk::new();
    let cell = |row: usize| if tags(row).is_empty() { "[]".into() } else { spelling(tags(row)).replace('"', "\"\"") };
    let line = |row: usize| {
        format!("{},\"{}\"", ticket(row), if (80..120).contains(&row) { String::new() } else { cell(row) })
    };
    desk.write_table("tickets.csv", "text,topics", (0..120).map(line));
    desk.write_table("test.csv", "text,topics", (120..180).map(line));
    desk
}

fn predicted(desk: &Desk, data: &str) -> Vec<Value> {
    desk.json(&format!("predict run {data} --probabilities")).as_array().unwrap().clone()
}

#[test]
fn tags_are_learned_scored_predicted_served_and_reported() {
    let desk = tickets(|tags| tags.join("|"));
    let held_out = &desk.json(&format!("train tickets.csv {TRAIN} -o run"))["held_out"];
    assert!(
        held_out["metric"] == "micro_f1" && number(&held_out["score"]) > 0.9 && number(&held_out["baseline"]) < 0.7,
        "{held_out}"
    );
    let scores = desk.json("eval run test.csv");
    assert!(
        number(&scores["micro_f1"]) > 0.95 && number(&scores["macro_f1"]) > 0.95 && number(&scores["ece"]) < 0.1,
        "{scores}"
    );
    let rows = predicted(&desk, "test.csv");
    let truth = |row: usize| if tags(row).is_empty() { "[]".into() } else { tags(row).join("|") };
    assert!(rows.iter().zip(120..).filter(|(own, row)| own["prediction"] == truth(*row)).count() >= 55);

    let server = Server::start(&desk, "serve run");
    let served = server.post("/predict", &json!({ "texts": ["Please see the refund and parcel matter"] })).ok();
    assert!(served.to_string().contains("\"billing|delivery\""), "{served}");
    desk.run("report run --test test.csv");
    assert!(["micro F1", "delivery"].iter().all(|words| desk.text("run/report.html").contains(words)));
    desk.run(&format!("check tickets.csv {TRAIN}"));
    let explained = desk.json("predict run test.csv --explain 1");
    let deliveries = Vec::from_iter(explained.as_array().unwrap().iter().filter(|row| row["prediction"] == "delivery"));
    let has_reason =
        |row: &&Value| row["explained_tag"] == "delivery" && TOPICS[1].1.iter().any(|word| row["reason_1"] == *word);
    assert!(!deliveries.is_empty() && deliveries.iter().all(has_reason), "{explained}");
    let billing = &desk.json("estimate run")[0];
    let share = (0..120).filter(|&row| tags(row).contains(&"billing")).count() as f64 / 120.0;
    assert!(billing["quantity"] == "billing" && (number(&billing["estimate"]) - share).abs() < 0.03, "{billing}");
    let picks = desk.json("suggest tickets.csv --model run -n 5");
    assert!(
        picks
            .as_array()
            .unwrap()
            .iter()
            .all(|pick| pick["id"].to_string().trim_matches('"').parse::<usize>().unwrap() > 80),
        "{picks}"
    );
}

#[test]
fn every_spelling_of_the_lists_gives_the_same_model() {
    let predictions = |desk: &Desk, line: &str| {
        desk.run(&format!("train {line} -o run"));
        predicted(desk, "test.csv")
    };
    let plain = predictions(&tickets(|tags| tags.join("|")), &format!("tickets.csv {TRAIN}"));
    for separator in ["; ", ","] {
        assert_eq!(predictions(&tickets(|tags| tags.join(separator)), &format!("tickets.csv {TRAIN}")), plain);
    }
    // Lists say by themselves that they are tags.
    let desk = tickets(|tags| json!(tags).to_string());
    assert_eq!(predictions(&desk, "tickets.csv --target topics"), plain);
    let line = |row: usize| format!("{}\n", json!({ "text": ticket(row), "topics": (row < 80).then(|| tags(row)) }));
    desk.write("tickets.jsonl", String::from_iter((0..120).map(line)));
    assert_eq!(predictions(&desk, "tickets.jsonl --target topics --overwrite"), plain);
}

#[test]
fn a_tag_with_one_label_is_kept_and_one_never_seen_counts_as_missed() {
    let desk = tickets(|tags| tags.join("|"));
    desk.write("tickets.csv", desk.text("tickets.csv") + "Please see the invoice matter at once,billing|urgent\n");
    desk.run(&format!("train tickets.csv {TRAIN} -o run"));
    let chances = desk.predicted("run test.csv --probabilities", "p_urgent");
    assert!(chances.iter().sum::<f64>() < 0.05 * chances.len() as f64, "{chances:?}");
    desk.write("new.csv", "text,topics\nPlease see the refund matter in case 1,billing|legal\n");
    let (scores, notes) = desk.run("eval run new.csv --json");
    let f1 = number(&serde_json::from_str::<Value>(&scores).unwrap()["micro_f1"]);
    assert!((f1 - 2.0 / 3.0).abs() < 1e-9 && notes.contains("never seen") && notes.contains("legal"), "{f1} {notes}");
    desk.write("empty.csv", "id,text\n1,\n");
    assert_eq!(predicted(&desk, "empty.csv")[0]["status"], "unfamiliar");
}

#[test]
fn the_audit_finds_a_missing_tag() {
    let desk = tickets(|tags| tags.join("|"));
    desk.write(
        "tickets.csv",
        desk.text("tickets.csv") + "Please see the invoice and parcel matter in case 999,billing\n",
    );
    desk.run(&format!("train tickets.csv {TRAIN} -o run"));
    let suspects = desk.json("audit run");
    assert_eq!(suspects[0]["suggested"], "billing|delivery", "{suspects}");
}

#[test]
fn tables_and_images_take_tags_too() {
    let desk = Desk::new();
    let line = |row: usize| {
        format!(
            "{},{},{},\"{}\"",
            draw(row, 0),
            draw(row, 1),
            draw(row, 2),
            json!(tags(row)).to_string().replace('"', "'")
        )
    };
    desk.write_table("rows.csv", "a,b,c,topics", (0..80).map(line));
    assert!(number(&desk.json("train rows.csv --target topics -o rows")["held_out"]["score"]) > 0.85);

    let digits = desk.read("labels").split_off(8);
    let line = |row: usize| {
        format!(
            "{},{}|{}",
            row + 1,
            ["even", "odd"][digits[row] as usize % 2],
            ["low", "high"][digits[row] as usize / 5]
        )
    };
    desk.write_table("digits.csv", "id,label", (0..100).map(line));
    assert!(number(&desk.json("train images.gz --labels digits.csv --task tags -o digits")["held_out"]["score"]) > 0.8);
}

#[test]
fn the_page_keeps_sets_of_tags_through_changes_of_the_tags_and_trains_on_them() {
    let desk = Desk::new();
    desk.write_table("tickets.csv", "text", (0..120).map(ticket));
    let server = start(&desk, "tickets.csv --task tags --classes login,billing,delivery");
    let given = |row: usize| json!({ "example": row, "label": json!(tags(row)).to_string(), "picked": "random" });
    server.post("/api/edit", &json!({ "action": "label", "changes": Vec::from_iter((0..60).map(given)) })).ok();
    change(&server, 60, None, Some(r#"["login","legal"]"#)).assert_refused(400, &["legal"]);
    let standing = &settled(&server)["standing"];
    assert!(standing["metric"] == "micro_f1" && number(&standing["score"]) > 0.8, "{standing}");
    let is_guessed = |&row: &usize| {
        let guess = &server.get(&format!("/api/item?example={row}")).ok()["guess"];
        guess["label"] == if tags(row).is_empty() { "[]".into() } else { tags(row).join("|") }
    };
    assert!((60..80).filter(is_guessed).count() >= 14);
    assert!(number(&train(&server)["held_out"]["score"]) > 0.85);

    let count =
        |tags_wanted: &[&str]| (0..60).filter(|&row| tags(row).iter().any(|tag| tags_wanted.contains(tag))).count();
    let merged = server.post("/api/edit", &json!({ "action": "merge_class", "name": "login", "into": "billing" })).ok();
    assert!(merged["merged"].as_array().unwrap().contains(&json!(["billing|login", "billing"])));
    server.post("/api/edit", &json!({ "action": "rename_class", "name": "delivery", "to": "post, parcels" })).ok();
    let expected = format!("billing {}, post, parcels {}", count(&["billing", "login"]), count(&["delivery"]));
    assert_eq!(counts(&server), expected);
    drop(server);
    assert_eq!(counts(&start(&desk, "tickets.csv")), expected);
    // The label file needs no word on the task.
    assert_eq!(desk.json("train tickets.csv --labels labels.csv -o again")["held_out"]["metric"], "micro_f1");
}

#[test]
fn label_files_may_tick_columns_or_list_tags_in_any_order() {
    let desk = Desk::new();
    desk.write_table("tickets.csv", "text", (0..5).map(ticket));
    desk.write("ticks.csv", "id,billing,login\n1,1,1\n2,0,0\n3,0,1\n4,,\n");
    desk.write("lists.csv", "id,label\n1,login|billing\n");
    let checked = desk.json("check tickets.csv --labels ticks.csv --labels lists.csv --task tags");
    assert_eq!([&checked["labeled"], &checked["classes"]], [&json!(3), &json!({ "billing": 1, "login": 2 })]);
}

#[test]
fn a_dozen_labels_give_more_than_a_constant() {
    let desk = tickets(|tags| tags.join("|"));
    for seed in 0..3 {
        desk.run(&format!("train tickets.csv {TRAIN} --keep-labels 12 --seed {seed} -o run --overwrite"));
        let chances = desk.predicted("run test.csv --probabilities", "p_billing");
        let mean = |has_it: bool| {
            let own =
                Vec::from_iter(chances.iter().zip(120..).filter(|(_, row)| tags(*row).contains(&"billing") == has_it));
            own.iter().map(|it| it.0).sum::<f64>() / own.len() as f64
        };
        assert!(mean(true) > mean(false) + 0.05, "seed {seed}: {chances:?}");
    }
}
