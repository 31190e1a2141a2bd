//! Which device a job gets where none is named. A software driver poses as a GPU, through `faulty_driver.c`.

use serde_json::Value;

use crate::Desk;
use crate::faulty_driver::desk;

const NETWORK: &str =
    "train images.gz --labels labels --keep-labels 20 --method supervised --steps 2 --batch 4 --folds 1 --overwrite";
const PASSED_OVER: &str = "is passed over";

struct Outcome {
    output: String,
    notes: String,
    has_loaded_driver: bool,
    pipelines: usize,
}

fn command(desk: &Desk, line: &str, faults: &[(&str, usize)]) -> assert_cmd::Command {
    desk.write("loader.log", "");
    let mut command = desk.command(line);
    command
        .env_remove("SCANT_DEVICE")
        .env("LD_LIBRARY_PATH", desk.path("loader"))
        .env("LOADER_LOG", desk.path("loader.log"));
    command.env("POSES_AS_GPU", "1").envs(faults.iter().map(|(fault, value)| (fault, value.to_string())));
    command
}

fn run(desk: &Desk, line: &str, faults: &[(&str, usize)]) -> Outcome {
    let done = command(desk, line, faults).assert().success().get_output().clone();
    let [output, notes] = [done.stdout, done.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let log = desk.text("loader.log");
    Outcome { output, notes, has_loaded_driver: log.contains('L'), pipelines: log.matches('P').count() }
}

fn back_end(desk: &Desk) -> Value {
    serde_json::from_slice::<Value>(&desk.read("run/config.json")).unwrap()["adapter"]["backend"].take()
}

fn listed(desk: &Desk) -> Value {
    serde_json::from_str::<Value>(&run(desk, "devices --json", &[]).output).unwrap()[0].take()
}

#[test]
fn a_gpu_that_is_wrong_or_cannot_compile_or_open_leads_to_the_right_model_and_one_note() {
    let desk = desk();
    desk.run(&format!("{NETWORK} -o native"));
    for (fault, cause, is_lasting) in [
        (("WRONG_PRODUCTS", 1), "is off by", true),
        (("FAILED_PIPELINE", 2), "device", true),
        (("FAILED_OPENING", 1), "cannot open", false),
    ] {
        drop(std::fs::remove_dir_all(desk.path("cache")));
        // The second time, the verdict is known, and nothing is compiled.
        for is_first in [true, false] {
            let Outcome { notes, pipelines, .. } = run(&desk, &format!("{NETWORK} -o run"), &[fault]);
            assert!(
                notes.matches(PASSED_OVER).count() == 1 && notes.contains(cause) && !notes.contains("error: "),
                "{notes}"
            );
            assert!(
                desk.read("run/model.safetensors") == desk.read("native/model.safetensors")
                    && back_end(&desk) == "native"
            );
            assert!(is_first || pipelines == 0, "{fault:?}");
        }
        let adapter = listed(&desk);
        assert_eq!(
            [adapter["check"]["failure"].is_string(), adapter["default"] == false],
            [is_lasting; 2],
            "{adapter}"
        );
        assert_eq!(run(&desk, "devices", &[]).output.contains("check: failed"), is_lasting);
    }
    // A named device is never replaced.
    crate::assert_fails(
        command(&desk, &format!("{NETWORK} -o run --device 0 --quiet"), &[("FAILED_OPENING", 1)]),
        1,
        &["cannot open"],
    );
}

#[test]
fn a_sound_gpu_is_checked_once_and_gets_a_network_and_is_not_loaded_for_small_jobs() {
    let desk = desk();
    for line in [
        "train diabetes.csv --target progression --keep-labels 100 --steps 5 -o table",
        "predict table diabetes.csv",
        "eval table diabetes.csv",
        "suggest diabetes.csv --target progression --keep-labels 100 -n 2",
    ] {
        let Outcome { notes, has_loaded_driver, .. } = run(&desk, line, &[]);
        assert!(!has_loaded_driver && notes.matches("running on the CPU").count() == 1, "{line}: {notes}");
    }
    assert_eq!(listed(&desk)["check"]["passed"], serde_json::json!([]));

    let network = &format!("{NETWORK} -o run");
    let [first, second, named] = [network, network, &format!("{network} --device 0")].map(|line| run(&desk, line, &[]));
    assert!(!first.notes.contains(PASSED_OVER) && !second.notes.contains("the CPU"), "{}", first.notes);
    assert!(first.pipelines > second.pipelines && second.pipelines == named.pipelines && back_end(&desk) == "vulkan");
    assert_eq!(listed(&desk)["check"]["passed"], serde_json::json!(["products", "images"]));
    assert!(!run(&desk, "predict run images.gz", &[]).has_loaded_driver);

    // A shader that the check does not cover fails in the middle of training.
    let late = run(&desk, network, &[("FAILED_PIPELINE", named.pipelines - 2)]);
    assert!(late.notes.matches(PASSED_OVER).count() == 1 && back_end(&desk) == "native", "{}", late.notes);
}
