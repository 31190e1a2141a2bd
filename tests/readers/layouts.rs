//! Tables with more than a header and rows: units, summaries, merged cells, row names, or no header at all.

use rust_xlsxwriter::{Format, Workbook};
use scant::data::*;

use crate::support::*;

const HEADER: &str = "temp,ph,dose,y\n";

fn runs() -> Vec<[f64; 4]> {
    let run = |i: usize| [20 + i * 7 % 13, 50 + i * 3 % 11, 4 + i * i % 17, 30 + i * 5 % 23].map(|v| v as f64 / 4.0);
    (0..12).map(run).collect()
}

/// The rows, each as `line` writes its number and its cells.
fn rows_as(line: impl Fn(usize, String) -> String) -> String {
    (1..).zip(runs()).map(|(i, run)| line(i, run.map(|value| value.to_string()).join(",")) + "\n").collect()
}

fn rows() -> String {
    rows_as(|_, cells| cells)
}

#[track_caller]
fn assert_plain(bytes: impl AsRef<[u8]>, note: &str) {
    let (data, log) = logged(|| table(&bytes));
    let (case, plain) = (String::from_utf8_lossy(bytes.as_ref()), table(HEADER.to_owned() + &rows()).unwrap());
    let data = data.unwrap_or_else(|error| panic!("{error}\n{case}"));
    assert_eq!((columns(&data), values(&data.examples)), (columns(&plain), values(&plain.examples)), "{case}");
    assert_eq!((&data.labels, log.matches(note).count()), (&plain.labels, 1), "{log}\n{case}");
    let chunk = read(&bytes, &data.schema, true).unwrap().remove(0);
    assert_eq!((values(&chunk.examples), chunk.labels), (values(&plain.examples), Some(plain.labels)), "{case}");
}

/// A workbook of comma-separated cells. Those that end in % are numbers in that format. Each merged range is its first
/// row and column and its last ones, counted from 0.
fn workbook(cells: &str, merged: &[(u32, u16, u32, u16)]) -> Vec<u8> {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    merged.iter().for_each(|&(a, b, c, d)| _ = sheet.merge_range(a, b, c, d, "", &Format::new()).unwrap());
    for (row, line) in (0..).zip(cells.lines()) {
        for (column, cell) in (0..).zip(line.split(',')).filter(|(_, cell)| !cell.is_empty()) {
            let format = Format::new().set_num_format(if cell.ends_with('%') { "0.00%" } else { "0.0\"%\"" });
            match cell.replace('%', "e-2").parse::<f64>() {
                Ok(number) => sheet.write_number_with_format(row, column, number, &format),
                Err(_) => sheet.write_string(row, column, cell),
            }
            .unwrap();
        }
    }
    book.save_to_buffer().unwrap()
}

#[test]
fn a_row_of_units_is_skipped_and_a_row_of_data_is_not() {
    for units in ["°C,,mg/L,g", "(deg C),(-),(mg),(kg)", "[K],-,ppm,%", ",,,g"] {
        assert_plain(format!("{HEADER}{units}\n{}", rows()), "row of units");
        assert_plain(workbook(&format!("Trial 5\n{HEADER}{units}\n{}", rows()), &[]), "row of units");
    }
    assert_plain(format!("sample,{HEADER}Units,°C,,mg,g\n{}", rows_as(|i, cells| format!("S{i},{cells}"))), "of units");
    assert_refused(table(format!("{HEADER}lost,lost,lost,\n{}", rows())), &["line 2", "\"lost\""]);
    assert_eq!(table(format!("{HEADER}n.d.,NA,,\n{}", rows())).unwrap().examples.len(), 13);

    let schema = table(format!("{HEADER}°C,,mg/L,g\n{}", rows())).unwrap().schema;
    assert!(read(format!("{HEADER}deg C,,mg/l,\n{}", rows()), &schema, true).is_ok());
    assert_refused(read(format!("{HEADER}°F,,mg/L,g\n{}", rows()), &schema, false), &["\"temp\"", "°F", "°C"]);
}

#[test]
fn a_summary_is_skipped_and_a_category_with_such_a_name_is_not() {
    let statistic = |name: &str, of: fn(&[f64]) -> f64| {
        let cells = (0..4).map(|c| format!(",{:.2}", of(&Vec::from_iter(runs().iter().map(|run| run[c])))));
        format!("{name}{}\n", cells.collect::<String>())
    };
    let mean = |column: &[f64]| column.iter().sum::<f64>() / 12.0;
    let sd = |c: &[f64]| ((c.iter().map(|v| v * v).sum::<f64>() - c.iter().sum::<f64>().powi(2) / 12.0) / 11.0).sqrt();
    let named = format!("sample,{HEADER}{}", rows_as(|i, cells| format!("S{i},{cells}")));
    for summary in [
        statistic("Total", |column| column.iter().sum()) + &statistic("Average", mean),
        format!("\n{}{}", statistic("Mean (n=12)", mean), statistic("S.D.", sd)),
        format!(
            "Median,1,2,3,4\n{}n,12,12,12,12\nMeasured in May,,,,\n",
            statistic("MAX:", |c| c.iter().fold(0.0, |a, b| b.max(a)))
        ),
    ] {
        assert_plain(format!("{named}{summary}"), "summarise those above");
        assert_plain(workbook(&format!("{named}{summary}"), &[]), "summarise those above");
    }
    assert_plain(format!("{HEADER}{}Mean,1,2,3\nSD,1,2,3\n", rows()), "summarise those above");

    let graded = format!("grade,{HEADER}{}", rows_as(|i, cells| format!("{},{cells}", ["poor", "good"][i % 2])));
    let (data, log) = logged(|| table(format!("{graded}average,1,2,3,4\n")).unwrap());
    assert!(data.examples.len() == 13 && log.contains("line 14: read as an example"), "{log}");
    let (data, log) = logged(|| table(graded.replace("poor", "average") + &statistic("average", mean)).unwrap());
    assert!(data.examples.len() == 13 && !log.contains("WARN"), "{log}");
}

#[test]
fn a_header_of_several_rows_is_joined() {
    let named = rows_as(|i, cells| format!("S{i},{cells}"));
    let two_rows = format!("sample,Conditions,,,y\n,temp,ph,dose,\n{named}");
    assert_plain(&two_rows, "has 2 rows");
    assert_plain(workbook(&two_rows, &[(0, 0, 1, 0), (0, 1, 0, 3), (0, 4, 1, 4)]), "has 2 rows");
    assert_plain(format!("Report\n\nsample,Inputs,,,y\n,Water,,Feed,\n,temp,ph,dose,\n{named}"), "has 3 rows");
    assert_plain(format!("Inputs,,,Result\n{HEADER}{}", rows()), "line 2: taken as the header");

    let repeated = table(format!("Before,,After,,\nmass,pH,mass,pH,y\n{}", rows_as(|i, c| format!("{},{c}", i * i))));
    assert_eq!(names(&repeated.unwrap()), ["Before mass", "Before pH", "After mass", "After pH"]);
    let days = workbook(&format!("sample,Day,,,y\n,1,2,7,\n{named}"), &[(0, 0, 1, 0), (0, 1, 0, 3), (0, 4, 1, 4)]);
    assert_eq!(names(&table(days).unwrap()), ["Day 1", "Day 2", "Day 7"]);
}

#[test]
fn merged_cells_give_their_value_to_every_row() {
    let line = |i: usize, cells, is_shown: bool| match is_shown {
        true => format!("site {},{},{cells}", (i - 1) / 4, 10 * ((i - 1) / 6)),
        false => format!(",,{cells}"),
    };
    let filled = format!("site,lot,{HEADER}{}", rows_as(|i, cells| line(i, cells, true)));
    let sparse = format!("site,lot,{HEADER}{}", rows_as(|i, cells| line(i, cells, [1, 5, 7, 9].contains(&i))));
    let book = workbook(&sparse, &[(1, 0, 4, 0), (5, 0, 8, 0), (9, 0, 1_048_575, 0), (1, 1, 6, 1), (7, 1, 12, 1)]);
    let (data, log) = logged(|| table(&book).unwrap());
    assert_same(&data, &table(filled).unwrap(), "merged");
    assert_eq!(log.matches("merged cell").count(), 1, "{log}");
}

#[test]
fn percentages_are_the_same_in_a_workbook_and_in_its_export() {
    let export = format!("wet,{HEADER}{}", rows_as(|i, cells| format!("{}%,{cells}%", i as f64 * 1.75)));
    let book = workbook(&export, &[]);
    let data = table(&book).unwrap();
    assert_same(&data, &table(&export).unwrap(), "percent");
    assert_eq!(column(&data, "wet")[3], Some(7.0));
    for bytes in [&book[..], export.as_bytes()] {
        let chunk = read(bytes, &data.schema, true).unwrap().remove(0);
        assert_eq!((values(&chunk.examples), chunk.labels), (values(&data.examples), Some(data.labels.clone())));
    }

    // A model that learned no percentages reads the numbers as the workbook stores them.
    let stored = table(export.replace('%', "")).unwrap();
    let chunk = read(&book, &stored.schema, true).unwrap().remove(0);
    assert_eq!(values(&chunk.examples)[3 * 4], Some(0.07));
    let (_, log) = logged(|| read(&export, &stored.schema, false).unwrap());
    assert!(log.contains("WARN data.csv, column \"wet\": it is in \"%\" here and has no unit"), "{log}");
    let (_, log) = logged(|| read(format!("wet,{HEADER}0.07,1,2,3,4\n"), &data.schema, false).unwrap());
    assert!(log.contains("WARN data.csv, column \"wet\": it is in % in the training data"), "{log}");
}

#[test]
fn the_tables_of_r_and_of_chat_programs_are_read() {
    let with_names =
        format!("\"temp\",\"ph\",\"dose\",\"y\"\n{}", rows_as(|i, cells| format!("\"{}\",{cells}", 40 - i)));
    for separator in ["\t", " ", ";", ","] {
        assert_plain(with_names.replace(',', separator), "as R writes it");
    }
    assert_plain(format!("  {HEADER}{}", rows()).replace(',', "   "), "task: regression");
    assert_refused(table("a,y\n1,5,2\n1,7,3\n2,5,4\n"), &["line 2", "2 columns"]);

    let plain = HEADER.to_owned() + &rows();
    assert_plain(format!("```csv\n{plain}```\n"), "Markdown");
    assert_plain(
        format!("Sure, here is y, as a table:\r\n\r\n```\r\n{plain}```\r\nAnything else, at all?"),
        "Markdown",
    );
    assert_plain(format!("|{HEADER}|:--,--:,:-:,---\n{}", rows_as(|_, c| format!("|{c}"))).replace(',', "|"), "task:");
    assert_refused(table(format!("```\n{plain}```\n\n```\n{plain}```\n")), &["several Markdown code blocks"]);
    assert_eq!(
        table("```jsonl\n{\"a\":1,\"y\":1}\n{\"a\":4,\"y\":2}\n{\"a\":2,\"y\":3}\n```").unwrap().examples.len(),
        3
    );
}

#[test]
fn a_table_without_a_header_is_numbered_and_its_model_remembers() {
    assert_refused(load(&file("8,8,1\n2,3,0\n"), &target("2")), &["`no_header`"]);
    assert_refused(load(&file("5,3,1\n2,3,0\n"), &target("1")), &["`no_header`"]);
    assert_refused(load(&file("a,b,c\nd,e,f\n"), &target("2")), &["`no_header`"]);
    let plain = table(HEADER.to_owned() + &rows()).unwrap();
    let options = ReadOptions { no_header: true, ..target("3") };
    for bytes in [rows().into_bytes(), format!("# lab 2\n{}", rows()).replace(',', " ").into(), workbook(&rows(), &[])]
    {
        let data = load(&file(&bytes), &options).unwrap();
        assert_eq!((names(&data), values(&data.examples)), (vec!["0", "1", "2"], values(&plain.examples)));
        assert_eq!(read(&bytes, &data.schema, true).unwrap().remove(0).labels, Some(plain.labels.clone()));
    }

    let schema = load(&file(rows()), &ReadOptions { no_header: true, ..target("1") }).unwrap().schema;
    for later in ["5,,6,7\n", "5,6,7\n", "0,1,2,3\n5,,6,7\n"] {
        assert_eq!(values(&read(later, &schema, false).unwrap()[0].examples), some([5.0, 6.0, 7.0]), "{later}");
    }
    assert_refused(read("1,5,,6,7\n", &schema, false), &["5 columns", "training had 4"]);
}

#[test]
fn fasttext_lines_are_labeled_texts() {
    let lines = "__label__1 slow, and \"broken\"\n\n__label__2\tgreat\n__label__1  awful\nnot labeled yet\n";
    let data = load(&Source::memory("reviews.txt", lines.as_bytes()), &ReadOptions::default()).unwrap();
    let Examples::Texts(texts) = &data.examples else { panic!("not texts") };
    assert_eq!(Vec::from_iter(texts.iter()), ["slow, and \"broken\"", "great", "awful", "not labeled yet"]);
    assert_eq!(class_names(&data), ["1", "2", "1", ""]);
    let options = ReaderOptions { with_labels: true, ..Default::default() };
    let again = read_whole(&Source::memory("test.txt", lines.as_bytes()), &data.schema, &options).unwrap();
    assert_eq!(again.labels.as_ref(), Some(&data.labels));

    let marked = format!("\u{feff}{lines}");
    for bytes in [marked.clone().into_bytes(), marked.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        let same = load(&Source::memory("reviews.txt", bytes), &ReadOptions::default()).unwrap();
        assert!(matches!(&same.examples, Examples::Texts(own) if own == texts) && same.labels == data.labels);
    }
}

#[test]
fn pythons_json_words_are_replaced_only_outside_strings_and_ever_new_keys_are_refused() {
    let line =
        |i: usize| format!("{{\"a\": {i}, \"b\": NaN, \"c\": -Infinity, \"y\": \"\\\\\\\"NaN{}\\\\\"}}\n", i % 2);
    let data = table((3..9).map(line).collect::<String>()).unwrap();
    assert_eq!(
        (names(&data), data.schema.classes.clone().unwrap()),
        (vec!["a"], vec!["\\\"NaN0\\".into(), "\\\"NaN1\\".into()])
    );
    let lines: String = (0..8000).map(|i| format!("{{\"key{i}\": 1, \"y\": {i}}}\n")).collect();
    assert_refused(table(lines), &["line 3162", "limit of 500 cells"]);
}
