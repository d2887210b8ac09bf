//! Buffer views that meshopt has compressed.

use super::gltf_json::View;
use crate::{Error, Result};

/// The most bytes that a view may grow to, which is the limit on a file.
const MAX_BYTES: usize = 1 << 30;

/// Decodes the `bytes` of a compressed `view` of positions or indices.
pub(super) fn decode(view: &View, bytes: &[u8]) -> Result<Vec<u8>> {
    let (count, stride) = (view.count.0, view.byte_stride.0);
    macro_rules! by_stride {
        ($($words:literal)*) => {
            match stride {
                $(_ if stride == 4 * $words => vertices::<$words>(view, bytes),)*
                _ => None,
            }
        };
    }
    let narrowed = |indices: Vec<u32>| {
        indices.into_iter().flat_map(|index| index.to_le_bytes().into_iter().take(stride)).collect()
    };
    let decoded = match (view.mode.as_deref(), stride) {
        _ if count.saturating_mul(stride) > MAX_BYTES => None,
        (Some("ATTRIBUTES"), _) => by_stride!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16),
        (Some("TRIANGLES"), 2 | 4) if count % 3 == 0 => {
            meshopt::decode_index_buffer(bytes, count).ok().map(narrowed)
        }
        (Some("INDICES"), 2 | 4) => meshopt::decode_index_sequence(bytes, count).ok().map(narrowed),
        _ => None,
    };
    decoded.ok_or_else(|| {
        Error::format("its meshopt data cannot be decoded; export it without compression")
    })
}

fn vertices<const WORDS: usize>(view: &View, bytes: &[u8]) -> Option<Vec<u8>>
where
    [u32; WORDS]: Default,
{
    let mut vertices: Vec<[u32; WORDS]> =
        meshopt::decode_vertex_buffer(bytes, view.count.0).ok()?;
    match view.filter.as_deref() {
        None | Some("NONE") => {}
        Some("EXPONENTIAL") => meshopt::decode_filter_exp(&mut vertices),
        // The other filters are for normals, rotations and colours.
        Some(_) => return None,
    }
    Some(bytemuck::cast_slice(vertices.as_flattened()).to_vec())
}
