//! Placing agents at random without overlap.

use rustc_hash::FxHashMap;
use throng_systems::math::{IVec2, Random, Vec2, Vec3};

use super::{State, purpose};
use crate::describe::{ScatterGoal, check_heights};
use crate::limits::{SPEED, check_area};
use crate::map::{pick_place, reach_from};
use crate::{Agent, AgentId, CrowdId, Error, Place, Result, Scatter};

/// Misses in a row after which random placing gives way to a lattice.
const MAX_MISSES: usize = 20_000;

/// Discs that new ones of one radius must keep clear of.
struct Occupied {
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

impl State {
    pub(crate) fn scatter(&mut self, crowd: CrowdId, scatter: &Scatter) -> Result<Vec<AgentId>> {
        let rules = &self.crowd(crowd)?.rules;
        let (radius, speed) = (rules.radius, rules.speed);
        self.check_room_for(scatter.count)?;
        let [slowest, fastest] = scatter.speeds.unwrap_or([speed; 2]);
        let (slowest, fastest) = (SPEED.check("speed", slowest)?, SPEED.check("speed", fastest)?);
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

        let mut random = Random::keyed(self.seed, [purpose::SCATTER, self.scatters]);
        let positions = self.free_spots(scatter.count, radius, area, &mut random)?;
        let mut goals = Occupied::new(radius, radius, self.floor_reach());
        let agents = positions.into_iter().map(|position| {
            let goal = match scatter.goal {
                ScatterGoal::None => None,
                ScatterGoal::Shared(goal) => Some(goal),
                ScatterGoal::Random => {
                    let reachable = reach_from(self.terrain(), position, radius);
                    let suits = |goal| reachable(goal).filter(|&goal| goals.is_free(goal));
                    let goal =
                        pick_place(&mut random, goal_area, position, suits).unwrap_or(position);
                    goals.add(goal, radius);
                    Some(Place::of(goal))
                }
            };
            Agent { goal, ..Agent::at(Place::of(position)).speed(random.between(slowest, fastest)) }
        });
        let agents: Vec<Agent> = agents.collect();
        let ids = self.spawn(crowd, &agents, |_, error| error)?;
        self.scatters += 1;
        Ok(ids)
    }

    fn floor_reach(&self) -> Option<f32> {
        self.terrain()?.floor_reach()
    }

    fn occupied(&self, radius: f32) -> Occupied {
        let views = || self.crowds.iter().map(|crowd| crowd.table.view());
        let largest =
            views().flat_map(|view| view.physiques).map(|body| body.radius).fold(0.0, f32::max);
        let mut occupied = Occupied::new(radius, largest, self.floor_reach());
        for view in views() {
            (0..view.ids.len())
                .for_each(|row| occupied.add(view.place(row), view.physiques[row].radius));
        }
        occupied
    }

    fn free_spots(
        &self,
        count: usize,
        radius: f32,
        (low, high): (Vec3, Vec3),
        random: &mut Random,
    ) -> Result<Vec<Vec3>> {
        let with_room = |place: Vec3| {
            let Some(terrain) = self.terrain() else { return Some(place) };
            // Room to spare for the heights of a level's ground, which are rounded.
            let is_within = |ground: &Vec3| (low.z - 0.2..=high.z + 0.2).contains(&ground.z);
            terrain
                .settle(place)
                .filter(|ground| is_within(ground) && terrain.has_room(*ground, radius))
        };
        let (mut occupied, mut spots, mut misses) = (self.occupied(radius), Vec::new(), 0);
        let mut attempts = count.saturating_mul(200).saturating_add(MAX_MISSES);
        while spots.len() < count && misses < MAX_MISSES && attempts > 0 {
            let point = with_room(random.in_cuboid(low, high));
            (misses, attempts) = (misses + 1, attempts - 1);
            if let Some(point) = point.filter(|&point| occupied.is_free(point)) {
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
        let size = ((high - low).truncate() / pitch).as_ivec2();
        let lattice = (0..=size.y).flat_map(|y| {
            (0..=size.x).map(move |x| {
                (low.truncate() + pitch * Vec2::new(x as f32 + 0.5 * (y % 2) as f32, y as f32))
                    .extend(low.z.midpoint(high.z))
            })
        });
        // A vast area that is nearly all wall is not searched to its end.
        let lattice = lattice.take(count.saturating_mul(1000).max(1 << 24));
        let places = lattice.filter(|point| point.x <= high.x).filter_map(with_room);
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
        Ok(packed)
    }
}
