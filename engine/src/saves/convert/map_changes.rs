//! Changes to the map, in a timetable or a recording.

use throng_systems::nav::LinkRules;

use super::Convert;
use super::durable::{self, MapChange as Saved};
use crate::navigation::MapChange;
use crate::{Area, AreaId, LevelTile, Link, LinkId, Result};

impl Convert for Area {
    type Durable = durable::Area;

    fn capture(&self) -> durable::Area {
        let Self { name, cost, speed, flags } = self.clone();
        durable::Area { name, cost, speed, flags }
    }

    fn restore(durable::Area { name, cost, speed, flags }: &durable::Area) -> Self {
        Self { name: name.clone(), cost: *cost, speed: *speed, flags: flags.clone() }
    }
}

impl Convert for LinkRules {
    type Durable = durable::LinkRules;

    fn capture(&self) -> durable::LinkRules {
        let Self { capacity, speed, duration, breadth, is_hosted, is_generated, lift } = *self;
        durable::LinkRules {
            capacity,
            speed,
            duration,
            width: breadth,
            hosted: is_hosted,
            is_generated,
            lift,
        }
    }

    fn restore(
        &durable::LinkRules { capacity, speed, duration, width, hosted, is_generated, lift }: &durable::LinkRules,
    ) -> Self {
        Self { capacity, speed, duration, breadth: width, is_hosted: hosted, is_generated, lift }
    }
}

pub(super) fn capture_change(change: &MapChange) -> Saved {
    match *change {
        MapChange::AddArea(ref area, ref outline) => {
            Saved::AddArea { area: area.capture(), outline: outline.capture() }
        }
        MapChange::RemoveArea(area) => Saved::RemoveArea { area: area.0 },
        MapChange::SetCost(ref name, cost) => Saved::SetCost { name: name.clone(), cost },
        MapChange::AddLink(Link { ends: [from, to], one_way, widest_radius, ref area, rules }) => {
            Saved::AddLink {
                from: from.capture(),
                to: to.capture(),
                one_way,
                widest_radius,
                area: area.capture(),
                rules: rules.capture(),
            }
        }
        MapChange::RemoveLink(link) => Saved::RemoveLink { link: link.0 },
        MapChange::SetWalkable(ref outline, walkable) => {
            Saved::SetWalkable { outline: outline.capture(), walkable }
        }
        MapChange::LoadTile(ref tile) => Saved::LoadTile { file: tile.to_bytes().into() },
        MapChange::UnloadTile(tile) => Saved::UnloadTile { tile },
    }
}

pub(super) fn restore_change(saved: &Saved) -> Result<MapChange> {
    Ok(match *saved {
        Saved::AddArea { ref area, ref outline } => {
            MapChange::AddArea(Area::restore(area), Convert::restore(outline))
        }
        Saved::RemoveArea { area } => MapChange::RemoveArea(AreaId(area)),
        Saved::SetCost { ref name, cost } => MapChange::SetCost(name.clone(), cost),
        Saved::AddLink { ref from, ref to, one_way, widest_radius, ref area, rules } => {
            let ends = [from, to].map(Convert::restore);
            MapChange::AddLink(Link {
                ends,
                one_way,
                widest_radius,
                area: Area::restore(area),
                rules: Convert::restore(&rules),
            })
        }
        Saved::RemoveLink { link } => MapChange::RemoveLink(LinkId(link)),
        Saved::SetWalkable { ref outline, walkable } => {
            MapChange::SetWalkable(Convert::restore(outline), walkable)
        }
        Saved::LoadTile { ref file } => MapChange::LoadTile(LevelTile::from_bytes(file)?),
        Saved::UnloadTile { tile } => MapChange::UnloadTile(tile),
    })
}
