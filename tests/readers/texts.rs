//! Texts in tables and in folders.

use scant::data::*;

use crate::support::*;

const REVIEWS: &str =
    "text,label\n\"Très bon, à voir; déjà un succès\",pos\n\"Raté.\nÉvitez \"\"ça\"\"\",neg\n,pos\n-,\n";
const TEXTS: [&str; 4] = ["Très bon, à voir; déjà un succès", "Raté.\nÉvitez \"ça\"", "", "-"];

fn by_column() -> ReadOptions {
    ReadOptions { text: Some("text".into()), ..target("label") }
}

fn reviews(bytes: impl AsRef<[u8]>) -> scant::Result<Dataset> {
    load(&file(bytes), &by_column())
}

fn texts(examples: &Examples) -> Vec<&str> {
    let Examples::Texts(texts) = examples else { panic!("not texts") };
    texts.iter().collect()
}

fn imdb() -> Folder {
    let texts = [("neg/0_2.txt", "Dull.\r\n"), ("pos/0_9.txt", "Fine"), ("pos/1_8.TXT", ""), ("unsup/0_0.txt", "Long")];
    let others = ["README.txt", "labeledBow.feat", "unsupBow.feat", "urls_neg.txt", "urls_pos.txt", "urls_unsup.txt"];
    Folder::new(texts.into_iter().chain(others.map(|name| (name, "http://www.imdb.com/title/tt0453418"))))
}

/// The text in UTF-8 with a byte-order mark, in UTF-16 and in Windows-1252.
fn encodings(text: &str) -> [Vec<u8>; 3] {
    let marked = format!("\u{feff}{text}");
    let utf16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    [marked.into(), utf16, text.chars().map(|c| c as u8).collect()]
}

#[test]
fn a_table_gives_one_text_per_row_however_it_is_saved() {
    let tabs = "Reviews\n\nlabel\tText\r\npos\tTrès bon, à voir; déjà un succès\r\n\
        neg\t\"Raté.\nÉvitez \"\"ça\"\"\" \r\npos\t\r\n\t-";
    let json = TEXTS.iter().zip(["pos", "neg", "pos", ""]);
    let json: String = json.map(|(text, label)| format!("{{\"text\": {text:?}, \"label\": {label:?}}}\n")).collect();
    let plain = [REVIEWS, REVIEWS.trim_end(), tabs, &json].map(Vec::from);
    for bytes in plain.into_iter().chain(encodings(REVIEWS)).chain([gzip(REVIEWS)]) {
        let data = reviews(bytes).unwrap();
        assert_eq!((texts(&data.examples), class_names(&data)), (TEXTS.into(), vec!["pos", "neg", "pos", ""]));
    }
}

#[test]
fn a_lone_column_has_no_separator_and_skips_no_line() {
    let schema = reviews(REVIEWS).unwrap().schema;
    let lines = "text\nGood, but long; 2|3\n\n\"a,\nb\"\n---\ntext\nTotal";
    let (chunk, log) = logged(|| read(lines, &schema, false).unwrap().remove(0));
    assert!(log.contains("line 3") && log.contains("read as empty texts"), "{log}");
    assert_eq!(texts(&chunk.examples), ["Good, but long; 2|3", "", "a,\nb", "---", "text", "Total"]);
    assert_eq!(chunk.ids, ["1", "2", "3", "4", "5", "6"]);
}

#[test]
fn a_gap_in_a_sheet_of_texts_keeps_its_place() {
    let mut book = rust_xlsxwriter::Workbook::new();
    let sheet = book.add_worksheet();
    for (row, text) in [(0, "text"), (1, TEXTS[1]), (3, TEXTS[3])] {
        sheet.write(row, 0, text).unwrap();
    }
    let chunks = read(book.save_to_buffer().unwrap(), &reviews(REVIEWS).unwrap().schema, false).unwrap();
    assert_eq!(texts(&chunks[0].examples), TEXTS[1..]);
}

#[test]
fn stray_quotes_never_join_rows() {
    let joined = "text\tlabel\nFine\tpos\n\"Dull, he said\tneg\nThe \"best\" one\tpos\n";
    assert_refused(reviews(joined), &["line 3", "quote"]);
}

#[test]
fn a_text_of_ten_megabytes_is_one_example() {
    let long = "Ten bytes.".repeat(1_000_000);
    let data = reviews(format!("text,label\n{long},pos\nShort,neg")).unwrap();
    assert!(texts(&data.examples) == [&long, "Short"]);
    let chunk = Folder::new([("long.txt", &long)]).read(&data.schema, false).unwrap();
    assert!(texts(&chunk.examples) == [&long]);
}

#[test]
fn mistakes_are_named() {
    assert_refused(reviews("texts,label\na,pos\n"), &["`text`", "did you mean", "texts"]);
    assert_refused(reviews("text,label\n,pos\n,neg\n"), &["every text is empty"]);
    assert_refused(reviews("text,label\nGood, really,pos\nBad,neg\n"), &["line 2", "quotes"]);
    assert_refused(reviews("text,label\na,1\nb,2\nc,5\n"), &["`task`"]);
    assert_refused(load(&file(REVIEWS), &ReadOptions { text: Some("label".into()), ..by_column() }), &["one role"]);
    assert_refused(load(&file("text,label\nGood,pos\nBad,neg\nDull,neg\n"), &target("label")), &["pass `text`"]);
    assert_refused(imdb().load(&ReadOptions { target: None, ..by_column() }), &["`text` is for tables"]);
    assert_refused(read("body\nGood\n", &reviews(REVIEWS).unwrap().schema, false), &["`text`", "body"]);
}

#[test]
fn imdb_is_read_as_it_is_unpacked() {
    let folder = imdb().with("loose.txt", "Loose");
    let (data, log) = logged(|| folder.load(&ReadOptions::default()).unwrap());
    assert_eq!(texts(&data.examples), ["Loose", "Dull.", "Fine", "", "Long"]);
    assert_eq!(class_names(&data), ["", "neg", "pos", "pos", ""]);
    assert_eq!(data.schema.input, Input::Text { column: None });
    assert!(log.contains("passed over 6 files") && !log.contains("WARN"), "{log}");

    let chunk = folder.read(&data.schema, true).unwrap();
    assert_eq!(chunk.ids, ["loose.txt", "neg/0_2.txt", "pos/0_9.txt", "pos/1_8.TXT", "unsup/0_0.txt"]);
    assert_eq!(chunk.labels, Some(data.labels));
    let one = read_whole(&folder.at("README.txt"), &data.schema, &ReaderOptions::default()).unwrap();
    assert_eq!(one.ids, ["README.txt"]);
}

#[test]
fn each_file_has_its_own_encoding_and_a_binary_one_is_named() {
    let [marked, utf16, legacy] = encodings(TEXTS[0]);
    let unmarked = utf16[2..].to_vec();
    let folder = Folder::new([("a/1.txt", marked), ("a/2.txt", unmarked), ("b/3.txt", utf16), ("b/4.txt", legacy)]);
    let (data, log) = logged(|| folder.load(&ReadOptions::default()).unwrap());
    assert_eq!((texts(&data.examples), class_names(&data)), (vec![TEXTS[0]; 3], vec!["a", "b", "b"]));
    assert!(log.contains("a/2.txt") && log.contains("save as UTF-8"), "{log}");
    assert_eq!(folder.read(&data.schema, false).unwrap().unreadable, [false, true, false, false]);
}

#[test]
fn captions_do_not_make_images_a_folder_of_texts() {
    let folder = Folder::new(["a/1.heic", "b/2.heic", "labels/1.txt", "labels/2.txt"].map(|name| (name, "0")));
    assert_refused(folder.load(&ReadOptions::default()), &["2 in HEIC"]);
}

#[test]
fn label_files_and_unlabeled_texts_join_tables_and_folders() {
    let folder = imdb();
    let unlabeled = vec![file("id,text,label\nc,More,pos\n"), folder.at("unsup"), folder.at("pos/0_9.txt")];
    let labels = label_file("id,label\n007,good\nc,bad\n").labels;
    let options = ReadOptions { target: None, id: Some("id".into()), labels, unlabeled, ..by_column() };
    let data = load(&file("id,text\n7,One\n007,Two\n"), &options).unwrap();
    assert_eq!(texts(&data.examples), ["One", "Two", "More", "Long", "Fine"]);
    assert_eq!(class_names(&data), ["", "good", "bad", "", ""]);

    let labels = label_file("file,label\nunsup/0_0.txt,long\n0_9.txt,short\n");
    let data = folder.load(&ReadOptions { unlabeled: vec![file("review\nMore, please\n")], ..labels }).unwrap();
    assert_eq!(texts(&data.examples), ["Dull.", "Fine", "", "Long", "More, please"]);
    assert_eq!(class_names(&data), ["", "short", "", "long", ""]);
}

#[test]
fn a_model_of_files_finds_the_texts_of_a_table() {
    let schema = imdb().load(&ReadOptions::default()).unwrap().schema;
    let chunk = &read("review;label\nGood, yes;pos\n", &schema, true).unwrap()[0];
    assert_eq!((texts(&chunk.examples), &chunk.labels), (vec!["Good, yes"], &Some(Labels::Classes(vec![Some(1)]))));
    assert_refused(read("Loved it\nHated it\n", &schema, false), &["add a header row"]);
    assert_refused(read("title,body\na,b\n", &schema, false), &["`text`", "title"]);
    let named = ReaderOptions { text: Some("body".into()), ..Default::default() };
    assert_eq!(texts(&read_whole(&file("title,body\na,b\n"), &schema, &named).unwrap().examples), ["b"]);
}

#[test]
fn ids_and_labels_stay_with_their_texts_across_chunks() {
    let rows: String = (0..9000).map(|i| format!("0{i},\"Text\n{i}\",{}\n", ["neg", "pos"][i % 2])).collect();
    let table = format!("key,text,label\n{rows}");
    let data = load(&file(&table), &ReadOptions { id: Some("key".into()), ..by_column() }).unwrap();
    let chunks = read(&table, &data.schema, true).unwrap();
    assert_eq!(chunks.iter().map(|chunk| chunk.ids.len()).collect::<Vec<_>>(), [8192, 808]);
    let last = &chunks[1];
    assert_eq!((&*last.ids[807], texts(&last.examples)[807]), ("08999", "Text\n8999"));
    assert_eq!(last.labels, Some(Labels::Classes([Some(0), Some(1)].repeat(404))));
}

#[test]
fn a_lone_column_of_texts_needs_no_name_whatever_separators_it_holds() {
    let texts = [
        "Oil rises &lt;b&gt;again&lt;/b&gt; today",
        "Late, and broken too",
        "It is fine; thank you",
        "No news at all",
        "One; two; three things",
    ];
    let quoted = texts.map(|text| if text.contains(',') { format!("\"{text}\"") } else { text.into() });
    let options = ReadOptions { classes: vec!["good".into(), "bad".into()], ..Default::default() };
    let data = load(&file(format!("body\n{}\n", quoted.join("\n"))), &options).unwrap();
    assert_eq!(format!("{:?}", data.examples), format!("{:?}", Examples::texts(texts)));
}
