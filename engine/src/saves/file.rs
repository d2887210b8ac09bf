//! The frame of saves and recordings, whose layout `docs/saving.md` gives.

use std::io::BufWriter;

use lz4_flex::frame::{FrameDecoder, FrameEncoder};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Error, ErrorKind, Result};

const VERSION: u32 = 2;

/// A kind of file.
#[derive(Clone, Copy)]
pub(super) struct Kind {
    magic: &'static [u8; 8],
    name: &'static str,
}

pub(super) const SAVE: Kind = Kind { magic: b"THRONGSV", name: "save" };
pub(super) const RECORDING: Kind = Kind { magic: b"THRONGRC", name: "recording" };

/// What a file holds, by the version of its format.
pub(super) enum Content<Current, Version1> {
    Current(Current),
    Version1(Version1),
}

impl Kind {
    pub(super) fn encode(self, content: &impl Serialize) -> Result<Vec<u8>> {
        let failed = |cause: String| {
            Error::new(ErrorKind::Io, format!("cannot make the {}: {cause}", self.name))
        };
        let mut packer =
            BufWriter::new(FrameEncoder::new([&self.magic[..], &VERSION.to_le_bytes()].concat()));
        cbor4ii::serde::to_writer(&mut packer, content)
            .map_err(|cause| failed(cause.to_string()))?;
        let packer = packer.into_inner().map_err(|cause| failed(cause.to_string()))?;
        let mut bytes = packer.finish().map_err(|cause| failed(cause.to_string()))?;
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        Ok(bytes)
    }

    pub(super) fn decode<Current: DeserializeOwned, Version1: DeserializeOwned>(
        self,
        bytes: &[u8],
    ) -> Result<Content<Current, Version1>> {
        let damaged = |cause: &str| {
            Error::format(format!("the {} is damaged or cut short: {cause}", self.name))
        };
        let Some(rest) = bytes.strip_prefix(self.magic) else {
            return Err(Error::format(
                match [SAVE, RECORDING].iter().find(|other| bytes.starts_with(other.magic)) {
                    Some(other) => format!("this is a {}, not a {}", other.name, self.name),
                    None => format!("this is not a {} of Throng's", self.name),
                },
            ));
        };
        let (version, rest) =
            rest.split_first_chunk().ok_or_else(|| damaged("it has no version"))?;
        let version = u32::from_le_bytes(*version);
        if version > VERSION {
            let cause = format!(
                "the {} has format version {version}, but this Throng reads up to {VERSION}; upgrade",
                self.name
            );
            return Err(Error::new(ErrorKind::Unsupported, cause));
        }
        match rest.split_last_chunk() {
            Some((body, sum)) if xxh3_64(&bytes[..bytes.len() - 8]).to_le_bytes() == *sum => {
                let body = FrameDecoder::new(body);
                let content = match version {
                    1 => cbor4ii::serde::from_reader(body).map(Content::Version1),
                    _ => cbor4ii::serde::from_reader(body).map(Content::Current),
                };
                content.map_err(|cause| damaged(&cause.to_string()))
            }
            _ => Err(damaged("its checksum does not match")),
        }
    }
}
