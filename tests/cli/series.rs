//! Series in long tables, folders and arrays.

use std::f64::consts::TAU;

use crate::http::Server;
use crate::{Desk, WGSL, draw, number};

const MOVES: [&str; 3] = ["walk", "run", "rest"];
const LONG: &str = "--series trial --target move";

fn len(i: usize) -> usize {
    40 + i * 7 % 21
}

/// The two channels of recording `i` at a step. Its class sets the pace, and `draw(i, 1)` the height.
fn channels(i: usize, step: usize) -> [f64; 2] {
    let angle = TAU * ([2.0, 6.0, 0.3][i % 3] * step as f64 / len(i) as f64 + draw(i, 0));
    let round = |value: f64| (value * 256.0).round() / 256.0;
    [round((1.0 + 2.0 * draw(i, 1)) * angle.sin() + 0.2 * draw(i, 2 + step)), round(50.0 + angle.cos())]
}

/// The first 15 recordings and those from 45 on have a label.
fn label(i: usize) -> &'static str {
    if (15..45).contains(&i) { "" } else { MOVES[i % 3] }
}

fn long_rows(recordings: std::ops::Range<usize>) -> Vec<String> {
    let row = |i: usize, step: usize| {
        let [x, y] = channels(i, step);
        format!("t{i:02},{step},{x},{y},{}", label(i))
    };
    recordings.flat_map(|i| (0..len(i)).map(move |step| row(i, step))).collect()
}

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write_table("trials.csv", "trial,step,x,y,move", long_rows(0..45));
    desk.write_table("test.csv", "trial,step,x,y,move", long_rows(45..60));
    desk
}

/// An array of recordings, channels and steps, padded with NaN.
fn npy(recordings: std::ops::Range<usize>) -> Vec<u8> {
    let header = format!("{{'descr': '<f8', 'fortran_order': False, 'shape': ({}, 2, 60), }}", recordings.len());
    let value = |i, channel: usize, step| if step < len(i) { channels(i, step)[channel] } else { f64::NAN };
    let values = recordings.flat_map(|i| (0..120).flat_map(move |at| value(i, at / 60, at % 60).to_le_bytes()));
    b"\x93NUMPY\x01\x00\x76\x00".iter().copied().chain(format!("{header:117}\n").into_bytes()).chain(values).collect()
}

#[test]
fn a_model_of_series_serves_every_command() {
    let desk = desk();
    assert!(desk.run(&format!("check trials.csv {LONG}")).0.matches(" channel").count() == 2);
    assert!(desk.run(&format!("train trials.csv {LONG} -o run")).1.contains("15 labeled and 30 unlabeled"));
    for device in [WGSL, "--device cpu"] {
        assert_eq!(desk.json(&format!("eval run test.csv {device}"))["accuracy"], 1.0);
    }
    assert_eq!(desk.json("predict run test.csv")[1]["id"], "t46");
    assert_eq!(desk.json("audit run -n 2").as_array().unwrap().len(), 2);
    desk.run("suggest trials.csv --model run -n 3 -o next.csv");
    crate::suggest::fill_in(&desk, "next.csv", |id| MOVES[id[1..].parse::<usize>().unwrap() % 3].into());
    assert_eq!(desk.json("train trials.csv --from run --labels next.csv -o next")["held_out"]["n"], 18);
    desk.run("embed run test.csv -o features.npy");
    desk.run("report run --test test.csv");

    let body = format!("trial,step,x,y,move\n{}\n", long_rows(46..47).join("\n"));
    let reply = Server::start(&desk, "serve run").send("POST /predict", &[], body.as_bytes()).ok();
    assert_eq!(reply["predictions"][0]["prediction"], "run");
}

#[test]
fn a_long_table_in_any_order_a_folder_and_an_array_give_the_same_predictions() {
    let desk = desk();
    desk.run(&format!("train trials.csv {LONG} -o run"));
    let expected = desk.predicted("run test.csv", "confidence");

    let mut by_step = long_rows(45..60);
    by_step
        .sort_by_key(|row| std::cmp::Reverse(row.split(',').nth(1).unwrap().parse::<usize>().unwrap().wrapping_sub(1)));
    let european = by_step.iter().map(|row| row.replace(',', ";").replace('.', ","));
    desk.write_table("by-step.csv", "Exported trials\n\nTrial;Step;X;Y;Move", european);
    for i in 45..60 {
        let row = |step| format!("{1},{0},{2}", channels(i, step)[0], channels(i, step)[1], step as f64 / 50.0);
        desk.write_table(&format!("files/{i}.csv"), "y,x,step", (0..len(i)).map(row));
    }
    desk.write("test.npy", npy(45..60));
    for data in ["by-step.csv", "files", "test.npy"] {
        assert_eq!(desk.predicted(&format!("run {data}"), "confidence"), expected, "{data}");
    }
}

#[test]
fn a_folder_of_tables_and_an_array_are_learned() {
    let desk = desk();
    for i in 0..45 {
        let row = |step| format!("2024-05-01 10:00:{step:02},{},{}", channels(i, step)[0], channels(i, step)[1]);
        let folder = if label(i).is_empty() { "unlabeled" } else { label(i) };
        desk.write_table(&format!("files/{folder}/{i}.csv"), "when,x,y", (0..len(i)).map(row));
    }
    desk.write("files/walk/notes.csv", "remark\nthe strap was loose\n");
    let (_, notes) = desk.run("train files -o of-files");
    assert!(notes.contains("15 labeled and 30 unlabeled") && notes.contains("notes.csv"), "{notes}");
    desk.write_table("labeled.csv", "trial,step,x,y,label", long_rows(45..60));
    assert_eq!(desk.json("eval of-files labeled.csv --series trial")["accuracy"], 1.0);

    desk.write("trials.npy", npy(0..45));
    desk.write("test.npy", npy(45..60));
    let height = |i: usize| 1.0 + 2.0 * draw(i, 1);
    desk.write_table("heights.csv", "id,label", (0..30).map(|i| format!("{},{}", i + 1, height(i))));
    desk.run("train trials.npy --labels heights.csv -o heights");
    let predictions = desk.predicted("heights test.npy", "prediction").into_iter().zip(45..);
    // At rest, less than a third of a swing is seen, which does not show its height. The heights' variance is a third.
    let squares = predictions.filter(|&(_, i)| label(i) != "rest").map(|(it, i)| (it - height(i)).powi(2));
    assert!(squares.sum::<f64>() / 10.0 < 0.05);
}

#[test]
fn gaps_and_uneven_steps_change_no_class() {
    let desk = desk();
    desk.run(&format!("train trials.csv {LONG} -o run"));
    let damage = |(at, row): (usize, String)| {
        let mut cells = Vec::from_iter(row.split(','));
        cells[2] = if draw(at, 1) < 0.1 { "NA" } else { cells[2] };
        (draw(at, 0) > 0.2).then(|| cells.join(","))
    };
    desk.write_table("gaps.csv", "trial,step,x,y,move", long_rows(45..60).into_iter().enumerate().filter_map(damage));
    assert_eq!(desk.json("eval run gaps.csv")["accuracy"], 1.0);
}

#[test]
fn cpc_learns_series() {
    let desk = desk();
    desk.run(&format!("train trials.csv {LONG} --method cpc --steps 150 -o run"));
    assert!(number(&desk.json("eval run test.csv")["accuracy"]) > 0.9);
}

#[test]
fn an_ambiguous_table_gets_its_cause() {
    let desk = desk();
    let fails = |text: &str, words: &[&str]| {
        desk.write("odd.csv", text);
        desk.assert_fails(&format!("train odd.csv {LONG} -o run"), 2, words);
    };
    fails("trial,step,x,move\na,1,0.5,walk\na,2,0.1,run\nb,1,3,run\nb,2,1,run\n", &["\"a\"", "walk", "run"]);
    fails("trial,step,x,move\na,1,5,walk\na,2,1,\na,1,3,\na,2,2,\nb,1,3,run\nb,2,1,\n", &["\"a\"", "twice"]);
    fails(
        "trial,step,axis,v,move\na,1,x,5,walk\na,1,y,1,\na,2,x,3,\na,2,y,2,\nb,1,x,1,run\n",
        &["\"axis\"", "a column"],
    );
    fails("trial,x,move\na,1,walk\nb,2,run\nc,4,run\n", &["one row", "--series"]);
    desk.assert_fails("train trials.csv --series trail --target move -o run", 2, &["trail", "trial"]);
}

#[test]
fn a_clock_and_a_subjects_number_are_no_channels() {
    let desk = Desk::new();
    // The channel is noise, and the classes were recorded one after another, by a subject each.
    let row = |at: usize| {
        let (i, uptime) = (at / 30, 20.0 * at as f64 + 6.0 * draw(at, 0));
        format!("{},{},{uptime},{},{}", i / 12, i % 12, draw(at, 1), MOVES[i / 12])
    };
    desk.write_table("noise.csv", "subject,trial,uptime,x,move", (0..36 * 30).map(row));
    let flags = "noise.csv --series subject,trial --target move";
    let (report, _) = desk.run(&format!("check {flags}"));
    assert!(report.contains("36 labeled") && report.contains("like a clock"), "{report}");
    assert!(number(&desk.json(&format!("train {flags} -o run"))["held_out"]["score"]) < 0.7);
}

#[test]
fn shuffled_rows_midnight_another_rate_and_text_files_change_no_prediction() {
    let desk = Desk::new();
    // `fine` rows make a step, and lie on the straight lines between the steps.
    let write = |name: String, i: usize, fine: usize, start: usize, is_shuffled: bool| {
        let row = |at: usize| {
            let [before, after] = [0, 1].map(|next| channels(i, at / fine + next)[0]);
            let second = (start + at * 60 / fine) % 86_400;
            let value = before + (after - before) * (at % fine) as f64 / fine as f64;
            format!("{:02}:{:02}:{:02}\t{value}", second / 3600, second / 60 % 60, second % 60)
        };
        let mut rows = Vec::from_iter(0..=(len(i) - 1) * fine);
        rows.sort_by_key(|&at| if is_shuffled { scant::Key(0).at(at).0 } else { 0 });
        desk.write_table(&name, "Elapsed (h:m:s)\tx", rows.into_iter().map(row));
    };
    (0..18).for_each(|i| write(format!("logs/{}/{}.txt", MOVES[i % 3], char::from(b'a' + i as u8)), i, 1, 0, false));
    for (name, fine, start, is_shuffled) in
        [("a", 1, 0, false), ("b", 1, 0, true), ("c", 1, 85_500, false), ("d", 5, 0, false)]
    {
        write(format!("new/{name}.txt"), 19, fine, start, is_shuffled);
    }
    assert!(desk.run("train logs -o run").1.contains("series of 1 channel"));
    let confidences = desk.predicted("run new", "confidence");
    assert!(
        confidences.len() == 4 && confidences.iter().all(|it| (it - confidences[0]).abs() < 1e-6),
        "{confidences:?}"
    );
}

#[test]
fn another_unit_and_a_blank_channel_get_a_caution() {
    let desk = desk();
    desk.run(&format!("train trials.csv {LONG} -o run"));
    let row = |at: usize| {
        let [x, y] = channels(46, at % 40);
        [format!("usual,{at},{x},{y}"), format!("milli,{at},{},{y}", 1000.0 * x), format!("blank,{at},{x},")][at / 40]
            .clone()
    };
    desk.write_table("odd.csv", "trial,step,x,y", (0..120).map(row));
    let (rows, _) = desk.run("predict run odd.csv --cautions");
    let rows = Vec::from_iter(rows.lines().skip(1));
    assert!(!rows[0].contains("channel") && rows[1].contains("far from") && rows[2].contains("is blank"), "{rows:?}");
}
