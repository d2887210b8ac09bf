//! The navigation meshes of Polyanya and the Iron Harvest benchmark, formats 2 and 3.

mod flat;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashMap;
use throng_io::excerpt;
use throng_systems::math::DVec2;
use throng_systems::nav::polygons::{Polygons, WALL, edges};

use super::title::{has_only_keywords, lines_below_title};
use crate::core::limits::COORDINATE;
use crate::{Error, ErrorKind, Result};

/// Far beyond any real mesh. Joining two polygons takes the product of their corners.
const MAX_CORNERS: i64 = 4096;

/// A polygon's corners: a vertex, and the polygon across the edge to the next corner or [`WALL`].
/// A polygon that is not kept has none.
type Ring = Vec<(u32, u32)>;

/// The walkable polygons, in the order of the file. An edge is a wall unless it may be crossed in
/// both directions.
pub(crate) fn parse_mesh(text: &str) -> Result<Polygons> {
    let words = lines_below_title(text, |line| has_only_keywords(line, &["mesh"]))
        .flat_map(|(number, line)| line.split_whitespace().map(move |word| (number, word)));
    let mut reader = Reader { words, line: 1, index_base: 0 };
    let RawMesh { points, mut rings, lines } =
        reader.mesh().map_err(|error| error.at_line(reader.line))?;
    reverse_if_clockwise(&points, &mut rings);
    close_one_way_edges(&mut rings);
    flat::dissolve_flat_polygons(&points, &mut rings);
    let kept: Vec<usize> = (0..rings.len()).filter(|&at| !rings[at].is_empty()).collect();
    if kept.is_empty() {
        return Err(Error::invalid("the mesh has no walkable polygon"));
    }
    rings.retain(|ring| !ring.is_empty());
    for (_, across) in rings.iter_mut().flatten() {
        *across = kept.binary_search(&(*across as usize)).map_or(WALL, |at| at as u32);
    }
    Polygons::new(&points, &rings).map_err(|flaw| {
        let listed = kept[flaw.polygon];
        Error::format(format!("polygon {} {}", listed as i64 + reader.index_base, flaw.cause))
            .at_line(lines[listed])
    })
}

/// Reverses every ring if the mesh as a whole winds clockwise.
fn reverse_if_clockwise(points: &[DVec2], rings: &mut [Ring]) {
    let twice_area = |(from, to): (&(u32, u32), &(u32, u32))| {
        points[from.0 as usize].perp_dot(points[to.0 as usize])
    };
    if rings.iter().flat_map(|ring| edges(ring)).map(twice_area).sum::<f64>() < -1e-6 {
        for ring in rings {
            *ring = edges(ring).map(|(from, to)| (to.0, from.1)).collect();
            ring.reverse();
        }
    }
}

fn close_one_way_edges(rings: &mut [Ring]) {
    let mut one_way = Vec::new();
    let mut links = FxHashMap::default();
    for (ring, polygon) in rings.iter().zip(0_u32..) {
        links.extend(edges(ring).map(|(from, to)| ((polygon, from.0, to.0), from.1)));
    }
    for (polygon, ring) in rings.iter().enumerate() {
        for (edge, (from, to)) in edges(ring).enumerate() {
            if links.get(&(from.1, to.0, from.0)) == Some(&WALL) {
                one_way.push((polygon, edge));
            }
        }
    }
    one_way.into_iter().for_each(|(polygon, edge)| rings[polygon][edge].1 = WALL);
}

/// The vertices and polygons as the file lists them, but with indices that count from 0.
struct RawMesh {
    points: Vec<DVec2>,
    rings: Vec<Ring>,
    /// The line on which each polygon begins.
    lines: Vec<usize>,
}

struct Reader<Words> {
    words: Words,
    /// The line of the last word read.
    line: usize,
    /// The number of the first vertex and polygon: 0 in format 2, and 1 in format 3.
    index_base: i64,
}

impl<'a, Words: Iterator<Item = (usize, &'a str)>> Reader<Words> {
    fn mesh(&mut self) -> Result<RawMesh> {
        self.header()?;
        let vertex_count = self.whole_number("the vertex count", 0, i32::MAX.into())?;
        let polygon_count = self.whole_number("the polygon count", 0, i32::MAX.into())?;
        let (mut points, mut rings, mut lines) = (Vec::new(), Vec::new(), Vec::new());
        // Vertices at one position are welded. Floors stay apart, since only listed neighbours are joined.
        let (mut by_position, mut welded) = (FxHashMap::default(), Vec::new());
        for vertex in 0..vertex_count {
            let name = vertex + self.index_base;
            let point = self.vertex().map_err(|error| error.about(format!("vertex {name}")))?;
            let position = (point + 0.0).to_array().map(f64::to_bits);
            welded.push(*by_position.entry(position).or_insert(vertex as u32));
            points.push(point);
        }
        for polygon in 0..polygon_count {
            let name = polygon + self.index_base;
            let read = self.polygon(&welded, polygon_count);
            let (line, ring) = read.map_err(|error| error.about(format!("polygon {name}")))?;
            lines.push(line);
            rings.push(ring);
        }
        if let Some((line, _)) = self.words.next() {
            let message = format!("the mesh goes on after its {polygon_count} polygons");
            return Err(Error::format(message).at_line(line));
        }
        Ok(RawMesh { points, rings, lines })
    }

    fn header(&mut self) -> Result<()> {
        if !self.word("the header").is_ok_and(|word| word.eq_ignore_ascii_case("mesh")) {
            return Err(Error::format("this is no Polyanya mesh: it must begin with `mesh`"));
        }
        self.index_base = match self.word("the format")? {
            "2" => 0,
            "3" => 1,
            other => {
                let message = format!("the format is `{}`, but must be 2 or 3", excerpt(other));
                return Err(Error::new(ErrorKind::Unsupported, message));
            }
        };
        Ok(())
    }

    fn vertex(&mut self) -> Result<DVec2> {
        let point = DVec2::new(self.coordinate("x")?, self.coordinate("y")?);
        if self.index_base == 0 {
            // The list of polygons round the vertex is redundant, so it is skipped.
            for _ in 0..self.whole_number("the number of polygons", 0, i32::MAX.into())? {
                self.whole_number("a polygon", -1, i32::MAX.into())?;
            }
        }
        Ok(point)
    }

    /// Reads a polygon, and returns its line and its corners. `welded` has each vertex's index after welding.
    fn polygon(&mut self, welded: &[u32], polygon_count: i64) -> Result<(usize, Ring)> {
        let first = self.index_base;
        let is_walkable = first == 0 || self.whole_number("the walkable flag", 0, 1)? == 1;
        let corners = self.whole_number("the number of corners", 3, MAX_CORNERS)? as usize;
        let (line, mut ring) = (self.line, Ring::new());
        for _ in 0..corners {
            let vertex = self.whole_number("a vertex", first, welded.len() as i64 - 1 + first)?;
            ring.push((welded[(vertex - first) as usize], WALL));
        }
        let lowest = if first == 0 { -1 } else { -polygon_count };
        for corner in 0..corners {
            let across = self.whole_number("a neighbour", lowest, polygon_count - 1 + first)?;
            // The file lists the edge that ends at each corner.
            ring[(corner + corners - 1) % corners].1 = (across - first).try_into().unwrap_or(WALL);
        }
        let has_length = |(from, to): &(&(u32, u32), &(u32, u32))| is_walkable && from.0 != to.0;
        Ok((line, edges(&ring).filter(has_length).map(|(from, _)| *from).collect()))
    }

    fn coordinate(&mut self, axis: &str) -> Result<f64> {
        let word = self.word(axis)?;
        let value: f64 = word.parse().map_err(|_| {
            Error::format(format!("{axis} is `{}`, but must be a number", excerpt(word)))
        })?;
        COORDINATE.check(axis, value as f32).map(|_| value)
    }

    fn whole_number(&mut self, name: &str, low: i64, high: i64) -> Result<i64> {
        let word = self.word(name)?;
        word.parse().ok().filter(|value| (low..=high).contains(value)).ok_or_else(|| {
            let word = excerpt(word);
            Error::format(format!(
                "{name} is `{word}`, but must be a whole number from {low} to {high}"
            ))
        })
    }

    fn word(&mut self, name: &str) -> Result<&'a str> {
        let next = self.words.next();
        let (line, word) =
            next.ok_or_else(|| Error::format(format!("the file ends where {name} should be")))?;
        self.line = line;
        Ok(word)
    }
}
