//! Tables read against a trained model's schema.

use scant::data::*;

use crate::support::*;

fn schema() -> Schema {
    let text =
        "name,fly_ash,soil,wet,day,y\na,1.5,clay,0,31/01/1970,low\nb,4,sand,1,01/02/1970,high\nc,3,clay,1,,low\n";
    load(&file(text), &ReadOptions { id: Some("name".into()), ..target("y") }).unwrap().schema
}

#[test]
fn columns_match_by_name_in_another_spelling() {
    let chunks =
        read("Report\nDay;extra;WET;Soil;Fly Ash;Name\n2.1.1970;x;TRUE;Sand;1.234,5;007\n", &schema(), false).unwrap();
    assert_eq!((values(&chunks[0].examples), &chunks[0].ids), (some([1234.5, 1.0, 1.0, 86400.0]), &vec!["007".into()]));
}

#[test]
fn a_single_row_falls_back_on_the_training_file() {
    let (chunks, log) = logged(|| read("fly_ash,soil,wet,day\n,peat,1,02/01/1970\n", &schema(), false).unwrap());
    assert_eq!(values(&chunks[0].examples), [None, None, Some(1.0), Some(86400.0)]);
    assert!(chunks[0].ids == ["1"] && chunks[0].unreadable == [false]);
    assert!(["day first", "\"peat\"", "numbered from 1"].iter().all(|part| log.contains(part)), "{log}");
}

#[test]
fn a_single_column_may_have_decimal_commas() {
    let schema = table("x,y\n5,1\n7,2\n").unwrap().schema;
    assert_eq!(values(&read("x\n1,5\n2,25\n", &schema, false).unwrap()[0].examples), some([1.5, 2.25]));
}

#[test]
fn what_does_not_fit_is_named() {
    let refused = |text: &str, parts| assert_refused(read(text, &schema(), false), parts);
    refused("fly_ash,ground,wet,day\n1,clay,1,\n", &["no column \"soil\"", "\"ground\""]);
    refused("fly_ash,soil,wet,day\nlots,clay,1,\n", &["line 2", "\"fly_ash\"", "\"lots\" is not a number"]);
    refused("fly_ash,soil,wet,day\n1,clay,1,45322\n", &["\"45322\" is not a date"]);
    let both_cases = table("x,X,y\n5,3,1\n7,9,2\n").unwrap().schema;
    assert_refused(read("x\n1\n", &both_cases, false), &["no column \"X\""]);
}

#[test]
fn labels_are_read_only_on_request() {
    let text = "name,fly_ash,soil,wet,day,y\na,1,,1,,LOW\nb,1,,1,,medium\nc,1,,1,,\n";
    assert_eq!(read(text, &schema(), false).unwrap()[0].labels, None);
    let options = ReaderOptions { with_labels: true, labels: vec![file("id,label\nc,high\n")], ..Default::default() };
    let chunk = Reader::open(&file(text), &schema(), &options).unwrap().next().unwrap().unwrap();
    assert_eq!(chunk.labels, Some(Labels::Classes(vec![Some(1), Some(UNKNOWN_CLASS), Some(0)])));
    assert_refused(read("fly_ash,soil,wet,day\n1,,1,\n", &schema(), true), &["no column \"y\"", "`labels`"]);

    let regression = table("x,y\n5,1\n7,2\n8,3\n").unwrap().schema;
    assert_eq!(read("x,y\n1,soon\n", &regression, false).unwrap()[0].ids, ["1"]);
    assert_refused(read("x,y\n1,soon\n", &regression, true), &["line 2", "\"soon\" is not a number"]);
}

#[test]
fn chunks_are_in_order_and_share_one_convention() {
    let schema = table("x,y\n5,1\n7,2\n8,3\n").unwrap().schema;
    // Only the last row shows that the point groups thousands.
    let rows: String = (0..20_000).map(|i| format!("1.500;{i}\n")).collect();
    let chunks = read(format!("x;y\n{rows}0,5;\n"), &schema, true).unwrap();
    assert_eq!(chunks.iter().map(|chunk| chunk.examples.len()).collect::<Vec<_>>(), [8192, 8192, 3617]);
    assert_eq!((values(&chunks[0].examples)[0], chunks[2].ids[3616].as_str()), (Some(1500.0), "20001"));
    assert_eq!(chunks[1].labels, Some(Labels::Values((8192..16384).map(|i| Some(f64::from(i))).collect())));
}

#[test]
fn an_empty_row_between_others_is_named_because_later_rows_move_up() {
    let schema = table("a,b,y\n1.5,2,1\n4,3,2\n3,7,4\n").unwrap().schema;
    let (chunks, log) = logged(|| read("a,b\n1,2\n,\n3,4\n,\n", &schema, false).unwrap());
    assert!(chunks[0].ids == ["1", "2"] && log.contains("line 3") && log.lines().count() == 1, "{log}");
    assert_eq!(logged(|| read("a,b\n1,2\n,\n", &schema, false).unwrap()).1, "");
}
