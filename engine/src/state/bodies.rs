//! Positions and velocities that come from the host's own physics.

use throng_systems::math::{Vec2, Vec3};

use super::State;
use crate::limits::SPEED;
use crate::store::OrderKind;
use crate::{AgentId, Place, Result};

/// Metres that a place in a wall is put outside it.
const OFF_THE_WALL: f32 = 0.01;

impl State {
    fn check_velocities(&self, velocities: &[(AgentId, [f32; 2])]) -> Result<()> {
        velocities.iter().try_for_each(|&(agent, velocity)| {
            self.slots.locate(agent)?;
            SPEED
                .check("the speed", Vec2::from(velocity).length())
                .map(drop)
                .map_err(|error| error.about(agent))
        })
    }

    pub(crate) fn move_at(&mut self, orders: &[(AgentId, [f32; 2])]) -> Result<()> {
        self.check_velocities(orders)?;
        orders.iter().try_for_each(|&(agent, velocity)| {
            self.free_for_order(agent);
            self.change(agent, |columns, row, _| {
                let (velocity, top) = (Vec2::from(velocity), columns.physiques[row].max_speed);
                if velocity != Vec2::ZERO && top > 0.0 {
                    columns.keep_to(row, velocity);
                } else if columns.orders[row].kind != OrderKind::None {
                    columns.give(row, OrderKind::None, Vec3::ZERO, 0.0);
                }
            })
        })
    }

    pub(crate) fn write_velocities(&mut self, velocities: &[(AgentId, [f32; 2])]) -> Result<()> {
        self.check_velocities(velocities)?;
        let mut crowds: Vec<_> =
            self.crowds.iter_mut().map(|crowd| crowd.table.columns()).collect();
        for (at, velocity) in velocities
            .iter()
            .filter_map(|&(agent, velocity)| Some((self.slots.find(agent)?, Vec2::from(velocity))))
        {
            let (columns, row) = (&mut crowds[at.crowd.index()], at.row as usize);
            columns.orders[row].is_asleep &=
                std::mem::replace(&mut columns.velocities[row], velocity) == velocity;
        }
        Ok(())
    }

    pub(crate) fn write_positions(&mut self, places: &[(AgentId, Place)]) -> Result<()> {
        let views: Vec<_> = self.crowds.iter().map(|crowd| crowd.table.view()).collect();
        let mut moves = Vec::new();
        for &(agent, place) in places {
            let at = self.slots.locate(agent)?;
            let (wanted, old) = (
                place.checked("position").map_err(|error| error.about(agent))?,
                views[at.crowd.index()].place(at.row as usize),
            );
            let wanted = if wanted.z.is_nan() { wanted.with_z(old.z) } else { wanted };
            if wanted != old {
                moves.push((at, self.ground_for(wanted, old).map_err(|error| error.about(agent))?));
            }
        }
        let mut crowds: Vec<_> =
            self.crowds.iter_mut().map(|crowd| crowd.table.columns()).collect();
        moves
            .into_iter()
            .for_each(|(at, place)| crowds[at.crowd.index()].shift(at.row as usize, place));
        Ok(())
    }

    /// `wanted` on the ground. If that is in a wall, as far toward it as one can get from `old`.
    fn ground_for(&self, wanted: Vec3, old: Vec3) -> Result<Vec3> {
        let check = |place: Vec3| self.check_position("position", Place::xyz(place));
        check(wanted).or_else(|error| {
            let terrain = self.terrain().ok_or(error)?;
            let hit = terrain.raycast(old, wanted).filter(|_| !terrain.has_heights());
            let end = hit.map_or(wanted, |hit| {
                wanted + hit.normal * ((hit.point - wanted).dot(hit.normal) + OFF_THE_WALL)
            });
            Ok(check(terrain.slide(old, end - old, OFF_THE_WALL)).unwrap_or(old))
        })
    }
}
