//! Targets, label files and hidden labels.

use scant::Result;
use scant::data::*;

use crate::support::*;

fn with_labels(labels: &[&str], options: ReadOptions) -> Result<Dataset> {
    let rows: String = labels.iter().enumerate().map(|(i, label)| format!("{}.5,\"{label}\"\n", i * 5 % 13)).collect();
    load(&file(format!("x,y\n{rows}")), &options)
}

fn class_names(data: &Dataset) -> Vec<&str> {
    let (Labels::Classes(labels), Some(names)) = (&data.labels, &data.schema.classes) else { panic!("not classes") };
    labels.iter().map(|label| label.map_or("", |class| &names[class as usize])).collect()
}

#[test]
fn a_mark_among_names_is_unlabeled_unless_it_is_one_of_their_kind() {
    let labels = ["EU", "NA", "", "?", "EU"];
    assert_eq!(class_names(&with_labels(&labels, target("y")).unwrap()), ["EU", "NA", "", "", "EU"]);
    let as_written = ReadOptions { labels_as_written: true, ..target("y") };
    assert_eq!(class_names(&with_labels(&labels, as_written).unwrap()), labels);
}

#[test]
fn among_numbers_the_usual_marks_are_unlabeled() {
    let data = with_labels(&["-1", "NA", "?", "n/a", "NaN", "", "2,5", "0"], target("y")).unwrap();
    assert_eq!(data.labels, Labels::Values([some([-1.0]), vec![None; 5], some([2.5, 0.0])].concat()));
    assert_eq!(class_names(&with_labels(&["-1", "1.0", "NA", "1"], target("y")).unwrap()), ["-1", "1", "", "1"]);
}

#[test]
fn the_task_can_be_overridden() {
    let task = |task: &str| ReadOptions { task: Some(task.parse().unwrap()), ..target("y") };
    assert_eq!(
        with_labels(&["10", "9", "-2"], task("classification")).unwrap().schema.classes.unwrap(),
        ["-2", "9", "10"]
    );
    assert_eq!(with_labels(&["0", "1"], task("regression")).unwrap().labels, Labels::Values(some([0.0, 1.0])));
    assert_eq!(class_names(&with_labels(&["1", "2", "3+"], task("classification")).unwrap()), ["1", "2", "3+"]);
    assert_refused(with_labels(&["a", "b"], task("regression")), &["line 2", "not a number"]);
    assert_refused(with_labels(&["4", "4"], task("regression")), &["every label is 4"]);
}

#[test]
fn unusable_targets_are_refused() {
    let cases: &[(&[&str], &[&str])] = &[
        (&["", "NA"], &["no example has a label"]),
        (&["cat", "", "Cat"], &["every label is"]),
        (&["3.5", ""], &["every label is \"3.5\""]),
        (&["0", "1", "l", "1"], &["line 4", "column \"y\"", "\"l\" is not a number", "`task` = classification"]),
        (&["1", "2", "3", "lost", "lost", "lost", "lost"], &["line 5", "\"lost\" is not a number"]),
    ];
    for (labels, parts) in cases {
        assert_refused(with_labels(labels, target("y")), parts);
    }
}

#[test]
fn label_files_add_to_the_target() {
    let labels = vec![file("id,label,score\n2,dog,0.5\n3,,0.4\n"), file("Label;ID\ncat;3\n"), file("id,label\n")];
    let data = with_labels(&["cat", "", "", ""], ReadOptions { labels, ..target("y") }).unwrap();
    assert_eq!(class_names(&data), ["cat", "dog", "cat", ""]);
    let replace = ReadOptions { labels: vec![file("id,label\n1,emu\n")], ..target("y") };
    let (data, log) = logged(|| with_labels(&["cat", "dog"], replace).unwrap());
    assert!(class_names(&data) == ["emu", "dog"] && log.contains("WARN `labels` replaces 1"), "{log}");
}

#[test]
fn ids_survive_the_round_trip() {
    let ids = ["007", "7", "9223372036854775807", "=x", "'=x", "-1", "'-1", "@home"];
    assert_eq!(ids.map(escape_cell), ["007", "7", "9223372036854775807", "'=x", "''=x", "-1", "'-1", "'@home"]);
    let rows: String = ids.iter().enumerate().map(|(i, id)| format!("{id},{}\n", i * i)).collect();
    let labels: String = ids.iter().rev().map(|id| format!("{0},{0}\n", escape_cell(id))).collect();
    let options = ReadOptions {
        id: Some("name".into()),
        task: Some(Task::Classification),
        ..label_file(format!("file,label\n{labels}"))
    };
    assert_eq!(class_names(&load(&file(format!("name,x\n{rows}")), &options).unwrap()), ids);
}

#[test]
fn bad_ids_are_refused() {
    let with = |id: Option<&str>, labels: &str| {
        load(&file("name,x\na,5\nb,7\nb,9\n"), &ReadOptions { id: id.map(Into::into), ..label_file(labels) })
    };
    assert_refused(with(Some("name"), "id,label\nc,1\n"), &["labels, line 2", "\"c\" is not in the data"]);
    assert_refused(with(Some("name"), "id,label\nb,1\n"), &["several rows"]);
    assert_refused(with(Some("name"), "id,label\na,1\na,2\n"), &["line 3", "already labeled", "line 2"]);
    assert_refused(with(None, "id,label\n0,1\n"), &["from 1 to 3", "`id`"]);
    assert_refused(with(None, "id,age\n1,1\n"), &["no column \"label\"", "`label_columns`"]);
}

#[test]
fn kept_labels_are_seeded_and_in_proportion() {
    let labels = [vec!["a"; 150], vec!["b"; 49], vec!["c"]].concat();
    let keep =
        |keep: &str, seed| with_labels(&labels, ReadOptions { keep_labels: keep.parse().ok(), seed, ..target("y") });
    let data = keep("21", 0).unwrap();
    assert_eq!(
        ["a", "b", "c"].map(|class| class_names(&data).iter().filter(|&&name| name == class).count()),
        [15, 5, 1]
    );
    assert_eq!(keep("10.5%", 0).unwrap().labels, data.labels);
    assert_ne!(keep("21", 1).unwrap().labels, data.labels);
    assert_eq!(keep("500", 0).unwrap().labeled().len(), 200);
    assert_refused(keep("2", 0), &["at least 3"]);

    let mut later = with_labels(&labels, target("y")).unwrap();
    later.keep_labels(KeepLabels::Count(21), 0).unwrap();
    assert_eq!(later.labels, data.labels);
    assert!(["0", "-1", "0%", "101%", "NaN%", "1.5", ""].iter().all(|text| text.parse::<KeepLabels>().is_err()));
}

#[test]
fn hidden_labels_reach_nothing() {
    let build = |label: &dyn Fn(usize) -> String| {
        let rows = (0..60).map(|i| format!("{},{},{}\n", i * 5 % 13, u8::from(i == 17), label(i)));
        file(format!("x,rare,y\n{}", rows.collect::<String>()))
    };
    let options = ReadOptions { keep_labels: Some(KeepLabels::Count(4)), ..target("y") };
    let hidden = load(&build(&|i| i.to_string()), &options).unwrap();
    let kept = hidden.labeled();
    let erased =
        load(&build(&|i| if kept.contains(&i) { i.to_string() } else { String::new() }), &target("y")).unwrap();
    assert_eq!((kept.len(), names(&hidden)), (4, vec!["x"]));
    assert_same(&hidden, &erased, "hidden against erased");
}

#[test]
fn label_ids_that_could_mean_a_column_or_row_numbers_must_be_told_apart() {
    let (data, labels) = (file("id,x\n3,0.5\n1,1.5\n2,4.5\n"), label_file("id,label\n1,a\n3,b\n"));
    assert_refused(load(&data, &labels), &["`id` = id", "`ignore` = id"]);
    let by_column = load(&data, &ReadOptions { id: Some("id".into()), ..labels.clone() }).unwrap();
    assert_eq!(by_column.labels, Labels::Classes(vec![Some(1), Some(0), None]));
    let by_number = load(&data, &ReadOptions { ignore: vec!["id".into()], ..labels }).unwrap();
    assert_eq!(by_number.labels, Labels::Classes(vec![Some(0), None, Some(1)]));
}
