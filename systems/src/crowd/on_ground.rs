//! What the ground does to those who walk on it: their speeds, and on a level their heights. Sixteen agents at a time.

use fearless_simd::prelude::*;

use super::integrate::add_step;
use super::{Columns, CrowdConfig, Intents, View};
use crate::decide::BLOCK;
use crate::math::lanes::{
    Floats, Mask, Vectors, dispatch, load_rows, min, pick, prefetch_next_block, store_rows,
};
use crate::math::lanes3::Vectors3;
use crate::math::{InstructionSet, LANES, Vec2, set_bits};
use crate::nav::{ContactLanes, Footing, GroundContact, Terrain};
use crate::spatial::HeightRange;

/// The rise in a metre at which a crowd's speeds on slopes apply in full: that of 30 degrees.
const FULL_GRADE: f32 = 0.577;

impl View<'_> {
    /// Where the agent in `row` stands.
    #[inline(always)]
    pub fn footing(&self, row: usize, terrain: &Terrain) -> Footing {
        let place = self.place(row);
        self.grounds.get(row).map_or(place.into(), |ground| ground.footing(place, terrain))
    }

    /// The multiple of its speed at which the agent in `row` gets on in a `direction`, seen from above.
    pub fn speed_factor(
        &self,
        row: usize,
        direction: Vec2,
        config: &CrowdConfig,
        terrain: &Terrain,
    ) -> f32 {
        let gradient = self.grounds.get(row).map_or(Vec2::ZERO, GroundContact::gradient);
        let on_slope = dispatch!(InstructionSet::widest(), simd => config.slope_factors(Vectors::splat(simd, gradient), Vectors::splat(simd, direction))[0]);
        on_slope * terrain.speed_at(self.footing(row, terrain))
    }
}

impl CrowdConfig {
    /// The multiples of their speeds at which agents get on in a `direction` on ground of this `gradient`.
    #[inline(always)]
    fn slope_factors<S: Simd>(&self, gradient: Vectors<S>, direction: Vectors<S>) -> Floats<S> {
        let (rise, run2) = (gradient.dot(direction), direction.dot(direction) + 1e-18);
        let along_ground = (run2 / (run2 + rise * rise)).sqrt();
        if self.slope_speeds == [1.0; 2] {
            return along_ground;
        }
        let steepness =
            min(rise.abs() / (run2.sqrt() * FULL_GRADE), Floats::splat(rise.token(), 1.0));
        along_ground
            * (pick(rise.simd_lt(0.0), self.slope_speeds[1] - 1.0, self.slope_speeds[0] - 1.0)
                * steepness
                + 1.0)
    }

    /// The most that [`View::speed_factor`] gives.
    pub fn greatest_speed_factor(&self, terrain: Option<&Terrain>) -> f32 {
        let greatest = |factors: &[f32]| factors.iter().copied().fold(1.0, f32::max);
        terrain.map_or(1.0, |terrain| greatest(&terrain.area_speeds) * greatest(&self.slope_speeds))
    }

    /// Avoidance looks for walls as far as an agent goes in this many seconds at its plain top speed.
    pub fn wall_seconds(&self, wall_horizon: f32, terrain: Option<&Terrain>) -> f32 {
        wall_horizon * self.motion.speed_factor() * self.greatest_speed_factor(terrain)
    }
}

/// The ground under a crowd.
#[derive(Clone, Copy)]
pub struct GroundPass<'a> {
    /// The instruction set to compute with.
    pub set: InstructionSet,
    /// The map.
    pub terrain: &'a Terrain,
    /// The crowd's settings.
    pub config: &'a CrowdConfig,
    /// See [`CrowdConfig::wall_seconds`].
    pub wall_seconds: f32,
}

impl GroundPass<'_> {
    /// For the sixteen rows from `first`: their places, their contacts, and the metres from the edge of the mesh within which that matters.
    #[inline(always)]
    fn load<S: Simd>(
        &self,
        simd: S,
        block: &Columns<'_>,
        first: usize,
    ) -> (Vectors3<S>, ContactLanes<S>, Floats<S>) {
        prefetch_next_block(block.verticals, first);
        prefetch_next_block(block.grounds, first);
        let xy = Vectors::load_interleaved(simd, &block.positions[first..]);
        let place = Vectors3 { xy, z: load_rows(simd, &block.verticals[first..])[0] };
        let Vectors { x: radius, y: max_speed } =
            Vectors::load_interleaved(simd, &block.bodies[first..]);
        let mut clearances = radius.to_array();
        for own in &mut clearances {
            *own = self.terrain.clearance(*own);
        }
        let reach = Floats::load_array(simd, clearances) + max_speed * self.wall_seconds;
        (place, ContactLanes::load(simd, &block.grounds[first..], place, self.terrain), reach)
    }

    /// Has the ground change the speeds that a block's agents want, and their top speeds. On a level it also writes the `heights` within which
    /// each collides with others, at its entry of `offsets`.
    pub fn prepare(
        &self,
        block: &Columns<'_>,
        intents: &mut Intents,
        offsets: &[u16],
        heights: &mut [HeightRange],
    ) {
        let (has_areas, rows) = (!self.terrain.area_speeds.is_empty(), block.ids.len());
        intents.has_speed_factors = has_areas || !block.grounds.is_empty();
        if !intents.has_speed_factors {
            return;
        }
        intents.speed_factors = [1.0; BLOCK];
        for row in (0..rows).take_while(|_| has_areas) {
            intents.speed_factors[row] =
                self.terrain.speed_at(block.view().footing(row, self.terrain));
        }
        let on_links = block.on_links();
        dispatch!(self.set, simd => for first in (0..rows).step_by(LANES) {
            let [x, y, z, speed] = load_rows(simd, &intents.preferred[first..]);
            let mut factor = Floats::from_slice(simd, &intents.speed_factors[first..][..LANES]);
            if !block.grounds.is_empty() {
                let (place, contacts, reach) = self.load(simd, block, first);
                factor *= self.config.slope_factors(contacts.gradient(), Vectors { x, y } - place.xy);
                prefetch_next_block(block.listed_heights, first);
                let [known, clear] = contacts.known_and_clear(reach);
                let [known, clear] = [known.to_bitmask(), clear.to_bitmask()];
                for (lane, &offset) in offsets[first..rows].iter().enumerate().take(LANES) {
                    let Vec2 { x: low, y: high } = block.listed_heights[first + lane];
                    let range = HeightRange { height: block.verticals[first + lane].height, low, high, polygon: HeightRange::CLEAR_OF_WALLS };
                    heights[usize::from(offset)] = range;
                }
                for lane in set_bits(!clear & 0xFFFF).take_while(|lane| first + lane < rows) {
                    heights[usize::from(offsets[first + lane])].polygon =
                        if known >> lane & 1 != 0 { block.grounds[first + lane].polygon() } else { Footing::ANY_POLYGON };
                }
            }
            let factor = Mask::from_bitmask(simd, on_links >> first & 0xFFFF).select(Floats::splat(simd, 1.0), factor);
            factor.store_slice(&mut intents.speed_factors[first..][..LANES]);
            store_rows(simd, [x, y, z, min(speed * factor, Floats::splat(simd, f32::MAX))], &mut intents.preferred[first..]);
        });
    }

    /// Moves the agents of a block that are on a level's ground by their velocities for `dt` seconds.
    pub(super) fn walk(&self, block: &mut Columns<'_>, dt: f32) {
        let (rows, on_ground) = (block.ids.len(), !block.on_links());
        let (mut targets, mut reaches, mut left) = ([Vec2::ZERO; BLOCK], [0.0; BLOCK], 0);

        dispatch!(self.set, simd => for first in (0..rows).step_by(LANES) {
            let (place, contacts, reach) = self.load(simd, block, first);
            let mut error = Vectors::load_interleaved(simd, &block.rounding_errors[first..]);
            let to = add_step(place.xy, Vectors::load_interleaved(simd, &block.velocities[first..]) * dt, &mut error);
            let lanes = Mask::from_bitmask(simd, on_ground >> first & 0xFFFF);
            let (done, height) = contacts.walk(&mut block.grounds[first..], lanes, to, reach);
            let [_, goal, aim, climb] = load_rows(simd, &block.verticals[first..]);
            let vertical = [done.select(height, place.z), goal, aim, done.select((height - place.z) * (1.0 / dt), climb)];
            store_rows(simd, vertical, &mut block.verticals[first..]);
            to.where_else(done, place.xy).store_interleaved(&mut block.positions[first..]);
            error.store_interleaved(&mut block.rounding_errors[first..]);
            to.store_interleaved(&mut targets[first..]);
            reach.store_slice(&mut reaches[first..][..LANES]);
            left |= (lanes & !done).to_bitmask() << first;
        });
        for row in set_bits(left & u64::MAX >> (BLOCK - rows)) {
            let from = block.view().place(row);
            let to = self.terrain.walk(&mut block.grounds[row], from, targets[row], reaches[row]);
            block.positions[row] = to.truncate();
            block.velocities[row] += (to.truncate() - targets[row]) * (1.0 / dt);
            (block.verticals[row].height, block.verticals[row].climb) =
                (to.z, (to.z - from.z) * (1.0 / dt));
        }
    }
}
