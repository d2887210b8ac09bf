//! The vertices and faces of a Wavefront OBJ file.

use std::borrow::Cow;

use throng_io::excerpt;
use throng_systems::math::DVec3;
use throng_systems::math::ear_clipping::{MAX_CONCAVE_CORNERS, triangulate};

use super::triangles::Part;
use crate::{Error, Result};

/// Calls `add` with each object or group, in the file's own axes and units.
pub(super) fn read(text: &str, add: &mut impl FnMut(Part) -> Result<()>) -> Result<()> {
    let mut vertices = Vec::new();
    // Faces wait until the end, since some name vertices that are listed after them.
    let (mut faces, mut group) = (Vec::new(), 0);
    for (line, statement) in statements(text) {
        let mut words = statement.split_whitespace();
        match words.next() {
            Some("v" | "V") => vertices.push(read_vertex(words).map_err(|e| e.at_line(line))?),
            Some("f" | "F") => faces.push((group, line, vertices.len(), statement.clone())),
            Some("o" | "g") => group += 1,
            Some(word) if is_run_together(word) => {
                let message = format!("cannot read `{}`; put spaces between values", excerpt(word));
                return Err(Error::format(message).at_line(line));
            }
            _ => {}
        }
    }
    for own in faces.chunk_by(|a, b| a.0 == b.0) {
        let mut triangles = Vec::new();
        for (_, line, listed_before, statement) in own {
            read_face(statement, &vertices, *listed_before, &mut triangles)
                .map_err(|e| e.at_line(*line))?;
        }
        add(Part { triangles, is_double_sided: false }).map_err(|e| e.at_line(own[0].1))?;
    }
    Ok(())
}

/// Each statement with its first line, without comments and with continued lines joined.
fn statements(text: &str) -> impl Iterator<Item = (usize, Cow<'_, str>)> {
    // Files that were joined end to end have byte order marks within.
    let bare = text.lines().map(|line| {
        line.split('#').next().unwrap_or_default().trim_start_matches('\u{FEFF}').trim_end()
    });
    let mut lines = (1..).zip(bare);
    std::iter::from_fn(move || {
        let (number, first) = lines.next()?;
        let mut statement = Cow::Borrowed(first);
        while statement.ends_with('\\') {
            let joined = statement.to_mut();
            joined.pop();
            joined.push(' ');
            joined.push_str(lines.next().map_or("", |(_, line)| line));
        }
        Some((number, statement))
    })
}

/// Whether `word` is like `v1.5` or `f,1,2,3`. Skipping such a vertex would shift the numbers of all later ones.
fn is_run_together(word: &str) -> bool {
    let rest = word.strip_prefix(['v', 'V', 'f', 'F']);
    rest.is_some_and(|rest| !rest.starts_with(char::is_alphabetic))
}

/// Reads x, y and z, and ignores a weight or a colour after them.
fn read_vertex<'a>(mut words: impl Iterator<Item = &'a str>) -> Result<[f64; 3]> {
    let mut coordinate = || {
        let word = words.next().ok_or_else(|| Error::format("a vertex needs x, y and z"))?;
        word.parse().ok().filter(|number: &f64| number.is_finite()).ok_or_else(|| {
            Error::format(format!("`{}` is not a number such as -1.5", excerpt(word)))
        })
    };
    Ok([coordinate()?, coordinate()?, coordinate()?])
}

fn read_face(
    statement: &str,
    vertices: &[[f64; 3]],
    listed_before: usize,
    triangles: &mut Vec<[DVec3; 3]>,
) -> Result<()> {
    let corner = |word: &str| {
        let number: isize = word.split('/').next().unwrap_or_default().parse().map_err(|_| {
            Error::format(format!("`{}` is not the number of a vertex", excerpt(word)))
        })?;
        let known = if number < 0 { listed_before } else { vertices.len() };
        let index = if number < 0 { known } else { number.unsigned_abs() }
            .checked_add_signed(number.min(-1));
        index.and_then(|index| vertices.get(index).copied()).ok_or_else(|| {
            Error::format(format!(
                "a face names vertex {number}, but there are {known}, counted from 1"
            ))
        })
    };
    let corners = statement.split_whitespace().skip(1).map(corner).collect::<Result<Vec<_>>>()?;
    match corners[..] {
        [] | [_] | [_, _] => return Err(Error::format("a face needs at least three corners")),
        [a, b, c] => triangles.push([a, b, c].map(DVec3::from)),
        _ => {
            let pieces = triangulate(&corners).ok_or_else(|| {
                Error::format(format!(
                    "a concave face has {} corners, but the limit is {MAX_CONCAVE_CORNERS}; export the level as triangles",
                    corners.len()
                ))
            })?;
            triangles.extend(
                pieces.into_iter().map(|piece| piece.map(|index| DVec3::from(corners[index]))),
            );
        }
    }
    Ok(())
}
