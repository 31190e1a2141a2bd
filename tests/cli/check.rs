//! `check`, with no adapter to be had.

use serde_json::{Value, json};

use crate::photos::album;
use crate::{Desk, draw};

fn check(desk: &Desk, flags: &str) -> (Value, String) {
    let run = |line: String| {
        let mut command = desk.command(&line);
        command.env("VK_DRIVER_FILES", "absent.json").env("VK_ICD_FILENAMES", "absent.json");
        String::from_utf8(command.assert().success().get_output().stdout.clone()).unwrap()
    };
    (serde_json::from_str(&run(format!("check {flags} --json"))).unwrap(), run(format!("check {flags}")))
}

#[test]
fn a_table_shows_its_roles_gaps_copies_leaks_and_overlap() {
    let desk = Desk::new();
    let row = |i: usize| {
        let (rain, y) = (if i % 10 == 3 { "?".into() } else { draw(i, 0).to_string() }, 5.0 * draw(i, 1));
        format!("p{i},{rain},{},2024-01-{:02},7,{},{y}", ["clay", "sand"][i % 2], 1 + i % 28, (2.0 * y).exp())
    };
    let conflicting = format!("again,{},99", &row(5)[3..row(5).rfind(',').unwrap()]);
    let header = "plot,rain,soil,sown,field,price,y";
    desk.write_table("plots.csv", header, (0..60).map(row).chain([row(4).replace("p4", "copy"), conflicting]));
    desk.write_table("test.csv", header, (58..70).map(row));
    let (found, text) = check(&desk, "plots.csv --target y --id plot --test test.csv");

    let columns = found["columns"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["name"], it["role"], it["type"], it["missing"]]));
    let expected = json!([
        ["y", "target", null, null],
        ["plot", "id", null, null],
        ["rain", "input", "number", 6],
        ["soil", "input", "category", 0],
        ["sown", "input", "date", 0],
        ["price", "input", "number", 0],
        ["field", "left out", null, null],
    ]);
    assert_eq!(Value::from_iter(columns), expected);
    assert_eq!(found["duplicates"][0]["ids"], json!(["p4", "copy"]));
    assert!(found["conflicts"].as_array().unwrap().len() == 1 && found["conflicts"][0]["labels"][1] == "99");
    assert!(found["leaks"].as_array().unwrap().len() == 1 && found["leaks"][0]["column"] == "price", "{found}");
    assert_eq!((&found["test"]["n"], &found["test"]["labeled"]), (&json!(12), &json!(["p58", "p59"])));
    assert!(
        ["2024-01-01 to 2024-01-28", "leak", "conflicting", "overlap"].iter().all(|word| text.contains(word)),
        "{text}"
    );
}

#[test]
fn clean_data_and_data_without_labels_raise_no_alarm() {
    let desk = Desk::new();
    assert!(check(&desk, "diabetes.csv --target progression").1.ends_with("Nothing looks wrong.\n"));
    for data in ["diabetes.csv", "images.gz"] {
        let found = check(&desk, data).0;
        assert!(found["labeled"] == 0 && found["task"].is_null() && found["leaks"] == json!([]), "{found}");
    }
}

#[test]
fn a_folder_shows_its_classes_and_its_unreadable_and_misfiled_pictures() {
    let desk = album(3, 2);
    desk.write("photos/across/empty.jpg", "");
    desk.write("photos/down/misfiled.png", desk.read("photos/across/1.png"));
    let found = check(&desk, "photos --test test").0;
    assert_eq!(found["classes"], json!({ "across": 3, "down": 3 }));
    assert_eq!(found["unreadable"][0]["name"], "across/empty.jpg");
    assert_eq!(
        found["conflicts"],
        json!([{ "ids": ["across/1.png", "down/misfiled.png"], "labels": ["across", "down"] }])
    );
    assert_eq!(found["test"]["labeled"], json!([]));
}
