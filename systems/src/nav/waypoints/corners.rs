//! Joins the corners of a map into a sparse graph that stands in for their visibility graph.
//!
//! Each corner tests the others from near to far, but skips those that lie almost straight behind
//! one that it has tested. Components that are still apart are then tested against each other.
//! Last, each edge that a slight detour can replace is dropped.

use glam::Vec2;

use super::graph::is_usable;
use super::point_tree::{Met, PointTree};
use super::{Edge, WaypointGraph};
use crate::search::{Frontier, Graph, Progress, Search, Strategy};

/// With up to this many corners, all pairs are tested.
const MOST_CORNERS_FOR_ALL_PAIRS: usize = 1000;
/// This many nearest corners are tested even if others lie in front of them.
const ALWAYS_TRIED: usize = 12;
/// The number of sectors round a corner, and the number that a corner in sight closes on each side:
/// about 3°.
const SECTORS: i32 = 1024;
const SECTORS_BESIDE_A_LINK: i32 = 8;
/// The budget of tests for joining components: so many in all, and so many more for each corner.
const JOINING_TESTS: usize = 1 << 21;
const JOINING_TESTS_PER_CORNER: usize = 64;
/// An edge is dropped if a path that is as wide is no more than this many times as long.
const STRETCH: f32 = 1.05;

impl WaypointGraph {
    /// Joins `corners`, points just off a map's convex corners, by two-way edges that cost their
    /// length. `width_of` gives the widest body that can walk straight between two corners, either
    /// way.
    ///
    /// With up to 1,000 corners, every path of the full visibility graph has one as wide that is at
    /// most 5% longer. With more, a long line through a narrow gap may be missed. Components that
    /// this leaves apart are joined, smallest first, within 2 million tests and 64 for each corner.
    pub fn from_corners(
        corners: &[Vec2],
        width_of: impl Fn(Vec2, Vec2) -> Option<f32>,
    ) -> Result<Self, &'static str> {
        if !corners.iter().copied().all(is_usable) {
            return Err("a corner is not finite, or is over 1e18 m out");
        }
        let link = |a: u32, b: u32| {
            let (from, to) = (a.min(b), a.max(b));
            let (start, end) = (corners[from as usize], corners[to as usize]);
            let width = width_of(start, end).filter(|&width| width >= 0.0)?;
            Some(Edge { from, to, cost: start.distance(end), width })
        };
        let (tree, count) = (PointTree::new(corners), corners.len() as u32);
        let mut links = Vec::new();
        if corners.len() <= MOST_CORNERS_FOR_ALL_PAIRS {
            (0..count).for_each(|a| links.extend((0..a).filter_map(|b| link(a, b))));
        } else {
            let shade = shade_width(corners, &tree);
            (0..count).for_each(|own| look_around(corners, &tree, own, shade, &link, &mut links));
            join_parts(corners, &tree, &link, &mut links);
        }
        Ok(Self::indexed(tree, corners.to_vec(), thinned(corners, links)))
    }
}

/// Metres to each side of a hidden corner within which the corners behind it are taken as hidden
/// too. This is half the spacing of the closer corners, which tells how thin walls are.
fn shade_width(corners: &[Vec2], tree: &PointTree) -> f32 {
    let spacing = |&corner: &Vec2| {
        let mut distance = 0.0;
        tree.visit_nearest(corner, |other| {
            distance = corner.distance(corners[other as usize]);
            distance == 0.0
        });
        distance
    };
    let mut spacings: Vec<f32> = corners.iter().step_by(corners.len() / 500).map(spacing).collect();
    spacings.sort_by(f32::total_cmp);
    spacings[spacings.len() / 20] / 2.0
}

/// The sector that a direction is in. The sectors divide the outline of a diamond evenly.
fn sector_of(offset: Vec2) -> i32 {
    let rise = offset.y / (offset.abs().element_sum() + f32::MIN_POSITIVE);
    let quarters = if offset.x < 0.0 { 6.0 - rise } else { 4.0 + rise };
    (quarters * (SECTORS / 4) as f32 + 0.5) as i32 % SECTORS
}

fn look_around(
    corners: &[Vec2],
    tree: &PointTree,
    own: u32,
    shade: f32,
    link: &impl Fn(u32, u32) -> Option<Edge>,
    links: &mut Vec<Edge>,
) {
    let centre = corners[own as usize];
    let (mut is_open, mut tried) = ([true; SECTORS as usize], 0);
    let wrapped = |sector: i32| sector.rem_euclid(SECTORS) as usize;
    tree.walk(centre, |met| match met {
        Met::Cell(low, high) if tried < ALWAYS_TRIED || centre.clamp(low, high) == centre => true,
        Met::Cell(low, high) => {
            let first = sector_of(low - centre);
            let turn = |corner| wrapped(sector_of(corner - centre) - first + SECTORS / 2) as i32;
            let turns = [high, low.with_x(high.x), low.with_y(high.y)].map(turn);
            let least = turns.into_iter().fold(SECTORS / 2, i32::min);
            let most = turns.into_iter().fold(SECTORS / 2, i32::max);
            (least..=most).any(|turn| is_open[wrapped(first + turn - SECTORS / 2)])
        }
        Met::Point(other) => {
            let offset = corners[other as usize] - centre;
            let sector = sector_of(offset);
            if other != own && (tried < ALWAYS_TRIED || is_open[sector as usize]) {
                let found = link(own, other);
                // A radian spans at least an eighth of the sectors.
                let hidden = (shade / (offset.length() + shade) * (SECTORS / 8) as f32) as i32;
                let spread = if found.is_some() { SECTORS_BESIDE_A_LINK } else { hidden };
                (sector - spread..=sector + spread).for_each(|at| is_open[wrapped(at)] = false);
                links.extend(found);
                tried += 1;
            }
            true
        }
    });
}

/// Sets of connected corners, each named by one of its corners.
struct Parts(Vec<u32>);

impl Parts {
    fn of(&mut self, mut corner: u32) -> u32 {
        while self.0[corner as usize] != corner {
            self.0[corner as usize] = self.0[self.0[corner as usize] as usize];
            corner = self.0[corner as usize];
        }
        corner
    }

    fn join(&mut self, link: &Edge) {
        let (a, b) = (self.of(link.from), self.of(link.to));
        self.0[a.max(b) as usize] = a.min(b);
    }
}

/// Tests each component against the larger ones. If the budget does not suffice for all pairs, each
/// corner gets an equal share of the tests that are left, for the corners nearest to it.
fn join_parts(
    corners: &[Vec2],
    tree: &PointTree,
    link: &impl Fn(u32, u32) -> Option<Edge>,
    links: &mut Vec<Edge>,
) {
    let mut parts = Parts((0..corners.len() as u32).collect());
    links.iter().for_each(|link| parts.join(link));
    let mut members = vec![Vec::new(); corners.len()];
    (0..corners.len() as u32).for_each(|corner| members[parts.of(corner) as usize].push(corner));
    members.retain(|part| !part.is_empty());
    members.sort_by_key(Vec::len);
    let mut ranks = vec![0; corners.len()];
    for (rank, part) in members.iter().enumerate() {
        part.iter().for_each(|&corner| ranks[corner as usize] = rank);
    }
    let mut waiting = corners.len() - members.pop().map_or(0, |largest| largest.len());
    let mut tests = JOINING_TESTS + JOINING_TESTS_PER_CORNER * corners.len();
    for part in &members {
        // A large component searches a tree without its own corners, so as not to wade through
        // them.
        let own_rank = ranks[part[0] as usize];
        let is_larger = |corner: &u32| ranks[*corner as usize] > own_rank;
        let others = (part.len() * part.len() > corners.len())
            .then(|| PointTree::of_some(corners, (0..corners.len() as u32).filter(is_larger)));
        for &own in part {
            let mut share = tests / waiting;
            (tests, waiting) = (tests - share, waiting - 1);
            others.as_ref().unwrap_or(tree).visit_nearest(corners[own as usize], |other| {
                if is_larger(&other)
                    && let Some(found) = link(own, other)
                {
                    links.push(found);
                }
                share -= 1;
                share > 0
            });
            tests += share;
        }
    }
}

/// A graph for finding a path that can replace an edge.
struct Detour<'a> {
    corners: &'a [Vec2],
    edges: &'a [Vec<Edge>],
    link: Edge,
}

impl Graph for Detour<'_> {
    fn is_goal(&self, corner: u32) -> bool {
        corner == self.link.to
    }

    fn expand(&self, frontier: &mut Frontier<'_>) {
        let (visit, goal) = (frontier.from(), self.corners[self.link.to as usize]);
        let left = self.link.cost * STRETCH - visit.cost as f32;
        for edge in &self.edges[visit.state as usize] {
            let remainder = self.corners[edge.to as usize].distance(goal);
            if edge.width >= self.link.width && edge.cost + remainder <= left {
                frontier.offer(edge.to, Vec2::ZERO, edge.cost.into(), remainder.into());
            }
        }
    }
}

/// The greedy spanner: both directions of each edge, shortest first, that the edges before it
/// cannot replace.
fn thinned(corners: &[Vec2], mut links: Vec<Edge>) -> Vec<Edge> {
    links.sort_unstable_by_key(|link| (link.cost.to_bits(), link.from, link.to));
    links.dedup();
    let (mut edges, mut search) = (vec![Vec::new(); corners.len()], Search::default());
    for link in links {
        search.begin(Strategy::A_STAR, Some(corners.len()));
        search.add_start(link.from, Vec2::ZERO, 0.0, link.cost.into());
        let detour = Detour { corners, edges: &edges, link };
        if search.resume(&detour, &mut { i64::MAX }) != Progress::Found {
            edges[link.from as usize].push(link);
            edges[link.to as usize].push(Edge { from: link.to, to: link.from, ..link });
        }
    }
    edges.concat()
}
