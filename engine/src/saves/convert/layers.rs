//! Influence layers.

use throng_systems::sense::{Combination, InfluenceMap};

use super::durable::{self, LayerKind, StampedLayer, sparse};
use super::{ensure, ensure_rows, entries};
use crate::perception::InfluenceLayers;
use crate::state::State;
use crate::{Influence, Result};

pub(super) fn capture(layers: &InfluenceLayers) -> Vec<durable::Layer> {
    let layer = |(layer, map): (&Influence, &InfluenceMap)| {
        let kind = match layer.parts.clone() {
            Some((Combination::Sum, [first, second])) => LayerKind::Sum(first, second),
            Some((Combination::Difference, [first, second])) => {
                LayerKind::Difference(first, second)
            }
            Some((Combination::Tension, [first, second])) => LayerKind::Tension(first, second),
            None => LayerKind::Stamped(StampedLayer {
                area: layer.area.unwrap_or_default(),
                cell_size: layer.cell_size.unwrap_or_default(),
                spread: layer.spread,
                half_life: layer.half_life,
                stamps: sparse(map.stamps().map(|amount| (amount > 0.0).then_some(amount))),
            }),
        };
        durable::Layer { name: layer.name.clone(), kind, values: map.values().collect() }
    };
    layers.descriptions.iter().zip(&layers.maps).map(layer).collect()
}

pub(super) fn restore(state: &mut State, saved: &[durable::Layer]) -> Result<()> {
    for (index, durable::Layer { name, kind, .. }) in saved.iter().enumerate() {
        let named = Influence::named(name);
        let layer = match kind {
            LayerKind::Sum(first, second) => named.sum(first, second),
            LayerKind::Difference(first, second) => named.difference(first, second),
            LayerKind::Tension(first, second) => named.tension(first, second),
            LayerKind::Stamped(layer) => (named.area(layer.area[0], layer.area[1]))
                .cell_size(layer.cell_size)
                .spread(layer.spread)
                .half_life(layer.half_life),
        };
        let map = state.navigation.as_ref().map(|navigation| &navigation.map);
        state.layers.add(&layer, map, state.world.time.dt)?;
        write(&mut state.layers.maps[index], &saved[index])?;
    }
    Ok(())
}

/// Overwrites a layer's values and stamps.
pub(in crate::saves) fn write(map: &mut InfluenceMap, saved: &durable::Layer) -> Result<()> {
    let (values, nodes) = (&saved.values, map.values().count());
    // A level may have had more floors before a tile went, and one layer for all floors gives each its values.
    let plane = map.floors().map_or(nodes, |floors| floors.cells());
    ensure_rows(
        "a layer",
        plane * if map.floors().is_some() { (values.len() / plane).max(1) } else { 1 },
        &[values.len()],
    )?;
    ensure(values.iter().all(|value| value.is_finite()), "a layer's value is not finite")?;
    let has_ground = |node: usize| map.floors().is_none_or(|floors| !floors.spots()[node].is_nan());
    let own: Vec<f32> = (0..nodes)
        .map(|node| if has_ground(node) { values[node % values.len()] } else { 0.0 })
        .collect();
    map.set_values(&own);
    if let LayerKind::Stamped(layer) = &saved.kind {
        (0..nodes).for_each(|node| map.set_stamp(node, 0.0));
        for (cell, amount) in entries(&layer.stamps, values.len())? {
            (cell..nodes).step_by(values.len()).for_each(|node| map.set_stamp(node, amount));
        }
    }
    Ok(())
}
