//! PNG pictures as grids of grey levels. Rows are decoded one at a time, since a whole frame could take 8 bytes a cell.

use std::io::Cursor;

use png::{BitDepth, Decoder, DecodingError, Transformations};

use crate::navigation::check_size;
use crate::{Error, Result};

/// Column, row, and the steps between columns and rows, for each pass of an interlaced picture.
const ADAM7_PASSES: [[usize; 4]; 7] = [
    [0, 0, 8, 8],
    [4, 0, 8, 8],
    [0, 4, 4, 8],
    [2, 0, 4, 4],
    [0, 2, 2, 4],
    [1, 0, 2, 2],
    [0, 1, 1, 2],
];

/// The width, the height, and each pixel's grey level, row after row from the top. A pixel that is
/// more than half transparent is 0.
pub(crate) fn parse_png(bytes: &[u8]) -> Result<(usize, usize, Vec<u8>)> {
    if !bytes.starts_with(b"\x89PNG") {
        return Err(Error::format("this is no PNG picture: it lacks the PNG signature"));
    }
    let damaged = |cause: DecodingError| Error::format(format!("the PNG is damaged: {cause}"));
    let mut decoder = Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let header = decoder.read_header_info().map_err(damaged)?;
    let (width, height) = (header.width as usize, header.height as usize);
    check_size(width, height)?;
    let passes: &[_] = if header.interlaced { &ADAM7_PASSES } else { &[[0, 0, 1, 1]] };
    let mut reader = decoder.read_info().map_err(damaged)?;
    let (colour, depth) = reader.output_color_type();
    let sample_bytes = if depth == BitDepth::Sixteen { 2 } else { 1 };
    // Grown as rows arrive, so that a header alone claims no memory.
    let mut levels = Vec::new();
    for &[left, top, column_step, row_step] in passes.iter().filter(|pass| pass[0] < width) {
        for row in (top..height).step_by(row_step) {
            let stored = reader.next_row().map_err(damaged)?;
            let stored = stored.ok_or_else(|| Error::format("the PNG lacks some of its rows"))?;
            levels.resize(levels.len().max((row + 1) * width), 0);
            let cells = levels[row * width..][left..width].iter_mut().step_by(column_step);
            let pixels = stored.data().chunks_exact(colour.samples() * sample_bytes);
            cells.zip(pixels).for_each(|(cell, pixel)| *cell = grey_level(pixel, sample_bytes));
        }
    }
    Ok((width, height, levels))
}

/// The grey level of a grey or RGB pixel, with or without alpha. Only each sample's high byte counts.
fn grey_level(pixel: &[u8], sample_bytes: usize) -> u8 {
    let sample = |index: usize| u32::from(pixel[index * sample_bytes]);
    match pixel.len() / sample_bytes {
        samples @ (2 | 4) if sample(samples - 1) < 128 => 0,
        1 | 2 => pixel[0],
        // The luma of ITU-R BT.601.
        _ => ((299 * sample(0) + 587 * sample(1) + 114 * sample(2) + 500) / 1000) as u8,
    }
}

#[cfg(test)]
mod tests {
    use png::BitDepth::{Eight, Four, One, Sixteen, Two};
    use png::ColorType::{self, Grayscale, GrayscaleAlpha, Indexed, Rgb, Rgba};

    use super::*;

    /// A picture from its rows, each with its filter byte, stored without compression.
    fn picture(size: [u32; 2], kind: (ColorType, BitDepth), adam7: bool, rows: &[u8]) -> Vec<u8> {
        let mut info = png::Info::with_size(size[0], size[1]);
        (info.color_type, info.bit_depth, info.interlaced) = (kind.0, kind.1, adam7);
        if kind.0 == Indexed {
            info.palette = Some(vec![255, 255, 255, 255, 0, 0, 9, 9, 9].into());
            info.trns = Some(vec![127, 128].into());
        }
        let (a, b) = rows.iter().fold((1, 0), |(a, b), &byte| {
            ((a + u32::from(byte)) % 65_521, (a + b + u32::from(byte)) % 65_521)
        });
        let length = rows.len() as u16;
        let (stated, inverse) = (length.to_le_bytes(), (!length).to_le_bytes());
        let zlib = [&[0x78, 1, 1][..], &stated, &inverse, rows, &(b << 16 | a).to_be_bytes()];
        let mut bytes = Vec::new();
        let mut writer = png::Encoder::with_info(&mut bytes, info).unwrap().write_header().unwrap();
        writer.write_chunk(png::chunk::IDAT, &zlib.concat()).unwrap();
        drop(writer);
        bytes
    }

    #[test]
    fn every_colour_type_and_depth_becomes_grey() {
        let cases: [(_, &[u8], [u8; 2]); 15] = [
            ((Grayscale, One), &[0b0100_0000], [0, 255]),
            ((Grayscale, Two), &[0b0110_0000], [85, 170]),
            ((Grayscale, Four), &[0x1F], [17, 255]),
            ((Grayscale, Eight), &[7, 200], [7, 200]),
            ((Grayscale, Sixteen), &[7, 99, 200, 1], [7, 200]),
            ((GrayscaleAlpha, Eight), &[50, 127, 50, 128], [0, 50]),
            ((GrayscaleAlpha, Sixteen), &[50, 0, 127, 255, 50, 0, 128, 0], [0, 50]),
            ((Rgb, Eight), &[0, 255, 0, 255, 255, 255], [150, 255]),
            ((Rgb, Sixteen), &[0, 0, 0, 0, 255, 255, 9, 0, 9, 0, 9, 0], [29, 9]),
            ((Rgba, Eight), &[9, 9, 9, 0, 255, 0, 0, 255], [0, 76]),
            ((Rgba, Sixteen), &[9, 0, 9, 0, 9, 0, 255, 0, 9, 0, 9, 0, 9, 0, 0, 255], [9, 0]),
            ((Indexed, One), &[0b0100_0000], [0, 76]),
            ((Indexed, Two), &[0b1001_0000], [9, 76]),
            ((Indexed, Four), &[0x20], [9, 0]),
            ((Indexed, Eight), &[1, 2], [76, 9]),
        ];
        for (kind, row, levels) in cases {
            let bytes = picture([2, 1], kind, false, &[&[0], row].concat());
            assert_eq!(parse_png(&bytes).unwrap(), (2, 1, levels.to_vec()), "{kind:?}");
        }
    }

    #[test]
    fn interlaced_pixels_land_in_their_places() {
        let pattern = [b"16462646", b"77777777", b"56565656", b"77777777", b"36463646"];
        let pass_of =
            |x: u32, y: u32| pattern[[0, 1, 2, 3, 4, 1, 2, 3][y as usize % 8]][x as usize % 8];
        for (width, height) in (1..12).flat_map(|width| (1..12).map(move |height| (width, height)))
        {
            let mut rows = Vec::new();
            for (pass, y) in (b'1'..=b'7').flat_map(|pass| (0..height).map(move |y| (pass, y))) {
                let columns = (0..width).filter(|&x| pass_of(x, y) == pass);
                let row: Vec<u8> = columns.map(|x| (y * width + x) as u8).collect();
                rows.extend((!row.is_empty()).then_some(0).into_iter().chain(row));
            }
            let bytes = picture([width, height], (Grayscale, Eight), true, &rows);
            assert_eq!(parse_png(&bytes).unwrap().2, Vec::from_iter(0..(width * height) as u8));
        }
    }

    #[test]
    fn damaged_and_huge_pictures_are_errors() {
        let fault = |bytes: &[u8]| parse_png(bytes).unwrap_err().to_string();
        let grey = |size| picture(size, (Grayscale, Eight), false, &[0, 1, 2]);
        assert!(fault(b"GIF89a").contains("no PNG"));
        assert!(fault(&grey([1 << 30, 1 << 30])).contains("each side must be"));
        assert!(fault(&grey([2, 9])).contains("the PNG"));
        assert!(fault(&grey([8000, 8000])).contains("the PNG"));
        (4..48).for_each(|end| assert!(fault(&grey([2, 1])[..end]).contains("the PNG")));
    }
}
