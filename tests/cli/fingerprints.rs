//! The rules by which a label follows its example. `moving_rows.rs` tries them on random changes.

use std::collections::BTreeMap;

use image::{Rgb, RgbImage};
use scant::data::{Purpose, ReadOptions, Source, load};

use crate::label::{change, counts, find, start};
use crate::{Desk, draw};

/// Each labeled example's id and label, as `train` reads them.
fn labels(desk: &Desk, data: &str, files: &[&str], options: ReadOptions) -> BTreeMap<String, String> {
    let labels = files.iter().map(|file| Source::path(desk.path(file))).collect();
    let data =
        load(&Source::path(desk.path(data)), &ReadOptions { labels, purpose: Purpose::Suggesting, ..options }).unwrap();
    data.labeled().into_iter().map(|example| (data.origin.id(example), data.label(example).unwrap())).collect()
}

fn shown(labels: BTreeMap<String, String>) -> String {
    Vec::from_iter(labels.into_iter().map(|(id, label)| format!("{id} {label}"))).join(", ")
}

fn with(id: Option<&str>, text: Option<&str>, target: Option<&str>) -> ReadOptions {
    ReadOptions {
        id: id.map(Into::into),
        text: text.map(Into::into),
        target: target.map(Into::into),
        ..Default::default()
    }
}

/// Labels these examples on the page, and stops it.
fn label(desk: &Desk, data: &str, answers: &[(usize, &str)]) {
    let server = start(desk, &format!("{data} --classes a,b,c"));
    answers.iter().for_each(|&(example, label)| drop(change(&server, example, None, Some(label)).ok()));
}

#[test]
fn rows_that_have_moved_give_the_same_model_and_a_file_of_other_data_is_refused() {
    let desk = Desk::new();
    let row = |i: usize| format!("{},{}", draw(i, 0), draw(i, 1));
    desk.write_table("before.csv", "a,b", (0..120).map(row));
    desk.write_table("after.csv", "a,b", [119].into_iter().chain(0..119).map(row));
    desk.write_table("other.csv", "a,b", (200..320).map(row));
    let (picks, _) = desk.run("suggest before.csv -n 30");
    let filled = picks.lines().skip(1).map(|line| {
        let (id, rest) = line.split_once(",,").unwrap();
        let i = id.parse::<usize>().unwrap() - 1;
        format!("{id},{},{rest}", draw(i, 0) + 2.0 * draw(i, 1))
    });
    desk.write_table("picks.csv", picks.lines().next().unwrap(), filled);
    let predictions = ["before", "after"].map(|name| {
        desk.run(&format!("train {name}.csv --labels picks.csv --method linear -o {name}"));
        desk.predicted(&format!("{name} other.csv"), "prediction")
    });
    assert!(predictions[0].iter().zip(&predictions[1]).all(|(a, b)| (a - b).abs() < 1e-2), "{predictions:?}");
    assert!(crate::number(&desk.json("eval before after.csv --labels picks.csv")["rmse"]) < 0.02);
    desk.assert_fails("train other.csv --labels picks.csv -o other", 2, &["none of its 30", "other data"]);

    // A correction follows its row too.
    let (suspects, _) = desk.run("audit before -n 1");
    let [header, worst] = Vec::from_iter(suspects.lines())[..] else { panic!("{suspects}") };
    let [id, _, rest] = Vec::from_iter(worst.splitn(3, ','))[..] else { panic!("{worst}") };
    desk.write("fixes.csv", format!("{header}\n{id},7.5,{rest}\n"));
    let corrected = ReadOptions { corrections: vec![Source::path(desk.path("fixes.csv"))], ..Default::default() };
    let moved = (id.parse::<usize>().unwrap() % 120 + 1).to_string();
    assert_eq!(labels(&desk, "after.csv", &["picks.csv"], corrected)[&moved], "7.5");
}

#[test]
fn an_edited_row_keeps_its_label_only_under_an_id_and_a_gone_one_stays_in_the_file() {
    let desk = Desk::new();
    let ticket = |i: usize| format!("T{i},ticket number {i} is about topic {}", i % 7);
    let write =
        |rows: &mut dyn Iterator<Item = usize>| desk.write_table("tickets.csv", "ticket,text", rows.map(ticket));
    write(&mut (0..30));
    label(&desk, "tickets.csv --text text --id ticket", &[(1, "a"), (2, "b"), (3, "c"), (4, "a")]);
    label(&desk, "tickets.csv --text text -o numbered.csv", &[(1, "a"), (2, "b"), (3, "c"), (4, "a")]);
    write(&mut (0..30).rev().filter(|&i| i != 2 && i != 4));
    desk.write("tickets.csv", desk.text("tickets.csv").replace("number 3 ", "no. 3 "));

    let by_id = || with(Some("ticket"), Some("text"), None);
    assert_eq!(shown(labels(&desk, "tickets.csv", &["labels.csv"], by_id())), "T1 a, T3 c");
    assert_eq!(shown(labels(&desk, "tickets.csv", &["numbered.csv"], with(None, Some("text"), None))), "27 a");
    let (_, notes) = desk.run("check tickets.csv --text text --id ticket --labels labels.csv");
    assert!(
        notes.contains("gone or have changed: \"T2\", \"T4\"") && notes.contains("keep their labels: \"T3\""),
        "{notes}"
    );

    // The page goes on, and the rows that it keeps count again once their tickets are back.
    label(&desk, "tickets.csv --text text --id ticket", &[(0, "b")]);
    write(&mut (0..30));
    assert_eq!(shown(labels(&desk, "tickets.csv", &["labels.csv"], by_id())), "T1 a, T2 b, T29 b, T3 c, T4 a");

    desk.write("mine.csv", "id,label\nT1,a\nT77,b\nT78,b\n");
    desk.assert_fails("check tickets.csv --text text --id ticket --labels mine.csv", 2, &["\"T77\"", "\"T78\""]);
}

#[test]
fn a_counter_that_is_dealt_out_anew_names_no_row_and_copies_each_keep_a_label() {
    let desk = Desk::new();
    let write = |rows: &[usize]| {
        desk.write_table(
            "rows.csv",
            "no,a,b",
            rows.iter().enumerate().map(|(no, &i)| format!("{no},{},{}", draw(i, 0), draw(i, 1))),
        )
    };
    write(&[0, 1, 2, 3, 4, 5, 6, 7, 7, 7, 8]);
    label(&desk, "rows.csv --id no", &[(1, "a"), (2, "b"), (4, "c"), (7, "a"), (8, "b")]);
    write(&[7, 7, 0, 1, 3, 4, 5, 6, 8, 7]);
    assert_eq!(shown(labels(&desk, "rows.csv", &["labels.csv"], with(Some("no"), None, None))), "0 a, 1 b, 3 a, 5 c");
}

#[test]
fn the_newer_of_the_datas_label_and_the_files_wins_and_equal_ones_give_no_warning() {
    let desk = Desk::new();
    let write = |first: [&str; 4]| {
        let label = |i: usize| first.get(i).copied().unwrap_or(if i < 20 { "2.50" } else { "" });
        desk.write_table("rows.csv", "a,y", (0..30).map(|i| format!("{},{}", draw(i, 0), label(i))))
    };
    write(["1", "2", "3", "4"]);
    let server = start(&desk, "rows.csv --target y");
    change(&server, 1, Some("2"), Some("20")).ok();
    change(&server, 2, Some("3"), Some("30")).ok();
    change(&server, 3, Some("4"), None).ok();
    drop(server);
    assert!(desk.text("labels.csv").contains("\n5,2.50,given,"));
    let (_, notes) = desk.run("check rows.csv --target y --labels labels.csv");
    assert!(notes.contains("replaces 2 of"), "{notes}");

    write(["11", "2", "33", "4"]);
    let trained = labels(&desk, "rows.csv", &["labels.csv"], with(None, None, Some("y")));
    let server = start(&desk, "rows.csv --target y");
    for (example, expected) in [Some("11"), Some("20"), Some("33"), None].into_iter().enumerate() {
        assert_eq!(trained.get(&(example + 1).to_string()).map(String::as_str), expected);
        assert_eq!(server.get(&format!("/api/item?example={example}")).ok()["label"].as_str(), expected);
    }
    assert!(desk.text("server.log").contains("19 of 30 examples have a label"));
}

/// A picture of soft colours, unlike any other.
fn picture(number: usize) -> RgbImage {
    let corner = |corner: u32, channel: u32| 255.0 * draw(number, (4 * channel + corner) as usize);
    RgbImage::from_fn(48, 48, |x, y| {
        let [x, y] = [x, y].map(|place| f64::from(place) / 47.0);
        let weights = [x * y, x * (1.0 - y), (1.0 - x) * y, (1.0 - x) * (1.0 - y)];
        Rgb([0, 1, 2].map(|channel| (0..4).map(|it| weights[it as usize] * corner(it, channel)).sum::<f64>() as u8))
    })
}

fn save_picture(desk: &Desk, path: &str, number: usize) {
    desk.write(path, "");
    picture(number).save(desk.path(path)).unwrap();
}

#[test]
fn a_photo_is_known_by_its_contents_under_any_name_and_in_another_format() {
    let desk = Desk::new();
    (0..10).for_each(|number| save_picture(&desk, &format!("photos/{number}.png"), number));
    label(&desk, "photos", &[(0, "a"), (1, "b"), (2, "c"), (3, "a"), (4, "b"), (5, "c"), (6, "a"), (7, "b")]);
    (0..8)
        .filter(|&number| number != 7)
        .for_each(|number| std::fs::remove_file(desk.path(&format!("photos/{number}.png"))).unwrap());
    // Two trade names, one moves to a new folder, two are converted, one gives its name to a new photo, and one is gone.
    for (path, number) in [
        ("1.png", 0),
        ("0.png", 1),
        ("june/two.png", 2),
        ("3.bmp", 3),
        ("4.jpg", 4),
        ("5.png", 50),
        ("june/new.png", 51),
    ] {
        save_picture(&desk, &format!("photos/{path}"), number);
    }
    let expected = "0.png b, 1.png a, 3.bmp a, 4.jpg b, 7.png b, june/two.png c";
    assert_eq!(shown(labels(&desk, "photos", &["labels.csv"], ReadOptions::default())), expected);
    let (_, notes) = desk.run("train photos --labels labels.csv -o run");
    assert!(notes.contains("gone or have changed: \"5.png\", \"6.png\""), "{notes}");
    desk.run("predict run photos --labels labels.csv --sort-into sorted");
    assert!(desk.path("sorted/c/two.png").exists() && desk.path("sorted/a/1.png").exists());

    let server = start(&desk, "photos");
    change(&server, find(&server, "5.png"), None, Some("a")).ok();
    assert_eq!((counts(&server), desk.text("labels.csv").matches("\n5.png,").count()), ("a 3, b 3, c 1".into(), 2));
}

#[test]
fn text_files_and_arrays_are_followed_too() {
    let desk = Desk::new();
    (0..6).for_each(|i| desk.write(&format!("texts/{i}.txt"), format!("Text {i}\nin two lines.\n")));
    label(&desk, "texts", &[(0, "a"), (1, "b"), (2, "c")]);
    desk.write("texts/0.txt", "Another text.");
    desk.write("texts/new/first.txt", "Text 0\r\nin two lines.");
    assert_eq!(
        shown(labels(&desk, "texts", &["labels.csv"], ReadOptions::default())),
        "1.txt b, 2.txt c, new/first.txt a"
    );
    desk.write("texts.csv", "body\nNothing\n\"Text 2\nin two lines.\"\nText 1 in two lines.\n");
    assert_eq!(shown(labels(&desk, "texts.csv", &["labels.csv"], with(None, Some("body"), None))), "2 c, 3 b");

    let write = |order: [usize; 5]| {
        let header = "{'descr': '<f8', 'fortran_order': False, 'shape': (5, 2), }\n";
        let values = order.into_iter().flat_map(|i| [draw(i, 0), draw(i, 1)]).flat_map(f64::to_le_bytes);
        desk.write(
            "rows.npy",
            [b"\x93NUMPY\x01\x00", &[header.len() as u8, 0][..], header.as_bytes(), &Vec::from_iter(values)].concat(),
        );
    };
    write([0, 1, 2, 3, 4]);
    label(&desk, "rows.npy -o rows.csv", &[(0, "a"), (1, "b")]);
    write([4, 3, 2, 1, 0]);
    assert_eq!(shown(labels(&desk, "rows.npy", &["rows.csv"], ReadOptions::default())), "4 b, 5 a");
}

#[test]
fn class_folders_join_label_files_and_other_folders_are_no_classes() {
    let desk = Desk::new();
    for (number, path) in ["cat/1", "cat/2", "dog/3", "4", "5"].into_iter().enumerate() {
        save_picture(&desk, &format!("photos/{path}.png"), number);
    }
    let read = |file: &str, options| shown(labels(&desk, "photos", &[file], options));
    desk.write("more.csv", "id,label\n4.png,cat\ncat/2.png,fox\n");
    assert_eq!(read("more.csv", ReadOptions::default()), "4.png cat, cat/1.png cat, cat/2.png fox, dog/3.png dog");
    let none = ReadOptions { folder_classes: Some(vec!["none".into()]), ..Default::default() };
    assert_eq!(read("more.csv", none), "4.png cat, cat/2.png fox");
    desk.write("sizes.csv", "id,label\n4.png,big\ncat/2.png,small\n");
    assert_eq!(read("sizes.csv", ReadOptions::default()), "4.png big, cat/2.png small");

    // A photo is moved to another class, and a class folder is renamed, after the page has copied their labels.
    let server = start(&desk, "photos");
    change(&server, find(&server, "5.png"), None, Some("cat")).ok();
    drop(server);
    std::fs::rename(desk.path("photos/cat/2.png"), desk.path("photos/dog/2.png")).unwrap();
    std::fs::rename(desk.path("photos/dog"), desk.path("photos/hound")).unwrap();
    assert_eq!(
        read("labels.csv", ReadOptions::default()),
        "5.png cat, cat/1.png cat, hound/2.png hound, hound/3.png hound"
    );
}

#[test]
fn rows_that_are_gone_pass_no_label_to_rows_that_are_much_like_them() {
    let desk = Desk::new();
    let read = |options| shown(labels(&desk, "rows.csv", &["labels.csv"], options));
    let start_anew = |flags: &str, answers: &[(usize, &str)]| {
        drop(std::fs::remove_file(desk.path("labels.csv")));
        label(&desk, &format!("rows.csv {flags}"), answers);
    };
    // One level of a factorial experiment is dropped.
    let run = |i: usize| format!("{},{},{}", ["Pd", "Ni"][i / 20], 20 + 10 * (i % 5), 1.5 * (i % 20 / 5) as f64);
    desk.write_table("rows.csv", "catalyst,heat,hours", (0..40).map(run));
    start_anew("", &[(0, "a"), (3, "a"), (7, "b"), (11, "b"), (25, "c")]);
    desk.write_table("rows.csv", "catalyst,heat,hours", (20..40).map(run));
    assert_eq!(read(ReadOptions::default()), "6 c");

    // An input that counts is all that tells the rows apart, and is renamed.
    let dose = |i: usize| format!("{i},{}", ["f", "m"][i % 2]);
    desk.write_table("rows.csv", "dose,sex", (1..=60).map(dose));
    start_anew("", &[(0, "a"), (1, "a"), (5, "b"), (50, "c")]);
    desk.write_table("rows.csv", "dose_mg,sex", (3..=60).rev().map(dose));
    assert_eq!(read(ReadOptions::default()), "10 c, 55 b");

    // The last labeled ticket is deleted, and the others are numbered anew. An edit alone keeps its label.
    let write = |tickets: Vec<String>| {
        desk.write_table("rows.csv", "id,text", tickets.iter().zip(1..).map(|(text, id)| format!("{id},{text}")))
    };
    let ticket = |i: usize| format!("about topic {i}");
    write((0..40).map(ticket).collect());
    start_anew("--id id --text text", &[(0, "a"), (5, "b"), (30, "c")]);
    write((0..40).filter(|&i| i != 30).map(ticket).collect());
    assert_eq!(read(with(Some("id"), Some("text"), None)), "1 a, 6 b");
    write((0..40).map(|i| if i == 30 { "edited".into() } else { ticket(i) }).collect());
    assert_eq!(read(with(Some("id"), Some("text"), None)), "1 a, 31 c, 6 b");
}

#[test]
fn a_wide_table_of_ticks_may_gain_a_block_of_columns_or_have_one_renamed() {
    let desk = Desk::new();
    let write = |columns: &[usize], renamed: usize| {
        let name = |&column: &usize| format!("{}{column}", if column == renamed { "new" } else { "q" });
        let row = |i: usize| {
            Vec::from_iter(columns.iter().map(|&column| ["no", "yes"][usize::from(draw(i, column) > 0.5)])).join(",")
        };
        desk.write_table("rows.csv", &Vec::from_iter(columns.iter().map(name)).join(","), (0..200).map(row));
    };
    write(&Vec::from_iter(0..30), 99);
    label(&desk, "rows.csv", &[(0, "a"), (1, "b"), (2, "c")]);
    for (columns, renamed) in [(Vec::from_iter((30..37).chain(0..30)), 99), ((0..30).collect(), 12)] {
        write(&columns, renamed);
        assert_eq!(shown(labels(&desk, "rows.csv", &["labels.csv"], ReadOptions::default())), "1 a, 2 b, 3 c");
    }
}

#[test]
fn photos_keep_their_labels_when_their_folders_are_moved_into_others() {
    let desk = Desk::new();
    ["cat/1", "dog/2", "3"]
        .into_iter()
        .enumerate()
        .for_each(|(number, path)| save_picture(&desk, &format!("photos/{path}.png"), number));
    label(&desk, "photos", &[(0, "a")]);
    let rename = |from: &str, to: &str| {
        std::fs::create_dir_all(desk.path(to).parent().unwrap()).unwrap();
        std::fs::rename(desk.path(from), desk.path(to)).unwrap();
    };
    let read = |data| shown(labels(&desk, data, &["labels.csv"], ReadOptions::default()));
    rename("photos", "all/2024");
    assert_eq!(read("all"), "2024/3.png a, 2024/cat/1.png cat, 2024/dog/2.png dog");
    rename("all/2024/cat", "all/2024/cats");
    rename("all/2024/3.png", "all/2024/june/3.png");
    assert_eq!(read("all/2024"), "cats/1.png cats, dog/2.png dog, june/3.png a");
}
