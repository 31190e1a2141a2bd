//! `scant profile`, and the flags and files that only concern speed.

use serde_json::Value;

use crate::{Desk, WGSL, number};

const IMAGES: &str = "images.gz --labels labels --keep-labels 50 --method cpc --encoder small --batch 4";

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

#[test]
fn the_table_accounts_for_the_whole_step_and_the_trace_holds_each_call() {
    [WGSL, "--device cpu"].into_iter().for_each(assert_accounts_for_the_step);
}

fn assert_accounts_for_the_step(device: &str) {
    let desk = Desk::new();
    let profile = desk.json(&format!("profile {IMAGES} --steps 3 --trace trace.json {device}"));
    let [stage] = list(&profile["stages"]) else { panic!("{profile}") };
    assert!(stage["stage"] == "cpc" && stage["steps"] == 3 && number(&profile["peak_bytes"]) > 0.0);
    assert_eq!(
        Vec::from_iter(list(&stage["phases"]).iter().map(|row| &row["phase"])),
        ["forward", "backward", "optimiser"]
    );
    let sum = |key: &str| list(&stage["kernels"]).iter().map(|row| number(&row[key])).sum::<f64>();
    assert!(((sum("ms") + number(&stage["idle_ms"])) / number(&stage["ms"]) - 1.0).abs() < 0.01);

    // 4 images of 9 patches of 4 x 4 pixels, under 16 filters of 9 weights.
    let first = list(&stage["kernels"]).iter().find(|row| row["shape"] == "576x16x9").unwrap();
    assert!(first["phase"] == "forward" && first["calls"] == 1.0, "{first}");
    assert!((1e6 * number(&first["gflops"]) * number(&first["ms"]) - 2.0 * 576.0 * 16.0 * 9.0).abs() < 1.0);
    let shares = ["gflops", "gbps"].map(|rate| number(&first[rate]) / number(&profile["peak"][rate]));
    assert!((number(&first["of_peak"]) - shares[0].max(shares[1])).abs() < 1e-9);

    let trace: Value = serde_json::from_slice(&desk.read("trace.json")).unwrap();
    let slices =
        |track: u32| list(&trace["traceEvents"]).iter().filter(move |it| it["ph"] == "X" && it["tid"] == track);
    assert_eq!(slices(1).count() as f64, (3.0 * sum("calls")).round());
    assert_eq!(slices(2).filter(|slice| slice["name"] == "backward").count(), 3);
    for track in 1..=3 {
        let mut pairs = slices(track).zip(slices(track).skip(1));
        assert!(pairs.all(|(one, next)| number(&one["ts"]) + number(&one["dur"]) <= number(&next["ts"]) + 1e-3));
    }
}

#[test]
fn a_trace_never_replaces_an_input() {
    let desk = Desk::new();
    let labels = desk.read("labels");
    desk.assert_fails(&format!("profile {IMAGES} --trace labels"), 2, &["labels is an input"]);
    assert_eq!(desk.read("labels"), labels);
}

#[test]
fn each_stage_of_a_recipe_is_profiled_and_one_without_steps_as_a_whole() {
    let desk = Desk::new();
    let table = desk.run("profile diabetes.csv --target progression --keep-labels 30 --method nn-gp --steps 2").0;
    for words in ["\nnn: ", "\nnn-gp: ", "BACKWARD", "idle gaps", "while profiled", "Peak device memory"] {
        assert!(table.contains(words), "{table} lacks {words}");
    }
    desk.write_table("texts.csv", "text,label", (0..20).map(|row| format!("word{} common,c{}", row % 2, row % 2)));
    let (table, notes) = desk.run("profile texts.csv --text text --target label");
    assert!(table.contains("auto takes no training steps") && !notes.contains("no effect"), "{table}{notes}");
}

#[test]
fn a_damaged_missing_or_unwritable_cache_changes_no_bit() {
    let desk = Desk::new();
    let model = || {
        desk.run(&format!("train {IMAGES} --steps 2 -o run --overwrite {WGSL}"));
        desk.read("run/model.safetensors")
    };
    desk.run(&format!("bench matmul/288x64 {WGSL}"));
    let first = model();
    let folder = desk.path("cache").read_dir().unwrap().next().unwrap().unwrap().path();
    assert!(String::from_utf8_lossy(&std::fs::read(folder.join("tiles")).unwrap()).contains("gemm/matmul"));
    folder.read_dir().unwrap().for_each(|file| std::fs::write(file.unwrap().path(), "damaged").unwrap());
    assert!(model() == first);
    std::fs::remove_dir_all(desk.path("cache")).unwrap();
    desk.write("cache", "a file in the folder's place");
    assert!(model() == first);
}

#[test]
fn f16_trains_where_the_adapter_has_it_and_is_refused_with_a_remedy_elsewhere() {
    let (desk, line) = (Desk::new(), format!("train {IMAGES} --steps 2 --precision f16 -o run"));
    desk.assert_fails(&line, 2, &["--precision f16", "cooperative matrices", "--device"]);
    let line = format!("{line} {WGSL}");
    if scant::gpu::devices()[0].f16_fragment.is_some() {
        assert_eq!(desk.json(&line)["method"], "cpc");
    } else {
        desk.assert_fails(&line, 2, &["--precision f16", "cooperative matrices", "--device"]);
    }
}
