//! What an old save holds of motion and perception shows in what happens next. The expectations are loose enough for
//! any sound way of moving and sensing. Agents go by their indices, which `NAME.txt` lists.

use std::ops::RangeInclusive;

use throng::*;

use super::{MAPS, SCENES, STAND_INS, open};

/// A loaded save, and the events since then with the tick after each one's step.
struct Run {
    simulation: Simulation,
    at_start: Vec<AgentId>,
    events: Vec<(u64, Event)>,
}

fn runs(name: &str) -> impl Iterator<Item = Run> {
    open(name).map(|host| {
        let mut at_start = Vec::new();
        host.simulation.read_ids(&mut at_start);
        Run { simulation: host.simulation, at_start, events: Vec::new() }
    })
}

/// The ticks of the events of one kind that were about the agent with that index at the start.
macro_rules! ticks {
    ($run:expr, $kind:ident, $index:expr) => {{
        let id = $run.id($index);
        $run.ticks(|event| matches!(event, Event::$kind { agent, .. } if *agent == id))
    }};
}

impl Run {
    fn id(&self, index: usize) -> AgentId {
        *self.at_start.iter().find(|id| id.index() == index).unwrap()
    }

    fn agent(&self, index: usize) -> AgentState {
        self.simulation.agent(self.id(index)).unwrap()
    }

    fn number(&self, index: usize, key: &str) -> f32 {
        self.simulation.number(self.id(index), key).unwrap()
    }

    fn memory(&self, index: usize) -> Vec<Recollection> {
        let mut memory = Vec::new();
        self.simulation.read_memory(self.id(index), &mut memory).unwrap();
        memory
    }

    fn step(&mut self, count: usize) {
        for _ in 0..count {
            let tick = self.simulation.step().unwrap().tick;
            self.events.extend(self.simulation.events().iter().map(|event| (tick, event.clone())));
        }
    }

    #[track_caller]
    fn step_until(&mut self, limit: usize, mut is_done: impl FnMut(&Self) -> bool) {
        for _ in 0..limit {
            self.step(1);
            if is_done(self) {
                return;
            }
        }
        panic!("it has not happened within {limit} steps");
    }

    fn ticks(&self, is_wanted: impl Fn(&Event) -> bool) -> Vec<u64> {
        self.events.iter().filter(|event| is_wanted(&event.1)).map(|event| event.0).collect()
    }

    /// Steps until each of these travellers has arrived once, near the goal that it has now.
    #[track_caller]
    fn expect_arrivals(&mut self, indices: &[usize], limit: usize) {
        let goals: Vec<_> = indices.iter().map(|&index| self.agent(index).goal.unwrap()).collect();
        for _ in 0..limit.div_ceil(10) {
            if indices.iter().any(|&index| ticks!(self, Arrived, index).is_empty()) {
                self.step(10);
            }
        }
        for (&index, goal) in indices.iter().zip(goals) {
            let id = self.id(index);
            let is_there = |event: &Event| matches!(event, Event::Arrived { agent, position, .. } if *agent == id && distance(*position, goal) < 2.0);
            assert_eq!(
                self.ticks(is_there).len(),
                1,
                "agent {index}: {:?}",
                self.simulation.agent(id)
            );
        }
    }

    /// Has them drop their paths, so that only their orders lead them.
    fn search_anew(&mut self, indices: &[usize]) {
        for &index in indices {
            self.simulation.set_routing(self.id(index), Search::WeightedAStar(1.1)).unwrap();
        }
    }

    fn travellers(&self) -> Vec<usize> {
        let indices = self.at_start.iter().map(|id| id.index());
        indices
            .filter(|&index| ![Status::Idle, Status::Arrived].contains(&self.agent(index).status))
            .collect()
    }
}

fn distance(a: [f32; 2], b: [f32; 2]) -> f32 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

#[track_caller]
fn assert_near(actual: [f32; 2], expected: [f32; 2], within: f32) {
    assert!(
        distance(actual, expected) <= within,
        "{actual:?} is not within {within} of {expected:?}"
    );
}

#[track_caller]
fn assert_in(actual: f32, range: RangeInclusive<f32>) {
    assert!(range.contains(&actual), "{actual} is not in {range:?}");
}

#[test]
fn travellers_arrive_on_every_kind_of_map() {
    for mut run in MAPS.into_iter().flat_map(runs) {
        let travellers = run.travellers();
        assert!(!travellers.is_empty());
        // The budgets for paths are tiny.
        run.expect_arrivals(&travellers, 3000);
    }
}

#[test]
fn scenes_keep_moving_and_keep_out_of_walls() {
    for mut run in SCENES.into_iter().chain(["v1-models"]).flat_map(runs) {
        let state = |run: &Run, id| run.simulation.agent(id).ok();
        let before: Vec<_> = run.at_start.iter().map(|&id| state(&run, id).unwrap()).collect();
        run.step(15);
        let (mut under_way, mut moved) = (0, 0);
        for (&id, before) in run.at_start.iter().zip(before) {
            let Some(now) = state(&run, id) else { continue };
            let place = Place::xyz([now.position[0], now.position[1], now.height]);
            let is_walkable = run.simulation.map().is_none_or(|map| map.is_walkable(place));
            assert!(is_walkable || now.link.is_some(), "{now:?}");
            if distance(before.velocity, [0.0; 2]) > 0.3 {
                under_way += 1;
                moved += usize::from(distance(before.position, now.position) > 0.1);
            }
        }
        assert!(under_way > 0 && 4 * moved >= 3 * under_way, "{moved} of {under_way}");
        let is_fault = |event: &Event| {
            matches!(event, Event::ScriptFailed { .. } | Event::PolicyFailed { .. })
        };
        assert_eq!(run.ticks(is_fault), [0; 0]);
    }
}

#[test]
fn stale_ids_stay_stale() {
    for mut run in runs("v1-trees") {
        // Slot 6 has had two agents before its present one, and the agent of slot 8 has just gone.
        let stale = [6, 1 << 32 | 6, 8].map(AgentId::from_bits);
        let crowd = run.agent(0).crowd;
        for _ in 0..2 {
            for id in stale {
                assert_eq!(run.simulation.agent(id).unwrap_err().kind(), ErrorKind::StaleId);
            }
            run.simulation.scatter(crowd, Scatter::count(5)).unwrap();
        }
    }
}

#[test]
fn a_new_delayed_message_comes_after_the_old_ones_of_its_tick() {
    for mut run in runs("v1-messages") {
        let note = Message::new("note").with("level", 99.0).to(run.id(1));
        run.simulation.publish(&note.after(1.0)).unwrap();
        run.step(10);
        let levels = [(); 3].map(|()| {
            run.step(1);
            run.number(1, "level")
        });
        assert_eq!(levels, [10.0, 11.0, 99.0]);
    }
}

#[test]
fn an_error_that_was_yet_to_be_reported_keeps_its_file_and_text() {
    for mut run in runs("v1-scripts") {
        run.step(1);
        let is_it = |event: &Event| {
            let Event::ScriptFailed { error, .. } = event else { return false };
            error.file() == Some("rules.lua".as_ref()) && error.to_string().contains("in a halt")
        };
        assert_eq!(run.ticks(is_it), [15]);
    }
}

#[test]
fn flyers_reach_the_heights_of_their_goals() {
    for mut run in runs("v1-air") {
        let travellers = run.travellers();
        run.search_anew(&travellers);
        run.expect_arrivals(&travellers, 3000);
        travellers.into_iter().for_each(|index| assert_in(run.agent(index).height, 5.5..=6.5));
    }
}

#[test]
fn a_drawn_graph_keeps_its_costs_one_way_edges_and_attack_range() {
    for run in runs("v1-waypoints") {
        let hop = |own, other, tactic| {
            run.simulation.map().unwrap().next_hop(own, other, tactic).unwrap()
        };
        assert_eq!(hop([12.0, 13.5], [13.0, 2.0], Tactic::Approach), Some([10.0, 6.0]));
        assert_eq!(hop([13.0, 2.0], [12.0, 13.5], Tactic::Approach), Some([14.0, 8.0]));
        // From 9.5 m away an attack does not carry, as it would by default.
        assert_eq!(hop([4.0, 4.0], [4.0, 13.5], Tactic::Retreat), Some([4.0, 4.0]));
        assert_eq!(hop([4.0, 4.0], [4.0, 13.5], Tactic::Attack), Some([4.0, 13.5]));
    }
    for run in runs("v1-road") {
        let hop = run.simulation.map().unwrap().next_hop([5.0, 2.0], [60.0, 2.0], Tactic::Approach);
        assert_eq!(hop.unwrap(), Some([6.0, 2.0]));
    }
    for run in runs("v1-corners") {
        let hop =
            run.simulation.map().unwrap().next_hop([2.0, 2.0], [22.0, 14.0], Tactic::Approach);
        assert_near(hop.unwrap().unwrap(), [8.5, 12.0], 1.5);
    }
}

#[test]
fn a_jam_clears() {
    for mut run in runs("v1-jam") {
        // The two sides of the passage, and the vehicle. The rest are behind agents that hold their ground.
        run.expect_arrivals(&Vec::from_iter((0..24).chain([46])), 3000);
    }
}

#[test]
fn a_pile_is_spread() {
    for mut run in runs("v1-pile") {
        run.step(1);
        assert_eq!(run.ticks(|event| matches!(event, Event::Displaced { .. })).len(), 260);
    }
}

#[test]
fn edits_are_heeded_and_doors_keep_their_times() {
    for mut run in runs("v1-edits") {
        run.step(1);
        assert_eq!(ticks!(run, Displaced, 1), [16], "an obstacle had just come down on it");
        // The way of agent 0 had just been cut, so that it must wait for the gate.
        run.step_until(300, |run| run.agent(0).position[0] > 15.5);
        assert_in(run.agent(0).position[1], 2.0..=4.0);
        run.step_until(600, |run| run.simulation.tick() == 610);
        assert_eq!(run.ticks(|event| matches!(event, Event::Toggled { .. })), [41, 601]);
        assert_eq!([0, 2].map(|index| ticks!(run, Arrived, index).len()), [1, 1]);
        assert_eq!(
            [run.agent(3).status, run.agent(5).status],
            [Status::Unreachable, Status::Partial]
        );
        assert_eq!(ticks!(run, Arrived, 4), [0; 0], "it had arrived before");
        assert_eq!(ticks!(run, Partial, 6).len(), 1);
        // What was under the obstacles is the replaced map.
        let gate = run.simulation.obstacle_named("gate").unwrap();
        run.simulation.remove_obstacle(gate).unwrap();
        let map = run.simulation.map().unwrap();
        assert!(map.is_walkable([15.5, 3.0]) && !map.is_walkable([25.5, 7.5]));
    }
}

#[test]
fn sources_delays_exits_and_gauges_keep_their_times() {
    for mut run in runs("v1-zones") {
        for (index, tick) in [(1, 31), (2, 46)] {
            run.step_until(50, |run| run.agent(index).status != Status::Idle);
            assert_eq!(run.simulation.tick(), tick);
        }
        run.step_until(600, |run| {
            run.simulation.agent_count() == 2 && run.simulation.report().agents_to_come == 0
        });
        let entries = |number| {
            run.ticks(|event| matches!(event, Event::Entered { source, .. } if source.to_bits() == number))
        };
        assert_eq!([entries(0), entries(1)], [vec![25, 30, 35, 40, 45], vec![50, 60, 70]]);
        let exits = |number| {
            run.ticks(
                |event| matches!(event, Event::Exited { exit, .. } if exit.to_bits() == number),
            )
            .len()
        };
        assert_eq!([exits(0), exits(1)], [11, 5]);
        assert_eq!(ticks!(run, Arrived, 3).len(), 1);
        assert_near(run.agent(2).position, [9.0, 1.0], 1.0);
        assert_near(run.agent(5).position, [18.0, 1.0], 1.0);
        let steps: Vec<_> = run.simulation.readings().map(|reading| reading.steps).collect();
        assert_eq!(steps, [35, 20, run.simulation.tick()]);
        let peaks: Vec<_> = run.simulation.readings().map(|reading| reading.peak_density).collect();
        assert!(peaks[1] > 0.0 && peaks[2] > 1.2e-7, "{peaks:?}");
    }
}

#[test]
fn agents_keep_their_routings_and_paces() {
    for mut run in runs("v1-routing") {
        run.step(10);
        assert_near(run.agent(4).velocity, [0.7, 0.0], 0.1);
        // There and back, so that the paths in the save do not decide.
        for x in [25.0, 4.0] {
            let mut wades = [false; 4];
            for index in (0..4).filter(|_| x == 4.0) {
                run.simulation.move_to(run.id(index), [x, run.agent(index).position[1]]).unwrap();
            }
            run.step_until(600, |run| {
                for (index, wades) in wades.iter_mut().enumerate() {
                    *wades |= distance(
                        run.agent(index).position,
                        [14.0, run.agent(index).position[1].min(12.0)],
                    ) < 1.0;
                }
                (0..4).all(|index| run.agent(index).status == Status::Arrived)
            });
            assert_eq!(wades, [true, false, false, true]);
        }
        assert_eq!(run.number(4, "there"), 1.0);
        let by_name = Routing::default().avoid("mud").cost("wet", 2.0).cost("ground", 2.0);
        run.simulation.set_routing(run.id(0), by_name).unwrap();
    }
}

#[test]
fn groups_march_on_in_their_formations() {
    for mut run in runs("v1-groups") {
        run.step(200);
        // With 2 m between members: the depth and width of a line, a column, a wedge and a box.
        for (group, expected) in (1..).zip([[0.0, 8.0], [8.0, 0.0], [2.8, 5.7], [2.0, 4.0]]) {
            let mut members = Vec::new();
            run.simulation.read_group(GroupId::from_bits(group), &mut members).unwrap();
            let extent = |axis: usize| {
                let along = || members.iter().map(|id| run.agent(id.index()).position[axis]);
                along().fold(f32::MIN, f32::max) - along().fold(f32::MAX, f32::min)
            };
            assert_near([extent(0), extent(1)], expected, 1.3);
        }
        run.step(200);
        assert_near(run.agent(21).position, [25.0, 74.0], 2.5);
        // The follower was on its way to its leader, which is no goal to arrive at.
        assert!(ticks!(run, Arrived, 21).iter().all(|tick| *tick >= ticks!(run, Arrived, 20)[0]));
    }
}

#[test]
fn objects_serve_their_users_and_then_their_queues() {
    for mut run in runs("v1-objects") {
        run.step_until(400, |run| !ticks!(run, Used, 0).is_empty());
        let till = [1, 2, 3, 0].map(|index| ticks!(run, Used, index)[0]);
        assert_eq!(till[0], 78, "that use had begun");
        assert!(till.windows(2).all(|pair| pair[1] >= pair[0] + 30), "{till:?}");
        assert_eq!(ticks!(run, Used, 4).len(), 1);
        assert_eq!(run.simulation.object(ObjectId::from_bits(1)).unwrap().uses, 5);
    }
}

#[test]
fn a_claim_to_cover_holds() {
    for mut run in runs("v1-objects") {
        let holder = run.agent(5);
        let rival = run.simulation.spawn(holder.crowd, Agent::at([20.5, 6.6])).unwrap();
        run.step(100);
        assert_eq!(run.number(5, "hidden"), 1.0);
        assert_near(run.agent(5).position, holder.goal.unwrap(), 0.5);
        assert!(
            distance(run.simulation.agent(rival).unwrap().goal.unwrap(), holder.goal.unwrap())
                > 0.5
        );
    }
}

#[test]
fn steering_goes_on() {
    for mut run in runs("v1-steering") {
        let detail =
            Detail::default().within(350.0).observer([1.0, 2.0]).observing_agent(run.id(0));
        assert_eq!(run.simulation.detail(), Some(&detail.think_every(3).neighbour_gap(0.4)));
        // Its line crosses itself here, and it must not take the first leg again.
        run.simulation.write_positions([(run.id(2), [22.2, 0.0])]).unwrap();
        run.step(1);
        assert_near(run.agent(4).position, [63.0, 4.0], 0.01);
        run.step(20);
        assert_near(run.agent(2).position, [22.0, -3.0], 1.0);
        assert_near(run.agent(3).velocity, [0.5, -0.25], 0.05);
        assert_in(run.agent(5).velocity[1], 2.0..=3.0);
        assert_in(distance(run.agent(8).velocity, [0.0; 2]), 1.0..=1.5);
        run.expect_arrivals(&[11], 300);
        assert_near(run.agent(1).position, run.agent(0).position, 1.0);
        assert_near(run.agent(2).position, [22.0, -8.0], 1.0);
        assert_eq!([6, 7, 8, 9].map(|index| run.number(index, "done")), [1.0, 1.0, 0.0, 1.0]);
    }
}

#[test]
fn characters_keep_their_controls_and_land() {
    for mut run in runs("v1-characters") {
        let mut peak = 0.0_f32;
        run.step_until(40, |run| {
            peak = peak.max(run.simulation.character(run.id(6)).unwrap().position[2]);
            run.simulation.tick() == 57
        });
        assert_in(peak, 1.4..=1.6);
        // A jump takes 1.22 s, or 24.5 steps, and these began after 12, 0 and 17.
        for (index, tick) in [(3, 37), (4, 25), (6, 42)] {
            let landings = ticks!(run, Landed, index);
            assert!(landings.len() == 1 && landings[0].abs_diff(tick) <= 1, "{landings:?}");
        }
        for (index, speed) in [0.0, 0.7, 3.5, 1.4, 1.4, 0.0, 0.0].into_iter().enumerate() {
            assert_near(run.agent(index).velocity, [speed, 0.0], 0.05);
        }
        assert_eq!(ticks!(run, Bumped, 5), [0; 0], "it was at the wall already");
        run.simulation.release_control(run.id(0)).unwrap();
        run.expect_arrivals(&[0, 7], 200);
    }
}

#[test]
fn links_are_crossed_to_their_ends() {
    for mut run in runs("v1-level") {
        // The gauge and the exit are upstairs, and take no notice of those below.
        let under_exit = Agent::at(Place::xyz([1.0, 7.0, 0.0]));
        let under_exit = run.simulation.spawn(run.agent(4).crowd, under_exit).unwrap();
        let peak = |run: &Run| run.simulation.readings().next().unwrap().peak_density;
        let earlier_peak = peak(&run);
        run.step(2);
        assert_eq!(peak(&run), earlier_peak);
        run.simulation.despawn(under_exit).unwrap();

        run.step_until(25, |run| run.agent(0).link.is_none());
        run.search_anew(&[0, 1]);
        assert_eq!([ticks!(run, LinkEntered, 0).len(), ticks!(run, LinkLeft, 0).len()], [0, 1]);
        assert_near(run.agent(0).position, [7.0, 1.0], 0.5);
        assert!(ticks!(run, Landed, 3).len() == 1 && run.agent(3).position[0] > 14.0);

        let crowd = run.agent(0).crowd;
        let [below, above, beyond] =
            [[3.0, 2.0, 0.0], [9.0, 6.0, 4.0], [17.0, 2.0, 4.0]].map(Place::xyz);
        // The ladder is too narrow for the first, and the leap leads one way.
        let stranded =
            [Agent::at(below).radius(0.45), Agent::at(beyond)].map(|agent| agent.goal(above));
        let stranded = run.simulation.spawn_batch(crowd, stranded).unwrap();
        run.simulation.set_routing(stranded[0], Routing::default().cost("steep", 2.0)).unwrap();
        run.step(400);
        for id in stranded {
            assert_eq!(run.simulation.agent(id).unwrap().status, Status::Unreachable);
        }
        // Each goal, the exit and the source are upstairs, over ground that is nearer.
        for (index, goal) in [[10.0, 2.0], [1.0, 2.0], [10.0, 4.0]].into_iter().enumerate() {
            assert_near(run.agent(index).position, goal, 1.0);
            assert_in(run.agent(index).height, 3.9..=4.1);
        }
        assert_eq!(ticks!(run, Exited, 4).len(), 1);
        let newcomers = run.simulation.agents_of(CrowdId::from_bits(4)).unwrap();
        let heights: Vec<_> =
            newcomers.map(|id| run.simulation.agent(id).unwrap().height.round()).collect();
        assert_eq!(heights, [4.0; 3]);
    }
}

#[test]
fn memories_last_their_time_and_sounds_and_stamps_take_effect() {
    for mut run in runs("v1-senses") {
        let danger = |run: &Run, point| run.simulation.influence("danger", point).unwrap();
        assert_eq!(danger(&run, [9.5, 2.5]), 0.0);
        run.step(1);
        assert_in(danger(&run, [9.5, 2.5]), 7.0..=8.0);
        let heard = run.memory(3).into_iter().map(|known| (known.who, known.team, known.position));
        assert_eq!(
            Vec::from_iter(heard),
            [(Some(run.id(5)), Some(2), [19.0, 5.0]), (None, None, [22.0, 3.0])]
        );
        // Agent 1 is too far to come into sight, but near enough to stay there.
        assert_eq!(run.agent(0).sees, Some(run.id(1)));
        // Agent 2 was lost from sight after 4 steps, and is kept in mind for 30.
        run.step_until(30, |run| run.memory(0).len() == 1);
        assert_in(run.simulation.tick() as f32, 34.0..=36.0);
        assert_in(danger(&run, [9.5, 2.5]), 3.6..=4.2);
        assert_eq!(run.memory(4)[0].sense, Sense::Smell);
        assert_eq!(run.memory(6)[0].position, [1.0, 10.0], "it had yet to listen to this sound");
    }
}

#[test]
fn policies_and_learners_go_on() {
    for mut run in runs("v1-learning") {
        let (learners, score) = (run.agent(0).crowd, run.number(0, "score"));
        let learnt = run.simulation.learnt_tree(learners).unwrap();
        run.step_until(20, |run| run.number(6, "x") != 0.0);
        assert_eq!(run.simulation.tick(), 1026, "the chosen branch sleeps from 1000 on");
        assert_eq!(["x", "y", "choice"].map(|key| run.number(6, key)), [3.0, 10.0, 1.0]);
        run.expect_arrivals(&[4], 100);
        run.step(10);
        assert_eq!(run.number(5, "there"), 1.0);
        assert!(run.number(0, "score") > score);
        assert_eq!(run.simulation.learnt_tree(learners).unwrap(), learnt);
    }
}

/// The save is from within a `TryCatch`, with a `LoopInt` to come. The counts are those that the release reached.
#[test]
fn nodes_that_ran_as_stand_ins_stay_sequences() {
    for mut host in open(STAND_INS) {
        let (simulation, mut ids) = (&mut host.simulation, Vec::new());
        (3..40).for_each(|_| _ = simulation.step().unwrap());
        simulation.read_ids(&mut ids);
        let counts = ["laps", "caught", "turns"].map(|key| simulation.number(ids[0], key).unwrap());
        assert_eq!(counts, [4.0, 3.0, 3.0]);
    }
}
