//! Folders of sounds, through every command.

use std::f64::consts::TAU;
use std::path::Path;

use hound::{SampleFormat, WavSpec, WavWriter};
use serde_json::{Value, json};

use crate::http::Server;
use crate::transformers::golden;
use crate::{Desk, WGSL, draw, number};

pub const CALLS: [&str; 3] = ["rise", "fall", "flat"];
const RATE: u32 = 8000;

/// Call `i`: a noisy tone of some 0.4 s whose pitch does what `CALLS[i % 3]` says.
pub fn call(i: usize) -> Vec<f64> {
    let len = 2800 + (800.0 * draw(i, 0)) as usize;
    let [low, high] = [500.0 + 200.0 * draw(i, 1), 1400.0 + 200.0 * draw(i, 2)];
    let [from, to] = [[low, high], [high, low], [low + 400.0; 2]][i % 3];
    let turns = |at: f64| (from + (to - from) * at / len as f64 / 2.0) * at / f64::from(RATE);
    let noise = 0.02 * draw(i, 3).powi(3);
    (0..len).map(|at| 0.4 * (TAU * turns(at as f64)).sin() + noise * (draw(i, 9 + at) - 0.5)).collect()
}

pub fn wav(samples: &[f64]) -> Vec<u8> {
    let format = WavSpec { channels: 1, sample_rate: RATE, bits_per_sample: 16, sample_format: SampleFormat::Int };
    let mut file = std::io::Cursor::new(Vec::new());
    let mut writer = WavWriter::new(&mut file, format).unwrap();
    samples.iter().for_each(|sample| writer.write_sample((32767.0 * sample) as i16).unwrap());
    writer.finalize().unwrap();
    file.into_inner()
}

/// `calls` has 15 labeled and 21 unlabeled sounds, and `test` 12 more with labels.
fn desk() -> Desk {
    let desk = Desk::new();
    for i in 0..48 {
        let folder = match i {
            0..15 => format!("calls/{}", CALLS[i % 3]),
            15..36 => "calls/unlabeled".into(),
            _ => format!("test/{}", CALLS[i % 3]),
        };
        desk.write(&format!("{folder}/{i:02}.wav"), wav(&call(i)));
    }
    desk
}

fn clip(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/clips").join(name)).unwrap()
}

fn rows(desk: &Desk, line: &str) -> Vec<Value> {
    desk.json(line).as_array().unwrap().clone()
}

#[test]
fn a_model_of_sounds_serves_every_command() {
    let desk = desk();
    assert!(desk.run("check calls").0.contains("15 labeled and 21 unlabeled sounds"));
    std::fs::rename(desk.path("calls/rise/00.wav"), desk.path("calls/fall/00.wav")).unwrap();
    desk.run("train calls -o run");
    assert_eq!(rows(&desk, "audit run -n 1")[0]["id"], "fall/00.wav");
    std::fs::rename(desk.path("calls/fall/00.wav"), desk.path("calls/rise/00.wav")).unwrap();
    desk.run("train calls -o run --overwrite");
    for device in [WGSL, "--device cpu"] {
        assert_eq!(desk.json(&format!("eval run test {device}"))["accuracy"], 1.0);
    }
    for model in ["", "--model run"] {
        let picks = rows(&desk, &format!("suggest calls -n 4 {model}"));
        assert!(picks.len() == 4 && picks.iter().all(|pick| pick["id"].as_str().unwrap().starts_with("unlabeled/")));
    }
    assert!(number(&desk.json("embed run test -o features.npy")["width"]) >= 8.0);
    desk.run("report run --test test");
    assert!(desk.text("run/report.html").contains("data:image/"));
    desk.run("predict run test --sort-into sorted");
    assert_eq!(desk.path("sorted/rise").read_dir().unwrap().count(), 4);

    let server = Server::start(&desk, "serve run");
    assert_eq!(server.send("POST /predict", &[], &clip("rise.mp3")).ok()["predictions"][0]["prediction"], "rise");
    server.send("POST /predict", &[], b"no sound").assert_refused(415, &["WAV"]);

    desk.write("noise.wav", wav(&Vec::from_iter((0..3000).map(|at| draw(99, at) - 0.5))));
    assert_eq!(rows(&desk, "predict run noise.wav")[0]["status"], "unfamiliar");
}

#[test]
fn one_clip_gets_one_prediction_in_every_format_at_any_rate_and_in_stereo() {
    let desk = desk();
    desk.run("train calls -o run");
    for name in ["rise.wav", "rise.flac", "rise.aiff", "rise.ogg", "rise.mp3", "rise-stereo.flac"] {
        desk.write(&format!("formats/{}", name.to_uppercase()), clip(name));
    }
    let silence = vec![0.0; 4000];
    desk.write("formats/padded.wav", wav(&[&silence[..], &call(0), &silence].concat()));
    let predictions = rows(&desk, "predict run formats");
    assert!(predictions.len() == 7 && predictions.iter().all(|row| row["prediction"] == "rise"), "{predictions:?}");
    let confidences = desk.predicted("run formats", "confidence");
    assert!(confidences.iter().all(|it| (it - confidences[0]).abs() < 0.03), "{confidences:?}");
}

#[test]
fn a_cut_silent_or_foreign_file_is_named_and_skipped() {
    let desk = desk();
    let half = |bytes: Vec<u8>| bytes[..bytes.len() * 2 / 3].to_vec();
    let flawed = [
        ("cut.wav", half(wav(&call(0)))),
        ("cut.flac", half(clip("rise.flac"))),
        ("silent.wav", wav(&[0.0; 3000])),
        ("empty.mp3", Vec::new()),
        ("words.ogg", b"only words".into()),
    ];
    flawed.iter().for_each(|(name, bytes)| desk.write(&format!("calls/rise/{name}"), bytes));
    let (_, notes) = desk.run("train calls -o run");
    assert!(notes.contains("15 labeled and 21 unlabeled") && flawed.iter().all(|it| notes.contains(it.0)), "{notes}");
    let blank = rows(&desk, "predict run calls/rise").into_iter().filter(|row| row["prediction"].is_null());
    assert_eq!(blank.count(), flawed.len());
}

#[test]
fn a_sound_of_over_two_hours_is_refused_by_its_header() {
    let desk = desk();
    let bytes = 2 * RATE * 3 * 3600;
    let mut header = wav(&[]);
    header[4..8].copy_from_slice(&(bytes + 36).to_le_bytes());
    header[40..44].copy_from_slice(&bytes.to_le_bytes());
    desk.write("calls/unlabeled/night.wav", header);
    let file = std::fs::File::options().write(true).open(desk.path("calls/unlabeled/night.wav")).unwrap();
    file.set_len(u64::from(bytes) + 44).unwrap();
    desk.assert_fails("train calls -o run", 2, &["2 hours", "night.wav"]);
}

#[test]
fn a_long_recording_is_heard_in_windows() {
    let desk = desk();
    desk.run("train calls -o run");
    for (class, name) in CALLS.iter().enumerate() {
        desk.write(&format!("long/{name}/all.wav"), wav(&call(class).repeat(40)));
    }
    assert_eq!(rows(&desk, "predict run long/flat")[0]["prediction"], "flat");
    assert_eq!(desk.json("eval run long")["n"], 3);
}

#[test]
fn the_papers_methods_learn_sounds() {
    let desk = desk();
    for method in ["supervised", "cpc", "ccpc"] {
        desk.run(&format!("train calls --method {method} --steps 80 -o {method}"));
        assert!(number(&desk.json(&format!("eval {method} test"))["accuracy"]) > 0.9, "{method}");
    }
    desk.run(&format!("train calls --method cpc --steps 2 -o on-wgsl {WGSL}"));
    desk.assert_fails("train calls --method fixmatch -o other", 2, &["fixmatch", "sounds"]);

    for i in 0..60 {
        desk.write(&format!("{}/{i}.wav", if i < 45 { "tones" } else { "new" }), wav(&call(3 * i + 2)));
    }
    let pitch = |i: usize| format!("{i}.wav,{}", 900.0 + 200.0 * draw(3 * i + 2, 1));
    desk.write_table("pitches.csv", "file,label", (0..25).map(pitch));
    desk.write_table("new.csv", "file,label", (45..60).map(pitch));
    for method in ["auto", "ssdkl --steps 60"] {
        desk.run(&format!("train tones --labels pitches.csv --method {method} -o pitch --overwrite"));
        // The pitches have a standard deviation of 58.
        assert!(number(&desk.json("eval pitch new --labels new.csv")["rmse"]) < 30.0, "{method}");
    }
}

#[test]
fn whisper_joins_the_views_and_lives_on_in_the_model() {
    let desk = desk();
    for file in ["config.json", "model.safetensors"] {
        desk.write(&format!("whisper/{file}"), std::fs::read(golden("tiny_whisper").join(file)).unwrap());
    }
    assert!(desk.run("train calls --pretrained whisper -o run").1.contains("pretrained encoder"));
    assert_eq!(desk.json("embed test --pretrained whisper -o features.npy")["width"], 16);
    desk.assert_fails("embed images.gz --pretrained whisper -o other.npy", 2, &["for sounds, not for images"]);
    std::fs::remove_dir_all(desk.path("whisper")).unwrap();
    assert_eq!(desk.json("eval run test")["accuracy"], 1.0);
}

#[test]
fn copies_and_the_clips_of_one_recording_share_a_fold() {
    let desk = Desk::new();
    // A recording's class is arbitrary, so only a leak between folds could tell it.
    for (recording, part) in (0..16).flat_map(|recording| (0..4).map(move |part| (recording, part))) {
        let hum = |at: usize| (TAU * (300 + 170 * recording) as f64 * at as f64 / f64::from(RATE)).sin();
        let samples = Vec::from_iter((0..2400).map(|at| 0.3 * hum(at) + 0.2 * (draw(4 * recording + part, at) - 0.5)));
        let class = ["in", "out"][recording % 2];
        desk.write(&format!("clips/{class}/site{recording}_{part}.wav"), wav(&samples));
        desk.write(&format!("copies/{class}/{:x}.wav", scant::Key(1).at(recording).at(part).0), {
            wav(&Vec::from_iter((0..2400).map(|at| (draw(recording, at) - 0.5) / (1 + part) as f64)))
        });
    }
    for folder in ["clips", "copies"] {
        let held_out = &desk.json(&format!("train {folder} -o run --overwrite"))["held_out"];
        assert!(number(&held_out["score"]) < 0.8, "{folder}: {held_out}");
    }
}

#[test]
fn the_page_gets_a_picture_and_a_playable_file_of_each_sound() {
    let desk = desk();
    let page = Server::start(&desk, "label calls --no-open");
    let item = &page.post("/api/next?tab=a", &json!({})).ok()["next"];
    let sound = page.get(&format!("/sound?example={}", item["example"]));
    assert!(sound.status == 200 && sound.head.contains("audio/wav"), "{item} {}", sound.head);
    let i = item["id"].as_str().unwrap().trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap();
    assert_eq!(hound::WavReader::new(&sound.body[..]).unwrap().len() as usize, call(i).len());
}
