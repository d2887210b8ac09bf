//! An animator as its files describe it.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::inputs::compile;
use crate::{Behaviour, Result};

/// State machines that choose each agent's animation clips, from its motion and its tree's blackboard. They are written
/// in the XML of behaviour trees, with the leaves `PlayClip` and `BlendClips`. Any number of crowds can share one.
///
/// ```
/// use throng::{Agent, Animator, Crowd, Settings, Simulation};
///
/// let animator = Animator::from_xml(
///     r#"<root BTCPP_format="4"><BehaviorTree ID="Walker">
///          <BlendClips by="speed">
///            <Clip clip="idle" at="0" msec="2000"/>
///            <Clip clip="walk" at="1" stride="1.4"/>
///          </BlendClips>
///        </BehaviorTree></root>"#,
/// )?;
/// let mut simulation = Simulation::new(Settings::default())?;
/// let crowd = simulation.add_crowd(Crowd::default().animator(animator.clone()))?;
/// let agent = simulation.spawn(crowd, Agent::at([0.0, 0.0]).goal([50.0, 0.0]))?;
/// simulation.step()?;
/// let heaviest = simulation.pose(agent)?.clips()[0];
/// assert_eq!(animator.clips().nth(heaviest.clip as usize), Some("walk"));
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone)]
pub struct Animator {
    pub(crate) machines: Behaviour,
    clips: Arc<[String]>,
}

impl Animator {
    /// Reads an XML file, and those that it includes.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(Behaviour::load(path)?)
    }

    /// Reads the text of such a file. The text cannot include files.
    pub fn from_xml(xml: &str) -> Result<Self> {
        Self::new(Behaviour::from_xml(xml)?)
    }

    pub(crate) fn new(machines: Behaviour) -> Result<Self> {
        let clips = compile(&machines, None)?.clips().names.as_slice().into();
        Ok(Self { machines, clips })
    }

    /// The names of its clips, in the order of their first use. A [`Pose`](crate::Pose) gives indices into these.
    pub fn clips(&self) -> impl ExactSizeIterator<Item = &str> {
        self.clips.iter().map(String::as_str)
    }

    /// The files that it was read from, with their includes.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.machines.files()
    }

    /// Reads the files again; `None` if none has changed.
    pub(crate) fn reread(&self) -> Result<Option<Self>> {
        self.machines.reread()?.map(Self::new).transpose()
    }
}

impl fmt::Debug for Animator {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Animator").field("clips", &self.clips).finish_non_exhaustive()
    }
}
