//! Adding links to a map, and finding the ground at their ends.

use throng_systems::math::{Vec2, Vec3};
use throng_systems::nav::{Leap, LinkRules, OffMeshLink};

use super::Map;
use crate::core::limits::{DURATION, LINK_SPEED, RADIUS, RANGE, check_whole};
use crate::{Area, Error, ErrorKind, Link, LinkId, Place, Result};

/// Metres by which a link's end may miss the mesh, which keeps back from a level's ledges.
const LINK_REACH: f32 = 1.0;
/// Ground that changes within so many metres of a link's end may move it, or give it more room.
const ANCHOR_RANGE: f32 = 3.0;

/// The speed of a jump or a drop that the bake has found, in m/s, and what a metre of it costs.
const LEAP_SPEED: f32 = 3.0;
const LEAP_COST: f32 = 2.0;

pub(crate) fn check_link_rules(rules: LinkRules) -> Result<LinkRules> {
    let LinkRules { capacity, speed, duration, breadth, lift, .. } = rules;
    capacity.map(|agents| check_whole("capacity", agents, 1..=u32::MAX)).transpose()?;
    for (name, limit, value) in [
        ("speed", LINK_SPEED, speed),
        ("duration", DURATION, duration),
        ("width", RANGE, breadth),
        ("lift", RANGE, Some(lift).filter(|&lift| lift != 0.0)),
    ] {
        value.map(|value| limit.check(name, value)).transpose()?;
    }
    Ok(rules)
}

/// The areas of the links that are made for drops, and for jumps, which lead both ways.
pub(crate) fn leap_areas() -> [Area; 2] {
    ["drop", "jump"].map(|name| Area::named(name).cost(LEAP_COST))
}

impl Map {
    /// The map with one more link. Links are numbered from 0 in the order in which they are added.
    /// Any map but an airspace or a grid of squares can have them.
    pub fn with_link(mut self, link: Link) -> Result<Self> {
        self.add_link(&link).map(|_| self)
    }

    /// Returns the link's id and its ends.
    pub(crate) fn add_link(&mut self, link: &Link) -> Result<(LinkId, [Vec3; 2])> {
        let (ends, most_width) = self.check_link(link)?;
        let name = self
            .terrain()
            .links()
            .iter()
            .map(|link| link.name.saturating_add(1))
            .max()
            .unwrap_or(0);
        if name == u32::MAX {
            return Err(Error::invalid("the links' ids are used up"));
        }
        let (area, width) =
            (self.area_index(link.area.clone())?, self.link_width(ends, most_width));
        for [from, to] in
            [ends, [ends[1], ends[0]]].into_iter().take(if link.one_way { 1 } else { 2 })
        {
            let links = self.terrain().links();
            let index = links.iter().position(|link| link.is_removed).unwrap_or(links.len());
            let link = OffMeshLink {
                from,
                to,
                width,
                most_width,
                area,
                name,
                is_removed: false,
                rules: link.rules,
            };
            self.terrain_mut().set_link(index as u32, link);
        }
        Ok((LinkId(name), ends))
    }

    pub(crate) fn check_takes_links(&self) -> Result<()> {
        if !self.terrain().is_mesh() || self.terrain().network().is_some() {
            return Err(Error::invalid(
                "links need a navigation mesh, and do not go with square grids, airspaces or waypoints",
            ));
        }
        Ok(())
    }

    /// The link's ends on the ground, and the width of the widest body that it is meant for.
    pub(crate) fn check_link(&self, link: &Link) -> Result<([Vec3; 2], f32)> {
        self.check_takes_links()?;
        check_link_rules(link.rules)?;
        let radius =
            link.widest_radius.map(|radius| RADIUS.check("widest_radius", radius)).transpose()?;
        let most_width =
            radius.map_or(f32::INFINITY, |radius| 2.0 * self.terrain().clearance(radius));
        let ends = [self.link_end(link.ends[0])?, self.link_end(link.ends[1])?];
        if ends[0] == ends[1] {
            return Err(Error::invalid(format!("both ends of a link are at {}", ends[0])));
        }
        Ok((ends, most_width))
    }

    /// Returns the link's ends.
    pub(crate) fn remove_link(&mut self, id: LinkId) -> Result<[Vec3; 2]> {
        let own = self.links_where(|link| link.name == id.0);
        own.iter().for_each(|&(link, index)| {
            self.terrain_mut().set_link(index, OffMeshLink { is_removed: true, ..link })
        });
        let gone = || Error::new(ErrorKind::StaleId, format!("link {} does not exist", id.0));
        own.first().map(|(link, _)| [link.from, link.to]).ok_or_else(gone)
    }

    /// Puts the ends of links that are in or near a box on the ground as it is now. Returns those links' ends.
    pub(crate) fn anchor_links(&mut self, (low, high): (Vec2, Vec2)) -> Vec<[Vec3; 2]> {
        let is_near =
            |end: Vec3| end.truncate().distance(end.truncate().clamp(low, high)) < ANCHOR_RANGE;
        let near = self.links_where(|link| is_near(link.from) || is_near(link.to));
        let anchor = |(link, index): (OffMeshLink, u32)| {
            // An obstacle by an end may go again, and must not move or narrow the link for good.
            let is_hemmed =
                |end: Vec3| self.terrain().has_obstacle_near(end.truncate(), ANCHOR_RANGE);
            let [from, to] = [link.from, link.to].map(|end| {
                if is_hemmed(end) {
                    self.terrain().bare_ground(end)
                } else {
                    self.link_end(Place::xyz(end)).ok()
                }
                .unwrap_or(end)
            });
            let room = |end: Vec3| {
                if is_hemmed(end) { f32::INFINITY } else { self.terrain().width_at(end) }
            };
            let anchored = OffMeshLink {
                from,
                to,
                width: room(from).min(room(to)).min(link.most_width),
                ..link
            };
            (anchored != link).then(|| self.terrain_mut().set_link(index, anchored));
            [from, to]
        };
        near.into_iter().map(anchor).collect()
    }

    /// Makes the links for jumps and drops in and near a box anew. Returns the ends of those that have come or gone.
    pub(crate) fn renew_leaps(&mut self, (low, high): (Vec2, Vec2)) -> Result<Vec<[Vec3; 2]>> {
        let terrain = self.terrain();
        let Some((leaps, (erosion, _))) =
            terrain.level_tiles.as_ref().and_then(|own| own.leaps).zip(terrain.baked_for())
        else {
            return Ok(Vec::new());
        };
        let meets = |link: &OffMeshLink| {
            link.from.min(link.to).truncate().cmple(high).all()
                && link.from.max(link.to).truncate().cmpge(low).all()
        };
        let mut changed = Vec::new();
        for (link, index) in self.links_where(|link| link.rules.is_generated && meets(link)) {
            self.terrain_mut().set_link(index, OffMeshLink { is_removed: true, ..link });
            changed.push([link.from, link.to]);
        }
        let margin = leaps.longest(erosion) + LINK_REACH;
        for Leap { ends: [from, to], lift, is_jump } in
            self.terrain().find_leaps((low - margin, high + margin), &leaps)
        {
            // The host may have given the area another cost.
            let usual = &leap_areas()[usize::from(is_jump)];
            let area = self
                .all_areas()
                .iter()
                .find(|area| area.name == usual.name)
                .unwrap_or(usual)
                .clone();
            let mut link = Link::between(Place::xyz(from), Place::xyz(to))
                .one_way(!is_jump)
                .speed(LEAP_SPEED)
                .area(area);
            (link.rules.is_generated, link.rules.lift) = (true, lift);
            // An obstacle may cover an end.
            if self.check_link(&link).is_ok() {
                changed.push(self.add_link(&link)?.1);
            }
        }
        Ok(changed)
    }

    fn links_where(&self, is_meant: impl Fn(&OffMeshLink) -> bool) -> Vec<(OffMeshLink, u32)> {
        let all = self.terrain().links().iter().copied().zip(0..);
        all.filter(|(link, _)| !link.is_removed && is_meant(link)).collect()
    }

    fn link_width(&self, ends: [Vec3; 2], most: f32) -> f32 {
        ends.map(|end| self.terrain().width_at(end)).into_iter().fold(most, f32::min)
    }

    fn link_end(&self, end: Place) -> Result<Vec3> {
        let wanted = end.checked("an end of the link")?;
        if self.terrain().is_unloaded(wanted.truncate()) {
            let no_height =
                || Error::invalid("a link's end in a tile that is not loaded needs a height");
            return end.height().map(|_| wanted).ok_or_else(no_height);
        }
        let is_near = |spot: &Vec3| {
            spot.truncate().distance(wanted.truncate()) <= LINK_REACH
                && (wanted.z.is_nan() || self.terrain().is_same_floor(spot.z, wanted.z))
        };
        self.terrain().nearest(wanted, 0.05, None).0.filter(is_near).ok_or_else(|| {
            let height = end.height().map_or(String::new(), |z| format!(", {z}"));
            Error::invalid(format!(
                "the link's end ({}, {}{height}) is not within {LINK_REACH} m of walkable ground",
                wanted.x, wanted.y
            ))
        })
    }
}
