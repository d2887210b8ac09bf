//! Giving a crowd an animator, which must fit its tree.

use super::State;
use crate::animation::BoundAnimator;
use crate::behaviour::BoundTree;
use crate::{Animator, CrowdId, Result};

impl State {
    pub(crate) fn set_animator(&mut self, crowd: CrowdId, animator: Animator) -> Result<()> {
        self.world.crowd(crowd)?;
        let animator = BoundAnimator::new(animator, self.trees.get(crowd), &self.texts)?;
        self.install_animator(crowd, animator)
    }

    /// Fails unless the crowd is animated. Its agents start anew.
    pub(crate) fn install_animator(
        &mut self,
        crowd: CrowdId,
        animator: BoundAnimator,
    ) -> Result<()> {
        let rows = &mut self.world.crowds[crowd.index()];
        let states = animator.states(rows.table.len());
        self.animations.set_animator(crowd, animator)?;
        rows.animator_states = Some(states);
        Ok(())
    }

    /// Newly compiled animators for the crowds whose files have changed. Fails unless every animator fits its crowd's
    /// tree, which may be one of `new_trees`.
    pub(crate) fn reread_animators(
        &self,
        new_trees: &[(CrowdId, BoundTree)],
    ) -> Result<Vec<(CrowdId, BoundAnimator)>> {
        let mut animators = Vec::new();
        for (crowd, old) in self.animations.animators() {
            let new_tree = new_trees.iter().find(|own| own.0 == crowd).map(|own| &own.1);
            if let Some(animator) = old.animator.reread()? {
                let tree = new_tree.or(self.trees.get(crowd));
                animators.push((crowd, BoundAnimator::new(animator, tree, &self.texts)?));
            } else if let Some(tree) = new_tree {
                self.animations.check_tree(crowd, tree)?;
            }
        }
        Ok(animators)
    }
}
