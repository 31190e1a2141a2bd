//! `scant label`, through the requests of its page. `tests/page/` drives the page itself.

use serde_json::{Value, json};

use crate::http::{Response, Server};
use crate::photos::album;
use crate::texts::reviews;
use crate::{Desk, draw, number};

pub fn start(desk: &Desk, data: &str) -> Server {
    Server::start(desk, &format!("label {data} --no-open"))
}

fn summary_when(server: &Server, holds: impl Fn(&Value) -> bool) -> Value {
    let summaries = (0..6000).map(|_| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        server.get("/api/summary").ok()
    });
    { summaries }.find(holds).unwrap()
}

pub fn settled(server: &Server) -> Value {
    summary_when(server, |it| {
        it["preparing"].is_null() && it["is_fitting"] == false && it["training"]["step"].is_null()
    })
}

pub fn change(server: &Server, example: usize, was: Option<&str>, label: Option<&str>) -> Response {
    server.post(
        "/api/edit",
        &json!({ "action": "label", "changes": [{ "example": example, "was": was, "label": label }] }),
    )
}

/// The first example that a search finds.
pub fn find(server: &Server, words: &str) -> usize {
    server.get(&format!("/api/search?words={words}")).ok()["items"][0]["example"].as_u64().unwrap() as usize
}

/// Answers the examples that the page is shown.
fn answer(server: &Server, count: usize, truth: impl Fn(usize) -> String) {
    let mut next = server.post("/api/next?tab=a", &json!({})).ok();
    for _ in 0..count {
        let example = next["next"]["example"].as_u64().unwrap() as usize;
        let changes = [json!({ "example": example, "was": null, "label": truth(example), "picked": "model" })];
        next = server.post("/api/edit?tab=a", &json!({ "action": "label", "changes": changes })).ok();
        settled(server);
    }
}

pub fn train(server: &Server) -> Value {
    server.post("/api/train", &json!({})).ok();
    let training = settled(server)["training"].clone();
    assert!(training["error"].is_null() && training["has_predictions"] == true, "{training}");
    training
}

pub fn counts(server: &Server) -> String {
    let classes = server.get("/api/summary").ok()["classes"].clone();
    Vec::from_iter(
        classes.as_array().unwrap().iter().map(|it| format!("{} {}", it["name"].as_str().unwrap(), it["count"])),
    )
    .join(", ")
}

#[test]
fn labels_from_nothing_outlast_a_kill_are_scored_on_random_picks_and_train() {
    let desk = Desk::new();
    let truth = |row: usize| if draw(row, 0) + draw(row, 1) > 1.0 { "=high" } else { "low, really" }.to_owned();
    desk.write_table(
        "rows.csv",
        "id,a,b",
        (0..300).map(|row| format!("{},{},{}", 900 - row, draw(row, 0), draw(row, 1))),
    );
    let (before, server) = (desk.read("rows.csv"), start(&desk, "rows.csv --classes =high,unused"));
    settled(&server);
    server.post("/api/edit", &json!({ "action": "add_class", "name": " low,  really " })).ok();
    answer(&server, 80, truth);
    let (standing, known) = (settled(&server)["standing"].clone(), counts(&server));
    assert!(
        standing["scored"].as_u64().is_some_and(|it| (16..32).contains(&it)) && number(&standing["score"]) > 0.7,
        "{standing}"
    );
    desk.assert_fails("label rows.csv --ignore id --no-open --port 0", 2, &["another `scant label`"]);
    drop(server);

    let server = start(&desk, "rows.csv");
    assert_eq!((counts(&server), &settled(&server)["standing"]), (known, &standing));
    server.post("/api/train?session=of-other-data", &json!({})).assert_refused(409, &["again"]);
    assert_eq!([train(&server)["run"].clone(), train(&server)["run"].clone()], ["run", "run-2"]);
    let [predictions, guesses] =
        ["/predictions.csv", "/guesses.csv"].map(|path| String::from_utf8(server.get(path).body).unwrap());
    for table in [predictions, guesses] {
        let is_right = |&(row, line): &(usize, &str)| line.split_once(',').unwrap().1[1..].starts_with(&truth(row));
        assert!(table.lines().count() == 301 && table.lines().skip(1).enumerate().filter(is_right).count() > 280);
    }
    assert_eq!(desk.json("train rows.csv --ignore id --labels labels.csv -o by-hand")["labeled"], 80);
    assert!(
        desk.read("by-hand/model.safetensors") == desk.read("run/model.safetensors") && desk.read("rows.csv") == before
    );
    assert!(!desk.run("report run").1.contains("changed") && desk.text("labels.csv").contains(",'=high,"));
}

#[test]
fn two_tabs_get_different_examples_and_neither_overwrites_the_other() {
    let desk = reviews();
    let server = start(&desk, "reviews.csv --text text --classes x,y");
    let next = |tab: &str| server.post(&format!("/api/next?tab={tab}"), &json!({})).ok()["next"]["example"].clone();
    assert!(next("a") != next("b") && next("a") == next("a"));
    std::thread::scope(|scope| {
        for (first, label) in [(0, "x"), (50, "y")] {
            let server = &server;
            scope.spawn(move || (first..first + 20).for_each(|i| drop(change(server, i, None, Some(label)).ok())));
        }
    });
    change(&server, 0, None, Some("y")).assert_refused(400, &["another tab"]);
    change(&server, 0, None, Some("x")).ok();
    change(&server, 1, Some("y"), None).assert_refused(400, &["another tab"]);
    change(&server, 200, None, Some("x")).assert_refused(400, &["no example 200"]);
    change(&server, 99, None, Some("z")).assert_refused(400, &["no class"]);
    assert_eq!((counts(&server), desk.text("labels.csv").lines().count()), ("x 20, y 20".into(), 41));
}

#[test]
fn a_folders_labels_can_be_renamed_merged_and_removed_and_stay_so() {
    let desk = album(4, 3);
    desk.write("photos/broken.png", "no picture");
    let server = start(&desk, "photos");
    let edit = |edit: Value| server.post("/api/edit", &edit);
    assert_eq!((settled(&server)["examples"].clone(), counts(&server)), (json!(77), "across 4, down 3".into()));
    let grid = server.get("/api/grid?class=down").ok();
    assert!(
        grid["items"].as_array().unwrap().iter().all(|it| it["id"].as_str().unwrap().starts_with('2'))
            && grid["total"] == 30
    );

    edit(json!({ "action": "rename_class", "name": "across", "to": "DOWN" })).assert_refused(400, &["merge"]);
    edit(json!({ "action": "rename_class", "name": "across", "to": "level" })).ok();
    edit(json!({ "action": "remove_class", "name": "level" })).assert_refused(400, &["has labels"]);
    edit(json!({ "action": "add_class", "name": "Level" })).ok();
    edit(json!({ "action": "add_class", "name": "odd" })).ok();
    let find = |id: &str| find(&server, id);
    change(&server, find("ACROSS/0"), Some("level"), None).ok();
    change(&server, find("2001"), None, Some("odd")).ok();
    assert_eq!(
        edit(json!({ "action": "merge_class", "name": "odd", "into": "down" })).ok()["changed"],
        json!([find("2001")])
    );
    let picture = server.get(&format!("/picture?example={}&large", find("2002")));
    assert!(image::load_from_memory(&picture.body).unwrap() == image::open(desk.path("photos/2002.png")).unwrap());
    for path in
        ["/picture?example=../labels", "/picture?example=78", "/../labels.csv", "/photos/2002.png", "/labels.csv"]
    {
        assert!([400, 404].contains(&server.get(path).status), "{path}");
    }
    drop(server);

    // The features now come from the cache, so the broken file is not read, and is still known.
    let server = start(&desk, "photos");
    assert_eq!((settled(&server)["examples"].clone(), counts(&server)), (json!(77), "level 3, down 4".into()));
    assert!(!desk.text("server.log").contains("broken.png"));
    assert_eq!(desk.json("check photos --labels labels.csv")["labeled"], 7);
}

#[test]
fn numbers_are_typed_as_people_type_them_and_a_wrong_one_is_reviewed_first() {
    let desk = Desk::new();
    let row = |row: usize| {
        format!("s{row},{},{}", draw(row, 0), if row < 30 { (10.0 * draw(row, 0)).to_string() } else { String::new() })
    };
    desk.write_table("rows.csv", "sample,dose,effect", (0..60).map(row));
    let server = start(&desk, "rows.csv --target effect --id sample");
    for (typed, words) in [("1,234", "comma"), ("12 kg", "unit"), ("inf", "plain number"), ("", "plain number")] {
        change(&server, 40, None, Some(typed)).assert_refused(400, &[words]);
    }
    change(&server, 40, None, Some(" 71,5 ")).ok();
    let first = server.get("/api/item?example=0").ok();
    assert_eq!(first["cells"], json!([["sample", "s0"], ["dose", draw(0, 0).to_string()]]));
    settled(&server);
    let worst = server.get("/api/review").ok()["items"][0].clone();
    assert!(worst["id"] == "s40" && worst["label"] == "71.5" && worst["is_suspect"] == true, "{worst}");
    change(&server, 40, Some("71,5"), Some("1.125")).ok();
    assert_eq!(train(&server)["labels"], 31);
    assert!(desk.text("run/predictions.csv").lines().any(|line| line.starts_with("s40,") && line.ends_with(",1.125")));
}

#[test]
fn a_label_file_that_is_not_its_own_or_is_of_other_rows_is_left_alone() {
    let desk = reviews();
    let fails = |line: &str, words: &[&str]| desk.assert_fails(&format!("label {line} --no-open --port 0"), 2, words);
    desk.write("mine.csv", "id,label,note,group\n1,good,unsure,g\n2,,,g\n3,bad,,h\n");
    fails("reviews.csv --text text -o mine.csv", &["would replace it", "--labels"]);
    fails("reviews.csv --text text -o reviews.csv", &["an input"]);
    fails("diabetes.csv --target bmi,progression", &["one target"]);
    let server = start(&desk, "reviews.csv --text text --labels mine.csv");
    change(&server, 9, None, Some("good")).ok();
    drop(server);
    fails("diabetes.csv", &["none of its 3", "give -o another name"]);

    // As a spreadsheet may save it.
    desk.write("labels.csv", format!("\u{feff}{}", desk.text("labels.csv").replace(',', ";").replace('\n', "\r\n")));
    desk.write("reviews.csv", desk.text("reviews.csv").replacen('\n', "\nA new first row.,\n", 1));
    let server = start(&desk, "reviews.csv --text text");
    change(&server, 11, None, Some("bad")).ok();
    let text = desk.text("labels.csv");
    let grouped = text.lines().skip(1).map(|line| Vec::from_iter(line.split(','))).filter(|row| !row[3].is_empty());
    assert_eq!(Vec::from_iter(grouped.map(|row| [row[0], row[3]])), [["2", "0"], ["3", "0"]]);
    assert_eq!(counts(&server), "bad 2, good 2");
}

#[test]
fn a_limit_stays_a_limit_in_the_label_file() {
    let desk = Desk::new();
    let label = |row: usize| if row == 0 { ">50".into() } else { (50.0 * draw(row, 0)).to_string() };
    desk.write_table(
        "rows.csv",
        "a,y",
        (0..40).map(|row| format!("{},{}", draw(row, 0), if row < 30 { label(row) } else { String::new() })),
    );
    let server = start(&desk, "rows.csv --target y");
    change(&server, 35, None, Some("< 0.5")).ok();
    let labels = desk.text("labels.csv");
    assert!(labels.contains("\n1,>50,") && labels.contains("\n36,<0.5,"), "{labels}");
    desk.run("suggest rows.csv --target y --maximize y -n 2 -o picks.csv");
    assert!(!desk.text("picks.csv").contains("\n1,50"));
}

#[test]
fn a_few_wrong_labels_among_many_hard_ones_are_nearly_all_that_is_suspect() {
    let desk = Desk::new();
    // Neighbouring classes overlap, and eight labels are of a class far away.
    let row = |i: usize| {
        format!("{},{},c{}", (i % 8) as f64 + 1.6 * draw(i, 0), draw(i, 1), (i + 4 * usize::from(i < 8)) % 8)
    };
    desk.write_table("rows.csv", "a,b,y", (0..320).map(row));
    let server = start(&desk, "rows.csv --target y");
    settled(&server);
    let items = server.get("/api/review").ok()["items"].take();
    let suspects = items.as_array().unwrap().iter().filter(|item| item["is_suspect"] == true);
    let (wrong, right): (Vec<_>, Vec<_>) = suspects.partition(|item| number(&item["example"]) < 8.0);
    assert!(right.len() < wrong.len(), "{} wrong and {} right", wrong.len(), right.len());
}

#[test]
fn a_failed_run_is_a_label_among_numbers() {
    let desk = Desk::new();
    let result = |row: usize| match row {
        3 => "failed".into(),
        ..12 => draw(row, 0).to_string(),
        _ => String::new(),
    };
    desk.write_table("runs.csv", "dose,yield", (0..30).map(|row| format!("{},{}", draw(row, 0), result(row))));
    let server = start(&desk, "runs.csv --target yield");
    change(&server, 20, None, Some("Failed")).ok();
    assert_eq!(settled(&server)["labeled"], 13);
    assert_eq!(train(&server)["held_out"]["n"], 11);
    desk.assert_fails("estimate run", 2, &["2 runs have failed"]);
}
