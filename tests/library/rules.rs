//! Rules of `docs/architecture.md` that keep a change local: few files know a kind, and only front ends know their words.

use std::path::Path;

use regex_lite::Regex;

/// How many files may name a kind, besides the files that are named after it.
const MOST_FILES: usize = 10;

/// For each kind of field and of target: the words that mark its own files, and the code that names it.
const KINDS: [(&str, &str); 6] = [
    ("rows|tables", r"Examples::Rows|\bInput::Table|get::<Rows>|\.table\(\)"),
    ("images", r"Examples::Images|\bInput::Images|get::<Images>"),
    ("texts", r"Examples::Texts|\bInput::Text|get::<Texts>"),
    ("recordings|sounds", r"Examples::Recordings|\bInput::(Series|Sounds)|get::<Recordings>"),
    (
        "numbers|regression",
        r"(Task|Scores|Calibration)::Regression|(Labels|Predictions)::Values|\bclasses\.is_none\(\)",
    ),
    (
        "classes|classification|class_shift",
        r"(Task|Scores|Calibration)::Classification|(Labels|Predictions)::Classes|\bclasses\.is_some\(\)",
    ),
];

/// The two files that list all kinds.
const REGISTRIES: [&str; 2] = ["src/data/dataset/examples.rs", "src/data/dataset/target.rs"];

/// Cargo's flag, and a style sheet's variable that a script sets.
const NOT_OUR_FLAGS: [&str; 2] = ["--features", "setProperty(\"--"];

const FRONT_ENDS: [&str; 6] = ["src/cli", "src/server", "src/labeling", "python/src", "python/scant", "web"];

/// A flag, unlike a style sheet's variable, which stands after `var(` or before a colon.
const FLAG: &str = r#"(^|[\s"'`\[])--[a-z][a-z-]*[a-z]($|[^a-z:-])"#;

/// A message's text followed by a search in it, in Rust, Python or JavaScript.
const SEARCH_IN_MESSAGE: &str = concat!(
    r"(\b(error|cause|notice|warning)\.to_string\(\)|\bstr\((error|notice|warning)\)|\b(finding|remedy|message))",
    r"\s*(\.(contains|includes|starts_?[wW]ith|ends_?[wW]ith|strip_\w+|find|match\w*|split_once)\(|==)",
    r#"|" in (str\((error|notice|warning)\)|[\w.]*(finding|remedy|message)\b)|\bre\.(sub|search|match)\(.*(error|message)"#,
);

/// The name and the code of each source file in the `folders`, without comments and tests.
fn sources(folders: &[&str]) -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let comment = Regex::new(r"(?m)^\s*//.*$").unwrap();
    let files = folders.iter().flat_map(|folder| walkdir::WalkDir::new(root.join(folder)));
    let is_source = |name: &String| {
        [".rs", ".py", ".js", ".html"].iter().any(|ending| name.ends_with(ending)) && !name.ends_with("/tests.rs")
    };
    let names = files.map(|file| file.unwrap().path().strip_prefix(root).unwrap().to_str().unwrap().replace('\\', "/"));
    let read = |name: String| {
        let text = std::fs::read_to_string(root.join(&name)).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        (name, comment.replace_all(code, "").into_owned())
    };
    names.filter(is_source).map(read).collect()
}

fn files_with(pattern: &str, folders: &[&str]) -> Vec<String> {
    let pattern = Regex::new(pattern).unwrap();
    let has_it =
        |code: &str| pattern.is_match(&NOT_OUR_FLAGS.iter().fold(code.to_owned(), |code, it| code.replace(it, "")));
    sources(folders).into_iter().filter(|(_, code)| has_it(code)).map(|(name, _)| name).collect()
}

#[test]
fn each_kind_of_field_and_target_is_named_in_few_files_besides_its_own() {
    for (words, pattern) in KINDS {
        let own = Regex::new(&format!(r"/({words})(/|\.rs)")).unwrap();
        let mut files = files_with(pattern, &["src", "python/src"]);
        assert!(files.iter().any(|file| own.is_match(file)), "{pattern} is out of date");
        files.retain(|file| !own.is_match(file) && !REGISTRIES.contains(&file.as_str()));
        assert!(files.len() <= MOST_FILES, "{words}: {files:#?}");
    }
}

#[test]
fn only_the_command_line_and_the_migrations_spell_a_flag() {
    let mut files = files_with(FLAG, &["src", "python/src", "python/scant", "web"]);
    assert!(files.iter().any(|file| file.starts_with("src/cli/")), "no flag was found at all");
    files.retain(|file| !file.starts_with("src/cli/") && !file.starts_with("src/migrations/"));
    assert_eq!(files, [""; 0]);
}

#[test]
fn no_front_end_searches_the_wording_of_a_message() {
    let search = Regex::new(SEARCH_IN_MESSAGE).unwrap();
    for line in [
        r#"notice.finding.contains("never seen")"#,
        r#"error.to_string().starts_with("the file")"#,
        r#"if "memory" in str(error):"#,
        r#"re.sub(r"--(\w+)", spell, message)"#,
        r#"error.message.includes("saved")"#,
    ] {
        assert!(search.is_match(line), "{line}");
    }
    assert_eq!(files_with(SEARCH_IN_MESSAGE, &FRONT_ENDS), [""; 0]);
}
