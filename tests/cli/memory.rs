//! `--memory`.

use crate::Desk;

/// In one piece, a step of this takes over 48 MiB.
pub const LARGE_BATCH: &str = "train images.gz --labels labels --keep-labels 30 --method mean-teacher --encoder small --batch 4000 \
     --steps 2 --folds 2";

/// Pieces change the order of sums, and nothing else.
pub fn assert_same_probabilities(desk: &Desk, run: &str, other: &str) {
    let [got, expected] = [run, other].map(|run| desk.predicted(&format!("{run} images.gz"), "confidence"));
    assert!(got.len() > 1000 && got.len() == expected.len());
    for (got, expected) in got.iter().zip(expected) {
        assert!((got - expected).abs() < 1e-3, "{got} is not {expected}");
    }
}

#[test]
fn a_run_stays_within_its_memory_and_learns_the_same() {
    let desk = Desk::new();
    desk.run(&format!("{LARGE_BATCH} -o roomy"));
    let (_, notes) = desk.run(&format!("{LARGE_BATCH} -o cramped --memory 24M"));
    assert!(!notes.contains("out of memory"), "the plan should fit at once: {notes}");
    assert_same_probabilities(&desk, "cramped", "roomy");

    let peak = |flags: &str| {
        let profile = desk.json(&format!("{} {flags}", LARGE_BATCH.replace("train", "profile")));
        profile["peak_bytes"].as_u64().unwrap()
    };
    assert!(peak("--memory 24M") <= 24 << 20 && peak("") > 48 << 20);
}

#[test]
fn what_cannot_be_cut_to_fit_is_refused_with_the_limit() {
    let desk = Desk::new();
    desk.write_table("long.csv", "x,y", (0..2000).map(|i| format!("{i},{}", crate::draw(i, 0))));
    let mut command = desk.command("train long.csv --target y --method gp --steps 1 --folds 2 -o run --memory 16M");
    let output = command.assert().code(1).get_output().stderr.clone();
    let last = String::from_utf8(output).unwrap().lines().last().unwrap().to_owned();
    assert!(last.starts_with("error: ") && last.contains("--memory") && last.contains("16777216"), "{last}");
}

#[test]
fn sizes_are_read_in_any_usual_spelling_and_kept_for_resuming() {
    let desk = Desk::new();
    for (size, bytes) in
        [("512m", 512u64 << 20), (".5G", 1 << 29), ("1.5G", 3 << 29), ("4GB", 4 << 30), ("2GiB", 2 << 30)]
    {
        let table = "diabetes.csv --target progression --keep-labels 20 --method gp --steps 1";
        desk.run(&format!("train {table} -o run --overwrite --memory {size}"));
        assert!(desk.text("run/config.json").contains(&format!("\"memory\": {bytes}")), "{size}");
    }
    for size in ["4", "15M", "G", "4X", "-1G", "nanG", "4GG"] {
        let output = desk.command(&format!("devices --memory={size}")).assert().code(2).get_output().stderr.clone();
        assert!(String::from_utf8(output).unwrap().contains("like 512M or 4G"), "{size}");
    }
}
