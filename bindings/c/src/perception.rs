//! Memories, influence layers and the host's test of rays.

use std::ffi::c_char;
use std::sync::Arc;

use throng::{RayTest, Sense};

use crate::pointers::{Capacity, In, Out, User};
use crate::types::{agent_id, agent_of};
use crate::{
    ThrongAgentId, ThrongBool, ThrongResult, ThrongSimulation, ThrongSpot, ThrongVec2, ThrongVec3,
};

/// How something was noticed.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum ThrongSense {
    /// By sight.
    Sight = 0,
    /// By hearing.
    Hearing = 1,
    /// By smell.
    Smell = 2,
}

/// What an agent remembers of one other agent, sound or smell.
#[repr(C)]
pub struct ThrongRecollection {
    /// The struct's `sizeof`.
    pub size: u32,
    /// How it was last noticed.
    pub sense: ThrongSense,
    /// The agent, who may be gone; 0 for a smell, or a sound that nobody made.
    pub who: ThrongAgentId,
    /// The steps that had been taken before it was last noticed.
    pub tick: u64,
    /// Where it was last noticed.
    pub position: ThrongVec3,
    /// The team of `who`.
    pub team: u32,
    /// Whether it was in sight at the last look.
    pub is_visible: ThrongBool,
    /// Always 0.
    pub reserved: u32,
}

/// Reads what an agent remembers: the agents in sight, nearest first, and then the rest, newest first.
#[unsafe(no_mangle)]
pub extern "C" fn throng_read_memory(
    simulation: Out<ThrongSimulation>,
    agent: ThrongAgentId,
    memory: Out<ThrongRecollection>,
    capacity: usize,
    count: Out<usize>,
) -> ThrongResult {
    simulation.with(|simulation| {
        let mut all = Vec::new();
        simulation.read_memory(agent_of(agent)?, &mut all)?;
        memory.list_tagged(
            "memory",
            Capacity(capacity, count),
            all.iter().map(|own| ThrongRecollection {
                size: 0,
                sense: match own.sense {
                    Sense::Hearing => ThrongSense::Hearing,
                    Sense::Smell => ThrongSense::Smell,
                    _ => ThrongSense::Sight,
                },
                who: agent_id(own.who),
                tick: own.tick,
                position: ThrongVec3::above(own.position, own.height),
                team: own.team.unwrap_or(0),
                is_visible: own.is_visible.into(),
                reserved: 0,
            }),
        )
    })
}

/// Adds `amount`, from 0 to 100,000, to an influence layer at a place. It shows after the next step.
#[unsafe(no_mangle)]
pub extern "C" fn throng_stamp(
    simulation: Out<ThrongSimulation>,
    layer: In<c_char>,
    place: ThrongVec3,
    amount: f32,
) -> ThrongResult {
    simulation
        .with(|simulation| Ok(simulation.stamp(layer.text("layer")?, place.place(), amount)?))
}

/// Gets the value of an influence layer at each of `count` places.
#[unsafe(no_mangle)]
pub extern "C" fn throng_get_influence(
    simulation: Out<ThrongSimulation>,
    layer: In<c_char>,
    places: In<ThrongVec3>,
    count: usize,
    mut values: Out<f32>,
) -> ThrongResult {
    simulation.with(|simulation| {
        let (layer, places) = (layer.text("layer")?, places.slice("places", count)?);
        values.put_each("values", places, |place| Ok(simulation.influence(layer, place.place())?))
    })
}

/// The cells of an influence layer.
#[repr(C)]
pub struct ThrongLayer {
    /// The struct's `sizeof`.
    pub size: u32,
    /// The width of a cell in metres.
    pub cell_size: f32,
    /// The low corner of the first cell.
    pub origin: ThrongVec2,
    /// The number of cells along x.
    pub columns: u32,
    /// The number of cells along y.
    pub rows: u32,
    /// Whether the layer is a team's fog of war: 1 where the team sees now, 0.5 where it has seen, else 0.
    pub is_fog: ThrongBool,
    /// That team.
    pub team: u32,
    /// The cells that take memory now.
    pub live_cells: u64,
}

/// Gets the cells of an influence layer.
#[unsafe(no_mangle)]
pub extern "C" fn throng_get_layer(
    simulation: Out<ThrongSimulation>,
    layer: In<c_char>,
    mut grid: Out<ThrongLayer>,
) -> ThrongResult {
    simulation.with(|simulation| {
        let own = simulation.influence_grid(layer.text("layer")?)?;
        grid.write(
            "grid",
            ThrongLayer {
                size: 0,
                cell_size: own.cell_size,
                origin: own.origin.into(),
                columns: own.columns as u32,
                rows: own.rows as u32,
                is_fog: own.fog_team.is_some().into(),
                team: own.fog_team.unwrap_or(0),
                live_cells: own.live_cells as u64,
            },
        )
    })
}

/// Gets a window of a layer's cells, row after row: `columns` times `rows` values, from a first `column` and
/// `row` on. On a level they are of the floor at `height`, or with NAN the strongest of all floors.
#[unsafe(no_mangle)]
pub extern "C" fn throng_get_layer_cells(
    simulation: Out<ThrongSimulation>,
    layer: In<c_char>,
    column: u32,
    row: u32,
    columns: u32,
    rows: u32,
    height: f32,
    mut values: Out<f32>,
) -> ThrongResult {
    simulation.with(|simulation| {
        let span = |first: u32, count: u32| first as usize..first.saturating_add(count) as usize;
        let (height, mut all) = (Some(height).filter(|height| !height.is_nan()), Vec::new());
        simulation.read_influence(
            layer.text("layer")?,
            span(column, columns),
            span(row, rows),
            height,
            &mut all,
        )?;
        values.put_each("values", &all, |&value| Ok(value))
    })
}

/// Finds a layer's highest walkable cell `within` so many metres of `centre`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_highest_spot(
    simulation: Out<ThrongSimulation>,
    layer: In<c_char>,
    centre: ThrongVec3,
    within: f32,
    mut spot: Out<ThrongSpot>,
) -> ThrongResult {
    simulation.with(|simulation| {
        let found = simulation.highest_spot_place(layer.text("layer")?, centre.place(), within)?;
        spot.write("spot", ThrongSpot::of(found, simulation.map()))
    })
}

/// As `throng_highest_spot`, for the lowest.
#[unsafe(no_mangle)]
pub extern "C" fn throng_lowest_spot(
    simulation: Out<ThrongSimulation>,
    layer: In<c_char>,
    centre: ThrongVec3,
    within: f32,
    mut spot: Out<ThrongSpot>,
) -> ThrongResult {
    simulation.with(|simulation| {
        let found = simulation.lowest_spot_place(layer.text("layer")?, centre.place(), within)?;
        spot.write("spot", ThrongSpot::of(found, simulation.map()))
    })
}

/// Sets `blocked[i]` if something lies between `from` and `ends[i]`. All are 0 at first. It is called on
/// all of a step's threads at once, and runs repeat only if its answers do.
pub type ThrongRayTest = Option<
    extern "C" fn(
        user: User,
        from: ThrongVec3,
        ends: *const ThrongVec3,
        count: usize,
        blocked: *mut ThrongBool,
    ),
>;

/// Has sight and hearing ask `test` what blocks them, or with null the map again. Saves do not hold it.
#[unsafe(no_mangle)]
pub extern "C" fn throng_set_ray_test(
    simulation: Out<ThrongSimulation>,
    test: ThrongRayTest,
    user: User,
) -> ThrongResult {
    /// The most rays in one call of the test.
    const BATCH: usize = 16;
    simulation.with(|simulation| {
        simulation.set_ray_test(test.map(|test| -> Arc<dyn RayTest> {
            Arc::new(move |from: [f32; 3], ends: &[[f32; 3]], blocked: &mut [bool]| {
                for (ends, blocked) in ends.chunks(BATCH).zip(blocked.chunks_mut(BATCH)) {
                    let mut answers = [0; BATCH];
                    test(user, from.into(), ends.as_ptr().cast(), ends.len(), answers.as_mut_ptr());
                    blocked.iter_mut().zip(answers).for_each(|(own, answer)| *own = answer != 0);
                }
            })
        }));
        Ok(())
    })
}
