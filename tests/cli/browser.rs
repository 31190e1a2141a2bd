//! Opening a report in headless Chromium.

use std::process::Command;

use serde_json::Value;

use crate::Desk;

/// The one link of a report. It keeps the browser from asking for an icon.
const EMPTY_ICON: &str = r#"<link rel="icon" href="data:,">"#;

/// Shows the report in a frame of each width, as a window cannot be as narrow as a phone, and measures it there.
const FRAMES: &str = r#"<!DOCTYPE html><body>
<iframe src="FILE" width="1200" height="800"></iframe><iframe src="FILE" width="360" height="800"></iframe>
<script>
onload = () => {
  const measures = [...document.querySelectorAll("iframe")].map(({ contentWindow: view }) => {
    const page = view.document, all = (selector) => [...page.querySelectorAll(selector)];
    const lightness = (colour) => colour.match(/\d+/g).slice(0, 3).reduce((sum, part) => sum + part / 765, 0);
    const style = (element) => view.getComputedStyle(element);
    const lines = (element) => {
      const range = page.createRange();
      range.selectNodeContents(element);
      return new Set([...range.getClientRects()].map((it) => it.top)).size;
    };
    return {
      split: all("td:not(.name)").filter((it) => /^[-\d.,%]+$/.test(it.textContent) && lines(it) > 1).length,
      dots: [...new Set(all(".map circle").map((it) => style(it).fill))].map((it) => it.match(/\d+/g).map(Number)),
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      papers: [style(page.body).backgroundColor, ...all("svg > rect:first-child").map((it) => style(it).fill)].map(lightness),
      inks: [style(page.body).color, ...all("svg text").map((it) => style(it).fill)].map(lightness),
      empty: all("section").filter((it) => !it.querySelector("svg, td, li, img, .cards > div")).length,
      broken: all("img").filter((it) => !it.naturalWidth).length,
      first: page.querySelector("section").className,
    };
  });
  document.body.textContent = "MEASURES" + JSON.stringify(measures) + "MEASURES";
};
</script>"#;

/// The page's elements once it has loaded, and the browser's log.
fn load(desk: &Desk, file: &str, flags: &[&str]) -> (String, String) {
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
        command
            .args(["--disable-component-update", "--disable-sync", "--enable-logging=stderr", "--dump-dom"])
            .args(flags);
        // Chromium does not start as root with its sandbox.
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::uid(&desk.path(file).metadata().unwrap()) == 0 {
            command.arg("--no-sandbox");
        }
        command.arg(format!("--user-data-dir={}", desk.path("browser").display())).arg(desk.path(file)).output().ok()
    };
    let output = { names }.find_map(open).expect("install Chromium, or name it in CHROMIUM");
    (String::from_utf8(output.stdout).unwrap(), String::from_utf8_lossy(&output.stderr).into())
}

/// The report's elements. It must have asked for nothing else, and must not name the folder that it was made in.
pub fn opened(desk: &Desk, file: &str) -> String {
    let (page, log) = load(desk, file, &[]);
    // The page's policy forbids every request, and the console reports each attempt.
    assert!(page.contains("default-src 'none'") && !log.contains("CONSOLE"), "{log}");
    assert_eq!(page.matches(" src=\"").count(), page.matches(" src=\"data:image/png;").count());
    assert!(
        !["<script", "<link", "href=", "url("].iter().any(|word| page.replace(EMPTY_ICON, "").contains(word))
            && page.contains("<title>scant")
    );
    assert!(!page.contains(desk.0.path().file_name().unwrap().to_str().unwrap()));
    page
}

/// In light and in dark, wide and narrow: the verdict is first, nothing sticks out or is empty, and all text can be read.
/// Returns the measures of each of those views.
pub fn assert_looks_right(desk: &Desk, file: &str) -> Vec<Value> {
    let mut views = Vec::new();
    desk.write("frames.html", FRAMES.replace("FILE", file));
    for (scheme, paper) in [(0, 0.0), (1, 1.0)] {
        let flags = ["--allow-file-access-from-files", &format!("--blink-settings=preferredColorScheme={scheme}")];
        let (page, log) = load(desk, "frames.html", &flags);
        let measures = page.split("MEASURES").nth(1).and_then(|json| serde_json::from_str::<[Value; 2]>(json).ok());
        for view in measures.unwrap_or_else(|| panic!("{page}\n{log}")) {
            let are_near = |key: &str, wanted: f64| {
                view[key].as_array().unwrap().iter().all(|it| (crate::number(it) - wanted).abs() < 0.2)
            };
            assert!(are_near("papers", paper) && are_near("inks", 1.0 - paper), "{view}");
            assert_eq!(["overflow", "empty", "broken", "split"].map(|key| &view[key]), [0; 4]);
            assert!(view["first"].as_str().unwrap().starts_with("verdict"));
            views.push(view);
        }
    }
    views
}
