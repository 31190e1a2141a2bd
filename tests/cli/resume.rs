//! Kills, Ctrl-C, failed writes and two writers.
#![cfg(unix)]

use std::io::{BufRead, BufReader};
use std::process::{Child, Command};
use std::time::Duration;

use crate::texts::reviews;
use crate::{Desk, draw};

const CHECKPOINT: &str = "run/checkpoint.safetensors";
const TABLE: &str = "train diabetes.csv --target progression --keep-labels 20 --method nn";

/// Waits until the checkpoint has changed this many times, or the run has ended.
fn wait_for_saves(desk: &Desk, child: &mut Child, saves: usize) {
    let contents = || std::fs::read(desk.path(CHECKPOINT)).ok();
    for _ in 0..saves {
        let before = contents();
        while contents() == before && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

fn assert_same_runs(desk: &Desk) {
    for file in ["model.safetensors", "metrics.jsonl", "held_out.jsonl"] {
        assert!(desk.read(&format!("run/{file}")) == desk.read(&format!("alone/{file}")), "{file}");
    }
    assert_eq!(desk.path("run").read_dir().unwrap().count(), 5);
}

/// Kills the run, and then its first two resumptions, each a drawn while after a drawn number of saves.
fn survives_kills(desk: &Desk, line: &str) {
    desk.run(&format!("{line} -o alone"));
    for round in 0..3 {
        let mut child =
            desk.spawn(&if round == 0 { format!("{line} --checkpoint-every 3 -o run") } else { "resume run".into() });
        wait_for_saves(desk, &mut child, 2 + (2.0 * draw(round, line.len())) as usize);
        std::thread::sleep(Duration::from_secs_f64(0.01 * draw(round, 1)));
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(round > 0 || desk.path(CHECKPOINT).exists(), "the first kill came too late");
    }
    desk.run("resume run");
    assert_same_runs(desk);
}

#[test]
fn a_killed_table_run_gives_the_same_bits() {
    survives_kills(&Desk::new(), "train diabetes.csv --target progression --keep-labels 20 --steps 21");
}

#[test]
fn a_killed_image_run_gives_the_same_bits() {
    survives_kills(&Desk::new(), "train images.gz --labels labels --keep-labels 30 --method cpc --batch 8 --steps 40");
}

#[test]
fn a_killed_text_run_gives_the_same_bits() {
    survives_kills(
        &reviews(),
        "train reviews.csv --text text --target label --keep-labels 20 --encoder small --steps 20 --batch 8",
    );
}

#[test]
fn ctrl_c_saves_a_second_writer_is_refused_and_changed_data_is_noticed() {
    let desk = Desk::new();
    let line = format!("{TABLE} --steps 600 --no-flip --quiet");
    desk.run(&format!("{line} -o alone"));
    let mut training = desk.spawn(&format!("{line} -o run"));
    let mut messages = BufReader::new(training.stderr.take().unwrap()).lines();
    let signal = |name| Command::new("sh").args(["-c", &format!("kill -{name} {}", training.id())]).status().unwrap();
    let (stop, go) = (|| signal("STOP"), || [signal("INT"), signal("CONT")]);
    // This warning comes from inside the training.
    assert!(messages.next().unwrap().unwrap().contains("--no-flip"));
    stop();
    desk.assert_fails(&format!("{TABLE} -o run --overwrite"), 2, &["another process"]);
    desk.assert_fails("resume run", 2, &["another process"]);
    go();
    assert_eq!(training.wait().unwrap().code(), Some(130));
    assert!(messages.next().unwrap().unwrap().contains("scant resume run"));
    desk.assert_fails(&format!("{TABLE} -o run"), 2, &["unfinished", "scant resume run"]);

    let (data, checkpoint) = (desk.text("diabetes.csv"), desk.read(CHECKPOINT));
    desk.write("diabetes.csv", data.trim_end().rsplit_once('\n').unwrap().0);
    desk.assert_fails("resume run", 2, &["data", "changed"]);
    desk.write("diabetes.csv", data);
    desk.write(CHECKPOINT, &checkpoint[..checkpoint.len() - 1]);
    desk.assert_fails("resume run", 2, &["checkpoint", "cut"]);
    desk.write(CHECKPOINT, checkpoint);

    desk.command("resume .").current_dir(desk.path("run")).assert().success();
    assert_same_runs(&desk);
    assert!(desk.run("resume run").0.contains("finished"));
    desk.assert_fails("resume nowhere", 2, &["no checkpoint"]);
}

#[test]
fn a_checkpoint_that_cannot_be_written_ends_the_run_and_leaves_the_last_one_whole() {
    let desk = Desk::new();
    desk.run(&format!("{TABLE} --steps 200 -o alone"));
    let mut training = desk.spawn(&format!("{TABLE} --steps 200 --checkpoint-every 1 -o run"));
    wait_for_saves(&desk, &mut training, 3);
    std::fs::rename(desk.path("run"), desk.path("away")).unwrap();
    let output = training.wait_with_output().unwrap();
    assert!(output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains("cannot write"));
    std::fs::rename(desk.path("away"), desk.path("run")).unwrap();
    desk.run("resume run");
    assert_same_runs(&desk);
}

#[test]
fn a_diverging_run_keeps_its_last_good_checkpoint() {
    let desk = Desk::new();
    let line =
        "train diabetes.csv --target progression --keep-labels 20 --steps 12 --lr 1e6 --checkpoint-every 1 -o run";
    desk.assert_fails(line, 1, &["diverged at step 1"]);
    let bytes = desk.read(CHECKPOINT);
    let tensors = safetensors::SafeTensors::deserialize(&bytes).unwrap().tensors();
    let weights = Vec::from_iter(tensors.iter().filter(|(name, _)| name.contains(":weights.")));
    assert!(!weights.is_empty() && !desk.path("run/model.safetensors").exists());
    for (name, view) in weights {
        assert!(bytemuck::pod_collect_to_vec::<_, f32>(view.data()).iter().all(|value| value.abs() < 1e4), "{name}");
    }
}

#[test]
fn a_run_finds_its_files_and_their_ids_from_another_folder() {
    use std::os::unix::ffi::OsStrExt;

    let desk = Desk::new();
    let mood = |number: usize| ["fine", "dull"][number % 2];
    (0..12).for_each(|number| desk.write(&format!("more/{number}.txt"), format!("So {} and w{number}", mood(number))));
    // The first label is wrong, so the report shows its text.
    desk.write_table("labels.csv", "id,label", (0..12).map(|n| format!("more/{n}.txt,{}", mood(n.max(1)))));
    // Settings with a name that is not Unicode cannot be stored as JSON, and are parsed from the arguments instead.
    let names: &[&[u8]] = if cfg!(target_os = "linux") { &[b"notes", b"r\xe9sultats"] } else { &[b"notes"] };
    for name in names.iter().map(|name| std::ffi::OsStr::from_bytes(name)) {
        std::fs::create_dir(desk.path(".").join(name)).unwrap();
        std::fs::write(desk.path(".").join(name).join("one.txt"), "So fine").unwrap();
        let flags = "--unlabeled more --labels labels.csv -qo run --overwrite --threads 1";
        desk.command("--json train").arg(name).args(flags.split(' ')).assert().success();
        let config: serde_json::Value = serde_json::from_slice(&desk.read("run/config.json")).unwrap();
        assert_eq!(config["invocation"]["settings"].is_null(), name.to_str().is_none());

        desk.command("report . -q").current_dir(desk.path("run")).assert().success().stderr("");
        let page = desk.text("run/report.html");
        assert!(page.contains("So fine and w0"), "{name:?}");
        desk.command("report . -o ../labels.csv").current_dir(desk.path("run")).assert().code(2);
    }
}
