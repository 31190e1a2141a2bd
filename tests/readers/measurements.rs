//! Cells and labels as a lab writes them, and the warnings about those that would mislead.

use scant::Key;
use scant::data::*;

use crate::support::*;

fn draw(row: usize, part: usize) -> f64 {
    (Key(3).at(row).at(part).0 % 1000) as f64 / 100.0
}

/// Forty rows of `a`, `b` and `y`, which lie from 0 to 10, 0 to 10 and 20 to 50. `edit` may change any cell.
fn edited(edit: impl Fn(usize, &mut [String; 3])) -> String {
    let row = |i: usize| {
        let mut cells =
            [draw(i, 0), draw(i, 1), 20.0 + draw(i, 0) + draw(i, 1) + draw(i, 2)].map(|v| format!("{v:.2}"));
        edit(i, &mut cells);
        cells.join(",") + "\n"
    };
    "a,b,y\n".to_owned() + &(1..=40).map(row).collect::<String>()
}

fn warnings(text: String, options: &ReadOptions) -> Vec<String> {
    let (_, log) = logged(|| load(&file(text), options).unwrap());
    log.lines().filter(|line| line.starts_with("WARN")).map(Into::into).collect()
}

#[track_caller]
fn assert_warns(text: String, parts: &[&str]) {
    let warnings = warnings(text, &target("y"));
    assert!(matches!(&warnings[..], [only] if parts.iter().all(|part| only.contains(part))), "{warnings:?}");
}

#[test]
fn errors_and_bounds_are_numbers_and_what_was_not_detected_is_missing() {
    let cells =
        ["12 ± 1", "12.5±0.3", "13 +/- 2", "(14 +- 1)", "15 ± 5%", "~16", "<0.5", "> 90", "≤ 2", "n.d.", "<LOD", "BDL"];
    let (data, log) = logged(|| table(with_column(&cells)).unwrap());
    let expected = [some([12.0, 12.5, 13.0, 14.0, 15.0, 16.0, 0.5, 90.0, 2.0]), vec![None; 3]].concat();
    assert_eq!(column(&data, "x"), expected);
    assert_eq!(values(&read(with_column(&cells), &data.schema, false).unwrap()[0].examples), values(&data.examples));
    assert!(
        ["6 in all", "\"<0.5\", 3 in all", "\"n.d.\", 3 in all"].iter().all(|note| log.matches(note).count() == 1),
        "{log}"
    );
    let labels = load(&file(with_column(&cells)), &target("x")).unwrap().labels;
    // As labels, those that were not detected lie below the least limit.
    assert_eq!(labels, Labels::Values(expected.iter().map(|value| value.or(Some(0.5))).collect()));
    let with_units = table(with_column(&["1,5 ± 0,1 mg/L", "2,5 mg/L ± 1 mg/L", "<0,2 mg/L", "4 mg/L"])).unwrap();
    assert_eq!(column(&with_units, "x"), some([1.5, 2.5, 0.2, 4.0]));
}

#[test]
fn bounds_and_nd_among_a_few_levels_stay_names() {
    for levels in [&["<5", ">5"][..], &["1", "2", ">2"], &["ND", "SD", "MN"], &["ND", "yes"]] {
        let text = with_column(&levels.repeat(5));
        assert!(
            matches!(&columns(&table(&text).unwrap())[0].kind, ColumnKind::Category(names) if names.len() == levels.len())
        );
        let options = ReadOptions { task: Some(Task::Classification), ..target("x") };
        assert_eq!(class_names(&load(&file(text), &options).unwrap()), levels.repeat(5));
    }
}

#[test]
fn a_changed_unit_is_refused_wherever_it_turns_up() {
    let with = |input: &str, label: &str| {
        edited(|_, cells| (cells[0], cells[2]) = (cells[0].clone() + input, cells[2].clone() + label))
    };
    let schema = table(with(" g", " mL")).unwrap().schema;
    assert!(read(with("g", " ml"), &schema, true).is_ok() && read(with("", ""), &schema, true).is_ok());
    assert_refused(read(with(" mg", ""), &schema, false), &["column \"a\"", "\"mg\" here", "\"g\" in the training"]);
    assert_refused(read(with(" g", " L"), &schema, true), &["column \"y\"", "\"L\" here"]);
    let options = ReadOptions { unlabeled: vec![file(with(" kg", ""))], ..target("y") };
    assert_refused(load(&file(with(" g", "")), &options), &["\"kg\" here"]);
    assert_refused(load(&file(with(" kg", "")), &ReadOptions { like: Some(schema), ..target("y") }), &["\"kg\" here"]);
    let options = ReadOptions { target: Some("y".into()), ..label_file("id,label\n1,3 kg\n") };
    assert_refused(load(&file(with("", " g")), &options), &["labels, column \"label\"", "\"kg\" here"]);
    assert_warns(with(" furlongs", ""), &["column \"a\" is left out", "\"furlongs\""]);
}

#[test]
fn a_code_for_no_value_is_named_in_an_input_is_no_label_and_can_be_declared() {
    for column in [0, 2] {
        for code in ["-9999", "-999.0", "9999"] {
            let with = |mark: &str| {
                edited(|i, cells| cells[column] = if i % 9 == 0 { mark.into() } else { cells[column].clone() })
            };
            let whole = code.trim_end_matches(".0");
            if column == 0 {
                assert_warns(with(code), &["column \"a\"", "in 4 rows", &format!("`missing` = {whole}")]);
            } else {
                assert_eq!(table(with(code)).unwrap().labels, table(with("")).unwrap().labels);
            }
            let options = ReadOptions { missing: vec![whole.into(), "Lost".into()], ..target("y") };
            let (blank, data) = (table(with("")).unwrap(), load(&file(with(code)), &options).unwrap());
            assert_eq!((values(&data.examples), &data.labels), (values(&blank.examples), &blank.labels));
            let later = read(with("LOST"), &data.schema, true).unwrap().remove(0);
            assert_eq!((values(&later.examples), later.labels), (values(&blank.examples), Some(blank.labels)));
        }
    }
    let labels = vec![Source::memory("labels", floats("(4,)", &[1.5, -99.0, 2.5, 4.0]))];
    let options = ReadOptions { missing: vec!["-99".into()], labels, ..Default::default() };
    let array = file(floats("(4, 1)", &[-99.0, 5.0, 7.0, 6.0]));
    let data = load(&array, &options).unwrap();
    assert_eq!((values(&data.examples)[0], data.labeled()), (None, vec![0, 2, 3]));
    assert_eq!(values(&read_whole(&array, &data.schema, &ReaderOptions::default()).unwrap().examples)[0], None);
}

#[test]
fn a_slipped_decimal_point_is_named_and_a_long_tail_is_not() {
    for wild in ["351.2", "3.51", "-400"] {
        let text = edited(|i, cells| cells[2] = if i == 7 { wild.into() } else { cells[2].clone() });
        assert_warns(text, &["line 8", wild, "slipped decimal point"]);
    }
    let false_alarms = (0..100).filter(|seed| {
        let normal = |i: usize| (0..12).map(|k| draw(i + 40 * seed, k) / 10.0).sum::<f64>() - 6.0;
        !warnings(edited(|i, cells| cells[2] = (1.5 * normal(i)).exp().to_string()), &target("y")).is_empty()
    });
    assert!(false_alarms.count() <= 2);
}

#[test]
fn a_second_result_is_left_out_and_an_input_with_gaps_is_not() {
    let blank = |lacks: fn(usize) -> bool| {
        edited(|i, cells| [(1, lacks(i)), (2, i > 25)].iter().filter(|it| it.1).for_each(|it| cells[it.0].clear()))
    };
    assert_warns(blank(|i| i > 26), &["left out column \"b\"", "another result"]);
    assert_eq!(names(&table(blank(|i| i > 26)).unwrap()), ["a"]);
    assert_eq!(names(&table(blank(|i| i % 2 == 0)).unwrap()), ["a", "b"]);
    let empty_forms =
        format!("id,{}", edited(|i, cells| *cells = if i > 25 { Default::default() } else { cells.clone() }));
    let numbered: String =
        (0..).zip(empty_forms.lines()).map(|(i, line)| format!("{}{line}\n", ["", "S,"][i.min(1)])).collect();
    assert_eq!(names(&table(numbered).unwrap()), ["a", "b"]);
}

#[test]
fn numbers_can_be_names_and_then_keep_their_zeros() {
    let sections = ["1.1", "1.10", "1.2", "1.20", "2", "2.0"].repeat(4);
    let text = with_column(&sections);
    assert_warns(text.clone(), &["1.1 and 1.10", "`categories`"]);
    let data = load(&file(&text), &ReadOptions { categories: vec!["X".into()], ..target("y") }).unwrap();
    assert_eq!(
        columns(&data)[0].kind,
        ColumnKind::Category(["1.1", "1.10", "1.2", "1.20", "2"].map(Into::into).into())
    );
    assert_eq!(values(&read(&text, &data.schema, false).unwrap()[0].examples), values(&data.examples));
    let classes = load(&file(&text), &ReadOptions { categories: vec!["x".into()], ..target("x") }).unwrap();
    assert_eq!(class_names(&classes)[..6], ["1.1", "1.10", "1.2", "1.20", "2", "2"]);
    let groups = load(&file(&text), &ReadOptions { group: Some("x".into()), ..target("y") }).unwrap().groups.unwrap();
    assert_eq!(groups[..4], [0, 1, 2, 3]);
    assert_refused(load(&file(&text), &ReadOptions { categories: vec!["z".into()], ..target("y") }), &["`categories`"]);

    let options = ReadOptions { target: Some("x".into()), ..label_file("id,label\n3,1.10\n") };
    let two_files = load(&file(with_column(&["1.1", "2.5", "", "2.5"])), &options).unwrap();
    assert_eq!(class_names(&two_files), ["1.1", "2.5", "1.1", "2.5"]);
}

#[test]
fn lists_of_classes_are_named() {
    let with = |other: &str| edited(|i, cells| cells[2] = ["card", "fee", other][i % 3].into());
    for list in ["\"card,fee\"", "Fee; loan", "card|fee", "card + fee"] {
        assert_warns(with(list), &["several classes"]);
    }
    let lists = load(&file(with("\"['x', 'y']\"")), &target("y")).unwrap();
    assert_eq!(lists.schema.classes.unwrap(), ["card", "fee", "x", "y"]);
    for name in ["\"Portland, OR\"", "card lost", "Sci/Tech"] {
        assert_eq!(warnings(with(name), &target("y")), [""; 0]);
    }
}
