//! A steady tick allocates nothing per agent or per chunk, and memory stays flat.
#![expect(unsafe_code, reason = "counting allocations takes a global allocator")]

mod readers;
mod samples;
mod soak;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::RwLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use throng::*;

static CALLS: AtomicUsize = AtomicUsize::new(0);
/// Written by the test that counts the calls of all threads, and read by the rest.
static QUIET: RwLock<()> = RwLock::new(());

thread_local! {
    /// Per thread, because the workers of a dropped simulation allocate as they wind down.
    static HELD: Cell<isize> = const { Cell::new(0) };
    static MOST_HELD: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every call is passed unchanged to the system allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        CALLS.fetch_add(1, Relaxed);
        HELD.set(HELD.get() + layout.size().cast_signed());
        MOST_HELD.set(MOST_HELD.get().max(HELD.get()));
        // SAFETY: the caller's promises are those that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.set(HELD.get() - layout.size().cast_signed());
        // SAFETY: as above; `pointer` came from `System`.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

const WANDER: &str = r#"<root><BehaviorTree><ReactiveSequence>
    <Stamp layer="bustle"/><ForceSuccess><CanSee/></ForceSuccess>
    <Sequence><PickPoint within="12" point="{to}"/><MoveTo goal="{to}"/></Sequence>
</ReactiveSequence></BehaviorTree></root>"#;

/// With 40,000 agents every stage has work, in ten chunks of rows and forty of clusters.
fn busy_town(threads: usize, agents: usize) -> Simulation {
    let map = Map::from_grid(400, 400, 1.0, |column, row| column % 10 > 2 || row % 10 > 2).unwrap();
    let mut simulation =
        Simulation::new(Settings::default().dt(0.1).threads(threads).map(map)).unwrap();
    simulation.add_influence(Influence::named("bustle")).unwrap();
    let crowd = Crowd::default()
        .sight(Sight::default().range(4.0))
        .behaviour(Behaviour::from_xml(WANDER).unwrap());
    let crowd = simulation.add_crowd(crowd).unwrap();
    simulation.scatter(crowd, Scatter::count(agents)).unwrap();
    simulation
}

fn calls_per_tick(simulation: &mut Simulation, ticks: usize) -> Vec<usize> {
    let tick = |_| {
        let before = CALLS.load(Relaxed);
        simulation.step().unwrap();
        CALLS.load(Relaxed) - before
    };
    let mut calls: Vec<usize> = (0..ticks).map(tick).collect();
    calls.sort_unstable();
    calls
}

#[test]
fn ticks_and_churn_do_not_allocate() {
    let _alone = QUIET.write();
    // Handing a phase to a rayon thread takes one small allocation; a tick has seven phases.
    for (threads, usual) in [(1, 0), (2, 7)] {
        let mut simulation = busy_town(threads, 40_000);
        assert!(
            calls_per_tick(&mut simulation, 120)[119] > 100,
            "the first tick must show in the count"
        );
        // A buffer still grows now and then, when its chunk sets a new record.
        let calls = calls_per_tick(&mut simulation, 40);
        assert!(calls[20] <= usual && calls[39] <= usual + 6, "{threads} threads: {calls:?}");
    }

    let mut simulation = Simulation::new(Settings::default().threads(1)).unwrap();
    let crowd = simulation.add_crowd(Crowd::default()).unwrap();
    let mut churn = |count: usize| {
        for _ in 0..count {
            let id = simulation.spawn(crowd, Agent::at([0.0, 0.0])).unwrap();
            simulation.despawn(id).unwrap();
        }
        HELD.get()
    };
    let before = churn(10);
    assert_eq!(churn(1_000_000), before, "spawning and despawning keeps memory flat");

    // A million more in batches, each with a tree, a memory, a component and a path that is never finished.
    let mut town = busy_town(1, 0);
    town.add_component("purse", 0_u64).unwrap();
    // The layer would otherwise gain tiles as it spreads.
    for tile in 0..13 * 13 {
        let point = [tile % 13, tile / 13].map(|at| 32.0 * at as f32 + 5.0);
        town.stamp("bustle", point, 1000.0).unwrap();
    }
    let mut churn = |rounds: usize| {
        for _ in 0..rounds {
            let agents = (0..1000)
                .map(|index| Agent::at([5.5, 0.39 * index as f32 + 0.5]).goal([395.0, 5.0]));
            let ids = town.spawn_batch(CrowdId::from_bits(0), agents).unwrap();
            town.step().unwrap();
            town.despawn_batch(&ids).unwrap();
        }
        HELD.get()
    };
    let (before, after) = (churn(200), churn(1000));
    assert!(after - before < 100_000, "{before} bytes have become {after}");
}
