//! The loop of suggesting, labeling and training.

use std::collections::HashSet;

use crate::photos::album;
use crate::texts::{CLASSES, review};
use crate::{Desk, draw, number};

/// Fills in a file of suggestions, and saves it as a European spreadsheet would. Returns its ids.
pub fn fill_in(desk: &Desk, file: &str, label: impl Fn(&str) -> String) -> Vec<String> {
    let mut writer =
        csv::WriterBuilder::new().delimiter(b';').terminator(csv::Terminator::CRLF).from_writer(Vec::from("\u{feff}"));
    let (mut reader, mut ids) = (csv::Reader::from_path(desk.path(file)).unwrap(), Vec::new());
    assert!(reader.headers().unwrap().iter().take(2).eq(["id", "label"]));
    writer.write_record(reader.headers().unwrap()).unwrap();
    for row in reader.records() {
        let mut row = Vec::from_iter(row.unwrap().iter().map(String::from));
        ids.push(row[0].clone());
        if row[1].is_empty() {
            row[1] = label(&row[0]);
        }
        row[0] = row[0]
            .parse::<f64>()
            .map_or(row[0].clone(), |id| if id > 1e11 { format!("{id:.5E}") } else { id.to_string() });
        row[2] = row[2].replace('.', ",");
        writer.write_record(row).unwrap();
    }
    desk.write(file, writer.into_inner().unwrap());
    ids
}

/// Two rounds of 12 labels, of which the second starts from the first's model.
fn two_rounds(desk: &Desk, data: &str, flags: &str, label: impl Fn(&str) -> String) {
    desk.run(&format!("suggest {data} -n 12 -o first.csv"));
    let first = fill_in(desk, "first.csv", &label);
    let (_, notes) = desk.run(&format!("train {data} {flags} --labels first.csv -o one"));
    assert!(notes.contains("random sample"), "{notes}");
    desk.assert_fails(&format!("suggest {data} -o first.csv"), 2, &["filled in", "--overwrite"]);

    // The labels or the model: either says what has been labeled.
    let mut second = Vec::new();
    for known in ["--labels first.csv", "--model one", "--labels first.csv --model one"] {
        desk.run(&format!("suggest {data} {known} -n 12 -o second.csv --overwrite"));
        second = fill_in(desk, "second.csv", &label);
        assert_eq!(first.iter().chain(&second).collect::<HashSet<_>>().len(), 24, "{known}");
    }
    let trained = desk.json(&format!("train {data} {flags} --labels first.csv --labels second.csv --from one -o two"));
    assert_eq!(trained["labeled"], 24);
    // Of these models, only that of a table takes over weights that have seen a label.
    let scores_all = trained["task"] == "classification";
    let expected = if scores_all { 24.0..=24.0 } else { 2.0..=12.0 };
    assert!(expected.contains(&number(&trained["held_out"]["n"])), "{trained}");
    for line in desk.text("two/held_out.jsonl").lines() {
        let verdict: serde_json::Value = serde_json::from_str(line).unwrap();
        let id = verdict["id"].as_str().unwrap();
        assert!(scores_all || second.iter().any(|new| new == id), "{id} was trained on");
        assert_eq!(verdict["label"].to_string().trim_matches('"').trim_end_matches(".0"), label(id));
    }
}

#[test]
fn a_table_goes_round_twice_with_ids_that_a_spreadsheet_mangles() {
    let desk = Desk::new();
    let id = |i: usize| [format!("{:03}", i / 2), format!("1234567890123456{i:03}")][i % 2].clone();
    desk.write_table("plots.csv", "plot,a,b", (0..150).map(|i| format!("{},{},{}", id(i), draw(i, 0), draw(i, 1))));
    let label = |wanted: &str| (9.0 * draw((0..150).find(|&i| id(i) == wanted).unwrap(), 0)).to_string();
    two_rounds(&desk, "plots.csv --id plot", "--steps 10", label);

    let again = desk.json("train plots.csv --labels first.csv --labels second.csv --steps 5 --from two -o three");
    assert!(again["held_out"].is_null());
    assert!(desk.predicted("three plots.csv", "std").iter().all(|&std| std > 0.0 && std < 9.0));
}

#[test]
fn pictures_go_round_twice_also_from_another_folder() {
    let desk = album(3, 3);
    for folder in ["across", "down"] {
        std::fs::remove_dir_all(desk.path(&format!("photos/{folder}"))).unwrap();
    }
    let label = |id: &str| if id.contains("across") || id.contains("unlabeled") { "across" } else { "down" }.to_owned();
    two_rounds(&desk, "photos --unlabeled test", "", label);
}

#[test]
fn texts_go_round_twice() {
    let desk = Desk::new();
    desk.write_table("reviews.csv", "text", (0..120).map(|row| review(row, 3)));
    let label = |id: &str| CLASSES[(id.parse::<usize>().unwrap() - 1) % 2].to_owned();
    two_rounds(&desk, "reviews.csv --text text", "", label);
    let network = "--labels first.csv --method cpc --steps 2 --batch 8";
    assert!(desk.run(&format!("train reviews.csv {network} --from two -o three")).1.contains("afresh"));
    assert!(!desk.run(&format!("train reviews.csv {network} --from three -o three --overwrite")).1.contains("afresh"));
    assert!(desk.text("first.csv").contains(";excerpt") && desk.text("first.csv").contains(";So "));
}

#[test]
fn class_folders_keep_their_labels_with_the_suggestions() {
    let desk = album(2, 2);
    for (file, flag) in [("new.csv", ""), ("all.csv", "--with-labeled")] {
        desk.run(&format!("suggest photos -n 3 -o {file} {flag}"));
        fill_in(&desk, file, |_| "down".into());
        let classes = desk.json(&format!("check photos --labels {file}"))["classes"].take();
        assert_eq!(classes, serde_json::json!({ "across": 2, "down": 5 }));
    }
}

#[test]
fn a_hunt_finds_a_rare_class_and_a_formula_stays_text() {
    let desk = Desk::new();
    let row = |i: usize| {
        let (shift, class) = if i.is_multiple_of(25) { (3.0, "=1+1") } else { (0.0, "usual") };
        format!("={i},{},{},{}", draw(i, 0) + shift, draw(i, 1), if i < 30 { class } else { "" })
    };
    desk.write_table("parts.csv", "part,a,b,kind", (0..500).map(row));
    desk.run("train parts.csv --target kind --id part -o run");
    for source in ["--target kind --id part", "--model run"] {
        let picks = desk.run(&format!("suggest parts.csv {source} --class =1+1 -n 8")).0;
        let numbers = picks.lines().skip(1).map(|line| line[2..line.find(',').unwrap()].parse::<usize>().unwrap());
        assert_eq!(numbers.filter(|number| number % 25 == 0 && *number > 30).count(), 8, "{picks}");
        assert!(picks.lines().skip(1).all(|line| line.starts_with("'=")));
    }
    assert!(desk.run("predict run parts.csv").0.contains("\n'=25,'=1+1,"));
    desk.assert_fails("suggest parts.csv --model run --class usuall", 2, &["did you mean"]);
    desk.assert_fails("suggest parts.csv --model run -n 0", 2, &["-n"]);
    assert_eq!(desk.json("suggest parts.csv --model run -n 900").as_array().unwrap().len(), 470);
    desk.assert_fails("suggest diabetes.csv --target progression", 2, &["no unlabeled"]);
}

#[test]
fn a_row_number_is_never_taken_for_an_id_or_an_edited_id_for_its_original() {
    let desk = Desk::new();
    desk.write_table("p.csv", "patient,a", (1..=40).map(|row| format!("{},{}", 41 - row, draw(row, 0))));
    desk.run("suggest p.csv -n 4 -o rows.csv");
    let rows = fill_in(&desk, "rows.csv", |row| format!("{row}.5"));
    let listed = desk.json("suggest p.csv --id patient --labels rows.csv --with-labeled -n 1");
    for row in rows {
        let patient = (41 - row.parse::<usize>().unwrap()).to_string();
        assert!(listed.as_array().unwrap().iter().any(|it| it["id"] == patient && it["label"] == format!("{row}.5")));
    }
    desk.write("ids.csv", "id,label,exact_id\n7,1.5,id:7\n8,n/a,id:8\n9,3,id:9\n");
    desk.assert_fails("check p.csv --labels ids.csv", 2, &["line 2", "--id"]);
    desk.write("later.csv", "id,label\n8,2\n");
    assert_eq!(desk.json("check p.csv --id patient --labels ids.csv --labels later.csv")["labeled"], 3);
    desk.write("edited.csv", "id,label,exact_id\n7,1.5,id:8\n");
    desk.assert_fails("check p.csv --id patient --labels edited.csv", 2, &["line 2", "exact_id"]);
}

#[test]
fn an_earlier_model_keeps_its_roles_and_knows_its_rows_after_they_were_saved_again() {
    let desk = Desk::new();
    let write = |header: &str, labeled: std::ops::Range<usize>, digits: usize| {
        let label = |i: usize| if labeled.contains(&i) { draw(i, 0).to_string() } else { String::new() };
        desk.write_table(
            "t.csv",
            header,
            (0..60).map(|i| format!("f{},{:.digits$},{}", i / 4, draw(i, 0) / 3.0, label(i))),
        );
    };
    write("farm,a,y", 0..22, 17);
    desk.run("train t.csv --target y --group farm --method gp --steps 3 -o one");
    let again = "train t.csv --from one --method gp --steps 3 -o two --overwrite";
    write("farm,a,y", 0..40, 9);
    // Two of the 18 new labels share a farm with old ones.
    assert_eq!(desk.json(again)["held_out"]["n"], 16);
    write("farm,a,y", 22..40, 17);
    assert!(desk.run(again).1.contains("22 labels of the model of --from are not in this data"));
    write("grower,a,y", 0..40, 17);
    desk.assert_fails(again, 2, &["farm", "--group"]);
    desk.assert_fails("report one -o t.csv", 2, &["is an input", "another name"]);
}
