//! Where results go, and in what form.

use calamine::{Data, Reader, Xlsx, open_workbook};
use serde_json::{Value, json};

use crate::{Desk, assert_fails, draw};

/// Ids that a spreadsheet would run or change, or that need quoting.
const IDS: [&str; 6] = ["=1+1", "'=1+1", "007", "a\tb, \"c\"", "1-2", "é;ü"];
const TRAIN: &str = "train data.csv --id name --target y --method gp --steps 2 -o run";

/// A table of 12 labeled rows, and then an unlabeled one for each of the `ids`.
fn desk_with(ids: &[&str], classes: [&str; 2]) -> Desk {
    let (desk, mut table) = (Desk::new(), csv::Writer::from_writer(Vec::new()));
    table.write_record(["name", "x", "y"]).unwrap();
    for i in 0..12 + ids.len() {
        let (id, class) = if i < 12 { (format!("row {i}"), classes[i % 2]) } else { (ids[i - 12].into(), "") };
        table.write_record([&id, &((i % 2) as f64 + draw(i, 0)).to_string(), class]).unwrap();
    }
    desk.write("data.csv", table.into_inner().unwrap());
    desk
}

fn trained() -> Desk {
    let desk = desk_with(&IDS, ["low", "=high"]);
    desk.run(TRAIN);
    desk
}

fn records(desk: &Desk, file: &str, delimiter: u8) -> Vec<Vec<String>> {
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).delimiter(delimiter).from_path(desk.path(file)).unwrap();
    reader.deserialize().map(Result::unwrap).collect()
}

fn json_lines(desk: &Desk, file: &str) -> Vec<Value> {
    desk.text(file).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The rows of a workbook, as objects. It must hold no formula.
fn sheet(desk: &Desk, file: &str) -> Vec<Value> {
    let mut book: Xlsx<_> = open_workbook(desk.path(file)).unwrap();
    assert!(book.worksheet_formula("Sheet1").unwrap().is_empty());
    let cells = book.worksheet_range("Sheet1").unwrap();
    let value = |cell: &Data| match cell {
        Data::String(text) => json!(text),
        Data::Float(number) => json!(number),
        other => other.eq(&Data::Empty).then_some(Value::Null).unwrap(),
    };
    cells.rows().skip(1).map(|row| cells.headers().unwrap().into_iter().zip(row.iter().map(value)).collect()).collect()
}

#[test]
fn the_extension_chooses_the_format_and_json_wins() {
    let desk = trained();
    let (expected, printed) = (desk.json("predict run data.csv"), desk.run("predict run data.csv").0);
    for file in ["out.csv", "out.txt", "out", "out.tsv", "out.jsonl", "out.XLSX"] {
        desk.run(&format!("predict run data.csv -o {file}"));
    }
    assert!(["out.csv", "out.txt", "out"].iter().all(|file| desk.text(file) == printed));
    assert_eq!(records(&desk, "out.tsv", b'\t'), records(&desk, "out.csv", b','));
    assert!(expected[12]["id"] == "=1+1" && records(&desk, "out.tsv", b'\t')[13][0] == "'=1+1");
    assert_eq!(json!(json_lines(&desk, "out.jsonl")), expected);
    assert_eq!(json!(sheet(&desk, "out.XLSX")), expected);
    desk.run("predict run data.csv -o out.parquet");
    let ids =
        |file: &str| Vec::from_iter(desk.json(&format!("suggest {file} --id id -n 99")).as_array().unwrap().clone());
    assert!(desk.read("out.parquet").starts_with(b"PAR1") && ids("out.parquet") == ids("out.jsonl"));
    for file in ["json.xlsx", "json.parquet"] {
        desk.run(&format!("predict run data.csv -o {file} --json"));
        assert_eq!(serde_json::from_str::<Value>(&desk.text(file)).unwrap(), expected);
    }
    assert!(desk.run("embed run data.csv -o features.csv --ids ids.jsonl").1.contains("will hold a .npy array"));
    assert_eq!(json_lines(&desk, "ids.jsonl")[14], json!({ "id": "007" }));

    desk.write("long.csv", format!("name,x\n{},1\n", "a".repeat(40_000)));
    desk.assert_fails("predict run long.csv -o long.xlsx", 2, &["32767", ".csv"]);
    assert!(!desk.path("long.xlsx").exists());
}

#[test]
fn suggestions_of_every_format_go_back_in_as_labels() {
    let desk = desk_with(&IDS, ["low", "high"]);
    // Each id gets a class of its own, so a mix-up of two ids would show.
    let class = |exact_id: &str| format!("class {}", IDS.iter().position(|id| exact_id == format!("id:{id}")).unwrap());
    let fill = |mut row: Value| {
        row["label"] = class(row["exact_id"].as_str().unwrap()).into();
        row
    };
    for file in ["next.tsv", "next.jsonl", "next.xlsx"] {
        let line = format!("suggest data.csv --id name --target y -n 6 -o {file}");
        // An untouched file may be replaced.
        desk.run(&line);
        desk.run(&line);
        if file.ends_with("tsv") {
            let mut rows = records(&desk, file, b'\t');
            rows[1..].iter_mut().for_each(|row| row[1] = class(&row[3]));
            let mut writer = csv::WriterBuilder::new().delimiter(b'\t').from_path(desk.path(file)).unwrap();
            rows.iter().for_each(|row| writer.write_record(row).unwrap());
        } else if file.ends_with("jsonl") {
            desk.write(
                file,
                String::from_iter(json_lines(&desk, file).into_iter().map(|row| format!("{}\n", fill(row)))),
            );
        } else {
            let mut book = rust_xlsxwriter::Workbook::new();
            let (cells, names) = (book.add_worksheet(), ["id", "label", "exact_id"]);
            cells.write_row(0, 0, names).unwrap();
            for (line, row) in (1..).zip(sheet(&desk, file).into_iter().map(fill)) {
                cells.write_row(line, 0, names.map(|name| row[name].as_str().unwrap())).unwrap();
            }
            book.save(desk.path(file)).unwrap();
        }
        desk.assert_fails(&line, 2, &["filled in", "--overwrite"]);
        let labels = vec![scant::data::Source::path(desk.path(file))];
        let options = scant::data::ReadOptions {
            id: Some("name".into()),
            target: Some("y".into()),
            labels,
            ..Default::default()
        };
        let data = scant::data::load(&scant::data::Source::path(desk.path("data.csv")), &options).unwrap();
        assert!((0..6).all(|i| data.label(12 + i) == Some(format!("class {i}"))), "{file}");
    }
}

#[test]
fn no_output_replaces_a_file_of_a_run_or_an_input() {
    let desk = trained();
    let before = (desk.read("run/config.json"), desk.read("data.csv"));
    for line in [
        "predict run data.csv -o run/config.json",
        "predict run/model.safetensors data.csv -o run/../run/held_out.jsonl",
        "predict run data.csv -o run/checkpoint.safetensors",
        "suggest data.csv --target y --overwrite -o run/metrics.jsonl",
        "embed run data.csv -o out.npy --ids run/.lock",
        "compare data.csv --target y --plot run/config.json",
    ] {
        desk.assert_fails(line, 2, &["files of a run", "another name"]);
    }
    let redirected = |line: &str| {
        let mut command = desk.plain_command(line);
        command.stdin(std::fs::File::open(desk.path("data.csv")).unwrap()).output().unwrap()
    };
    for line in ["predict run - -o data.csv", "suggest - --target y --overwrite -o ./data.csv"] {
        let output = redirected(line);
        assert!(output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains("is an input"));
    }
    assert!(before == (desk.read("run/config.json"), desk.read("data.csv")));
    desk.write("photos/a.png", "");
    assert_fails(desk.command("suggest photos --overwrite -o photos/a.png"), 2, &["is an input"]);
    for file in ["run/predictions.csv", "run/predictions.csv", "config.json"] {
        assert!(redirected(&format!("predict run - -o {file}")).status.success());
    }
}

#[test]
fn a_report_never_passes_for_that_of_another_model_or_other_data() {
    let desk = trained();
    let (data, warns) = (desk.text("data.csv"), || desk.run("report run").1.contains("has changed"));
    let relabeled = data.replacen("low", "=high", 1);
    assert!(!warns());
    for changed in [&relabeled, &format!("{data}new,0.5,\n"), &data.replace(&draw(12, 0).to_string(), "0.123")] {
        desk.write("data.csv", changed);
        assert!(warns(), "{changed}");
    }
    // The first release stored no fingerprint of the data.
    desk.write("run/config.json", desk.text("run/config.json").replace("data_fingerprint", "unknown"));
    desk.write("data.csv", &relabeled);
    assert!(warns());
    desk.write("data.csv", &data);
    assert!(!warns());

    desk.assert_fails(&format!("{TRAIN} --overwrite --ignore absent"), 2, &["absent"]);
    assert!(desk.path("run/report.html").exists());
    desk.run(&format!("{TRAIN} --overwrite"));
    assert!(!desk.path("run/report.html").exists());
    desk.write("new/report.html", "someone's own");
    desk.run(&TRAIN.replace("-o run", "-o new"));
    assert_eq!(desk.text("new/report.html"), "someone's own");
}

#[test]
fn embed_finds_the_features_that_training_computed_even_for_dim_grey_images() {
    let desk = Desk::new();
    desk.write("tiny/model.safetensors", crate::pretrained::WEIGHTS);
    for i in 0..8 {
        let shade = |x, y| image::Luma([400 + (200.0 * draw(i, (16 * y + x) as usize)) as u16]);
        std::fs::create_dir_all(desk.path(&format!("dim/{}", i % 2))).unwrap();
        image::ImageBuffer::from_fn(16, 16, shade).save(desk.path(&format!("dim/{}/{i}.png", i % 2))).unwrap();
    }
    let cached = || {
        let files = walkdir::WalkDir::new(desk.path("cache")).into_iter().flatten();
        let files = files.filter(|file| file.file_name().to_string_lossy().starts_with("features"));
        Vec::from_iter(files.map(|file| std::fs::read(file.path()).unwrap()))
    };
    desk.run("train dim --pretrained tiny --image-size 16 -o run");
    assert!(String::from_utf8_lossy(&desk.read("run/model.safetensors")).contains("pixel_range"));
    assert!(!desk.run("report run").1.contains("has changed"));
    let (before, embed) = (cached(), "embed dim --pretrained tiny --image-size 16 -o");
    desk.run(&format!("{embed} cached.npy"));
    assert!(before.len() == 1 && cached() == before);
    desk.command(&format!("{embed} fresh.npy")).env("SCANT_CACHE", "").assert().success();
    assert!(desk.read("cached.npy") == desk.read("fresh.npy"));
}

#[test]
fn a_hunt_with_a_thousand_labels_of_its_class_still_learns_from_the_others() {
    let desk = Desk::new();
    // The other class fills a narrow gap in the hunted one, so only its own labels tell that the gap is no find.
    let row = |i: usize| match i {
        0..1000 => format!("{},hunted", [-1.0, 1.0][i % 2] * (1.0 + draw(i, 0))),
        1000..1100 => format!("{},other", draw(i, 0) - 0.5),
        1100..1110 => format!("{},", (i - 1100) as f64 / 99.0),
        _ => format!("{},", 1.4 + (i - 1110) as f64 / 99.0),
    };
    desk.write_table("data.csv", "x,y", (0..1120).map(row));
    let picks = desk.json("suggest data.csv --target y --class hunted -n 11");
    let picks = picks.as_array().unwrap();
    assert!(picks[..10].iter().all(|pick| pick["id"].as_str().unwrap().parse::<usize>().unwrap() > 1110), "{picks:?}");
    assert!(crate::number(&picks[10]["score"]) < 0.2, "{picks:?}");
}

/// What the command writes to a terminal, on both of its streams.
#[cfg(unix)]
fn on_terminal(desk: &Desk, line: &str) -> String {
    use std::io::Read;

    use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

    let screen = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&screen).and_then(|()| unlockpt(&screen)).unwrap();
    let name = ptsname(&screen, Vec::new()).unwrap().into_string().unwrap();
    let open = || std::fs::File::options().write(true).open(&name).unwrap();
    let mut child = desk.plain_command(&format!("{line} --quiet")).stdout(open()).stderr(open()).spawn().unwrap();
    let mut shown = Vec::new();
    // Linux reports the end of a terminal's output as an error.
    drop(std::fs::File::from(screen).read_to_end(&mut shown));
    child.wait().unwrap();
    String::from_utf8(shown).unwrap().replace("\r\n", "\n")
}

#[test]
#[cfg(unix)]
fn control_codes_are_escaped_on_a_terminal_and_exact_in_a_file_or_a_pipe() {
    const CODES: &str = "\x1b[2J\u{9b}2J\x7fz";
    let (id, class) = (&format!("id{CODES}"), &format!("class{CODES}"));
    let desk = desk_with(&[id], ["low", class]);
    for line in [
        &TRAIN.replace("-o run", &format!("-o run{CODES}")),
        &format!("resume run{CODES}"),
        &format!("predict run{CODES} data.csv --probabilities"),
        &format!("predict run{CODES} data.csv --json"),
        &format!("predict run{CODES} absent{CODES}.csv"),
        &format!("eval run{CODES} data.csv"),
        &format!("eval run{CODES} data.csv --json"),
        &format!("report run{CODES}"),
        &format!("report run{CODES} -o -"),
        &format!("embed run{CODES} data.csv -o out{CODES}.npy"),
        &format!("check data.csv --seed{CODES}"),
        "check data.csv --id name --target y",
        "suggest data.csv --id name --target y -n 1",
    ] {
        let shown = on_terminal(&desk, line);
        assert!(shown.contains("2J") && !shown.contains(|c: char| c.is_control() && c != '\n'), "{line:?}: {shown:?}");
    }
    assert!(on_terminal(&desk, &format!("embed run{CODES} data.csv -o -")).contains("not for a terminal"));
    let predict = format!("predict run{CODES} data.csv");
    let shown: Value = serde_json::from_str(&on_terminal(&desk, &format!("{predict} --json"))).unwrap();
    assert!(shown == desk.json(&predict) && shown[12]["id"] == **id);
    desk.run(&format!("{predict} -o out.csv"));
    assert!(desk.text("out.csv").contains(id) && desk.run(&predict).0 == desk.text("out.csv"));
}

#[test]
#[cfg(unix)]
fn sigterm_saves_a_checkpoint_even_if_it_comes_twice() {
    use std::io::{BufRead, BufReader};

    let desk = desk_with(&[], ["low", "high"]);
    let mut training =
        desk.spawn("train data.csv --id name --target y --method supervised --steps 1000000 --no-flip --quiet -o run");
    let mut messages = BufReader::new(training.stderr.take().unwrap()).lines().map(Result::unwrap);
    // This warning comes from inside the training.
    assert!(messages.any(|message| message.contains("--no-flip")));
    let script = format!("kill -TERM {0}; kill -TERM {0}", training.id());
    std::process::Command::new("sh").args(["-c", &script]).status().unwrap();
    assert!(messages.any(|message| message.contains("saved a checkpoint")));
    assert_eq!(training.wait().unwrap().code(), Some(130));
    assert!(desk.path("run/checkpoint.safetensors").exists());
}
