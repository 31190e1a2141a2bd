//! The commands of each walk in `docs/guide.md`, in order. `python/tests/test_docs.py` runs the notebook's.

use serde_json::json;

use crate::http::Server;
use crate::sounds::{CALLS, call, wav};
use crate::spectra::{protein, spectrum, wavelengths};
use crate::suggest::fill_in;
use crate::{Desk, draw};

/// Runs a walk's commands, and answers what they ask with `truth`, which gives the label of an id.
fn walk(desk: &Desk, heading: &str, truth: impl Fn(&str) -> String) {
    let section = include_str!("../../docs/guide.md").split("\n## ").find(|it| it.starts_with(heading)).unwrap();
    for command in section.lines().filter_map(|line| line.strip_prefix("scant ")) {
        match command.split(' ').next().unwrap() {
            "label" => label(&Server::start(desk, &format!("{command} --no-open")), &truth),
            "serve" => {
                let reply =
                    Server::start(desk, command).post("/predict", &json!({ "texts": ["reset my password"] })).ok();
                assert_eq!(reply["predictions"][0]["prediction"], "login");
            }
            "suggest" => {
                desk.run(command);
                fill_in(desk, command.rsplit(' ').next().unwrap(), &truth);
            }
            _ => drop(desk.run(command)),
        }
    }
}

fn label(page: &Server, truth: impl Fn(&str) -> String) {
    for _ in 0..16 {
        let item = &page.post("/api/next?tab=a", &json!({})).ok()["next"];
        let class = truth(item["id"].as_str().unwrap());
        page.post("/api/edit", &json!({ "action": "add_class", "name": class })).ok();
        let change = json!({ "example": item["example"], "was": null, "label": class, "picked": "model" });
        page.post("/api/edit", &json!({ "action": "label", "changes": [change] })).ok();
    }
}

#[test]
fn a_labs_table() {
    let desk = Desk::new();
    let lines = Vec::from_iter(desk.text("diabetes.csv").lines().map(String::from));
    let (inputs, truths): (Vec<_>, Vec<_>) = lines.iter().map(|line| line.rsplit_once(',').unwrap()).unzip();
    let patients = |rows: std::ops::Range<usize>| rows.map(|row| format!("P{row},{}", inputs[row]));
    desk.write_table("patients.csv", &format!("patient,{}", inputs[0]), patients(1..301));
    desk.write_table("new.csv", &format!("patient,{}", inputs[0]), patients(401..443));
    let tested = (301..401).map(|row| format!("P{row},{}", lines[row]));
    desk.write_table("test.csv", &format!("patient,{},label", inputs[0]), tested);
    walk(&desk, "A lab's table", |id| truths[id[1..].parse::<usize>().unwrap()].into());
    assert!(desk.text("predictions.csv").lines().count() == 43 && desk.path("report.html").exists());
}

#[test]
fn a_folder_of_photos() {
    let desk = Desk::new();
    std::fs::create_dir(desk.path("photos")).unwrap();
    for i in 0..60 {
        let stripe = |x: u32, y: u32| f64::from([x, y][i % 2] / 2 % 2);
        let pixel = |x, y| image::Luma([(150.0 * stripe(x, y) + 80.0 * draw(i, (16 * y + x) as usize)) as u8]);
        image::GrayImage::from_fn(16, 16, pixel).save(desk.path(&format!("photos/{i:02}.png"))).unwrap();
    }
    let truth = |id: &str| ["down", "across"][id[..2].parse::<usize>().unwrap() % 2].to_owned();
    walk(&desk, "A folder of photos", truth);
    assert!(
        (0..60).map(|i| format!("{i:02}.png")).all(|id| desk.path(&format!("sorted/{}/{id}", truth(&id))).exists())
    );
}

#[test]
fn support_tickets() {
    const TOPICS: [(&str, [&str; 4]); 3] = [
        ("billing", ["invoice", "refund", "charged", "card"]),
        ("delivery", ["parcel", "late", "courier", "address"]),
        ("login", ["password", "locked", "reset", "account"]),
    ];
    let desk = Desk::new();
    let body =
        |i: usize| [0, 1, 2].map(|word| TOPICS[i % 3].1[(4.0 * draw(i, word)) as usize]).join(" ") + &format!(" {i}");
    let ticket = |i: usize| format!("{},{}", body(i), if i < 15 { TOPICS[i % 3].0 } else { "" });
    desk.write_table("tickets.csv", "body,topic", (0..120).map(ticket));
    desk.write_table("inbox.csv", "body", (120..129).map(body));
    walk(&desk, "Support tickets", |id| TOPICS[(id.parse::<usize>().unwrap() - 1) % 3].0.into());
    let routed = desk.text("routed.csv");
    assert!(
        routed.lines().skip(1).map(|row| row.split(',').nth(1).unwrap()).eq((0..9).map(|i| TOPICS[i % 3].0)),
        "{routed}"
    );
}

#[test]
fn totals_reasons_and_an_export() {
    let desk = Desk::new();
    desk.write_table(
        "fields.csv",
        "rain,soil",
        (1..200).map(|i| format!("{},{}", draw(i, 0), ["clay", "loam"][i % 2])),
    );
    for heading in ["Totals", "Reasons", "A model without scant"] {
        walk(&desk, heading, |id| id.parse().map(|i| 10.0 * draw(i, 0) + draw(i, 1)).unwrap().to_string());
    }
    assert!(desk.text("reasons.csv").matches(",ok,rain,").count() > 180 && desk.path("survey.onnx").exists());
}

#[test]
fn bird_calls() {
    let desk = Desk::new();
    (0..45).for_each(|i| desk.write(&format!("calls/{i:02}.wav"), wav(&call(i))));
    (45..51).for_each(|i| desk.write(&format!("tonight/{i:02}.wav"), wav(&call(i))));
    walk(&desk, "Bird calls", |id| CALLS[id[..2].parse::<usize>().unwrap() % 3].into());
    let heard = desk.text("heard.csv");
    assert!(
        heard.lines().skip(1).map(|row| row.split(',').nth(1).unwrap()).eq((0..6).map(|i| CALLS[i % 3])),
        "{heard}"
    );
}

#[test]
fn near_infrared_spectra() {
    let desk = Desk::new();
    let header = String::from_iter(wavelengths().map(|nm| format!(",{nm}")));
    for (name, samples) in [("nir.csv", 0..80), ("batch.csv", 80..90)] {
        desk.write_table(name, &format!("sample{header}"), samples.map(|i| format!("S{i},{}", spectrum(i).join(","))));
    }
    walk(&desk, "Near-infrared spectra", |id| protein(id[1..].parse().unwrap()).to_string());
    let rows = desk.text("protein.csv");
    let predictions =
        Vec::from_iter(rows.lines().skip(1).map(|row| row.split(',').nth(1).unwrap().parse::<f64>().unwrap()));
    assert!(
        predictions.len() == 10 && predictions.iter().zip(80..).all(|(it, i)| (it - protein(i)).abs() < 1.0),
        "{rows}"
    );
}
