//! Areas in well-known text, as Shapely, PostGIS and JuPedSim write it.

use throng_io::{excerpt, unknown_name};
use throng_systems::math::DVec2;

use crate::limits::COORDINATE;
use crate::{Error, ErrorKind, Result};

const AREAS: [&str; 3] = ["POLYGON", "MULTIPOLYGON", "GEOMETRYCOLLECTION"];
const OTHER_TYPES: [&str; 13] = [
    "POINT",
    "MULTIPOINT",
    "LINESTRING",
    "MULTILINESTRING",
    "LINEARRING",
    "CIRCULARSTRING",
    "COMPOUNDCURVE",
    "CURVEPOLYGON",
    "MULTICURVE",
    "MULTISURFACE",
    "POLYHEDRALSURFACE",
    "TRIANGLE",
    "TIN",
];
/// The common systems of longitude and latitude.
const SRIDS_IN_DEGREES: [f64; 7] = [4326.0, 4258.0, 4267.0, 4269.0, 4283.0, 4490.0, 7844.0];
const EXTRA_ORDINATES: [&str; 3] = ["ZM", "Z", "M"];

/// Every polygon in the text, each as its outer ring and then its holes. Several geometries may
/// follow one another, as in a file with one to a line.
pub(crate) fn parse_wkt(text: &str) -> Result<Vec<Vec<Vec<DVec2>>>> {
    // A title has words of its own, and opens no list of points.
    let is_title = |line: &&str| {
        let line = line.split('#').next().unwrap_or(line).to_ascii_uppercase();
        let is_keyword = |word: &str| {
            let bare =
                EXTRA_ORDINATES.iter().find_map(|tag| word.strip_suffix(tag)).unwrap_or(word);
            AREAS
                .iter()
                .chain(&OTHER_TYPES)
                .chain(&["SRID", "EMPTY", ""])
                .any(|known| *known == bare)
        };
        let mut words =
            line.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty());
        let opens_list = |rest: &str| {
            let mut items =
                rest.split([' ', '\t', '\n', ',', ')']).filter(|item| !item.is_empty()).take(2);
            rest.trim().is_empty()
                || items.clone().count() == 2 && items.all(|item| item.parse::<f64>().is_ok())
        };
        let is_prose = words.clone().next().is_none() || !words.all(is_keyword);
        is_prose && !line.split('(').skip(1).any(opens_list)
    };
    let title: usize = text.split_inclusive('\n').take_while(is_title).map(str::len).sum();
    let (title, rest) = text.split_at(if title == text.len() { 0 } else { title });
    let mut reader = Reader { rest, line: 1 + title.lines().count(), ordinates: None };
    reader.geometries().map_err(|error| error.at_line(reader.line))
}

struct Reader<'a> {
    rest: &'a str,
    /// The line of the token last looked at.
    line: usize,
    /// How many numbers each point of this ring has.
    ordinates: Option<usize>,
}

impl<'a> Reader<'a> {
    fn geometries(&mut self) -> Result<Vec<Vec<Vec<DVec2>>>> {
        // A count of open collections takes the place of recursion.
        let (mut shapes, mut depth) = (Vec::new(), 0_usize);
        loop {
            match self.area_type()? {
                "POLYGON" => shapes.push(self.polygon()?),
                "MULTIPOLYGON" => shapes.extend(self.list(Self::polygon)?),
                _ if self.opens()? => {
                    depth += 1;
                    continue;
                }
                _ => {}
            }
            while depth > 0 && !self.continues()? {
                depth -= 1;
            }
            if depth == 0 {
                self.accept(";");
                if self.peek().is_empty() {
                    shapes.retain(|rings| !rings.is_empty());
                    return Ok(shapes);
                }
            }
        }
    }

    /// Reads all that comes before a geometry's bracket, and returns one of [`AREAS`].
    fn area_type(&mut self) -> Result<&'static str> {
        if self.accept("SRID") {
            self.expect("=", "`=` after SRID")?;
            if SRIDS_IN_DEGREES.contains(&self.number()?) {
                return Err(Error::invalid(
                    "this SRID is in degrees; project the geometry to metres",
                ));
            }
            self.expect(";", "`;` after the SRID")?;
        }
        if !self.peek().starts_with(char::is_alphabetic) {
            return Err(
                self.unexpected("a geometry such as POLYGON, without quotes or other columns")
            );
        }
        let word = self.take().to_ascii_uppercase();
        let bare = EXTRA_ORDINATES.iter().find_map(|tag| word.strip_suffix(tag)).unwrap_or(&word);
        if OTHER_TYPES.contains(&bare) {
            let message = format!("a {bare} cannot be used as ground; use {}", AREAS.join(", "));
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let known = AREAS.into_iter().find(|&area| area == bare);
        let known = known.ok_or_else(|| Error::format(unknown_name("geometry", &word, AREAS)))?;
        for tag in EXTRA_ORDINATES {
            self.accept(tag);
        }
        Ok(known)
    }

    fn polygon(&mut self) -> Result<Vec<Vec<DVec2>>> {
        self.list(|reader| {
            reader.ordinates = None;
            reader.list(Self::point)
        })
    }

    fn point(&mut self) -> Result<DVec2> {
        let point = DVec2::new(self.coordinate("x")?, self.coordinate("y")?);
        let mut count = 2;
        while count < 4 && self.peek().parse::<f64>().is_ok() {
            self.take();
            count += 1;
        }
        let usual = *self.ordinates.get_or_insert(count);
        if count != usual {
            let cause = format!(
                "a point has {count} numbers, but the one before has {usual}; is a comma missing?"
            );
            return Err(Error::format(cause));
        }
        Ok(point)
    }

    fn coordinate(&mut self, axis: &str) -> Result<f64> {
        let value = self.number()?;
        let checked = COORDINATE.check(axis, value as f32);
        checked
            .map(|_| value)
            .map_err(|error| Error::invalid(format!("{error}; move the geometry near the origin")))
    }

    fn number(&mut self) -> Result<f64> {
        let value = self.peek().parse().map_err(|_| self.unexpected("a number"))?;
        self.take();
        Ok(value)
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let (mut items, mut has_more) = (Vec::new(), self.opens()?);
        while has_more {
            items.push(item(self)?);
            has_more = self.continues()?;
        }
        Ok(items)
    }

    /// Reads the start of a list: whether it has items.
    fn opens(&mut self) -> Result<bool> {
        if self.accept("EMPTY") {
            return Ok(false);
        }
        self.expect("(", "`(` or EMPTY").map(|()| true)
    }

    /// Reads what follows an item: whether there is another.
    fn continues(&mut self) -> Result<bool> {
        if self.accept(")") {
            return Ok(false);
        }
        self.expect(",", "`,` or `)`").map(|()| true)
    }

    fn expect(&mut self, token: &str, wanted: &str) -> Result<()> {
        if self.accept(token) { Ok(()) } else { Err(self.unexpected(wanted)) }
    }

    fn unexpected(&mut self, wanted: &str) -> Error {
        Error::format(match self.peek() {
            "" => format!("expected {wanted}, but the text ends"),
            found => format!("expected {wanted}, but found `{}`", excerpt(found)),
        })
    }

    /// Takes the next token if it is `token`.
    fn accept(&mut self, token: &str) -> bool {
        self.peek().eq_ignore_ascii_case(token) && !self.take().is_empty()
    }

    fn take(&mut self) -> &'a str {
        let token = self.peek();
        self.rest = &self.rest[token.len()..];
        token
    }

    /// The next word, number or sign; empty at the end.
    fn peek(&mut self) -> &'a str {
        let mut rest = self.rest.trim_start();
        while rest.starts_with('#') {
            rest = rest.split_once('\n').map_or("", |(_, after)| after.trim_start());
        }
        if !rest.is_empty() {
            self.line += self.rest[..self.rest.len() - rest.len()].matches('\n').count();
        }
        self.rest = rest;
        let end = rest.find(|letter: char| letter.is_whitespace() || "(),;=#".contains(letter));
        &rest[..end.map_or(rest.len(), |end| end.max(1))]
    }
}

#[cfg(test)]
mod tests {
    use throng_systems::nav::polygons::edges;
    use throng_systems::nav::tessellate::tessellate;

    use super::*;

    #[test]
    fn every_spelling_gives_the_same_triangle() {
        let triangle = [[0.0, 0.0], [4.0, 0.0], [0.1, -3.0]].map(DVec2::from).to_vec();
        let deep = "GEOMETRYCOLLECTION(".repeat(100_000) + "POLYGON((0 0,4 0,.1 -3))";
        for text in [
            "POLYGON ((0 0, 4 0, 0.1 -3))",
            "\n polygon(\n(0\t0,+4. 0,1e-1 -3E0)\n);\n",
            "Tiny hall (ground floor)\nSRID=25832;Polygon Z ((0 0 1, 4 0 1, 0.1 -3 1))",
            "Polygon of the hall (2024)\nPOLYGON ((0 0, 4 0, # east\n0.1 -3))\n# end",
            "# (1 2)\nPOLYGON ( # outer wall\n(0 0, 4 0# east\n, 0.1 -3))",
            "POLYGONM((0 0 1, 4 0 1, 0.1 -3 NaN))",
            "MULTIPOLYGON ZM (EMPTY, ((0 0 1 2, 4 0 1 2, 0.1 -3 1 2)))",
            "GEOMETRYCOLLECTION (GEOMETRYCOLLECTION EMPTY, POLYGON ((0 0, 4 0, 0.1 -3)))",
            "POLYGON EMPTY\nPOLYGON ((0 0, 4 0, 0.1 -3))",
            &(deep + &")".repeat(100_000)),
        ] {
            assert_eq!(parse_wkt(text).unwrap(), [[triangle.clone()]], "{}", excerpt(text));
        }
    }

    #[test]
    fn holes_stay_with_their_polygon() {
        let text = "MULTIPOLYGON (((0 0, 9 0, 0 9, 0 0), (1 1, 2 1, 1 2)), ((9 9, 8 9, 9 8)))";
        let sizes = |rings: &Vec<Vec<_>>| rings.iter().map(Vec::len).collect::<Vec<_>>();
        let shapes = parse_wkt(text).unwrap();
        assert_eq!(shapes.iter().map(sizes).collect::<Vec<_>>(), [vec![4, 3], vec![3]]);
    }

    #[test]
    fn faults_name_their_line_and_cause() {
        for (text, message) in [
            (
                "",
                "line 1: expected a geometry such as POLYGON, without quotes or other columns, but the text ends",
            ),
            ("\nPOLIGON ((0 0))", "line 2: unknown geometry `POLIGON`; did you mean `POLYGON`?"),
            ("GEOMETRYCOLLECTION (\nPOINT Z (1 2 3))", "line 2: a POINT cannot be used as ground"),
            ("POLYGON ((0 0,\n1))", "line 2: expected a number, but found `)`"),
            ("POLYGON (0 0, 1 1)", "line 1: expected `(` or EMPTY, but found `0`"),
            ("POLYGON ((0 0 1 1 2 2))", "line 1: expected `,` or `)`, but found `2`"),
            ("POLYGON ((0 0,\n1 1)\n\n", "line 2: expected `,` or `)`, but the text ends"),
            (
                "POLYGON ((0 0)))",
                "line 1: expected a geometry such as POLYGON, without quotes or other columns, but found `)`",
            ),
            ("POLYGON ((0 0,\n\n1 5e6\n))", "line 3: y is 5000000.0, but must be from"),
            ("POLYGON ((0 0, 1 0 1 1, 0 1))", "line 1: a point has 4 numbers"),
            ("SRID=4326;POLYGON EMPTY", "line 1: this SRID is in degrees"),
            ("SRID=4326; # from PostGIS\nPOLYGON EMPTY", "line 1: this SRID is in degrees"),
            ("POLYGON ((nan 0))", "line 1: x is NaN"),
            ("POLYGON ((é 0))", "line 1: expected a number, but found `é`"),
        ] {
            let error = parse_wkt(text).unwrap_err().to_string();
            assert!(error.starts_with(message), "{error}");
        }
    }

    #[test]
    #[ignore = "needs the data folder named by THRONG_DATA"]
    fn real_floors_keep_their_area() {
        let folder = std::env::var("THRONG_DATA").unwrap();
        for name in ["BUW", "SiB2023_entrance_jupedsim", "double_bottleneck"] {
            let text = std::fs::read_to_string(format!("{folder}/pedestrians/{name}.wkt"));
            let shapes = parse_wkt(&text.unwrap()).unwrap();
            let area = |ring: &Vec<DVec2>| {
                edges(ring).map(|(from, to)| from.perp_dot(*to)).sum::<f64>().abs() / 2.0
            };
            let stated = area(&shapes[0][0]) - shapes[0][1..].iter().map(area).sum::<f64>();
            let mesh = tessellate(&shapes).unwrap();
            let covered: f64 = (0..mesh.len()).map(|polygon| mesh.area(polygon)).sum();
            println!("{name}: {} polygons cover {covered} of {stated} m²", mesh.len());
            assert!((covered - stated).abs() < 1e-4);
        }
    }
}
