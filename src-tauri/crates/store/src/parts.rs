//! Compressed payloads: one part for an execution's own fields and one for each step.

use std::cell::RefCell;

use serde::Serialize;
use serde::de::DeserializeOwned;
use watchdesk_model::fields::Part;
use watchdesk_model::{Execution, Step};

use crate::{Error, Reader, Result, Writer};

/// Room for the most steps that an execution may have, and its own part.
pub const SLOT_BITS: u32 = 21;

/// The id of an execution's own part. Its steps' ids follow.
pub fn head_of(key: i64) -> i64 {
    key << SLOT_BITS
}

/// The first and last id of an execution's parts.
pub fn range_of(key: i64) -> (i64, i64) {
    (head_of(key), head_of(key + 1) - 1)
}

pub fn is_head(part: i64) -> bool {
    part == head_of(part >> SLOT_BITS)
}

pub fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    thread_local! {
        // Setting up a context costs more than compressing a small step.
        static CONTEXT: RefCell<zstd::bulk::Compressor<'static>> = RefCell::default();
    }
    let json = serde_json::to_vec(value)?;
    Ok(CONTEXT.with_borrow_mut(|context| context.compress(&json))?)
}

pub fn decode<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    thread_local! {
        static CONTEXT: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
    }
    let size = zstd::zstd_safe::get_frame_content_size(body).ok().flatten().and_then(|size| u32::try_from(size).ok());
    let size = size.ok_or_else(|| Error::Damaged("a stored record has no size".to_owned()))?;
    let json = CONTEXT.with_borrow_mut(|context| context.decompress(body, size as usize))?;
    let mut reader = serde_json::Deserializer::from_slice(&json);
    // A payload at the nesting limit is deeper than that inside its part.
    reader.disable_recursion_limit();
    Ok(T::deserialize(&mut reader)?)
}

pub fn decode_any(part: i64, body: &[u8]) -> Result<Box<dyn Part>> {
    Ok(if is_head(part) { Box::new(decode::<Execution>(body)?) } else { Box::new(decode::<Step>(body)?) })
}

impl Reader<'_> {
    pub(crate) fn body(&self, part: i64) -> Result<Option<Vec<u8>>> {
        self.first("SELECT body FROM parts WHERE id = ?1", [part], |row| row.get(0))
    }

    pub(crate) fn part<T: DeserializeOwned>(&self, part: i64) -> Result<T> {
        decode(&self.body(part)?.ok_or_else(|| Error::Damaged("a stored record is missing".to_owned()))?)
    }
}

impl Writer<'_> {
    /// Whether that changed anything.
    pub(crate) fn put_part(&self, part: i64, value: &impl Serialize) -> Result<bool> {
        let body = encode(value)?;
        match self.body(part)? {
            Some(old) if old == body => return Ok(false),
            Some(old) => self.unindex(part, &old)?,
            None => {}
        }
        self.run("INSERT OR REPLACE INTO parts VALUES (?1, ?2)", (part, body))?;
        self.run("INSERT INTO unindexed VALUES (?1)", [part])?;
        Ok(true)
    }

    pub(crate) fn delete_part(&self, part: i64) -> Result<()> {
        if let Some(body) = self.body(part)? {
            self.unindex(part, &body)?;
        }
        self.run("DELETE FROM parts WHERE id = ?1", [part])?;
        self.run("DELETE FROM steps WHERE part = ?1", [part]).map(drop)
    }
}
