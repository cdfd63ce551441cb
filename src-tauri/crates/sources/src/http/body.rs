//! Reads an answer within the published limits.

use reqwest::Response;
use serde::de::DeserializeOwned;
use watchdesk_formats::json::{self, JsonError};
use watchdesk_model::limits::DOCUMENT_BYTES;

use super::errors::Route;
use crate::SourceError;

const LONGEST_CODE: usize = 64;

pub(super) async fn read(response: &mut Response, route: &Route) -> Result<Vec<u8>, SourceError> {
    let too_large = || {
        let message = format!("{} sent an answer past the limit of {} MiB.", route.host, DOCUMENT_BYTES >> 20);
        SourceError { too_large: true, ..SourceError::protocol(message) }
    };
    if response.content_length().is_some_and(|length| length > DOCUMENT_BYTES as u64) {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|error| route.unreachable(&error))? {
        if bytes.len() + chunk.len() > DOCUMENT_BYTES {
            return Err(too_large());
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

/// The answer's status is not a success.
pub(super) async fn refusal(mut response: Response, route: &Route) -> SourceError {
    #[derive(serde::Deserialize)]
    struct Coded {
        error: String,
    }
    let refused = route.refused(&response);
    let coded = read(&mut response, route).await.and_then(|bytes| parse::<Coded>(&bytes, route));
    SourceError { code: coded.ok().map(|coded| coded.error).filter(|code| code.len() <= LONGEST_CODE), ..refused }
}

pub(super) fn parse<T: DeserializeOwned>(bytes: &[u8], route: &Route) -> Result<T, SourceError> {
    let failed = |what: String| SourceError::protocol(format!("{} {what}", route.host));
    if bytes.trim_ascii_start().starts_with(b"<") {
        return Err(failed(
            "answered with a web page and not JSON. Check that the address is the API's, with no sign-in page before it."
                .to_owned(),
        ));
    }
    json::parse_answer(bytes).map_err(|error| match error {
        // The parser's own message may quote the answer, so only its position is passed on.
        JsonError::Syntax(error) => {
            let what = if error.is_data() { "JSON of an unexpected shape" } else { "invalid JSON" };
            let (line, column) = (error.line(), error.column());
            failed(format!("sent {what} (line {line}, column {column}). Check the source's address and kind."))
        }
        dense @ JsonError::TooDense => {
            SourceError { too_large: true, ..failed(format!("sent an answer that cannot be read ({dense}).")) }
        }
        other => failed(format!("sent an answer that cannot be read ({other}).")),
    })
}
