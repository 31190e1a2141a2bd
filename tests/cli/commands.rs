//! The commands that need no data.

use crate::{Desk, WGSL, number};

#[test]
fn devices_lists_the_best_adapter_first_and_its_name_selects_it() {
    let desk = Desk::new();
    let name = desk.json("devices")[0]["name"].as_str().unwrap().to_owned();
    assert!(desk.run("devices").0.starts_with(&format!("0  {name}")));
    let word = name.split_whitespace().next().unwrap().to_uppercase();
    assert!(desk.run(&format!("selftest mean/ --device {word}")).1.contains(&name));
}

#[test]
fn a_machine_without_a_desktop_gets_no_message_about_it() {
    let desk = Desk::new();
    desk.command("devices").env_remove("XDG_RUNTIME_DIR").env_remove("WAYLAND_DISPLAY").assert().success().stderr("");
}

#[test]
fn selftest_reports_each_case() {
    let desk = Desk::new();
    assert_eq!(
        desk.run(&format!("selftest bilinear --other-tiles --quiet {WGSL}")),
        ("1 passed, 0 failed\n".into(), String::new())
    );
    let cases = desk.json("selftest gru-step");
    assert!(cases.as_array().unwrap().len() > 3 && cases.as_array().unwrap().iter().all(|case| case["passed"] == true));
}

#[test]
fn selftest_writes_a_report_with_the_device_and_timings() {
    let (desk, adapter) = (Desk::new(), scant::gpu::devices().pop().unwrap());
    assert_eq!(desk.json("selftest bilinear --report report.md").as_array().unwrap().len(), 1);
    let report = desk.text("report.md");
    for part in [env!("CARGO_PKG_VERSION"), &adapter.name, &adapter.driver, "1 passed, 0 failed"] {
        assert!(report.contains(part), "{report} lacks {part}");
    }
    let times = report.lines().filter_map(|line| line.split('|').nth(2)?.trim().parse::<f64>().ok());
    assert_eq!(times.filter(|&ms| ms > 0.0).count(), 3, "{report}");
    desk.assert_fails("selftest --report - --json", 2, &["--report a file"]);
}

#[test]
fn bench_sweeps_the_tiles_of_an_adapter() {
    let desk = Desk::new();
    let rows = desk.json(&format!("bench bilinear --tiles {WGSL}"));
    let rows = rows.as_array().unwrap();
    let mut tiles = Vec::from_iter(rows.iter().map(|row| row["tile"].as_str().unwrap()));
    tiles.dedup();
    assert!(tiles.len() == rows.len() && tiles.len() >= 4 && tiles[0] == "tuned", "{tiles:?}");
    assert!(rows.iter().all(|row| row["name"] == rows[0]["name"] && number(&row["error"]) < 1e-4));
    desk.assert_fails("bench --tiles --device cpu", 2, &["no tiles", "--device"]);
}

#[test]
fn bench_gives_checked_figures_under_the_documented_names() {
    let desk = Desk::new();
    let row = desk.json("bench bilinear")[0].clone();
    assert_eq!(Vec::from_iter(row.as_object().unwrap().keys()), ["name", "ms", "spread", "gflops", "gbps", "error"]);
    assert!(number(&row["error"]) < 1e-4);
    for name in ["matmul/512x512x512", "conv2d-train/16x16x16x64-3x3x64", "cholesky/1024", scant::cases::BASELINE] {
        assert!(scant::cases::benchmarks().iter().any(|case| case.name() == name), "{name}");
    }
}

#[test]
fn each_run_of_the_demo_beats_a_constant_prediction_on_examples_that_it_never_saw() {
    let results = Desk::new().json("demo --steps 40");
    // The best constant has an R² of 0 on the table, and gets about a tenth of the digits right.
    for (result, metric, least) in [(&results[0], "r2", 0.15), (&results[1], "accuracy", 0.6)] {
        for side in ["without_unlabeled", "with_unlabeled", "default"] {
            let scores = &result[side]["held_out"];
            assert!(number(&scores[metric]) > least && scores["n_seen"] == 0, "{side}: {scores}");
        }
    }
}
