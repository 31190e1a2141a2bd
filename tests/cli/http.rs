//! Starting a server of the binary, and sending it requests. It listens on a free port of the loopback address.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::time::Duration;

use serde_json::Value;

use crate::Desk;

const PATIENCE: Duration = Duration::from_secs(120);

/// Dropping it kills the process, as `kill -9` does.
pub struct Server {
    pub child: Child,
    pub port: u16,
    /// That of the address that it printed. `get` and `post` send it.
    pub token: Option<String>,
}

pub struct Response {
    pub status: u16,
    /// In lower case.
    pub head: String,
    pub body: Vec<u8>,
}

impl Response {
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }

    pub fn ok(&self) -> Value {
        assert_eq!(self.status, 200, "{}", String::from_utf8_lossy(&self.body));
        self.json()
    }

    pub fn assert_refused(&self, status: u16, words: &[&str]) {
        let reply = self.json();
        let error = reply["error"].as_str().unwrap_or_default();
        assert!(self.status == status && words.iter().all(|word| error.contains(word)), "{}: {reply}", self.status);
    }

    pub fn read(mut stream: TcpStream) -> Self {
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes).unwrap();
        let end = bytes.windows(4).position(|it| it == b"\r\n\r\n").unwrap();
        let head = String::from_utf8_lossy(&bytes[..end]).to_lowercase();
        Self { status: head[9..12].parse().unwrap(), head, body: bytes.split_off(end + 4) }
    }
}

impl Server {
    pub fn start(desk: &Desk, line: &str) -> Self {
        let log = std::fs::File::create(desk.path("server.log")).unwrap();
        let mut child =
            desk.plain_command(&format!("{line} --port 0")).stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let address =
            BufReader::new(child.stdout.take().unwrap()).lines().next().and_then(Result::ok).unwrap_or_default();
        let port = address.strip_prefix("http://127.0.0.1:").and_then(|rest| rest.split('/').next()?.parse().ok());
        let mut server = Self { child, port: 0, token: address.split_once("?token=").map(|(_, token)| token.into()) };
        server.port = port.unwrap_or_else(|| panic!("{}", desk.text("server.log")));
        server
    }

    /// Sends the head of a request. It is written out by hand, so that a test can set `Host` or stop halfway.
    pub fn begin(&self, target: &str, headers: &[&str], body_len: usize) -> TcpStream {
        let mut stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let host = format!("Host: 127.0.0.1:{}", self.port);
        let host = (!headers.iter().any(|header| header.starts_with("Host"))).then_some(host.as_str());
        let headers = String::from_iter(headers.iter().copied().chain(host).flat_map(|header| [header, "\r\n"]));
        let head = format!("{target} HTTP/1.1\r\n{headers}Connection: close\r\nContent-Length: {body_len}\r\n\r\n");
        stream.write_all(head.as_bytes()).unwrap();
        stream
    }

    /// `target` is a method and a path.
    pub fn send(&self, target: &str, headers: &[&str], body: &[u8]) -> Response {
        let mut stream = self.begin(target, headers, body.len());
        stream.write_all(body).unwrap();
        Response::read(stream)
    }

    fn send_with_token(&self, target: &str, body: &[u8]) -> Response {
        let header = self.token.as_ref().map(|token| format!("Authorization: Bearer {token}"));
        self.send(target, header.as_deref().as_slice(), body)
    }

    pub fn get(&self, path: &str) -> Response {
        self.send_with_token(&format!("GET {path}"), b"")
    }

    pub fn post(&self, path: &str, body: &Value) -> Response {
        self.send_with_token(&format!("POST {path}"), body.to_string().as_bytes())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.child.kill().and_then(|()| self.child.wait()));
    }
}
