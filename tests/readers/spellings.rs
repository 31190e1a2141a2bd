//! Numbers, dates, booleans and categories, as they are typed.

use scant::data::*;

use crate::support::*;

fn parsed(cells: &[&str]) -> Vec<Option<f64>> {
    column(&table(with_column(cells)).unwrap(), "x")
}

#[test]
fn numbers() {
    let cases = [
        ("-1234.5", "12"),
        ("-1,234.50", "+12"),
        ("-1.234,5", "12,0"),
        ("\u{2212}1\u{a0}234,5", "１２"),
        ("(1'234.5)", "12."),
        ("1234.5-", "1.2E+01"),
        ("-$1,234.50", "12"),
        ("-1.234,50 €", "12 €"),
        ("-1234.5 kg", "12kg"),
        ("-1234.5%", "12 %"),
        ("-1,2345E3", "12"),
    ];
    for (first, second) in cases {
        assert_eq!(parsed(&[first, second]), some([-1234.5, 12.0]), "{first}");
    }
    assert_eq!(parsed(&["12,34,567", "1.000.000"]), some([1234567.0, 1e6]));
}

#[test]
fn an_ambiguous_number_follows_its_column_then_its_file() {
    assert_eq!(parsed(&["1,234", "2,5"]), some([1.234, 2.5]));
    assert_eq!(parsed(&["1,234", "2.5"]), some([1234.0, 2.5]));
    assert_eq!(parsed(&["1.234", "2,5"]), some([1234.0, 2.5]));
    assert_eq!(parsed(&["1.234", "2"]), some([1.234, 2.0]));
    assert_eq!(column(&table("x;y\n1.234;0,5\n950;1\n").unwrap(), "x"), some([1234.0, 950.0]));
    let (thousands, log) = logged(|| parsed(&["45,000", "950"]));
    assert!(thousands == some([45000.0, 950.0]) && log.contains("WARN data.csv, line 2"), "{log}");
    assert_refused(table("x;y\n950;1\n1,234;2\n"), &["line 3", "\"x\"", "\"1,234\"", "decimal comma"]);
}

#[test]
fn missing_cells() {
    for mark in ["", "?", "NA", "n/a", "NaN", "null", "None", "-", "#N/A"] {
        assert_eq!(parsed(&["3", mark, "5"]), [Some(3.0), None, Some(5.0)], "{mark}");
    }
    for mark in ["#DIV/0!", "-inf"] {
        let (values, log) = logged(|| parsed(&["3", mark, "5"]));
        assert!(values[1].is_none() && log.contains("WARN data.csv, line 3"), "{log}");
    }
}

#[test]
fn a_stray_is_named_with_its_line() {
    for stray in ["about 4", "4 kg", "no", "2024-01-31", "1e999", "4,5,6"] {
        assert_refused(table(with_column(&["3", "8", stray, "5"])), &["line 4", "column \"x\"", stray, "not a number"]);
    }
    assert_refused(table(with_column(&["3 g", "8 kg", "5 kg"])), &["line 2", "a number in kg"]);
    assert_refused(table(with_column(&["2024-01-31", "2024-02-30", "2024-03-01"])), &["line 3", "not a date"]);
    let ignored = ReadOptions { ignore: vec!["x".into()], ..target("y") };
    assert_eq!(names(&load(&file(with_column(&["3", "8", "oops"])), &ignored).unwrap()), ["plain"]);
}

#[test]
fn many_words_among_numbers_make_categories_with_a_warning() {
    let (data, log) = logged(|| table(with_column(&["2", "3", "4+", "2", "4+", "3"])).unwrap());
    assert_eq!(columns(&data)[0].kind, ColumnKind::Category(vec!["2".into(), "3".into(), "4+".into()]));
    assert!(log.contains("WARN data.csv, line 4, column \"x\""), "{log}");
}

#[test]
fn dates() {
    const JANUARY_31: f64 = 1706659200.0;
    let days = [
        "2024-01-31",
        "2024/1/31",
        "31.01.2024",
        "31.1.24",
        "31/01/2024",
        "1/31/2024",
        "1/31/24",
        "31-01-2024",
        "31 Jan 2024",
        "31-JAN-24",
        "January 31, 2024",
        "2024年1月31日",
    ];
    let times = [
        "2024-01-31T13:30:00Z",
        "2024-01-31 13:30",
        "2024-01-31T19:00:00.000+05:30",
        "2024-01-31 08:30:00 -0500",
        "1/31/2024 1:30 PM",
        "Wed, 31 Jan 2024 13:30:00 GMT",
    ];
    let others = [("2024-02", JANUARY_31 + 86400.0), ("Feb 2024", JANUARY_31 + 86400.0), ("13:30", 48600.0)];
    let cases = days.map(|day| (day, JANUARY_31)).into_iter().chain(times.map(|time| (time, JANUARY_31 + 48600.0)));
    for (text, seconds) in cases.chain(others) {
        assert_eq!(parsed(&[text, "1970-01-01"]), some([seconds, 0.0]), "{text}");
    }
}

#[test]
fn an_ambiguous_date_follows_its_column_or_is_refused() {
    assert_eq!(parsed(&["02/01/1970", "13/01/1970"])[0], Some(86400.0));
    assert_eq!(parsed(&["02/01/1970", "01/13/1970"])[0], Some(31.0 * 86400.0));
    assert_refused(table(with_column(&["01/01/1970", "02/01/1970"])), &["line 3", "day or the month first"]);
    assert_refused(table(with_column(&["13/01/1970", "01/13/1970", "02/01/1970"])), &["line 4", "day or the month"]);
}

#[test]
fn booleans() {
    let data = table(with_column(&["TRUE", "no", "", "Yes", "0"])).unwrap();
    assert_eq!(columns(&data)[0].kind, ColumnKind::Boolean);
    assert_eq!(column(&data, "x"), [Some(1.0), Some(0.0), None, Some(1.0), Some(0.0)]);
}

#[test]
fn categories_survive_retyping() {
    let data = table(with_column(&["red oak", "Red Oak", "red\u{a0}oak.", "red oak", "NA", "", "?"])).unwrap();
    assert_eq!(columns(&data)[0].kind, ColumnKind::Category(vec!["NA".into(), "red oak".into()]));
    assert_eq!(column(&data, "x"), [some([1.0, 1.0, 1.0, 1.0, 0.0]), vec![None; 2]].concat());
}

#[test]
fn short_codes_keep_their_case_and_sign() {
    let (codes, log) = logged(|| parsed(&["AA", "Aa", "aa", "AA", "A-", "A"]));
    assert!(codes == some([2.0, 3.0, 4.0, 2.0, 1.0, 0.0]) && log.contains("kept apart"), "{codes:?} {log}");
}
