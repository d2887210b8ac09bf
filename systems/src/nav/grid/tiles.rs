//! A grid as the tile index sees it. Neighbouring tiles share a line of nodes, each of which is a portal, so the
//! index loses no path.

use std::sync::{Arc, OnceLock};

use glam::IVec2;
use smallvec::SmallVec;

use super::patch::{Patch, Rows, value_at};
use super::search::extend_line;
use super::{Grid, GridGraph};
use crate::math::{InstructionSet, LANES};
use crate::nav::index::{End, Gate, GateCosts, Landmarks, Leg, Metric, PortalTable, Serial, Tiles};
use crate::nav::lazy_map::LazyMap;
use crate::nav::{Area, AreaCosts, InfluenceCosts};

/// The steps along a tile's side.
pub(super) const SIDE: i32 = LANES as i32 - 1;
/// For the sides in the order of `Tiling::neighbours`, the first node and the step to the next.
const SIDES: [[IVec2; 2]; 4] = [
    [IVec2::ZERO, IVec2::X],
    [IVec2::new(0, SIDE), IVec2::X],
    [IVec2::ZERO, IVec2::Y],
    [IVec2::new(SIDE, 0), IVec2::Y],
];

/// A tile for one set of costs.
#[derive(Clone, Debug)]
pub(in crate::nav) struct PricedTile {
    table: PortalTable,
    patch: Arc<Patch>,
    /// The node at its low corner.
    origin: IVec2,
    /// For each gate, the index of its side in [`SIDES`].
    sides: [u8; 4],
    /// Whether all its nodes are open and cost the same.
    is_blank: bool,
}

impl PricedTile {
    #[inline]
    fn node_of(&self, portal: usize) -> IVec2 {
        let [first, step] = SIDES[usize::from(self.sides[portal / LANES])];
        first + step * (portal % LANES) as i32
    }
}

/// What the index keeps of one tile.
#[derive(Debug)]
pub(super) struct Tile {
    /// For each row, a bit for each open node.
    open: [u16; LANES],
    /// The areas of the open nodes.
    pub(super) areas: SmallVec<[Area; 4]>,
    serial: Serial,
    /// For costs of 1, which serves all routings to which the tile's areas cost the same.
    plain: OnceLock<PricedTile>,
    by_costs: LazyMap<PricedTile>,
}

/// The tiles of a grid for one size of body and one set of costs.
#[derive(Clone, Copy)]
pub(in crate::nav) struct GridTiles<'a> {
    pub(in crate::nav) grid: &'a Grid,
    pub(in crate::nav) graph: &'a GridGraph,
    pub(super) costs: &'a AreaCosts,
    pub(super) set: InstructionSet,
    pub(super) influence: Option<&'a InfluenceCosts>,
    pub(super) landmarks: Option<(&'a Landmarks, f32)>,
}

fn gate_costs(rows: &Rows, side: u8, factor: f32) -> GateCosts {
    let [first, step] = SIDES[usize::from(side)];
    GateCosts(match step == IVec2::X {
        true => rows[first.y as usize].0.map(|cost| cost * factor),
        false => rows.each_ref().map(|row| row.0[first.x as usize] * factor),
    })
}

impl<'a> GridTiles<'a> {
    /// Units of work for joining one end to its tile.
    pub(in crate::nav) const END_WORK: i64 = Patch::WORK + 10;

    fn origin(&self, tile: u32) -> IVec2 {
        self.graph.tiling.low_corner(tile).as_ivec2()
    }

    #[cold]
    fn survey(&self, tile: u32) -> Arc<Tile> {
        let (origin, mut open, mut areas) = (self.origin(tile), [0; LANES], SmallVec::new());
        for (x, y) in (0..=SIDE).flat_map(|y| (0..=SIDE).map(move |x| (x, y))) {
            let node = origin + IVec2::new(x, y);
            if self.graph.nodes().is_open(node) {
                open[y as usize] |= 1 << x;
                let area = self.grid.area_of(node);
                areas.extend((!areas.contains(&area)).then_some(area));
            }
        }
        Arc::new(Tile {
            open,
            areas,
            serial: Serial::default(),
            plain: OnceLock::new(),
            by_costs: LazyMap::default(),
        })
    }

    /// A tile, and the factor that turns its numbers into costs.
    #[inline]
    fn priced(&self, number: u32) -> (&'a PricedTile, f32) {
        let tile = self.graph.tiles[number as usize].get_or_init(|| self.survey(number));
        if let Some(priced) =
            self.influence.and_then(|influence| self.influenced(influence, number, tile))
        {
            return (priced, self.graph.cell_size());
        }
        match self.costs.common_cost(&tile.areas) {
            Some(cost) => (
                tile.plain.get_or_init(|| self.price(number, tile, None, None)),
                cost * self.graph.cell_size(),
            ),
            None => {
                let priced = tile.by_costs.get(self.costs.key_of(&tile.areas), || {
                    self.price(number, tile, Some(self.costs), None)
                });
                (priced, self.graph.cell_size())
            }
        }
    }

    /// `None` if `influence` adds nothing to the tile's costs.
    fn influenced(
        &self,
        influence: &'a InfluenceCosts,
        number: u32,
        tile: &Tile,
    ) -> Option<&'a PricedTile> {
        let make = || {
            let [low, high] = [0, SIDE].map(|steps| self.graph.point(self.origin(number) + steps));
            influence
                .is_in(low, high)
                .then(|| self.price(number, tile, Some(self.costs), Some(influence)))
        };
        let key = self.costs.key_of(&tile.areas) ^ tile.serial.0;
        influence.tables(number)?.grid.get(key, make).as_ref()
    }

    #[cold]
    fn price(
        &self,
        number: u32,
        tile: &Tile,
        costs: Option<&AreaCosts>,
        influence: Option<&InfluenceCosts>,
    ) -> PricedTile {
        static BLANK: OnceLock<PricedTile> = OnceLock::new();
        let origin = self.origin(number);
        let half_at = |x: usize, y: usize| match (tile.open[y] >> x & 1, costs) {
            (0, _) => f32::INFINITY,
            (_, None) => 0.5,
            (_, Some(costs)) => {
                let node = origin + IVec2::new(x as i32, y as i32);
                let extra = influence
                    .map_or(0.0, |influence| influence.at(self.graph.point(node).extend(0.0)));
                0.5 * (costs.of(self.grid.area_of(node)) + extra)
            }
        };
        let (mut gates, mut points, mut sides) = (SmallVec::new(), Vec::new(), [0; 4]);
        for (side, neighbour) in self.graph.tiling.neighbours(number).into_iter().enumerate() {
            let nodes: [IVec2; LANES] =
                std::array::from_fn(|lane| SIDES[side][0] + SIDES[side][1] * lane as i32);
            let is_open = |node: &IVec2| half_at(node.x as usize, node.y as usize).is_finite();
            let lanes = nodes.iter().rfold(0, |lanes, node| lanes << 1 | u16::from(is_open(node)));
            if let Some((beyond, id)) = neighbour.filter(|_| lanes != 0) {
                sides[gates.len()] = side as u8;
                gates.push(Gate { id: id.into(), beyond, lanes });
                points.push(
                    [0, 1].map(|axis| nodes.map(|node| self.graph.point(origin + node)[axis])),
                );
            }
        }
        let is_blank = costs.is_none() && tile.open == [u16::MAX; LANES];
        let make = |gates, points| {
            let patch =
                Patch(std::array::from_fn(|y| GateCosts(std::array::from_fn(|x| half_at(x, y)))));
            let table = PortalTable::new(gates, points, |portal, row| {
                let [first, step] = SIDES[usize::from(sides[portal / LANES])];
                let rows = patch.costs_to(self.set, first + step * (portal % LANES) as i32);
                row.iter_mut()
                    .zip(sides)
                    .for_each(|(costs, side)| *costs = gate_costs(&rows, side, 1.0));
            });
            PricedTile { table, patch: Arc::new(patch), origin, sides, is_blank }
        };
        if !is_blank || gates.len() < 4 {
            return make(gates, points);
        }
        let blank = BLANK.get_or_init(|| make(gates.clone(), points.clone()));
        PricedTile {
            table: blank.table.moved(gates, points),
            patch: Arc::clone(&blank.patch),
            origin,
            sides,
            is_blank,
        }
    }

    /// Joins an open `node` to its tile, and returns its cost to `other` within the tile. `None` on forbidden ground.
    pub(in crate::nav) fn join(&self, node: IVec2, other: IVec2, end: &mut End) -> Option<f32> {
        (end.tile, end.point) = (self.graph.tiling.at(node.as_dvec2()), self.graph.point(node));
        let (tile, factor) = self.priced(end.tile);
        value_at(&tile.patch.0, node - tile.origin).is_finite().then_some(())?;
        let rows = tile.patch.costs_to(self.set, node - tile.origin);
        end.costs.clear();
        end.costs.extend(
            tile.sides[..tile.table.gates.len()]
                .iter()
                .map(|&side| gate_costs(&rows, side, factor)),
        );
        Some(value_at(&rows, other - tile.origin) * factor)
    }

    /// Fills `path` with the start, the turns and the end of `legs`, and returns the work done.
    pub(in crate::nav) fn unpack(
        &self,
        legs: &[Leg],
        ends: [IVec2; 2],
        path: &mut Vec<IVec2>,
    ) -> Option<i64> {
        path.clear();
        path.push(ends[0]);
        let mut work = 0;
        for leg in legs {
            let (tile, factor) = self.priced(leg.tile);
            let [from, to] = [0, 1].map(|at| {
                leg.portals[at].map_or(ends[at] - tile.origin, |portal| tile.node_of(portal))
            });
            let heading = if let [.., before, last] = path[..] {
                (last - before).signum()
            } else {
                IVec2::ZERO
            };
            // Mostly one diagonal and one straight line will do, in either order.
            let slant = (to - from).signum() * (to - from).abs().min_element();
            let turns = if heading == slant.signum() {
                [from + slant, to - slant]
            } else {
                [to - slant, from + slant]
            };
            let is_as_cheap = |&turn: &IVec2| {
                tile.is_blank
                    || (tile.patch.line_cost(from, turn) + tile.patch.line_cost(turn, to)) * factor
                        <= leg.cost * 1.001
            };
            let mut visit = |node: IVec2| extend_line(path, tile.origin + node);
            work += if tile.is_blank { 4 } else { 12 };
            match turns.into_iter().find(is_as_cheap) {
                Some(turn) => [turn, to].into_iter().for_each(visit),
                None => {
                    work += Patch::WORK + 20;
                    tile.patch.descend(
                        &tile.patch.costs_to(self.set, to),
                        from,
                        heading,
                        &mut visit,
                    )?;
                }
            }
        }
        Some(work)
    }
}

impl Tiles for GridTiles<'_> {
    #[inline]
    fn table(&self, tile: u32) -> Option<(&PortalTable, f32)> {
        let (priced, factor) = self.priced(tile);
        Some((&priced.table, factor))
    }

    fn prepare(&self, tile: u32) -> i64 {
        let (priced, _) = self.priced(tile);
        let portals: u32 = priced.table.gates.iter().map(|gate| gate.lanes.count_ones()).sum();
        100 + if priced.is_blank { 0 } else { Patch::WORK * i64::from(portals) }
    }

    fn count(&self) -> usize {
        self.graph.tiles.len()
    }

    fn metric(&self) -> Metric<'_> {
        let Self { set, landmarks, .. } = *self;
        Metric {
            set,
            min_cost: self.costs.least(),
            spacing: self.graph.cell_size(),
            is_octile: true,
            landmarks,
        }
    }
}
