//! Crowds get through, round and past each other and come to rest, however the scene is turned.

use throng::*;
use throng_scenes::quality::{distance, worst_overlap};

type Point = [f32; 2];

/// One of several ways to turn and shift a scene.
#[derive(Clone, Copy)]
struct Pose(usize);

impl Pose {
    fn all() -> impl Iterator<Item = Self> {
        (0..6).map(Self)
    }

    fn of(self, [x, y]: Point) -> Point {
        let (sin, cos) = libm::sincosf(self.0 as f32 * 0.83);
        [x * cos - y * sin + self.0 as f32 * 37.3, x * sin + y * cos - self.0 as f32 * 11.1]
    }

    /// The first box less the others; each is left, bottom, right and top.
    fn map(self, boxes: &[[f32; 4]]) -> Map {
        let ring = |sides: &[f32; 4]| {
            [[0, 1], [2, 1], [2, 3], [0, 3]]
                .map(|corner| self.of(corner.map(|side| sides[side])))
                .to_vec()
        };
        Map::from_polygons(&[boxes.iter().map(ring).collect()]).unwrap()
    }
}

struct Run {
    simulation: Simulation,
    pose: Pose,
    travellers: usize,
    arrivals: usize,
    overlap: f64,
}

impl Run {
    fn new(pose: Pose, dt: f32, boxes: &[[f32; 4]]) -> Self {
        Self::on(pose, dt, (!boxes.is_empty()).then(|| pose.map(boxes)))
    }

    fn on(pose: Pose, dt: f32, map: Option<Map>) -> Self {
        let settings = map.into_iter().fold(Settings::default().dt(dt).threads(1), Settings::map);
        Self {
            simulation: Simulation::new(settings).unwrap(),
            pose,
            travellers: 0,
            arrivals: 0,
            overlap: 0.0,
        }
    }

    fn add(
        &mut self,
        crowd: Crowd,
        trips: impl IntoIterator<Item = (Point, Option<Point>)>,
    ) -> Vec<AgentId> {
        let crowd = self.simulation.add_crowd(crowd).unwrap();
        let agents = trips.into_iter().map(|(start, goal)| {
            self.travellers += usize::from(goal.is_some());
            goal.into_iter()
                .fold(Agent::at(self.pose.of(start)), |agent, goal| agent.goal(self.pose.of(goal)))
        });
        self.simulation.spawn_batch(crowd, agents).unwrap()
    }

    fn seconds(&self) -> f32 {
        self.simulation.tick() as f32 * self.simulation.dt()
    }

    fn positions(&self) -> Vec<Point> {
        let mut positions = Vec::new();
        self.simulation.read_positions(&mut positions);
        positions
    }

    fn step(&mut self) {
        self.simulation.step().unwrap();
        self.arrivals += self
            .simulation
            .events()
            .iter()
            .filter(|event| matches!(event, Event::Arrived { .. }))
            .count();
        let mut radii = Vec::new();
        self.simulation.read_radii(&mut radii);
        self.overlap = self.overlap.max(worst_overlap(&self.positions(), &radii));
    }

    fn until(&mut self, seconds: f32) {
        while self.seconds() < seconds {
            self.step();
        }
    }

    /// The seconds until all have arrived, or `most`.
    fn finish(&mut self, most: f32) -> f32 {
        while self.arrivals < self.travellers && self.seconds() < most {
            self.step();
        }
        self.seconds()
    }

    /// The furthest that anybody walks in the next `seconds`.
    fn unrest(&mut self, seconds: f32) -> f64 {
        let (end, mut walked) =
            (self.seconds() + seconds, vec![0.0; self.simulation.agent_count()]);
        while self.seconds() < end {
            let before = self.positions();
            self.step();
            walked
                .iter_mut()
                .zip(before)
                .zip(self.positions())
                .for_each(|((total, from), to)| *total += distance(from, to));
        }
        walked.into_iter().fold(0.0, f64::max)
    }
}

/// Sets a scene up in every pose, and holds it to `seconds` and an overlap of 10%.
fn assert_clears(name: &str, seconds: f32, set_up: impl Fn(Pose) -> Run) {
    let outcomes: Vec<_> = Pose::all()
        .map(set_up)
        .map(|mut run| (run.finish(1.5 * seconds).round(), run.overlap))
        .collect();
    println!(
        "{name} (limit {seconds}): {:?}",
        outcomes.iter().map(|outcome| outcome.0).collect::<Vec<_>>()
    );
    assert!(
        outcomes.iter().all(|&(taken, overlap)| taken <= seconds && overlap < 0.1),
        "{name}: {outcomes:.3?}"
    );
}

/// A lattice from its low corner, all bound for one goal.
fn block(
    [x, y]: Point,
    [columns, rows]: [usize; 2],
    spacing: f32,
    goal: Option<Point>,
) -> impl Iterator<Item = (Point, Option<Point>)> {
    (0..columns * rows)
        .map(move |at| ([x + spacing * (at / rows) as f32, y + spacing * (at % rows) as f32], goal))
}

fn ring(count: usize, radius: f32) -> impl Iterator<Item = (Point, Option<Point>)> {
    let angles =
        (0..count).map(move |at| libm::sincosf(std::f32::consts::TAU * at as f32 / count as f32));
    angles
        .map(move |(sin, cos)| ([radius * cos, radius * sin], Some([-radius * cos, -radius * sin])))
}

fn leaving(within: f32) -> Crowd {
    Crowd::default().leave_on_arrival(true).arrival_radius(within)
}

fn large() -> Crowd {
    Crowd::default().radius(0.5).speed(1.5)
}

/// A room with a wall from x 0 to `depth` that has a gap.
fn gap(width: f32, depth: f32) -> [[f32; 4]; 3] {
    [[-12.0, -12.0, 16.0, 12.0], [0.0, -13.0, depth, -width / 2.0], [0.0, width / 2.0, depth, 13.0]]
}

fn door(name: &str, width: f32, dt: f32, seconds: f32) {
    assert_clears(name, seconds, |pose| {
        let mut run = Run::new(pose, dt, &gap(width, 0.3));
        run.add(leaving(3.0), block([-8.5, -6.65], [10, 20 - pose.0], 0.7, Some([6.0, 0.0])));
        run
    });
}

#[test]
fn a_wide_door_clears() {
    door("2 m door", 2.0, 0.1, 70.0);
    door("2 m door, long steps", 2.0, 0.25, 110.0);
}

#[test]
fn a_door_for_two_clears() {
    door("1 m door", 1.0, 0.1, 200.0);
}

#[test]
fn a_door_for_one_clears() {
    door("0.7 m door", 0.7, 0.1, 330.0);
}

#[test]
fn a_door_clears_in_short_steps() {
    door("1 m door, short steps", 1.0, 1.0 / 30.0, 200.0);
}

#[test]
fn small_rings_cross() {
    for (count, seconds) in [(2, 16.0), (8, 25.0), (20, 35.0)] {
        assert_clears(&format!("ring of {count}"), seconds, |pose| {
            let mut run = Run::new(pose, 0.1, &[]);
            run.add(Crowd::default(), ring(count, 10.0));
            run
        });
    }
}

#[test]
fn a_large_ring_crosses() {
    assert_clears("large ring", 115.0, |pose| {
        let mut run = Run::new(pose, 0.1, &[]);
        run.add(leaving(0.5), ring(250 - 7 * pose.0, 39.8));
        run
    });
}

#[test]
fn counterflow_passes_in_a_corridor() {
    for (width, rows, seconds) in [(4.0, 5, 100.0), (2.0, 2, 120.0)] {
        assert_clears(&format!("{width} m corridor"), seconds, |pose| {
            let mut run = Run::new(pose, 0.1, &[[-30.0, -width / 2.0, 30.0, width / 2.0]]);
            for (x, goal) in [(-24.0, 27.0), (16.0, -27.0)] {
                run.add(
                    leaving(2.0),
                    block([x, -0.35 * (rows - 1) as f32], [12, rows], 0.7, Some([goal, 0.0])),
                );
            }
            run
        });
    }
}

#[test]
fn two_crowds_take_turns_in_a_passage_for_one() {
    assert_clears("passage for one", 300.0, |pose| {
        let mut run = Run::new(pose, 0.1, &gap(0.8, 4.0));
        run.add(leaving(2.0), block([-6.0, -2.5], [5, 8], 0.7, Some([13.0, 0.0])));
        run.add(leaving(2.0), block([6.0, -2.5], [5, 8], 0.7, Some([-9.0, 0.0])));
        run
    });
}

#[test]
fn those_who_back_out_of_a_ledge_take_its_hairpin_bends() {
    // Two rooms, and a zigzag of 0.6 m whose tips are too small to step into.
    let outline = [
        [0.0, -2.0],
        [-4.0, -2.0],
        [-4.0, 2.0],
        [0.0, 2.0],
        [0.0, 0.3],
        [4.84, 0.3],
        [0.88, 2.5],
        [5.38, 5.0],
        [0.34, 7.8],
        [8.0, 7.8],
        [8.0, 9.5],
        [12.0, 9.5],
        [12.0, 5.5],
        [8.0, 5.5],
        [8.0, 7.2],
        [2.66, 7.2],
        [6.62, 5.0],
        [2.12, 2.5],
        [7.16, -0.3],
        [0.0, -0.3],
    ];
    for (rows, seconds) in [(1, 70.0), (4, 200.0)] {
        assert_clears("hairpins", seconds, |pose| {
            let map = Map::from_polygons(&[vec![outline.map(|point| pose.of(point)).to_vec()]]);
            let mut run = Run::on(pose, 0.1, Some(map.unwrap()));
            run.add(leaving(0.5), block([-2.0, -1.0], [1, rows], 0.7, Some([11.5, 7.5])));
            run.add(leaving(0.5), block([10.0, 6.5], [1, rows], 0.7, Some([-3.5, 0.0])));
            run
        });
    }
}

#[test]
fn one_who_is_driven_into_a_dead_end_takes_the_right_of_way() {
    let nook = [[0.0, 0.0, 4.0, 4.0], [2.0, 0.0, 3.0, 1.0], [2.0, 2.0, 3.0, 3.0]];
    for radius in (0..40).map(|at| 0.42 + 0.0005 * at as f32) {
        let mut run = Run::new(Pose(0), 1.0 / 30.0, &nook);
        let trips = [([3.5, 0.5], Some([0.5, 3.5])), ([3.5, 1.5], Some([3.5, 0.5]))];
        run.add(Crowd::default().leave_on_arrival(true).radius(radius), trips);
        assert!(run.finish(90.0) < 90.0, "radius {radius}");
    }
}

#[test]
fn idle_agents_make_way() {
    assert_clears("idle line", 20.0, |pose| {
        let mut run = Run::new(pose, 1.0 / 30.0, &[]);
        run.add(
            large(),
            block([0.0, -5.0], [1, 11], 1.0, None).chain([([-8.0, 0.0], Some([8.0, 0.0]))]),
        );
        run
    });
    assert_clears("idle in a door", 30.0, |pose| {
        let mut run = Run::new(pose, 0.1, &gap(0.7, 2.0));
        run.add(
            Crowd::default(),
            block([-0.3, 0.0], [5, 1], 0.6, None).chain([([-8.0, 0.0], Some([8.0, 0.0]))]),
        );
        run
    });
    assert_clears("giant in an idle crowd", 90.0, |pose| {
        let mut run = Run::new(pose, 0.1, &[[-20.0, -6.0, 20.0, 6.0]]);
        run.add(Crowd::default(), block([-5.0, -5.6], [14, 17], 0.7, None));
        run.add(Crowd::default().radius(1.5), [([-12.0, 0.0], Some([12.0, 0.0]))]);
        run
    });
}

#[test]
fn an_idle_agent_that_wedges_a_traveller_in_a_door_is_woken() {
    for pose in (0..150).map(Pose) {
        let mut run = Run::new(pose, 0.1, &gap(0.7, 2.0));
        let traveller = ([-8.0, 0.0], Some([8.0, 0.0]));
        run.add(Crowd::default(), block([-0.3, 0.0], [5, 1], 0.6, None).chain([traveller]));
        assert!(run.finish(30.0) < 30.0, "in pose {}", pose.0);
    }
}

#[test]
fn one_who_wants_into_an_alcove_backs_out_for_the_one_inside() {
    for (width, depth, dt) in [(0.6, 0.95, 1.0 / 30.0), (0.8, 1.5, 0.1), (0.9, 3.0, 0.1)] {
        assert_clears("alcove", 40.0, |pose| {
            let [left, right] = [-width / 2.0, width / 2.0];
            let room =
                [[-5.0, -5.0, 5.0, depth], [-5.0, 0.0, left, depth], [right, 0.0, 5.0, depth]];
            let (mut run, spot) = (Run::new(pose, dt, &room), [0.0, depth - 0.35]);
            let inside = run.add(leaving(0.3), [(spot, None)]);
            run.add(Crowd::default(), [([pose.0 as f32 - 3.0, -2.0], Some(spot))]);
            run.until(5.0);
            run.simulation.move_to(inside[0], pose.of([-4.0, -4.0])).unwrap();
            run.travellers += 1;
            run
        });
    }
}

#[test]
fn two_swap_places_at_a_nook_beside_a_corner() {
    let nook = [[0.0, 0.0, 4.0, 4.0], [2.0, 0.0, 3.0, 1.0], [2.0, 2.0, 3.0, 3.0]];
    for (pose, radius) in Pose::all().zip([0.38, 0.385, 0.39, 0.395, 0.4, 0.41]) {
        for start in [[3.5, 1.5], [2.5, 1.5], [3.5, 3.5]] {
            let mut run = Run::new(pose, 0.1, &nook);
            let trips = [([3.5, 0.5], Some([0.5, 3.5])), (start, Some([3.5, 0.5]))];
            run.add(leaving(0.25).radius(radius), trips);
            assert!(run.finish(90.0) < 90.0, "radius {radius}, from {start:?}");
        }
    }
}

#[test]
fn a_boat_that_turns_slowly_does_not_circle_its_goal() {
    assert_clears("boat", 30.0, |pose| {
        let mut run = Run::new(pose, 0.1, &[]);
        let boats = Crowd::default().radius(1.2).speed(3.0).turn_rate(20.0);
        let boats = run.simulation.add_crowd(boats).unwrap();
        let boat = Agent::at([0.0, 0.0]).facing(60.0 * pose.0 as f32).goal([6.0, 3.0]);
        run.simulation.spawn(boats, boat).unwrap();
        run.travellers = 1;
        run
    });
}

#[test]
fn a_lone_boid_follows_its_path_through_a_winding_corridor() {
    let walls = [
        [6.0, 0.0, 12.0, 2.55],
        [9.45, 2.55, 12.0, 6.55],
        [6.0, 3.45, 8.55, 10.0],
        [8.55, 7.45, 12.0, 10.0],
    ];
    for y in [1.0, 3.0, 5.0] {
        assert_clears("boid", 40.0, |pose| {
            let boxes = [&[[0.0, 0.0, 18.0, 10.0]], &walls[..]].concat();
            let mut run = Run::new(pose, 1.0 / 30.0, &boxes);
            run.add(leaving(0.5).model(Boids::default()), [([2.0, y], Some([17.0, 7.0]))]);
            run
        });
    }
}

fn car() -> Crowd {
    Crowd::default()
        .radius(0.9)
        .speed(3.0)
        .turning_radius(3.0)
        .acceleration(2.0)
        .arrival_radius(0.5)
}

#[test]
fn a_bystander_gets_out_from_between_a_vehicle_and_the_end_of_a_wall() {
    for x in [3.0, 6.5, 10.0] {
        assert_clears("bystander in a lane", 40.0, |pose| {
            let lane = [[-8.0, -4.0, 20.0, 4.0], [0.0, -5.0, 12.0, -1.1], [0.0, 1.1, 12.0, 5.0]];
            let mut run = Run::new(pose, 1.0 / 30.0, &lane);
            run.add(car(), [([-6.0, 0.0], Some([18.0, 0.0]))]);
            run.add(Crowd::default(), [([x, 0.12 * pose.0 as f32 - 0.3], None)]);
            run
        });
    }
}

#[test]
fn a_vehicle_gets_into_a_bay_from_any_start_beside_it() {
    let garage = [[0.0, 0.0, 12.0, 10.0], [-1.0, 6.0, 5.0, 11.0], [7.4, 6.0, 13.0, 11.0]];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..400 {
        let mut run = Run::new(Pose(0), 0.1, &garage);
        let (start, facing) =
            ([4.5 + 3.0 * random.f32(), 4.4 + 0.6 * random.f32()], 360.0 * random.f32());
        let cars = run.simulation.add_crowd(car()).unwrap();
        run.simulation.spawn(cars, Agent::at(start).facing(facing).goal([6.2, 8.5])).unwrap();
        run.travellers = 1;
        assert!(run.finish(60.0) < 60.0, "from {start:?}, facing {facing}");
    }
}

#[test]
fn nobody_circles_a_holder_after_being_carried_back_from_another() {
    assert_clears("posts before a door", 90.0, |pose| {
        let mut run = Run::new(pose, 0.1, &gap(1.6, 1.0));
        let posts = [[-0.3, 0.0], [-2.0, -1.0], [-1.5, 1.0]].map(|post| (post, None));
        run.add(Crowd::default().hold(true), posts);
        run.add(leaving(0.3), block([-9.0, -2.1], [7, 7], 0.7, Some([3.0, 0.0])));
        run
    });
}

#[test]
fn the_last_in_a_heap_does_not_wait_for_ever_on_one_who_has_arrived() {
    for pose in (0..150).map(Pose) {
        let mut run = Run::new(pose, 1.0 / 30.0, &[[0.0, 0.0, 14.0, 10.0], [6.0, 3.0, 7.0, 7.0]]);
        let crowd = Crowd::default().model(SocialForce::default());
        run.add(crowd, block([0.6, 1.0], [5, 10], 0.9, Some([7.4, 5.0])));
        assert!(run.finish(120.0) < 120.0, "in pose {}", pose.0);
    }
}

#[test]
fn holding_agents_are_walked_round() {
    let line = || block([0.0, -5.0], [1, 11], 1.0, None);
    let arms = || [-5.0, 5.0].into_iter().flat_map(|y| block([-4.0, y], [4, 1], 1.0, None));
    let cases: [(&str, &[[f32; 4]], bool, f32); 3] = [
        ("line", &[], false, 30.0),
        ("cup", &[], true, 45.0),
        ("line from a wall", &[[-12.0, -5.6, 12.0, 12.0]], false, 45.0),
    ];
    for (name, boxes, has_arms, seconds) in cases {
        assert_clears(name, seconds, |pose| {
            let mut run = Run::new(pose, 1.0 / 30.0, boxes);
            run.add(large().hold(true), line().chain(arms().filter(|_| has_arms)));
            run.add(large(), [([-8.0, 0.0], Some([8.0, 0.0]))]);
            run
        });
    }
}

#[test]
fn a_holding_line_that_seals_a_corridor_is_reported() {
    for pose in Pose::all() {
        let mut run = Run::new(pose, 1.0 / 30.0, &[[-12.0, -1.5, 12.0, 1.5]]);
        let holders = run.add(large().hold(true), block([0.0, -1.0], [1, 3], 1.0, None));
        let before = run.positions();
        let mover = run.add(large(), [([-8.0, 0.0], Some([8.0, 0.0]))])[0];
        // It is within a body of the line after 4 s, and ORCA then slows it to a stall.
        run.until(13.0);
        assert_eq!(run.simulation.agent(mover).unwrap().status, Status::Blocked);
        assert_eq!(run.positions()[..holders.len()], before);
    }
}

#[test]
fn a_crowd_settles_round_a_shared_goal() {
    for (crowd, dt, spacing, within, boxes) in [
        (Crowd::default(), 0.1, 0.7, 5.0, &[[-40.0, -20.0, 20.0, 20.0]][..]),
        (large(), 1.0 / 30.0, 1.5, 8.0, &[]),
    ] {
        let outcomes = Pose::all().map(|pose| {
            let mut run = Run::new(pose, dt, boxes);
            run.add(
                crowd.clone(),
                block([-30.0 - 4.5 * spacing, -4.5 * spacing], [10, 10], spacing, Some([0.0, 0.0])),
            );
            let taken = run.finish(60.0);
            run.until(60.0);
            let furthest = run
                .positions()
                .into_iter()
                .map(|position| distance(position, pose.of([0.0, 0.0])))
                .fold(0.0, f64::max);
            (taken, run.unrest(10.0), furthest, run.arrivals, run.overlap)
        });
        let outcomes: Vec<_> = outcomes.collect();
        println!("shared goal: {outcomes:.2?}");
        assert!(outcomes.iter().all(|&(_, unrest, furthest, arrivals, overlap)| unrest <= 0.01
            && furthest <= within
            && arrivals == 100
            && overlap < 0.1));
    }
}

#[test]
fn nobody_arrives_by_queueing_at_a_door() {
    let mut run =
        Run::new(Pose(0), 0.1, &[&[[-12.0, -12.0, 30.0, 12.0]], &gap(0.7, 0.3)[1..]].concat());
    let agents = run.add(Crowd::default(), block([-8.0, -3.0], [10, 10], 0.7, Some([20.0, 0.0])));
    while run.arrivals < 100 {
        run.step();
        let states = agents.iter().map(|&agent| run.simulation.agent(agent).unwrap());
        assert!(
            run.seconds() < 250.0
                && states
                    .filter(|state| state.status == Status::Arrived)
                    .all(|state| state.position[0] > 12.0)
        );
    }
}

#[test]
fn agents_on_one_spot_part_and_come_to_rest() {
    for (count, seconds, goal) in [(2, 2.0, None), (50, 15.0, None), (50, 15.0, Some([0.0, 0.0]))] {
        for (pose, dt) in Pose::all().zip([0.1, 1.0 / 30.0].repeat(3)) {
            let mut run = Run::new(pose, dt, &[]);
            run.add(large(), vec![([0.0, 0.0], goal); count]);
            while run.seconds() < seconds {
                assert!(run.unrest(0.5 * dt) < 1.501 * f64::from(dt) + 1e-4);
            }
            run.overlap = 0.0;
            run.until(seconds + 5.0);
            let unrest = run.unrest(5.0);
            assert!(
                run.overlap < 0.05 && unrest < 0.01,
                "{count} to {goal:?} at {dt}: {}, {unrest}",
                run.overlap
            );
        }
    }
}

#[test]
fn three_against_three_clear_hairpins_that_are_hardly_wider_than_they_are() {
    let ledge = "POLYGON ((0 -2, -4 -2, -4 2, 0 2, 0 0.479, 8.195 0.479, 1.759 4.218, 1.866 5.092, 8.695 7.084, 1.778 10.692, \
        1.883 11.582, 9.857 13.582, 11.973 13.596, 11.973 15.117, 15.973 15.117, 15.973 11.117, 11.973 11.117, 11.973 12.638, \
        10.032 12.638, 3.339 10.959, 10.195 7.382, 10.107 6.498, 3.207 4.485, 10.214 0.414, 9.973 -0.479, 0 -0.479, 0 -2))";
    for model in ["orca", "social_force", "pedestrian"] {
        let mut run = Run::on(Pose(0), 0.1, Some(Map::from_wkt(ledge).unwrap()));
        let kind = leaving(0.5).radius(0.466).model(model.parse::<Model>().unwrap());
        for ([x, y], goal) in [([-3.0, -1.0], [14.5, 13.1]), ([14.0, 12.1], [-2.5, 0.0])] {
            run.add(
                kind.clone(),
                [[x, y], [x + 1.0, y], [x, y + 1.0]].map(|start| (start, Some(goal))),
            );
        }
        let seconds = run.finish(300.0);
        assert!(seconds < 300.0, "{model}");
    }
}
