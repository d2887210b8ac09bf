//! Exits: the point that an agent heads for, and the test of whether it has left.

use throng_io::unknown_name;
use throng_systems::crowd::Zone;
use throng_systems::math::{Vec2, Vec3};
use throng_systems::nav::Terrain;

use super::shape::ZoneShape;
use super::state::Zones;
use crate::{Error, Exit, ExitId, Result};

/// The most points of an exit that are tried if its nearest part cannot be reached.
const MAX_FALLBACK_POINTS: usize = 32;

/// The exits that a crowd leaves by.
#[derive(Clone, Debug)]
pub(crate) enum Exits {
    All,
    Named(Vec<String>),
}

/// An exit that has been checked against the map.
#[derive(Clone)]
pub(crate) struct ExitZone {
    pub(crate) shape: ZoneShape,
    /// Points spread over the exit, the most central first, to fall back on if its nearest part is
    /// in a wall.
    pub(crate) fallback_points: Vec<Vec2>,
    /// The height at which to look for the exit's ground; NaN for any.
    pub(crate) height: f32,
    /// The radius of the widest body whose centre can get in.
    pub(crate) max_radius: f32,
}

impl ExitZone {
    /// Finds the exit's walkable points; `None` if it covers no walkable ground.
    pub(crate) fn new(shape: ZoneShape, terrain: Option<&Terrain>) -> Option<Self> {
        let (region, [bottom, top]) = (&shape.region, shape.region.heights());
        let (low, high) = region.bounds();
        let height = match shape.has_heights {
            true if top - bottom < 1e9 => bottom.midpoint(top),
            true => f32::NAN,
            false => 0.0,
        };
        let spread = (0..256).map(|at| {
            low + (high - low) * (Vec2::new((at % 16) as f32, (at / 16) as f32) + 0.5) / 16.0
        });
        let mut fallback_points: Vec<Vec2> =
            region.piece_centres().chain(spread.map(|point| region.nearest(point))).collect();
        let mut max_radius = f32::INFINITY;
        if let Some(terrain) = terrain {
            let on_ground = |spot: Vec2| {
                terrain
                    .snap_to_ground(spot.extend(height))
                    .filter(|place| shape.contains_height(place.z))
            };
            // A point is kept if it lacks ground only for now: under a door, or in a tile that is not loaded.
            fallback_points.retain(|&spot| {
                on_ground(spot).is_some()
                    || terrain.is_unloaded(spot)
                    || terrain.obstacles().any(|(_, obstacle)| obstacle.contains(spot))
            });
            let fits = |radius: &f32| {
                fallback_points
                    .iter()
                    .filter_map(|&spot| on_ground(spot))
                    .any(|place| terrain.has_room(place, *radius))
            };
            max_radius = std::iter::successors(Some(0.05), |radius| Some(radius * 1.2))
                .take(30)
                .take_while(fits)
                .last()
                .unwrap_or(0.0);
        }
        if fallback_points.is_empty() {
            return None;
        }
        fallback_points.sort_by(|a, b| {
            a.distance(low.midpoint(high)).total_cmp(&b.distance(low.midpoint(high)))
        });
        let fallback_points = fallback_points
            .iter()
            .copied()
            .step_by(fallback_points.len().div_ceil(MAX_FALLBACK_POINTS))
            .collect();
        Some(Self { shape, fallback_points, height, max_radius })
    }

    /// The exit's nearest point to `from`, and the point one `radius` further on. Agents head for
    /// the second, so that they do not slow down at the rim.
    pub(crate) fn entry_points(&self, from: Vec2, radius: f32) -> [Vec2; 2] {
        let rim = self.shape.region.nearest(from);
        [rim, rim + (rim - from).normalize_or_zero() * radius]
    }

    /// Whether a body has reached the exit, having just taken a `step` to `place`. If its centre
    /// cannot get in, touching the exit is enough.
    #[inline]
    pub(crate) fn is_reached(&self, place: Vec3, step: Vec2, radius: f32) -> bool {
        let (region, point) = (&self.shape.region, place.truncate());
        let is_near = point.distance(point.clamp(region.bounds().0, region.bounds().1))
            <= 1.1 * radius + step.length();
        is_near
            && self.shape.contains_height(place.z)
            && (region.contains(point)
                || step != Vec2::ZERO && region.is_crossed_by([point - step, point])
                || self.max_radius < radius
                    && region.nearest(point).distance(point) <= 1.1 * radius)
    }
}

impl Zones {
    pub(crate) fn add_exit(&mut self, exit: &Exit, terrain: Option<&Terrain>) -> Result<ExitId> {
        let shape = ZoneShape::new(
            "an exit",
            &exit.name,
            &exit.outline,
            terrain,
            self.exits.iter().map(|exit| &exit.shape),
        )?;
        if exit.name.eq_ignore_ascii_case("all") {
            return Err(Error::invalid(
                "an exit cannot be called `all`, which in a scene means every exit",
            ));
        }
        let zone = ExitZone::new(shape, terrain).ok_or_else(|| {
            Error::invalid(format!("the exit `{}` covers no walkable ground", exit.name))
        })?;
        Ok(self.push_exit(zone))
    }

    pub(crate) fn push_exit(&mut self, exit: ExitZone) -> ExitId {
        let number = self.exits.len() as u32;
        self.add_to_grid(Zone::Exit(number), exit.shape.region.bounds());
        self.exits.push(exit);
        ExitId(number)
    }

    /// The sorted indices of `exits`.
    pub(crate) fn resolve(&self, exits: &Exits) -> Result<Vec<u32>> {
        let known = || self.exits.iter().map(|exit| exit.shape.name.as_str());
        let number = |name: &String| {
            known()
                .position(|known| known == name)
                .ok_or_else(|| Error::invalid(unknown_name("exit", name, known())))
        };
        let mut numbers: Vec<usize> = match exits {
            Exits::All if self.exits.is_empty() => {
                return Err(Error::invalid("there are no exits; add them before the crowd"));
            }
            Exits::All => (0..self.exits.len()).collect(),
            Exits::Named(names) => names.iter().map(number).collect::<Result<_>>()?,
        };
        numbers.sort_unstable();
        Ok(numbers.into_iter().map(|number| number as u32).collect())
    }
}

/// The point in `exit` for a body of `radius` to head for: a little past the nearest point that it
/// can reach.
pub(super) fn exit_goal(
    exit: &ExitZone,
    terrain: Option<&Terrain>,
    from: Vec3,
    radius: f32,
) -> Option<Vec3> {
    let (point, [rim, past]) = (from.truncate(), exit.entry_points(from.truncate(), radius));
    let Some(terrain) = terrain else { return Some(past.extend(0.0)) };
    let standing = |point: Vec2| {
        let place = terrain
            .standing_place(terrain.with_height(point.extend(exit.height), from, radius), radius)?;
        Some(place).filter(|&place| {
            exit.is_reached(place, Vec2::ZERO, radius) && terrain.connects(from, place, radius)
        })
    };
    [past, rim.lerp(past, 0.1), rim].into_iter().find_map(standing).or_else(|| {
        let island = terrain.island(from, radius);
        let is_joined = |spot: &Vec2| {
            terrain.has_heights() || terrain.island(spot.extend(0.0), radius) == island
        };
        let mut fallback_points: Vec<Vec2> =
            exit.fallback_points.iter().copied().filter(is_joined).collect();
        fallback_points
            .sort_by(|a, b| a.distance_squared(point).total_cmp(&b.distance_squared(point)));
        fallback_points.into_iter().find_map(standing)
    })
}
