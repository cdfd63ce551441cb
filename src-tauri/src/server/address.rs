//! A server's address, and remembering it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tauri::Url;
use watchdesk_console::relay::http;
use watchdesk_console::{DataDir, Error, Result, durable};

const FILE: &str = "server.json";

/// Scheme, host and port.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Origin(String);

impl Origin {
    /// Takes a link to any of the server's pages too.
    pub fn parse(text: &str) -> std::result::Result<Self, String> {
        let text = text.trim();
        let url = if text.contains("://") { Url::parse(text) } else { Url::parse(&format!("https://{text}")) };
        let url = url.ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("give the server's address, such as https://watchdesk.example.com")?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err("leave the name and the passphrase out of the address; the window asks for them".to_owned());
        }
        if url.scheme() == "http" && !http::is_loopback(&url) {
            return Err("use https://, since plain HTTP would show your passphrase to the network".to_owned());
        }
        Ok(Self(url.origin().ascii_serialization()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Origin {
    type Error = String;

    fn try_from(text: String) -> std::result::Result<Self, String> {
        Self::parse(&text)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Address {
    pub url: Origin,
    /// Certificates to trust beside the system's.
    pub ca_file: Option<PathBuf>,
}

/// The last server. It holds nothing of a session.
#[derive(Default, Serialize, Deserialize)]
pub struct Remembered {
    pub server: Option<Address>,
    /// The window opens on it.
    connected: bool,
}

impl Remembered {
    pub fn read(dir: &DataDir) -> Self {
        let text = std::fs::read(dir.path().join(FILE)).ok();
        text.and_then(|text| serde_json::from_slice(&text).ok()).unwrap_or_default()
    }

    pub fn wanted(self) -> Option<Address> {
        self.server.filter(|_| self.connected)
    }

    /// The same server keeps its CA file, unless it is given another.
    pub fn address(self, url: Origin, ca_file: Option<PathBuf>) -> Address {
        let known = self.server.filter(|server| server.url == url).and_then(|server| server.ca_file);
        Address { url, ca_file: ca_file.map(|file| std::path::absolute(&file).unwrap_or(file)).or(known) }
    }

    /// `None` for this computer's own data.
    pub fn choose(dir: &DataDir, server: Option<&Address>) -> Result<()> {
        let Some(last) = server.cloned().or_else(|| Self::read(dir).wanted()) else { return Ok(()) };
        let (path, chosen) = (dir.path().join(FILE), Self { server: Some(last), connected: server.is_some() });
        let write = || durable::replace(&path, &serde_json::to_vec_pretty(&chosen)?);
        write().map_err(|cause| Error::File { path: path.display().to_string(), cause })
    }
}
