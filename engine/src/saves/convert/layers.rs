//! Influence layers and fog.

use throng_systems::math::IVec2;
use throng_systems::sense::{Combination, InfluenceMap, PageContents};
use throng_systems::spatial::{TILE_CELLS, TILE_SIDE, Walls};

use super::durable::{self, Column, FogLayer, LayerCells, LayerKind, StampedLayer};
use super::{damaged, ensure, ensure_rows, entries};
use crate::perception::{InfluenceLayers, LayerKind as Kind};
use crate::state::State;
use crate::{Influence, Result};

// The engine's tiles are written as they are.
const _: () = assert!(TILE_SIDE == LayerCells::TILE_SIDE);

pub(super) fn capture(layers: &InfluenceLayers) -> Vec<durable::Layer> {
    let layer = |(layer, map): (&Influence, &InfluenceMap)| {
        let Influence { spread, half_life, rate, .. } = *layer;
        let (area, cell_size) =
            (layer.area.unwrap_or_default(), layer.cell_size.unwrap_or_default());
        let kind = match layer.kind.clone() {
            Kind::Combined(Combination::Sum, [first, second]) => LayerKind::Sum(first, second),
            Kind::Combined(Combination::Difference, [first, second]) => {
                LayerKind::Difference(first, second)
            }
            Kind::Combined(Combination::Tension, [first, second]) => {
                LayerKind::Tension(first, second)
            }
            Kind::Fog { team } => LayerKind::Fog(FogLayer { area, cell_size, team, rate }),
            Kind::Stamped => {
                LayerKind::Stamped(StampedLayer { area, cell_size, spread, half_life })
            }
        };
        durable::Layer { name: layer.name.clone(), kind, cells: capture_cells(map) }
    };
    layers.descriptions.iter().zip(&layers.maps).map(layer).collect()
}

fn capture_cells(map: &InfluenceMap) -> LayerCells {
    let (mut tiles, mut values, mut stamped, mut amounts) = (vec![], vec![], vec![], vec![]);
    for page in map.contents() {
        tiles.push([page.corner.x, page.corner.y, page.plane.map_or(-1, |plane| plane as i32)]);
        stamped.extend(page.stamps.iter().map(|stamp| values.len() + stamp.0));
        amounts.extend(page.stamps.iter().map(|stamp| stamp.1));
        values.extend_from_slice(page.values);
    }
    let stamps = (stamped.into_iter().collect(), Column(amounts));
    LayerCells { tiles: Column(tiles), values: Column(values), stamps }
}

pub(super) fn restore(state: &mut State, saved: &[durable::Layer]) -> Result<()> {
    for (index, durable::Layer { name, kind, cells }) in saved.iter().enumerate() {
        let named = Influence::named(name);
        let layer = match kind {
            LayerKind::Sum(first, second) => named.sum(first, second),
            LayerKind::Difference(first, second) => named.difference(first, second),
            LayerKind::Tension(first, second) => named.tension(first, second),
            LayerKind::Stamped(layer) => (named.area(layer.area[0], layer.area[1]))
                .cell_size(layer.cell_size)
                .spread(layer.spread)
                .half_life(layer.half_life),
            &LayerKind::Fog(FogLayer { area, cell_size, team, rate }) => {
                Influence { rate, ..Influence::fog(name, team) }
                    .area(area[0], area[1])
                    .cell_size(cell_size)
            }
        };
        let map = state.navigation.as_ref().map(|navigation| &navigation.map);
        state.layers.add(&layer, map, state.world.time.dt)?;
        write(&mut state.layers.maps[index], cells, map.and_then(|map| map.terrain().walls()))?;
    }
    Ok(())
}

/// Gives an empty layer its values and stamps.
pub(in crate::saves) fn write(
    map: &mut InfluenceMap,
    LayerCells { tiles, values, stamps }: &LayerCells,
    walls: Option<&Walls>,
) -> Result<()> {
    ensure_rows("a layer", tiles.len().saturating_mul(TILE_CELLS), &[values.len()])?;
    ensure(values.iter().all(|value| value.is_finite()), "a layer's value is not finite")?;
    let mut stamps = entries(stamps, values.len())?.peekable();
    for (index, (&[x, y, floor], values)) in tiles.iter().zip(values.as_chunks().0).enumerate() {
        let own = std::iter::from_fn(|| stamps.next_if(|stamp| stamp.0 / TILE_CELLS == index));
        let page = PageContents {
            corner: IVec2::new(x, y),
            plane: floor.try_into().ok(),
            values,
            stamps: own.map(|(cell, amount)| (cell % TILE_CELLS, amount)).collect(),
        };
        map.write(&page, walls).ok_or_else(|| damaged("a layer's tile is out of range"))?;
    }
    Ok(())
}
