//! Drawing a baked mesh from above, with y upward and the highest floor on top.

use std::io::Write;

use anyhow::Result;
use throng::BakedLevel;

/// Pixels along the longer side of the mesh, and in the margin round it.
const LONGEST: f32 = 1360.0;
const MARGIN: f32 = 20.0;
const BACKGROUND: [u8; 3] = [246, 243, 236];
/// The colours from the lowest ground to the highest.
const COLOURS: [[f32; 3]; 4] =
    [[70.0, 120.0, 200.0], [70.0, 185.0, 170.0], [225.0, 205.0, 90.0], [230.0, 110.0, 70.0]];
/// A drop of more metres than this from one pixel to the next is drawn as the edge of a floor.
const LEDGE: f32 = 1.0;

/// The highest polygon at a pixel, and its height there.
type Pixel = Option<(usize, f32)>;

pub fn write_png(baked: &BakedLevel, out: impl Write) -> Result<()> {
    let (mut low, mut high) = ([f32::MAX; 3], [f32::MIN; 3]);
    for corner in baked.relief().flat_map(|(_, corners)| corners) {
        low = [0, 1, 2].map(|axis| low[axis].min(corner[axis]));
        high = [0, 1, 2].map(|axis| high[axis].max(corner[axis]));
    }
    let size = [0, 1, 2].map(|axis| (high[axis] - low[axis]).max(0.01));
    let scale = LONGEST / size[0].max(size[1]);
    let [width, height] = [0, 1].map(|axis| (size[axis] * scale + 2.0 * MARGIN) as usize);
    let mut pixels = vec![None; width * height];
    for (polygon, corners) in baked.relief() {
        let project = |[x, y, z]: [f32; 3]| {
            [(x - low[0]) * scale + MARGIN, (high[1] - y) * scale + MARGIN, z].map(f64::from)
        };
        fill(&mut pixels, width, polygon, corners.map(project));
    }

    let colour = |at: usize| {
        let Some((polygon, z)) = pixels[at] else { return BACKGROUND };
        // The margin keeps every neighbour in the picture.
        let around = [at - 1, at - width, at + 1, at + width].map(|at| pixels[at]);
        let is_rim = around.iter().any(|next| next.is_none_or(|(_, below)| z - below > LEDGE));
        let is_edge = around[..2].iter().flatten().any(|next| next.0 != polygon);
        let light = match (is_rim, is_edge) {
            (true, _) => 0.25,
            (false, true) => 0.7,
            (false, false) => 1.0,
        };
        shade((z - low[2]) / size[2]).map(|part| (part * light) as u8)
    };
    let mut encoder = png::Encoder::new(out, width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&(0..pixels.len()).flat_map(colour).collect::<Vec<_>>())?;
    Ok(writer.finish()?)
}

/// Draws a triangle, given in pixels and metres of height, wherever nothing higher is.
fn fill(pixels: &mut [Pixel], width: usize, polygon: usize, [a, b, c]: [[f64; 3]; 3]) {
    let span = |axis: usize| {
        a[axis].min(b[axis]).min(c[axis]) as usize..=a[axis].max(b[axis]).max(c[axis]) as usize
    };
    let turn = |a: [f64; 3], b: [f64; 3], c: [f64; 3]| {
        (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
    };
    for row in span(1) {
        for column in span(0) {
            let centre = [column as f64 + 0.5, row as f64 + 0.5, 0.0];
            let weights = [(b, c), (c, a), (a, b)].map(|(p, q)| turn(p, q, centre) / turn(a, b, c));
            // A little generous, so that rounding leaves no gaps between triangles.
            if weights.iter().all(|weight| (-1e-3..=1.001).contains(weight)) {
                let z = (weights[0] * a[2] + weights[1] * b[2] + weights[2] * c[2]) as f32;
                let pixel = &mut pixels[row * width + column];
                if pixel.is_none_or(|(_, there)| z > there) {
                    *pixel = Some((polygon, z));
                }
            }
        }
    }
}

/// The colour at a `share` of the way from the lowest ground to the highest.
fn shade(share: f32) -> [f32; 3] {
    let along = share.clamp(0.0, 0.999) * (COLOURS.len() - 1) as f32;
    let (from, to) = (COLOURS[along as usize], COLOURS[along as usize + 1]);
    [0, 1, 2].map(|part| from[part] + (to[part] - from[part]) * along.fract())
}
