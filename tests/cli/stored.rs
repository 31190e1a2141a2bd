//! What earlier releases stored opens in this one. `scripts/store_models.py` wrote each folder of `tests/stored`.

use std::path::Path;

use serde_json::Value;

use crate::Desk;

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

/// Adapters round differently.
fn assert_predicts(desk: &Desk, run: &str) {
    let expected: Value = serde_json::from_slice(&desk.read(&format!("{run}/expected.json"))).unwrap();
    let rows = desk.json(&format!("predict {run} {}", expected["data"].as_str().unwrap()));
    for (index, row) in expected["first_rows"].as_array().unwrap().iter().enumerate() {
        for (column, wanted) in row.as_object().unwrap() {
            let got = &rows[index][column];
            let close = got.as_f64().zip(wanted.as_f64()).is_some_and(|(a, b)| (a - b).abs() <= 1e-3 * (1.0 + b.abs()));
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
        runs.iter().for_each(|run| assert_predicts(&desk, run));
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
fn a_checkpoint_resumes_unless_it_is_cut_changed_or_newer() {
    const CHECKPOINT: &str = "unfinished/checkpoint.safetensors";
    for desk in versions() {
        desk.assert_refuses_damage(CHECKPOINT, "resume unfinished");
        desk.run("resume unfinished");
        assert_predicts(&desk, "unfinished");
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
