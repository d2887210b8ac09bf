//! A save: a durable part that every later release reads, and a resume part that only this one needs to.

use super::file::{Content, SAVE};
use super::resume::Resume;
use super::{convert, durable, v1};
use crate::state::State;
use crate::{ErrorKind, Result};

/// What a save holds.
pub(super) struct Loaded {
    pub(super) state: State,
    /// Whether the resume part was used.
    pub(super) is_exact: bool,
    pub(super) note: String,
}

pub(super) fn encode(state: &State, note: &str) -> Result<Vec<u8>> {
    let world = convert::capture(state);
    let resume = Some(Resume::capture(state, &world)?.encode()?);
    SAVE.encode(&durable::Save { world, resume, note: note.to_owned() })
}

/// The host's leaves, components and subscriptions come from the `present` state.
pub(super) fn decode(bytes: &[u8], present: &State) -> Result<Loaded> {
    let (world, resume, note) = match SAVE.decode::<durable::Save, v1::Save>(bytes)? {
        Content::Current(save) => {
            (save.world, save.resume.as_ref().and_then(Resume::decode), save.note)
        }
        Content::Version1(save) => match save.migrate() {
            Err(error) if error.kind() == ErrorKind::Format => {
                return Err(error.about("the save is damaged"));
            }
            world => (world?, None, String::new()),
        },
    };
    let mut state = convert::restore(&world, present)?;
    match resume.map(|resume| resume.apply(&mut state, &world)) {
        // A resume part counts whole or not at all.
        Some(None) => {
            Ok(Loaded { state: convert::restore(&world, present)?, is_exact: false, note })
        }
        applied => Ok(Loaded { state, is_exact: applied.is_some(), note }),
    }
}
