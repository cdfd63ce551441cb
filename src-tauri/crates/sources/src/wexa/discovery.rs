//! Finds the API of a workspace, without letting the token follow it to another server.

use url::Url;
use watchdesk_model::source::SourceErrorKind;

use super::settings::CONSOLE;
use super::wire::ConnectionInfo;
use crate::SourceError;
use crate::http::{self, Http};

/// A person confirms an API on another host by entering its address.
pub fn is_api(address: &Url) -> bool {
    address.path().trim_end_matches('/').ends_with("/v1")
}

pub async fn discover(http: &Http) -> Result<Http, SourceError> {
    if is_api(http.address()) {
        return Ok(http.clone());
    }
    let info = http.get_public::<ConnectionInfo>(&["v1", "connection-info"]).await.map_err(|error| {
        let advice = "Enter the workspace's address, or the API's, which ends in /v1.";
        match error.status {
            Some(status @ 401..=405) => SourceError {
                message: format!("This address does not say where Wexa's API is ({status}). {advice}"),
                ..error
            },
            _ => error,
        }
    })?;
    Ok(http.below(&api_address(&info.body.api.base_url, http.address())?))
}

/// The address that the workspace `named`, if it is on the origin that was entered.
pub fn api_address(named: &str, workspace: &Url) -> Result<Url, SourceError> {
    let api = workspace.join(named).ok().filter(|api| !named.is_empty() && http::origin(api.as_str()).is_some());
    let api = api.ok_or_else(|| {
        SourceError::new(
            SourceErrorKind::Protocol,
            "The workspace names no usable address for its API. Check the address.",
        )
    })?;
    if api.origin() == workspace.origin() {
        return Ok(api);
    }
    Err(SourceError::settings(format!(
        "The workspace says that its API is at {other}, and the token has not been sent there. If you trust that \
         host, confirm it: enter {api} as the address, and {workspace} as Wexa's console ({CONSOLE}).",
        other = api.origin().ascii_serialization(),
    )))
}
