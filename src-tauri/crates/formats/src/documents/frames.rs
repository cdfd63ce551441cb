//! Cuts a stream of protobuf into requests.

use std::io::{self, BufRead, BufReader, Read};

use watchdesk_model::limits::DOCUMENT_BYTES;

use super::Refused;
use super::detect::{Input, ZSTD};

/// The tag of a request's only field, `resource_spans`.
const TAG: u8 = 0x0A;

pub struct Frames<'a> {
    input: Option<BufReader<Input<'a>>>,
    prefixed: bool,
    /// What is left of a request that was too large.
    to_skip: u64,
}

impl<'a> Frames<'a> {
    /// Requests that lie end to end have no borders, so each `resource_spans` entry is taken as one.
    pub fn new(input: Input<'a>, prefixed: bool) -> Self {
        Self { input: Some(BufReader::new(input)), prefixed, to_skip: 0 }
    }

    fn frame(&mut self, input: &mut impl BufRead) -> io::Result<Option<Result<Vec<u8>, Refused>>> {
        io::copy(&mut input.take(std::mem::take(&mut self.to_skip)), &mut io::sink())?;
        if input.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let mut request = Vec::new();
        let length = if self.prefixed { u32::from_be_bytes(bytes(input)?).into() } else { entry(input, &mut request)? };
        if length.saturating_add(request.len() as u64) > DOCUMENT_BYTES as u64 {
            self.to_skip = length;
            return Ok(Some(Err(Refused::too_many_bytes())));
        }
        if (input.take(length).read_to_end(&mut request)? as u64) < length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(Some(if request.starts_with(&ZSTD) { unpacked(&request) } else { Ok(request) }))
    }
}

impl Iterator for Frames<'_> {
    type Item = Result<Vec<u8>, Refused>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut input = self.input.take()?;
        match self.frame(&mut input) {
            Ok(frame) => {
                self.input = Some(input);
                frame
            }
            Err(error) => Some(Err(Refused::unreadable(&error))),
        }
    }
}

/// The Collector compresses each request by itself.
fn unpacked(frame: &[u8]) -> Result<Vec<u8>, Refused> {
    let mut request = Vec::new();
    let read =
        zstd::Decoder::new(frame).and_then(|zstd| zstd.take(DOCUMENT_BYTES as u64 + 1).read_to_end(&mut request));
    match read {
        Ok(length) if length > DOCUMENT_BYTES => Err(Refused::too_many_bytes()),
        Ok(_) => Ok(request),
        Err(error) => Err(Refused::because(format!("a request cannot be unpacked: {error}"))),
    }
}

/// Reads an entry's tag and length into `header`, and returns the length.
fn entry(input: &mut impl Read, header: &mut Vec<u8>) -> io::Result<u64> {
    let damaged = || io::Error::other("it is not OTLP protobuf from here on");
    if bytes(input)? != [TAG] {
        return Err(damaged());
    }
    header.push(TAG);
    for _ in 0..10 {
        let [byte] = bytes(input)?;
        header.push(byte);
        if byte < 0x80 {
            break;
        }
    }
    prost::decode_length_delimiter(&header[1..]).map(|length| length as u64).map_err(|_| damaged())
}

fn bytes<const N: usize>(input: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map(|()| bytes)
}
