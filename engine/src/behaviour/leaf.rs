//! The built-in leaves and their ports, as read from XML.

use throng_systems::math::Vec2;

use super::ValueKind;
use super::blackboard::Layout;
use crate::describe::choose;
use crate::error::{excerpt, unknown_name};
use crate::formats::Element;
use crate::limits::{self, Limit};
use crate::{Error, ErrorKind, Result, Tactic};

/// A number that a leaf reads.
#[derive(Clone, Copy, Debug)]
pub(super) enum Number {
    Literal(f32),
    /// A blackboard column, and the port's range, to which its values are clamped.
    Column(usize, Limit),
}

/// A point that a leaf reads.
#[derive(Clone, Copy, Debug)]
pub(super) enum Point {
    Literal(Vec2),
    Columns(usize),
}

/// A leaf with its ports resolved. `layer` counts the layers that the tree names; any other
/// `usize` is a blackboard column that the leaf writes.
#[derive(Clone, Copy, Debug)]
pub(super) enum Leaf {
    Constant(bool),
    IsAbove {
        value: Number,
        threshold: Number,
    },
    Chance {
        probability: Number,
    },
    CanSee {
        within: Number,
        position: Option<usize>,
    },
    Locate {
        position: usize,
    },
    PickPoint {
        around: Option<Point>,
        within: Number,
        point: usize,
    },
    NextHop {
        other: Point,
        tactic: Tactic,
        point: usize,
    },
    Stamp {
        layer: usize,
        amount: Number,
    },
    SampleInfluence {
        layer: usize,
        value: usize,
    },
    Sleep {
        msec: Number,
        wake_tick: usize,
    },
    MoveTo {
        goal: Point,
        pace: Number,
    },
    Chase {
        reach: Number,
        pace: Number,
    },
    Flee {
        from: Point,
        distance: Number,
        pace: Number,
    },
    /// `sign` is 1 for uphill and -1 for downhill.
    FollowInfluence {
        layer: usize,
        sign: f32,
        pace: Number,
    },
}

type Build = fn(&mut Ports<'_>) -> Result<Leaf>;

pub(super) const BUILT_IN: [(&str, Build); 15] = [
    ("AlwaysSuccess", |_| Ok(Leaf::Constant(true))),
    ("AlwaysFailure", |_| Ok(Leaf::Constant(false))),
    ("IsAbove", |ports| {
        let value = ports.number("value", limits::NUMBER, None)?;
        Ok(Leaf::IsAbove { value, threshold: ports.number("threshold", limits::NUMBER, None)? })
    }),
    ("Chance", |ports| {
        Ok(Leaf::Chance { probability: ports.number("probability", limits::SHARE, None)? })
    }),
    ("CanSee", |ports| {
        let within = ports.number("within", limits::DISTANCE, Some(f32::MAX))?;
        Ok(Leaf::CanSee { within, position: ports.output("position", ValueKind::Point)? })
    }),
    ("Locate", |ports| {
        Ok(Leaf::Locate { position: ports.needed_output("position", ValueKind::Point)? })
    }),
    ("PickPoint", |ports| {
        let (around, within) =
            (ports.point("around")?, ports.number("within", limits::DISTANCE, None)?);
        Ok(Leaf::PickPoint {
            around,
            within,
            point: ports.needed_output("point", ValueKind::Point)?,
        })
    }),
    ("NextHop", |ports| {
        let (other, tactic) =
            (ports.needed_point("other")?, ports.text("tactic").unwrap_or("approach").parse()?);
        Ok(Leaf::NextHop { other, tactic, point: ports.needed_output("point", ValueKind::Point)? })
    }),
    ("Stamp", |ports| {
        Ok(Leaf::Stamp {
            layer: ports.layer()?,
            amount: ports.number("amount", limits::AMOUNT, Some(1.0))?,
        })
    }),
    ("SampleInfluence", |ports| {
        Ok(Leaf::SampleInfluence {
            layer: ports.layer()?,
            value: ports.needed_output("value", ValueKind::Number)?,
        })
    }),
    ("Sleep", |ports| {
        let msec = ports.number("msec", limits::MILLISECONDS, None)?;
        Ok(Leaf::Sleep { msec, wake_tick: ports.layout.unnamed(ValueKind::Point) })
    }),
    ("MoveTo", |ports| Ok(Leaf::MoveTo { goal: ports.needed_point("goal")?, pace: ports.pace()? })),
    ("Chase", |ports| {
        Ok(Leaf::Chase {
            reach: ports.number("reach", limits::DISTANCE, Some(1.0))?,
            pace: ports.pace()?,
        })
    }),
    ("Flee", |ports| {
        let (from, distance) =
            (ports.needed_point("from")?, ports.number("distance", limits::DISTANCE, None)?);
        Ok(Leaf::Flee { from, distance, pace: ports.pace()? })
    }),
    ("FollowInfluence", |ports| {
        let sign = choose(
            "direction",
            ports.text("direction").unwrap_or("up"),
            &[("up", 1.0), ("down", -1.0)],
        )?;
        Ok(Leaf::FollowInfluence { layer: ports.layer()?, sign, pace: ports.pace()? })
    }),
];

/// Attributes that change what a node does in BehaviorTree.CPP, so that ignoring them would be wrong.
const SCRIPTED: [&str; 8] = [
    "_failureIf",
    "_successIf",
    "_skipIf",
    "_while",
    "_onSuccess",
    "_onFailure",
    "_onHalted",
    "_post",
];

/// The attributes of one node, and what they add to the tree.
pub(super) struct Ports<'a> {
    pub(super) element: &'a Element,
    pub(super) layout: &'a mut Layout,
    /// The layers that the tree names, each with the line of its first use.
    pub(super) layers: &'a mut Vec<(String, usize)>,
    /// The ports that the node has.
    pub(super) asked: Vec<&'static str>,
}

impl<'a> Ports<'a> {
    pub(super) fn text(&mut self, port: &'static str) -> Option<&'a str> {
        self.asked.push(port);
        self.element.attribute(port).map(str::trim).filter(|text| !text.is_empty())
    }

    /// Refuses attributes that are not ports. Editors' own, which begin with `_`, pass.
    pub(super) fn finish(&self) -> Result<()> {
        for (name, _) in &self.element.attributes {
            if SCRIPTED.contains(&name.as_str()) {
                let message = format!(
                    "scripted conditions such as `{name}` are not supported; use condition nodes"
                );
                return Err(Error::new(ErrorKind::Unsupported, message));
            }
            if !(name.starts_with('_')
                || name == "name"
                || name == "ID"
                || self.asked.contains(&name.as_str()))
            {
                return Err(Error::format(unknown_name("port", name, self.asked.iter().copied())));
            }
        }
        Ok(())
    }

    fn missing(&self, port: &str) -> Error {
        let given = self.element.attributes.iter().map(|(name, _)| name.as_str());
        let slip =
            crate::error::nearest_name(port, given.filter(|name| *name != port && *name != "name"));
        let remedy = slip.map_or(String::new(), |slip| format!("; is `{slip}` meant to be it?"));
        Error::format(format!("the port `{port}` needs a value{remedy}"))
    }

    /// The columns of the key in `text`, if that has the form `{key}`.
    fn key(
        &mut self,
        port: &str,
        text: &str,
        kind: ValueKind,
        written: bool,
    ) -> Result<Option<usize>> {
        let Some(key) = text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) else {
            return Ok(None);
        };
        let key = match key.trim() {
            "" => {
                return Err(Error::format(format!(
                    "the port `{port}` names no key between its braces"
                )));
            }
            "=" => port,
            key => key,
        };
        self.layout.declare(key, kind, written, self.element.line).map(Some)
    }

    fn number(&mut self, port: &'static str, limit: Limit, default: Option<f32>) -> Result<Number> {
        let Some(text) = self.text(port) else {
            return default.map(Number::Literal).ok_or_else(|| self.missing(port));
        };
        if let Some(slot) = self.key(port, text, ValueKind::Number, false)? {
            return Ok(Number::Column(slot, limit));
        }
        let number =
            text.parse().map_err(|_| malformed(port, text, "a number such as 1.5, or a {key}"))?;
        limit.check(port, number).map(Number::Literal)
    }

    fn pace(&mut self) -> Result<Number> {
        self.number("pace", limits::SHARE, Some(1.0))
    }

    fn point(&mut self, port: &'static str) -> Result<Option<Point>> {
        let Some(text) = self.text(port) else { return Ok(None) };
        if let Some(slot) = self.key(port, text, ValueKind::Point, false)? {
            return Ok(Some(Point::Columns(slot)));
        }
        let point = text
            .split_once(';')
            .and_then(|(x, y)| Some([x.trim().parse().ok()?, y.trim().parse().ok()?]));
        let point =
            point.ok_or_else(|| malformed(port, text, "a point such as 3;4.5, or a {key}"))?;
        Ok(Some(Point::Literal(limits::check_point(port, point)?)))
    }

    fn needed_point(&mut self, port: &'static str) -> Result<Point> {
        self.point(port)?.ok_or_else(|| self.missing(port))
    }

    fn output(&mut self, port: &'static str, kind: ValueKind) -> Result<Option<usize>> {
        let Some(text) = self.text(port) else { return Ok(None) };
        self.key(port, text, kind, true)?
            .map(Some)
            .ok_or_else(|| malformed(port, text, "a {key} to write to"))
    }

    fn needed_output(&mut self, port: &'static str, kind: ValueKind) -> Result<usize> {
        self.output(port, kind)?.ok_or_else(|| self.missing(port))
    }

    fn layer(&mut self) -> Result<usize> {
        let name = self.text("layer").ok_or_else(|| self.missing("layer"))?;
        Ok(self.layers.iter().position(|(known, _)| known == name).unwrap_or_else(|| {
            self.layers.push((name.to_owned(), self.element.line));
            self.layers.len() - 1
        }))
    }
}

pub(super) fn malformed(port: &str, text: &str, expected: &str) -> Error {
    Error::format(format!("the port `{port}` is `{}`, but must be {expected}", excerpt(text)))
}
