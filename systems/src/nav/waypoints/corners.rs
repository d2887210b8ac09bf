//! Joins the corners of a map into a sparse graph that stands in for their visibility graph.
//!
//! Each corner tests the others from near to far, but skips those that lie almost straight behind
//! one that it has tested. Components that are still apart are then tested against each other.
//! Last, each edge that a slight detour can replace is dropped.

use glam::Vec2;

use super::graph::is_usable;
use super::kd_tree::{KdTree, TreeItem};
use super::{Edge, WaypointGraph};
use crate::search::{Frontier, Graph, Progress, Search, Strategy};

/// With up to this many corners, all pairs are tested.
const MAX_CORNERS_FOR_ALL_PAIRS: usize = 1000;
/// This many nearest corners are tested even if others lie in front of them.
const ALWAYS_TESTED: usize = 12;
/// The number of sectors round a corner, and the number that a corner in sight closes on each side:
/// about 3°.
const SECTORS: i32 = 1024;
const SECTORS_BESIDE_AN_EDGE: i32 = 8;
/// The budget of tests for joining components: so many in all, and so many more for each corner.
const JOINING_TESTS: usize = 1 << 21;
const JOINING_TESTS_PER_CORNER: usize = 64;
/// An edge is dropped if a path that is as wide is no more than this many times as long.
const MAX_STRETCH: f32 = 1.05;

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
        let edge = |a: u32, b: u32| {
            let (from, to) = (a.min(b), a.max(b));
            let (start, end) = (corners[from as usize], corners[to as usize]);
            let width = width_of(start, end).filter(|&width| width >= 0.0)?;
            Some(Edge { from, to, cost: start.distance(end), width })
        };
        let (tree, count) = (KdTree::new(corners), corners.len() as u32);
        let mut edges = Vec::new();
        if corners.len() <= MAX_CORNERS_FOR_ALL_PAIRS {
            (0..count).for_each(|a| edges.extend((0..a).filter_map(|b| edge(a, b))));
        } else {
            let shadow = shadow_width(corners, &tree);
            (0..count)
                .for_each(|own| connect_visible(corners, &tree, own, shadow, &edge, &mut edges));
            join_components(corners, &tree, &edge, &mut edges);
        }
        Ok(Self::indexed(tree, corners.to_vec(), greedy_spanner(corners, edges)))
    }
}

/// Metres to each side of a hidden corner within which the corners behind it are taken as hidden
/// too. This is half the spacing of the closer corners, which tells how thin walls are.
fn shadow_width(corners: &[Vec2], tree: &KdTree) -> f32 {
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

fn connect_visible(
    corners: &[Vec2],
    tree: &KdTree,
    own: u32,
    shadow: f32,
    edge: &impl Fn(u32, u32) -> Option<Edge>,
    edges: &mut Vec<Edge>,
) {
    let centre = corners[own as usize];
    let (mut is_open, mut tested) = ([true; SECTORS as usize], 0);
    let wrapped = |sector: i32| sector.rem_euclid(SECTORS) as usize;
    tree.walk(centre, |item| match item {
        TreeItem::Cell(low, high)
            if tested < ALWAYS_TESTED || centre.clamp(low, high) == centre =>
        {
            true
        }
        TreeItem::Cell(low, high) => {
            let first = sector_of(low - centre);
            let turn = |corner| wrapped(sector_of(corner - centre) - first + SECTORS / 2) as i32;
            let turns = [high, low.with_x(high.x), low.with_y(high.y)].map(turn);
            let least = turns.into_iter().fold(SECTORS / 2, i32::min);
            let most = turns.into_iter().fold(SECTORS / 2, i32::max);
            (least..=most).any(|turn| is_open[wrapped(first + turn - SECTORS / 2)])
        }
        TreeItem::Point(other) => {
            let offset = corners[other as usize] - centre;
            let sector = sector_of(offset);
            if other != own && (tested < ALWAYS_TESTED || is_open[sector as usize]) {
                let found = edge(own, other);
                // A radian spans at least an eighth of the sectors.
                let hidden = (shadow / (offset.length() + shadow) * (SECTORS / 8) as f32) as i32;
                let spread = if found.is_some() { SECTORS_BESIDE_AN_EDGE } else { hidden };
                (sector - spread..=sector + spread).for_each(|at| is_open[wrapped(at)] = false);
                edges.extend(found);
                tested += 1;
            }
            true
        }
    });
}

/// Sets of connected corners, each named by one of its corners.
struct UnionFind(Vec<u32>);

impl UnionFind {
    fn of(&mut self, mut corner: u32) -> u32 {
        while self.0[corner as usize] != corner {
            self.0[corner as usize] = self.0[self.0[corner as usize] as usize];
            corner = self.0[corner as usize];
        }
        corner
    }

    fn join(&mut self, edge: &Edge) {
        let (a, b) = (self.of(edge.from), self.of(edge.to));
        self.0[a.max(b) as usize] = a.min(b);
    }
}

/// Tests each component against the larger ones. If the budget does not suffice for all pairs, each
/// corner gets an equal share of the tests that are left, for the corners nearest to it.
fn join_components(
    corners: &[Vec2],
    tree: &KdTree,
    edge: &impl Fn(u32, u32) -> Option<Edge>,
    edges: &mut Vec<Edge>,
) {
    let mut components = UnionFind((0..corners.len() as u32).collect());
    edges.iter().for_each(|edge| components.join(edge));
    let mut members = vec![Vec::new(); corners.len()];
    (0..corners.len() as u32)
        .for_each(|corner| members[components.of(corner) as usize].push(corner));
    members.retain(|component| !component.is_empty());
    members.sort_by_key(Vec::len);
    let mut ranks = vec![0; corners.len()];
    for (rank, component) in members.iter().enumerate() {
        component.iter().for_each(|&corner| ranks[corner as usize] = rank);
    }
    let mut waiting = corners.len() - members.pop().map_or(0, |largest| largest.len());
    let mut tests = JOINING_TESTS + JOINING_TESTS_PER_CORNER * corners.len();
    for component in &members {
        // A large component searches a tree without its own corners, so as not to wade through
        // them.
        let own_rank = ranks[component[0] as usize];
        let is_larger = |corner: &u32| ranks[*corner as usize] > own_rank;
        let others = (component.len() * component.len() > corners.len())
            .then(|| KdTree::of_some(corners, (0..corners.len() as u32).filter(is_larger)));
        for &own in component {
            let mut share = tests / waiting;
            (tests, waiting) = (tests - share, waiting - 1);
            others.as_ref().unwrap_or(tree).visit_nearest(corners[own as usize], |other| {
                if is_larger(&other)
                    && let Some(found) = edge(own, other)
                {
                    edges.push(found);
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
    adjacency: &'a [Vec<Edge>],
    edge: Edge,
}

impl Graph for Detour<'_> {
    fn is_goal(&self, corner: u32) -> bool {
        corner == self.edge.to
    }

    fn expand(&self, frontier: &mut Frontier<'_>) {
        let (visit, goal) = (frontier.current(), self.corners[self.edge.to as usize]);
        let left = self.edge.cost * MAX_STRETCH - visit.cost as f32;
        for next in &self.adjacency[visit.state as usize] {
            let heuristic = self.corners[next.to as usize].distance(goal);
            if next.width >= self.edge.width && next.cost + heuristic <= left {
                frontier.offer(next.to, Vec2::ZERO, next.cost.into(), heuristic.into());
            }
        }
    }
}

/// The greedy spanner: both directions of each edge, shortest first, that the edges before it
/// cannot replace.
fn greedy_spanner(corners: &[Vec2], mut edges: Vec<Edge>) -> Vec<Edge> {
    edges.sort_unstable_by_key(|edge| (edge.cost.to_bits(), edge.from, edge.to));
    edges.dedup();
    let (mut adjacency, mut search) = (vec![Vec::new(); corners.len()], Search::default());
    for edge in edges {
        search.begin(Strategy::A_STAR, Some(corners.len()));
        search.add_start(edge.from, Vec2::ZERO, 0.0, edge.cost.into());
        let detour = Detour { corners, adjacency: &adjacency, edge };
        if search.resume(&detour, &mut { i64::MAX }) != Progress::Found {
            adjacency[edge.from as usize].push(edge);
            adjacency[edge.to as usize].push(Edge { from: edge.to, to: edge.from, ..edge });
        }
    }
    adjacency.concat()
}
