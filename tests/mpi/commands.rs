//! The binary under `mpirun`.

use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::{asset, mpirun};

const TRAIN: &str = "train images --labels labels --keep-labels 30 --batch 8 --method mean-teacher";
const PATIENCE: Duration = Duration::from_secs(30);

struct Cluster(tempfile::TempDir);

impl Cluster {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (name, short) in
            [("digits-images.idx.gz", "images"), ("digits-labels.idx", "labels"), ("diabetes.csv", "table")]
        {
            std::fs::copy(asset(name), folder.path().join(short)).unwrap();
        }
        for name in ["images.idx", "labels.idx"] {
            std::fs::copy(asset(&format!("../tests/stored/1/{name}")), folder.path().join(format!("few-{name}")))
                .unwrap();
        }
        Self(folder)
    }

    /// Each rank leaves its process id in `pid.RANK`. The shell expands `$RANK` in the line.
    fn start(&self, ranks: usize, line: &str) -> Child {
        let script = format!("RANK=$OMPI_COMM_WORLD_RANK; echo $$ > pid.$RANK; exec \"$0\" {line}");
        let mut command = mpirun(ranks, self.0.path());
        command.args(["sh", "-c", &script, env!("CARGO_BIN_EXE_scant")]).stdin(Stdio::null());
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    fn json(&self, ranks: usize, line: &str) -> Value {
        let output = self.start(ranks, &format!("{line} --json")).wait_with_output().unwrap();
        assert!(output.status.success(), "{}", messages(&output));
        assert!(messages(&output).matches("running on").count() <= 1);
        serde_json::from_slice(&output.stdout).unwrap()
    }

    fn read(&self, name: impl AsRef<Path>) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap_or_default()
    }

    /// Signals rank 1 once the checkpoint holds weights, and waits for the job to end.
    fn signal(&self, mut job: Child, signal: &str) -> Output {
        while !String::from_utf8_lossy(&self.read("run/checkpoint.safetensors")).contains("weights.") {
            assert!(job.try_wait().unwrap().is_none(), "the run ended too soon");
            std::thread::sleep(Duration::from_millis(5));
        }
        let pid = String::from_utf8(self.read("pid.1")).unwrap();
        assert!(Command::new("sh").args(["-c", &format!("kill -{signal} {pid}")]).status().unwrap().success());
        let since = Instant::now();
        while job.try_wait().unwrap().is_none() {
            assert!(since.elapsed() < PATIENCE, "the other ranks went on");
            std::thread::sleep(Duration::from_millis(50));
        }
        job.wait_with_output().unwrap()
    }
}

fn messages(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into()
}

#[test]
fn killing_or_interrupting_one_rank_ends_the_job_and_resume_gives_the_same_bits() {
    let (cluster, line) = (Cluster::new(), format!("{TRAIN} --steps 200 --folds 3 --checkpoint-every 7"));
    assert!(cluster.json(2, &format!("{line} -o alone"))["traffic"]["bytes_per_step"].as_u64() > Some(100_000));
    for signal in ["KILL", "INT"] {
        let output = cluster.signal(cluster.start(2, &format!("{line} -o run --overwrite")), signal);
        assert!(!output.status.success() && cluster.read("run/model.safetensors").is_empty());
        assert!(
            signal == "KILL" || (output.status.code() == Some(130) && messages(&output).contains("scant resume run"))
        );
        cluster.json(2, "resume run");
        for file in ["model.safetensors", "metrics.jsonl", "held_out.jsonl"] {
            assert!(
                cluster.read(format!("run/{file}")) == cluster.read(format!("alone/{file}")),
                "{file} after {signal}"
            );
        }
        assert_eq!(cluster.json(2, "resume run")["method"], "mean-teacher");
        std::fs::remove_dir_all(cluster.0.path().join("run")).unwrap();
    }
}

#[test]
fn three_ranks_agree_on_the_time_and_every_kind_of_recipe_with_a_network_runs() {
    let cluster = Cluster::new();
    for line in [
        &format!("{TRAIN} --time 1s"),
        "train few-images.idx --labels few-labels.idx --keep-labels 20 --encoder small --steps 3 --batch 8",
        "train table --target progression --keep-labels 20 --method nn --steps 12",
        "train table --target progression --keep-labels 20 --method nn --steps 12 --device 0",
    ] {
        assert!(cluster.json(3, &format!("{line} -o run --overwrite"))["model"].is_string());
    }
}

#[test]
fn an_error_on_any_rank_ends_all_with_its_message() {
    let cluster = Cluster::new();
    std::fs::copy(asset("digits-labels.idx"), cluster.0.path().join("labels0")).unwrap();
    for (line, words) in [
        ("train images --labels labels$RANK --method cpc -o run", "error: rank 1: labels1"),
        (&format!("{TRAIN} --seed $RANK -o run --overwrite"), "error: rank 1: its data or options differ"),
        ("train table --target progression -o run --overwrite", "cannot be split"),
        ("train images --labels labels --keep-labels 20 -o run --overwrite", "cannot be split"),
        ("devices", "only train and resume"),
    ] {
        let output = cluster.start(2, line).wait_with_output().unwrap();
        let messages = messages(&output);
        assert!(output.status.code() == Some(2) && messages.contains(words), "{line}: {messages}");
        assert_eq!(messages.matches("error: ").count(), 1, "{messages}");
    }
}

#[test]
fn ranks_on_unlike_devices_are_named_once_and_ranks_on_like_ones_are_not() {
    let cluster = Cluster::new();
    let warnings = |device: &str| {
        let line = format!("train table --target progression --keep-labels 20 --method nn --steps 2 {device}");
        let output = cluster.start(3, &format!("{line} -o run --overwrite")).wait_with_output().unwrap();
        Vec::from_iter(messages(&output).lines().filter(|line| line.contains("unlike devices")).map(String::from))
    };
    let unlike = warnings("--device $(test $RANK = 2 && echo 0 || echo cpu)");
    assert!(
        matches!(&unlike[..], [one] if one.contains("rank 0 has the CPU") && one.contains("rank 2 has")),
        "{unlike:?}"
    );
    assert_eq!(warnings("--device cpu"), [""; 0]);
}
