//! Placing agents at random without overlap.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use throng_systems::math::{IVec2, Random, Vec2, Vec3};

use super::{State, purpose};
use crate::describe::{ScatterGoal, check_heights};
use crate::limits::{BEARING, MAX_GROUP, SPEED, TIME, check_area, check_whole};
use crate::map::{pick_place, reach_from};
use crate::{Agent, AgentId, CrowdId, Error, Place, Result, Scatter};

/// Misses in a row after which random placing gives way to a lattice.
const MAX_MISSES: usize = 20_000;

/// Discs that new ones of one radius must keep clear of.
pub(super) struct Occupied {
    radius: f32,
    /// On a level, the heights within which discs meet. Elsewhere their own widths count.
    floor_reach: Option<f32>,
    /// Each disc is listed in every cell where it rules out a centre.
    cell_size: f32,
    first_in_cell: FxHashMap<IVec2, usize>,
    /// Centre, the distance to keep from it, and the next entry of the cell.
    entries: Vec<(Vec3, f32, usize)>,
}

impl Occupied {
    fn new(radius: f32, largest: f32, floor_reach: Option<f32>) -> Self {
        let cell_size = (8.0 * radius).max(largest / 4.0);
        Self {
            radius,
            floor_reach,
            cell_size,
            first_in_cell: FxHashMap::default(),
            entries: Vec::new(),
        }
    }

    fn cell(&self, point: Vec3) -> IVec2 {
        (point.truncate() / self.cell_size).floor().as_ivec2()
    }

    fn add(&mut self, centre: Vec3, radius: f32) {
        let keep = radius + self.radius;
        let (low, high) = (self.cell(centre - keep), self.cell(centre + keep));
        for cell in (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| IVec2::new(x, y))) {
            let next = self.first_in_cell.insert(cell, self.entries.len());
            self.entries.push((centre, keep, next.unwrap_or(usize::MAX)));
        }
    }

    fn is_free(&self, point: Vec3) -> bool {
        let first = self.first_in_cell.get(&self.cell(point)).map(|&index| &self.entries[index]);
        std::iter::successors(first, |entry| self.entries.get(entry.2)).all(|&(centre, keep, _)| {
            (centre - point).truncate().length_squared() >= keep * keep
                || (centre.z - point.z).abs() >= self.floor_reach.unwrap_or(keep)
        })
    }
}

/// A scatter that has been checked.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Plan {
    pub(super) crowd: CrowdId,
    pub(super) scatter: Scatter,
    pub(super) radius: f32,
    pub(super) area: (Vec3, Vec3),
    goal_area: (Vec3, Vec3),
    speeds: [f32; 2],
    /// How far from its leader a follower is first tried.
    huddle: f32,
}

impl Plan {
    pub(super) fn group_size(&self) -> usize {
        self.scatter.groups.map_or(1, |(size, _)| size)
    }
}

impl State {
    pub(crate) fn scatter(&mut self, crowd: CrowdId, scatter: &Scatter) -> Result<Vec<AgentId>> {
        let plan = self.plan(crowd, scatter)?;
        let mut random = Random::keyed(self.seed, [purpose::SCATTER, self.scatters]);
        let spots = self.free_spots(&plan, &mut random)?;
        let ids = self.spawn_planned(&plan, &spots, &mut random)?;
        self.scatters += 1;
        Ok(ids)
    }

    pub(super) fn plan(&self, crowd: CrowdId, scatter: &Scatter) -> Result<Plan> {
        let rules = &self.crowd(crowd)?.rules;
        let (radius, [slowest, fastest]) =
            (rules.radius, scatter.speeds.unwrap_or([rules.speed; 2]));
        self.check_room_for(scatter.count)?;
        let speeds = [SPEED.check("speed", slowest)?, SPEED.check("speed", fastest)?];
        scatter
            .delays
            .into_iter()
            .flatten()
            .try_for_each(|delay| TIME.check("delay", delay).map(drop))?;
        scatter.facing.map(|facing| BEARING.check("facing", facing)).transpose()?;
        let huddle = scatter.groups.map_or(Ok(0.0), |(size, formation)| {
            Ok::<_, Error>(
                (check_whole("a group's size", size, 2..=MAX_GROUP)? as f32).sqrt()
                    * 0.6
                    * formation.checked_spacing(radius)?,
            )
        })?;
        if let ScatterGoal::Shared(goal) = scatter.goal {
            goal.checked("goal")?;
        }
        let everyone = (self.slots.living() + scatter.count) as f32;
        let half_side = (everyone * (32.0 * radius * radius).max(2.0)).sqrt() / 2.0;
        let whole = self.map().map_or([[-half_side; 2], [half_side; 2]], |map| map.bounds());
        let (low, high) = check_area("area", scatter.area.unwrap_or(whole))?;
        let [bottom, top] = match (self.map().and_then(|map| map.heights()), scatter.heights) {
            (None, Some(_)) => return Err(Error::invalid("heights need a level or an airspace")),
            (Some(_), Some(heights)) => check_heights(heights)?,
            (whole, None) => whole.unwrap_or_default(),
        };
        let mut area = (low.extend(bottom), high.extend(top));
        let goal_area = self.terrain().map_or(area, |terrain| terrain.bounds());
        if self.terrain().is_some() {
            let clamp = |corner: Vec3| corner.clamp(goal_area.0, goal_area.1);
            area = (clamp(area.0).with_z(bottom), clamp(area.1).with_z(top));
        }

        Ok(Plan { crowd, scatter: scatter.clone(), radius, area, goal_area, speeds, huddle })
    }

    pub(super) fn spawn_planned(
        &mut self,
        plan: &Plan,
        spots: &[Vec3],
        random: &mut Random,
    ) -> Result<Vec<AgentId>> {
        let Plan { scatter, radius, .. } = plan;
        let mut goals = Occupied::new(*radius, *radius, self.floor_reach());
        let agents = spots.iter().enumerate().map(|(index, &position)| {
            let leads = index % plan.group_size() == 0;
            let goal = match scatter.goal {
                ScatterGoal::Shared(goal) if leads => Some(goal),
                ScatterGoal::Random if leads => {
                    let reachable = reach_from(self.terrain(), position, *radius);
                    let suits = |goal| reachable(goal).filter(|&goal| goals.is_free(goal));
                    let goal =
                        pick_place(random, plan.goal_area, position, suits).unwrap_or(position);
                    goals.add(goal, *radius);
                    Some(Place::of(goal))
                }
                _ => None,
            };
            let agent = Agent::at(Place::of(position))
                .speed(random.between(plan.speeds[0], plan.speeds[1]));
            let delay = scatter.delays.map(|[shortest, longest]| random.between(shortest, longest));
            Agent { goal, delay, facing: scatter.facing, ..agent }
        });
        let agents: Vec<Agent> = agents.collect();
        let ids = self.spawn(plan.crowd, &agents, |_, error| error)?;
        if let Some((size, formation)) = scatter.groups {
            self.form_groups(&ids, size, formation)?;
        }
        Ok(ids)
    }

    fn floor_reach(&self) -> Option<f32> {
        self.terrain()?.floor_reach()
    }

    /// The ground that `bodies`, each with its radius, take from those of `plan`.
    pub(super) fn occupied(&self, plan: &Plan, bodies: &[(Vec3, f32)]) -> Occupied {
        let largest = bodies.iter().map(|body| body.1).fold(0.0, f32::max);
        let mut occupied = Occupied::new(plan.radius, largest, self.floor_reach());
        bodies.iter().for_each(|&(place, radius)| occupied.add(place, radius));
        occupied
    }

    /// The ground at `place`, if a body of `plan` has room from walls there.
    fn with_room(&self, plan: &Plan, place: Vec3) -> Option<Vec3> {
        let Some(terrain) = self.terrain() else { return Some(place) };
        // Room to spare for the heights of a level's ground, which are rounded.
        let is_within =
            |ground: &Vec3| (plan.area.0.z - 0.2..=plan.area.1.z + 0.2).contains(&ground.z);
        terrain
            .settle(place)
            .filter(|ground| is_within(ground) && terrain.has_room(*ground, plan.radius))
    }

    /// Up to `count` free spots; fewer after so many misses in a row.
    pub(super) fn random_spots(
        &self,
        plan: &Plan,
        count: usize,
        occupied: &mut Occupied,
        max_misses: usize,
        random: &mut Random,
    ) -> Vec<Vec3> {
        let (mut spots, mut misses, (low, high)) = (Vec::<Vec3>::new(), 0, plan.area);
        let mut attempts = count.saturating_mul(200).saturating_add(max_misses);
        while spots.len() < count && misses < max_misses && attempts > 0 {
            let leader = spots.get(spots.len() / plan.group_size() * plan.group_size()).copied();
            let reach = plan.huddle * (1.0 + misses as f32 / 30.0);
            let (low, high) = leader.map_or((low, high), |leader| {
                ((leader - reach).clamp(low, high), (leader + reach).clamp(low, high))
            });
            // In a tight spot, a follower is better out of its leader's sight than left out.
            let is_with_leader = |point: Vec3| {
                misses > 200
                    || leader
                        .zip(self.terrain())
                        .is_none_or(|(leader, terrain)| terrain.is_clear(leader, point, 0.0))
            };
            let point = self
                .with_room(plan, random.in_cuboid(low, high))
                .filter(|&point| occupied.is_free(point) && is_with_leader(point));
            (misses, attempts) = (misses + 1, attempts - 1);
            if let Some(point) = point {
                occupied.add(point, plan.radius);
                spots.push(point);
                misses = 0;
            }
        }
        spots
    }

    fn free_spots(&self, plan: &Plan, random: &mut Random) -> Result<Vec<Vec3>> {
        let (count, radius, (low, high)) = (plan.scatter.count, plan.radius, plan.area);
        let views = self.crowds.iter().map(|crowd| crowd.table.view());
        let bodies = views.flat_map(|view| {
            (0..view.ids.len()).map(move |row| (view.place(row), view.physiques[row].radius))
        });
        let is_near = |&(place, size): &(Vec3, f32)| {
            place.truncate().distance(place.clamp(low, high).truncate()) < size + radius
        };
        let bodies: Vec<_> = bodies.filter(is_near).collect();
        let spots =
            self.random_spots(plan, count, &mut self.occupied(plan, &bodies), MAX_MISSES, random);
        if spots.len() == count {
            return Ok(spots);
        }

        // Random discs jam at about half the ground covered; a hexagonal lattice holds 90%.
        let occupied = self.occupied(plan, &bodies);
        let pitch = Vec2::new(2.002 * radius, 1.734 * radius);
        let size = ((high - low).truncate() / pitch).as_ivec2();
        let lattice = (0..=size.y).flat_map(|y| {
            (0..=size.x).map(move |x| {
                (low.truncate() + pitch * Vec2::new(x as f32 + 0.5 * (y % 2) as f32, y as f32))
                    .extend(low.z.midpoint(high.z))
            })
        });
        // A vast area that is nearly all wall is not searched to its end.
        let lattice = lattice.take(count.saturating_mul(1000).max(1 << 24));
        let places = lattice
            .filter(|point| point.x <= high.x)
            .filter_map(|point| self.with_room(plan, point));
        let mut packed: Vec<Vec3> = places.filter(|&point| occupied.is_free(point)).collect();
        if packed.len() < count {
            return Err(Error::invalid(format!(
                "only {} of {count} agents of radius {radius} fit on the free ground from ({}, {}) to \
                 ({}, {}); enlarge the area or lower the count",
                packed.len().max(spots.len()),
                low.x,
                low.y,
                high.x,
                high.y
            )));
        }
        for index in 0..count {
            let pick = index + random.below(packed.len() - index);
            packed.swap(index, pick);
        }
        packed.truncate(count);
        if plan.group_size() > 1 {
            // Band by band, so that those who come together are near each other.
            let key = |spot: &Vec3| ((spot.y - low.y) / plan.huddle) as i32;
            packed.sort_by(|a, b| key(a).cmp(&key(b)).then(a.x.total_cmp(&b.x)));
        }
        Ok(packed)
    }
}
