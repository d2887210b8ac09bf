//! Straight lines through space, as sight and sound take them.

use glam::{Vec2, Vec3};

use super::{MapKind, Terrain};
use crate::math::InstructionSet;
use crate::nav::Region;
use crate::spatial::{Occluders, Rays};

/// The height of a person's eyes in metres, and as a share of the headroom that a person needs.
const EYE_HEIGHT: f32 = 1.6;
const EYE_SHARE: f32 = EYE_HEIGHT / 1.8;

impl Terrain {
    /// The metres above its position from which an agent usually sees.
    #[inline]
    pub fn eye_height(&self) -> f32 {
        if self.is_air() {
            0.0
        } else {
            self.headroom().map_or(EYE_HEIGHT, |headroom| EYE_SHARE * headroom)
        }
    }

    /// Whether what blocks a line depends on its height.
    #[inline]
    pub fn has_sight_heights(&self) -> bool {
        self.has_heights() || self.low_obstacles > 0
    }

    /// The obstacles that may be in a box. Those in the air are part of its octree.
    fn obstacles_in(&self, [low, high]: [Vec3; 2]) -> impl Iterator<Item = &Region> {
        let index = match &self.kind {
            MapKind::Grid(grid, _) => Some(&grid.obstacles),
            MapKind::Flat(mesh, _) | MapKind::Level(mesh) => Some(&mesh.overlay.obstacles),
            MapKind::Air(_) => None,
        };
        let index = index.filter(|index| !index.is_empty());
        index
            .into_iter()
            .flat_map(move |index| index.in_box(low.truncate(), high.truncate()))
            .map(|region| &**region)
    }

    /// A bit for each of the `rays` that a wall, a floor or an obstacle blocks.
    #[inline]
    pub fn blocked(&self, set: InstructionSet, rays: &Rays) -> u32 {
        self.blocked_noting(set, rays, &mut Occluders::default())
    }

    /// The same, and adds to the `occluders` of their start.
    #[inline]
    pub fn blocked_noting(
        &self,
        set: InstructionSet,
        rays: &Rays,
        occluders: &mut Occluders,
    ) -> u32 {
        let from = rays.from;
        let bits = |is_blocked: &dyn Fn(Vec3) -> bool| {
            rays.ends()
                .zip(0..)
                .fold(0, |bits, (to, lane)| bits | u32::from(is_blocked(to)) << lane)
        };
        let ground = match (self.walls(), &self.solids) {
            (Some(walls), _) if self.low_obstacles == 0 => {
                return bits(&|to| !walls.is_clear(from.truncate(), to.truncate(), 0.0));
            }
            (Some(walls), _) => {
                bits(&|to| walls.first_hit_of_ground(from.truncate(), to.truncate()).is_some())
            }
            (None, Some(solids)) => solids.blocked(set, rays, occluders),
            (None, None) => return bits(&|to| !self.is_clear(from, to, 0.0)),
        };
        if !self.has_obstacles() {
            return ground;
        }
        self.obstacles_in(rays.bounds)
            .fold(ground, |all, own| all | bits(&|to| own.is_pierced_by([from, to], own.heights)))
    }

    /// Whether `point` is off a flat map's own ground, whatever obstacles there are. No line of sight leads there.
    pub fn is_in_wall(&self, point: Vec2) -> bool {
        match &self.kind {
            MapKind::Grid(grid, _) => grid.is_in_wall(point),
            MapKind::Flat(mesh, _) => mesh.original().heights_at(point.as_dvec2()).is_empty(),
            MapKind::Level(_) | MapKind::Air(_) => false,
        }
    }

    /// Whether nothing blocks the line between two points in space.
    pub fn is_in_sight(&self, from: Vec3, to: Vec3) -> bool {
        self.blocked(InstructionSet::widest(), &Rays::new(from, [to])) == 0
    }

    /// Whether at least `count` walls, floors or obstacles lie between two points. Two faces count as one wall.
    pub fn is_behind_walls(
        &self,
        set: InstructionSet,
        [mut from, to]: [Vec3; 2],
        count: u32,
    ) -> bool {
        if count <= 1 || self.is_air() {
            return count == 0 || count == 1 && self.blocked(set, &Rays::new(from, [to])) != 0;
        }
        let pierced = self
            .obstacles_in([from.min(to), from.max(to)])
            .filter(|own| own.is_pierced_by([from, to], own.heights));
        let mut faces = 2 * pierced.count() as u32;
        // Enough to get past a face, whatever rounding does so far from the origin.
        let past = (to - from).normalize_or_zero()
            * (1e-3 + 5e-7 * from.abs().max(to.abs()).max_element());
        let first_hit = |from: Vec3| match &self.solids {
            Some(solids) => solids.first_hit(set, from, to),
            None => self.walls()?.first_hit_of_ground(from.truncate(), to.truncate()),
        };
        while faces + 1 < 2 * count
            && (to - from).dot(past) > 0.0
            && let Some(share) = first_hit(from)
        {
            (from, faces) = (from.lerp(to, share) + past, faces + 1);
        }
        faces + 1 >= 2 * count
    }
}
