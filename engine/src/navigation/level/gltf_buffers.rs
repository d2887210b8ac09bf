//! The numbers in a glTF file's buffers. Every offset and count is checked before it is used.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use gltf::json::accessor::{ComponentType, GenericComponentType, Type};
use gltf::json::buffer::View;
use gltf::json::validation::{Checked, USize64};
use gltf::json::{Accessor, Index, Root};
use percent_encoding::percent_decode_str;
use throng_io::excerpt;

use crate::core::read_binary;
use crate::{Error, ErrorKind, Result};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// The item at `index`. `what` names the kind of item in an error.
pub(super) fn item<'a, T>(what: &str, items: &'a [T], index: Index<T>) -> Result<&'a T> {
    items.get(index.value()).ok_or_else(|| {
        Error::format(format!("{what} {index} is named, but the file has {}", items.len()))
    })
}

/// The JSON of a `.gltf` or `.glb` file, and the binary chunk if it has one.
pub(super) fn split_chunks(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    if !bytes.starts_with(b"glTF") {
        return Ok((bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes), None));
    }
    let cut_short = || Error::format("the file is cut short or damaged; export it again");
    let word = |at: usize| {
        let word = bytes.get(at..).and_then(<[u8]>::first_chunk).ok_or_else(cut_short)?;
        Ok(u32::from_le_bytes(*word) as usize)
    };
    let chunk = |at: usize| {
        let length = word(at)?;
        bytes.get(at + 8..).and_then(|rest| rest.get(..length)).ok_or_else(cut_short)
    };
    if word(4)? != 2 {
        let message = format!("this is glTF version {}; export it as version 2", word(4)?);
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    let json = chunk(12)?;
    let after = 20 + json.len();
    Ok((json, (after < word(8)?).then(|| chunk(after)).transpose()?))
}

/// Reads accessors, loading each buffer when it is first needed.
pub(super) struct Buffers<'a> {
    root: &'a Root,
    folder: &'a Path,
    binary_chunk: Option<&'a [u8]>,
    loaded: Vec<Option<Cow<'a, [u8]>>>,
}

impl<'a> Buffers<'a> {
    pub(super) fn new(root: &'a Root, file: &'a Path, binary_chunk: Option<&'a [u8]>) -> Self {
        let folder = file.parent().unwrap_or(Path::new(""));
        Self { root, folder, binary_chunk, loaded: vec![None; root.buffers.len()] }
    }

    /// The components of all of an accessor's elements, which must be of the type `wanted`.
    pub(super) fn numbers(&mut self, index: Index<Accessor>, wanted: Type) -> Result<Vec<f64>> {
        let accessor = item("accessor", &self.root.accessors, index)?;
        self.read(accessor, wanted).map_err(|error| error.about(format_args!("accessor {index}")))
    }

    fn read(&mut self, accessor: &Accessor, wanted: Type) -> Result<Vec<f64>> {
        let (Checked::Valid(GenericComponentType(kind)), true) =
            (accessor.component_type, accessor.type_ == Checked::Valid(wanted))
        else {
            return Err(Error::format("its type does not suit its use"));
        };
        let (Some(view), None) = (accessor.buffer_view, &accessor.sparse) else {
            let message = "it is sparse or has no data; export the level with plain buffers";
            return Err(Error::new(ErrorKind::Unsupported, message));
        };
        let view = item("buffer view", &self.root.buffer_views, view)?;
        let size = kind.size() * wanted.multiplicity();
        let stride = view.byte_stride.map_or(0, |stride| stride.0).max(size);
        let (bytes, count) = (self.bytes_of(view)?, to_size(Some(accessor.count)));
        let length =
            count.checked_sub(1).map_or(0, |gaps| gaps.saturating_mul(stride).saturating_add(size));
        let bytes = part(bytes, accessor.byte_offset, length)
            .ok_or_else(|| Error::format("it reaches past the end of its buffer view"))?;
        let components =
            bytes.chunks(stride).flat_map(|element| element[..size].chunks(kind.size()));
        Ok(components.map(|bytes| component(kind, accessor.normalized, bytes)).collect())
    }

    fn bytes_of(&mut self, view: &View) -> Result<&[u8]> {
        let buffer = item("buffer", &self.root.buffers, view.buffer)?;
        let no_data = || Error::format(format!("buffer {} has no data", view.buffer));
        let bytes = match &mut self.loaded[view.buffer.value()] {
            Some(bytes) => bytes,
            empty => empty.insert(match &buffer.uri {
                Some(uri) => Cow::Owned(fetch(uri, self.folder)?),
                None => Cow::Borrowed(self.binary_chunk.ok_or_else(no_data)?),
            }),
        };
        part(bytes, view.byte_offset, to_size(Some(view.byte_length))).ok_or_else(|| {
            Error::format(format!("buffer {} is shorter than the file says", view.buffer))
        })
    }
}

fn to_size(number: Option<USize64>) -> usize {
    number.map_or(0, |number| usize::try_from(number.0).unwrap_or(usize::MAX))
}

fn part(bytes: &[u8], offset: Option<USize64>, length: usize) -> Option<&[u8]> {
    bytes.get(to_size(offset)..)?.get(..length)
}

fn component(kind: ComponentType, is_normalised: bool, bytes: &[u8]) -> f64 {
    let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u32::from(byte));
    let (value, most) = match kind {
        ComponentType::F32 => return f32::from_bits(bits).into(),
        ComponentType::U32 => return bits.into(),
        ComponentType::U16 => (f64::from(bits), 65535.0),
        ComponentType::U8 => (f64::from(bits), 255.0),
        ComponentType::I16 => (f64::from(bits as i16), 32767.0),
        ComponentType::I8 => (f64::from(bits as i8), 127.0),
    };
    if is_normalised { (value / most).max(-1.0) } else { value }
}

/// The bytes embedded in `uri`, or those of the file that it names relative to `folder`.
fn fetch(uri: &str, folder: &Path) -> Result<Vec<u8>> {
    if let Some(data) = uri.strip_prefix("data:") {
        let bytes = data.split_once(";base64,").and_then(|(_, text)| BASE64.decode(text).ok());
        return bytes.ok_or_else(|| Error::format("an embedded buffer is not valid base64"));
    }
    let name = unescape(uri);
    if uri.contains(':') || Path::new(&name).has_root() {
        let message = format!("the buffer `{}` must be a path relative to this file", excerpt(uri));
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    let path = folder.join(&name);
    if !path.is_file() {
        let message = format!("the buffer `{}` is missing; keep it with this file", excerpt(&name));
        return Err(Error::new(ErrorKind::Io, message));
    }
    read_binary(&path, |bytes| Ok(bytes.to_vec()))
}

/// The file that `uri` names relative to `folder`, if there is one that [`fetch`] would read.
pub(super) fn file_of(uri: &str, folder: &Path) -> Option<PathBuf> {
    let name = (!uri.contains(':')).then(|| PathBuf::from(unescape(uri)))?;
    (!name.has_root()).then(|| folder.join(name)).filter(|path| path.is_file())
}

/// Turns `%20` and the like into the bytes that they stand for.
fn unescape(uri: &str) -> String {
    percent_decode_str(uri).decode_utf8_lossy().into_owned()
}
