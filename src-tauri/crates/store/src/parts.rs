//! Payloads as JSON: one part for an execution's own fields, one for each step and one for each chunk.

use std::cell::RefCell;

use serde::Serialize;
use serde::de::DeserializeOwned;
use watchdesk_model::fields::Part;
use watchdesk_model::{Execution, Step, limits};

use crate::{Error, Reader, Result, Writer};

/// Room for an execution's own part, the most steps that it may have, and as many chunks.
pub const SLOT_BITS: u32 = 21;
/// The upper half of an execution's slots holds its chunks.
pub const FIRST_CHUNK: i64 = 1 << (SLOT_BITS - 1);
const _: () = assert!((limits::STEPS as i64) < FIRST_CHUNK);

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

pub fn is_chunk(part: i64) -> bool {
    part & FIRST_CHUNK != 0
}

/// Into one frame, with a checksum of its content.
pub fn compress(bytes: &[u8]) -> Result<Vec<u8>> {
    thread_local! {
        // Setting up a context costs more than compressing a small step.
        static CONTEXT: RefCell<zstd::bulk::Compressor<'static>> = RefCell::default();
    }
    Ok(CONTEXT.with_borrow_mut(|context| context.include_checksum(true).and_then(|()| context.compress(bytes)))?)
}

/// By the flag in the frame's header. Earlier releases wrote frames without.
pub fn has_checksum(body: &[u8]) -> bool {
    body.get(4).is_some_and(|descriptor| descriptor & 4 != 0)
}

/// As the frame's header says.
pub fn size_inside(body: &[u8]) -> Option<u64> {
    zstd::zstd_safe::get_frame_content_size(body).ok().flatten()
}

pub fn decompress(body: &[u8]) -> Result<Vec<u8>> {
    thread_local! {
        static CONTEXT: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
    }
    let size = size_inside(body).and_then(|size| u32::try_from(size).ok());
    let mut bytes = Vec::new();
    // A damaged header can ask for gigabytes.
    size.and_then(|size| bytes.try_reserve_exact(size as usize).ok()).ok_or(Error::DamagedRecord)?;
    CONTEXT
        .with_borrow_mut(|context| context.decompress_to_buffer(body, &mut bytes))
        .map_err(|_| Error::DamagedRecord)?;
    Ok(bytes)
}

pub fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    compress(&serde_json::to_vec(value)?)
}

pub fn decode<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    parse(serde_json::Deserializer::from_slice(&decompress(body)?))
}

fn parse<'a, T: DeserializeOwned>(mut reader: serde_json::Deserializer<impl serde_json::de::Read<'a>>) -> Result<T> {
    // A payload at the nesting limit is deeper than that inside its part.
    reader.disable_recursion_limit();
    T::deserialize(&mut reader).map_err(|_| Error::DamagedRecord)
}

/// With references in place of its chunks.
pub fn parse_line<T: DeserializeOwned>(line: &str) -> Result<T> {
    parse(serde_json::Deserializer::from_str(line))
}

/// What a line holds itself, without the chunks that it refers to.
pub fn parse_any(part: i64, line: &str) -> Result<Box<dyn Part>> {
    let reader = serde_json::Deserializer::from_str(line);
    Ok(if is_head(part) {
        Box::new(parse::<Execution>(reader)?)
    } else if is_chunk(part) {
        Box::new(Step { input: Some(parse(reader)?), ..Step::default() })
    } else {
        Box::new(parse::<Step>(reader)?)
    })
}

impl Reader<'_> {
    pub(crate) fn required_line(&self, part: i64) -> Result<String> {
        self.line(part)?.ok_or(Error::DamagedRecord).inspect_err(|_| self.note_lost(part))
    }

    pub(crate) fn part<T: DeserializeOwned>(&self, part: i64) -> Result<T> {
        Ok(self.part_with_size(part)?.0)
    }

    /// With the length of its JSON.
    pub(crate) fn part_with_size<T: DeserializeOwned>(&self, part: i64) -> Result<(T, usize)> {
        let line = self.required_line(part)?;
        let json = self.with_chunks(part, &line)?;
        Ok((parse_line(&json).inspect_err(|_| self.suspect(part))?, json.len()))
    }
}

impl Writer<'_> {
    /// Whether that changed anything. A part that was stored before has been read, or gone through `note_if_lost`.
    pub(crate) fn put_part(&self, part: i64, value: &impl Serialize) -> Result<bool> {
        let (new, old) = (self.without_chunks(part, serde_json::to_string(value)?)?, self.line(part)?);
        if old.as_ref() == Some(&new) {
            return Ok(false);
        }
        self.hold_chunks(part, &new)?;
        if let Some(old) = old {
            self.release_chunks(part, &old)?;
            self.unindex(part, &old)?;
        } else if self.take_lost(part) {
            self.forget_terms(part)?;
        }
        self.add_line(part, new)?;
        Ok(true)
    }

    pub(crate) fn add_line(&self, part: i64, line: String) -> Result<()> {
        self.set_line(part, line)?;
        self.queue_for_index(part)
    }

    pub(crate) fn delete_part(&self, part: i64) -> Result<()> {
        if let Some(line) = self.line(part)? {
            self.release_chunks(part, &line)?;
            self.unindex(part, &line)?;
        } else {
            self.suspect(part);
            self.forget_terms(part)?;
        }
        self.set_line(part, String::new())?;
        self.run("DELETE FROM exposures WHERE part = ?1", [part])?;
        self.run("DELETE FROM span_abouts WHERE part = ?1", [part])?;
        self.run("DELETE FROM steps WHERE part = ?1", [part]).map(drop)
    }
}
