//! Files from the Hugging Face hub, through the cache that its other clients use.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::Duration;
use std::{env, io};

use hf_hub::api::sync::ApiBuilder;
use hf_hub::{Cache, Repo};
use ureq::{AgentBuilder, RedirectAuthHeaders};

use super::USUAL_PRETRAINED;
use crate::{Error, Result};

const PATIENCE: Duration = Duration::from_secs(120);

/// Whether it is `owner/model`, and not a mistyped file.
pub(super) fn is_name(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    let is_file = [".safetensors", ".pth", ".pt", ".bin"].iter().any(|ending| name.ends_with(ending));
    !is_file && name.split_once('/').is_some_and(|(owner, model)| is_part(owner) && is_part(model))
}

pub(super) fn fetch(repository: &str, file: &str) -> Result<PathBuf> {
    let cache = env::var_os("HF_HUB_CACHE").map_or_else(Cache::from_env, |folder| Cache::new(folder.into()));
    if let Some(path) = cache.model(repository.into()).get(file) {
        return Ok(path);
    }
    if env::var("HF_HUB_OFFLINE").is_ok_and(|value| ["1", "true", "yes", "on"].contains(&&*value.to_lowercase())) {
        let remedy = "unset it, or give --pretrained a file";
        return Err(Error::input(format!(
            "{repository} is not in the hub's cache, and HF_HUB_OFFLINE is set; {remedy}"
        )));
    }
    log::info!("downloading {file} of {repository} into {}", cache.path().display());
    download(&cache, repository, file).map_err(|cause| explain(repository, file, &*cause))
}

/// hf-hub's own transfer looks for the commit in the answer to a ranged GET. Mirrors give it only for HEAD, which is
/// what the Python client sends.
fn download(cache: &Cache, repository: &str, file: &str) -> Result<PathBuf, Box<dyn std::error::Error>> {
    let url = ApiBuilder::from_env().build()?.model(repository.into()).url(file);
    let token = env::var("HF_TOKEN").ok().or_else(|| Cache::from_env().token());
    let request = |method, redirects| {
        let agent = AgentBuilder::new().try_proxy_from_env(true).timeout_read(PATIENCE).redirects(redirects);
        let request = agent.redirect_auth_headers(RedirectAuthHeaders::SameHost).build().request(method, &url);
        token.iter().fold(request, |request, token| request.set("Authorization", &format!("Bearer {token}")))
    };
    // Large files are redirected to a server that does not know the commit.
    let head = request("HEAD", 0).call()?;
    let commit =
        head.header("X-Repo-Commit").filter(|hash| !hash.is_empty() && hash.bytes().all(|c| c.is_ascii_hexdigit()));
    let commit = commit.ok_or("the answer names no commit; the model may have been renamed")?;

    let folder = cache.path().join(Repo::model(repository.into()).folder_name()).join("snapshots").join(commit);
    let (path, partial) = (folder.join(file), folder.join(format!("{file}.part")));
    fs::create_dir_all(&folder)?;
    let lock = File::create(folder.join(format!("{file}.lock")))?;
    // Some network file systems have no locks.
    drop(lock.lock());
    if !path.exists() {
        // One byte is fetched again, since a range may not be empty.
        let kept = fs::metadata(&partial).map_or(0, |known| known.len().saturating_sub(1));
        let answer = request("GET", 5).set("Range", &format!("bytes={kept}-")).call()?;
        let mut out = File::options().write(true).create(true).truncate(false).open(&partial)?;
        out.set_len(if answer.status() == 206 { kept } else { 0 })?;
        io::Seek::seek(&mut out, io::SeekFrom::End(0))?;
        io::copy(&mut answer.into_reader(), &mut out)?;
        out.sync_all()?;
        fs::rename(&partial, &path)?;
    }
    cache.model(repository.into()).create_ref(commit)?;
    Ok(path)
}

fn explain(repository: &str, file: &str, cause: &(dyn std::error::Error + 'static)) -> Error {
    // The hub does not tell a private model from one that does not exist.
    if let Some(ureq::Error::Status(401 | 403 | 404, _)) = cause.downcast_ref() {
        let remedy = format!("check the name (try {USUAL_PRETRAINED}), or set HF_TOKEN for a private model");
        return Error::input(format!("{repository} is no file, and no model of the hub with a {file}; {remedy}"));
    }
    let remedy = match cause.is::<io::Error>() {
        true => "it was cut short, so check the network and the free space, and run again to go on",
        false => "check the network, HTTPS_PROXY and HF_ENDPOINT, or give --pretrained a file",
    };
    Error::Download { what: format!("{file} of {repository}"), cause: format!("{cause}; {remedy}") }
}
