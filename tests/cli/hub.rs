//! Downloads, from a stand-in for the Hugging Face hub on this machine.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use assert_cmd::Command;
use ring::digest::{SHA256, digest};

use crate::photos::album;
use crate::pretrained::{CONFIG, WEIGHTS};
use crate::transformers::{golden, reviews};
use crate::{Desk, assert_fails};

const COMMIT: &str = "c0ffee";

/// It serves a tiny ResNet under any name of the owner `us`, and the name says what goes wrong on the way.
struct Hub {
    address: String,
    /// The head of each request, in lower case.
    requests: Arc<Mutex<Vec<String>>>,
    desk: Desk,
}

impl Hub {
    fn start() -> Self {
        let (listener, requests) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(Mutex::new(Vec::new())));
        let (address, seen) = (format!("http://{}", listener.local_addr().unwrap()), requests.clone());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
                let head = Vec::from_iter(lines).join("\n").to_lowercase();
                let mut seen = seen.lock().unwrap();
                let repeats =
                    seen.iter().filter(|earlier: &&String| earlier.lines().next() == head.lines().next()).count();
                let (status, body) = answer(&head, repeats);
                seen.push(head);
                drop(stream.write_all(
                    &[format!("HTTP/1.1 {status}\r\nConnection: close\r\n\r\n").into_bytes(), body].concat(),
                ));
            }
        });
        Self { address, requests, desk: album(5, 5) }
    }

    fn command(&self, line: &str) -> Command {
        let mut command = self.desk.command(&format!("{line} --quiet"));
        for (name, _) in std::env::vars_os() {
            let upper = name.to_string_lossy().to_uppercase();
            if upper.starts_with("HF_") || upper.starts_with("HUGGING") || upper.ends_with("_PROXY") {
                command.env_remove(name);
            }
        }
        command.env("XDG_CACHE_HOME", self.desk.path("xdg")).env("HF_ENDPOINT", &self.address);
        command
    }

    fn embed(&self, name: &str) -> Command {
        self.command(&format!("embed test --pretrained {name} -o out.npy"))
    }

    fn count(&self, words: &str) -> usize {
        self.requests.lock().unwrap().iter().filter(|head| head.contains(words)).count()
    }
}

/// The status with its headers, and the body. The same thing has been asked `repeats` times before.
fn answer(head: &str, repeats: usize) -> (String, Vec<u8>) {
    let empty = |status: &str| (format!("{status}\r\nContent-Length: 0"), Vec::new());
    let path = head.split(' ').nth(1).unwrap();
    let [_, owner, model, _, revision, file] = Vec::from_iter(path.splitn(6, '/'))[..] else { return empty("400 Bad") };
    let content = match (owner, model, file) {
        _ if head.contains("bearer expired") => return empty("401 Unauthorized"),
        ("us", "private", _) if !head.contains("bearer secret") => return empty("401 Unauthorized"),
        ("us", "renamed", _) => return empty(&format!("307 Moved\r\nLocation: {}", path.replace("renamed", "tiny"))),
        ("us", "busy", _) if repeats < 2 => {
            return empty(["429 Busy\r\nRetry-After: 0", "503 Down\r\nRetry-After: 0"][repeats]);
        }
        ("us", "down", _) => return empty("500 Down\r\nRetry-After: 0"),
        ("us", _, "config.json") => Some(CONFIG.as_bytes().to_vec()),
        // The main branch has moved on since its commit was named.
        ("us", _, "model.safetensors") => Some(if revision == COMMIT { WEIGHTS } else { b"later" }.to_vec()),
        ("facebook", "dinov2-small", _) => std::fs::read(golden("tiny_dinov2").join(file)).ok(),
        ("intfloat", "e5-small-v2", _) | ("sentence-transformers", ..) => {
            std::fs::read(golden("tiny_bert").join(file)).ok()
        }
        _ => return empty("401 Unauthorized"),
    };
    let Some(mut content) = content else { return empty("404 Absent") };
    let (size, is_weights) = (content.len(), file == "model.safetensors");
    // As mirrors do, it names the commit only for HEAD.
    if head.starts_with("head") {
        let hash = String::from_iter(digest(&SHA256, &content).as_ref().iter().map(|byte| format!("{byte:02x}")));
        let size = if model == "huge" && is_weights { 5 << 30 } else { size as u64 };
        let listing = format!("X-Repo-Commit: {COMMIT}\r\nX-Linked-Size: {size}\r\nX-Linked-ETag: \"{hash}\"");
        return empty(&format!("302 Found\r\nLocation: http://storage.invalid/file\r\n{listing}"));
    }
    let first: usize =
        head.lines().find_map(|line| line.strip_prefix("range: bytes=")?.strip_suffix('-')?.parse().ok()).unwrap();
    match model {
        "cut" if is_weights && repeats == 0 => content.truncate(size / 2),
        "corrupt" if is_weights && repeats == 0 => content[size - 1] ^= 1,
        _ => {}
    }
    let range = format!("Content-Range: bytes {first}-{}/{size}\r\nContent-Length: {}", size - 1, size - first);
    (format!("206 Partial\r\n{range}"), content.split_off(first))
}

fn closed_port() -> String {
    format!("http://{}", TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap())
}

#[test]
fn a_download_happens_only_by_name_goes_on_after_a_cut_and_is_kept() {
    let hub = Hub::start();
    hub.command("train photos -o run").assert().success();
    let mut offline = hub.embed("us/cut");
    offline.env("HF_HUB_OFFLINE", "1");
    assert_fails(offline, 2, &["HF_HUB_OFFLINE", "file"]);
    assert_eq!(hub.count(""), 0);

    let mut unreachable = hub.embed("us/cut");
    unreachable.env("HF_ENDPOINT", closed_port());
    assert_fails(unreachable, 1, &["cannot download", "network"]);
    assert_fails(hub.embed("them/tiny"), 2, &["them/tiny", "check the name"]);
    assert_fails(hub.embed("us/cut"), 1, &["cut short", "run again"]);
    hub.desk.write("tiny/model.safetensors", WEIGHTS);
    hub.desk.write("tiny/config.json", CONFIG);
    hub.desk.run("embed test --pretrained tiny -o local.npy");
    for endpoint in [hub.address.clone(), closed_port()] {
        hub.embed("us/cut").env("HF_ENDPOINT", endpoint).assert().success();
        assert!(hub.desk.read("out.npy") == hub.desk.read("local.npy"));
    }
    assert_eq!(hub.count(&format!("range: bytes={}-", WEIGHTS.len() / 2 - 1)), 1);
    assert_eq!(hub.desk.text("xdg/huggingface/hub/models--us--cut/refs/main"), COMMIT);
}

#[test]
fn a_busy_hub_is_asked_again_a_new_name_is_followed_and_a_wrong_file_is_not_kept() {
    let hub = Hub::start();
    hub.embed("us/busy").assert().success();
    hub.embed("us/renamed").assert().success();
    assert_fails(hub.embed("us/down"), 1, &["status 500", "later"]);
    assert_eq!(hub.count("/us/down/"), 5);
    assert_fails(hub.embed("us/corrupt"), 1, &["hash", "run again"]);
    hub.embed("us/corrupt").assert().success();
    assert_fails(hub.embed("us/huge"), 1, &["4 GiB", "smaller"]);
    assert_eq!(hub.count(&format!("get /us/huge/resolve/{COMMIT}/model")), 0);
}

#[test]
fn tokens_and_proxies_are_read_as_the_hubs_own_client_reads_them() {
    let hub = Hub::start();
    let mut proxied = hub.embed("us/tiny");
    proxied.env("HTTP_PROXY", closed_port());
    assert_fails(proxied, 1, &["cannot download", "PROXY"]);
    hub.embed("us/tiny")
        .env("HTTP_PROXY", closed_port())
        .env("NO_PROXY", "127.0.0.1")
        .env("HF_TOKEN", "")
        .assert()
        .success();
    assert_eq!(hub.count("authorization"), 0);

    assert_fails(hub.embed("us/private"), 2, &["HF_TOKEN"]);
    let mut expired = hub.embed("us/private");
    expired.env("HF_TOKEN", "expired");
    assert_fails(expired, 2, &["token", "expired", "renew"]);
    hub.desk.write("token", "secret\n");
    hub.embed("us/private").env("HF_TOKEN_PATH", hub.desk.path("token")).assert().success();
}

#[test]
fn auto_suits_the_data_and_asks_for_no_file_twice() {
    let hub = Hub::start();
    reviews(&hub.desk);
    let mut of_table = hub.command("train diabetes.csv --target progression --pretrained auto -o run");
    of_table.env("HF_ENDPOINT", closed_port());
    assert_fails(of_table, 2, &["not for a table", "--text"]);
    hub.command("train photos --pretrained auto -o pictures").assert().success();
    assert!(hub.count("/facebook/") > 0 && hub.count("/intfloat/") == 0);
    hub.command("train reviews.csv --text text --target label --pretrained auto -o words").assert().success();
    assert!(String::from_utf8_lossy(&hub.desk.read("words/model.safetensors")).contains("query: "));

    let before = hub.count("");
    hub.command("embed reviews.csv --text text --pretrained AUTO -o out.npy").assert().success();
    assert_eq!(hub.count(""), before);
}

#[test]
fn auto_pins_its_commits_follows_the_language_and_misses_no_file_offline() {
    let hub = Hub::start();
    hub.desk.write_table(
        "texts.csv",
        "text",
        (0..30).map(|i| format!("meine Karte {i} ist leider noch nicht angekommen")),
    );
    let embed = || hub.command("embed texts.csv --text text --pretrained auto -o out.npy --overwrite");
    embed().assert().success();
    assert!(hub.count("multilingual") > 0 && hub.count("/intfloat/") == 0 && hub.count("/main/") == 0);

    embed().env("HF_HUB_OFFLINE", "1").assert().success();
    let entries = walkdir::WalkDir::new(hub.desk.path("xdg")).into_iter().flatten();
    let absent = Vec::from_iter(entries.filter(|entry| entry.file_name() == ".no_exist"));
    std::fs::remove_dir_all(absent[0].path()).unwrap();
    let mut offline = embed();
    offline.env("HF_HUB_OFFLINE", "1");
    assert_fails(offline, 2, &["HF_HUB_OFFLINE", ".json"]);
}

#[test]
fn auto_adds_a_second_encoder_for_short_texts_of_many_classes() {
    let hub = Hub::start();
    for (classes, downloads) in [(4, false), (16, true)] {
        let letter = |row: usize| char::from(b'a' + (row % classes) as u8);
        let line = |row: usize| {
            format!("the card {0} is {0} and it is {1},{0}", letter(row), ["bad", "fair", "good"][row / classes % 3])
        };
        hub.desk.write_table("cards.csv", "text,kind", (0..64).map(line));
        hub.command("train cards.csv --text text --target kind --pretrained auto -o run --overwrite")
            .assert()
            .success();
        assert_eq!(hub.count("minilm-l6") > 0, downloads);
        assert!(crate::number(&hub.desk.json("eval run cards.csv")["accuracy"]) > 0.9);
    }
}
