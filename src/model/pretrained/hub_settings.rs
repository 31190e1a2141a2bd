//! The environment variables of the Hugging Face hub, as its own client reads them.

use std::path::PathBuf;
use std::{env, fs};

pub(super) struct HubSettings {
    /// Without a slash at its end.
    pub endpoint: String,
    pub cache: PathBuf,
    pub token: Option<String>,
    pub is_offline: bool,
}

impl HubSettings {
    /// A variable that is empty counts as unset.
    pub fn from_environment() -> Self {
        let trimmed = |text: String| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        let text = |name| env::var(name).ok().and_then(trimmed);
        let is_on = |name| text(name).is_some_and(|value| ["1", "true", "yes", "on"].contains(&&*value.to_lowercase()));
        let home = dirs::home_dir().unwrap_or_default();
        let path = |name| {
            let path = PathBuf::from(env::var_os(name).filter(|value| !value.is_empty())?);
            Some(path.strip_prefix("~").map_or(path.clone(), |rest| home.join(rest)))
        };

        let hub_home =
            path("HF_HOME").unwrap_or(path("XDG_CACHE_HOME").unwrap_or(home.join(".cache")).join("huggingface"));
        let stored_token =
            || fs::read_to_string(path("HF_TOKEN_PATH").unwrap_or(hub_home.join("token"))).ok().and_then(trimmed);
        let token = text("HF_TOKEN").or(text("HUGGING_FACE_HUB_TOKEN")).or_else(stored_token);
        Self {
            endpoint: text("HF_ENDPOINT").as_deref().unwrap_or("https://huggingface.co").trim_end_matches('/').into(),
            cache: path("HF_HUB_CACHE").or(path("HUGGINGFACE_HUB_CACHE")).unwrap_or(hub_home.join("hub")),
            token: token.filter(|_| !is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN")),
            is_offline: is_on("HF_HUB_OFFLINE"),
        }
    }
}
