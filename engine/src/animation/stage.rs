//! Moves the gaits of animated crowds on, and ticks their animators.

use bumpalo::Bump;
use throng_systems::crowd::{AnimatorStates, CHUNK_ROWS, Columns, Playback};
use throng_systems::decide::{AlignedColumn, BLOCK, Clock, Column, TreeStateBlock, TreeStates};

use super::leaves::{ClipHost, Shared};
use super::state::{Animation, Animations, BoundAnimator};
use crate::CrowdId;
use crate::behaviour::{BoundTree, Trees};
use crate::core::{Texts, Workers};
use crate::motion::Motion;
use crate::world::{Components, CrowdState, Location, World};

/// Consecutive rows of an animated crowd.
struct Chunk<'a, M> {
    animation: &'a Animation,
    first_row: usize,
    columns: Columns<'a>,
    components: &'a Components,
    motion: &'a Motion,
    /// The crowd's tree, and the blackboards of all its rows.
    tree: Option<(&'a BoundTree, &'a TreeStates)>,
    /// Each block's machines and each row's clips, if the crowd has an animator.
    states: Option<(M, &'a mut [Playback])>,
}

/// The `animate` stage. Nothing else in the simulation reads what it writes.
pub(crate) fn animate(
    workers: &mut Workers,
    world: &mut World,
    animations: &Animations,
    trees: &Trees,
    motion: &Motion,
    texts: &Texts,
) {
    if animations.0.is_empty() {
        return;
    }
    let shared = Shared { set: workers.instruction_set, time: world.time, seed: world.seed, texts };
    let nanoseconds = |own: &Animation| {
        world.crowds[own.crowd.index()].table.len() * if own.animator.is_some() { 80 } else { 5 }
    };
    let work = animations.0.iter().map(nanoseconds).sum();
    let components = &world.components;
    let chunks = world.crowds.iter_mut().zip((0..).map(CrowdId)).filter_map(|(crowd, id)| {
        let CrowdState { table, tree_states, animator_states, .. } = crowd;
        let (animation, tree) = (animations.get(id)?, trees.get(id).zip(tree_states.as_ref()));
        let mut states = animator_states.as_mut().map(|AnimatorStates { machines, playbacks }| {
            machines.chunks(CHUNK_ROWS / BLOCK).zip(playbacks.chunks_mut(CHUNK_ROWS))
        });
        Some(table.columns().chunks(CHUNK_ROWS).map(move |(first_row, columns)| Chunk {
            animation,
            first_row,
            columns,
            tree,
            components,
            motion,
            states: states.as_mut().and_then(Iterator::next),
        }))
    });
    let mut phase = workers.scheduler.phase("animate");
    phase.job("animate", work, chunks.flatten(), move |mut chunk, arena| {
        chunk.walk(shared.time.dt);
        chunk.animation.animator.iter().for_each(|animator| chunk.tick(animator, shared, arena));
    });
    phase.run();
}

impl<'a, M: Iterator<Item = TreeStateBlock<'a>>> Chunk<'a, M> {
    /// Moves each gait on by the distance of the last step, and each clip with it.
    fn walk(&mut self, dt: f32) {
        for row in 0..self.columns.ids.len() {
            let playback = self.states.as_mut().map(|(_, playbacks)| &mut playbacks[row]);
            let stride = playback.as_ref().and_then(|own| own.stride());
            let metres = self.columns.view().velocity(row).length() * dt;
            let gait = &mut self.columns.gaits[row];
            gait.step(metres / stride.unwrap_or(self.animation.stride), self.columns.facings[row]);
            playback.into_iter().for_each(|playback| playback.advance(gait, dt));
        }
    }

    fn tick(&mut self, animator: &BoundAnimator, shared: Shared<'_>, arena: &Bump) {
        let Some((machines, playbacks)) = &mut self.states else { return };
        let (tree, dt) = (animator.machines.tree(), shared.time.dt);
        let [registers, leaf_registers] = [(); 2].map(|()| -> &mut [Column] {
            bytemuck::cast_slice_mut(
                arena.alloc_slice_fill_copy(tree.registers(), AlignedColumn([0.0; BLOCK])),
            )
        });
        // A reload may have moved the tree's columns.
        let sources = arena.alloc_slice_fill_iter(animator.tree_keys.iter().map(|(name, ..)| {
            let (tree, states) = self.tree?;
            let (column, _) = tree.find_key(name)?;
            Some((states, column, tree.component_at(column)))
        }));
        let blocks = self.columns.reborrow().chunks(BLOCK).zip(playbacks.chunks_mut(BLOCK));
        for (((offset, columns), playbacks), mut state) in blocks.zip(machines) {
            let (view, first, rows) = (&columns.view(), self.first_row + offset, playbacks.len());
            for &(key, column) in &animator.motion_keys {
                key.fill(view, dt, self.motion, &mut state.columns[column..]);
            }
            for (&(_, column, kind), source) in animator.tree_keys.iter().zip(&*sources) {
                let Some((blackboards, source, component)) = *source else { continue };
                let mut values = [[0.0; 3]; BLOCK];
                match component {
                    Some(key) => self.components.read_key(
                        key,
                        Location { crowd: self.animation.crowd, row: first as u32 },
                        &mut values[..rows],
                    ),
                    None => (0..rows).for_each(|row| {
                        values[row] =
                            kind.gather(|part| blackboards.value(first + row, source + part))
                    }),
                }
                for (part, own) in state.columns[column..][..kind.width()].iter_mut().enumerate() {
                    (0..rows).for_each(|row| own[row] = values[row][part]);
                }
            }
            let mut host = ClipHost {
                shared,
                machines: &animator.machines,
                stride: self.animation.stride,
                view,
                playbacks,
                registers: leaf_registers,
                draws: [0; BLOCK],
            };
            let clock = Clock { now: shared.time.tick as u32, dt };
            tree.tick(&mut state, registers, clock, u64::MAX >> (BLOCK - rows), &mut host);
            playbacks.iter_mut().for_each(|playback| playback.fade(dt));
        }
    }
}
