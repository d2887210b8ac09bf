//! How each crowd is animated. What changes is in the crowds' rows.

use std::sync::Arc;

use throng_systems::crowd::AnimatorStates;

use super::inputs::{MotionKey, STATUSES, check_tree, compile, tree_keys};
use crate::behaviour::BoundTree;
use crate::core::Texts;
use crate::{Animator, CrowdId, Error, Result, ValueKind};

/// The metres of two steps of a walking adult.
pub(crate) const DEFAULT_STRIDE: f32 = 1.4;

/// An animator that is compiled for one crowd.
pub(crate) struct BoundAnimator {
    pub(crate) animator: Animator,
    pub(crate) machines: BoundTree,
    /// Each key of the motion that it reads, with its first column.
    pub(super) motion_keys: Vec<(MotionKey, usize)>,
    /// Each key of the tree that it reads, with its own first column for it.
    pub(super) tree_keys: Vec<(String, usize, ValueKind)>,
}

impl BoundAnimator {
    /// Fails unless the crowd's `tree` has the keys that the animator reads.
    pub(crate) fn new(animator: Animator, tree: Option<&BoundTree>, texts: &Texts) -> Result<Self> {
        let machines = compile(&animator.machines, tree)?;
        check_tree(&machines, tree)?;
        let motion_keys = (machines.key_columns())
            .filter_map(|(name, column, _)| Some((MotionKey::named(name)?, column)))
            .collect();
        let tree_keys = tree_keys(&machines)
            .map(|(name, column, kind)| (name.to_owned(), column, kind))
            .collect();
        let bound = Self { animator, machines, motion_keys, tree_keys };
        bound.texts().for_each(|text| _ = texts.intern(text));
        Ok(bound)
    }

    /// The texts that its keys can get, besides the tree's.
    pub(crate) fn texts(&self) -> impl Iterator<Item = &str> {
        STATUSES.iter().map(|status| status.1).chain(self.machines.texts())
    }

    /// The states of so many agents that play nothing yet.
    pub(crate) fn states(&self, rows: usize) -> AnimatorStates {
        AnimatorStates::new(self.machines.tree_states(rows, None))
    }
}

#[derive(Clone)]
pub(super) struct Animation {
    pub(super) crowd: CrowdId,
    /// The metres of a gait cycle, unless clips give their own.
    pub(super) stride: f32,
    pub(super) animator: Option<Arc<BoundAnimator>>,
}

/// The animated crowds, in the order of their ids.
#[derive(Clone, Default)]
pub(crate) struct Animations(pub(super) Vec<Animation>);

impl Animations {
    /// Adds the newest crowd, without an animator.
    pub(crate) fn add(&mut self, crowd: CrowdId, stride: f32) {
        self.0.push(Animation { crowd, stride, animator: None });
    }

    pub(super) fn get(&self, crowd: CrowdId) -> Option<&Animation> {
        self.0.iter().find(|own| own.crowd == crowd)
    }

    pub(crate) fn animator(&self, crowd: CrowdId) -> Option<&BoundAnimator> {
        self.get(crowd)?.animator.as_deref()
    }

    pub(crate) fn animators(&self) -> impl Iterator<Item = (CrowdId, &BoundAnimator)> {
        self.0.iter().filter_map(|own| Some((own.crowd, own.animator.as_deref()?)))
    }

    /// Fails unless the crowd is animated. The caller lays out the agents' states for the animator.
    pub(crate) fn set_animator(&mut self, crowd: CrowdId, animator: BoundAnimator) -> Result<()> {
        let animation = self.0.iter_mut().find(|own| own.crowd == crowd).ok_or_else(|| {
            Error::invalid(format!(
                "crowd {} is not animated; add it with a stride or an animator",
                crowd.index()
            ))
        })?;
        animation.animator = Some(Arc::new(animator));
        Ok(())
    }

    /// Fails if the crowd's animator reads a key that a new `tree` lacks.
    pub(crate) fn check_tree(&self, crowd: CrowdId, tree: &BoundTree) -> Result<()> {
        self.animator(crowd).map_or(Ok(()), |own| check_tree(&own.machines, Some(tree)))
    }
}
