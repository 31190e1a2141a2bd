//! Choosing a device, and moving between the two back ends.

use serde_json::Value;

use crate::texts::reviews;
use crate::{Desk, WGSL, number};

const TABLE: &str = "diabetes.csv --target progression --keep-labels 20 --folds 2";
const IMAGES: &str = "few/images --labels few/labels --keep-labels 30";
const TEXTS: &str = "reviews.csv --text text --target label --keep-labels 20";

fn desk() -> Desk {
    let desk = reviews();
    let mut images = Vec::new();
    std::io::copy(&mut flate2::read::GzDecoder::new(&desk.read("images.gz")[..]), &mut images).unwrap();
    for (name, mut idx, len) in [("few/images", images, 16 + 100 * 64), ("few/labels", desk.read("labels"), 8 + 100)] {
        idx[4..8].copy_from_slice(&100u32.to_be_bytes());
        desk.write(name, &idx[..len]);
    }
    desk
}

/// Trains on `device`, and predicts on both back ends.
fn assert_predicts_on_both(desk: &Desk, data: &str, flags: &str, device: &str) {
    let trained = desk.json(&format!("train {data} {flags} --steps 2 -o run --overwrite {device}"));
    assert_eq!(trained["model"].as_str().map(|path| desk.path(path).exists()), Some(true));
    let file = data.split(' ').next().unwrap();
    let [wgsl, native] = [WGSL, "--device cpu"].map(|device| desk.json(&format!("predict run {file} {device}")));
    let numbers = |rows: &Value| {
        let cells = rows.as_array().unwrap().iter().flat_map(|row| row.as_object().unwrap());
        // A near tie may fall either way; the probabilities show that it is one.
        let is_class = |name: &str| name == "prediction" && data != TABLE;
        Vec::from_iter(cells.filter(|(name, cell)| cell.is_number() && !is_class(name)).map(|(_, cell)| number(cell)))
    };
    let (wgsl, native) = (numbers(&wgsl), numbers(&native));
    assert!(wgsl.len() >= 100 && wgsl.len() == native.len());
    for (a, b) in wgsl.iter().zip(native) {
        assert!((a - b).abs() <= 1e-3 * (1.0 + b.abs()), "{data} {flags}: {a} is not {b}");
    }
}

#[test]
fn every_method_for_tables_trains_in_wgsl_and_predicts_on_both_back_ends() {
    let desk = desk();
    for method in ["auto", "gp", "nn", "nn-gp", "dkl", "ssdkl"] {
        assert_predicts_on_both(&desk, TABLE, &format!("--method {method}"), WGSL);
    }
}

#[test]
fn every_method_for_images_trains_in_wgsl_and_predicts_on_both_back_ends() {
    let desk = desk();
    assert_predicts_on_both(&desk, IMAGES, "--folds 2", WGSL);
    for method in ["supervised", "cpc", "ccpc", "mean-teacher", "fixmatch", "cpc+fixmatch", "bsvm"] {
        assert_predicts_on_both(&desk, IMAGES, &format!("--method {method} --batch 4"), WGSL);
    }
}

#[test]
fn texts_train_in_wgsl_and_predict_on_both_back_ends() {
    let desk = desk();
    for flags in ["--folds 2", "--method cpc --batch 4"] {
        assert_predicts_on_both(&desk, TEXTS, flags, WGSL);
    }
}

#[test]
fn a_native_model_predicts_in_wgsl_and_has_the_same_bits_on_any_number_of_threads() {
    let desk = desk();
    for (data, flags) in [(TABLE, "--method auto"), (IMAGES, "--method cpc --batch 32"), (TEXTS, "--method auto")] {
        assert_predicts_on_both(&desk, data, flags, "--threads 1");
        desk.run(&format!("train {data} {flags} --steps 2 -o shared --overwrite --threads 3"));
        assert!(desk.read("shared/model.safetensors") == desk.read("run/model.safetensors"), "{data}");
    }
}

#[test]
fn the_native_back_end_is_listed_last_and_is_the_default_without_a_real_gpu() {
    let desk = Desk::new();
    let listed = desk.json("devices");
    let (native, adapters) = listed.as_array().unwrap().split_last().unwrap();
    assert!(native["backend"] == "native" && native["index"] == adapters.len());
    assert_eq!(adapters.len(), scant::gpu::devices().len() - 1);
    let has_gpu = adapters.iter().any(|adapter| adapter["software"] == false);
    assert_eq!(native["default"], !has_gpu);

    let runs_natively = |flags: &str| {
        let mut command = desk.command(&format!("selftest bilinear {flags}"));
        let notes = command.env_remove("SCANT_DEVICE").assert().success().get_output().stderr.clone();
        String::from_utf8(notes).unwrap().contains("the CPU (native")
    };
    assert_eq!(runs_natively(""), !has_gpu);
    for name in ["CPU", "cpu:portable", &adapters.len().to_string()] {
        assert!(runs_natively(&format!("--device {name}")), "{name}");
    }
    assert!(!runs_natively(WGSL));
    desk.assert_fails("selftest --device cpu:mmx", 2, &["mmx", "cpu:portable"]);
    desk.command("selftest --threads 0").assert().code(2);
}

#[test]
fn the_environment_variables_of_wgpu_choose_the_back_end_and_the_adapter() {
    let (desk, adapter) = (Desk::new(), scant::gpu::devices().remove(0));
    let listed = |backends: &str| {
        let output = desk.command("devices --json").env("WGPU_BACKEND", backends).output().unwrap().stdout;
        let devices: Vec<Value> = serde_json::from_slice(&output).unwrap();
        devices.iter().any(|device| device["backend"] == adapter.backend)
    };
    assert!(listed(adapter.backend) && !listed("gl"));

    let notes = |command: &mut assert_cmd::Command| {
        let output = command.env("WGPU_ADAPTER_NAME", &adapter.name).assert().success();
        String::from_utf8_lossy(&output.get_output().stderr).into_owned()
    };
    assert!(notes(desk.command("selftest mean/").env_remove("SCANT_DEVICE")).contains(&adapter.name));
    assert!(notes(&mut desk.command("selftest mean/")).contains("the CPU (native"), "SCANT_DEVICE comes first");
}

#[cfg(target_os = "linux")]
#[test]
fn the_native_back_end_opens_no_vulkan_loader() {
    let loads_vulkan = |device: &str| {
        let mut command = Desk::new().command(&format!("selftest bilinear {device}"));
        let log = command.current_dir(".").env("SCANT_CACHE", "").env("LD_DEBUG", "files").output().unwrap().stderr;
        String::from_utf8_lossy(&log).contains("libvulkan")
    };
    assert!(loads_vulkan(WGSL) && !loads_vulkan("--device cpu"));
}

/// A second driver shows what only happens to work on the first.
#[cfg(target_os = "linux")]
#[test]
fn the_selftest_passes_on_swiftshader() {
    let mut command = assert_cmd::Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/with_swiftshader.sh"));
    command.args([env!("CARGO_BIN_EXE_scant"), "selftest", "--device", "swiftshader"]).env("SCANT_CACHE", "");
    command.assert().success().stdout(format!("{} passed, 0 failed\n", scant::cases::checks().len()));
}
