//! What earlier releases stored opens in this one. `scripts/store_models.py` wrote each folder of `tests/stored`.

use std::path::Path;

use serde_json::Value;

use crate::http::Server;
use crate::{Desk, WGSL, number};

/// A copy of each format version's folder.
fn versions() -> impl Iterator<Item = Desk> {
    (1..=scant::model::FORMAT_VERSION).map(|version| {
        let (desk, stored) =
            (Desk::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/stored/{version}")));
        for file in walkdir::WalkDir::new(&stored).into_iter().map(Result::unwrap).filter(|it| it.path().is_file()) {
            desk.write(
                file.path().strip_prefix(&stored).unwrap().to_str().unwrap(),
                std::fs::read(file.path()).unwrap(),
            );
        }
        desk
    })
}

const NATIVE: &str = "--device cpu";
const ILL_CONDITIONED: [&str; 2] = ["table-numbers", "table-deep-kernel"];

/// Devices round differently.
fn assert_predicts(desk: &Desk, run: &str, device: &str) {
    let expected: Value = serde_json::from_slice(&desk.read(&format!("{run}/expected.json"))).unwrap();
    let rows = desk.json(&format!("predict {run} {} {device}", expected["data"].as_str().unwrap()));
    for (index, row) in expected["first_rows"].as_array().unwrap().iter().enumerate() {
        for (column, wanted) in row.as_object().unwrap() {
            let got = &rows[index][column];
            // The stored values hold WGSL's rounding. At a condition number near 2e5, f32 keeps a GP's prediction
            // to about 1% of its std, and even float64 misses those values by more than 1e-3.
            let rounds_otherwise = device == NATIVE && ILL_CONDITIONED.contains(&run);
            let rounding = row["std"].as_f64().filter(|_| rounds_otherwise).map_or(0.0, |std| 0.01 * std);
            let is_close = |(a, b): (f64, f64)| (a - b).abs() <= rounding.max(1e-3 * (1.0 + b.abs()));
            let close = got.as_f64().zip(wanted.as_f64()).is_some_and(is_close);
            assert!(close || got == wanted, "{run}, row {index}, {column}: {got} is not {wanted}");
        }
    }
}

#[test]
fn every_kind_of_model_predicts_as_it_did() {
    for desk in versions() {
        let names = desk.path(".").read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let runs = Vec::from_iter(names.filter(|name| desk.path(name).join("model.safetensors").exists()));
        assert!(runs.len() >= 9);
        for device in [WGSL, NATIVE] {
            runs.iter().for_each(|run| assert_predicts(&desk, run, device));
        }
    }
}

#[test]
fn a_finished_run_still_reports_and_knows_its_labels() {
    for desk in versions() {
        let (_, notes) = desk.run("report table-numbers");
        assert!(!notes.contains("warning") && desk.text("table-numbers/report.html").contains("bmi"), "{notes}");
        assert_eq!(desk.json("eval table-numbers table.csv")["n_seen"], 20);
        assert_eq!(desk.json("train table.csv --from table-numbers --steps 2 -o next")["held_out"]["n"], 20);
    }
}

#[test]
fn a_finished_run_reads_its_data_as_it_did() {
    for (desk, version) in versions().zip(1..) {
        let (_, notes) = desk.run("report table-habits");
        assert!(
            !notes.contains("changed") && !desk.text("table-habits/report.html").contains("has changed"),
            "{notes}"
        );
        // Before format 3, "NA" was a class.
        assert_eq!(desk.json("eval table-habits habits.csv")["n_seen"], if version < 3 { 40 } else { 30 });
    }
}

#[test]
fn every_stored_network_resumes_from_its_step_and_ends_as_it_did() {
    for (desk, device) in [WGSL, NATIVE].into_iter().flat_map(|device| versions().map(move |desk| (desk, device))) {
        for run in ["unfinished-images", "unfinished-texts", "unfinished-habits"] {
            let (_, notes) = desk.run(&format!("resume {run} {device}"));
            assert!(notes.contains("goes on from step 20") || notes.contains("goes on from step 40"), "{run}: {notes}");
            assert_predicts(&desk, run, device);
        }
    }
}

#[test]
fn a_checkpoint_of_a_gp_resumes_unless_it_is_cut_changed_or_newer() {
    const CHECKPOINT: &str = "unfinished/checkpoint.safetensors";
    for device in [WGSL, NATIVE] {
        for (desk, version) in versions().zip(1..) {
            desk.assert_refuses_damage(CHECKPOINT, "resume unfinished");
            assert!(desk.run(&format!("resume unfinished {device}")).1.contains("goes on from step"));
            if version > 1 {
                assert_predicts(&desk, "unfinished", device);
                continue;
            }
            // Release 0.1 fitted one GP. Today's method blends two more with it, so the models differ by a part of their doubt.
            let expected: Value = serde_json::from_slice(&desk.read("unfinished/expected.json")).unwrap();
            let predictions = desk.predicted("unfinished table.csv", "prediction");
            for (row, prediction) in expected["first_rows"].as_array().unwrap().iter().zip(predictions) {
                assert!(
                    (prediction - number(&row["prediction"])).abs() < 0.1 * number(&row["std"]),
                    "{prediction} {row}"
                );
            }
        }
    }
}

#[test]
fn a_label_file_opens_in_the_page_and_trains() {
    // Release 0.1 had no page.
    for desk in versions().skip(1) {
        let server = Server::start(&desk, "label texts.csv --text text --no-open -o labeling/labels.csv");
        let classes = server.get("/api/summary").ok()["classes"].take();
        let counts = [0, 1].map(|class| format!("{} {}", classes[class]["name"], classes[class]["count"]));
        assert_eq!(counts, ["\"good\" 4", "\"bad\" 8"]);
        drop(server);
        assert_eq!(desk.json("train texts.csv --text text --labels labeling/labels.csv -o run")["labeled"], 12);
    }
}

#[test]
fn a_cut_changed_or_newer_model_is_refused() {
    versions().for_each(|desk| {
        desk.assert_refuses_damage("table-numbers/model.safetensors", "predict table-numbers table.csv")
    });
}

impl Desk {
    fn assert_refuses_damage(&self, file: &str, line: &str) {
        let whole = self.read(file);
        let after = |text: &[u8]| whole.windows(text.len()).position(|window| window == text).unwrap() + text.len();
        let changed = |at: usize, byte: u8| [&whole[..at], &[byte], &whole[at + 1..]].concat();
        for (bytes, words) in [
            (whole[..whole.len() - 9].to_vec(), ["cut", "train again"]),
            (changed(whole.len() - 50, !whole[whole.len() - 50]), ["checksum", "train again"]),
            (changed(after(b"progressio"), b'N'), ["checksum", "train again"]),
            (changed(after(br#"\"format_version\":"#), b'9'), ["format 9", "upgrade"]),
        ] {
            self.write(file, bytes);
            self.assert_fails(line, 2, &words);
        }
        self.write(file, whole);
    }
}

#[test]
fn a_label_file_without_fingerprints_is_refused_once_its_rows_have_moved_until_it_has_gained_them() {
    let desk = versions().nth(1).unwrap();
    let page = "label texts.csv --text text --no-open -o labeling/labels.csv";
    let before = desk.text("texts.csv");
    let (header, rows) = before.split_once('\n').unwrap();
    let reversed = format!("{header}\n{}\n", Vec::from_iter(rows.lines().rev()).join("\n"));
    desk.write("texts.csv", &reversed);
    for line in ["train texts.csv --text text --labels labeling/labels.csv -o run", &format!("{page} --port 0")] {
        desk.assert_fails(line, 2, &["by their numbers", "on the data as it was", ".labels.csv.scant"]);
    }
    desk.write("texts.csv", &before);
    let labeled_texts = |server: &Server| {
        let items = server.get("/api/review").ok()["items"].take();
        let mut all =
            Vec::from_iter(items.as_array().unwrap().iter().map(|it| format!("{} {}", it["text"], it["label"])));
        all.sort();
        all
    };
    let server = Server::start(&desk, page);
    crate::label::change(&server, 20, None, Some("good")).ok();
    let expected = labeled_texts(&server);
    drop(server);
    desk.write("texts.csv", &reversed);
    assert!(expected.len() == 13 && labeled_texts(&Server::start(&desk, page)) == expected);
}
