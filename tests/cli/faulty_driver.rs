//! Faults of real GPUs, which `faulty_driver.c` injects between wgpu and the Vulkan driver.

use std::process::Command;

use crate::memory::{LARGE_BATCH, assert_same_probabilities};
use crate::{Desk, WGSL, assert_fails};

/// A desk with the faulty loader in its folder `loader`.
pub fn desk() -> Desk {
    let desk = Desk::new();
    let real = Command::new("cc").arg("-print-file-name=libvulkan.so.1").output().unwrap().stdout;
    desk.write("loader/loader.c", include_str!("faulty_driver.c"));
    let mut compile = Command::new("cc");
    compile.args(["-shared", "-fPIC", "loader.c", "-ldl", "-o", "libvulkan.so.1"]).current_dir(desk.path("loader"));
    assert!(compile.arg(format!("-DLOADER={:?}", String::from_utf8_lossy(&real).trim())).status().unwrap().success());
    desk
}

fn with_fault(desk: &Desk, line: &str, fault: &str, value: usize) -> assert_cmd::Command {
    let mut command = desk.command(&format!("{line} {WGSL} --quiet"));
    command.env("LD_LIBRARY_PATH", desk.path("loader")).env(fault, value.to_string());
    command
}

const TRAIN: &str = "train diabetes.csv --target progression --keep-labels 40 --method nn --folds 2 --steps 30";

#[test]
fn work_that_never_ran_and_a_device_lost_in_a_wait_end_in_one_line_and_the_run_resumes() {
    let desk = desk();
    with_fault(&desk, &format!("{TRAIN} -o sound"), "SKIPPED_SUBMISSION", 0).assert().success();
    for (fault, cause) in [("SKIPPED_SUBMISSION", "ended some of its work early"), ("LOST_AT_WAIT", "was lost")] {
        for count in [1, 2, 3, 50] {
            let run = format!("{fault}-{count}");
            let train = format!("{TRAIN} --checkpoint-every 10 -o {run}");
            assert_fails(with_fault(&desk, &train, fault, count), 1, &[cause]);
            assert!(!desk.path(&format!("{run}/model.safetensors")).exists());
            // A run that failed before its first checkpoint has nothing to resume.
            desk.run(&format!("{} {WGSL}", if count < 50 { train } else { format!("resume {run}") }));
            assert!(desk.read(&format!("{run}/model.safetensors")) == desk.read("sound/model.safetensors"), "{run}");
        }
    }
}

#[test]
fn a_device_that_runs_out_of_memory_trains_in_smaller_pieces_or_says_so() {
    let desk = desk();
    desk.run(&format!("{LARGE_BATCH} -o roomy"));
    let cramped = with_fault(&desk, &format!("{LARGE_BATCH} -o cramped"), "MEMORY_MIB", 48).assert().success();
    let warnings = String::from_utf8_lossy(&cramped.get_output().stderr).into_owned();
    assert!(warnings.contains("smaller pieces"), "{warnings}");
    assert_same_probabilities(&desk, "cramped", "roomy");

    // The device does not even open, and the words are wgpu's.
    assert_fails(with_fault(&desk, "predict roomy images.gz", "MEMORY_MIB", 1), 1, &["Not enough memory", "--device"]);
}

#[test]
fn the_report_of_a_device_that_fails_its_selftest_still_names_it_and_each_failure() {
    let (desk, adapter) = (desk(), scant::gpu::devices().remove(0));
    let output = with_fault(&desk, "selftest bilinear --report -", "LOST_AT_WAIT", 1).assert().code(1);
    let report = String::from_utf8_lossy(&output.get_output().stdout).into_owned();
    assert!(report.starts_with("### ") && report.contains(&adapter.name) && report.contains(&adapter.driver));
    assert!(report.contains("0 passed, 1 failed"), "{report}");
    for start in ["bilinear/", "| `matmul/"] {
        assert!(report.lines().any(|line| line.starts_with(start) && line.contains("was lost")), "{report}");
    }
}
