//! What the host did while it recorded `v1-calls.recording`, starting from `v1-calls.save`.

use throng::*;

use super::host::Host;

/// After this many steps the host added a crowd, so that the recording holds a second save.
pub const STEPS_OF_CALLS: usize = 30;

/// Makes the calls that come before the step with this index: every kind that a recording notes.
pub fn make(host: &mut Host, step: usize) -> Result<()> {
    let Host { simulation, coins, friend } = host;
    let [walkers, panicky] = [1, 2].map(CrowdId::from_bits);
    let [a, b, c, d, e, f, hunter, _runner, player, body, thinker, listener] =
        std::array::from_fn(|index| AgentId::from_bits(1 << 32 | index as u64));
    let [door, pen] = [0, 1].map(ObstacleId::from_bits);
    let (remote, group) = (simulation.remote(), GroupId::from_bits(0));
    let note = |level: f32| Message::new("note").with("level", level);
    match step {
        1 => {
            let agent = Agent::at([3.0, 17.0]).goal([9.0, 17.0]).radius(0.4).speed(0.9);
            simulation.spawn(panicky, agent.facing(90.0).delay(0.5))?;
            simulation.spawn_batch(walkers, [Agent::at([5.0, 18.0]), Agent::at([6.0, 18.0])])?;
        }
        2 => {
            let few = || Scatter::count(2).area([20.0, 12.0], [28.0, 18.0]);
            let pair = few().speeds(1.0, 1.0).delays(0.2, 0.6).facing(45.0);
            simulation.scatter(panicky, pair.goal([25.0, 3.0]).groups(2, Formation::wedge()))?;
            simulation.scatter(panicky, few().random_goals())?;
            simulation.scatter(panicky, few())?;
        }
        3 => {
            simulation.move_to(a, [26.0, 2.0])?;
            simulation
                .move_to_batch([(b, Place::xyz([26.0, 6.0, 0.0])), (c, [12.0, 8.0].into())])?;
            simulation.move_at(d, [0.5, 0.25])?;
        }
        4 => {
            simulation.stop(c)?;
            simulation.teleport(e, [12.0, 15.0])?;
            simulation.drive(body, [2.5, 14.0])?;
        }
        5 => {
            simulation.write_positions([(a, [3.0, 1.0])])?;
            simulation.write_velocities([(b, [0.0, 1.0])])?;
            simulation.set_target(hunter, Some(e))?;
        }
        6 => {
            let routing = Routing::from(Search::WeightedAStar(2.0)).avoid("mud").partial(true);
            simulation.set_routing(a, routing.cost("ground", 2.0).influence("danger", 3.0))?;
            simulation.set_panic(panicky, 0.8)?;
        }
        7 => {
            simulation.set_value(thinker, "level", 2.5)?;
            simulation.set_value(thinker, "place", [1.0, 2.0])?;
            simulation.set_value(thinker, "word", "set")?;
            simulation.set_value(thinker, "who", b)?;
            simulation.set_scene_value("truth", true)?;
            simulation.set_scene_value("number", 4.5)?;
            simulation.set_scene_value("point", [3.0, 4.0])?;
            simulation.set_scene_value("text", "wörd")?;
            simulation.set_scene_value("agent", c)?;
            simulation.set_component(b, *coins, 12)?;
            simulation.set_component(b, *friend, Some(d))?;
        }
        8 => _ = simulation.form_group(&[b, c, f], Formation::line().spacing(1.5))?,
        9 => {
            simulation.order_unit(UnitId::from_bits(0), "hold", Some([7.0, 8.0]))?;
            simulation.disband(group)?;
        }
        10 => {
            simulation.order_unit(UnitId::from_bits(0), "wait", None)?;
            let outline =
                Outline::polygon([[16.0, 9.0], [18.0, 9.0], [17.0, 11.0]]).heights(0.0, 2.0);
            simulation
                .add_obstacle(Obstacle::new(outline).name("gate").open(true).toggle_at([0.5]))?;
            simulation.remove_obstacle(pen)?;
            simulation.set_open(door, true)?;
        }
        11 => {
            let full = note(1.0).with("place", [5.0, 6.0]).with("word", "late").with("who", a);
            simulation.publish(&full.by(b).to(thinker).after(0.4))?;
            simulation.publish(&note(2.0).near([28.0, 9.0], 1.0))?;
        }
        13 => simulation.publish_now(&note(3.0).teams([2]))?,
        14 => {
            simulation.stamp("danger", [22.0, 9.0], 30.0)?;
            simulation.make_sound([26.0, 9.0], 70.0, Some(a))?;
            simulation.make_sound([26.0, 10.0], 70.0, None)?;
            simulation
                .control(player, Controls::default().heading([0.0, 0.5]).run(true).jump(true))?;
        }
        15 => {
            simulation.set_formation(GroupId::from_bits(1), Formation::square())?;
            let detail = Detail::default().within(8.0).observer([27.0, 9.0]).observing_agent(a);
            simulation.set_detail(Some(detail.think_every(2).neighbour_gap(0.4)))?;
        }
        17 => {
            remote
                .spawn(walkers, Agent::at([8.0, 18.0]).goal([8.0, 12.0]).radius(0.3).delay(0.2))?;
            remote.move_to(e, [14.0, 18.0])?;
            remote.stop(d)?;
            remote.drive(body, [3.0, 14.5])?;
            remote.set_open(door, false)?;
        }
        18 => {
            remote.publish(&note(4.0))?;
            remote.move_at(d, [-0.5, 0.0])?;
            remote.set_value(listener, "word", "remote")?;
        }
        20 => simulation.despawn_batch(&[AgentId::from_bits(13), AgentId::from_bits(14)])?,
        21 => {
            remote.despawn(e)?;
            // Both are refused, and must be refused again in a replay.
            remote.stop(AgentId::from_bits(13))?;
            assert!(simulation.teleport(a, [-50.0, 0.0]).is_err());
        }
        25 => {
            simulation.release_control(player)?;
            simulation.set_target(hunter, None)?;
            simulation.set_detail(None)?;
        }
        _ => {}
    }
    Ok(())
}
