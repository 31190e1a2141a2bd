//! Files from the Hugging Face hub, through the cache that its other clients use.
//!
//! The `hf-hub` crate cannot replace this file. Version 1.0 always brings in `reqwest`, `hf-xet` and their async stack.
//! Version 0.5 can use `ureq`, but it checks no hash, ignores `HF_HUB_OFFLINE` and `Retry-After`, does not cache that a
//! file is absent, and asks for the commit with GET, though mirrors give it only for HEAD.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use ring::digest::{Context, SHA256};
use ureq::config::RedirectAuthHeaders;
use ureq::http::{Method, Request, Response};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

use super::hub_settings::HubSettings;
use super::{LARGEST_WEIGHTS, USUAL_PRETRAINED};
use crate::notices::note;
use crate::settings::PRETRAINED;
use crate::{Error, Result};

const TIMEOUT: Duration = Duration::from_secs(120);
const MOST_REDIRECTS: u32 = 5;
/// How often a request to a busy or failing server is tried. The wait doubles from a second, unless `Retry-After` sets
/// it.
const ATTEMPTS: u32 = 5;
const LONGEST_WAIT_SECONDS: u64 = 60;

/// Whether `name` has the form `owner/model`, and is not a mistyped path to a file of weights.
pub(super) fn is_name(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    let is_file = [".safetensors", ".pth", ".pt", ".bin"].iter().any(|ending| name.ends_with(ending));
    !is_file && name.split_once('/').is_some_and(|(owner, model)| is_part(owner) && is_part(model))
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("the server answered with status {0}")]
    Status(u16),
    #[error(transparent)]
    Network(#[from] ureq::Error),
    #[error(transparent)]
    Transfer(#[from] io::Error),
    #[error("{0}")]
    Rejected(&'static str),
}

/// What the hub says of a file before it is downloaded.
struct Listing {
    commit: String,
    bytes: Option<u64>,
    /// In hexadecimal. The hub gives a hash only for large files.
    sha256: Option<String>,
}

/// One model of the hub. All its files come from the same commit: the pinned commit, else the cached, else the latest.
pub(super) struct Repository {
    name: String,
    settings: HubSettings,
    agent: Agent,
    /// The model's folder in the cache.
    folder: PathBuf,
    commit: Option<String>,
}

impl Repository {
    pub fn new(name: &str, pinned: Option<&str>) -> Self {
        let settings = HubSettings::from_environment();
        let folder = settings.cache.join(format!("models--{}", name.replace('/', "--")));
        let cached = || fs::read_to_string(folder.join("refs/main")).ok().map(|text| text.trim().to_owned());
        let commit = pinned.map(String::from).or_else(cached).filter(|commit| is_hex(commit));
        #[expect(
            deprecated,
            reason = "it lacks only post-quantum key exchange, and its successor takes minutes to compile"
        )]
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
        // The default configuration follows HTTPS_PROXY and NO_PROXY.
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .http_status_as_error(false)
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .timeout_connect(Some(TIMEOUT))
            .timeout_per_read(Some(TIMEOUT));
        Self { name: name.into(), settings, agent: config.build().into(), folder, commit }
    }

    /// The path of a file that the model must have.
    pub fn required(&mut self, file: &str) -> Result<PathBuf> {
        match self.cached(file) {
            Some(path) => Ok(path),
            None if self.settings.is_offline => Err(self.offline_error(file)),
            None => self.download(file).map_err(|failure| self.explain(file, failure)),
        }
    }

    /// The path of a file, if the model has it. The cache remembers a file's absence too.
    pub fn optional(&mut self, file: &str) -> Result<Option<PathBuf>> {
        let absence = self.folder.join(".no_exist").join(self.revision()).join(file);
        if self.cached(file).is_some() || absence.exists() {
            return Ok(self.cached(file));
        } else if self.settings.is_offline {
            // Only the hub can tell whether the model has this file. Going on without it could change the features.
            return Err(self.offline_error(file));
        }
        match self.download(file) {
            Err(Failure::Status(404)) => create(&absence).map(|_| None).map_err(|cause| Error::write(&absence, cause)),
            other => other.map(Some).map_err(|failure| self.explain(file, failure)),
        }
    }

    fn offline_error(&self, file: &str) -> Error {
        let problem = format!("{file} of {} is not in the hub's cache, and HF_HUB_OFFLINE is set", self.name);
        Error::input(format!("{problem}; unset it, or give {PRETRAINED} a file"))
    }

    fn revision(&self) -> &str {
        self.commit.as_deref().unwrap_or("main")
    }

    fn path_of(&self, file: &str) -> PathBuf {
        self.folder.join("snapshots").join(self.revision()).join(file)
    }

    fn url_of(&self, file: &str) -> String {
        format!("{}/{}/resolve/{}/{file}", self.settings.endpoint, self.name, self.revision())
    }

    fn cached(&self, file: &str) -> Option<PathBuf> {
        Some(self.path_of(file)).filter(|path| path.exists())
    }

    fn download(&mut self, file: &str) -> Result<PathBuf, Failure> {
        let listing = self.listing(file)?;
        if listing.bytes.is_some_and(|bytes| bytes > LARGEST_WEIGHTS) {
            return Err(Failure::Rejected("it is larger than the limit of 4 GiB; choose a smaller encoder"));
        }
        let is_first = self.commit.is_none();
        self.commit.get_or_insert(listing.commit.clone());
        let path = self.path_of(file);
        let partial = self.path_of(&format!("{file}.part"));
        let lock = create(&self.path_of(&format!("{file}.lock")))?;
        // A failure is ignored, because some network file systems have no locks.
        drop(lock.lock());
        if !path.exists() {
            if let Some(megabytes @ 1..) = listing.bytes.map(|bytes| bytes / 1_000_000) {
                let cache = self.settings.cache.display();
                note!("downloading", format!("downloading {megabytes} MB, {file} of {}, into {cache}", self.name));
            }
            self.transfer(file, &partial)?;
            if !listing.matches(&partial)? {
                fs::remove_file(&partial)?;
                return Err(Failure::Rejected("its size or hash is not the one that the hub lists; run again"));
            }
            fs::rename(&partial, &path)?;
        }
        if is_first {
            io::Write::write_all(&mut create(&self.folder.join("refs/main"))?, listing.commit.as_bytes())?;
        }
        Ok(path)
    }

    /// Uses HEAD, because mirrors give the commit only for HEAD. Redirects within the hub, as for a renamed model, are
    /// followed. Redirects to the storage of large files are not, because that server does not know the commit.
    fn listing(&self, file: &str) -> Result<Listing, Failure> {
        let mut url = self.url_of(file);
        for _ in 0..=MOST_REDIRECTS {
            let response = self.request(Method::HEAD, &url, None)?;
            let header = |name: &str| response.headers().get(name)?.to_str().ok();
            if let Some(commit) = header("x-repo-commit").filter(|commit| is_hex(commit)) {
                let own = |name| header(name).filter(|_| response.status().is_success());
                let tag = header("x-linked-etag").or(own("etag")).map(|tag| tag.trim_matches('"').to_lowercase());
                return Ok(Listing {
                    commit: commit.into(),
                    bytes: header("x-linked-size").or(own("content-length")).and_then(|bytes| bytes.parse().ok()),
                    sha256: tag.filter(|tag| tag.len() == 64 && is_hex(tag)),
                });
            }
            let origin = self.settings.endpoint.splitn(4, '/').take(3).collect::<Vec<_>>().join("/");
            match header("location").map(|location| location.strip_prefix(&origin).unwrap_or(location)) {
                Some(path) if path.starts_with('/') => url = format!("{origin}{path}"),
                Some(_) | None => break,
            }
        }
        Err(Failure::Rejected("the answer names no commit; check HTTPS_PROXY and HF_ENDPOINT"))
    }

    /// Fetches whatever the `partial` file still lacks.
    fn transfer(&self, file: &str, partial: &Path) -> Result<(), Failure> {
        // One byte is fetched again, since a range may not be empty.
        let kept = fs::metadata(partial).map_or(0, |known| known.len().saturating_sub(1));
        let response = self.request(Method::GET, &self.url_of(file), Some(kept))?;
        let mut out = File::options().write(true).create(true).truncate(false).open(partial)?;
        out.set_len(if response.status() == 206 { kept } else { 0 })?;
        out.seek(io::SeekFrom::End(0))?;
        io::copy(&mut response.into_body().into_reader().take(LARGEST_WEIGHTS), &mut out)?;
        Ok(out.sync_all()?)
    }

    fn request(&self, method: Method, url: &str, first_byte: Option<u64>) -> Result<Response<Body>, Failure> {
        let mut attempt = 1;
        loop {
            let mut request = Request::builder().method(&method).uri(url);
            if let Some(token) = &self.settings.token {
                request = request.header("Authorization", format!("Bearer {token}"));
            }
            if let Some(first) = first_byte {
                request = request.header("Range", format!("bytes={first}-"));
            }
            let request = self.agent.configure_request(request.body(()).map_err(ureq::Error::Http)?);
            let redirects = if method == Method::HEAD { 0 } else { MOST_REDIRECTS };
            let response = self.agent.run(request.max_redirects(redirects).build())?;
            match response.status().as_u16() {
                ..400 => return Ok(response),
                status @ (429 | 500..) if attempt < ATTEMPTS => {
                    let named = response.headers().get("retry-after").and_then(|it| it.to_str().ok()?.parse().ok());
                    let seconds = named.unwrap_or(1 << (attempt - 1)).min(LONGEST_WAIT_SECONDS);
                    note!("hub_busy", format!("the hub answered with status {status}; asking again in {seconds} s"));
                    std::thread::sleep(Duration::from_secs(seconds));
                    attempt += 1;
                }
                status => return Err(Failure::Status(status)),
            }
        }
    }

    fn explain(&self, file: &str, failure: Failure) -> Error {
        let name = &self.name;
        let cause = match failure {
            Failure::Status(401) if self.settings.token.is_some() => {
                let problem = format!("the hub refused your token for {name}, which may have expired");
                let remedy = "renew it, or set HF_HUB_DISABLE_IMPLICIT_TOKEN=1 for a public model";
                return Error::input(format!("{problem}; {remedy}"));
            }
            // The hub does not tell a private model from one that does not exist.
            Failure::Status(401 | 403 | 404) => {
                let remedy = format!(
                    "check the name (try auto or {USUAL_PRETRAINED}), or set HF_TOKEN for a private or gated model"
                );
                return Error::input(format!("{name} is no file, and no model of the hub with a {file}; {remedy}"));
            }
            Failure::Status(_) => format!("{failure}; try again later"),
            Failure::Network(_) => {
                format!("{failure}; check the network, HTTPS_PROXY and HF_ENDPOINT, or give {PRETRAINED} a file")
            }
            Failure::Transfer(_) => {
                format!("{failure}; it was cut short, so check the network and the free space, and run again to go on")
            }
            Failure::Rejected(problem) => problem.into(),
        };
        Error::Download { what: format!("{file} of {name}"), cause }
    }
}

impl Listing {
    /// Whether the file at `path` has the listed size and hash.
    fn matches(&self, path: &Path) -> io::Result<bool> {
        let mut file = File::open(path)?;
        let mut hash = Context::new(&SHA256);
        let mut block = vec![0; 1 << 20];
        while let count @ 1.. = file.read(&mut block)? {
            hash.update(&block[..count]);
        }
        let hash = String::from_iter(hash.finish().as_ref().iter().map(|byte| format!("{byte:02x}")));
        let bytes = file.metadata()?.len();
        Ok(self.bytes.is_none_or(|listed| listed == bytes) && self.sha256.as_ref().is_none_or(|listed| *listed == hash))
    }
}

/// Creates a file, and the folders above it.
fn create(path: &Path) -> io::Result<File> {
    path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create(path))
}

fn is_hex(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|c| c.is_ascii_hexdigit())
}
