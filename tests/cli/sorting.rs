//! `predict --sort-into`.

use crate::Desk;
use crate::photos::album;

/// The paths of the files in a folder, from that folder.
fn files(desk: &Desk, folder: &str) -> Vec<String> {
    let entries = walkdir::WalkDir::new(desk.path(folder)).sort_by_file_name().into_iter().map(Result::unwrap);
    let inside = |entry: walkdir::DirEntry| {
        entry.path().strip_prefix(desk.path(folder)).unwrap().to_string_lossy().replace('\\', "/")
    };
    entries.filter(|entry| entry.file_type().is_file()).map(inside).collect()
}

#[test]
fn given_labels_win_and_the_originals_stay() {
    let desk = album(6, 6);
    // Two files get the wrong class, one from its folder and one from a correction.
    desk.write("photos/down/1000.png", desk.read("test/across/3000.png"));
    desk.write("fixes.csv", "id,label\ndown/100.png,across\n");
    desk.run("train photos --corrections fixes.csv -o run");
    desk.write("photos/down/new.png", desk.read("test/across/3001.png"));
    desk.write("photos/more/1001.png", desk.read("test/across/3002.png"));
    desk.write("photos/broken.png", "");
    desk.write("late.csv", "id,label\n2000.png,../Up: side\n2001.png,ACROSS\n");
    let before = files(&desk, "photos");
    let (rows, _) = desk.run("predict run photos --sort-into out/sorted --labels late.csv");
    let sorted = files(&desk, "out/sorted");
    let expected =
        "down/1000.png across/100.png down/new.png _.._Up_ side/2000.png across/2001.png unlabeled/broken.png";
    for name in expected.split_inclusive(".png").chain(["down/2002.png", "across/1001.png", "across/1001-2.png"]) {
        assert!(sorted.contains(&name.trim().into()), "{name} is not among {sorted:?}");
    }
    assert!(
        files(&desk, "photos") == before && sorted.len() == before.len() && rows.lines().count() == before.len() + 1
    );
    assert!(
        desk.read("out/sorted/down/2002.png") == desk.read("photos/2002.png")
            && files(&desk, "out").len() == sorted.len()
    );

    desk.assert_fails("predict run photos --sort-into out/sorted", 2, &["not an empty folder"]);
    desk.assert_fails("predict run photos --sort-into photos/new/sorted", 2, &["inside the data"]);
    desk.assert_fails("predict run images.gz --sort-into other", 2, &["a folder with a file for each"]);
    desk.run("train diabetes.csv --target progression --method linear -o numbers");
    desk.assert_fails("predict numbers diabetes.csv --sort-into other", 2, &["one class"]);
}
