//! The binary, end to end. Commands run on the native back end, unless they name an adapter with [`WGSL`].

mod as_saved;
mod as_written;
mod audit;
mod browser;
mod cautions;
mod check;
mod class_names;
mod commands;
mod compare;
#[cfg(target_os = "linux")]
mod default_device;
mod devices;
mod estimate;
mod explain;
mod failures;
#[cfg(target_os = "linux")]
mod faulty_driver;
mod fingerprints;
mod guarded_files;
mod guide;
mod hard_tables;
mod honest_scores;
mod http;
mod hub;
mod images;
mod label;
mod label_file;
mod limits;
mod memory;
mod mixed;
mod moving_rows;
mod new_examples;
mod numbers;
mod odd_targets;
mod optimise;
mod outputs;
mod photos;
mod pretrained;
mod profile;
mod report;
mod report_claims;
mod resume;
mod series;
mod serve;
mod sorting;
mod sounds;
mod spaces;
mod spectra;
mod stored;
mod suggest;
mod table_faults;
mod tables;
mod tags;
mod targets;
mod texts;
mod transformers;

use std::path::PathBuf;
use std::sync::LazyLock;

use assert_cmd::Command;
use scant::Key;
use serde_json::Value;

/// The best adapter.
const WGSL: &str = "--device 0";
static HAS_ADAPTER: LazyLock<bool> = LazyLock::new(|| scant::gpu::devices().len() > 1);

/// A folder to run the binary in. It starts with the demo data.
struct Desk(tempfile::TempDir);

impl Desk {
    fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        for (asset, name) in
            [("diabetes.csv", "diabetes.csv"), ("digits-images.idx.gz", "images.gz"), ("digits-labels.idx", "labels")]
        {
            std::fs::copy(format!("{}/assets/{asset}", env!("CARGO_MANIFEST_DIR")), desk.path(name)).unwrap();
        }
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    fn write_table(&self, name: &str, header: &str, rows: impl IntoIterator<Item = String>) {
        self.write(name, std::iter::once(header.to_owned()).chain(rows).map(|row| row + "\n").collect::<String>());
    }

    fn command(&self, line: &str) -> Command {
        Command::from_std(self.plain_command(line))
    }

    /// For the tests that send signals or close pipes.
    #[cfg(unix)]
    fn spawn(&self, line: &str) -> std::process::Child {
        use std::process::Stdio;
        self.plain_command(line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    fn plain_command(&self, line: &str) -> std::process::Command {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_scant"));
        command.current_dir(self.0.path()).env("SCANT_CACHE", self.path("cache")).env("SCANT_DEVICE", "cpu");
        // Without an adapter, the first device would be the native back end.
        assert!(!line.contains(WGSL) || *HAS_ADAPTER, "this test needs an adapter; `make test` installs one");
        command.args(line.split_whitespace());
        command
    }

    /// Standard output and standard error of a command that succeeds.
    fn run(&self, line: &str) -> (String, String) {
        let output = self.command(line).assert().success().get_output().clone();
        (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
    }

    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json")).0).unwrap()
    }

    /// One column of `predict --json`.
    fn predicted(&self, line: &str, column: &str) -> Vec<f64> {
        self.json(&format!("predict {line}")).as_array().unwrap().iter().map(|row| number(&row[column])).collect()
    }

    /// The command ends with `status`, no result, and one line that holds all of `words`.
    fn assert_fails(&self, line: &str, status: i32, words: &[&str]) {
        assert_fails(self.command(&format!("{line} --quiet")), status, words);
    }
}

fn assert_fails(mut command: Command, status: i32, words: &[&str]) {
    let output = command.assert().code(status).stdout("").get_output().clone();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(message.starts_with("error: ") && message.lines().count() == 1, "{message}");
    assert!(words.iter().all(|word| message.contains(word)), "{message} lacks one of {words:?}");
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

/// A seeded number from 0 to 1, with ten binary digits so that shifting it loses none.
fn draw(row: usize, column: usize) -> f64 {
    (Key(7).at(row).at(column).0 % 1024) as f64 / 1024.0
}

/// A seeded number that is roughly normal.
fn normal(row: usize, column: usize) -> f64 {
    (0..3).map(|part| 2.0 * draw(row, 3 * column + part) - 1.0).sum()
}
