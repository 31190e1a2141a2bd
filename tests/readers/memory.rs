//! Data in memory is read as a file of the same values is.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use scant::Result;
use scant::data::*;

use crate::support::*;

const DOTS: ImageSize = ImageSize { height: 1, width: 2, channels: 1 };

/// A table under the name that [`file`] gives, so that messages about the two can be compared.
fn memory(columns: impl IntoIterator<Item = (&'static str, Cells)>) -> Source {
    Source::table("data.csv", columns).unwrap()
}

fn with_labels(labels: Cells) -> ReadOptions {
    ReadOptions { labels: vec![Source::labels("labels", labels)], ..Default::default() }
}

/// Everything in a data set, in a form that can be compared though it holds NaN.
fn contents(data: Result<Dataset>) -> Result<String, String> {
    data.map(|data| format!("{data:?}")).map_err(|error| error.to_string())
}

const PLOTS: &str = "row,name,farm,rain,soil,sown,wet,unit,notes,skip,y
1,a,north,1.234,clay,2024-01-31,yes,7,first,3,2
2,b,North,,sand,2024-02-01,no,7,second,1,3.5
3,c,south,-2.5,Clay,,yes,7,third,4,
4,d,south,4,,2024-03-05,no,7,fourth,1,6
5,e,east,0.001,clay,2024-03-06,yes,7,fifth,5,1
";

fn plots() -> Source {
    memory([
        ("row", Cells::numbers([1.0, 2.0, 3.0, 4.0, 5.0])),
        ("name", Cells::text(["a", "b", "c", "d", "e"])),
        ("farm", Cells::categories(["north", "North", "south", "south", "east"])),
        ("rain", Cells::numbers([1.234, f64::NAN, -2.5, 4.0, 0.001])),
        ("soil", Cells::categories(["clay", "sand", "Clay", "", "clay"])),
        ("sown", Cells::text(["2024-01-31", "2024-02-01", "", "2024-03-05", "2024-03-06"])),
        ("wet", Cells::text(["yes", "no", "yes", "no", "yes"])),
        ("unit", Cells::numbers([7.0; 5])),
        ("notes", Cells::text(["first", "second", "third", "fourth", "fifth"])),
        ("skip", Cells::numbers([3.0, 1.0, 4.0, 1.0, 5.0])),
        ("y", Cells::numbers([Some(2.0), Some(3.5), None, Some(6.0), Some(1.0)])),
    ])
}

fn roles() -> ReadOptions {
    ReadOptions { id: Some("name".into()), group: Some("farm".into()), ignore: vec!["skip".into()], ..target("y") }
}

#[test]
fn a_table_gives_the_data_and_the_notes_of_its_csv() {
    let (data, notes) = logged(|| load(&plots(), &roles()));
    let (expected, expected_notes) = logged(|| load(&file(PLOTS), &roles()));
    assert_eq!((contents(data.clone()), notes), (contents(expected), expected_notes));

    let data = data.unwrap();
    assert_eq!(names(&data), ["rain", "soil", "sown", "wet"]);
    assert_eq!(column(&data, "rain")[..2], [Some(1.234), None]);
    assert_eq!(data.groups, Some(vec![0, 0, 1, 1, 2]));
    assert_eq!(Vec::from_iter(data.origin.left_out.iter().map(|column| &column.name)), ["notes", "row", "unit"]);
}

#[test]
fn memory_and_files_mix() {
    let options = |more: Source, labels: Source| ReadOptions { unlabeled: vec![more], labels: vec![labels], ..roles() };
    let more = "name,rain,soil,sown,wet\nf,9,loam,2024-04-01,no\n";
    let expected = contents(load(&file(PLOTS), &options(file(more), file("id,label\nf,8\n"))));
    let more = memory([
        ("wet", Cells::text(["no"])),
        ("sown", Cells::text(["2024-04-01"])),
        ("soil", Cells::categories(["loam"])),
        ("rain", Cells::numbers([9.0])),
        ("name", Cells::text(["f"])),
    ]);
    let labels = memory([("id", Cells::text(["f"])), ("label", Cells::numbers([8.0]))]);
    assert!(expected.is_ok());
    assert_eq!(contents(load(&file(PLOTS), &options(more, labels))), expected);
}

#[test]
fn a_reader_matches_columns_by_name() {
    let schema = load(&file(PLOTS), &roles()).unwrap().schema;
    let options = ReaderOptions { with_labels: true, ..Default::default() };
    let [chunk, expected] = [plots(), file(PLOTS)].map(|source| read_whole(&source, &schema, &options).unwrap());
    assert_eq!(format!("{chunk:?}"), format!("{expected:?}"));

    let columns = [
        ("WET", Cells::numbers([1.0])),
        ("other", Cells::text(["x"])),
        ("Soil", Cells::text(["peat"])),
        ("sown", Cells::text([""])),
        ("rain", Cells::text(["2,5"])),
    ];
    let (chunk, log) = logged(|| read_whole(&memory(columns.clone()), &schema, &ReaderOptions::default()));
    assert_eq!(values(&chunk.unwrap().examples), [Some(2.5), None, None, Some(1.0)]);
    assert!(log.contains("row 1, column \"soil\": \"peat\" and any other category unseen"), "{log}");
    let lacking = memory(columns.into_iter().take(4));
    assert_refused(read_whole(&lacking, &schema, &ReaderOptions::default()), &["no column \"rain\""]);
}

#[test]
fn categories_stay_categories_though_they_look_like_numbers() {
    let codes = ["10", "9", "2", "10", "9", "2"];
    let data = load(&memory([("x", Cells::categories(codes)), ("y", Cells::categories(codes))]), &target("y")).unwrap();
    let sorted = Vec::from(["2", "9", "10"].map(String::from));
    assert_eq!(columns(&data)[0].kind, ColumnKind::Category(sorted.clone()));
    assert_eq!(data.schema.classes, Some(sorted));
    let chunk = read_whole(&memory([("x", Cells::numbers([9.0]))]), &data.schema, &ReaderOptions::default());
    assert_eq!(values(&chunk.unwrap().examples), some([1.0]));

    let data = load(&memory([("x", Cells::text(codes)), ("y", Cells::text(codes))]), &target("y")).unwrap();
    assert_eq!((&columns(&data)[0].kind, data.schema.task()), (&ColumnKind::Number, Task::Regression));
}

#[test]
fn every_row_is_an_example() {
    let source = memory([
        ("kind", Cells::text(["a", "", "kind", "a", "Total"])),
        ("y", Cells::text(["low", "", "y", "high", "low"])),
    ]);
    assert_eq!(class_names(&load(&source, &target("y")).unwrap()), ["low", "", "y", "high", "low"]);
}

#[test]
fn bad_tables_are_refused() {
    let x = || ("x", Cells::numbers([5.0, 3.0, 8.0]));
    let y = || ("y", Cells::numbers([1.0, 2.5, 4.0]));
    let refused = |columns: Vec<(&'static str, Cells)>, parts: &[&str]| {
        assert_refused(Source::table("frame", columns).and_then(|source| load(&source, &target("y"))), parts);
    };
    refused(vec![x(), ("y", Cells::numbers([1.0]))], &["frame: ", "\"x\" has 3 and \"y\" has 1"]);
    refused(vec![x(), x(), y()], &["frame: two columns are named \"x\""]);
    refused(vec![x()], &["no column \"y\" for `target`"]);
    refused(vec![], &["no column \"y\" for `target`"]);
    refused(vec![("x", Cells::text([""; 0])), ("y", Cells::text([""; 0]))], &["no rows"]);
    refused(vec![("x", Cells::text(["1", "oops", "3"])), y()], &["frame, row 2, column \"x\"", "is not a number"]);
    refused(vec![("x", Cells::numbers([7.0; 3])), y()], &["no column is left to learn from"]);
    refused(vec![x(), ("y", Cells::categories(["cat", "Cat", "cat"]))], &["every label is \"cat\""]);
    refused(vec![x(), ("y", Cells::numbers([f64::NAN; 3]))], &["no example has a label"]);

    let sheet = ReadOptions { sheet: Some("Plots".into()), ..target("y") };
    assert_refused(load(&memory([x(), y()]), &sheet), &["leave out `sheet`"]);
}

#[test]
fn infinity_is_missing_with_a_warning() {
    let source = memory([("x", Cells::numbers([5.0, f64::INFINITY, 8.0])), ("y", Cells::numbers([1.0, 2.5, 4.0]))]);
    let (data, log) = logged(|| load(&source, &target("y")).unwrap());
    assert_eq!(column(&data, "x"), [Some(5.0), None, Some(8.0)]);
    assert!(log.contains("WARN data.csv, row 2, column \"x\""), "{log}");
}

#[test]
fn texts_get_the_classes_of_their_file() {
    let texts = || ("review", Cells::text([" Good, really. ", "Bad", "Hm", "Fine"]));
    let labels = || Cells::text(["pos", "Neg", "", "POS."]);
    let options = ReadOptions { text: Some("review".into()), ..target("y") };
    let expected = load(&file("review,y\n\"Good, really.\",pos\nBad,Neg\nHm,\nFine,POS.\n"), &options);
    assert_eq!(contents(load(&memory([texts(), ("y", labels())]), &options)), contents(expected.clone()));

    // A name that ends in `.txt` does not make the table a single text.
    let alone = Source::table("reviews.txt", [texts()]).unwrap();
    let data = load(&alone, &ReadOptions { text: options.text, ..with_labels(labels()) }).unwrap();
    assert_eq!(class_names(&data), class_names(&expected.unwrap()));
    assert_eq!(data.schema.classes.as_ref().map(Vec::len), Some(2));
    assert_eq!(read_whole(&alone, &data.schema, &ReaderOptions::default()).unwrap().examples.len(), 4);
}

#[test]
fn images_get_the_classes_of_their_file() {
    let bytes = [0, 9, 9, 0, 5, 5];
    let images = Source::images("dots", DOTS, &bytes).unwrap();
    let labels = || with_labels(Cells::categories(["10", "9", "10"]));
    let data = load(&images, &labels()).unwrap();
    let expected = load(&file(idx(&[3, 1, 2], &bytes)), &label_file(idx(&[3], &[10, 9, 10]))).unwrap();
    assert_eq!((&data.schema, &data.labels), (&expected.schema, &expected.labels));
    assert_eq!(pixels(&data.examples), bytes);

    let options = ReaderOptions { with_labels: true, labels: labels().labels, ..Default::default() };
    assert_eq!(read_whole(&images, &data.schema, &options).unwrap().labels, Some(data.labels));
    let measured = load(&images, &with_labels(Cells::numbers([1.234, -7.0, 2.0]))).unwrap();
    assert_eq!(measured.labels, Labels::Values(some([1.234, -7.0, 2.0])));
}

#[test]
fn bad_images_and_labels_are_refused() {
    assert_refused(Source::images("dots", DOTS, &[1, 2, 3]), &["3 bytes are no images of 2x1x1"]);
    assert_refused(Source::images("dots", ImageSize { width: 0, ..DOTS }, &[]), &["images cannot be 0x1"]);
    let images = Source::images("dots", DOTS, &[0, 9, 9, 0, 5, 5]).unwrap();
    assert_refused(load(&images, &with_labels(Cells::text(["a", "b"]))), &["2 labels for 3 examples"]);
    assert_refused(load(&images, &with_labels(Cells::text(["a", "a", ""]))), &["every label is \"a\""]);
    assert_refused(load(&images, &with_labels(Cells::numbers([1.0, 2.0, 3.0]))), &["classes or measurements"]);

    let options = with_labels(Cells::text(["a", "b", "a"]));
    assert_refused(load(&options.labels[0], &options), &["only labels"]);
    let schema = load(&images, &options).unwrap().schema;
    assert_refused(read_whole(&plots(), &schema, &ReaderOptions::default()), &["trained on images"]);
    assert_refused(Folder::new([("1.txt", "one")]).load(&options), &["does not name the files"]);
}

/// One row: a number, a category, a cell that could be anything, and a label.
fn row() -> impl Strategy<Value = (Option<f64>, &'static str, &'static str, &'static str)> {
    let thousandths = (-9999..9999).prop_map(|number| f64::from(number) / 1e3);
    let number = proptest::option::of(prop_oneof![thousandths, proptest::num::f64::NORMAL]);
    let category = select(&["clay", "Clay", "sand", "a, b", ""][..]);
    let anything = select(&["1", "0", "2.5", "12 kg", "yes", "2024-01-31", "NA", "word", ""][..]);
    (number, category, anything, select(&["1", "2", "2.5", "10", "cat", "NA", ""][..]))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_table_is_read_or_refused_as_its_csv_is(rows in vec(row(), 1..9)) {
        // The column of names keeps every row from being empty, which only the CSV reader would skip.
        let ids = Vec::from_iter((0..rows.len()).map(|i| format!("r{i}")));
        let mut csv = String::from("name,a,b,c,y\n");
        for (id, (a, b, c, y)) in ids.iter().zip(&rows) {
            csv += &format!("{id},{},\"{b}\",{c},{y}\n", a.map_or(String::new(), |a| format!("{a:?}")));
        }
        let source = memory([
            ("name", Cells::text(&ids)),
            ("a", Cells::numbers(rows.iter().map(|row| row.0))),
            ("b", Cells::categories(rows.iter().map(|row| row.1))),
            ("c", Cells::text(rows.iter().map(|row| row.2))),
            ("y", Cells::text(rows.iter().map(|row| row.3))),
        ]);
        let options = ReadOptions { id: Some("name".into()), ..target("y") };
        // The CSV's first row of data is on line 2.
        let by_row = |mut message: String| {
            for row in 1..=rows.len() {
                message = message.replace(&format!("line {},", row + 1), &format!("row {row},"));
            }
            message
        };
        prop_assert_eq!(contents(load(&source, &options)), contents(load(&file(csv), &options)).map_err(by_row));
    }
}
