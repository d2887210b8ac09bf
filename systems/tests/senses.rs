//! Sight equals brute force, and influence equals a plain cell-by-cell update.

mod common;

use bumpalo::Bump;
use common::*;
use throng_systems::math::{IVec2, InstructionSet, Random, Vec2, Vec3, mask_where};
use throng_systems::sense::{
    Hearing, InfluenceMap, Observer, Sight, Sighting, Sound, SoundIndex, Visibles,
};
use throng_systems::spatial::{BitGrid, Body, Tiling, Walls};

#[test]
fn sight_equals_brute_force() {
    let (mut seen, mut hidden) = (0, 0);
    for seed in 0..30 {
        let random = &mut Random::keyed(seed, [1]);
        let mut bodies = uneven_crowd(random, 400);
        // Off the grid lines, where touching a wall would be a matter of definition.
        bodies.iter_mut().for_each(|body| body.position += Vec2::new(0.013, 0.0291));
        let walls = Walls::around_grid(&random_grid(random, IVec2::splat(45), 60), 1.0, Vec2::ZERO);
        let cone_cosine = [-2.0, -0.6, 0.0, 0.5, 0.97][random.below(5)];
        let (range, max_count) = (random.between(1.0, 20.0), [1, 4, 32][random.below(3)]);
        let sight = Sight {
            range,
            lose_range: range * [1.0, 1.4][random.below(2)],
            cone_cosine,
            teams: 1 + random.below(7) as u32,
        };
        let was_seen = |id: u32| id.is_multiple_of(3);
        let observers: Vec<_> = bodies
            .iter()
            .map(|body| Observer {
                id: body.id,
                position: body.position.extend(0.0),
                facing: random.direction(),
                eye: 0.0,
                hint: random.between(0.1, 25.0),
            })
            .collect();

        let expected = |own: &Observer| {
            let distance = |other: &Body| other.position.distance(own.position.truncate());
            let mut in_cone: Vec<&Body> = bodies
                .iter()
                .filter(|other| {
                    other.id != own.id
                        && other.team_bit & sight.teams != 0
                        && distance(other)
                            <= if was_seen(other.id) { sight.lose_range } else { range }
                        && (other.position - own.position.truncate()).dot(own.facing)
                            >= distance(other) * cone_cosine
                })
                .collect();
            in_cone.sort_by(|a, b| distance(a).total_cmp(&distance(b)).then(a.id.cmp(&b.id)));
            let is_hidden = |other: &&Body| {
                walls
                    .segments()
                    .any(|wall| segments_cross([own.position.truncate(), other.position], wall))
            };
            let ids: Vec<u32> = in_cone
                .iter()
                .filter(|other| !is_hidden(other))
                .take(max_count)
                .map(|other| other.id)
                .collect();
            (seen, hidden) = (
                seen + usize::from(!ids.is_empty()),
                hidden + usize::from(in_cone.first().is_some_and(is_hidden)),
            );
            ids
        };
        let expected: Vec<_> = observers.iter().map(expected).collect();
        for (name, set) in InstructionSet::available() {
            let (indexed, arena) =
                (Indexed::new(&bodies, random.between(1.0, 9.0), 150), Bump::new());
            let look = |own: &Observer| {
                let mut seen = bumpalo::collections::Vec::new_in(&arena);
                let blocked = |others: &[Sighting], _: &mut _| {
                    let is_hidden = |other: &Sighting| {
                        !walls.is_clear(own.position.truncate(), other.position.truncate(), 0.0)
                    };
                    mask_where(others, is_hidden) as u32
                };
                let visibles = Visibles {
                    set,
                    grid: &indexed.grid,
                    heights: &[],
                    are_rays_cheap: seed % 2 == 0,
                };
                sight.look(visibles, (own, max_count), was_seen, blocked, &mut seen);
                seen.iter().map(|other| other.id).collect()
            };
            let found: Vec<Vec<u32>> = observers.iter().map(look).collect();
            assert_eq!(found, expected, "seed {seed}, {name}");
        }
    }
    assert!(seen > 2000 && hidden > 200, "{seen} and {hidden}");
}

fn step(map: &mut InfluenceMap, walls: &Walls, set: InstructionSet) {
    map.update(Some(walls)).1.for_each(|chunk| chunk.run(set));
    map.finish_update();
}

#[test]
fn influence_equals_a_plain_update() {
    let random = &mut Random::keyed(0, [2]);
    // Large enough for several chunks; the second width fills its tiles exactly.
    for size in [IVec2::new(150, 130), IVec2::new(32, 20)] {
        let grid = random_grid(random, size, size.element_product() as usize / 40);
        let (walls, mixing, retention) = (Walls::around_grid(&grid, 1.0, Vec2::ZERO), 0.8, 0.97);
        let cells: Vec<IVec2> =
            (0..size.element_product()).map(|n| IVec2::new(n % size.x, n / size.x)).collect();
        let index = |cell: IVec2| (cell.y * size.x + cell.x) as usize;
        let new_map = |(_, set)| {
            (
                set,
                InfluenceMap::new(Tiling::new(Vec2::ZERO, size, 1.0), None)
                    .stamped(mixing, retention),
            )
        };
        let mut maps: Vec<_> = InstructionSet::available().map(new_map).collect();
        let mut plain = vec![0.0_f64; cells.len()];
        for _ in 0..25 {
            let spread = |&cell: &IVec2| {
                let around = [IVec2::X, IVec2::Y, -IVec2::X, -IVec2::Y].map(|step| cell + step);
                let joined =
                    around.into_iter().filter(|&other| grid.is_open(cell) && grid.is_open(other));
                let inflow: f64 =
                    joined.map(|other| plain[index(other)] - plain[index(cell)]).sum();
                (plain[index(cell)] + inflow * f64::from(mixing) / 5.0) * f64::from(retention)
            };
            plain = cells.iter().map(spread).collect();
            for _ in 0..200 {
                let (cell, amount) =
                    (cells[random.below(cells.len())], random.below(40) as f32 / 4.0);
                if grid.is_open(cell) {
                    plain[index(cell)] += f64::from(amount);
                    maps.iter()
                        .for_each(|(_, map)| map.stamp((cell.as_vec2() + 0.5).extend(0.0), amount));
                }
            }
            maps.iter_mut().for_each(|(set, map)| step(map, &walls, *set));
        }
        for cell in cells {
            let found = maps[0].1.sample((cell.as_vec2() + 0.5).extend(0.0));
            assert!((f64::from(found) - plain[index(cell)]).abs() < 1e-4, "{cell}");
        }
        let values =
            |map: &InfluenceMap| map.contents().map(|page| *page.values).collect::<Vec<_>>();
        assert!(maps.iter().all(|(_, map)| values(map) == values(&maps[0].1)));
    }
}

#[test]
fn uphill_leads_round_a_wall_to_the_source() {
    let size = IVec2::new(21, 12);
    let grid = BitGrid::from_fn(size, |cell| cell.x != 10 || cell.y > 8);
    let walls = Walls::around_grid(&grid, 1.0, Vec2::ZERO);
    let mut map = InfluenceMap::new(Tiling::new(Vec2::ZERO, size, 1.0), None).stamped(1.0, 0.99);
    let (source, mut at) = (Vec2::new(13.5, 2.5), Vec2::new(7.5, 2.5));
    for _ in 0..400 {
        map.stamp(source.extend(0.0), 1.0);
        step(&mut map, &walls, InstructionSet::baseline());
    }
    assert!(
        map.sampler().uphill(Vec3::new(9.5, 2.5, 0.0)).y > 0.9,
        "beside the wall it leads to the gap"
    );
    for _ in 0..300 {
        let step = map.sampler().uphill(at.extend(0.0)) * 0.1;
        let moves = [step, step * Vec2::X, step * Vec2::Y].map(|step| at + step);
        at = moves.into_iter().find(|next| grid.is_open(next.as_ivec2())).unwrap();
    }
    assert!(at.distance(source) < 1.0, "{at}");
    assert_eq!(
        (map.sample(Vec3::new(-0.5, -0.5, 0.0)), map.sampler().uphill(Vec3::new(99.0, 99.0, 0.0))),
        (0.0, Vec2::ZERO)
    );
}

#[test]
fn sounds_come_loudest_first_as_by_brute_force() {
    for seed in 0..20 {
        let (random, mut index) = (&mut Random::keyed(seed, [3]), SoundIndex::default());
        let (side, loudest) = ([30.0, 400.0, 9000.0][random.below(3)], random.between(40.0, 130.0));
        let mut sound = |source| {
            let (position, pressure) = (
                random.in_box(Vec2::splat(-side), Vec2::splat(side)).extend(0.0),
                Hearing::pressure(random.between(30.0, loudest)),
            );
            Sound { source, teams: 1 << (source % 3), position, lift: 0.0, pressure, step: 0 }
        };
        let sounds: Vec<Sound> = (0..[20, 3000][seed as usize % 2]).map(&mut sound).collect();
        sounds.iter().for_each(|&sound| index.add(sound));
        index.reindex(0, 1, 30.0);
        for position in (0..30).map(|source| sound(source).position) {
            let pressure =
                |sound: &Sound| sound.pressure / sound.position.distance(position).max(1.0);
            let mut expected: Vec<_> =
                sounds.iter().filter(|sound| sound.teams != 2 && pressure(sound) >= 50.0).collect();
            expected.sort_by(|a, b| pressure(b).total_cmp(&pressure(a)));
            let (mut found, arena) = (Vec::new(), Bump::new());
            index.listen(
                (position, 5, 50.0),
                |_| true,
                &mut bumpalo::collections::Vec::new_in(&arena),
                |_, sound| {
                    found.push(sound.source);
                    true
                },
            );
            assert!(found.iter().eq(expected.iter().map(|sound| &sound.source)), "seed {seed}");
        }
    }
}
