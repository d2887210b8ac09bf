//! Placing agents at random without overlap.

use rustc_hash::FxHashMap;
use throng_systems::math::{IVec2, Random, Vec2};

use super::{State, pick_point, purpose, reach_from};
use crate::describe::ScatterGoal;
use crate::limits::{SPEED, check_area, check_point};
use crate::{Agent, AgentId, CrowdId, Error, Result, Scatter};

/// Misses in a row after which random placing gives way to a lattice.
const MAX_MISSES: usize = 20_000;

/// Discs that new ones of one radius must keep clear of.
struct Occupied {
    radius: f32,
    /// Each disc is listed in every cell where it rules out a centre.
    cell_size: f32,
    first_in_cell: FxHashMap<IVec2, usize>,
    /// Centre, the distance to keep from it, and the next entry of the cell.
    entries: Vec<(Vec2, f32, usize)>,
}

impl Occupied {
    fn new(radius: f32, largest: f32) -> Self {
        let cell_size = (8.0 * radius).max(largest / 4.0);
        Self { radius, cell_size, first_in_cell: FxHashMap::default(), entries: Vec::new() }
    }

    fn cell(&self, point: Vec2) -> IVec2 {
        (point / self.cell_size).floor().as_ivec2()
    }

    fn add(&mut self, centre: Vec2, radius: f32) {
        let keep = radius + self.radius;
        let (low, high) = (self.cell(centre - keep), self.cell(centre + keep));
        for cell in (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| IVec2::new(x, y))) {
            let next = self.first_in_cell.insert(cell, self.entries.len());
            self.entries.push((centre, keep, next.unwrap_or(usize::MAX)));
        }
    }

    fn is_free(&self, point: Vec2) -> bool {
        let first = self.first_in_cell.get(&self.cell(point)).map(|&index| &self.entries[index]);
        std::iter::successors(first, |entry| self.entries.get(entry.2))
            .all(|&(centre, keep, _)| centre.distance_squared(point) >= keep * keep)
    }
}

impl State {
    pub(crate) fn scatter(&mut self, crowd: CrowdId, scatter: &Scatter) -> Result<Vec<AgentId>> {
        let rules = &self.crowd(crowd)?.rules;
        let (radius, speed) = (rules.radius, rules.speed);
        self.check_room_for(scatter.count)?;
        let [slowest, fastest] = scatter.speeds.unwrap_or([speed; 2]);
        let (slowest, fastest) = (SPEED.check("speed", slowest)?, SPEED.check("speed", fastest)?);
        if let ScatterGoal::Shared(goal) = scatter.goal {
            check_point("goal", goal)?;
        }
        let everyone = (self.slots.living() + scatter.count) as f32;
        let half_side = (everyone * (32.0 * radius * radius).max(2.0)).sqrt() / 2.0;
        let whole = self.map().map_or([[-half_side; 2], [half_side; 2]], |map| map.bounds());
        let (mut low, mut high) = check_area("area", scatter.area.unwrap_or(whole))?;
        let mut goal_area = (low, high);
        if let Some(navigation) = &mut self.navigation {
            navigation.ground.prepare(radius);
            goal_area = (whole[0].into(), whole[1].into());
            (low, high) =
                (low.clamp(goal_area.0, goal_area.1), high.clamp(goal_area.0, goal_area.1));
        }

        let mut random = Random::keyed(self.seed, [purpose::SCATTER, self.scatters]);
        let positions = self.free_spots(scatter.count, radius, (low, high), &mut random)?;
        let mut goals = Occupied::new(radius, radius);
        let agents = positions.into_iter().map(|position| {
            let goal = match scatter.goal {
                ScatterGoal::None => None,
                ScatterGoal::Shared(goal) => Some(goal),
                ScatterGoal::Random => {
                    let ground = self.navigation.as_ref().map(|navigation| &navigation.ground);
                    let reachable = reach_from(ground, position, radius);
                    let goal = pick_point(&mut random, goal_area, position, |goal| {
                        goals.is_free(goal) && reachable(goal)
                    });
                    goals.add(goal.unwrap_or(position), radius);
                    Some(goal.unwrap_or(position).into())
                }
            };
            Agent { goal, ..Agent::at(position).speed(random.between(slowest, fastest)) }
        });
        let agents: Vec<Agent> = agents.collect();
        let ids = self.spawn(crowd, &agents, |_, error| error)?;
        self.scatters += 1;
        Ok(ids)
    }

    fn occupied(&self, radius: f32) -> Occupied {
        let views = || self.crowds.iter().map(|crowd| crowd.table.view());
        let largest =
            views().flat_map(|view| view.physiques).map(|body| body.radius).fold(0.0, f32::max);
        let mut occupied = Occupied::new(radius, largest);
        for (position, physique) in
            views().flat_map(|view| view.positions.iter().zip(view.physiques))
        {
            occupied.add(*position, physique.radius);
        }
        occupied
    }

    fn free_spots(
        &self,
        count: usize,
        radius: f32,
        (low, high): (Vec2, Vec2),
        random: &mut Random,
    ) -> Result<Vec<Vec2>> {
        let has_room = |point: Vec2| {
            self.map()
                .is_none_or(|map| map.is_walkable(point) && map.walls().has_room(point, radius))
        };
        let (mut occupied, mut spots, mut misses) = (self.occupied(radius), Vec::new(), 0);
        let mut attempts = count.saturating_mul(200).saturating_add(MAX_MISSES);
        while spots.len() < count && misses < MAX_MISSES && attempts > 0 {
            let point = random.in_box(low, high);
            (misses, attempts) = (misses + 1, attempts - 1);
            if has_room(point) && occupied.is_free(point) {
                occupied.add(point, radius);
                spots.push(point);
                misses = 0;
            }
        }
        if spots.len() == count {
            return Ok(spots);
        }

        // Random discs jam at about half the ground covered; a hexagonal lattice holds 90%.
        let occupied = self.occupied(radius);
        let pitch = Vec2::new(2.002 * radius, 1.734 * radius);
        let size = ((high - low) / pitch).as_ivec2();
        let lattice = (0..=size.y).flat_map(|y| {
            (0..=size.x)
                .map(move |x| low + pitch * Vec2::new(x as f32 + 0.5 * (y % 2) as f32, y as f32))
        });
        // A vast area that is nearly all wall is not searched to its end.
        let lattice = lattice.take(count.saturating_mul(1000).max(1 << 24));
        let fits = |point: &Vec2| point.x <= high.x && has_room(*point) && occupied.is_free(*point);
        let mut packed: Vec<Vec2> = lattice.filter(fits).collect();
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
        Ok(packed)
    }
}
