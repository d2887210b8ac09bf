//! The potential fields of a crowd.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use throng_systems::math::{Vec2, Vec3};
use throng_systems::nav::{Concourse, Costs, Potential, Terrain};

use super::{Rules, Zones};
use crate::store::{Errand, View};
use crate::{Error, PotentialField, Result};

/// The most goals of one crowd that have a field. Agents with others follow their paths.
const MOST_FIELDS: usize = 8;
const MOST_CELLS: i64 = 1 << 23;

/// What a field leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
enum End {
    AnyExit,
    /// The bits of a goal.
    Point([u32; 2]),
}

#[derive(Clone, Hash, Serialize, Deserialize)]
pub(crate) struct Potentials {
    pub(crate) concourse: Concourse,
    fields: Vec<(End, Potential)>,
    /// The tick from which they may be renewed.
    pub(crate) due: u64,
}

impl End {
    #[inline]
    fn of(goal: Vec2, errand: Errand) -> Self {
        if errand == Errand::Exit { Self::AnyExit } else { Self::Point(bytemuck::cast(goal)) }
    }
}

impl Potentials {
    pub(super) fn check(
        model: &PotentialField,
        radius: f32,
        terrain: Option<&Terrain>,
    ) -> Result<(f32, f32)> {
        let terrain = terrain.filter(|terrain| !terrain.has_heights());
        let terrain =
            terrain.ok_or_else(|| Error::invalid("the model potential_field needs a flat map"))?;
        let (cell_size, aversion) = model.checked(radius)?;
        let size = Concourse::size_on(terrain, cell_size);
        if i64::from(size.x) * i64::from(size.y) > MOST_CELLS {
            return Err(Error::invalid(format!(
                "the potential field would have {} by {} cells, but the most is {MOST_CELLS} in all; raise its cell_size",
                size.x, size.y
            )));
        }
        Ok((cell_size, aversion))
    }

    pub(super) fn new(
        terrain: &Terrain,
        costs: Costs<'_>,
        radius: f32,
        (cell_size, aversion): (f32, f32),
    ) -> Self {
        Self {
            concourse: Concourse::new(terrain, costs, cell_size, radius, aversion),
            fields: Vec::new(),
            due: 0,
        }
    }

    /// Those that are being worked out, and what they are worked out on.
    pub(crate) fn growing(&mut self) -> impl Iterator<Item = (&Concourse, &mut Potential)> {
        self.fields
            .iter_mut()
            .filter(|(_, field)| field.is_growing())
            .map(|(_, field)| (&self.concourse, field))
    }

    /// Begins a new field for each of the goals that most agents of the crowd have.
    pub(crate) fn renew(
        &mut self,
        rules: &Rules,
        view: View<'_>,
        zones: &Zones,
        terrain: &Terrain,
    ) {
        let mut bound: FxHashMap<End, usize> = FxHashMap::default();
        for row in (0..view.ids.len()).filter(|&row| {
            view.orders[row].is_travelling() && view.struggles[row].errand != Errand::Leader
        }) {
            *bound.entry(End::of(view.goals[row], view.struggles[row].errand)).or_default() += 1;
        }
        let mut ends: Vec<_> =
            bound.into_iter().map(|(end, count)| (std::cmp::Reverse(count), end)).collect();
        ends.sort_unstable();
        ends.truncate(MOST_FIELDS);
        self.fields.retain(|(end, _)| ends.iter().any(|(_, wanted)| wanted == end));
        for (_, end) in ends {
            if !self.fields.iter().any(|(known, _)| *known == end) {
                self.fields.push((end, Potential::default()));
            }
        }
        for (end, field) in &mut self.fields {
            let exits = rules.exits.iter().map(|&exit| &zones.exits[exit as usize]);
            match *end {
                End::AnyExit => field.begin(
                    &self.concourse,
                    terrain,
                    [].into_iter(),
                    exits.map(|exit| &exit.ground.region),
                ),
                End::Point(goal) => field.begin(
                    &self.concourse,
                    terrain,
                    [bytemuck::cast(goal)].into_iter(),
                    [].into_iter(),
                ),
            }
        }
    }

    /// Where an agent at `position` heads for, given its `goal` and `aim`; `None` if no field tells.
    pub(crate) fn downhill(
        &self,
        rules: &Rules,
        zones: &Zones,
        terrain: &Terrain,
        [position, goal, aim]: [Vec2; 3],
        errand: Errand,
    ) -> Option<Vec3> {
        let end = End::of(goal, errand);
        let (_, field) = self.fields.iter().find(|(known, _)| *known == end)?;
        let is_at = |point: &Vec2| Potential::is_at_end(&self.concourse, terrain, position, *point);
        let last_step = match end {
            End::Point(_) => Some(aim).filter(is_at),
            End::AnyExit => {
                let ways = zones
                    .exits_near(position, &rules.exits)
                    .map(|(_, exit)| exit.way_in(position, rules.radius));
                ways.filter(|[rim, _]| is_at(rim))
                    .min_by(|a, b| a[0].distance(position).total_cmp(&b[0].distance(position)))
                    .map(|[_, past]| past)
            }
        };
        Some(last_step.or_else(|| field.downhill(&self.concourse, terrain, position))?.extend(0.0))
    }
}
