//! Each failure gives one line with its cause and remedy, the right status, and no half-written model.

use crate::{Desk, assert_fails};

const TRAIN: &str = "train diabetes.csv --target progression --keep-labels 20 --method nn --steps 2 -o run";

#[test]
fn bad_input_is_status_2_and_writes_nothing() {
    let desk = Desk::new();
    desk.write("cut.gz", &desk.read("images.gz")[..5000]);
    desk.write("blank.csv", "x,y\n0.5,\n2.5,\n1.5,\n");
    for (line, words) in [
        ("train absent.csv --target y", &["absent.csv"][..]),
        ("train cut.gz --labels labels", &["cut.gz"]),
        ("train diabetes.csv --target progresion", &["progresion", "progression"]),
        ("train diabetes.csv", &["--target"]),
        ("train blank.csv --target y", &["label"]),
        ("train diabetes.csv --target progression --method cpc", &["cpc", "ssdkl"]),
        ("train images.gz --labels labels --method dkl", &["dkl", "cpc"]),
        ("train images.gz --labels labels --method cpc --grid 1", &["--grid 2"]),
        ("train images.gz --labels labels --method cpc --grid 9", &["8 x 8", "--grid"]),
        ("train diabetes.csv --target progression --lr -1", &["--lr"]),
        ("train diabetes.csv --target progression --steps 0", &["--steps"]),
        ("train diabetes.csv --target progression --device nothing", &["nothing", "--device"]),
    ] {
        desk.assert_fails(&format!("{line} -o run"), 2, words);
        assert!(!desk.path("run").exists(), "{line}");
    }
    desk.assert_fails("eval absent diabetes.csv", 2, &["absent", "scant train"]);
    desk.assert_fails("bench nothing", 2, &["nothing", "cholesky"]);
    desk.assert_fails("train diabetes.csv --target progression -o labels/run", 2, &["labels is a file"]);
}

#[test]
#[cfg(target_os = "linux")]
fn without_a_driver_a_named_adapter_is_status_1_and_the_default_is_the_cpu() {
    let desk = Desk::new();
    let without_driver = |line: &str| {
        let mut command = desk.command(line);
        command.env("VK_DRIVER_FILES", "absent.json").env("VK_ICD_FILENAMES", "absent.json").env_remove("SCANT_DEVICE");
        command
    };
    let named = without_driver(&format!("{TRAIN} --quiet --device llvmpipe"));
    assert_fails(named, 1, &["no Vulkan", "mesa-vulkan-drivers", "--device cpu"]);
    assert!(!desk.path("run").exists());
    assert!(without_driver("devices").assert().success().get_output().stdout.starts_with(b"0  cpu  (default)"));
    without_driver(TRAIN).assert().success();
}

#[test]
fn a_diverging_run_names_its_step_and_keeps_the_old_model() {
    let desk = Desk::new();
    desk.run(TRAIN);
    let model = desk.read("run/model.safetensors");
    desk.assert_fails(TRAIN, 2, &["--overwrite"]);
    for data in [
        "diabetes.csv --target progression --method nn",
        "diabetes.csv --target progression --method ssdkl",
        "images.gz --labels labels --method cpc --batch 4",
    ] {
        let line = format!("train {data} --keep-labels 20 --lr 1e6 --steps 30 -o run --overwrite");
        desk.assert_fails(&line, 1, &["diverged at step", "--lr"]);
        assert!(desk.read("run/model.safetensors") == model);
    }
    assert_eq!(desk.path("run").read_dir().unwrap().count(), 5);
    assert!(!desk.path("run/checkpoint.safetensors").exists());
}

#[test]
fn predict_never_replaces_its_input_or_leaves_half_a_file() {
    let desk = Desk::new();
    desk.run(TRAIN);
    let data = desk.read("diabetes.csv");
    desk.assert_fails("predict run diabetes.csv -o diabetes.csv", 2, &["is an input", "another name"]);
    let rows = &data[data.iter().position(|&byte| byte == b'\n').unwrap() + 1..];
    desk.write("long.csv", [&data, &rows.repeat(30)[..], b"old,1,20,90,150,90,40,4,4,80,100\n"].concat());
    desk.write("out.csv", "kept");
    desk.assert_fails("predict run long.csv -o out.csv", 2, &["old"]);
    assert!(desk.read("diabetes.csv") == data && desk.read("out.csv") == b"kept");
}

#[test]
#[cfg(unix)]
fn a_closed_pipe_is_no_failure() {
    let desk = Desk::new();
    desk.run(TRAIN);
    let mut predicting = desk.spawn("predict run diabetes.csv --quiet");
    drop(predicting.stdout.take());
    let output = predicting.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[test]
#[cfg(not(feature = "mpi"))]
fn a_build_without_mpi_refuses_to_be_one_of_several_ranks() {
    let desk = Desk::new();
    let mut command = desk.command(TRAIN);
    command.env("OMPI_COMM_WORLD_SIZE", "2");
    assert_fails(command, 2, &["--features mpi"]);
    assert!(!desk.path("run").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn a_folder_that_cannot_be_written_and_a_full_device_are_status_1() {
    let desk = Desk::new();
    desk.run(TRAIN);
    // Not even root can write there.
    desk.assert_fails(&TRAIN.replace("-o run", "-o /sys/run"), 1, &["cannot write /sys/run", "permissions"]);
    desk.assert_fails("predict run diabetes.csv -o /sys/out.csv", 1, &["cannot write /sys/out.csv"]);
    let full = std::fs::File::create("/dev/full").unwrap();
    let output = desk.plain_command("predict run diabetes.csv --quiet").stdout(full).output().unwrap();
    assert!(output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains("free space"));
}
