//! The routes of the labeling page. A picture is asked for by its example's number, so no path ever comes from a
//! request.

use hyper::header::{CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY};
use hyper::{Method, StatusCode};
use serde_json::json;

use super::exchange::{Refusal, Reply, Request, Routes, parameter};
use crate::labeling::{Edited, Session};

const HTML: &str = "text/html; charset=utf-8";
/// The sides of a picture in a list, and of one that is shown alone.
const SIDES: [usize; 2] = [256, 1400];
/// The report has its styles and its pictures inside it, and no script.
const REPORT_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'";
const MOST_TAB_BYTES: usize = 64;

macro_rules! web_files {
    ($($name:literal),*) => { [$((concat!("/", $name), include_str!(concat!("../../web/", $name)))),*] };
}

const FILES: [(&str, &str); 22] = web_files![
    "index.html",
    "training.html",
    "style.css",
    "icon.svg",
    "main.js",
    "training.js",
    "server.js",
    "dom.js",
    "keys.js",
    "seen.js",
    "edits.js",
    "example.js",
    "chooser.js",
    "answers.js",
    "one.js",
    "player.js",
    "tags.js",
    "grid.js",
    "lists.js",
    "classes.js",
    "sidebar.js",
    "status.js"
];

pub struct LabelRoutes(pub std::sync::Arc<Session>);

impl Routes for LabelRoutes {
    /// Undoing the merge of a large class lists all its labels.
    const MOST_BODY_BYTES: usize = 32 << 20;

    fn answer(&self, request: &Request) -> Result<Reply, Refusal> {
        match request.path.as_str() {
            "/api/edit" | "/api/next" | "/api/train" => request.require(Method::POST).and_then(|()| self.post(request)),
            _ => request.require(Method::GET).and_then(|()| self.get(request)),
        }
    }
}

impl LabelRoutes {
    fn post(&self, request: &Request) -> Result<Reply, Refusal> {
        let session = &self.0;
        let tab = parameter(&request.query, "tab").filter(|tab| tab.len() <= MOST_TAB_BYTES);
        if parameter(&request.query, "session").is_some_and(|id| id != session.id) {
            let problem = "scant has been started again on other data; load the page again";
            return Err(Refusal::new(StatusCode::CONFLICT, problem));
        }
        let Edited { changed, merged, next } = match request.path.as_str() {
            "/api/edit" => {
                let edit = serde_json::from_slice(&request.body).map_err(|it| Refusal::bad_request(it.to_string()))?;
                session.edit(edit, tab.as_deref())?
            }
            "/api/next" => Edited { next: session.next_for(&tab.unwrap_or_default()), ..Edited::default() },
            _ => session.ask_for_training().map(|()| Edited::default())?,
        };
        let next = next.map(|example| session.item(example)).transpose()?;
        let stored = changed.first().and_then(|&example| session.label(example));
        let summary = session.summary();
        Ok(Reply::json(
            &json!({ "changed": changed, "merged": merged, "stored": stored, "next": next, "summary": summary }),
        ))
    }

    fn get(&self, request: &Request) -> Result<Reply, Refusal> {
        let session = &self.0;
        let text = |name: &str| parameter(&request.query, name);
        let number = |name: &str, given: &str| {
            given.parse::<usize>().map_err(|_| Refusal::bad_request(format!("{name} must be a whole number")))
        };
        let example = || number("example", &text("example").unwrap_or_default());
        let examples = |name: &str| {
            let list = text(name).unwrap_or_default();
            list.split_terminator(',').map(|it| number(name, it)).collect::<Result<Vec<_>, _>>()
        };
        let offset = text("offset").map_or(Ok(0), |offset| number("offset", &offset))?;
        let not_found = || Refusal::new(StatusCode::NOT_FOUND, "there is no such page");
        let download = |name: &str, bytes: Vec<u8>| {
            Reply::new("text/csv; charset=utf-8", bytes)
                .with_header(CONTENT_DISPOSITION, format!("attachment; filename={name}"))
        };
        Ok(match request.path.as_str() {
            "/api/summary" => Reply::json(&session.summary()),
            "/api/item" => Reply::json(&session.item(example()?)?),
            "/api/reasons" => Reply::json(&session.reasons(example()?)?),
            "/api/estimate" => Reply::json(&session.estimate()),
            "/api/cards" => Reply::json(&session.cards(&examples("examples")?)?),
            "/api/grid" => Reply::json(&session.grid(&text("class").unwrap_or_default(), &examples("without")?)),
            "/api/review" => Reply::json(&session.review(text("class").as_deref(), offset)),
            "/api/skipped" => Reply::json(&session.skipped(offset)),
            "/api/search" => Reply::json(&session.search(&text("words").unwrap_or_default(), offset)),
            "/picture" => {
                let (media_type, bytes) = session.picture(example()?, SIDES[usize::from(text("large").is_some())])?;
                Reply::new(media_type, bytes)
            }
            "/sound" => Reply::new("audio/wav", session.sound(example()?)?),
            "/guesses.csv" => download("guesses.csv", session.guesses()?),
            "/predictions.csv" => download("predictions.csv", session.predictions().ok_or_else(not_found)?),
            "/report" => match session.report() {
                Some(page) => Reply::new(HTML, page).with_header(CONTENT_SECURITY_POLICY, REPORT_POLICY),
                None => web_file("/training.html").ok_or_else(not_found)?,
            },
            "/" => web_file("/index.html").ok_or_else(not_found)?,
            path => web_file(path).ok_or_else(not_found)?,
        })
    }
}

fn web_file(path: &str) -> Option<Reply> {
    let &(_, contents) = FILES.iter().find(|(name, _)| *name == path)?;
    let media_type = match path.rsplit_once('.')?.1 {
        "js" => "text/javascript; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => HTML,
    };
    Some(Reply::new(media_type, contents))
}
