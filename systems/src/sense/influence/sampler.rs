//! Reading a map: values, slopes and the best cell.

use glam::{IVec2, Vec2, Vec3};

use super::Values;
use super::floors::{Nodes, Passages};
use crate::math::distance_squared;
use crate::spatial::{TILE_CELLS, TileStore, Tiling, rows_between};

/// Read access to a map's values, which stays valid while the next values are computed.
#[derive(Clone, Copy)]
pub struct InfluenceSampler<'a> {
    pub(crate) nodes: &'a Nodes,
    pub(super) values: &'a TileStore<Values>,
    pub(super) passages: &'a [Passages],
}

impl<'a> InfluenceSampler<'a> {
    /// The values of a page, unless it is not live.
    #[inline]
    pub(crate) fn page(self, page: usize) -> Option<&'a [f32; TILE_CELLS]> {
        self.values.get(page).map(|values| &values.cells)
    }

    /// The tile of each live page.
    pub(crate) fn live_tiles(self) -> impl Iterator<Item = usize> {
        self.values.keys().iter().map(move |&page| self.nodes.locate(page as usize).0)
    }

    #[inline]
    pub(super) fn value(self, node: usize) -> f32 {
        self.page(node / TILE_CELLS).map_or(0.0, |cells| cells[node % TILE_CELLS])
    }

    /// The value at `place`; 0 outside the map. On a level a height of NaN gives the value furthest from 0 of all floors.
    #[inline]
    pub fn sample(self, place: Vec3) -> f32 {
        let cell = self.nodes.tiling.cell_at(place.truncate());
        cell.map_or(0.0, |cell| self.sample_cell(cell, place.z))
    }

    /// The same for a cell, which must be in the map.
    #[inline]
    pub fn sample_cell(self, cell: IVec2, height: f32) -> f32 {
        match self.nodes.floors.as_ref().filter(|_| height.is_nan()) {
            Some(floors) => (floors.nodes(cell).map(|node| self.value(node)))
                .max_by(|a, b| a.abs().total_cmp(&b.abs())),
            None => self.nodes.node_in(cell, height).map(|node| self.value(node)),
        }
        .unwrap_or(0.0)
    }

    /// The direction in which the value rises, not counting cells behind walls; zero if it is flat.
    #[inline]
    pub fn uphill(self, place: Vec3) -> Vec2 {
        let cell = self.nodes.tiling.cell_at(place.truncate());
        let Some((cell, node)) =
            cell.and_then(|cell| Some(cell).zip(self.nodes.node_in(cell, place.z)))
        else {
            return Vec2::ZERO;
        };
        let here = self.value(node);
        let rise =
            |side| self.neighbour(cell, node, side).map_or(0.0, |next| self.value(next) - here);
        Vec2::new(rise(0) - rise(1), rise(2) - rise(3)).normalize_or_zero()
    }

    /// The node that `node`, which is in `cell`, is joined to on a side. Between pages that are not live there may be none.
    #[inline]
    fn neighbour(self, cell: IVec2, node: usize, side: usize) -> Option<usize> {
        if let Some(floors) = &self.nodes.floors {
            return floors.neighbour(node, side);
        }
        let beside =
            Some(cell + Tiling::SIDES[side]).filter(|&own| self.nodes.tiling.contains(own));
        let next = self.nodes.node_in(beside?, 0.0)?;
        let is_open = |node: usize, side: usize| {
            let slot = self.values.slot(node / TILE_CELLS)?;
            Some(self.passages[slot].is_open(node % TILE_CELLS, side))
        };
        is_open(node, side).or_else(|| is_open(next, side ^ 1))?.then_some(next)
    }

    /// The side of a cell, in metres.
    pub fn cell_size(self) -> f32 {
        self.nodes.tiling.cell_size()
    }

    /// The centre and value of the cell within `reach` of `centre` that passes `accepts` and whose value
    /// times `sign` is greatest; of equal cells, the nearest. The cell that holds `centre` always counts as
    /// within reach. On a level a cell's floor nearest `centre` counts, and any other to which ground within reach leads.
    pub fn best_cell(
        self,
        (centre, reach): (Vec3, f32),
        sign: f32,
        accepts: impl Fn(Vec3) -> bool,
    ) -> Option<(Vec3, f32)> {
        let (mut best, mut best_score) = (None, (f32::NEG_INFINITY, 0.0));
        // Try the cell at `centre` first, since few cells beat it and `accepts` is expensive.
        let cell = self.nodes.tiling.cell_at(centre.truncate());
        let own = cell.into_iter().flat_map(|cell| self.entries(cell, centre.z));
        let mut consider = |(place, value): (Vec3, f32)| {
            let score = (value * sign, -distance_squared(place, centre));
            if score > best_score && accepts(place) {
                (best, best_score) = (Some((place, value)), score);
            }
        };
        own.chain(self.cells_within(centre, reach)).for_each(&mut consider);
        if let Some((floors, cell)) = self.nodes.floors.as_ref().zip(cell) {
            let entry = |node: usize| (floors.spots()[node], self.value(node));
            floors.visit_joined(cell, centre, reach, |node| consider(entry(node)));
        }
        best
    }

    /// The place and value of a cell: on a level of its floor nearest `height`, or of all if that is NaN. Elsewhere the place's height is NaN.
    #[inline(always)]
    fn entries(self, cell: IVec2, height: f32) -> impl Iterator<Item = (Vec3, f32)> {
        let Nodes { tiling, floors } = self.nodes;
        let flat = (floors.is_none())
            .then(|| (tiling.centre(cell).extend(f32::NAN), self.sample_cell(cell, 0.0)));
        let floors = floors.iter().flat_map(move |floors| {
            let nearest = floors.nearest(cell, height);
            let nodes =
                floors.nodes(cell).filter(move |&node| height.is_nan() || Some(node) == nearest);
            nodes.map(move |node| (floors.spots()[node], self.value(node)))
        });
        flat.into_iter().chain(floors)
    }

    /// The place and value of each cell within `reach` of `centre`: on a level of its floor nearest the height of that.
    pub fn cells_within(self, centre: Vec3, reach: f32) -> impl Iterator<Item = (Vec3, f32)> {
        let span = self.nodes.tiling.span((centre.truncate() - reach, centre.truncate() + reach));
        let entries = rows_between(span).flat_map(move |cell| self.entries(cell, centre.z));
        entries.filter(move |&(place, _)| distance_squared(place, centre) <= reach * reach)
    }
}
