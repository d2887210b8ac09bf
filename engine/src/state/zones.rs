//! Exits, sources and gauges, and finding those that an agent is in.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;
use throng_systems::math::{DVec3, IVec2, Vec2, Vec3};
use throng_systems::nav::Region;

use super::State;
use super::sources::Spring;
use crate::describe::Exits;
use crate::error::unknown_name;
use crate::limits::TIME;
use crate::{Error, Exit, ExitId, Gauge, Outline, Reading, Result};

/// Metres. A zone that would cover more than `MOST_CELLS` is tried for every agent.
const CELL: f32 = 8.0;
const MOST_CELLS: i64 = 4096;
/// Cells list the zones within this many metres, which is enough for bodies of up to that radius.
const MARGIN: f32 = 1.0;
/// Metres by which the rounded heights of a level's ground may miss those of an outline.
const HEIGHT_SLACK: f32 = 0.2;

/// With its number among those of its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Zone {
    Exit(u32),
    Source(u32),
    Gauge(u32),
}

/// An exit's or a gauge's.
#[derive(Hash)]
pub(crate) struct Ground {
    pub(crate) name: String,
    pub(crate) region: Region,
    has_heights: bool,
}

impl Ground {
    #[inline]
    pub(crate) fn holds(&self, place: Vec3) -> bool {
        let [low, high] = self.region.heights();
        self.region.contains(place.truncate())
            && !(self.has_heights
                && (place.z < low - HEIGHT_SLACK || place.z > high + HEIGHT_SLACK))
    }
}

pub(crate) struct Doorway {
    pub(crate) ground: Ground,
    /// A walkable place inside.
    pub(crate) middle: Vec3,
}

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

    pub(crate) fn reading(&self) -> Reading {
        let area = self.ground.region.area();
        let (density, speed) = (
            self.total as f64 / self.steps.max(1) as f64 / area,
            self.speeds / self.total.max(1) as f64,
        );
        Reading {
            name: self.ground.name.clone(),
            density,
            peak_density: self.most as f64 / area,
            speed,
            flow: density * speed,
        }
    }
}

#[derive(Default)]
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

    /// The one of `exits`, which are in order, that holds `place`.
    pub(crate) fn exit_at(&self, place: Vec3, exits: &[u32]) -> Option<u32> {
        self.near(place.truncate(), 0.0).find_map(|zone| match zone {
            Zone::Exit(exit)
                if exits.binary_search(&exit).is_ok()
                    && self.exits[exit as usize].ground.holds(place) =>
            {
                Some(exit)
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
        let ((low, high), [bottom, top]) = (ground.region.bounds(), ground.region.heights());
        let spread = (0..1024).map(|at| {
            low + (high - low) * (Vec2::new((at % 32) as f32, (at / 32) as f32) + 0.5) / 32.0
        });
        let on_ground = |point: Vec2| match self.terrain() {
            None => Some(point.extend(0.0)),
            Some(terrain) => terrain.settle(point.extend(if top - bottom < 1e9 {
                bottom.midpoint(top)
            } else {
                f32::NAN
            })),
        };
        // Part of the outline may be in a wall, so the middle is that of the rest.
        let places: Vec<Vec3> = ground
            .region
            .middles()
            .chain(spread)
            .filter_map(on_ground)
            .filter(|&place| ground.holds(place))
            .collect();
        let mean = places.iter().map(|place| place.as_dvec3()).sum::<DVec3>() / places.len() as f64;
        let middle = places
            .into_iter()
            .min_by(|a, b| a.as_dvec3().distance(mean).total_cmp(&b.as_dvec3().distance(mean)));
        let middle = middle.ok_or_else(|| {
            Error::invalid(format!("the exit `{}` covers no walkable ground", exit.name))
        })?;
        let number = self.zones.exits.len() as u32;
        self.zones.list(Zone::Exit(number), (low, high));
        self.zones.exits.push(Doorway { ground, middle });
        Ok(ExitId(number))
    }

    pub(crate) fn add_gauge(&mut self, gauge: &Gauge) -> Result<()> {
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
        Ok(())
    }
}
