//! Files from the Hugging Face hub, through the cache that its other clients use.

use std::env;
use std::path::PathBuf;

use hf_hub::Cache;
use hf_hub::api::sync::{ApiBuilder, ApiError};

use super::USUAL_PRETRAINED;
use crate::{Error, Result};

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
    let token = env::var("HF_TOKEN").ok().or_else(|| Cache::from_env().token());
    let builder = ApiBuilder::from_env().with_cache_dir(cache.path().clone()).with_token(token);
    let api = builder.with_progress(log::log_enabled!(log::Level::Info)).build();
    api.and_then(|api| api.model(repository.into()).download(file)).map_err(|cause| explain(repository, file, cause))
}

fn explain(repository: &str, file: &str, cause: ApiError) -> Error {
    let remedy = match &cause {
        // The hub does not tell a private model from one that does not exist.
        ApiError::RequestError(error) if matches!(**error, ureq::Error::Status(401 | 403 | 404, _)) => {
            let remedy = format!("check the name (try {USUAL_PRETRAINED}), or set HF_TOKEN for a private model");
            return Error::input(format!("{repository} is no file, and no model of the hub with a {file}; {remedy}"));
        }
        ApiError::IoError(_) => "it was cut short, so check the network and the free space, and run again to go on",
        ApiError::LockAcquisition(_) => "another process is downloading it, so wait, and run again",
        _ => "check the network, HTTPS_PROXY and HF_ENDPOINT, or give --pretrained a file",
    };
    Error::Download { what: format!("{file} of {repository}"), cause: format!("{cause}; {remedy}") }
}
