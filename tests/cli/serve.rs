//! `scant serve`, and the guards that it shares with `scant label`.

use serde_json::{Value, json};

use crate::http::Server;
use crate::photos::album;
use crate::texts::{review, reviews};
use crate::{Desk, WGSL, draw, number};

const TOKEN: &str = "a-token-of-some-length";

fn row(i: usize) -> Value {
    let (soil, day) = (["clay", "sand", "loam"][i % 3], format!("2024-03-{:02}", 1 + i % 28));
    json!({ "plot": format!("p{i}"), "rain": 1.0 + draw(i, 0), "soil": soil, "sown": day, "size": { "x": draw(i, 1) } })
}

/// With `rows.jsonl`, and a `run` that was trained on these targets.
fn plots(targets: &str) -> Desk {
    let desk = Desk::new();
    let labeled = |i: usize| {
        let mut own = row(i);
        own["yield"] = json!(3.0 * draw(i, 0) + (i % 3) as f64 + draw(i, 1));
        own["grade"] = json!(if draw(i, 1) > 0.5 { "good" } else { "poor" });
        format!("{own}\n")
    };
    desk.write("plots.jsonl", String::from_iter((0..40).map(labeled)));
    desk.write("rows.jsonl", String::from_iter((100..140).map(|i| format!("{}\n", row(i)))));
    let ignored = if targets.contains(',') { "" } else { "--ignore grade" };
    desk.run(&format!("train plots.jsonl --id plot --target {targets} {ignored} --steps 10 -o run"));
    desk
}

/// A server pads fewer examples than `predict` does, so a sum may round otherwise.
fn assert_alike(served: &Value, predicted: &Value) {
    let [served, predicted] = [served, predicted].map(|row| row.as_object().unwrap());
    assert!(served.keys().eq(predicted.keys()), "{served:?}");
    for (own, wanted) in served.values().zip(predicted.values()) {
        let is_near = own.is_number() && (number(own) - number(wanted)).abs() < 1e-5 * (1.0 + number(wanted).abs());
        assert!(own == wanted || is_near, "{served:?} is not {predicted:?}");
    }
}

#[test]
fn rows_get_the_values_of_predict_alone_together_and_from_many_clients_at_once() {
    let desk = plots("yield,grade");
    for device in ["", WGSL] {
        let expected = desk.json(&format!("predict run rows.jsonl --cautions --interval 0.8 {device}"));
        let server = Server::start(&desk, &format!("serve run --interval 0.8 {device}"));
        let together = server.post("/predict", &json!({ "rows": Vec::from_iter((100..140).map(row)) })).ok();
        assert_eq!(together["predictions"].as_array().unwrap().len(), 40);
        std::thread::scope(|scope| {
            for i in 0..40 {
                let (server, expected) = (&server, &expected[i]);
                assert_alike(&together["predictions"][i], expected);
                let ask = move || server.post("/predict", &json!({ "rows": [row(100 + i)] })).ok();
                scope.spawn(move || assert_alike(&ask()["predictions"][0], expected));
            }
        });
        let described = server.get("/openapi.json").ok()["paths"]["/predict"]["post"].to_string();
        assert!(["size.x", "loam", "yield_upper", "\"poor\""].iter().all(|word| described.contains(word)));
    }
}

#[test]
fn texts_and_images_get_the_values_of_predict() {
    let desk = reviews();
    desk.run("train reviews.csv --text text --target label --keep-labels 20 -o run");
    let (expected, server) =
        (desk.json("predict run test.csv --cautions --top 2"), Server::start(&desk, "serve run --top 2"));
    let text = review(200, 1 + 200 % 11);
    for body in [json!({ "texts": [text, ""] }), json!({ "rows": [{ "Text": text, "other": 1 }] })] {
        assert_alike(&server.post("/predict", &body).ok()["predictions"][0], &expected[0]);
    }
    server.post("/predict", &json!({ "texts": ["fine", 7] })).assert_refused(400, &["text 2", "not a string"]);

    let desk = album(3, 3);
    desk.run("train photos -o run");
    let (mut expected, server) =
        (desk.json("predict run test/down/4000.png --cautions"), Server::start(&desk, "serve run"));
    expected[0]["id"] = "image".into();
    let picture = desk.read("test/down/4000.png");
    assert_alike(&server.send("POST /predict", &[], &picture).ok()["predictions"][0], &expected[0]);
    server.send("POST /predict", &[], &picture[..200]).assert_refused(400, &["cannot be read"]);
    server.post("/predict", &json!({ "rows": [] })).assert_refused(415, &["reads images"]);
}

#[test]
fn bad_input_is_refused_with_its_field_and_its_cause_and_the_server_goes_on() {
    let desk = plots("yield");
    let server = Server::start(&desk, "serve run");
    let with = |field: &str, value: Value| {
        let mut own = row(1);
        own[field] = value;
        json!({ "rows": [row(0), own] })
    };
    let misspelled: Value = row(1).to_string().replace("soil", "soill").parse().unwrap();
    for (body, status, words) in [
        (with("rain", json!("wet")), 400, &["row 2", "rain", "wet"][..]),
        (with("sown", json!(true)), 400, &["row 2", "sown"]),
        (with("rain", json!([1, 2])), 400, &["row 2", "rain", "missing"]),
        (with("Rain", json!(1)), 400, &["row 2", "one field"]),
        (json!({ "rows": [row(0), misspelled] }), 400, &["row 2", "\"soil\" is missing", "soill"]),
        (json!({ "rows": [[1, 2]] }), 400, &["row 1", "not an object"]),
        (json!({ "rows": row(0) }), 400, &["rows", "not a list"]),
        (json!({ "texts": ["a"] }), 400, &["texts", "rows"]),
        (json!([row(0)]), 400, &["not a JSON object"]),
        (json!({}), 400, &["rows is missing"]),
        (json!({ "rows": vec![json!({}); 10_001] }), 413, &["10000"]),
    ] {
        server.post("/predict", &body).assert_refused(status, words);
    }
    for body in [&b""[..], b"{\"rows\": [", b"\xff\xfe", &[b'['; 100_000]] {
        server.send("POST /predict", &[], body).assert_refused(400, &["not JSON"]);
    }
    crate::http::Response::read(server.begin("POST /predict", &[], 33 << 20)).assert_refused(413, &["32 MiB"]);
    server.get("/predict").assert_refused(405, &["POST"]);
    server.get("/model.safetensors").assert_refused(404, &["/predict"]);

    assert_eq!(server.post("/predict", &json!({ "rows": [] })).ok(), json!({ "predictions": [] }));
    let unseen = server.post("/predict", &with("soil", json!("peat"))).ok();
    assert!(unseen["warnings"][0].as_str().unwrap().contains("peat") && !desk.text("server.log").contains("peat"));
    let far = server.post("/predict", &with("rain", json!(1e300))).ok();
    assert!(
        far["predictions"][1]["caution"].as_str().unwrap().contains("rain") && far["predictions"][0]["caution"] == ""
    );
    let from_python =
        server.send("POST /predict", &[], with("rain", json!("X")).to_string().replace("\"X\"", "NaN").as_bytes());
    assert_eq!(from_python.ok(), server.post("/predict", &with("rain", Value::Null)).ok());
    assert_eq!(server.get("/health").ok()["status"], "ok");
}

#[test]
fn other_web_pages_and_strangers_are_kept_out_of_both_servers() {
    let desk = plots("yield");
    for (line, path) in [("serve run", "/health"), ("label diabetes.csv --no-open", "/api/summary")] {
        let server = Server::start(&desk, line);
        let status = |server: &Server, headers: &[&str]| server.send(&format!("GET {path}"), headers, b"").status;
        let own = format!("Origin: http://127.0.0.1:{}", server.port);
        // The page always has a token, which a stranger lacks.
        let [of_stranger, of_other_host] = if server.token.is_some() { [401, 401] } else { [200, 403] };
        assert_eq!(server.token.is_some(), line.starts_with("label"));
        for headers in [&[own.as_str()][..], &["Host: LOCALHOST:9"], &["Host: [::1]"], &["Sec-Fetch-Site: none"]] {
            assert_eq!(status(&server, headers), of_stranger, "{headers:?}");
        }
        for headers in [
            &["Host: example.com"][..],
            &["Host: localhost.example.com"],
            &["Host: example.com", "Origin: http://example.com"],
        ] {
            assert_eq!(status(&server, headers), of_other_host, "{headers:?}");
        }
        for headers in [
            &["Origin: http://example.com"][..],
            &["Origin: http://127.0.0.1:1"],
            &["Origin: null"],
            &["Sec-Fetch-Site: cross-site"],
            &["Sec-Fetch-Site: same-site"],
        ] {
            assert_eq!(status(&server, headers), 403, "{headers:?}");
        }
        assert!(
            server.get(path).head.contains("frame-ancestors 'none'")
                && !server.get(path).head.contains("access-control")
        );
        drop(server);

        let server = Server::start(&desk, &format!("{line} --token {TOKEN}"));
        let [bearer, cookie] =
            [format!("Authorization: Bearer {TOKEN}"), format!("Cookie: a=b; scant-{}={TOKEN}", server.port)];
        assert_eq!([&[][..], &["Authorization: Bearer wrong"]].map(|headers| status(&server, headers)), [401; 2]);
        assert_eq!([&[&*bearer, "Host: lab-pc"][..], &[&cookie]].map(|headers| status(&server, headers)), [200; 2]);
        assert_eq!(status(&server, &[&cookie, "Origin: http://example.com"]), 403);
        assert!(server.get(&format!("{path}?token={TOKEN}")).head.contains("httponly; samesite=strict"));
    }
    desk.assert_fails("serve run --host 0.0.0.0", 2, &["--token"]);
    desk.assert_fails("serve run --port 0 --token short", 2, &["12 or more"]);
    let server = Server::start(&desk, "serve run");
    desk.assert_fails(&format!("serve run --port {}", server.port), 2, &["in use"]);
}

#[cfg(unix)]
#[test]
fn sigterm_lets_the_request_under_way_finish_and_ends_with_success() {
    use std::io::{Read, Write};

    let desk = plots("yield");
    let mut server = Server::start(&desk, "serve run");
    let body = json!({ "rows": [row(0)] }).to_string();
    let mut stream = server.begin("POST /predict", &["Expect: 100-continue"], body.len());
    stream.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).unwrap();
    assert!(
        std::process::Command::new("sh")
            .arg("-c")
            .arg(format!("kill {}", server.child.id()))
            .status()
            .unwrap()
            .success()
    );
    let has_stopped_listening = |_| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        std::net::TcpStream::connect(("127.0.0.1", server.port)).is_err()
    };
    assert!((0..400).any(has_stopped_listening));
    stream.write_all(body.as_bytes()).unwrap();
    assert_eq!(crate::http::Response::read(stream).ok()["predictions"][0]["id"], "p0");
    assert_eq!(server.child.wait().unwrap().code(), Some(0));
}

#[cfg(target_os = "linux")]
#[test]
fn a_field_that_the_model_does_not_read_takes_little_more_memory_than_its_text() {
    let desk = plots("yield");
    let server = Server::start(&desk, "serve run");
    let peak_bytes = || {
        let status = std::fs::read_to_string(format!("/proc/{}/status", server.child.id())).unwrap();
        let line = status.lines().find(|line| line.starts_with("VmHWM")).unwrap();
        1024 * line.split_whitespace().nth(1).unwrap().parse::<usize>().unwrap()
    };
    let mut rows = Vec::from_iter((0..1000).map(row));
    let plain = server.post("/predict", &json!({ "rows": rows })).ok();
    let before = peak_bytes();
    rows.iter_mut().for_each(|row| row["embedding"] = json!(vec![0; 2000]));
    let body = json!({ "rows": rows });
    assert_eq!(server.post("/predict", &body).ok()["predictions"], plain["predictions"]);
    assert!(peak_bytes() - before < 10 * body.to_string().len());
}
