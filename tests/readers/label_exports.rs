//! The label files of other tools, groups in a label file, and corrections.

use scant::data::*;

use crate::pictures::dot;
use crate::support::*;

const CLASSES: [&str; 4] = ["whole", "cracked", "whole", "cracked"];

fn eggs() -> Folder {
    Folder::new((0..4).map(|i| (format!("egg {i}.png"), dot(40 * i))))
}

fn export(header: &str, row: impl Fn(usize, &str) -> String) -> ReadOptions {
    label_file(format!("{header}{}", (0..4).rev().map(|i| row(i, CLASSES[i]) + "\n").collect::<String>()))
}

#[test]
fn the_exports_of_labeling_tools_are_read_as_they_are() {
    const STUDIO: &str = "annotation_id,annotator,choice,id,image,lead_time\n";
    let named =
        |id: &str, label: &str, options| ReadOptions { label_columns: Some([id.into(), label.into()]), ..options };
    for options in [
        export(STUDIO, |i, class| format!("{i},1,{class},{},/data/upload/1/0a1b2c3{i}-egg {i}.png,2.5", i + 1)),
        export(STUDIO, |i, class| format!("{i},1,{class},{i},/data/local-files/?d=eggs/egg%20{i}.png,2.5")),
        export("Path;Category\n", |i, class| format!("C:\\Users\\lab\\eggs\\egg {i}.png;{class}")),
        export("id,label\n", |i, class| format!("egg {i},{class}")),
        export("filename,class\n", |i, class| format!("egg {i}.png,{class}")),
        export("filename, Unlabeled, cracked, whole\n", |i, _| format!("egg {i}.png, 0, {}, {}", i % 2, 1 - i % 2)),
        named("photo", "state", export("label,photo,state\n", |i, class| format!("x,egg {i}.png,{class}"))),
        named("1", "0", export("", |i, class| format!("{class}\tegg {i}.png"))),
    ] {
        assert_eq!(class_names(&eggs().load(&options).unwrap()), CLASSES);
    }
}

#[test]
fn an_export_that_could_mean_several_things_is_refused() {
    let load = |text: &str| eggs().with("egg 0.jpg", dot(9)).load(&label_file(text));
    assert_refused(load("photo,state\negg 1.png,whole\n"), &["\"photo\"", "`label_columns`"]);
    assert_refused(load("file,class,category\negg 1.png,a,b\n"), &["`label_columns`"]);
    assert_refused(load("id,label\negg 0,whole\n"), &["\"egg 0\"", "several files"]);
    assert_refused(load("id,label\ntest/egg 1.png,whole\n"), &["not in the data"]);
    assert_refused(load("file,a,b\negg 1.png,0,1\negg 2.png,1,1\n"), &["line 3", "\"a\", \"b\"", "only one"]);
}

#[test]
fn a_label_file_gives_groups_to_any_kind_of_data() {
    let groups = ["Hen A", "", "hen a", ""];
    let files =
        eggs().with("bad.png", "x").load(&export("file,label,group\n", |i, c| format!("egg {i},{c},{}", groups[i])));
    let by_number = export("id,label,group\n", |i, class| format!("{},{class},{}", i + 1, groups[i]));
    let texts = ReadOptions { text: Some("t".into()), ..by_number.clone() };
    for data in [
        files,
        load(&file("a\n5\n3\n8\n1\n"), &by_number),
        load(&file("t\nup\ndown\nleft\nright\n"), &texts),
        load(&file(floats("(4, 1)", &[5.0, 3.0, 8.0, 1.0])), &by_number),
        load(&file(idx(&[4, 1, 1], &[5, 3, 8, 1])), &by_number),
    ] {
        let groups = data.unwrap().groups.unwrap();
        assert!(groups[0] == groups[2] && groups[0] != groups[1] && groups[1] != groups[3] && groups.len() == 4);
    }
}

#[test]
fn corrections_replace_or_remove_labels_from_anywhere() {
    let correct = |rows: &str, options| ReadOptions {
        corrections: vec![file(format!("id,label,suggested,score\n{rows}"))],
        ..options
    };
    let folder = Folder::new((0..4).map(|i| (format!("{}/{i}.png", ["a", "b"][i / 2]), dot(i as u8))));
    let data = folder.load(&correct("a/0.png,b,b,0.9\nb/2.png,,a,0.5\n", ReadOptions::default())).unwrap();
    assert_eq!((class_names(&data), data.origin.suggested), (vec!["b", "a", "", "b"], false));

    let numbers = file("a,y\n5,1.5\n3,250\n8,\n1,4\n");
    let with_file = ReadOptions { target: Some("y".into()), ..label_file("id,label\n3,70\n") };
    let (data, log) = logged(|| load(&numbers, &correct("2,2.5,2,9\n3,7,6,8\n4,4.0,3,1\n", with_file)).unwrap());
    assert_eq!(data.labels, Labels::Values(some([1.5, 2.5, 7.0, 4.0])));
    assert!(log.contains("changes 2 of the labels and removes 0") && !log.contains("WARN"), "{log}");
    let (_, log) = logged(|| load(&numbers, &correct("2,250,2,9\n", target("y"))).unwrap());
    assert!(log.contains("WARN data.csv corrects nothing"), "{log}");
    assert_refused(load(&numbers, &correct("2,1,,\n2,3,,\n", target("y"))), &["line 3", "twice"]);
    assert_refused(load(&numbers, &correct("9,1,,\n", target("y"))), &["line 2", "1 to 4"]);
}
