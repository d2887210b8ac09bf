//! Faults of navigation that users of other engines report, each on a grid and on a mesh.
//!
//! Agents have a radius of 0.5 m and a speed of 1.5 m/s, and a step is 1/30 s. Walls are 0.2 m or
//! more thick, since a grid has no thinner ones.

mod far_off;

use throng::*;
use throng_scenes::quality::{distance, worst_overlap};
use throng_scenes::storm::{Storm, town_grid, town_mesh};

/// Left, bottom, right, top.
type Block = [f32; 4];

const CELL: f32 = 0.2;

fn outline([left, bottom, right, top]: Block) -> Outline {
    Outline::rectangle([left, bottom], [right, top])
}

/// The ground of `world` less `blocks`, all moved by `shift` along both axes, as a grid and a mesh.
fn shifted_maps(world: Block, blocks: &[Block], shift: f32) -> [Map; 2] {
    let [columns, rows] =
        [0, 1].map(|axis| ((world[axis + 2] - world[axis]) / CELL).round() as usize);
    let (here, there) = ([world[0], world[1]], [world[0] + shift, world[1] + shift]);
    let cost = |column, row| {
        let [x, y] = Cells::squares(CELL).origin(here).centre(column, row);
        blocks
            .iter()
            .all(|block| x < block[0] || y < block[1] || x > block[2] || y > block[3])
            .then_some(1.0)
    };
    let ring = |block: &Block| {
        [[0, 1], [2, 1], [2, 3], [0, 3]]
            .map(|corner| corner.map(|side| block[side] + shift))
            .to_vec()
    };
    [
        Map::from_cells(columns, rows, Cells::squares(CELL).origin(there), cost).unwrap(),
        Map::from_polygons(&[[&world].into_iter().chain(blocks).map(ring).collect()]).unwrap(),
    ]
}

fn maps(world: Block, blocks: &[Block]) -> [Map; 2] {
    shifted_maps(world, blocks, 0.0)
}

fn walkers() -> Crowd {
    Crowd::default().radius(0.5).speed(1.5)
}

/// A simulation that keeps its events and counts its answers.
struct Run {
    simulation: Simulation,
    crowd: CrowdId,
    events: Vec<Event>,
    answers: usize,
    work: u64,
    flow_fields: usize,
}

impl Run {
    fn with(settings: Settings, crowd: Crowd) -> Self {
        let mut simulation = Simulation::new(settings.threads(1)).unwrap();
        let crowd = simulation.add_crowd(crowd).unwrap();
        Self { simulation, crowd, events: Vec::new(), answers: 0, work: 0, flow_fields: 0 }
    }

    fn on(map: &Map, crowd: Crowd) -> Self {
        Self::with(Settings::default().map(map.clone()), crowd)
    }

    fn send(&mut self, from: [f32; 2], to: [f32; 2]) -> AgentId {
        self.simulation.spawn(self.crowd, Agent::at(from).goal(to)).unwrap()
    }

    fn state(&self, agent: AgentId) -> AgentState {
        self.simulation.agent(agent).unwrap()
    }

    fn path(&self, agent: AgentId) -> Vec<[f32; 2]> {
        let mut path = Vec::new();
        self.simulation.read_path(agent, &mut path).unwrap();
        path
    }

    fn block(&mut self, block: Block) -> ObstacleId {
        self.simulation.add_obstacle(Obstacle::new(outline(block))).unwrap()
    }

    /// One step, in which nobody may cross a wall.
    fn step(&mut self) {
        let report = self.simulation.step().unwrap();
        (self.answers, self.work) =
            (self.answers + report.paths_answered, self.work + report.path_work);
        self.flow_fields = self.flow_fields.max(report.flow_fields);
        self.events.extend_from_slice(self.simulation.events());
        let (mut positions, mut velocities, dt) = (Vec::new(), Vec::new(), self.simulation.dt());
        self.simulation.read_positions(&mut positions);
        self.simulation.read_velocities(&mut velocities);
        for (&[x, y], [vx, vy]) in
            positions.iter().zip(velocities).filter(|(_, velocity)| *velocity != [0.0; 2])
        {
            if let Some(map) = self
                .simulation
                .map()
                .filter(|_| !self.has(|event| matches!(event, Event::Trapped { .. })))
            {
                assert_eq!(
                    map.raycast([x, y], [x - vx * dt, y - vy * dt]).unwrap(),
                    None,
                    "at ({x}, {y})"
                );
            }
        }
    }

    fn wait(&mut self, seconds: f32) {
        (0..(seconds / self.simulation.dt()).round() as usize).for_each(|_| self.step());
    }

    /// The agent's positions until it arrives, which it must within `seconds`.
    fn trail(&mut self, agent: AgentId, seconds: f32) -> Vec<[f32; 2]> {
        let mut trail = vec![self.state(agent).position];
        while self.state(agent).status != Status::Arrived {
            assert!(
                trail.len() as f32 * self.simulation.dt() < seconds,
                "{:?} on {:?}",
                self.state(agent),
                self.simulation.map().map(Map::cells)
            );
            self.step();
            trail.push(self.state(agent).position);
        }
        trail
    }

    fn has(&self, is_wanted: impl Fn(&Event) -> bool) -> bool {
        self.events.iter().any(is_wanted)
    }

    fn arrivals(&self) -> usize {
        self.events.iter().filter(|event| matches!(event, Event::Arrived { .. })).count()
    }

    fn count(&self, wanted: Status) -> usize {
        let mut statuses = Vec::new();
        self.simulation.read_statuses(&mut statuses);
        statuses.iter().filter(|&&status| status == wanted).count()
    }
}

const POCKET: [Block; 3] = [[0.0, 1.8, 20.0, 2.0], [7.8, 2.0, 8.0, 8.0], [12.0, 2.0, 12.2, 8.0]];

#[test]
fn an_agent_put_off_its_path_replans_and_leaves_the_pocket() {
    for map in maps([-4.0, -4.0, 24.0, 12.0], &POCKET) {
        let mut run = Run::on(&map, walkers());
        let agent = run.send([1.0, 0.0], [19.0, 0.0]);
        run.wait(3.0);
        run.simulation.teleport(agent, [10.0, 3.0]).unwrap();
        run.wait(1.0);
        assert!(run.path(agent).iter().any(|point| point[1] > 8.0));
        assert!(run.trail(agent, 31.0).iter().any(|point| point[1] > 8.4));
    }
}

#[test]
fn an_agent_that_a_crowd_sweeps_round_a_corner_replans() {
    // Its goal is up a side street, and a column that fills the main street drives it back out.
    for map in maps([-30.0, 0.0, 40.0, 62.0], &[[-30.0, 1.4, 9.0, 62.0], [11.0, 1.4, 30.0, 62.0]]) {
        let mut run = Run::on(&map, walkers().speed(0.25));
        let agent = run.send([26.0, 0.7], [10.0, 60.0]);
        let column = run
            .simulation
            .add_crowd(walkers().speed(3.0).leave_on_arrival(true).arrival_radius(2.0))
            .unwrap();
        run.simulation
            .spawn_batch(
                column,
                (0..20).map(|rank| Agent::at([4.0 - 1.2 * rank as f32, 0.7]).goal([37.0, 6.0])),
            )
            .unwrap();
        let trail = run.trail(agent, 600.0);
        assert!(trail.iter().any(|&[x, y]| x > 30.0 && y > 1.5) && run.answers > 21);
    }
}

/// A box of thin walls round (25, 0), with a gap on its far side.
const BOX: [Block; 5] = [
    [20.0, -5.0, 20.2, 5.0],
    [20.0, -5.0, 30.0, -4.8],
    [20.0, 4.8, 30.0, 5.0],
    [29.8, -5.0, 30.0, -2.0],
    [29.8, 2.0, 30.0, 5.0],
];
const LID: Block = [29.8, -2.0, 30.0, 2.0];

#[test]
fn a_sealed_goal_is_unreachable_or_partial_whatever_the_ground_costs() {
    for map in maps([-10.0, -14.0, 40.0, 14.0], &[&BOX[..], &[LID]].concat()) {
        let muddy = map
            .clone()
            .with_area(Area::named("mud").cost(10.0), outline([15.0, -14.0, 20.0, 14.0]))
            .unwrap();
        for (map, partial) in [(&map, false), (&map, true), (&muddy, true)] {
            let mut run = Run::on(
                map,
                walkers().arrival_radius(0.01).routing(Routing::default().partial(partial)),
            );
            let agent = run.send([0.0, 0.0], [22.0, 0.0]);
            run.wait(20.0);
            let state = run.state(agent);
            if partial {
                assert!(
                    state.status == Status::Partial
                        && distance(state.position, [19.5, 0.0]) < f64::from(CELL),
                    "{state:?}"
                );
                assert!(matches!(run.events[..], [Event::Partial { .. }]), "{:?}", run.events);
            } else {
                assert_eq!((state.status, state.position), (Status::Unreachable, [0.0, 0.0]));
                assert!(matches!(run.events[..], [Event::Unreachable { .. }]));
            }
        }
    }
}

#[test]
fn ten_thousand_with_a_sealed_goal_search_no_more_until_it_opens() {
    for map in maps([-160.0, -80.0, 40.0, 80.0], &BOX) {
        let mut run = Run::on(&map, walkers());
        let lid = run.block(LID);
        run.simulation
            .scatter(
                run.crowd,
                Scatter::count(10_000).area([-159.0, -79.0], [0.0, 79.0]).goal([22.0, 0.0]),
            )
            .unwrap();
        run.wait(0.5);
        assert_eq!((run.count(Status::Unreachable), run.answers), (10_000, 10_000));

        let work = run.work;
        let elsewhere = run.block([30.0, 60.0, 34.0, 64.0]);
        run.wait(0.5);
        run.simulation.remove_obstacle(elsewhere).unwrap();
        run.wait(0.5);
        assert_eq!(run.work, work);

        run.simulation.set_open(lid, true).unwrap();
        run.wait(4.0);
        assert_eq!([Status::Unreachable, Status::Pending].map(|status| run.count(status)), [0, 0]);
    }
}

/// One searcher with A*, one with the default, and a crowd that comes to share a flow field.
fn followers_of_edits() -> impl Iterator<Item = (Run, AgentId, bool)> {
    maps([-20.0, -14.0, 260.0, 14.0], &[]).into_iter().flat_map(|map| {
        // Without an index, a grid's searches are dear enough for a few to be worth a field.
        let muddy = map
            .clone()
            .with_area(Area::named("mud").cost(2.0), outline([250.0, 0.0, 260.0, 14.0]))
            .unwrap();
        [(map.clone(), Search::AStar, 0), (map, Search::Auto, 0), (muddy, Search::Auto, 40)].map(
            |(map, search, others)| {
                let mut run = Run::on(
                    &map,
                    walkers().routing(search).leave_on_arrival(others > 0).arrival_radius(1.0),
                );
                (0..others).for_each(|other| {
                    _ = run.send(
                        [-6.0 - (other / 8) as f32 * 2.5, (other % 8) as f32 * 2.5 - 8.75],
                        [40.0, 0.0],
                    )
                });
                // The last to ask, so that the field answers it.
                let agent = run.send([0.0, 0.0], [40.0, 0.0]);
                (run, agent, others > 0)
            },
        )
    })
}

#[test]
fn a_path_goes_round_a_new_obstacle_and_straight_again_once_it_is_gone() {
    for (mut run, agent, shares) in followers_of_edits() {
        run.wait(2.0);
        let obstacle = run.block([18.0, -6.0, 22.0, 6.0]);
        run.wait(3.0);
        assert!(run.path(agent).iter().any(|point| point[1].abs() > 6.4), "{:?}", run.path(agent));
        assert_eq!(run.flow_fields > 0, shares);

        let answers = run.answers;
        let far_off = run.block([238.0, -6.0, 242.0, 6.0]);
        run.wait(0.5);
        run.simulation.remove_obstacle(far_off).unwrap();
        run.wait(0.5);
        assert_eq!(run.answers, answers);

        run.simulation.remove_obstacle(obstacle).unwrap();
        run.wait(1.0);
        assert_eq!(run.path(agent), [[40.0, 0.0]]);
    }
}

#[test]
fn an_agent_under_a_new_obstacle_gets_clear_and_a_covered_goal_is_reported() {
    for (mut run, agent, _) in followers_of_edits() {
        run.block([18.0, -6.0, 22.0, 6.0]);
        run.wait(2.0);
        let [x, y] = run.state(agent).position;
        run.block([x - 2.0, y - 2.0, x + 2.0, y + 2.0]);
        run.step();
        let [new_x, new_y] = run.state(agent).position;
        assert!(run.has(
            |event| matches!(event, Event::Displaced { agent: moved, .. } if *moved == agent)
        ));
        assert!((2.45..3.0).contains(&(new_x - x).abs().max((new_y - y).abs())));

        let cover = run.block([38.0, -2.0, 42.0, 2.0]);
        run.wait(0.5);
        assert!(run.has(
            |event| matches!(event, Event::Unreachable { agent: stuck, .. } if *stuck == agent)
        ));
        assert_eq!(run.count(Status::Unreachable), run.simulation.agent_count());

        run.simulation.remove_obstacle(cover).unwrap();
        let everyone = run.simulation.agent_count();
        run.wait(110.0);
        assert_eq!(run.arrivals(), everyone);
    }
}

#[test]
fn an_agent_with_no_way_out_is_trapped_and_recovers() {
    for map in maps([-10.0, -14.0, 40.0, 14.0], &[&BOX[..], &[LID]].concat()) {
        let mut run = Run::on(&map, walkers());
        let agent = run.send([22.0, 0.0], [28.0, 0.0]);
        run.wait(1.0);
        let (obstacle, before) = (run.block([20.0, -5.0, 30.0, 5.0]), run.state(agent).position);
        run.wait(1.0);
        assert!(
            matches!(run.events[..], [Event::Trapped { .. }, Event::Unreachable { .. }]),
            "{:?}",
            run.events
        );
        assert!(distance(run.state(agent).position, before) < 0.11);
        run.simulation.remove_obstacle(obstacle).unwrap();
        run.trail(agent, 5.0);
    }
}

#[test]
fn each_size_takes_the_gap_that_fits_in_a_wall_that_was_there_or_is_added() {
    let (world, wall) = (
        [-6.0, -8.0, 26.0, 20.0],
        [[9.8, -8.0, 10.0, -0.6], [9.8, 0.6, 10.0, 10.0], [9.8, 14.0, 10.0, 20.0]],
    );
    for is_added in [false, true] {
        for map in maps(world, if is_added { &[] } else { &wall }) {
            for (radius, gap) in [(0.4, Some(0.0)), (1.0, Some(12.0)), (2.5, None)] {
                let mut run = Run::on(&map, walkers().radius(radius));
                let agent = run.send([0.0, 0.0], [20.0, 0.0]);
                run.wait(0.5);
                wall.iter().filter(|_| is_added).for_each(|&block| _ = run.block(block));
                run.wait(0.5);
                let Some(gap) = gap else {
                    assert_eq!(run.state(agent).status, Status::Unreachable);
                    continue;
                };
                let crossing =
                    run.trail(agent, 30.0).into_iter().find(|point| point[0] > 9.9).unwrap();
                assert!((crossing[1] - gap).abs() < 2.0, "{radius}: {crossing:?}");
            }
        }
    }
}

#[test]
fn an_order_repeated_in_every_tick_under_a_small_budget_is_no_slower() {
    // Pillars, so that the mesh has enough polygons for a search to take a while.
    let pillars = (0..24)
        .map(|at| [-9.0 + 3.0 * (at % 2) as f32, 2.0 * at as f32 - 24.0])
        .map(|[x, y]| [x, y, x + 0.4, y + 0.4]);
    let blocks: Vec<Block> = pillars.chain([[-0.2, -30.0, 0.2, 30.0]]).collect();
    for map in maps([-12.0, -36.0, 12.0, 36.0], &blocks) {
        for search in [Search::Auto, Search::Dijkstra] {
            let start = |settings: Settings| {
                let mut run = Run::with(settings.map(map.clone()), walkers().routing(search));
                let agent = run.send([-2.0, 0.0], [2.0, 0.0]);
                (run, agent)
            };
            let (mut free, _) = start(Settings::default());
            free.wait(1.0);
            let budget =
                Settings::default().path_budget(free.work.div_ceil(if search == Search::Auto {
                    5
                } else {
                    10
                }) as u32);
            let (mut once, agent) = start(budget.clone());
            let single = once.trail(agent, 50.0).len();

            let (mut chase, agent) = start(budget);
            let mut waited = 0;
            while chase.arrivals() == 0 {
                assert!(
                    (chase.simulation.tick() as f32) < 1.2 * single as f32,
                    "{search:?}: {:?}",
                    chase.state(agent)
                );
                let sway = 0.2 * (chase.simulation.tick() as f32 * 0.3).sin();
                chase.simulation.move_to(agent, [2.0 + sway, sway]).unwrap();
                chase.step();
                waited += usize::from(chase.state(agent).status == Status::Pending);
            }
            assert!(search == Search::Auto || waited >= 5, "{waited}");
        }
    }
}

#[test]
fn a_storm_of_orders_keeps_to_the_budget_and_loses_none() {
    const BUDGET: u32 = 8_000_000;
    for map in [town_grid(), town_mesh()] {
        let mut storm =
            Storm::new(map.unwrap(), 100_000, Settings::default().path_budget(BUDGET)).unwrap();
        for goals in [1, 1000] {
            let outcome = storm.order(goals).unwrap();
            // A planner finishes the step that it is in, and repays it in the next tick.
            assert!(outcome.most_work as f32 <= 1.03 * BUDGET as f32, "{outcome:?}");
            assert!(
                outcome.unreachable == 0 && outcome.delays[1] > 1 && outcome.flow_fields > 0,
                "{outcome:?}"
            );
        }
    }
}

#[test]
fn open_ground_is_crossed_in_one_segment_however_it_is_meshed() {
    let corners = [[0.0, 0.0], [100.0, 0.0], [100.0, 100.0], [0.0, 100.0], [20.0, 70.0]];
    let lattice: Vec<_> =
        (0..121).map(|at| [(at % 11) as f32 * 10.0, (at / 11) as f32 * 10.0]).collect();
    let squares: Vec<_> =
        (0..110).filter(|at| at % 11 < 10).map(|at| vec![at, at + 1, at + 12, at + 11]).collect();
    let fan: Vec<_> = (0..4).map(|side| vec![side, (side + 1) % 4, 4]).collect();
    let meshes =
        [(&corners[..], vec![vec![0, 1, 2], vec![0, 2, 3]]), (&corners, fan), (&lattice, squares)];
    for (points, polygons) in meshes {
        let mut finder =
            PathFinder::new(&Map::from_mesh(points, &polygons).unwrap(), Search::Auto).unwrap();
        assert_eq!(
            finder.find([1.0, 1.0], [99.0, 60.0]).unwrap().unwrap().waypoints,
            [[1.0, 1.0], [99.0, 60.0]]
        );
    }
    for cells in [Cells::squares(1.0), Cells::hexagons(1.0), Cells::triangles(2.0)] {
        let mut run = Run::on(
            &Map::from_cells(110, 110, cells.origin([-2.0, -2.0]), |_, _| Some(1.0)).unwrap(),
            walkers(),
        );
        let agent = run.send([1.0, 1.0], [99.0, 60.0]);
        run.step();
        assert_eq!(run.path(agent), [[99.0, 60.0]]);
    }
}

#[test]
fn the_route_that_is_walked_goes_round_dear_ground() {
    for map in maps([-4.0, -8.0, 24.0, 8.0], &[]) {
        let map =
            map.with_area(Area::named("mud").cost(10.0), outline([8.0, -2.0, 12.0, 2.0])).unwrap();
        let mut run = Run::on(&map, walkers().arrival_radius(0.01));
        let agent = run.send([0.0, 0.0], [20.0, 0.0]);
        let price = |step: &[[f32; 2]]| {
            let is_muddy = (8.0..12.0).contains(&step[1][0]) && step[1][1].abs() < 2.0;
            distance(step[0], step[1]) * if is_muddy { 10.0 } else { 1.0 }
        };
        let cost: f64 = run.trail(agent, 20.0).windows(2).map(price).sum();
        assert!((20.4..22.55).contains(&cost), "{cost}");
    }
}

#[test]
fn ground_that_only_touches_at_a_corner_does_not_connect() {
    let square = |x: f32, y: f32| {
        let [a, b, c, d] =
            [[x, y], [x + 5.0, y], [x + 5.0, y + 5.0], [x, y + 5.0]].map(|[x, y]| [x, y, 0.0]);
        [[a, b, c], [a, c, d]]
    };
    let level = Level::from_triangles([square(0.0, 5.0), square(5.0, 0.0)].concat()).unwrap();
    let baked = BakedLevel::bake(&level, &Bake::default().radius(0.0).cell_size(0.02)).unwrap();
    // A bake leaves out the row of cells along each ledge.
    assert!((49.0..=50.0).contains(&baked.area()), "{}", baked.area());

    let blocks = [[0.0, 0.0, 5.0, 5.0], [5.0, 5.0, 10.0, 10.0]];
    let carved = maps([0.0, 0.0, 10.0, 10.0], &[]).map(|map| {
        let mut run = Run::on(&map, walkers());
        blocks.iter().for_each(|&block| _ = run.block(block));
        run.simulation.map().unwrap().clone()
    });
    for map in maps([0.0, 0.0, 10.0, 10.0], &blocks)
        .into_iter()
        .chain(carved)
        .chain([Map::from_baked(&baked).unwrap()])
    {
        assert_eq!(map.connects([2.0, 8.0], [8.0, 2.0], 0.0), Ok(false));
        assert!(map.raycast([2.0, 8.0], [8.0, 2.0]).unwrap().is_some());
        assert_eq!(
            PathFinder::new(&map, Search::Auto).unwrap().find([2.0, 8.0], [8.0, 2.0]),
            Ok(None)
        );

        // A screen makes those on the goal's side search, and so share a field.
        let mut run = Run::on(&map, Crowd::default().radius(0.04).leave_on_arrival(true));
        run.block([7.0, 1.0, 7.2, 4.0]);
        let sent = Scatter::count(400).area([5.3, 1.2], [6.8, 3.8]).goal([8.0, 2.0]);
        run.simulation.scatter(run.crowd, sent).unwrap();
        run.wait(0.3);
        let agent = run.send([2.0, 8.0], [8.0, 2.0]);
        run.wait(0.3);
        assert!(run.flow_fields > 0 && run.state(agent).status == Status::Unreachable);
    }
}
