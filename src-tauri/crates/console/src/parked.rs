//! The wire form of the requests that agents park, for the listener and the demo.

use watchdesk_model::request::Parked;
pub use watchdesk_sources::parked::reply;

use crate::{Error, Result};

pub fn read(body: &[u8]) -> Result<Parked> {
    watchdesk_sources::parked::read(body).map_err(|error| Error::Invalid(error.to_string()))
}
