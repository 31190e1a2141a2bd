//! What `label` and `serve` share: where to listen, and running until told to stop.

use serde_json::json;

use super::console::{check_interrupt, print};
use super::global::Global;
use crate::Result;
use crate::server::Listener;

#[derive(clap::Args)]
pub(super) struct Listening {
    /// The port to listen on; 0 takes a free one [default: 8080 for serve; for label, the first free one from 8765]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// The address to listen on. Other machines can reach 0.0.0.0, and then need a token
    #[arg(long, default_value = "127.0.0.1", value_name = "H")]
    host: String,
    /// A secret that every request must bring [default: for label, a random one]
    #[arg(long, env = "SCANT_TOKEN", hide_env_values = true, value_name = "SECRET", hide_short_help = true)]
    token: Option<String>,
}

impl Listening {
    /// Sets the token with `make_token`, unless the user has given a token.
    pub fn with_token(self, make_token: impl FnOnce() -> Result<String>) -> Result<Self> {
        let token = self.token.filter(|token| !token.is_empty()).map_or_else(make_token, Ok)?;
        Ok(Self { token: Some(token), ..self })
    }

    pub fn bind(&self, usual_ports: &[u16], make_token: impl FnOnce() -> Result<String>) -> Result<Listener> {
        let ports = self.port.as_ref().map_or(usual_ports, std::slice::from_ref);
        Listener::bind(&self.host, ports, self.token.clone().filter(|token| !token.is_empty()), make_token)
    }
}

/// Prints a single line, even as JSON, because a script reads the address while the command still runs.
pub(super) fn print_address(address: &str, global: &Global) -> Result<()> {
    if global.json { print(json!({ "address": address })) } else { print(address) }
}

pub(super) fn is_told_to_stop() -> bool {
    check_interrupt().is_err()
}
