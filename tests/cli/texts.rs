//! Training on texts.

use crate::{Desk, draw, number};

const TRAIN: &str = "train reviews.csv --text text --target label --keep-labels 20";
pub const CLASSES: [&str; 2] = ["bad", "good"];
const TELLING: [[&str; 5]; 2] =
    [["dull", "awful", "slow", "weak", "boring"], ["fine", "great", "witty", "moving", "superb"]];
const FILLERS: [&str; 8] = ["the", "film", "plot", "was", "and", "cast", "a", "story"];

/// Sentences of six words, a third of which tell the class.
pub fn review(row: usize, sentences: usize) -> String {
    let word = |place: usize| {
        let words = if place % 3 == 2 { &TELLING[row % 2][..] } else { &FILLERS };
        words[(draw(row, place) * words.len() as f64) as usize]
    };
    (0..sentences).map(|s| format!("So {}. ", Vec::from_iter((6 * s..6 * s + 6).map(word)).join(" "))).collect()
}

pub fn reviews() -> Desk {
    let desk = Desk::new();
    let row = |row: usize| format!("{},{}", review(row, 1 + row % 11), CLASSES[row % 2]);
    desk.write_table("reviews.csv", "text,label", (0..200).map(row));
    desk.write_table("test.csv", "text,label", (200..260).map(row));
    desk
}

#[test]
fn every_method_learns_and_repeats_bit_for_bit() {
    let desk = reviews();
    for method in ["auto", "supervised", "cpc", "ccpc"] {
        let flags = if method == "auto" { "" } else { "--steps 40 --batch 16" };
        for run in ["run", "again"] {
            assert_eq!(desk.json(&format!("{TRAIN} --method {method} {flags} -o {run} --overwrite"))["method"], method);
        }
        assert!(desk.read("run/model.safetensors") == desk.read("again/model.safetensors"), "{method}");
        assert!(number(&desk.json("eval run test.csv")["accuracy"]) > 0.9, "{method}");
    }
}

#[test]
fn each_text_gets_one_row_and_the_same_score_alone_as_among_longer_ones() {
    let desk = reviews();
    let (short, huge) = (review(1, 1), review(0, 40).repeat(8000));
    assert!(huge.len() > 10_000_000);
    desk.write("alone.csv", format!("id,text\n1,{short}"));
    let cells = [&review(2, 300), &short, "", "zzz qqq", "So dull.\nSo slow.", &huge, &short];
    let rows = cells.iter().enumerate().map(|(row, cell)| format!("\n{row},\"{cell}\""));
    desk.write("among.csv", format!("id,text{}", rows.collect::<String>()));
    for flags in ["", "--method cpc --steps 10 --batch 8"] {
        desk.run(&format!("{TRAIN} {flags} -o run --overwrite"));
        let [alone, among] = ["alone", "among"].map(|name| desk.predicted(&format!("run {name}.csv"), "confidence"));
        assert!(among.len() == cells.len() && among.iter().all(|p| (0.5..=1.0).contains(p)), "{among:?}");
        assert!((among[1] - alone[0]).abs() < 1e-6 && (among[6] - alone[0]).abs() < 1e-6, "{alone:?} {among:?}");
    }
}

#[test]
fn folders_of_one_sentence_texts_without_spaces_train() {
    let desk = Desk::new();
    let text = |row: usize| {
        let letters: Vec<_> = ["坏差烂糟闷电影故事", "好棒妙美佳电影故事"][row % 2].chars().collect();
        (0..12).map(|place| letters[(draw(row, place) * 9.0) as usize]).collect::<String>()
    };
    for row in 0..100 {
        let folder = match row {
            0..10 => format!("train/{}", CLASSES[row % 2]),
            10..80 => "train/unsup".into(),
            _ => format!("test/{}", CLASSES[row % 2]),
        };
        desk.write(&format!("{folder}/{row}.txt"), text(row));
    }
    for flags in ["", "--method cpc --steps 40 --batch 16", "--encoder small --steps 10 --batch 8"] {
        let trained = desk.json(&format!("train train {flags} -o run --overwrite"));
        assert!(trained["labeled"] == 10 && trained["unlabeled"] == 70);
        assert!(number(&desk.json("eval run test")["accuracy"]) >= 0.9, "{flags}");
    }
}

#[test]
fn equal_labels_of_each_class_do_not_mislead_on_lopsided_texts() {
    let desk = Desk::new();
    // An odd number is a good review, and one text in ten gets one.
    let number_of = |row: usize| 2 * row + usize::from(row.is_multiple_of(10));
    let row = |number: usize, label| format!("{},{label}", review(number, 2));
    let labeled = |number: usize| row(number, CLASSES[number % 2]);
    desk.write_table("train.csv", "text,label", (0..40).map(labeled).chain((100..400).map(|i| row(number_of(i), ""))));
    desk.write_table("test.csv", "text,label", (500..700).map(number_of).map(labeled));
    assert!(desk.run("train train.csv --text text --target label -o run").1.contains("other shares"));
    assert!(number(&desk.json("eval run test.csv")["accuracy"]) > 0.95);
}

#[test]
fn what_cannot_work_on_texts_is_refused_with_a_remedy() {
    let desk = reviews();
    desk.assert_fails(&format!("{TRAIN} --method fixmatch -o run"), 2, &["fixmatch", "ccpc"]);
    desk.assert_fails(&format!("{TRAIN} --encoder resnet18 -o run"), 2, &["images", "small"]);
    desk.write_table("codes.csv", "text,label", (0..20).map(|row| format!("code{row},{}", CLASSES[row % 2])));
    desk.assert_fails("train codes.csv --text text --target label --method gp -o run", 2, &["no word", "column"]);
}

#[test]
fn the_names_of_files_are_not_learned_as_texts() {
    let desk = Desk::new();
    let name = |i: usize| format!("sounds/{}/{i}.wav", CLASSES[i % 2]);
    (0..20).for_each(|i| desk.write(&name(i), "RIFF"));
    desk.write_table("clips.csv", "path,label", (0..20).map(|i| format!("{},{}", name(i), CLASSES[i % 2])));
    desk.assert_fails("train clips.csv --text path --target label -o run", 2, &["names of files", "--labels"]);
}

#[test]
fn turkish_capitals_and_arabic_vowel_marks_are_the_same_words() {
    let desk = Desk::new();
    let turkish = |word: &str| word.replace('i', "İ").to_uppercase();
    let arabic = |word: &str| String::from_iter(word.chars().flat_map(|letter| [letter, '\u{64e}']));
    type Respell<'a> = &'a dyn Fn(&str) -> String;
    let languages: [(_, Respell); 2] = [
        ([["kırık", "ılık", "sıkıcı"], ["iyi", "ilginç", "nefis"]], &turkish),
        ([["سيء", "ممل", "ضعيف"], ["جيد", "رائع", "جميل"]], &arabic),
    ];
    for (words, respell) in languages {
        let rows = |spell: &dyn Fn(&str) -> String| {
            Vec::from_iter((0..48).map(|i| format!("{},{}", spell(words[i % 2][i / 2 % 3]), CLASSES[i % 2])))
        };
        desk.write_table("plain.csv", "text,label", rows(&|word| word.into()));
        desk.write_table("other.csv", "text,label", rows(respell));
        desk.run("train plain.csv --text text --target label -o run --overwrite");
        let confidences = ["plain", "other"].map(|file| desk.predicted(&format!("run {file}.csv"), "confidence"));
        assert!(desk.json("eval run other.csv")["accuracy"] == 1.0 && confidences[0] == confidences[1]);
    }
}
