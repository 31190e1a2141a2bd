//! Who may send requests.
//!
//! Any web page that the user has open can send requests to the loopback address. A browser says where such a request
//! comes from, in `Origin` and `Sec-Fetch-Site`. A page can also have its own name point at the loopback address, and
//! so seem to be of our origin; `Host` then still shows that name.

use std::net::IpAddr;

use base64::Engine;
use hyper::header::{AUTHORIZATION, COOKIE, HOST, ORIGIN, WWW_AUTHENTICATE};
use hyper::http::request::Parts;
use hyper::http::uri::Authority;
use hyper::{Method, StatusCode};
use ring::digest::{SHA256, digest};
use ring::rand::SystemRandom;

use super::exchange::{Refusal, parameter};
use crate::settings::TOKEN;
use crate::{Error, Result};

const FEWEST_TOKEN_CHARS: usize = 12;

pub struct Guard {
    token: Option<String>,
    /// Browsers share cookies among the ports of a host, so the name includes the port.
    cookie_name: String,
}

impl Guard {
    pub fn new(token: Option<String>, port: u16) -> Result<Self> {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~+/=".contains(&byte);
        if token.as_ref().is_some_and(|token| token.len() < FEWEST_TOKEN_CHARS || !token.bytes().all(is_plain)) {
            let need = format!("{FEWEST_TOKEN_CHARS} or more letters, digits or any of -._~+/=");
            return Err(Error::input(format!("the token must have {need}; `openssl rand -hex 16` makes one")));
        }
        Ok(Self { token, cookie_name: format!("scant-{port}") })
    }

    pub fn token(&self) -> Option<&str> {
        self.token.as_deref()
    }

    /// If the request has the token in its address, this returns the cookie that lets the page's later requests in.
    pub fn admit(&self, request: &Parts) -> Result<Option<String>, Refusal> {
        let header = |name: &str| request.headers.get(name).map(|value| value.to_str().unwrap_or("?"));
        let forbidden = |problem: &str| Err(Refusal::new(StatusCode::FORBIDDEN, problem));
        let host = header(HOST.as_str()).unwrap_or_default();
        // A page that uses DNS rebinding does not know the token, so `Host` is checked only when there is no token.
        if self.token.is_none() && !is_loopback(host) {
            return forbidden(&format!(
                "the header Host must name localhost; to be reached by another name, start with {TOKEN}"
            ));
        }
        let is_ours = |origin: &str| origin.split_once("://").is_some_and(|(_, it)| it.eq_ignore_ascii_case(host));
        // A link from elsewhere may open the first page, which neither changes nor gives away anything.
        let follows_link =
            request.method == Method::GET && request.uri.path() == "/" && header("sec-fetch-dest") == Some("document");
        let is_from_elsewhere = matches!(header("sec-fetch-site"), Some("cross-site" | "same-site")) && !follows_link;
        if is_from_elsewhere || !header(ORIGIN.as_str()).is_none_or(is_ours) {
            return forbidden("the request has the Origin of another web page, and those are not served");
        }
        let Some(token) = &self.token else { return Ok(None) };
        // Compare hashes, so that timing does not reveal how much of a guess was right.
        let hash = |text: &str| digest(&SHA256, text.as_bytes());
        let is_token = |given: &str| hash(given.trim()).as_ref() == hash(token).as_ref();
        if parameter(request.uri.query().unwrap_or_default(), "token").is_some_and(|given| is_token(&given)) {
            return Ok(Some(format!("{}={token}; HttpOnly; SameSite=Strict; Path=/", self.cookie_name)));
        }
        let credentials = header(AUTHORIZATION.as_str()).and_then(|value| value.split_once(' '));
        let bearer = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let cookies = String::from_utf8_lossy(request.headers.get(COOKIE).map_or(&[], |value| value.as_bytes()));
        let cookies = cookies.split(';').filter_map(|cookie| cookie.trim().split_once('='));
        if cookies.filter(|(name, _)| *name == self.cookie_name).chain(bearer).any(|(_, given)| is_token(given)) {
            return Ok(None);
        }
        let problem = "the token is missing or wrong; open the address that scant printed, or send the header \
                       `Authorization: Bearer TOKEN`";
        Err(Refusal::new(StatusCode::UNAUTHORIZED, problem).with_header(WWW_AUTHENTICATE, "Bearer"))
    }
}

/// Any port will do, since an SSH tunnel may end on another one.
fn is_loopback(host: &str) -> bool {
    let Ok(authority) = host.parse::<Authority>() else { return false };
    let name = authority.host().trim_matches(['[', ']']);
    name.eq_ignore_ascii_case("localhost") || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

pub fn random_token() -> Result<String> {
    let bytes = ring::rand::generate::<[u8; 18]>(&SystemRandom::new());
    let bytes =
        bytes.map_err(|_| Error::input(format!("the system gives no random numbers for a token; give {TOKEN}")))?;
    Ok(base64::prelude::BASE64_URL_SAFE_NO_PAD.encode(bytes.expose()))
}
