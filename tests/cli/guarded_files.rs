//! Nothing that a command writes replaces labels or data unasked, is half written, or shows data to more people.

use crate::photos::album;
use crate::{Desk, draw};

const TRAIN: &str = "train rows.csv --method linear -o run";

fn rows() -> Desk {
    let desk = Desk::new();
    let row = |i: usize| format!("{},{},{},{}", draw(i, 0), draw(i, 1), 20.0 + draw(i, 0), 1000.0 + 200.0 * draw(i, 1));
    desk.write_table("rows.csv", "a,b,y,z", (0..100).map(row));
    desk.write("new.csv", "a,b\n0.5,0.5\n0.25,0.5\n");
    desk.run(&format!("{TRAIN} --target y --ignore z"));
    desk
}

#[test]
fn every_output_spares_labels_and_data_but_replaces_its_own_kind() {
    let desk = rows();
    let labels = "id,label,picked\n1,3.5,random\n";
    for command in ["predict run new.csv", "suggest new.csv -n 1", "audit run", "report run"] {
        desk.write("labels.csv", labels);
        desk.assert_fails(&format!("{command} -o labels.csv"), 2, &["labels.csv", "--overwrite"]);
        assert_eq!(desk.text("labels.csv"), labels);
    }
    for command in ["predict run new.csv", "audit run", "report run", "suggest new.csv --model run"] {
        desk.assert_fails(&format!("{command} -o rows.csv --overwrite"), 2, &["an input"]);
    }
    for line in ["predict run new.csv -o out.csv", "suggest new.csv -n 1 -o picks.csv", "report run -o page.html"] {
        desk.run(line);
        desk.run(line);
    }
    desk.write("noted.csv", desk.text("picks.csv").replace('\n', ",note\n"));
    desk.assert_fails("suggest new.csv -n 1 -o noted.csv", 2, &["filled in"]);
    desk.write("picks.csv", desk.text("picks.csv").replacen(",,", ",4,", 1));
    desk.assert_fails("suggest new.csv -n 1 -o picks.csv", 2, &["filled in"]);
    desk.run("predict run new.csv -o labels.csv --overwrite");
    assert!(desk.text("labels.csv").starts_with("id,prediction,"));
    desk.assert_fails("train rows.csv --target y -o model.onnx", 2, &[".onnx"]);
}

#[test]
fn a_sorted_file_is_a_copy_unless_a_link_is_asked_for() {
    let desk = album(3, 3);
    desk.run("train photos -o run");
    let original = desk.read("photos/across/0.png");
    for (flags, is_shared) in [("--sort-into copies", false), ("--sort-into links --link", true)] {
        desk.run(&format!("predict run photos {flags}"));
        desk.write(&format!("{}/across/0.png", flags.split(' ').nth(1).unwrap()), "rotated");
        assert_eq!(desk.read("photos/across/0.png") != original, is_shared);
    }
}

#[cfg(unix)]
#[test]
fn nothing_made_from_private_data_is_readable_by_others_and_a_replaced_file_keeps_its_mode() {
    use std::os::unix::fs::PermissionsExt;

    let desk = rows();
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    let set_mode =
        |name: &str, mode| std::fs::set_permissions(desk.path(name), PermissionsExt::from_mode(mode)).unwrap();
    desk.run("predict run new.csv -o out.csv");
    assert_eq!(mode(&desk.path("out.csv")), mode(&desk.path("new.csv")));
    set_mode("out.csv", 0o640);
    desk.run("predict run new.csv -o out.csv");
    assert_eq!(mode(&desk.path("out.csv")), 0o640);

    set_mode("rows.csv", 0o600);
    desk.run("train rows.csv --target y --ignore z --method gp -o private/run");
    for line in [
        "report private/run",
        "audit private/run -o private/audit.csv",
        "predict private/run new.csv -o private/out.csv",
    ] {
        desk.run(line);
    }
    let server = crate::label::start(&desk, "rows.csv --target y -o private/labels.csv");
    crate::label::change(&server, 0, server.get("/api/item?example=0").ok()["label"].as_str(), Some("1")).ok();
    crate::label::settled(&server);
    let entries =
        ["private", "cache"].into_iter().flat_map(|folder| walkdir::WalkDir::new(desk.path(folder))).flatten();
    let files = Vec::from_iter(entries.filter(|entry| entry.metadata().is_ok_and(|it| it.is_file() && it.len() > 0)));
    assert!(files.iter().any(|file| file.file_name().to_string_lossy().starts_with("live-")) && files.len() > 8);
    files.iter().for_each(|file| assert_eq!(mode(file.path()), 0o600, "{file:?}"));
}

#[cfg(unix)]
#[test]
fn a_disk_that_fills_during_overwrite_leaves_the_old_run_whole() {
    let desk = rows();
    let contents = || {
        let files = walkdir::WalkDir::new(desk.path("run")).sort_by_file_name().into_iter().flatten();
        Vec::from_iter(
            files.filter(|it| it.path().is_file()).map(|it| (it.path().to_owned(), std::fs::read(it.path()).unwrap())),
        )
    };
    let before = contents();
    // The limit is in blocks of 512 bytes. The first lets no file through, and the last all but the largest.
    for blocks in [0, 2, 4, 8, 16] {
        let mut limited = assert_cmd::Command::new("sh");
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" {TRAIN} --target z --ignore y --overwrite");
        limited.args(["-c", &script, env!("CARGO_BIN_EXE_scant")]).current_dir(desk.path(""));
        limited.env("SCANT_CACHE", "").env("SCANT_DEVICE", "cpu").assert().code(1);
        assert!(contents() == before, "{blocks} blocks");
    }
}
