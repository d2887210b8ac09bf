//! Inlines the weights that an ONNX model keeps in other files.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Component, Path, PathBuf};

use prost::{Message, decode_length_delimiter, encode_length_delimiter};
use throng_io::excerpt;

use super::onnx::{Tensor, not_onnx};
use crate::core::read_binary;
use crate::{Error, Result};

/// The protobuf tags of a model's graph, a graph's nodes and initializers, a node's attributes, an
/// attribute's tensor, and a tensor's raw and external data.
const GRAPH: usize = 7;
const NODE: usize = 1;
const INITIALIZER: usize = 5;
const ATTRIBUTE: usize = 5;
const TENSOR: usize = 5;
const RAW_DATA: usize = 9;
const EXTERNAL: [usize; 2] = [13, 14];
/// The wire type of a field that has a length.
const DELIMITED: usize = 2;
const MAX_BYTES: usize = 1 << 30;

/// Returns the model with all its weights inlined, and the files in `folder` that held them.
pub(super) fn inline_weights(model: &[u8], folder: &Path) -> Result<(Vec<u8>, Vec<PathBuf>)> {
    let (mut files, mut total) = (BTreeMap::new(), 0);
    let mut fill = |tensor: &[u8]| {
        let decoded = Tensor::decode(tensor).map_err(|_| not_onnx(&[]))?;
        let Some(name) = decoded.external("location") else { return Ok(tensor.to_vec()) };
        let content = match files.entry(within(folder, name)?) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let content = read_binary(new.key(), |bytes| Ok(bytes.to_vec()))?;
                new.insert(content)
            }
        };
        let number =
            |key, default| decoded.external(key).map_or(Some(default), |text| text.parse().ok());
        let rest = number("offset", 0).and_then(|offset| content.get(offset..));
        let numbers = rest.and_then(|rest| rest.get(..number("length", rest.len())?));
        let numbers = numbers.ok_or_else(|| {
            Error::format(format!("`{}` lacks weights that the model expects in it", excerpt(name)))
        })?;
        total += numbers.len();
        if total > MAX_BYTES {
            return Err(Error::format("its weights are larger than the limit of 1 GiB"));
        }
        let own = rewrite(tensor, &mut |tag, _| Ok(EXTERNAL.contains(&tag).then(Vec::new)))?;
        Ok([own, field(RAW_DATA, numbers)].concat())
    };
    let whole = edit_each(model, GRAPH, &mut |graph| {
        let graph = edit_each(graph, INITIALIZER, &mut fill)?;
        edit_each(&graph, NODE, &mut |node| {
            edit_each(node, ATTRIBUTE, &mut |attribute| edit_each(attribute, TENSOR, &mut fill))
        })
    })?;
    Ok((whole, files.into_keys().collect()))
}

fn within(folder: &Path, name: &str) -> Result<PathBuf> {
    match Path::new(name)
        .components()
        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
    {
        true => Ok(folder.join(name)),
        false => Err(Error::format(format!(
            "its weights must be in its own folder, which `{}` is not",
            excerpt(name)
        ))),
    }
}

fn field(tag: usize, content: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    // Encoding into a `Vec` cannot fail.
    [tag << 3 | DELIMITED, content.len()]
        .into_iter()
        .for_each(|number| _ = encode_length_delimiter(number, &mut bytes));
    [&bytes, content].concat()
}

/// Passes the content of each field with that tag through `edit`.
fn edit_each(
    message: &[u8],
    wanted: usize,
    edit: &mut dyn FnMut(&[u8]) -> Result<Vec<u8>>,
) -> Result<Vec<u8>> {
    rewrite(message, &mut |tag, content| {
        (tag == wanted).then(|| Ok(field(tag, &edit(content)?))).transpose()
    })
}

type Replace<'a> = dyn FnMut(usize, &[u8]) -> Result<Option<Vec<u8>>> + 'a;

/// Copies a message field by field, since decoding would drop the fields that [`super::onnx`] does
/// not declare. `replace` is given each field's tag and content, and may return the bytes to write
/// instead.
fn rewrite(mut rest: &[u8], replace: &mut Replace<'_>) -> Result<Vec<u8>> {
    let varint = |bytes: &mut &[u8]| decode_length_delimiter(bytes).map_err(|_| not_onnx(&[]));
    let mut copy = Vec::new();
    while !rest.is_empty() {
        let (start, key) = (rest, varint(&mut rest)?);
        let length = match key & 7 {
            0 => varint(&mut rest).map(|_| 0)?,
            1 => 8,
            5 => 4,
            DELIMITED => varint(&mut rest)?,
            _ => usize::MAX,
        };
        let content = rest.split_off(..length).ok_or_else(|| not_onnx(&[]))?;
        copy.extend(
            replace(key >> 3, content)?.as_deref().unwrap_or(&start[..start.len() - rest.len()]),
        );
    }
    Ok(copy)
}
