//! The numbers in a glTF file's buffers. Every offset and count is checked before it is used.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;
use throng_io::excerpt;

use super::gltf_json::{Accessor, Numbers, Root, View, Whole};
use super::triangles::MAX_TRIANGLES;
use crate::core::read_binary;
use crate::{Error, ErrorKind, Result};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// The item at `index`. `what` names the kind of item in an error.
pub(super) fn item<'a, T>(what: &str, items: &'a [T], Whole(index): Whole) -> Result<&'a T> {
    items.get(index).ok_or_else(|| {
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
    /// The views that were compressed, by their indices.
    #[cfg(feature = "meshopt")]
    decoded: rustc_hash::FxHashMap<usize, Vec<u8>>,
}

impl<'a> Buffers<'a> {
    pub(super) fn new(root: &'a Root, file: &'a Path, binary_chunk: Option<&'a [u8]>) -> Self {
        let folder = file.parent().unwrap_or(Path::new(""));
        Self {
            root,
            folder,
            binary_chunk,
            loaded: vec![None; root.buffers.len()],
            #[cfg(feature = "meshopt")]
            decoded: Default::default(),
        }
    }

    /// The components of all of an accessor's elements, each of which must have `width` of them: 1 or 3.
    pub(super) fn numbers(&mut self, index: Whole, width: usize) -> Result<Vec<f64>> {
        let accessor = item("accessor", &self.root.accessors, index)?;
        self.elements(accessor, width)
            .map_err(|error| error.about(format_args!("accessor {}", index.0)))
    }

    fn elements(&mut self, accessor: &Accessor, width: usize) -> Result<Vec<f64>> {
        if accessor.element != if width == 1 { "SCALAR" } else { "VEC3" } {
            return Err(Error::format("its type does not suit its use"));
        }
        let (numbers, Whole(count)) = (accessor.numbers, accessor.count);
        let Some(sparse) = &accessor.sparse else { return self.read(numbers, count, width) };
        let mut elements = match numbers.buffer_view {
            None if count <= 3 * MAX_TRIANGLES => vec![0.0; count * width],
            _ => self.read(numbers, count, width)?,
        };
        let Numbers { buffer_view, byte_offset, .. } = sparse.values;
        let values =
            self.read(Numbers { buffer_view, byte_offset, ..numbers }, sparse.count.0, width)?;
        for (index, value) in
            self.read(sparse.indices, sparse.count.0, 1)?.into_iter().zip(values.chunks(width))
        {
            let element = elements.chunks_mut(width).nth(index as usize);
            element
                .ok_or_else(|| Error::format("a sparse index is past its end"))?
                .copy_from_slice(value);
        }
        Ok(elements)
    }

    fn read(&mut self, numbers: Numbers, count: usize, width: usize) -> Result<Vec<f64>> {
        let kind = COMPONENT_TYPES.iter().find(|kind| kind.code == numbers.component_type.0);
        let kind = kind.ok_or_else(|| Error::format("its type does not suit its use"))?;
        let index = numbers.buffer_view.ok_or_else(|| Error::format("it has no data"))?;
        let (view, size) =
            (item("buffer view", &self.root.buffer_views, index)?, kind.size * width);
        let stride = view.byte_stride.0.max(size);
        let length =
            count.checked_sub(1).map_or(0, |gaps| gaps.saturating_mul(stride).saturating_add(size));
        let bytes = part(self.view(index)?, numbers.byte_offset, length)
            .ok_or_else(|| Error::format("it reaches past the end of its buffer view"))?;
        let components = bytes.chunks(stride).flat_map(|element| element[..size].chunks(kind.size));
        Ok(components.map(|bytes| kind.value(bytes, numbers.normalized)).collect())
    }

    fn view(&mut self, Whole(index): Whole) -> Result<&[u8]> {
        let view = &self.root.buffer_views[index];
        #[cfg(feature = "meshopt")]
        if let Some(compressed) = &view.extensions.compressed {
            if !self.decoded.contains_key(&index) {
                let bytes = super::gltf_meshopt::decode(compressed, self.bytes_of(compressed)?)?;
                self.decoded.insert(index, bytes);
            }
            return Ok(&self.decoded[&index]);
        }
        self.bytes_of(view)
    }

    fn bytes_of(&mut self, view: &View) -> Result<&[u8]> {
        let (buffer, Whole(index)) =
            (item("buffer", &self.root.buffers, view.buffer)?, view.buffer);
        let no_data = || Error::format(format!("buffer {index} has no data"));
        let bytes = match &mut self.loaded[index] {
            Some(bytes) => bytes,
            empty => empty.insert(match &buffer.uri {
                Some(uri) => Cow::Owned(fetch(uri, self.folder)?),
                None => Cow::Borrowed(self.binary_chunk.ok_or_else(no_data)?),
            }),
        };
        part(bytes, view.byte_offset, view.byte_length.0)
            .ok_or_else(|| Error::format(format!("buffer {index} is shorter than the file says")))
    }
}

fn part(bytes: &[u8], offset: Whole, length: usize) -> Option<&[u8]> {
    bytes.get(offset.0..)?.get(..length)
}

/// A type of number.
struct ComponentType {
    code: usize,
    /// Bytes.
    size: usize,
    from_bits: fn(u32) -> f64,
    /// The value that stands for 1 if the number is normalised.
    unit: f64,
}

const COMPONENT_TYPES: [ComponentType; 6] = [
    ComponentType { code: 5120, size: 1, from_bits: |bits| (bits as i8).into(), unit: 127.0 },
    ComponentType { code: 5121, size: 1, from_bits: f64::from, unit: 255.0 },
    ComponentType { code: 5122, size: 2, from_bits: |bits| (bits as i16).into(), unit: 32767.0 },
    ComponentType { code: 5123, size: 2, from_bits: f64::from, unit: 65535.0 },
    ComponentType { code: 5125, size: 4, from_bits: f64::from, unit: 1.0 },
    ComponentType { code: 5126, size: 4, from_bits: |bits| f32::from_bits(bits).into(), unit: 1.0 },
];

impl ComponentType {
    fn value(&self, bytes: &[u8], is_normalised: bool) -> f64 {
        let value =
            (self.from_bits)(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u32::from(byte)));
        if is_normalised && self.size < 4 { (value / self.unit).max(-1.0) } else { value }
    }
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
