//! Exits, sources and gauges, and finding those that an agent is in.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use throng_io::unknown_name;
use throng_systems::math::{IVec2, Vec2, Vec3};
use throng_systems::nav::Region;

use super::State;
use super::sources::Spring;
use crate::describe::Exits;
use crate::limits::TIME;
use crate::{Error, Exit, ExitId, Gauge, GaugeId, Outline, Reading, Result};

/// Metres. A zone that would cover more than `MOST_CELLS` is tried for every agent.
const CELL: f32 = 8.0;
const MOST_CELLS: i64 = 4096;
/// Cells list the zones within this many metres, which is enough for bodies whose radius and step are no more.
const MARGIN: f32 = 2.0;
/// The points of an exit that are tried where its nearest part cannot be reached.
const MOST_SPOTS: usize = 32;
/// Metres by which the rounded heights of a level's ground may miss those of an outline.
const HEIGHT_SLACK: f32 = 0.2;

/// With its number among those of its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Zone {
    Exit(u32),
    Source(u32),
    Gauge(u32),
}

/// An exit's or a gauge's.
#[derive(Clone, Hash, Serialize, Deserialize)]
pub(crate) struct Ground {
    pub(crate) name: String,
    pub(crate) region: Region,
    has_heights: bool,
}

impl Ground {
    #[inline]
    fn spans(&self, height: f32) -> bool {
        let [low, high] = self.region.heights();
        !self.has_heights || (low - HEIGHT_SLACK..=high + HEIGHT_SLACK).contains(&height)
    }

    #[inline]
    pub(crate) fn holds(&self, place: Vec3) -> bool {
        self.region.contains(place.truncate()) && self.spans(place.z)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Doorway {
    pub(crate) ground: Ground,
    /// Points all over it, the most central first, to fall back on where its nearest part is in a wall.
    pub(super) spots: Vec<Vec2>,
    /// The height to look for its ground at; NaN for any.
    pub(super) height: f32,
    /// The radius of the widest body whose centre can get in.
    widest: f32,
}

impl Doorway {
    /// Its nearest point to `from`, and one a `radius` further on, which a body does not creep up to.
    pub(crate) fn way_in(&self, from: Vec2, radius: f32) -> [Vec2; 2] {
        let rim = self.ground.region.nearest(from);
        [rim, rim + (rim - from).normalize_or_zero() * radius]
    }

    /// Whether a body has left by it, having just taken a `step` to `place`. Where its centre cannot
    /// get in, to touch is enough.
    #[inline]
    pub(crate) fn takes(&self, place: Vec3, step: Vec2, radius: f32) -> bool {
        let (region, point) = (&self.ground.region, place.truncate());
        let is_near = point.distance(point.clamp(region.bounds().0, region.bounds().1))
            <= 1.1 * radius + step.length();
        is_near
            && self.ground.spans(place.z)
            && (region.contains(point)
                || step != Vec2::ZERO && region.is_crossed_by([point - step, point])
                || self.widest < radius && region.nearest(point).distance(point) <= 1.1 * radius)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Meter {
    pub(crate) ground: Ground,
    ticks: std::ops::Range<u64>,
    steps: u64,
    /// Agents in this step, in the fullest, and in all.
    present: u64,
    most: u64,
    total: u64,
    speeds: f64,
}

impl Meter {
    pub(crate) fn is_on(&self, tick: u64) -> bool {
        self.ticks.contains(&tick)
    }

    pub(crate) fn count(&mut self, speed: f32) {
        (self.present, self.speeds) = (self.present + 1, self.speeds + f64::from(speed));
    }

    pub(crate) fn end_step(&mut self, tick: u64) {
        self.steps += u64::from(self.is_on(tick));
        (self.most, self.total, self.present) =
            (self.most.max(self.present), self.total + self.present, 0);
    }

    pub(crate) fn reading(&self, gauge: GaugeId) -> Reading {
        let area = self.ground.region.area();
        let (density, speed) = (
            self.total as f64 / self.steps.max(1) as f64 / area,
            self.speeds / self.total.max(1) as f64,
        );
        Reading {
            gauge,
            steps: self.steps,
            name: self.ground.name.clone(),
            density,
            peak_density: self.most as f64 / area,
            speed,
            flow: density * speed,
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Zones {
    pub(crate) exits: Vec<Doorway>,
    pub(crate) sources: Vec<Spring>,
    pub(crate) gauges: Vec<Meter>,
    all: Vec<Zone>,
    by_cell: FxHashMap<IVec2, Vec<Zone>>,
    vast: Vec<Zone>,
}

impl Hash for Zones {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.exits.iter().for_each(|exit| exit.ground.hash(hasher));
        self.sources.iter().for_each(|source| source.hash(hasher));
        for Meter { ground, ticks, steps, most, total, speeds, .. } in &self.gauges {
            (ground, ticks, steps, most, total, speeds.to_bits()).hash(hasher);
        }
    }
}

fn cell_of(point: Vec2) -> IVec2 {
    (point / CELL).floor().as_ivec2()
}

impl Zones {
    pub(crate) fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub(super) fn list(&mut self, zone: Zone, (low, high): (Vec2, Vec2)) {
        self.all.push(zone);
        let (low, high) = (cell_of(low - MARGIN), cell_of(high + MARGIN));
        if i64::from(high.x - low.x + 1) * i64::from(high.y - low.y + 1) > MOST_CELLS {
            return self.vast.push(zone);
        }
        for cell in (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| IVec2::new(x, y))) {
            self.by_cell.entry(cell).or_default().push(zone);
        }
    }

    /// At least the zones that a disc touches, each once.
    #[inline]
    pub(crate) fn near(&self, point: Vec2, radius: f32) -> impl Iterator<Item = Zone> {
        let lists: [&[Zone]; 2] = match radius <= MARGIN {
            true => [self.by_cell.get(&cell_of(point)).map_or(&[], Vec::as_slice), &self.vast],
            false => [&self.all, &[]],
        };
        lists.into_iter().flatten().copied()
    }

    /// Those of `exits`, which are in order, that are close to `point`, and perhaps others.
    pub(crate) fn exits_near<'a>(
        &'a self,
        point: Vec2,
        exits: &'a [u32],
    ) -> impl Iterator<Item = (u32, &'a Doorway)> {
        self.near(point, 0.0).filter_map(|zone| match zone {
            Zone::Exit(exit) if exits.binary_search(&exit).is_ok() => {
                Some((exit, &self.exits[exit as usize]))
            }
            _ => None,
        })
    }

    /// The numbers of `exits`, in order.
    pub(super) fn resolve(&self, exits: &Exits) -> Result<Vec<u32>> {
        let known = || self.exits.iter().map(|exit| exit.ground.name.as_str());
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

impl State {
    fn ground<'a>(
        &self,
        what: &str,
        name: &str,
        outline: &Outline,
        mut others: impl Iterator<Item = &'a Ground>,
    ) -> Result<Ground> {
        if others.any(|other| other.name == name) {
            return Err(Error::invalid(format!("there is already {what} `{name}`")));
        }
        let has_heights = self.terrain().is_some_and(|terrain| terrain.has_heights());
        Ok(Ground { name: name.to_owned(), region: outline.region()?, has_heights })
    }

    pub(crate) fn add_exit(&mut self, exit: &Exit) -> Result<ExitId> {
        let ground = self.ground(
            "an exit",
            &exit.name,
            &exit.outline,
            self.zones.exits.iter().map(|exit| &exit.ground),
        )?;
        if exit.name.eq_ignore_ascii_case("all") {
            return Err(Error::invalid(
                "an exit cannot be called `all`, which in a scene means every exit",
            ));
        }
        let (region, [bottom, top]) = (&ground.region, ground.region.heights());
        let (low, high) = region.bounds();
        let height = match ground.has_heights {
            true if top - bottom < 1e9 => bottom.midpoint(top),
            true => f32::NAN,
            false => 0.0,
        };
        let spread = (0..256).map(|at| {
            low + (high - low) * (Vec2::new((at % 16) as f32, (at / 16) as f32) + 0.5) / 16.0
        });
        let mut spots: Vec<Vec2> =
            region.middles().chain(spread.map(|point| region.nearest(point))).collect();
        let mut widest = f32::INFINITY;
        if let Some(terrain) = self.terrain() {
            let on_ground = |spot: Vec2| {
                terrain.settle(spot.extend(height)).filter(|place| ground.spans(place.z))
            };
            // A door may be shut on it for now.
            spots.retain(|&spot| {
                on_ground(spot).is_some()
                    || terrain.obstacles().any(|(_, obstacle)| obstacle.contains(spot))
            });
            let fits = |radius: &f32| {
                spots
                    .iter()
                    .filter_map(|&spot| on_ground(spot))
                    .any(|place| terrain.has_room(place, *radius))
            };
            widest = std::iter::successors(Some(0.05), |radius| Some(radius * 1.2))
                .take(30)
                .take_while(fits)
                .last()
                .unwrap_or(0.0);
        }
        if spots.is_empty() {
            return Err(Error::invalid(format!(
                "the exit `{}` covers no walkable ground",
                exit.name
            )));
        }
        spots.sort_by(|a, b| {
            a.distance(low.midpoint(high)).total_cmp(&b.distance(low.midpoint(high)))
        });
        let spots = spots.iter().copied().step_by(spots.len().div_ceil(MOST_SPOTS)).collect();
        let number = self.zones.exits.len() as u32;
        self.zones.list(Zone::Exit(number), (low, high));
        self.zones.exits.push(Doorway { ground, spots, height, widest });
        Ok(ExitId(number))
    }

    pub(crate) fn add_gauge(&mut self, gauge: &Gauge) -> Result<GaugeId> {
        let ground = self.ground(
            "a gauge",
            &gauge.name,
            &gauge.outline,
            self.zones.gauges.iter().map(|gauge| &gauge.ground),
        )?;
        let [from, until] =
            [TIME.check("during", gauge.times[0])?, TIME.check("during", gauge.times[1])?];
        if until <= from {
            return Err(Error::invalid(format!(
                "the gauge would measure from {from} until {until} s, which is never"
            )));
        }
        self.zones.list(Zone::Gauge(self.zones.gauges.len() as u32), ground.region.bounds());
        let ticks = self.tick_after(from)..self.tick_after(until);
        self.zones.gauges.push(Meter {
            ground,
            ticks,
            steps: 0,
            present: 0,
            most: 0,
            total: 0,
            speeds: 0.0,
        });
        Ok(GaugeId(self.zones.gauges.len() as u32 - 1))
    }
}
