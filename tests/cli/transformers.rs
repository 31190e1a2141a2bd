//! `--pretrained` with tiny transformers, and features that a user brings.

use std::path::{Path, PathBuf};

use crate::photos::album;
use crate::{Desk, WGSL, number};

const TRAIN: &str = "train reviews.csv --text text --target label";

pub fn golden(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("kernels-tests/golden").join(name)
}

fn copy_in(desk: &Desk, name: &str) {
    for file in golden(name).read_dir().unwrap().map(Result::unwrap) {
        desk.write(&format!("{name}/{}", file.file_name().display()), std::fs::read(file.path()).unwrap());
    }
}

/// Writes 60 reviews, of which 24 have a class and a number, and 30 more with both.
pub fn reviews(desk: &Desk) {
    let row = |i: usize, is_labeled: bool| {
        let word = ["bad", "fair", "good"][i % 3];
        let labels = if is_labeled { format!("{word},{}", i % 3) } else { ",".into() };
        format!("the card {i} is {word}. it is {word} {word},{labels}\n")
    };
    desk.write("reviews.csv", String::from("text,label,stars\n") + &String::from_iter((0..60).map(|i| row(i, i < 24))));
    desk.write("new.csv", String::from("text,label,stars\n") + &String::from_iter((60..90).map(|i| row(i, true))));
}

fn desk() -> Desk {
    let desk = Desk::new();
    reviews(&desk);
    copy_in(&desk, "tiny_bert");
    desk
}

#[test]
fn a_text_encoder_serves_every_command_and_lives_on_in_the_model() {
    let desk = desk();
    assert_eq!(desk.run(&format!("{TRAIN} -o plain")).1.matches("--pretrained auto").count(), 1);
    let (_, notes) = desk.run(&format!("{TRAIN} --pretrained tiny_bert -o run"));
    assert!(notes.contains("logistic on terms") && !notes.contains("--pretrained auto"), "{notes}");
    desk.run("train reviews.csv --text text --target stars --task regression --pretrained tiny_bert -o stars");
    assert_eq!(desk.json("embed new.csv --pretrained tiny_bert -o features.npy")["width"], 16);
    let picks = |flags: &str| desk.json(&format!("suggest reviews.csv --text text --target label -n 5 {flags}"));
    assert!(picks("--pretrained tiny_bert") != picks(""));

    std::fs::remove_dir_all(desk.path("tiny_bert")).unwrap();
    for device in [WGSL, "--device cpu"] {
        assert_eq!(desk.json(&format!("eval run new.csv {device}"))["accuracy"], 1.0);
    }
    assert!(number(&desk.json("eval stars new.csv")["rmse"]) < 0.5);
    assert_eq!(picks("--model run").as_array().unwrap().len(), 5);
    assert_eq!(desk.json("audit run -n 3").as_array().unwrap().len(), 3);
    desk.run("report run");
    assert!(desk.run("train reviews.csv --from run -o next").1.contains("pretrained encoder"));

    desk.write("odd.csv", format!("text,label\n,good\n{},good\n", "it is good ".repeat(5000)));
    let (rows, notes) = desk.run("predict run odd.csv --cautions");
    assert!(rows.contains("no words") && notes.contains("1 text has over 4032 tokens"), "{rows}{notes}");
}

#[test]
fn a_model_in_8_bits_is_smaller_and_keeps_its_precision() {
    let desk = desk();
    desk.run(&format!("{TRAIN} --pretrained tiny_bert -o full"));
    let (_, notes) = desk.run(&format!("{TRAIN} --pretrained tiny_bert --precision int8 -o small"));
    assert!(!notes.contains("--precision"), "{notes}");
    let size = |run: &str| desk.read(&format!("{run}/model.safetensors")).len();
    assert!(size("small") < size("full"));
    for device in [WGSL, "--device cpu"] {
        assert_eq!(desk.json(&format!("eval small new.csv {device}"))["accuracy"], 1.0);
    }
    assert!(desk.run("train reviews.csv --from small --precision f32 -o next").1.contains("keeps its own"));
    assert!(size("next") < size("full"));

    let features = |flags: &str| {
        desk.run(&format!("embed new.csv --pretrained tiny_bert -o out.npy --overwrite {flags}"));
        desk.read("out.npy")
    };
    assert!(features("") == features("--precision f32") && features("") != features("--precision int8"));
    assert!(desk.run(&format!("{TRAIN} --precision int8 -o plain")).1.contains("only a pretrained transformer"));
    desk.run("suggest reviews.csv --text text --target label -n 3 --pretrained tiny_bert --precision int8");
    desk.assert_fails("embed small new.csv --precision int8 -o other.npy", 2, &["its own encoder"]);
    desk.assert_fails("embed small new.csv --pretrained tiny_bert -o other.npy", 2, &["its own encoder"]);
    desk.assert_fails("suggest reviews.csv --model small --precision int8", 2, &["give that too"]);
}

#[test]
fn a_vision_transformer_learns_at_any_size_that_holds_a_patch() {
    let desk = album(5, 5);
    copy_in(&desk, "tiny_dinov2");
    for (flags, size) in
        [("", "21x21x3"), ("--image-size 30x16", "30x16x3"), ("--method fixmatch --steps 3", "21x21x3")]
    {
        let (_, notes) = desk.run(&format!("train photos --pretrained tiny_dinov2 -o run --overwrite {flags}"));
        assert!(notes.contains(size), "{notes}");
        assert!(number(&desk.json("eval run test")["accuracy"]) >= 0.9 || flags.contains("--steps"));
    }
    desk.assert_fails("train photos --pretrained tiny_dinov2 --image-size 6 -o small", 2, &["7 px", "--image-size"]);
    reviews(&desk);
    desk.assert_fails("embed new.csv --pretrained tiny_dinov2 -o out.npy", 2, &["for images, not for texts"]);
}

#[test]
fn cut_oversized_mismatched_and_foreign_files_get_their_cause() {
    let desk = desk();
    let config =
        |old: &str, new: &str| ("config.json", desk.text("tiny_bert/config.json").replace(old, new).into_bytes());
    let half = |file| {
        let bytes = desk.read(&format!("tiny_bert/{file}"));
        (file, bytes[..bytes.len() / 2].to_vec())
    };
    let cases = [
        (half("model.safetensors"), "is cut"),
        (half("tokenizer.json"), "tokenizer.json is cut"),
        (half("config.json"), "config.json is cut"),
        (("model.safetensors", std::fs::read(golden("tiny_vit/model.safetensors")).unwrap()), "do not belong together"),
        (config("\"num_hidden_layers\": 2", "\"num_hidden_layers\": 1"), "more than the 1 layers"),
        (config("\"num_hidden_layers\": 2", "\"num_hidden_layers\": 99999999999"), "no tensor encoder.layer.2"),
        (config("\"vocab_size\": ", "\"vocab_size\": 99999999"), "word_embeddings"),
        (config("\"vocab_size\": ", "\"vocab_size\": 9, \"old\": "), "its tokenizer has"),
        (config("\"num_attention_heads\": 2", "\"num_attention_heads\": 0"), "0 heads"),
        (config("\"gelu\"", "\"relu\""), "\"relu\""),
        (config("\"bert\"", "\"deberta\""), "\"deberta\"; use --pretrained auto"),
        (("modules.json", br#"[{"type": "sentence_transformers.models.Dense"}]"#.into()), "\"Dense\""),
        (("modules.json", br#"[{"type": "sentence_transformers.models.Pooling", "path": "gone"}]"#.into()), "gone"),
    ];
    let refuses = |words| desk.assert_fails("embed new.csv --pretrained tiny_bert -o out.npy", 2, &[words]);
    for ((file, bytes), words) in cases {
        desk.write(&format!("tiny_bert/{file}"), bytes);
        refuses(words);
        std::fs::remove_dir_all(desk.path("tiny_bert")).unwrap();
        copy_in(&desk, "tiny_bert");
    }
    std::fs::File::create(desk.path("tiny_bert/tokenizer.json")).unwrap().set_len(65 << 20).unwrap();
    refuses("over the limit of 64");
    std::fs::remove_file(desk.path("tiny_bert/tokenizer.json")).unwrap();
    refuses("needs that file");
}

#[test]
fn a_wide_table_of_classes_is_learned_as_embeddings() {
    let desk = Desk::new();
    let cell = |i: usize, column: usize| {
        (usize::from(column % 7 == i % 7) * 8 + scant::Key(1).at(i).at(column).0 as usize % 10).to_string()
    };
    let row = |i: usize| format!("{},c{}\n", Vec::from_iter((0..120).map(|column| cell(i, column))).join(","), i % 7);
    let header = String::from_iter((0..120).map(|column| format!("e{column},"))) + "label\n";
    desk.write("known.csv", header.clone() + &String::from_iter((0..140).map(row)));
    desk.write("new.csv", header + &String::from_iter((140..210).map(row)));
    assert!(desk.run("train known.csv --target label --keep-labels 21 -o run").1.contains("embeddings"));
    assert_eq!(desk.json("eval run new.csv")["accuracy"], 1.0);
    desk.run("train known.csv --from run -o next");
    desk.run("report next");
}

#[test]
fn texts_that_share_no_word_are_learned_by_their_letters() {
    let desk = Desk::new();
    let row = |i: usize| {
        format!("{}{i}{},{}\n", ["ka", "mo", "ri"][i % 3], ["sson", "elli"][i % 2], ["north", "south"][i % 2])
    };
    desk.write("names.csv", String::from("text,label\n") + &String::from_iter((0..30).map(row)));
    desk.write("new.csv", String::from("text,label\n") + &String::from_iter((30..50).map(row)));
    assert!(desk.run("train names.csv --text text --target label -o run").1.contains("no word occurs in two texts"));
    assert_eq!(desk.json("eval run new.csv")["accuracy"], 1.0);
}

#[test]
fn pooling_and_the_window_are_read_where_sentence_transformers_keeps_them() {
    let desk = desk();
    let features = || {
        desk.run("embed new.csv --pretrained tiny_bert -o out.npy --overwrite");
        desk.read("out.npy")
    };
    let plain = features();
    desk.write("tiny_bert/1_Pooling/config.json", r#"{"pooling_mode_max_tokens": true}"#);
    desk.write("tiny_bert/pool/config.json", r#"{"pooling_mode_cls_token": true}"#);
    let modules = |folder: &str| format!(r#"[{{"type": "sentence_transformers.models.Pooling", "path": "{folder}"}}]"#);
    desk.write("tiny_bert/modules.json", modules("1_Pooling"));
    desk.assert_fails("embed new.csv --pretrained tiny_bert -o other.npy", 2, &["max_tokens"]);
    desk.write("tiny_bert/modules.json", modules("pool"));
    let first_token = features();

    desk.write("tiny_bert/tokenizer_config.json", r#"{"model_max_length": 8}"#);
    let short = features();
    desk.write("tiny_bert/tokenizer_config.json", r#"{"model_max_length": 1e30}"#);
    assert!(features() == first_token && first_token != plain && short != first_token);
    desk.write("tiny_bert/sentence_bert_config.json", r#"{"max_seq_length": 8}"#);
    assert!(features() == short);
}
