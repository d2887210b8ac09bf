//! Each kernel on its own, on every instruction set that this CPU has.

#[path = "../tests/common/mod.rs"]
mod common;

use std::hint::black_box;

use bumpalo::Bump;
use common::{Avoider, Indexed, SETTINGS, input, plain_record, random_grid};
use criterion::{Criterion, Throughput};
use throng_systems::math::{IVec2, InstructionSet, Random, Vec2};
use throng_systems::motion::AvoidanceInput;
use throng_systems::nav::{
    AreaCosts, Costs, Finder, Grid, PathQuery, PostProcess, SearchMethod, Terrain,
};
use throng_systems::sense::{InfluenceMap, Observer, Sight, Sighting};
use throng_systems::spatial::{Body, Tiling, Walls, visit_neighbours};

const AGENTS: usize = 16_384;
const SIDE: usize = 128;

/// A crowd as in the `open` scene after two seconds, with its avoidance inputs.
fn walking_crowd(density: f32, strip_height: f32) -> (Vec<Body>, Vec<AvoidanceInput>) {
    let (random, spacing) = (&mut Random::keyed(1, []), 1.0 / density.sqrt());
    let body = |index: usize| Body {
        position: Vec2::new((index % SIDE) as f32, (index / SIDE) as f32) * spacing
            + random.in_box(Vec2::ZERO, Vec2::splat(spacing - 0.5)),
        velocity: Vec2::ZERO,
        radius: 0.25,
        id: index as u32,
        team_bit: 1 << usize::from(index.is_multiple_of(20)),
    };
    let mut bodies: Vec<Body> = (0..AGENTS).map(body).collect();
    let mut inputs: Vec<AvoidanceInput> =
        (0..AGENTS).map(|_| input(random.direction() * 1.4, 1.4, 3.0)).collect();
    for _ in 0..20 {
        let indexed = Indexed::new(&bodies, strip_height, 4096);
        let records: Vec<_> = bodies.iter().map(plain_record).collect();
        let mut avoider = Avoider::new(&indexed, &bodies, 0.0, (&records, &inputs));
        avoider.run(&SETTINGS, InstructionSet::baseline(), None);
        for ((body, wish), output) in bodies.iter_mut().zip(&mut inputs).zip(avoider.outputs()) {
            (body.position, body.velocity) =
                (body.position + output.velocity * SETTINGS.dt, output.velocity);
            *wish = input(wish.preferred, 1.4, f32::from_bits(output.hint_and_push));
        }
    }
    (bodies, inputs)
}

fn crowd_kernels(criterion: &mut Criterion, density: f32, walls: &Walls) {
    let strip_height = 3.9 / density.sqrt();
    let (bodies, inputs) = walking_crowd(density, strip_height);
    let mut indexed = Indexed::new(&bodies, strip_height, 4096);
    let mut group = criterion.benchmark_group(format!("crowd at {density}"));
    group.throughput(Throughput::Elements(AGENTS as u64));
    group.bench_function("sort", |bench| {
        bench.iter(|| indexed.rebuild(&bodies, strip_height, 4096))
    });

    let (grid, mut arena) = (&indexed.grid, Bump::new());
    let records: Vec<_> = bodies.iter().map(plain_record).collect();
    let mut avoider = Avoider::new(&indexed, &bodies, 0.0, (&records, &inputs));
    for (name, set) in InstructionSet::available() {
        group.bench_function(format!("neighbours/{name}"), |bench| {
            bench.iter(|| {
                visit_neighbours(set, grid, 10, (2.75, 2.0 / density.sqrt()), |_, others| {
                    _ = black_box(others.next())
                })
            })
        });
        for (label, walls) in [("avoid", None), ("avoid with walls", Some(walls))] {
            group.bench_function(format!("{label}/{name}"), |bench| {
                bench.iter(|| avoider.run(&SETTINGS, set, walls))
            });
        }
        group.bench_function(format!("list and avoid/{name}"), |bench| {
            bench.iter(|| {
                avoider.forget_lists();
                avoider.run(&SETTINGS, set, None);
            })
        });
        let sight = Sight { range: 10.0, lose_range: 10.0, cone_cosine: 0.5, teams: 2 };
        group.bench_function(format!("sight/{name}"), |bench| {
            bench.iter(|| {
                arena.reset();
                let seen = &mut bumpalo::collections::Vec::new_in(&arena);
                for body in &bodies {
                    let observer = Observer {
                        id: body.id,
                        position: body.position.extend(0.0),
                        facing: Vec2::X,
                        eye: 0.0,
                        hint: 5.0,
                    };
                    let is_hidden = |other: &Sighting| {
                        !walls.is_clear(body.position, other.position.truncate(), 0.0)
                    };
                    let blocked = |others: &[Sighting], _: &mut _| {
                        throng_systems::math::mask_where(others, is_hidden) as u32
                    };
                    let visibles = throng_systems::sense::Visibles {
                        set,
                        grid,
                        heights: &[],
                        are_rays_cheap: false,
                    };
                    seen.clear();
                    sight.look(visibles, (&observer, 4), |_| false, blocked, black_box(seen));
                }
            });
        });
    }
}

fn influence(criterion: &mut Criterion, walls: &Walls) {
    let tiling = Tiling::new(Vec2::ZERO, IVec2::splat(256), 1.0);
    let mut map = InfluenceMap::new(tiling, None).stamped(0.5, 0.99);
    let mut group = criterion.benchmark_group("influence");
    group.throughput(Throughput::Elements(256 * 256));
    for (name, set) in InstructionSet::available() {
        group.bench_function(name, |bench| {
            bench.iter(|| {
                for tile in 0..tiling.tile_count() {
                    map.stamp(tiling.disc_round(tile).0.extend(0.0), 1.0);
                }
                map.update(Some(walls)).1.for_each(|chunk| chunk.run(set));
                map.finish_update();
            });
        });
    }
}

fn paths(criterion: &mut Criterion, terrain: &Terrain) {
    let (random, areas) = (&mut Random::keyed(2, []), AreaCosts::new(vec![1.0]));
    let anywhere = std::iter::repeat_with(|| random.in_box(Vec2::ZERO, Vec2::splat(256.0)));
    let ends: Vec<_> =
        anywhere.filter_map(|point| terrain.snap_to_ground(point.extend(0.0))).take(101).collect();
    let (costs, post_process) = (
        Costs { areas: &areas, extra_cost: None },
        PostProcess::Walkable { corner_spread: 0.0, lane: 0.0 },
    );
    let (mut finder, mut group) = (Finder::default(), criterion.benchmark_group("paths"));
    for (name, method) in
        [("index and smooth", SearchMethod::Auto), ("jump and smooth", SearchMethod::JumpPoints)]
    {
        group.throughput(Throughput::Elements(100)).bench_function(name, |bench| {
            bench.iter(|| {
                for pair in ends.windows(2) {
                    let query = PathQuery {
                        start: pair[0],
                        goal: pair[1],
                        radius: 0.25,
                        costs,
                        method,
                        accepts_partial: false,
                        set: throng_systems::math::InstructionSet::widest(),
                        post_process,
                    };
                    black_box(finder.find(terrain, &query));
                }
            });
        });
    }
}

fn main() {
    let criterion = &mut Criterion::default().configure_from_args();
    let grid = random_grid(&mut Random::keyed(4, []), IVec2::splat(256), 300);
    let walls = Walls::around_grid(&grid, 1.0, Vec2::ZERO);
    crowd_kernels(criterion, 0.5, &walls);
    crowd_kernels(criterion, 2.0, &walls);
    influence(criterion, &walls);
    paths(
        criterion,
        &Terrain::grid(Grid::new(grid.size(), 1.0, Vec2::ZERO, |cell| {
            grid.is_open(cell).then_some(0)
        })),
    );
    criterion.final_summary();
}
