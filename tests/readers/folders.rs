//! Which files of a folder are examples, and where their labels come from.

use std::io::{Cursor, Write};

use scant::data::*;

use crate::pictures::*;
use crate::support::*;

/// One-pixel images with the shades 0, 1, 2, ...
fn dots(paths: &[&str]) -> Folder {
    Folder::new(paths.iter().zip(0..).map(|(&path, shade)| (path, dot(shade))))
}

#[test]
fn first_level_folders_are_classes_and_the_rest_is_unlabeled() {
    let paths =
        ["Unlabelled/f.png", "cat/B.png", "cat/a.png", "cat/old/c.png", "cat-like/d.png", "e.png", "unsup/g.png"];
    let folder = dots(&paths);
    let data = folder.load(&ReadOptions::default()).unwrap();
    assert_eq!(pixels(&data.examples), [0, 1, 2, 3, 4, 5, 6]);
    assert_eq!(class_names(&data), ["", "cat", "cat", "cat", "cat-like", "", ""]);
    assert_eq!(folder.read(&data.schema, false).unwrap().ids, paths);
}

#[test]
fn the_order_does_not_depend_on_how_accents_are_stored() {
    for accented in ["b/\u{e9}.png", "b/e\u{301}.png"] {
        let data = dots(&["a/a.png", "b/z.png", accented]).load(&ReadOptions::default()).unwrap();
        assert_eq!(pixels(&data.examples), [0, 1, 2]);
    }
}

#[test]
fn numeric_folder_names_are_classes_unless_regression_is_asked_for() {
    let folder = dots(&["10/a.png", "2/a.png", "3.5/a.png"]);
    assert_eq!(folder.load(&ReadOptions::default()).unwrap().schema.classes.unwrap(), ["2", "3.5", "10"]);
    let data = folder.load(&ReadOptions { task: Some(Task::Regression), ..Default::default() }).unwrap();
    assert_eq!(data.labels, Labels::Values(some([10.0, 2.0, 3.5])));
    let data = dots(&["1/a.png", "2/a.png", "3/a.png", "none/a.png"]).load(&ReadOptions::default()).unwrap();
    assert_eq!(class_names(&data), ["1", "2", "3", "none"]);
}

#[test]
fn litter_is_neither_classes_nor_images() {
    let litter = [".ipynb_checkpoints/a.png", "a/.ipynb_checkpoints/a.png", ".DS_Store", "a/._a.jpg", "a/Thumbs.db"];
    let folder = dots(&[&["a/a.png", "b/b.png", "b/Desktop.ini", "__MACOSX/a/a.png"][..], &litter].concat());
    let (data, log) = logged(|| folder.load(&ReadOptions::default()).unwrap());
    assert_eq!((pixels(&data.examples), class_names(&data)), (&[0, 1][..], vec!["a", "b"]));
    assert_eq!(log, "INFO task: classification, with 2 classes\n");
}

#[test]
fn a_hidden_folder_can_be_the_data_itself() {
    let folder = dots(&[".cache/a/a.png", ".cache/b/b.png"]);
    assert_eq!(class_names(&load(&folder.at(".cache"), &ReadOptions::default()).unwrap()), ["a", "b"]);
}

#[test]
fn other_files_get_one_note() {
    let folder =
        dots(&["a/a.png", "b/no extension"]).with("README", "BMW and Audi, in two folders").with("a/l.csv", "");
    let (data, log) = logged(|| folder.load(&ReadOptions::default()).unwrap());
    assert_eq!(class_names(&data), ["a", "b"]);
    assert!(log.contains("2 files other than images: \"README\", \"a/l.csv\"") && !log.contains("WARN"), "{log}");
}

#[cfg(unix)]
#[test]
fn links_are_followed_but_not_in_circles() {
    let folder = dots(&["data/a/a.png", "elsewhere/b.png", "outside.png"]);
    for (link, target) in [
        ("data/b", "../elsewhere"),
        ("data/a/linked.png", "../../outside.png"),
        ("data/a/itself", "."),
        ("data/a/root", ".."),
        ("data/a/above", "../.."),
        ("data/a/broken.png", "gone.png"),
        ("data/a/.#lock.png", "gone.png"),
    ] {
        std::os::unix::fs::symlink(target, folder.path().join(link)).unwrap();
    }
    let (data, log) = logged(|| load(&folder.at("data"), &ReadOptions::default()).unwrap());
    assert_eq!((pixels(&data.examples), class_names(&data)), (&[0, 2, 1][..], vec!["a", "a", "b"]));
    assert!(log.contains("1 that cannot be opened") && log.contains("a/broken.png"), "{log}");
}

#[test]
fn a_folder_of_splits_is_refused() {
    for (train, test) in [("train", "test"), ("Train", "Valid"), ("training", "val"), ("seg_train", "seg_test")] {
        let folder = dots(&[&format!("{train}/a/a.png"), &format!("{test}/a/a.png")]);
        assert_refused(folder.load(&ReadOptions::default()), &[&folder.at(train).to_string(), "splits"]);
    }
    let vehicles = dots(&["test tube/a.png", "train/a.png", "truck/a.png"]).load(&ReadOptions::default()).unwrap();
    assert_eq!(class_names(&vehicles), ["test tube", "train", "truck"]);
}

#[test]
fn a_label_file_replaces_folder_names_and_may_spell_paths_in_any_way() {
    let folder = dots(&["a/1.png", "a/2.png", "a/3.png", "b/1.png", "b/4.png", "b/caf\u{e9}.png", "b/ne\u{301}.png"]);
    let labels = "file,label\na\\1.png,u\n./a/2.png,v\n4.png,u\nb/cafe\u{301}.png,v\nn\u{e9}.png,u\nb/1.png,\n";
    let data = folder.load(&label_file(labels)).unwrap();
    assert_eq!(class_names(&data), ["u", "v", "", "", "u", "v", "u"]);
    let options = ReaderOptions { with_labels: true, labels: vec![file(labels)], ..Default::default() };
    assert_eq!(read_whole(&folder.at(""), &data.schema, &options).unwrap().labels, Some(data.labels));
    let numbered = folder.load(&label_file("id,file,label\n1,2.png,u\n2,3.png,v\n")).unwrap();
    assert_eq!(class_names(&numbered)[..3], ["", "u", "v"]);
}

#[test]
fn ids_that_fit_no_file_or_several_are_refused() {
    let folder = dots(&["a/1.png", "a/2.png", "b/1.png"]);
    let refused = |rows: &str, parts| assert_refused(folder.load(&label_file(format!("id,label\n{rows}"))), parts);
    refused("a/2.png,u\nb/2.png,v\n", &["line 3", "\"b/2.png\" is not in the data", "like \"a/1.png\""]);
    refused("1.png,u\n", &["line 2", "several files"]);
    refused("a/2.png,u\n2.png,v\n", &["line 3", "already labeled", "line 2"]);
    refused("a/1.png,1\na/2.png,2\nb/1.png,3\n", &["3 whole numbers", "`task`"]);
    assert_refused(folder.load(&label_file(idx(&[3], &[0, 1, 0]))), &["does not name the files"]);
}

#[test]
fn more_folders_and_idx_files_are_all_unlabeled() {
    let (folder, more) = (dots(&["a/a.png", "b/b.png"]), Folder::new([("a/a.png", grey(3, 2, 7))]));
    let unlabeled = vec![more.at(""), file(idx(&[1, 2, 2], &[9; 4]))];
    let data = folder.load(&ReadOptions { unlabeled, ..Default::default() }).unwrap();
    assert_eq!((pixels(&data.examples), class_names(&data)), (&[0, 1, 7, 9][..], vec!["a", "b", "", ""]));

    let options = ReadOptions { unlabeled: vec![more.at("")], ..label_file(idx(&[2], &[0, 1])) };
    let data = load(&file(idx(&[2, 1, 1], &[4, 5])), &options).unwrap();
    assert_eq!((pixels(&data.examples), class_names(&data)), (&[4, 5, 7][..], vec!["0", "1", ""]));
    let table = ReadOptions { unlabeled: vec![file("x\n1\n")], ..Default::default() };
    assert_refused(folder.load(&table), &["`unlabeled` needs images"]);
}

#[test]
fn a_test_folder_that_lacks_a_class_is_matched_by_name() {
    let schema = dots(&["ant/a.png", "bee/a.png", "cow/a.png"]).load(&ReadOptions::default()).unwrap().schema;
    let chunk = dots(&["Cow/a.png", "bee/a.png", "dog/a.png", "loose.png"]).read(&schema, true).unwrap();
    assert_eq!(chunk.labels, Some(Labels::Classes(vec![Some(2), Some(1), Some(UNKNOWN_CLASS), None])));
    assert_refused(dots(&["loose.png"]).read(&schema, true), &["one folder per class", "`labels`"]);
}

#[test]
fn a_single_image_can_be_predicted_but_not_trained_on() {
    let folder = dots(&["a/a.png", "b/b.png"]).with("c.heic", HEIC);
    let schema = folder.load(&ReadOptions::default()).unwrap().schema;
    let one = |source: &Source| read_whole(source, &schema, &ReaderOptions::default());
    let chunk = one(&folder.at("b/b.png")).unwrap();
    assert_eq!((pixels(&chunk.examples), &chunk.ids), (&[1][..], &vec!["b.png".into()]));
    assert_eq!(pixels(&one(&file(dot(5))).unwrap().examples), [5]);
    assert_eq!(one(&folder.at("c.heic")).unwrap().unreadable, [true]);
    assert_refused(one(&folder.at("missing.png")), &["missing.png", "check the path"]);
    assert_refused(load(&folder.at("b/b.png"), &ReadOptions::default()), &["single image", "folder"]);
}

#[test]
fn what_does_not_suit_a_folder_is_refused() {
    let (folder, name) = (dots(&["a/a.png", "b/b.png"]), || Some("x".to_owned()));
    for (options, flag) in [
        (target("x"), "`target`"),
        (ReadOptions { id: name(), ..Default::default() }, "`id`"),
        (ReadOptions { group: name(), ..Default::default() }, "`group`"),
        (ReadOptions { sheet: name(), ..Default::default() }, "`sheet`"),
        (ReadOptions { ignore: vec!["x".into()], ..Default::default() }, "`ignore`"),
    ] {
        assert_refused(folder.load(&options), &[&format!("{flag} is for tables")]);
    }
    assert_refused(dots(&[]).with("plots.csv", "x,y\n").load(&ReadOptions::default()), &["holds no images"]);
    assert_refused(dots(&["a.png"]).load(&ReadOptions::default()), &["one folder per class"]);
    assert_refused(folder.read(&table("x,y\n5,1\n7,2\n").unwrap().schema, false), &["folder", "table is needed"]);
}

#[test]
fn an_archive_is_to_be_unpacked() {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("a/a.png", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(&dot(0)).unwrap();
    let tar = [&b"a/a.png"[..], &[0; 250], b"ustar\0", &[0; 249], &dot(0)].concat();
    let schema = dots(&["a/a.png", "b/b.png"]).load(&ReadOptions::default()).unwrap().schema;
    for archive in [zip.finish().unwrap().into_inner(), gzip(&tar), tar] {
        assert_refused(load(&file(&archive), &ReadOptions::default()), &["it is an archive; unpack it"]);
        assert_refused(read(&archive, &schema, false), &["it is an archive; unpack it"]);
    }
}
