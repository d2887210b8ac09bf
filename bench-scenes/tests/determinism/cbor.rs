//! A save file as a tree of CBOR values that can be edited, by the layout in `docs/saving.md`.
//!
//! The value type of `cbor4ii` widens each `f32` to an `f64`, so what it writes back is no save.

use std::io::{Read, Write};

use lz4_flex::frame::{FrameDecoder, FrameEncoder};

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// One that is not negative.
    Integer(u64),
    Bytes(Vec<u8>),
    Text(String),
    Array(Vec<Value>),
    Map(Vec<(Value, Value)>),
    /// Anything else, as it was written.
    Other(Vec<u8>),
}

impl Value {
    pub fn null() -> Self {
        Self::Other(vec![0xF6])
    }

    /// Takes one value off the front of `bytes`.
    pub fn read(bytes: &mut &[u8]) -> Self {
        let (whole, head) = (*bytes, *bytes.split_off_first().unwrap());
        let number = match head & 31 {
            small @ ..24 => small.into(),
            width => (bytes.split_off(..1 << (width - 24)).unwrap().iter())
                .fold(0, |number, &byte| number << 8 | u64::from(byte)),
        };
        match head >> 5 {
            0 => Self::Integer(number),
            2 => Self::Bytes(bytes.split_off(..number as usize).unwrap().into()),
            3 => Self::Text(
                str::from_utf8(bytes.split_off(..number as usize).unwrap()).unwrap().into(),
            ),
            4 => Self::Array((0..number).map(|_| Self::read(bytes)).collect()),
            5 => Self::Map((0..number).map(|_| (Self::read(bytes), Self::read(bytes))).collect()),
            major => {
                // A tag is followed by its content.
                (major == 6).then(|| Self::read(bytes));
                Self::Other(whole[..whole.len() - bytes.len()].into())
            }
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let (major, number, rest): (u8, u64, Vec<u8>) = match self {
            Self::Other(bytes) => return bytes.clone(),
            Self::Integer(number) => (0, *number, Vec::new()),
            Self::Bytes(bytes) => (2, bytes.len() as u64, bytes.clone()),
            Self::Text(text) => (3, text.len() as u64, text.clone().into()),
            Self::Array(items) => {
                (4, items.len() as u64, items.iter().flat_map(Self::to_bytes).collect())
            }
            Self::Map(entries) => {
                let parts = entries.iter().flat_map(|(key, value)| [key, value]);
                (5, entries.len() as u64, parts.flat_map(Self::to_bytes).collect())
            }
        };
        // The number takes the fewest of 0, 1, 2, 4 or 8 bytes that hold it.
        let width = (8 - number.leading_zeros() as usize / 8).next_power_of_two();
        let (info, width) =
            if number < 24 { (number as u8, 0) } else { (24 + width.ilog2() as u8, width) };
        [&[major << 5 | info], &number.to_be_bytes()[8 - width..], &rest].concat()
    }
}

pub fn field<'a>(map: &'a mut Value, key: &str) -> &'a mut Value {
    let Value::Map(entries) = map else { panic!("no map holds `{key}`") };
    let found = entries.iter_mut().find(|(name, _)| *name == Value::Text(key.to_owned()));
    &mut found.unwrap_or_else(|| panic!("there is no `{key}`")).1
}

pub fn unpack(file: &[u8]) -> Value {
    let mut content = Vec::new();
    FrameDecoder::new(&file[12..file.len() - 8]).read_to_end(&mut content).unwrap();
    Value::read(&mut &content[..])
}

pub fn pack(content: &Value) -> Vec<u8> {
    let mut packer = FrameEncoder::new(b"THRONGSV\x02\0\0\0".to_vec());
    packer.write_all(&content.to_bytes()).unwrap();
    let mut file = packer.finish().unwrap();
    file.extend(xxhash_rust::xxh3::xxh3_64(&file).to_le_bytes());
    file
}
