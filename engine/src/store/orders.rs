//! An agent's place, goal and order, each of which is spread over several columns.

use throng_systems::math::{Vec2, Vec3};
use throng_systems::nav::{Extent, Queued, Request, Terrain, is_much_the_same};

use super::{Columns, Errand, Footing, Order, OrderKind, Struggle, View};
use crate::limits::COORDINATE;

/// Seconds of travel to the point that an agent with a velocity to keep heads for.
const FAR_AHEAD: f32 = 3600.0;

impl View<'_> {
    /// `point` with a height from the row's footing, or 0 if it has none.
    #[inline(always)]
    fn lift(&self, row: usize, point: Vec2, height: impl Fn(&Footing) -> f32) -> Vec3 {
        point.extend(self.footings.get(row).map_or(0.0, height))
    }

    #[inline(always)]
    pub(crate) fn place(&self, row: usize) -> Vec3 {
        self.lift(row, self.positions[row], |footing| footing.height)
    }

    /// With its rate of climb.
    #[inline]
    pub(crate) fn velocity(&self, row: usize) -> Vec3 {
        self.lift(row, self.velocities[row], |footing| footing.climb)
    }

    /// The way that it faces, of unit length. Without a helm or eyes it forgets that when it stands.
    pub(crate) fn facing(&self, row: usize) -> Vec2 {
        let as_it_moves = || {
            self.velocities[row]
                .try_normalize()
                .or(self.percepts.get(row).map(|percept| percept.facing))
        };
        self.helms.get(row).map(|helm| helm.facing).or_else(as_it_moves).unwrap_or(Vec2::X)
    }

    /// Where its next path begins: where it is, or at the far end of the link that it is on.
    #[inline]
    pub(crate) fn start(&self, row: usize) -> Vec3 {
        let crossing = Footing::crossing_at(self.footings, row);
        crossing.map_or_else(|| self.place(row), |crossing| crossing.to)
    }

    #[inline]
    pub(crate) fn goal(&self, row: usize) -> Vec3 {
        self.lift(row, self.goals[row], |footing| footing.goal_height)
    }

    /// The goal that it has been sent to, whether or not it can get there, or that a policy guides it to.
    pub(crate) fn destination(&self, row: usize) -> Option<Vec2> {
        (self.orders[row].has_goal() || self.is_guided(row)).then(|| self.goals[row])
    }

    /// Whether it steers for another point than its goal; see [`Columns::guide`].
    #[inline]
    fn is_guided(&self, row: usize) -> bool {
        self.orders[row].kind == OrderKind::Steer && self.goals[row] != self.orders[row].aim
    }

    #[inline(always)]
    pub(crate) fn aim(&self, row: usize) -> Vec3 {
        self.lift(row, self.orders[row].aim, |footing| footing.aim_height)
    }
}

impl Columns<'_> {
    /// Replaces the order, and wants a path if it is to travel.
    #[inline]
    pub(crate) fn give(&mut self, row: usize, kind: OrderKind, goal: Vec3, pace: f32) {
        (self.orders[row], self.struggles[row]) =
            (Order { pace, kind, ..Order::NONE }, Struggle::default());
        self.set_goal(row, goal);
        if let Some(route) = self.routes.get_mut(row) {
            route.abandon(kind == OrderKind::Travel);
        }
    }

    /// Has it head straight for `point`. If it did so already, it keeps its standing in a jam.
    pub(crate) fn steer(&mut self, row: usize, point: Vec3, pace: f32) {
        if self.orders[row].kind != OrderKind::Steer || self.view().is_guided(row) {
            return self.give(row, OrderKind::Steer, point, pace);
        }
        self.orders[row].pace = pace;
        self.set_goal(row, point);
    }

    /// Has it keep to a velocity, up to its top speed.
    pub(crate) fn keep_to(&mut self, row: usize, velocity: Vec2) {
        let (point, pace) = self.course(row, velocity);
        self.steer(row, point, pace);
    }

    /// As [`Self::keep_to`], but it has a goal meanwhile, and what that stands for.
    pub(crate) fn guide(&mut self, row: usize, velocity: Vec2, (goal, errand): (Vec3, Errand)) {
        let (point, pace) = self.course(row, velocity);
        if self.orders[row].kind != OrderKind::Steer {
            self.give(row, OrderKind::Steer, goal, pace);
        }
        (self.orders[row].pace, self.struggles[row].errand) = (pace, errand);
        self.set_goal(row, goal);
        self.set_aim(row, point);
    }

    /// The point to head for and the pace that make a velocity.
    fn course(&self, row: usize, velocity: Vec2) -> (Vec3, f32) {
        let top = self.physiques[row].max_speed;
        // Not clamped to the world, which would bend the direction.
        let reach = (FAR_AHEAD * top).min(COORDINATE.most());
        let point = self.view().place(row) + velocity.normalize_or(Vec2::X).extend(0.0) * reach;
        (point, if top > 0.0 { (velocity.length() / top).min(1.0) } else { 0.0 })
    }

    /// Has it travel to `goal` at full pace, which changes nothing if that is its goal already.
    pub(crate) fn go(
        &mut self,
        row: usize,
        (goal, errand): (Vec3, Errand),
        terrain: Option<&Terrain>,
    ) {
        let (old, order) = (self.view().goal(row), &mut self.orders[row]);
        let is_same =
            goal == old || goal.z.is_nan() && old.z.is_nan() && goal.truncate() == old.truncate();
        if is_same && order.seeks_goal() {
            order.pace = 1.0;
        } else {
            self.send(row, goal, 1.0, terrain);
        }
        self.struggles[row].errand = errand;
    }

    /// Has it set out anew for the goal that it has.
    pub(crate) fn renew(&mut self, row: usize) {
        let errand = self.struggles[row].errand;
        self.give(row, OrderKind::Travel, self.view().goal(row), self.orders[row].pace);
        self.struggles[row].errand = errand;
    }

    /// Has it travel to `goal`. If it is bound for somewhere near that, it keeps its path and its
    /// standing in a jam, so that following a target that moves does not start afresh in each tick.
    fn send(&mut self, row: usize, goal: Vec3, pace: f32, terrain: Option<&Terrain>) {
        let view = self.view();
        let (aim, extent) = (view.aim(row), view.routes.get(row).and_then(|route| route.extent));
        let is_on_its_way = view.orders[row].is_travelling() && extent != Some(Extent::Partial);
        if !(is_on_its_way && is_much_the_same(view.place(row), view.goal(row), goal)) {
            return self.give(row, OrderKind::Travel, goal, pace);
        }
        self.orders[row].pace = pace;
        // The field that it waits for is for the old goal.
        if let Some(route) = self.routes.get_mut(row).filter(|route| route.queued == Queued::Field)
        {
            route.request = Request::Wanted;
        }
        self.set_goal(row, goal);
        if let Some(terrain) = terrain.filter(|_| extent.is_some()) {
            self.shift_aim(row, aim, terrain);
        }
    }

    /// Aims for the goal itself, at the end of a path that was found for `end`.
    pub(crate) fn shift_aim(&mut self, row: usize, end: Vec3, terrain: &Terrain) {
        let goal = self.view().goal(row);
        let goal =
            if goal.z.is_nan() || !terrain.has_heights() { goal.with_z(end.z) } else { goal };
        self.routes[row].shift_end(end, goal, self.physiques[row].radius, terrain);
        self.set_aim(row, goal);
    }

    #[inline]
    fn set_goal(&mut self, row: usize, goal: Vec3) {
        self.goals[row] = goal.truncate();
        if let Some(footing) = self.footings.get_mut(row) {
            footing.goal_height = goal.z;
        }
        self.set_aim(row, goal);
    }

    #[inline]
    pub(crate) fn set_aim(&mut self, row: usize, aim: Vec3) {
        (self.orders[row].aim, self.orders[row].is_asleep) = (aim.truncate(), false);
        if let Some(footing) = self.footings.get_mut(row) {
            footing.aim_height = aim.z;
        }
    }

    /// Moves it to `place`, and leaves it its velocity and its path.
    pub(crate) fn shift(&mut self, row: usize, place: Vec3) {
        (self.positions[row], self.residues[row], self.orders[row].is_asleep) =
            (place.truncate(), Vec2::ZERO, false);
        if let Some(footing) = self.footings.get_mut(row) {
            footing.height = place.z;
        }
    }

    /// Puts it at `place`, at rest and off any link.
    pub(crate) fn put(&mut self, row: usize, place: Vec3) {
        (self.positions[row], self.velocities[row], self.residues[row]) =
            (place.truncate(), Vec2::ZERO, Vec2::ZERO);
        self.orders[row].is_asleep = false;
        if let Some(helm) = self.helms.get_mut(row) {
            helm.driven_to = None;
        }
        if let Some(footing) = self.footings.get_mut(row) {
            *footing = Footing { height: place.z, climb: 0.0, crossing: None, ..*footing };
        }
        if let Some(route) = self.routes.get_mut(row) {
            route.terms.relocations = route.terms.relocations.wrapping_add(1);
        }
    }
}
