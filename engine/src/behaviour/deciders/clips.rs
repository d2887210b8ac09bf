//! The nodes that only an animator has, which choose its clips.

use throng_io::{excerpt, unknown_name};
use throng_systems::crowd::Timing;
use throng_systems::decide::NodeKind;

use super::{Part, machine, port, text};
use crate::behaviour::compile::{Compiler, Cursor};
use crate::behaviour::controls::{CONTROLS, Control};
use crate::behaviour::ports::Port;
use crate::behaviour::xml::Element;
use crate::core::limits::{DURATION, Limit, MILLISECONDS, NUMBER, RANGE, SHARE};
use crate::core::{parse_choice, parse_number};
use crate::{Error, Result};

const NAME: Port<'_> = port("clip", "The name of the clip");
const MSEC: Port<'_> = port("msec", "Its length in milliseconds, if the clock moves it").optional();
const STRIDE: Port<'_> =
    port("stride", "The metres of one cycle, if the gait moves it; by default the crowd's")
        .optional();
const TIME: Port<'_> =
    port("time", "The share of it to show, from 0 to 1; with msec, the share to start at")
        .optional();
const MODE: Port<'_> =
    port("mode", "loop, once to succeed at its end, or hold to stay there").with_default("loop");
const FADE: Port<'_> =
    port("fade_msec", "The milliseconds in which a weight goes from 0 to 1").with_default("200");
const BY: Port<'_> = port("by", "The number that picks the clips").with_default("speed");
const AT: Port<'_> = port("at", "The value of that number at which this clip plays alone");

static PLAY: Part = Part {
    add: Some(play),
    ..Part::new("PlayClip", "Fades to a clip", &[NAME, MSEC, STRIDE, TIME, MODE, FADE])
};
static CLIP: Part = Part::new("Clip", "A looping clip of a blend", &[NAME, AT, MSEC, STRIDE, TIME]);
static BLEND: Part = Part {
    holds: &[&CLIP],
    add: Some(blend),
    ..Part::new("BlendClips", "Mixes the two clips between which a number lies", &[BY, FADE])
};

/// An animator's clips, and the leaves that play them.
#[derive(Default)]
pub(crate) struct Clips {
    /// In the order of their first use.
    pub(crate) names: Vec<String>,
    pub(crate) leaves: Vec<ClipLeaf>,
}

/// A `PlayClip` or a `BlendClips`. Each `u32` is the index of bytecode.
pub(crate) struct ClipLeaf {
    /// At least one, by rising `at`.
    pub(crate) clips: Vec<ClipUse>,
    pub(crate) by: Option<u32>,
    pub(crate) fade_msec: u32,
    /// Whether it succeeds at the end of its clip.
    pub(crate) finishes: bool,
}

/// One clip of a leaf. Each `u32` is the index of bytecode.
pub(crate) struct ClipUse {
    pub(crate) clip: u16,
    pub(crate) timing: Timing,
    pub(crate) at: f32,
    /// Milliseconds or metres.
    pub(crate) length: Option<u32>,
    pub(crate) time: Option<u32>,
}

/// The decider that a node of an animator is; `None` for a control node. Fails for any other node,
/// since an animator must not change the simulation.
pub(in crate::behaviour) fn in_animator(name: &str) -> Result<Option<&'static Part>> {
    let parts = [&PLAY, &BLEND, &machine::MACHINE, &machine::SUBSUMPTION];
    let found = parts.into_iter().find(|part| part.name == name);
    if found.is_some() || Control::named(name).is_some() {
        return Ok(found);
    }
    let names = parts.iter().map(|part| part.name).chain(CONTROLS.iter().map(|own| own.name));
    Err(Error::format(match name {
        "Clip" => "it belongs directly in a <BlendClips>".to_owned(),
        _ if crate::behaviour::compile::is_built_in(name) => {
            "an animator has only state machines, layers, control nodes, scripts and clips; let the tree set a key for it".to_owned()
        }
        _ => unknown_name("node", name, names),
    }))
}

fn play(compiler: &mut Compiler<'_>, element: &Element, at: Cursor) -> Result<()> {
    let mut clip = clip_use(compiler, element, at)?;
    let (loops, finishes) = compiler.read(element, at, |_, _| {
        let modes = [("loop", (true, false)), ("once", (false, true)), ("hold", (false, false))];
        match parse_choice("mode", text(element, MODE), &modes)? {
            (false, _) if clip.timing != Timing::Loop => {
                Err(Error::format("a clip that does not loop needs its length in `msec`"))
            }
            mode => Ok(mode),
        }
    })?;
    if !loops {
        clip.timing = Timing::Once;
    }
    let fade_msec = bounded(compiler, element, at, FADE, MILLISECONDS, 1.0)?.unwrap_or_default();
    add_leaf(compiler, element, at, ClipLeaf { clips: vec![clip], by: None, fade_msec, finishes })
}

fn blend(compiler: &mut Compiler<'_>, element: &Element, at: Cursor) -> Result<()> {
    compiler.require_part(element, at, &CLIP)?;
    let mut clips: Vec<ClipUse> = Vec::new();
    for child in &element.children {
        let value = compiler.read(child, at, |_, _| {
            let value = parse_number(text(child, AT))
                .filter(|&value| clips.last().is_none_or(|last| last.at < value));
            let wrong = || {
                Error::format(format!(
                    "`at` is `{}`, but must be a number above that of the clip before",
                    excerpt(text(child, AT))
                ))
            };
            NUMBER.check(AT.name, value.ok_or_else(wrong)?)
        })?;
        clips.push(ClipUse { at: value, ..clip_use(compiler, child, at)? });
    }
    let by = Some(compiler.number(element, at, BY)?);
    let fade_msec = bounded(compiler, element, at, FADE, MILLISECONDS, 1.0)?.unwrap_or_default();
    add_leaf(compiler, element, at, ClipLeaf { clips, by, fade_msec, finishes: false })
}

fn add_leaf(
    compiler: &mut Compiler<'_>,
    element: &Element,
    at: Cursor,
    leaf: ClipLeaf,
) -> Result<()> {
    let leaves = &mut compiler.program.clips.leaves;
    leaves.push(leaf);
    let number = leaves.len() as u32 - 1;
    compiler.node(element, at, NodeKind::Leaf { number, waits: false }).map(drop)
}

fn clip_use(compiler: &mut Compiler<'_>, element: &Element, at: Cursor) -> Result<ClipUse> {
    // A blend's clips are no nodes, but they have bytecode as nodes do.
    compiler.count_size(element, at)?;
    let msec = bounded(compiler, element, at, MSEC, DURATION, 1e-3)?;
    let stride = bounded(compiler, element, at, STRIDE, RANGE, 1.0)?;
    let time = bounded(compiler, element, at, TIME, SHARE, 1.0)?;
    let (name, names) = (text(element, NAME), &mut compiler.program.clips.names);
    let index = names.iter().position(|known| known == name).unwrap_or_else(|| {
        names.push(name.to_owned());
        names.len() - 1
    });
    compiler.read(element, at, |_, _| {
        if name.contains('{') {
            return Err(Error::format("`clip` must be a name; to choose by a key, use a Switch"));
        }
        let timing = match (msec, stride, time) {
            (None, _, None) => Timing::Gait,
            (Some(_), None, _) => Timing::Loop,
            (None, None, Some(_)) => Timing::Given,
            _ => return Err(Error::format("`stride` goes with neither `msec` nor `time`")),
        };
        let clip = u16::try_from(index).map_err(|_| Error::format("there are too many clips"))?;
        Ok(ClipUse { clip, timing, at: 0.0, length: msec.or(stride), time })
    })
}

/// Compiles a port's expression, if it has one. A literal times `scale` must be within the `limit`.
fn bounded(
    compiler: &mut Compiler<'_>,
    element: &Element,
    at: Cursor,
    port: Port<'_>,
    limit: Limit,
    scale: f32,
) -> Result<Option<u32>> {
    let given = text(element, port);
    if let Ok(literal) = given.parse::<f32>() {
        compiler.read(element, at, |_, _| limit.check(port.name, literal * scale))?;
    }
    (!given.is_empty()).then(|| compiler.number(element, at, port)).transpose()
}
