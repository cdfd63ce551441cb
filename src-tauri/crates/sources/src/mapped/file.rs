//! Finds a mapping: one that ships with Watchdesk, or a file.

use std::fs::File;
use std::io::Read;

use watchdesk_formats::text::decoded;
use watchdesk_model::source::SourceConfig;

use super::{MAPPING, Mapping};
use crate::SourceError;

const SHIPPED: [(&str, &str); 1] = [("flows", include_str!("../../../../../mappings/flows.toml"))];
const MOST_BYTES: u64 = 1 << 20;

pub fn shipped(name: &str) -> Option<&'static str> {
    SHIPPED.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, text)| *text)
}

/// `name` is a shipped mapping's, or a file's path.
pub fn load(name: &str) -> Result<Mapping, SourceError> {
    parse(&text(name)?)
}

pub fn parse(text: &str) -> Result<Mapping, SourceError> {
    Mapping::parse(text).map_err(|fault| SourceError::settings(format!("The mapping has a fault at {fault}")))
}

pub fn text_of(config: &SourceConfig) -> Result<String, SourceError> {
    text(config.settings.get(MAPPING).map_or("", String::as_str))
}

fn text(name: &str) -> Result<String, SourceError> {
    if let Some(text) = shipped(name) {
        return Ok(text.to_owned());
    }
    let unread = |why: &dyn std::fmt::Display| SourceError::settings(format!("The mapping cannot be read: {why}."));
    match std::fs::metadata(name).ok().filter(|found| found.is_file()) {
        None => Err(unread(&"there is no file at that path. Give a TOML file, or `flows`")),
        Some(found) if found.len() > MOST_BYTES => Err(unread(&"it is larger than the limit of 1 MiB")),
        Some(_) => {
            let mut text = String::new();
            File::open(name)
                .and_then(|file| decoded(file).read_to_string(&mut text))
                .map_err(|error| unread(&error))?;
            Ok(text)
        }
    }
}
