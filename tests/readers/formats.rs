//! One table, saved in many ways.

use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use scant::data::*;

use crate::support::*;

const CLEAN: &str = "size,town,day,y\n1.125,Besançon,2024-01-31,2.5\n20,Orléans,2024-02-01,\n\
                     3.5,Besançon,2024-03-02,-1\n1234.5,Orléans,2023-12-25,7\n";

const JSON_LINES: &str = r#"{"size": 1.125, "town": "Besançon", "day": "2024-01-31", "y": 2.5}
{"town": "Orl\u00e9ans", "size": 20, "day": "2024-02-01"}

{"size": "3.5", "town": "Besançon", "day": "2024-03-02", "y": -1}
{"size": 1234.5, "town": "Orléans", "day": "2023-12-25", "y": 7}"#;

/// The clean table on each of the named sheets, below a title, after a sheet of notes.
pub fn workbook(sheets: &[&str]) -> Vec<u8> {
    let mut book = Workbook::new();
    book.add_worksheet().write(0, 0, "Measured in spring").unwrap();
    for &name in sheets {
        let sheet = book.add_worksheet().set_name(name).unwrap();
        sheet.write(0, 1, "Survey").unwrap();
        for (line, row) in CLEAN.lines().zip(2..) {
            for (text, column) in line.split(',').zip(1..) {
                let date = Format::new().set_num_format("dd/mm/yyyy");
                match (text.parse::<f64>(), ExcelDateTime::parse_from_str(text)) {
                    (Ok(number), _) => sheet.write(row, column, number),
                    (_, Ok(day)) => sheet.write_with_format(row, column, &day, &date),
                    _ => sheet.write(row, column, text),
                }
                .unwrap();
            }
        }
    }
    book.save_to_buffer().unwrap()
}

#[test]
fn the_clean_table_has_the_right_values() {
    let data = table(CLEAN).unwrap();
    assert_eq!(column(&data, "size"), some([1.125, 20.0, 3.5, 1234.5]));
    assert_eq!(column(&data, "town"), some([0.0, 1.0, 0.0, 1.0]));
    assert_eq!(column(&data, "day"), some([1706659200.0, 1706745600.0, 1709337600.0, 1703462400.0]));
    assert_eq!(data.labels, Labels::Values(vec![Some(2.5), None, Some(-1.0), Some(7.0)]));
    assert_eq!((data.labeled(), data.unlabeled()), (vec![0, 2, 3], vec![1]));
}

#[test]
fn every_way_to_save_it_gives_the_same() {
    let german = CLEAN.replace(',', ";").replace('.', ",");
    let quoted = |separator: &str| -> String {
        CLEAN.lines().map(|line| format!("\"{}\"\n", line.replace(',', &format!("\"{separator}\"")))).collect()
    };
    let utf16 = |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{CLEAN}").encode_utf16().flat_map(bytes).collect();
    let cases: Vec<(&str, Vec<u8>)> = vec![
        ("tabs", CLEAN.replace(',', "\t").into()),
        ("bars", CLEAN.replace(',', "|").into()),
        ("decimal commas", german.clone().into()),
        ("thousands points", german.replace("1234", "1.234").into()),
        ("separator hint", format!("sep=;\n{german}").into()),
        ("byte-order mark", format!("\u{feff}{CLEAN}").into()),
        ("Windows line ends", CLEAN.replace('\n', "\r\n").into()),
        ("old Mac line ends", CLEAN.replace('\n', "\r").into()),
        ("no final line end", CLEAN.trim_end().into()),
        ("Windows-1252", CLEAN.chars().map(|c| c as u8).collect()),
        ("UTF-16 LE", utf16(u16::to_le_bytes)),
        ("UTF-16 BE", utf16(u16::to_be_bytes)),
        ("decomposed accent", CLEAN.replacen('é', "e\u{301}", 1).into()),
        ("empty rows", CLEAN.replace('\n', "\n\n  \n,,,\n").into()),
        ("title", format!("Survey, spring,,\n\n# By town, size, day, yield\n{CLEAN}").into()),
        ("group headings", format!("Plot,Place,Time,\n{CLEAN}").into()),
        ("row of dashes", CLEAN.replacen('\n', "\n-,---,,-\n", 1).into()),
        ("padding", CLEAN.replace(',', " ,  ").into()),
        ("quotes", quoted(",").into()),
        ("space before quotes", quoted(", ").into()),
        ("trailing separator", CLEAN.replace('\n', ",\n").into()),
        ("totals", format!("{CLEAN}Total,,,8.5\n").into()),
        ("repeated header", CLEAN.replace("3.5,", "size,town,day,y\n3.5,").into()),
        ("gzip", gzip(CLEAN)),
        ("gzip in two members", [gzip(&CLEAN[..16]), gzip(&CLEAN[16..])].concat()),
        ("JSON Lines", JSON_LINES.into()),
        ("gzipped JSON Lines", gzip(JSON_LINES)),
        ("workbook", workbook(&["Plots"])),
    ];
    let clean = table(CLEAN).unwrap();
    for (case, bytes) in cases {
        assert_same(&table(&bytes).unwrap_or_else(|error| panic!("{case}: {error}")), &clean, case);
        assert_eq!(values(&read(&bytes, &clean.schema, false).unwrap()[0].examples), values(&clean.examples), "{case}");
    }
}

#[test]
fn quoted_cells_keep_their_text() {
    let mut schema = table("x,y\n5,1\n7,2\n").unwrap().schema;
    schema.id = Some("note".into());
    let notes = ["Springfield, OR", "say \"when\"", "two\nlines", "two \r\nlines", "", "{\"a\": [1, 2]}", "ʤ;|\tz"];
    let rows: String = notes.iter().map(|note| format!("1,\"{}\"\r\n", note.replace('"', "\"\""))).collect();
    assert_eq!(
        read(format!("x,note\r\n{rows}2,6\" pipe"), &schema, false).unwrap()[0].ids[..],
        [&notes[..], &["6\" pipe"]].concat()
    );
}

#[test]
fn json_may_nest_and_hold_nan() {
    let data = table(
        r#"{"a": {"b": 5, "c": [2, NaN]}, "y": 1}
           {"a": {"b": -Infinity, "c": [4, 8]}, "y": 2}
           {"a": {"b": 7, "c": [9, 3]}, "y": 4}
           {"a": {"b": 6, "c": [9, 3]}, "y": NaN}"#,
    )
    .unwrap();
    assert_eq!(names(&data), ["a.b", "a.c.0", "a.c.1"]);
    assert_eq!(column(&data, "a.b"), [Some(5.0), None, Some(7.0), Some(6.0)]);
    assert_eq!(data.unlabeled(), [3]);
}

#[test]
fn several_sheets_of_data_need_a_choice() {
    let book = file(workbook(&["North", "South"]));
    let sheet = |name: &str| ReadOptions { sheet: Some(name.into()), ..target("y") };
    assert_refused(load(&book, &target("y")), &["\"North\", \"South\"", "`sheet`"]);
    assert_refused(load(&book, &sheet("Soutj")), &["did you mean \"South\"?"]);
    assert_refused(load(&file(CLEAN), &sheet("South")), &["leave out `sheet`"]);
    assert_same(&load(&book, &sheet("south")).unwrap(), &table(CLEAN).unwrap(), "chosen sheet");
}

#[test]
fn broken_files_are_refused_with_their_cause() {
    let (zipped, book) = (gzip(CLEAN), workbook(&["Plots"]));
    let too_wide: String = (0..100_001).map(|i| format!("c{i},")).collect();
    let cases: Vec<(Vec<u8>, &[&str])> = vec![
        ("".into(), &["data.csv", "empty"]),
        (" \n\n".into(), &["empty"]),
        ("x,y\n".into(), &["no rows"]),
        ("1.5,2\n3,4\n".into(), &["line 1", "add a header"]),
        ("x,x,y\n1,2,3\n".into(), &["line 1", "two columns are named \"x\""]),
        ("x,z,y\r\n1,2,3\r\n\r\n4,5\r\n".into(), &["line 4", "has 3 columns, but this row has 2"]),
        ("x,y\r1,2\r3,4,5\r".into(), &["line 3", "this row has 3"]),
        ("x,y\n1,2\n3,\"4\n5,6\n".into(), &["line 3", "never closed"]),
        (zipped[..zipped.len() - 12].into(), &["gzip", "cut short"]),
        (book[..book.len() / 2].into(), &["not a whole .xlsx"]),
        (b"\xd0\xcf\x11\xe0\xa1\xb1".into(), &[".xls", "save the data as"]),
        (CLEAN.encode_utf16().flat_map(u16::to_le_bytes).collect(), &["byte-order mark"]),
        ("{\"x\": 1, \"y\": 2}\n{\"x\": 1,\n".into(), &["line 2", "invalid JSON"]),
        ("// note\n{\"x\": 1, \"y\": 2}\n".into(), &["line 1", "invalid JSON"]),
        ("[{\"x\": 1, \"y\": 2}, {\"x\"".into(), &["JSON"]),
        (format!("{too_wide}y\n").into(), &["limit of 100000"]),
        (format!("x,y\n1,\"{}", "a".repeat(17 << 20)).into(), &["line 2", "limit of 16 MiB"]),
    ];
    for (bytes, parts) in cases {
        assert_refused(table(bytes), parts);
    }
}

#[test]
fn paths_are_read_or_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("plots.csv");
    assert_refused(load(&Source::path(&path), &target("y")), &["plots.csv", "check the path"]);
    assert_refused(load(&Source::path(folder.path()), &target("y")), &["`target` is for tables"]);
    std::fs::write(&path, CLEAN).unwrap();
    assert_same(&load(&Source::path(&path), &target("y")).unwrap(), &table(CLEAN).unwrap(), "path");
    assert_eq!(Source::path("-").to_string(), "standard input");
}

#[cfg(unix)]
#[test]
fn a_pipe_can_be_read_twice() {
    use std::io::Write;
    use std::os::fd::AsRawFd;

    let (output, mut input) = std::io::pipe().unwrap();
    input.write_all(CLEAN.as_bytes()).unwrap();
    drop(input);
    let source = Source::path(format!("/dev/fd/{}", output.as_raw_fd()));
    for pass in ["first", "second"] {
        assert_same(&load(&source, &target("y")).unwrap(), &table(CLEAN).unwrap(), pass);
    }
}
