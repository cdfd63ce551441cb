//! The wire form of the requests that agents park, for the listener and the demo.

pub use watchdesk_formats::parked::reply;
use watchdesk_model::request::Parked;

use crate::{Error, Result};

pub fn read(body: &[u8]) -> Result<Parked> {
    watchdesk_formats::parked::read(body).map_err(|error| Error::Invalid(error.to_string()))
}
