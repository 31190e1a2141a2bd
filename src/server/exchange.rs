//! What routes are given, and what they give back.

use hyper::body::Bytes;
use hyper::header::{ALLOW, HeaderName};
use hyper::{Method, StatusCode};
use serde::Serialize;
use serde_json::json;

use crate::Error;

pub trait Routes: Send + Sync + 'static {
    const MOST_BODY_BYTES: usize;

    /// Each call runs on a thread of its own, and may block.
    fn answer(&self, request: &Request) -> Result<Reply, Refusal>;
}

pub struct Request {
    /// `HEAD` arrives as `GET`.
    pub method: Method,
    pub path: String,
    pub query: String,
    pub body: Bytes,
}

impl Request {
    pub fn require(&self, method: Method) -> Result<(), Refusal> {
        let problem = format!("{} takes {method}, not {}", self.path, self.method);
        let refusal = || Refusal::new(StatusCode::METHOD_NOT_ALLOWED, problem).with_header(ALLOW, method.as_str());
        if self.method == method { Ok(()) } else { Err(refusal()) }
    }
}

/// The value of a parameter in the part of an address that follows `?`.
pub fn parameter(query: &str, name: &str) -> Option<String> {
    form_urlencoded::parse(query.as_bytes()).find(|(key, _)| key == name).map(|(_, value)| value.into())
}

pub struct Reply {
    pub status: StatusCode,
    pub content_type: &'static str,
    /// Extra headers, which replace default headers of the same name.
    pub headers: Vec<(HeaderName, String)>,
    pub body: Bytes,
}

impl Reply {
    pub fn new(content_type: &'static str, body: impl Into<Bytes>) -> Self {
        Self { status: StatusCode::OK, content_type, headers: Vec::new(), body: body.into() }
    }

    pub fn json(value: &impl Serialize) -> Self {
        Self::new("application/json", serde_json::to_vec(value).unwrap_or_default())
    }

    pub fn with_header(mut self, name: HeaderName, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }
}

/// A reply of the form `{"error": "..."}`.
pub struct Refusal(pub Reply);

impl Refusal {
    pub fn new(status: StatusCode, problem: impl Into<String>) -> Self {
        Self(Reply { status, ..Reply::json(&json!({ "error": problem.into() })) })
    }

    pub fn bad_request(problem: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, problem)
    }

    pub fn with_header(self, name: HeaderName, value: impl Into<String>) -> Self {
        Self(self.0.with_header(name, value))
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Input(_) => StatusCode::BAD_REQUEST,
            Error::Write { .. } => StatusCode::INSUFFICIENT_STORAGE,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self::new(status, error.to_string())
    }
}
