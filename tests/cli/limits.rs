//! Past each limit of `docs/limits.md` comes a refusal that names it, under a cap on memory and processor time.
#![cfg(target_os = "linux")]

use std::io::Write;

use assert_cmd::Command;
use flate2::write::GzEncoder;

use crate::{Desk, assert_fails, draw};

/// `scant LINE`, in 1 GiB of data and so many seconds.
fn capped(desk: &Desk, seconds: u32, line: &str) -> Command {
    let mut command = Command::new("sh");
    let script = format!("ulimit -d 1048576 && ulimit -t {seconds} && exec \"$0\" {line} --quiet");
    command.args(["-c", &script, env!("CARGO_BIN_EXE_scant")]).current_dir(desk.path(".")).env("SCANT_CACHE", "");
    command.envs([("RAYON_NUM_THREADS", "2"), ("SCANT_DEVICE", "cpu")]);
    command
}

/// Gzip members can be repeated, which makes a huge file at no cost.
fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn idx(shape: &[u32]) -> Vec<u8> {
    [0, 0, 8, shape.len() as u8].into_iter().chain(shape.iter().flat_map(|size| size.to_be_bytes())).collect()
}

fn npy(shape: &str) -> Vec<u8> {
    let header = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}");
    [&b"\x93NUMPY\x01\x00\x76\x00"[..], format!("{header:117}\n").as_bytes()].concat()
}

/// A workbook whose index says that a part unpacks to 3 GiB.
fn swollen_workbook() -> Vec<u8> {
    let mut book = rust_xlsxwriter::Workbook::new();
    book.add_worksheet().write(0, 0, "y").unwrap();
    let mut bytes = book.save_to_buffer().unwrap();
    let entry = bytes.windows(4).position(|window| window == b"PK\x01\x02").unwrap();
    bytes[entry + 24..][..4].copy_from_slice(&(3u32 << 30).to_le_bytes());
    bytes
}

#[test]
fn files_past_a_limit_are_refused() {
    let desk = Desk::new();
    let (long, table) = ("a".repeat(17 << 20), "--target y");
    let columns: String = (0..100_001).map(|column| format!("c{column},")).collect();
    let classes: String = (0..10_001).map(|class| format!("{},c{class}\n", draw(class, 0))).collect();
    let wide_row = gzip(format!("{}1\n", ",".repeat(4 << 20)).as_bytes());
    for (bytes, flags, limit) in [
        (format!("{columns}y\n").into_bytes(), table, "100000"),
        ([gzip(b"x,y\n"), wide_row.repeat(100)].concat(), table, "this row has 4194305"),
        (npy("(2, 100001)"), "", "100000"),
        (npy("(1000000, 501)"), "", "500000000 cells"),
        (format!("x,y\n{classes}").into(), table, "10000"),
        (format!("x,y\n{long},1\n").into(), "--target y --text x", "16 MiB"),
        (format!("{{\"x\": \"{long}\", \"y\": 1}}\n").into(), table, "16 MiB"),
        (idx(&[1, 4097, 4096]), "", "16777216 pixels"),
        (idx(&[u32::MAX, 4096, 4096]), "", "holds 0"),
        (swollen_workbook(), table, "2 GiB"),
    ] {
        desk.write("data", bytes);
        assert_fails(capped(&desk, 20, &format!("check data {flags}")), 2, &[limit]);
    }
}

#[test]
fn a_gzip_bomb_is_refused() {
    let desk = Desk::new();
    desk.write("bomb.gz", gzip(&vec![b'a'; 16 << 20]).repeat(2000));
    assert_fails(capped(&desk, 120, "check bomb.gz --target y"), 2, &["16 GiB"]);
}

#[test]
fn pictures_and_texts_past_a_limit_are_named_and_skipped() {
    let desk = Desk::new();
    let mut bitmap = std::io::Cursor::new(Vec::new());
    image::RgbImage::new(4, 4).write_to(&mut bitmap, image::ImageFormat::Bmp).unwrap();
    let mut bitmap = bitmap.into_inner();
    desk.write("photos/small.bmp", &bitmap);
    bitmap[18..26].copy_from_slice(&[20_000u32.to_le_bytes(); 2].concat());
    desk.write("photos/huge.bmp", bitmap);
    desk.write("texts/small.txt", "A few words.");
    desk.write("texts/huge.txt", "a ".repeat(9 << 20));
    for folder in ["photos", "texts"] {
        let output = capped(&desk, 20, &format!("check {folder} --json")).assert().success().get_output().clone();
        let skipped = serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["unreadable"].to_string();
        assert!(skipped.contains("huge") && skipped.contains("limit") && !skipped.contains("small"), "{skipped}");
    }
}
