//! What spreadsheets, survey tools and databases leave in the tables that they export.

use rust_xlsxwriter::{Format, Workbook, Worksheet};
use scant::data::*;

use crate::support::*;

fn rows() -> impl Iterator<Item = [f64; 3]> {
    (0..24).map(|i| [f64::from(i * 7 % 11), f64::from(i * 5 % 13) / 4.0, f64::from(i * i % 17) + 0.5])
}

fn lines() -> Vec<String> {
    rows().map(|[a, b, y]| format!("{a},{b},{y}\n")).collect()
}

fn clean() -> Dataset {
    table(format!("a,b,y\n{}", lines().concat())).unwrap()
}

/// The rows in a workbook, after a `change` to its sheet.
fn workbook(change: impl FnOnce(&mut Worksheet)) -> Vec<u8> {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    sheet.write_row(0, 0, ["a", "b", "y"]).unwrap().write_row_matrix(1, 0, rows()).unwrap();
    change(sheet);
    book.save_to_buffer().unwrap()
}

#[test]
fn formulas_without_values_are_refused_and_hidden_rows_are_counted() {
    let formulas = workbook(|sheet| (12..25).for_each(|row| _ = sheet.write_formula(row, 2, "=A2*2").unwrap()));
    assert_refused(table(formulas), &["row 13", "\"y\"", "spreadsheet", "save"]);
    let hidden = workbook(|sheet| (5..12).for_each(|row| _ = sheet.set_row_hidden(row).unwrap()));
    let (data, log) = logged(|| table(hidden).unwrap());
    assert_same(&data, &clean(), "hidden");
    assert!(
        log.lines().any(|line| line.starts_with("WARN") && line.contains("7 ") && line.contains("hidden")),
        "{log}"
    );
}

#[test]
fn subtotals_and_rows_under_the_header_are_skipped_with_a_note() {
    let (plain, rows) = (lines(), Vec::from_iter(rows()));
    let site =
        |site: usize, name: &str| String::from_iter(plain[8 * site..][..8].iter().map(|line| format!("{name},{line}")));
    let sum = |site: usize| rows[8 * site..][..8].iter().map(|row| row[2]).sum::<f64>();
    let sites = || ["north", "south", "east"].into_iter().enumerate();
    let expected = table(format!("site,a,b,y\n{}", String::from_iter(sites().map(|(i, name)| site(i, name))))).unwrap();
    for word in ["Total", "Subtotal", "Ergebnis"] {
        let blocks =
            String::from_iter(sites().map(|(i, name)| format!("{}{name} {word},,,{}\n", site(i, name), sum(i))));
        let (data, log) =
            logged(|| table(format!("site,a,b,y\n{blocks}Grand Total,,,{}\n", sum(0) + sum(1) + sum(2))).unwrap());
        assert_same(&data, &expected, word);
        assert!(log.contains("subtotals"), "{log}");
    }
    let import = r#""{""ImportId"":""QID1""}""#;
    for under in [
        format!("How warm?,How sour?,How much?\n{import},{import},{import}\n"),
        "continuous,continuous,continuous\n,,class\n".into(),
    ] {
        let (data, log) = logged(|| table(format!("a,b,y\n{under}{}", plain.concat())).unwrap());
        assert_same(&data, &clean(), &under);
        assert!(log.contains("skipped"), "{log}");
    }
}

#[test]
fn durations_are_seconds_in_any_file_and_the_last_possible_date_is_missing() {
    let cells = ["45:30:00", "0:05:30", "21:36:00", "100:00:01"];
    let seconds = some([163_800.0, 330.0, 77_760.0, 360_001.0]);
    let data = table(with_column(&cells)).unwrap();
    assert_eq!(column(&data, "x"), seconds);
    let hours = Format::new().set_num_format("[h]:mm:ss");
    let sheet = workbook(|sheet| {
        (1..25).for_each(|row| _ = sheet.write_with_format(row, 0, f64::from(row * 7 % 11) / 4.0, &hours).unwrap())
    });
    let of_workbook = table(sheet).unwrap();
    assert_eq!(column(&of_workbook, "a")[0], Some(7.0 * 6.0 * 3600.0));
    assert_eq!(
        values(&read("a,b\n21:36:00,1\n", &of_workbook.schema, false).unwrap()[0].examples),
        some([77_760.0, 1.0])
    );

    let (data, log) = logged(|| table(with_column(&["1970-01-02", "9999-12-31", "1970-01-03", "1970-01-01"])).unwrap());
    assert_eq!(column(&data, "x"), [Some(86_400.0), None, Some(172_800.0), Some(0.0)]);
    assert!(log.contains("9999-12-31"), "{log}");
}

#[test]
fn a_json_array_reads_as_its_lines_do() {
    let objects = Vec::from_iter(rows().map(|[a, b, y]| serde_json::json!({ "a": a, "b": b, "y": y })));
    for text in [serde_json::to_string(&objects).unwrap(), serde_json::to_string_pretty(&objects).unwrap()] {
        assert_same(&table(&text).unwrap(), &clean(), &text);
    }
}
