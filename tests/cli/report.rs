//! Reports, as a browser shows them.

use std::process::Command;

use crate::photos::album;
use crate::texts::review;
use crate::{Desk, number};

const SCRIPT: &str = "<script>document.title='ran'</script>";

/// The page's elements once headless Chromium has loaded it. It must have asked for nothing else.
fn opened(desk: &Desk, file: &str) -> String {
    let home = std::env::var("HOME").unwrap_or_default();
    let on_macos = ["", &home].into_iter().flat_map(|root| {
        ["Google Chrome", "Chromium"].map(|app| format!("{root}/Applications/{app}.app/Contents/MacOS/{app}"))
    });
    let names = std::env::var("CHROMIUM")
        .into_iter()
        .chain(["chromium", "chromium-browser", "google-chrome"].map(String::from))
        .chain(on_macos);
    let open = |browser: String| {
        let mut command = Command::new(browser);
        command.args([
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
        ]);
        command.args(["--disable-component-update", "--disable-sync", "--enable-logging=stderr", "--dump-dom"]);
        // Chromium does not start as root with its sandbox.
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::uid(&desk.path(file).metadata().unwrap()) == 0 {
            command.arg("--no-sandbox");
        }
        command.arg(format!("--user-data-dir={}", desk.path("browser").display())).arg(desk.path(file)).output().ok()
    };
    let output = { names }.find_map(open).expect("install Chromium, or name it in CHROMIUM");
    let (page, log) = (String::from_utf8(output.stdout).unwrap(), String::from_utf8_lossy(&output.stderr));
    // The page's policy forbids every request, and the console reports each attempt.
    assert!(page.contains("default-src 'none'") && !log.contains("CONSOLE"), "{log}");
    assert_eq!(page.matches(" src=\"").count(), page.matches(" src=\"data:image/png;").count());
    assert!(
        !["<script", "<link", "href=", "url("].iter().any(|word| page.contains(word)) && page.contains("<title>scant")
    );
    page
}

#[test]
fn a_table_report_shows_the_score_that_training_printed_and_outlives_its_data() {
    let desk = Desk::new();
    let printed = desk.run("train diabetes.csv --target progression --keep-labels 60 --method gp -o run").0;
    desk.run("report run");
    let (page, score) =
        (opened(&desk, "run/report.html"), printed.split("rmse ").nth(1).unwrap().split(" on").next().unwrap());
    assert!(page.contains(&format!("RMSE {score}")) && page.contains("<svg"), "{score}");
    let ranking = page.split("Which columns matter").nth(1).unwrap();
    assert!(ranking.find("<td>bmi</td>").unwrap() < ranking.find("<td>age</td>").unwrap());

    std::fs::rename(desk.path("diabetes.csv"), desk.path("moved.csv")).unwrap();
    assert!(desk.run("report run --test moved.csv -o tested.html").1.contains("without the training data"));
    let rmse = number(&desk.json("eval run moved.csv")["rmse"]);
    assert!(
        desk.text("tested.html").contains(&format!("RMSE {rmse:.2}"))
            && desk.text("tested.html").contains("60 of these")
    );
    desk.assert_fails("report run -o run/config.json", 2, &["is an input", "another name"]);
}

#[test]
fn a_misfiled_picture_is_shown_among_the_worst_errors() {
    let desk = album(8, 8);
    std::fs::rename(desk.path("photos/2000.png"), desk.path("photos/across/misfiled.png")).unwrap();
    desk.run("train photos -o run");
    desk.run("report run -o out.html");
    let page = opened(&desk, "out.html");
    assert!(
        page.contains("Confusion matrix")
            && page.contains("<img alt=\"across/misfiled.png\" src=\"data:image/png;base64,iVBOR")
    );
}

#[test]
fn markup_in_classes_and_texts_stays_text() {
    let desk = Desk::new();
    let class = |row: usize| if row.is_multiple_of(2) || row == 1 { SCRIPT } else { "<img src=//example.invalid/a>" };
    desk.write_table(
        "reviews.csv",
        "text,label",
        (0..60).map(|row| format!("{} 1 < 2,{}", review(row, 4), class(row))),
    );
    desk.run("train reviews.csv --text text --target label --method supervised --steps 3 -o run");
    desk.run("report run -o out.html");
    let page = opened(&desk, "out.html");
    assert!(page.contains("&lt;script&gt;document.title='ran'&lt;/script&gt;") && !page.contains("<img"));
    assert!(page.contains("1 &lt; 2") && page.contains("held out no labels"));
}
