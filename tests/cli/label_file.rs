//! The page's label file, while other programs and other starts use it too.

use serde_json::json;

use crate::Desk;
use crate::http::Server;
use crate::label::{change, counts, settled, start, train};

fn plants() -> Desk {
    let desk = Desk::new();
    desk.write_table("plants.csv", "id,height", (0..20).map(|i| format!("r{i},{}", i * 7 % 13)));
    desk
}

fn label_of(server: &Server, example: usize) -> Option<String> {
    server.get(&format!("/api/item?example={example}")).ok()["label"].as_str().map(Into::into)
}

#[test]
fn an_edit_in_another_program_is_kept_and_labels_that_it_drops_can_be_put_back() {
    let desk = plants();
    let server = start(&desk, "plants.csv --id id --classes a,b");
    change(&server, 0, None, Some("a")).ok();
    let opened = desk.text("labels.csv");
    change(&server, 1, None, Some("b")).ok();

    // A spreadsheet saves what it had opened, with a correction, a new row and a column of notes.
    let [header, row] = Vec::from_iter(opened.lines())[..] else { panic!("{opened}") };
    desk.write("labels.csv", format!("{header},note\r\n{},unsure\r\nr5,c\r\n", row.replace(",a,", ",b,")));
    change(&server, 2, None, Some("a")).ok();
    assert_eq!(
        (counts(&server), server.get("/api/summary").ok()["vanished"].take()),
        ("a 1, b 1, c 1".into(), json!(1))
    );
    server.post("/api/edit", &json!({ "action": "settle_vanished", "restore": true })).ok();
    assert_eq!(Vec::from_iter([0, 1, 2, 5].map(|example| label_of(&server, example).unwrap())), ["b", "b", "a", "c"]);
    assert!(desk.text("labels.csv").lines().any(|line| line.starts_with("r0,b,") && line.ends_with(",unsure")));

    desk.write("labels.csv", "half,a\nfile,");
    change(&server, 3, None, Some("a")).assert_refused(400, &["labels.csv"]);
    assert!(desk.text("labels.csv") == "half,a\nfile," && server.get("/api/summary").ok()["file_problem"].is_string());
}

#[test]
fn it_reads_the_same_however_a_spreadsheet_saves_it() {
    let desk = Desk::new();
    desk.write_table("rows.csv", "code,x", (0..20).map(|i| format!("{:03},{}", 20 - i, i * 7 % 13)));
    for (flags, labels) in [
        ("--task regression", ["1.125", "-2.5", "1000", ">50"]),
        ("--classes 007,1.10,=x,true", ["007", "1.10", "=x", "true"]),
    ] {
        let line = format!("rows.csv --id code {flags}");
        drop(std::fs::remove_file(desk.path("labels.csv")));
        let server = start(&desk, &line);
        labels.iter().enumerate().for_each(|(example, label)| drop(change(&server, example, None, Some(label)).ok()));
        let value = |label: Option<String>| label.unwrap().trim_end_matches('0').to_owned();
        let (expected, saved) =
            (Vec::from_iter((0..4).map(|it| value(label_of(&server, it)))), desk.text("labels.csv"));
        drop(server);
        let retyped = saved
            .replace("\n0", "\n")
            .replace(",007,", ",7,")
            .replace(",1.10,", ",1.1,")
            .replace("1.1250", "1.125")
            .replace("true", "TRUE");
        let german = retyped.replace(',', ";").replace('.', ",").replace('\n', "\r\n");
        let utf16 =
            [0xfeff].into_iter().chain(retyped.replace(',', "\t").encode_utf16()).flat_map(u16::to_le_bytes).collect();
        let (header, rows) = retyped.split_once('\n').unwrap();
        let sorted = format!("{header}\n{}\n,,,,\n", Vec::from_iter(rows.lines().rev()).join("\n"));
        let quoted = String::from_iter(retyped.lines().map(|line| format!("\"{}\"\n", line.replace(',', "\",\""))));
        for bytes in [format!("\u{feff}{german}").into_bytes(), utf16, sorted.into(), quoted.into()] {
            desk.write("labels.csv", &bytes);
            let server = start(&desk, &line);
            assert_eq!(
                Vec::from_iter((0..4).map(|it| value(label_of(&server, it)))),
                expected,
                "{}",
                String::from_utf8_lossy(&bytes)
            );
        }
    }
}

#[test]
fn names_that_training_keeps_apart_stay_apart() {
    let desk = plants();
    let rows = ["AA", "Aa", "aa", "1.1", "1.10"].into_iter().zip(1..).map(|(class, i)| format!("r{i},{class},random"));
    desk.write_table("labels.csv", "id,label,picked", rows);
    let server = start(&desk, "plants.csv --id id");
    change(&server, 9, None, Some("AA")).ok();
    assert_eq!(counts(&server), "AA 2, Aa 1, aa 1, 1.1 1, 1.10 1");
    assert_eq!(desk.json("check plants.csv --id id --labels labels.csv")["classes"].as_object().unwrap().len(), 5);
    assert_eq!(
        counts(&start(&desk, "plants.csv --id id --classes AA,Aa,aa,Rose,rose -o new.csv")),
        "AA 0, Aa 0, aa 0, Rose 0"
    );
}

#[test]
fn a_restart_keeps_the_token_the_keys_the_new_names_and_the_last_run() {
    let desk = plants();
    let line = "plants.csv --id id --classes a,b,c,d";
    let server = start(&desk, line);
    ["a", "b", "c", "d"]
        .iter()
        .cycle()
        .take(12)
        .enumerate()
        .for_each(|(i, class)| drop(change(&server, i, None, Some(class)).ok()));
    server.post("/api/edit", &json!({ "action": "rename_class", "name": "a", "to": "first" })).ok();
    server.post("/api/edit", &json!({ "action": "merge_class", "name": "b", "into": "d" })).ok();
    train(&server);
    let (token, before) = (server.token.clone(), settled(&server));
    drop(server);

    let server = start(&desk, line);
    let after = settled(&server);
    let keys = Vec::from_iter(
        after["classes"].as_array().unwrap().iter().map(|it| format!("{} {}", it["key"], it["name"]).replace('"', "")),
    );
    assert_eq!(keys, ["1 first", "3 c", "4 d"]);
    assert!(token.is_some() && server.token == token && after["session"] == before["session"]);
    assert_eq!(after["training"], before["training"]);
    assert!(server.get("/predictions.csv").status == 200 && server.get("/report").body == desk.read("run/report.html"));
    assert_eq!(server.send("GET /api/summary", &[], b"").status, 401);
}

#[cfg(unix)]
#[test]
fn a_link_to_a_file_in_use_is_refused_and_a_token_that_others_could_read_is_replaced() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let desk = plants();
    let server = start(&desk, "plants.csv --id id --classes a,b");
    change(&server, 0, None, Some("a")).ok();
    symlink("labels.csv", desk.path("link.csv")).unwrap();
    desk.assert_fails("label plants.csv --id id -o link.csv --no-open --port 0", 2, &["another `scant label`"]);
    let (token, hidden) = (server.token.clone(), desk.path(".labels.csv.scant"));
    assert_eq!(hidden.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    drop(server);

    std::fs::set_permissions(hidden, PermissionsExt::from_mode(0o644)).unwrap();
    let server = start(&desk, "plants.csv --id id -o link.csv");
    change(&server, 1, None, Some("b")).ok();
    assert!(server.token != token && desk.path("link.csv").is_symlink() && desk.text("labels.csv").contains("\nr1,b,"));
}

#[test]
fn rows_pasted_from_suggest_count_at_once_and_other_files_are_heard_when_they_change() {
    let desk = plants();
    desk.write("mine.csv", "id,label\nr0,a\nr1,a\nr2,a\n");
    let line = "plants.csv --id id --classes a,b,c --labels mine.csv";
    let server = start(&desk, line);
    change(&server, 1, Some("a"), Some("c")).ok();
    let pick = desk.json("suggest plants.csv --id id --labels mine.csv -n 1")[0].take();
    let [id, fingerprint] = ["id", "fingerprint"].map(|key| pick[key].as_str().unwrap());
    desk.write("labels.csv", format!("{}{id},b,,,{fingerprint}\n", desk.text("labels.csv")));
    assert_eq!(counts(&server), "a 2, b 1, c 1");
    drop(server);

    // The copy of r0 gives way, and the page's own correction of r1 does not.
    desk.write("mine.csv", "id,label\nr0,b\nr1,b\nr2,a\n");
    desk.write("fixes.csv", "id,label\nr2,c\n");
    let line = &format!("{line} --corrections fixes.csv");
    let server = start(&desk, line);
    assert_eq!([0, 1, 2].map(|example| label_of(&server, example).unwrap()), ["b", "c", "c"]);
    change(&server, 2, Some("c"), Some("b")).ok();
    drop(server);
    assert_eq!(label_of(&start(&desk, line), 2).unwrap(), "b");
}
