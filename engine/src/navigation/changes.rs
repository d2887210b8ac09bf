//! Changes to the ground, areas, costs and links of a running simulation's map.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use throng_systems::math::{Vec2, Vec3};
use throng_systems::nav;

use super::edits::Edit;
use super::state::Navigation;
use crate::core::limits::COST;
use crate::world::World;
use crate::{Area, AreaId, Error, ErrorKind, LevelTile, Link, LinkId, Outline, Result};

/// Each is named after its method of [`Simulation`](crate::Simulation).
#[derive(Clone, Debug)]
pub(crate) enum MapChange {
    AddArea(Area, Outline),
    RemoveArea(AreaId),
    SetCost(String, f32),
    AddLink(Link),
    RemoveLink(LinkId),
    SetWalkable(Outline, bool),
    LoadTile(LevelTile),
    UnloadTile([i32; 2]),
}

/// The changes to come, by their tick and then in the order of their adding. One that adds an area or a link may
/// have the tick at which that goes again.
#[derive(Clone, Default)]
pub(crate) struct Timetable(pub(crate) BTreeMap<(u64, usize), (MapChange, Option<u64>)>);

impl Hash for Timetable {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.0.len(), self.0.first_key_value().map(|(key, _)| key.0)).hash(hasher);
    }
}

impl Timetable {
    pub(crate) fn add(&mut self, tick: u64, change: MapChange, until: Option<u64>) {
        let last = self.0.range((tick, 0)..=(tick, usize::MAX)).next_back();
        self.0.insert((tick, last.map_or(0, |(key, _)| key.1 + 1)), (change, until));
    }

    pub(crate) fn is_due(&self, tick: u64) -> bool {
        self.0.first_key_value().is_some_and(|(key, _)| key.0 <= tick)
    }

    pub(crate) fn take_due(&mut self, tick: u64) -> Option<(MapChange, Option<u64>)> {
        Some(self.is_due(tick).then(|| self.0.pop_first())??.1)
    }
}

/// What a change has done.
#[derive(Default)]
pub(crate) struct Changed {
    /// The number in the id of the area or the link that it has added.
    pub(crate) id: u32,
    /// Where ground has come or gone.
    pub(crate) ground: Option<Edit>,
    /// Where else ways have changed.
    pub(crate) ways: Vec<Edit>,
}

fn repricing(bounds: (Vec2, Vec2), frees: bool) -> Edit {
    Edit { blocks: false, frees, reprices: true, ..Edit::of(bounds) }
}

fn across([from, to]: [Vec3; 2]) -> Edit {
    Edit::of((from.min(to).truncate() - 0.1, from.max(to).truncate() + 0.1))
}

impl Navigation {
    /// Makes all of a `change`, or on an error none of it.
    pub(crate) fn change_map(&mut self, world: &mut World, change: &MapChange) -> Result<Changed> {
        self.map.terrain_mut().keep(self.prepared);
        let changed = match *change {
            MapChange::AddArea(ref area, ref outline) => self.add_area(area, outline)?,
            MapChange::RemoveArea(id) => self.remove_area(id)?,
            MapChange::SetCost(ref name, cost) => self.set_cost(name, cost)?,
            MapChange::AddLink(ref link) => self.add_link(world, link)?,
            MapChange::RemoveLink(id) => Changed {
                ways: vec![Edit { frees: false, ..across(self.map.remove_link(id)?) }],
                ..Changed::default()
            },
            MapChange::SetWalkable(ref outline, is_walkable) => {
                let region = match is_walkable && self.map.cells().is_none() {
                    true => outline.region()?,
                    false => self.map.region_of("the outline", outline)?,
                };
                let bounds = self
                    .map
                    .terrain_mut()
                    .set_walkable(&region, is_walkable)
                    .map_err(Error::invalid)?;
                self.reshaped(Edit { blocks: !is_walkable, frees: is_walkable, ..Edit::of(bounds) })
            }
            MapChange::LoadTile(ref tile) => {
                let blocks = self.map.is_tile_loaded(tile.position());
                let bounds = self.map.set_tile(tile.position(), Some(tile))?;
                self.retiled(Edit { blocks, ..Edit::of(bounds) })?
            }
            MapChange::UnloadTile(tile) => {
                let bounds = self.map.set_tile(tile, None)?;
                self.retiled(Edit { frees: false, ..Edit::of(bounds) })?
            }
        };
        self.replacements += 1;
        self.drop_flow_fields(world);
        Ok(changed)
    }

    fn retiled(&mut self, edit: Edit) -> Result<Changed> {
        let leaps = self.map.renew_leaps(edit.bounds)?;
        let mut changed = self.reshaped(edit);
        changed.ways.extend(leaps.into_iter().map(across));
        Ok(changed)
    }

    fn reshaped(&mut self, edit: Edit) -> Changed {
        self.outdate(edit.bounds);
        let links = if edit.frees { self.map.anchor_links(edit.bounds) } else { Vec::new() };
        Changed { id: 0, ground: Some(edit), ways: links.into_iter().map(across).collect() }
    }

    /// Gives the map these `areas`, of which those that are `repriced` have new costs and any after the old are new.
    fn set_areas(
        &mut self,
        areas: Vec<Area>,
        repriced: &[nav::Area],
        has_links: bool,
    ) -> Result<()> {
        let costs = self
            .profiles
            .iter()
            .map(|profile| profile.costs_for(&areas, self.terrain(), has_links));
        let costs: Vec<_> = costs.collect::<Result<_>>()?;
        if areas != self.map.all_areas() {
            self.profiles.iter_mut().zip(costs).for_each(|(profile, costs)| profile.areas = costs);
            self.map.set_areas(areas);
            self.map.terrain_mut().reprice(repriced);
        }
        Ok(())
    }

    /// The index of `area`, which every profile then has a cost for.
    pub(crate) fn know_area(&mut self, area: &Area, has_links: bool) -> Result<nav::Area> {
        let known = self.map.all_areas().iter().position(|known| known == area);
        if let Some(index) = known.filter(|_| !has_links) {
            return Ok(index as nav::Area);
        }
        let (mut areas, terrain) = (self.map.all_areas().to_vec(), self.terrain());
        // One that differs only in cost and lies nowhere any more makes room, or a game that varies its costs would run out.
        let is_spare = |&index: &nav::Area| {
            let old = &areas[usize::from(index)];
            (&old.name, &old.flags) == (&area.name, &area.flags)
                && terrain.patches().all(|(_, patch)| patch.area != index)
                && terrain.links().iter().all(|link| link.is_removed || link.area != index)
        };
        let spare = (self.first_added_area..areas.len())
            .map(|index| index as nav::Area)
            .find(is_spare)
            .filter(|_| known.is_none());
        spare.into_iter().for_each(|index| areas[usize::from(index)] = area.clone());
        let index = area.index_in(&mut areas)?;
        self.set_areas(areas, spare.as_slice(), has_links || !terrain.links().is_empty())
            .map(|()| index)
    }

    /// A box round a patch's region and the cells that it takes.
    fn reach_of(&self, region: &nav::Region) -> (Vec2, Vec2) {
        (
            region.bounds().0 - self.terrain().cell_width(),
            region.bounds().1 + self.terrain().cell_width(),
        )
    }

    fn add_area(&mut self, area: &Area, outline: &Outline) -> Result<Changed> {
        let (region, id) = (Arc::new(self.map.region_of("the area", outline)?), self.next_area_id);
        let next_id =
            id.checked_add(1).ok_or_else(|| Error::invalid("the areas' ids are used up"))?;
        let index = self.know_area(area, false)?;
        self.map.terrain_mut().add_patch(id, &region, index);
        self.next_area_id = next_id;
        let is_dearest =
            |costs: &[f32]| costs.iter().all(|&cost| cost <= costs[usize::from(index)]);
        let frees = !self.profiles.iter().all(|profile| is_dearest(profile.areas.by_area()));
        self.outdate(region.bounds());
        Ok(Changed { id, ground: None, ways: vec![repricing(self.reach_of(&region), frees)] })
    }

    fn remove_area(&mut self, id: AreaId) -> Result<Changed> {
        let gone = || Error::new(ErrorKind::StaleId, format!("area {} does not exist", id.0));
        let bounds = self.reach_of(&self.terrain().patch(id.0).ok_or_else(gone)?.region);
        self.map.terrain_mut().remove_patch(id.0);
        self.outdate(bounds);
        Ok(Changed { ways: vec![repricing(bounds, true)], ..Changed::default() })
    }

    fn set_cost(&mut self, name: &str, cost: f32) -> Result<Changed> {
        let (mut areas, cost) = (self.map.all_areas().to_vec(), COST.check("cost", cost)?);
        Area::check_name(name, &areas)?;
        let (mut repriced, mut is_cheaper, mut is_dearer) = (Vec::new(), false, false);
        for (area, index) in areas.iter_mut().zip(0..=nav::Area::MAX) {
            if area.names().any(|own| own == name) && area.cost != cost {
                (is_cheaper, is_dearer) =
                    (is_cheaper || cost < area.cost, is_dearer || cost > area.cost);
                area.cost = cost;
                repriced.push(index);
            }
        }
        self.set_areas(areas, &repriced, !self.terrain().links().is_empty())?;
        let boxes: Vec<_> =
            repriced.iter().flat_map(|&area| self.terrain().boxes_round(area)).collect();
        boxes.iter().for_each(|&bounds| self.outdate(bounds));
        let edit = |bounds| Edit { reprices: is_dearer, ..repricing(bounds, is_cheaper) };
        Ok(Changed { ways: boxes.into_iter().map(edit).collect(), ..Changed::default() })
    }

    fn add_link(&mut self, world: &mut World, link: &Link) -> Result<Changed> {
        self.map.check_link(link)?;
        self.know_area(&link.area, true)?;
        let (id, ends) = self.map.add_link(link)?;
        world.crowds.iter_mut().for_each(|crowd| crowd.table.add_verticals());
        Ok(Changed { id: id.0, ground: None, ways: vec![Edit { blocks: false, ..across(ends) }] })
    }
}
