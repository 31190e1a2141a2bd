//! Accepting connections, reading requests within limits, and stopping cleanly. `docs/serving.md` lists the limits.

use std::convert::Infallible;
use std::io::ErrorKind;
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{self, HeaderValue};
use hyper::http::request::Parts;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{sleep, timeout};

use super::exchange::{Refusal, Reply, Request, Routes};
use super::guard::Guard;
use crate::notices::warning;
use crate::settings::{HOST, PORT};
use crate::{Error, Result};

/// Further connections wait in the system's queue. The number is below the usual limit of 1,024 open files.
const MOST_CONNECTIONS: usize = 900;
/// Limits on the complete requests that await an answer, and on the total bytes of the bodies in memory.
const MOST_WAITING: usize = 256;
const MOST_BYTES_HELD: usize = 256 << 20;
/// The time limit for a request's header, including the idle time before it. The body then gets the same time.
const READING_TIME: Duration = Duration::from_secs(75);
/// How long the requests under way may take to finish, once the server has been told to stop.
const STOPPING_TIME: Duration = Duration::from_secs(10);
const STOP_CHECK: Duration = Duration::from_millis(50);

/// These headers keep other pages from framing or embedding a reply, and users' text from running as code.
const USUAL_HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'self'; img-src 'self' data:; media-src blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub struct Listener {
    socket: std::net::TcpListener,
    address: SocketAddr,
    guard: Guard,
}

impl Listener {
    /// Takes the first of the `ports` that is free. Any address but loopback needs a token, which comes from
    /// `make_token` if none is given.
    pub fn bind(
        host: &str,
        ports: &[u16],
        token: Option<String>,
        make_token: impl FnOnce() -> Result<String>,
    ) -> Result<Self> {
        let failed = |cause: std::io::Error| match cause.kind() {
            ErrorKind::AddrInUse => Error::input(format!("port {} is in use; choose another {PORT}, or 0", ports[0])),
            _ => Error::input(format!("cannot listen on {host}, port {}: {cause}; check {HOST} and {PORT}", ports[0])),
        };
        let resolved = (host.trim_matches(['[', ']']), 0).to_socket_addrs().map_err(failed)?;
        let ip = resolved.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| failed(ErrorKind::NotFound.into()))?.ip();
        let token = if token.is_none() && !ip.is_loopback() { Some(make_token()?) } else { token };
        let addresses = Vec::from_iter(ports.iter().map(|&port| SocketAddr::new(ip, port)));
        let socket = std::net::TcpListener::bind(&addresses[..]).map_err(failed)?;
        let address = socket.set_nonblocking(true).and_then(|()| socket.local_addr()).map_err(failed)?;
        if !ip.is_loopback() {
            let remedy = "use a trusted network or a tunnel";
            warning!("unencrypted", "other machines can connect, and plain HTTP is not encrypted", remedy);
        }
        Ok(Self { guard: Guard::new(token, address.port())?, socket, address })
    }

    /// The address that reaches the server from this machine.
    pub fn url(&self) -> String {
        format!("http://{}", self.address).replace("//0.0.0.0:", "//127.0.0.1:").replace("[::]", "[::1]")
    }

    /// The [`url`](Self::url) with the token, for a browser.
    pub fn page_url(&self) -> String {
        let encoded = |token: &str| String::from_iter(form_urlencoded::byte_serialize(token.as_bytes()));
        self.url() + &self.guard.token().map_or(String::new(), |token| format!("/?token={}", encoded(token)))
    }

    /// Answers requests until `should_stop`, and then finishes those that are under way.
    pub fn serve<R: Routes>(self, routes: R, should_stop: impl Fn() -> bool) -> Result<()> {
        let failed = |cause: std::io::Error| Error::Check(format!("cannot start the server: {cause}"));
        let mut builder = tokio::runtime::Builder::new_current_thread();
        let runtime = builder.enable_all().max_blocking_threads(MOST_WAITING).build().map_err(failed)?;
        let [waiting, bytes_held] = [MOST_WAITING, MOST_BYTES_HELD].map(|count| Arc::new(Semaphore::new(count)));
        let server = Arc::new(Server { routes, guard: self.guard, waiting, bytes_held });
        let outcome = runtime.block_on(async {
            server.accept(tokio::net::TcpListener::from_std(self.socket).map_err(failed)?, should_stop).await;
            Ok(())
        });
        runtime.shutdown_timeout(STOP_CHECK);
        outcome
    }
}

struct Server<R> {
    routes: R,
    guard: Guard,
    waiting: Arc<Semaphore>,
    bytes_held: Arc<Semaphore>,
}

impl<R: Routes> Server<R> {
    async fn accept(self: Arc<Self>, socket: tokio::net::TcpListener, should_stop: impl Fn() -> bool) {
        let shutdown = GracefulShutdown::new();
        let places = Arc::new(Semaphore::new(MOST_CONNECTIONS));
        while !should_stop() {
            let next = async { Some((places.clone().acquire_owned().await.ok()?, socket.accept().await.ok()?.0)) };
            let Ok(next) = timeout(STOP_CHECK, next).await else { continue };
            let Some((place, stream)) = next else {
                // The likeliest cause is too many open files, which passes as connections close.
                sleep(STOP_CHECK).await;
                continue;
            };
            drop(stream.set_nodelay(true));
            let server = self.clone();
            let service = service_fn(move |request| server.clone().respond(request));
            let mut http = http1::Builder::new();
            http.timer(TokioTimer::new()).header_read_timeout(READING_TIME).half_close(true);
            let connection = shutdown.watch(http.serve_connection(TokioIo::new(stream), service));
            tokio::spawn(async move { drop((connection.await, place)) });
        }
        drop(socket);
        _ = timeout(STOPPING_TIME, shutdown.shutdown()).await;
    }

    async fn respond(self: Arc<Self>, request: hyper::Request<Incoming>) -> Result<Response<Full<Bytes>>, Infallible> {
        let (parts, mut body) = request.into_parts();
        let reply = self.answer(parts, &mut body).await.unwrap_or_else(|Refusal(reply)| reply);
        if !body.is_end_stream() {
            // Many clients send their whole body before they read, and would see a broken pipe in place of the refusal.
            tokio::spawn(timeout(STOPPING_TIME, async move { while let Some(Ok(_)) = body.frame().await {} }));
        }
        let mut response = Response::new(Full::new(reply.body));
        *response.status_mut() = reply.status;
        let headers = response.headers_mut();
        for (name, value) in USUAL_HEADERS.into_iter().chain([("content-type", reply.content_type)]) {
            headers.insert(name, HeaderValue::from_static(value));
        }
        for (name, value) in reply.headers {
            HeaderValue::try_from(value).into_iter().for_each(|value| _ = headers.insert(&name, value));
        }
        Ok(response)
    }

    async fn answer(self: Arc<Self>, parts: Parts, body: &mut Incoming) -> Result<Reply, Refusal> {
        let cookie = self.guard.admit(&parts)?;
        let too_slow = || Refusal::new(StatusCode::REQUEST_TIMEOUT, "the body took too long to arrive");
        let (body, bytes_held) = timeout(READING_TIME, self.read(body)).await.map_err(|_| too_slow())??;
        let place = self.waiting.clone().try_acquire_owned().map_err(|_| busy())?;
        let method = if parts.method == Method::HEAD { Method::GET } else { parts.method };
        let query = parts.uri.query().unwrap_or_default().into();
        let request = Request { method, path: parts.uri.path().into(), query, body };
        // The permits go with the work, which goes on even if its client leaves.
        let reply = tokio::task::spawn_blocking(move || {
            let _permits = (place, bytes_held);
            self.routes.answer(&request)
        });
        let failed = |_| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, "scant failed on this request; see its log");
        let mut reply = reply.await.map_err(failed)??;
        reply.headers.extend(cookie.map(|cookie| (header::SET_COOKIE, cookie)));
        Ok(reply)
    }

    /// The whole body, and the permits that count its bytes.
    async fn read(&self, body: &mut Incoming) -> Result<(Bytes, Vec<OwnedSemaphorePermit>), Refusal> {
        let mut bytes = Vec::new();
        let mut permits = Vec::new();
        // The hint is what Content-Length says is still to come.
        while body.size_hint().lower().saturating_add(bytes.len() as u64) <= R::MOST_BODY_BYTES as u64 {
            let Some(frame) = body.frame().await else { return Ok((bytes.into(), permits)) };
            let frame = frame.map_err(|cause| Refusal::bad_request(format!("the body cannot be read: {cause}")))?;
            let Ok(data) = frame.into_data() else { continue };
            permits.push(self.bytes_held.clone().try_acquire_many_owned(data.len() as u32).map_err(|_| busy())?);
            bytes.extend_from_slice(&data);
        }
        let problem = format!("the body is over the limit of {} MiB; send less at a time", R::MOST_BODY_BYTES >> 20);
        Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, problem))
    }
}

fn busy() -> Refusal {
    let limits = format!("{MOST_WAITING} requests or {} MiB", MOST_BYTES_HELD >> 20);
    Refusal::new(StatusCode::SERVICE_UNAVAILABLE, format!("the server is at its limit of {limits} waiting; try again"))
        .with_header(header::RETRY_AFTER, "1")
}
