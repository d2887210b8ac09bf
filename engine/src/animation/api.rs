//! The methods of a [`Simulation`] for animation.

use throng_systems::crowd::{OrderKind, PreferredVelocity, View};
use throng_systems::math::Vec2;

use crate::world::CrowdState;
use crate::{AgentId, Animator, CrowdId, Pose, Result, Simulation};

impl Simulation {
    /// Fills `velocities` with the velocity that each agent wanted in the last step, before it avoided anyone. Only an
    /// [animated](crate::Crowd::stride) crowd keeps that. Other agents give what their orders ask for now, or their
    /// velocities if behaviours steer them.
    pub fn read_preferred_velocities(&self, velocities: &mut Vec<[f32; 2]>) {
        self.read_rows(velocities, |_, view, row| match view.gaits.get(row) {
            Some(gait) => gait.preferred.into(),
            None => self.ordered_velocity(view, row).into(),
        });
    }

    /// Fills `phases` with each agent's place in the cycle of its legs, from 0 up to 1. It grows by 1 for each
    /// [stride](crate::Crowd::stride) along the ground, and is 0 in a crowd that is not animated.
    pub fn read_gait_phases(&self, phases: &mut Vec<f32>) {
        self.read_earlier_gait_phases(0.0, phases);
    }

    /// Fills `progress` with the share of its link that each agent has crossed, from 0 to 1, or with -1 if it is on none.
    pub fn read_link_progress(&self, progress: &mut Vec<f32>) {
        self.read_earlier_link_progress(0.0, progress);
    }

    /// Fills `poses` with each agent's clips. An agent without an [animator](crate::Crowd::animator) has none.
    pub fn read_poses(&self, poses: &mut Vec<Pose>) {
        self.read_earlier_poses(0.0, poses);
    }

    /// The clips of one agent.
    pub fn pose(&self, agent: AgentId) -> Result<Pose> {
        self.state.world.locate(agent).map(|(crowd, row)| pose(crowd, row, 0.0))
    }

    /// The animator of a crowd, if it has one.
    pub fn animator(&self, crowd: CrowdId) -> Result<Option<&Animator>> {
        self.state.world.crowd(crowd)?;
        Ok(self.state.animations.animator(crowd).map(|bound| &bound.animator))
    }

    /// Gives an [animated](crate::Crowd::stride) crowd another animator. Its agents start from that one's root, without a fade.
    pub fn set_animator(&mut self, crowd: CrowdId, animator: Animator) -> Result<()> {
        self.state.set_animator(crowd, animator)
    }

    pub(crate) fn read_earlier_facings(&self, steps_ago: f32, facings: &mut Vec<[f32; 2]>) {
        self.read_rows(facings, |_, view, row| {
            // A facing that was set since the step holds at once.
            let gait = view.gaits.get(row).filter(|gait| gait.facings[1] == view.facings[row]);
            gait.map_or(view.facings[row], |gait| gait.earlier_facing(steps_ago)).into()
        });
    }

    pub(crate) fn read_earlier_gait_phases(&self, steps_ago: f32, phases: &mut Vec<f32>) {
        self.read_rows(phases, |_, view, row| {
            view.gaits.get(row).map_or(0.0, |gait| gait.earlier_phase(steps_ago))
        });
    }

    pub(crate) fn read_earlier_link_progress(&self, steps_ago: f32, progress: &mut Vec<f32>) {
        let seconds_ago = steps_ago * self.dt();
        self.read_rows(progress, |_, view, row| {
            view.link_progress(row, seconds_ago).unwrap_or(-1.0)
        });
    }

    pub(crate) fn read_earlier_poses(&self, steps_ago: f32, poses: &mut Vec<Pose>) {
        self.read_rows(poses, |crowd, _, row| pose(crowd, row, steps_ago));
    }

    /// The velocity toward the next point of an agent's path.
    fn ordered_velocity(&self, view: &View<'_>, row: usize) -> Vec2 {
        let order = &view.orders[row];
        if order.is_steered || !view.kinematics.is_empty() || view.crossing(row).is_some() {
            return view.velocities[row];
        }
        let is_under_way = order.is_travelling() || order.kind == OrderKind::Steer;
        let speed = if is_under_way { view.bodies[row].max_speed * order.pace } else { 0.0 };
        let (position, radius) = (view.positions[row], view.bodies[row].radius);
        let point =
            view.routes.get(row).map_or(order.aim, |own| own.target(position, radius, order.aim).0);
        let preferred = PreferredVelocity { point: point.extend(f32::NAN), speed };
        preferred.velocity_from(view.place(row), false, self.dt()).truncate()
    }

    /// Fills `out` with a value for each row, in the order of [`Self::read_ids`].
    fn read_rows<T: Clone>(
        &self,
        out: &mut Vec<T>,
        value: impl Fn(&CrowdState, &View<'_>, usize) -> T,
    ) {
        out.clear();
        for crowd in &self.state.world.crowds {
            let view = crowd.table.view();
            crowd.listing.append((0..view.ids.len()).map(|row| value(crowd, &view, row)), out);
        }
    }
}

fn pose(crowd: &CrowdState, row: usize, steps_ago: f32) -> Pose {
    let states = crowd.animator_states.as_ref();
    states.map_or_else(Pose::default, |states| Pose::of(&states.playbacks[row], steps_ago))
}
