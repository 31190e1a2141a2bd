//! Which columns become features.

use scant::data::*;

use crate::support::*;

/// A column's name, and its cell in a given row.
type Recipe = (&'static str, fn(usize) -> String);

/// Forty rows, the first twenty of them labeled.
fn build(recipes: &[Recipe]) -> String {
    let header: String = recipes.iter().map(|(name, _)| format!("{name},")).collect();
    let rows = (0..40).map(|i| {
        let cells: String = recipes.iter().map(|(_, cell)| cell(i) + ",").collect();
        format!("{cells}{}\n", if i < 20 { (i * 7 % 11).to_string() } else { String::new() })
    });
    format!("{header}y\n{}", rows.collect::<String>())
}

#[test]
fn useless_columns_are_left_out_with_a_note() {
    let recipes: &[Recipe] = &[
        ("", |i| i.to_string()),
        ("n", |i| (i + 1).to_string()),
        ("GameID", |i| (i * 37 % 101).to_string()),
        ("remark", |i| format!("seen{}@example.org", i % 30)),
        ("fixed", |_| "14.62".into()),
        ("blank", |_| String::new()),
        ("late", |i| i.max(20).to_string()),
        ("later", |i| if i < 20 { String::new() } else { i.to_string() }),
        ("x", |i| (i % 3).to_string()),
    ];
    let (data, log) = logged(|| table(build(recipes)).unwrap());
    assert_eq!(names(&data), ["x"]);
    assert_eq!(column(&data, "x")[..4], some([0.0, 1.0, 2.0, 0.0]));
    for note in [
        "\"n\": row numbers",
        "\"GameID\": identifiers",
        "\"remark\": identifiers or codes",
        "\"late\", \"later\": const",
    ] {
        assert!(log.contains(note), "{log}");
    }
    assert_refused(table(build(&recipes[3..5])), &["no column is left", "\"remark\"", "\"fixed\""]);
}

#[test]
fn real_measurements_are_kept() {
    let recipes: &[Recipe] = &[
        ("time", |i| (1_700_000_000 + i).to_string()),
        ("year", |i| (1980 + i).to_string()),
        ("price_index", |i| (i * i + 100).to_string()),
        ("acid", |i| (i * 37 % 101).to_string()),
        ("NO", |i| (i * 41 % 103).to_string()),
        ("tiny", |i| format!("{}e-9", i % 4)),
        ("narrow", |i| format!("500.00000{}", i % 7)),
        ("ticked", |i| if i % 2 == 0 { "x" } else { "" }.into()),
    ];
    let (data, log) = logged(|| table(build(recipes)).unwrap());
    assert_eq!(names(&data), recipes.iter().map(|recipe| recipe.0).collect::<Vec<_>>());
    assert_eq!((column(&data, "time")[1], column(&data, "tiny")[1]), (Some(1_700_000_001.0), Some(1e-9)));
    assert!(!log.contains("WARN"), "{log}");
    assert_eq!(names(&table(build(&[("dose", |i| i.to_string())])).unwrap()), ["dose"]);
}

#[test]
fn a_copy_of_the_target_gets_a_warning() {
    let text = build(&[("cents", |i| (i * 7 % 11 * 100 + i % 2).to_string()), ("x", |i| (i % 3).to_string())]);
    let (_, log) = logged(|| table(text).unwrap());
    assert!(log.contains("WARN column \"cents\" all but equals") && !log.contains("\"x\""), "{log}");
    let text = build(&[("class", |i| ["a", "b"][i % 2].into()), ("code", |i| (i % 2 + 5).to_string())]);
    let (_, log) = logged(|| load(&file(text), &target("class")).unwrap());
    assert!(log.contains("WARN column \"code\" all but equals") && !log.contains("\"y\""), "{log}");
}

#[test]
fn ids_groups_and_ignored_columns_are_not_features() {
    let text = "Key,farm,leak,x,y\n7,Mill,1,5,1\n9,Oak,2,8,2\n4,mill,3,6,3\n";
    let options =
        ReadOptions { id: Some("key".into()), group: Some("farm".into()), ignore: vec!["leak".into()], ..target("y") };
    let data = load(&file(text), &options).unwrap();
    assert_eq!((names(&data), data.schema.id.as_deref()), (vec!["x"], Some("Key")));
    assert_eq!(data.groups, Some(vec![0, 1, 0]));
    let picked = data.select(&[2, 1]);
    assert_eq!((column(&picked, "x"), picked.groups), (some([6.0, 8.0]), Some(vec![0, 1])));
    assert_eq!(picked.labels, Labels::Values(some([3.0, 2.0])));
}

#[test]
fn wrong_names_get_a_remedy() {
    let text = file("width,strength\n1,2\n");
    assert_refused(load(&text, &target("strenght")), &["`target`", "did you mean \"strength\"?"]);
    assert_refused(load(&text, &target("price")), &["\"width\", \"strength\""]);
    assert_refused(load(&text, &ReadOptions::default()), &["`target`", "\"width\", \"strength\""]);
    assert_refused(load(&text, &ReadOptions { ignore: vec!["z".into()], ..target("width") }), &["\"z\" for `ignore`"]);
    assert_refused(load(&text, &ReadOptions { id: Some("width".into()), ..target("width") }), &["one role"]);
}

#[test]
fn unlabeled_files_add_rows_in_their_own_spelling() {
    let add = |text: &str| {
        load(
            &file("x,soil,y\n1.5,clay,1\n4,sand,2\n3,clay,3\n"),
            &ReadOptions { unlabeled: vec![file(text)], ..target("y") },
        )
    };
    let data = add("Soil;X;y\nloam;2,5;9\n").unwrap();
    assert_eq!((column(&data, "x"), column(&data, "soil")), (some([1.5, 4.0, 3.0, 2.5]), some([0.0, 2.0, 0.0, 1.0])));
    assert_eq!(data.unlabeled(), [3]);
    assert_refused(add("x\n2\n"), &["no column \"soil\""]);
}

#[test]
fn what_saved_models_hold_never_changes() {
    let data = table("a,b,c,d,y\n0,true,31/01/2024,u,p\n,false,01/02/2024,u,q\n-0,true,,v,p\n2,no,,v,q\n").unwrap();
    let json = r#"{"input":{"table":[{"name":"a","kind":"number"},{"name":"b","kind":"boolean"},
        {"name":"c","kind":{"date":{"day_first":true}}},{"name":"d","kind":{"category":["u","v"]}}]},
        "target":"y","classes":["p","q"],"id":null}"#;
    assert_eq!(serde_json::to_string(&data.schema).unwrap(), json.split_whitespace().collect::<String>());
    assert_eq!(serde_json::from_str::<Schema>(json).unwrap(), data.schema);

    // The published FNV-1a hash of "foobar".
    let size = ImageSize { height: 2, width: 3, channels: 1 };
    assert_eq!(
        Examples::Images(Images { size, pixels: b"foobar".to_vec().into() }).fingerprint(0),
        0x8594_4171_f739_67e8
    );
    let rows = Examples::Rows(Rows { columns: 2, values: vec![0.0, f64::NAN, -0.0, -f64::NAN] });
    let size = ImageSize { height: 1, width: 16, channels: 1 };
    let bytes = Examples::Images(Images { size, pixels: [[0; 8], [0xff; 8]].concat().into() });
    assert_eq!([rows.fingerprint(0), rows.fingerprint(1)], [bytes.fingerprint(0); 2]);
}
