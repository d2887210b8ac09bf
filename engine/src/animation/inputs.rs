//! The keys that an animator reads: those of an agent's motion, and those of its tree.

use throng_systems::crowd::View;
use throng_systems::decide::Column;

use crate::behaviour::BoundTree;
use crate::core::pack_text;
use crate::motion::Motion;
use crate::world::status;
use crate::{Behaviour, Error, Result, Status, ValueKind};

/// Reads a number of the agent in a row, given the seconds of a step.
type ReadNumber = fn(&View<'_>, usize, f32) -> f32;

/// What a key of an agent's motion holds.
#[derive(Clone, Copy)]
pub(super) enum MotionKey {
    Number(ReadNumber),
    KnockedBack,
    Status,
}

const MOTION_KEYS: [(&str, MotionKey); 10] = [
    ("speed", MotionKey::Number(|view, row, _| view.velocity(row).length())),
    ("preferred_speed", MotionKey::Number(|view, row, _| view.gaits[row].preferred.length())),
    ("climb", MotionKey::Number(|view, row, _| view.velocity(row).z)),
    ("turning", MotionKey::Number(|view, row, dt| view.gaits[row].turn().to_degrees() / dt)),
    ("gait_phase", MotionKey::Number(|view, row, _| view.gaits[row].phase)),
    ("on_link", MotionKey::Number(|view, row, _| view.crossing(row).is_some().into())),
    (
        "link",
        MotionKey::Number(|view, row, _| {
            view.crossing(row).and_then(|own| own.link()).map_or(-1.0, |link| link as f32)
        }),
    ),
    (
        "link_progress",
        MotionKey::Number(|view, row, _| view.link_progress(row, 0.0).unwrap_or(-1.0)),
    ),
    ("knocked_back", MotionKey::KnockedBack),
    ("status", MotionKey::Status),
];

/// The text of each status, in the order of the variants.
pub(super) const STATUSES: [(Status, &str); 8] = [
    (Status::Idle, "idle"),
    (Status::Pending, "pending"),
    (Status::Moving, "moving"),
    (Status::Arrived, "arrived"),
    (Status::Partial, "partial"),
    (Status::Unreachable, "unreachable"),
    (Status::Blocked, "blocked"),
    (Status::Unloaded, "unloaded"),
];

impl MotionKey {
    pub(super) fn named(name: &str) -> Option<Self> {
        MOTION_KEYS.iter().find(|key| key.0 == name).map(|key| key.1)
    }

    fn kind(self) -> ValueKind {
        match self {
            Self::Number(_) | Self::KnockedBack => ValueKind::Number,
            Self::Status => ValueKind::Text,
        }
    }

    /// Fills the first of `columns` for a block of agents.
    pub(super) fn fill(self, view: &View<'_>, dt: f32, motion: &Motion, columns: &mut [Column]) {
        let rows = 0..view.ids.len();
        match self {
            Self::Number(read) => rows.for_each(|row| columns[0][row] = read(view, row, dt) + 0.0),
            Self::KnockedBack => rows.for_each(|row| {
                columns[0][row] = motion.knockbacks.contains_key(&view.ids[row]).into()
            }),
            Self::Status => {
                let texts = STATUSES.map(|(_, text)| pack_text(text));
                for row in rows {
                    [columns[0][row], columns[1][row], _] = texts[status(view, row) as usize];
                }
            }
        }
    }
}

/// Compiles an animator's `machines`. A key whose kind they leave open takes that of the motion's or the `tree`'s key.
pub(super) fn compile(machines: &Behaviour, tree: Option<&BoundTree>) -> Result<BoundTree> {
    let of_tree = tree.into_iter().flat_map(BoundTree::key_columns);
    let kinds: Vec<_> = (MOTION_KEYS.iter().map(|&(name, key)| (name, key.kind())))
        .chain(of_tree.map(|(name, _, kind)| (name, kind)))
        .collect();
    let compiled = BoundTree::animator(machines, &kinds)?;
    let codes = compiled.tree().codes();
    if codes.iter().any(|code| code.joins_texts()) {
        let error = Error::format("an animator's scripts cannot join texts");
        return Err(machines.files().take(1).fold(error, Error::in_file));
    }
    for (name, column, kind) in compiled.key_columns() {
        let motion = MotionKey::named(name);
        let is_changed = || codes.iter().any(|code| code.writes().any(|own| own == column));
        let cause = match motion {
            Some(key) if key.kind() != kind => format!(
                "the key `{name}` is used as {}, but is {}",
                kind.with_article(),
                key.kind().with_article()
            ),
            Some(_) if is_changed() => {
                format!("the key `{name}` is the agent's motion, which an animator can only read")
            }
            None if compiled.is_input(name) && is_changed() => format!(
                "an animator can only read the tree's key `{name}`; to make a key of its own, write it with `:=`"
            ),
            _ => continue,
        };
        return Err(compiled.key_error(name, cause));
    }
    Ok(compiled)
}

/// The name, first column and kind of each key that compiled `machines` take from the crowd's tree.
pub(super) fn tree_keys(machines: &BoundTree) -> impl Iterator<Item = (&str, usize, ValueKind)> {
    let is_of_tree = |name: &str| MotionKey::named(name).is_none() && machines.is_input(name);
    machines.key_columns().filter(move |&(name, ..)| is_of_tree(name))
}

/// Fails unless the `tree` has each key that compiled `machines` take from it.
pub(super) fn check_tree(machines: &BoundTree, tree: Option<&BoundTree>) -> Result<()> {
    for (name, _, kind) in tree_keys(machines) {
        let cause = match tree.and_then(|tree| tree.key(name, None).ok()) {
            Some((_, own)) if own == kind => continue,
            Some((_, own)) => format!(
                "the animator uses the key `{name}` as {}, but the tree makes it {}",
                kind.with_article(),
                own.with_article()
            ),
            None => {
                let of_tree = tree.into_iter().flat_map(BoundTree::keys);
                let known = MOTION_KEYS.iter().map(|key| key.0).chain(of_tree);
                let unknown = throng_io::unknown_name("key", name, known);
                format!("an animator reads the keys of the motion and of the tree: {unknown}")
            }
        };
        return Err(machines.key_error(name, cause));
    }
    Ok(())
}
