//! Gaits, link progress, animators and their interpolation, against sums that are worked out here.

use std::fs;
use std::time::Duration;

use throng::*;

const EXAMPLE: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/examples/animation/couriers.toml");

fn document(nodes: &str) -> String {
    format!("<root BTCPP_format='4'>\n<BehaviorTree ID='Main'>\n{nodes}\n</BehaviorTree></root>")
}

fn animator(nodes: &str) -> Result<Animator> {
    Animator::from_xml(&document(nodes))
}

fn tree(code: &str) -> Behaviour {
    Behaviour::from_xml(&document(&format!("<RunOnce><Script code=\"{code}\"/></RunOnce>")))
        .unwrap()
}

fn settings() -> Settings {
    Settings::default().dt(0.1).threads(1)
}

fn run(simulation: &mut Simulation, steps: usize) {
    (0..steps).for_each(|_| _ = simulation.step().unwrap());
}

fn read<T>(fill: impl FnOnce(&mut Vec<T>)) -> Vec<T> {
    let mut values = Vec::new();
    fill(&mut values);
    values
}

fn one(settings: Settings, crowd: Crowd, agent: Agent) -> (Simulation, AgentId) {
    let mut simulation = Simulation::new(settings).unwrap();
    let crowd = simulation.add_crowd(crowd).unwrap();
    let agent = simulation.spawn(crowd, agent).unwrap();
    (simulation, agent)
}

/// A standing agent whose tree has the keys `a` and `mood`, after its first step.
fn actor(nodes: &str) -> (Simulation, AgentId) {
    let crowd = Crowd::default().think_rate(10.0).behaviour(tree("a := 0; mood := 'calm'"));
    let (mut simulation, agent) =
        one(settings(), crowd.animator(animator(nodes).unwrap()), Agent::at([0.0; 2]));
    run(&mut simulation, 1);
    (simulation, agent)
}

/// The name, time and weight of each clip.
fn shown(simulation: &Simulation, agent: AgentId) -> String {
    let animator = simulation.animator(simulation.agent(agent).unwrap().crowd).unwrap().unwrap();
    let clip = |playing: &PlayingClip| {
        let name = animator.clips().nth(playing.clip as usize).unwrap();
        format!("{name} {:.2} {:.2}", playing.time, playing.weight)
    };
    simulation.pose(agent).unwrap().clips().iter().map(clip).collect::<Vec<_>>().join(", ")
}

#[track_caller]
fn assert_shows(simulation: &mut Simulation, agent: AgentId, steps: &[&str]) {
    for (step, expected) in steps.iter().enumerate() {
        run(simulation, 1);
        assert_eq!(shown(simulation, agent), *expected, "step {step}");
    }
}

#[track_caller]
fn assert_says<T: std::fmt::Debug>(result: Result<T>, cause: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(cause), "{error:?} lacks {cause:?}");
}

/// How far two phases are apart, round the cycle.
fn apart(a: f32, b: f32) -> f32 {
    ((a - b + 0.5).rem_euclid(1.0) - 0.5).abs()
}

fn level(quads: &[[[f32; 3]; 4]], bake: &Bake) -> Map {
    let triangles: Vec<_> = quads.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
    Map::from_baked(&BakedLevel::bake(&Level::from_triangles(triangles).unwrap(), bake).unwrap())
        .unwrap()
}

#[test]
fn the_gait_phase_counts_strides_along_a_slope() {
    let ramp = [[0.0, 0.0, 0.0], [12.0, 0.0, 6.0], [12.0, 4.0, 6.0], [0.0, 4.0, 0.0]];
    let settings = settings().map(level(&[ramp], &Bake::default()));
    let (mut simulation, agent) =
        one(settings, Crowd::default().stride(0.9), Agent::at([1.0, 2.0]).goal([11.0, 2.0]));
    let mut metres = 0.0;
    for _ in 0..120 {
        let before = simulation.agent(agent).unwrap();
        run(&mut simulation, 1);
        let after = simulation.agent(agent).unwrap();
        let [x, y] = [0, 1].map(|axis| after.position[axis] - before.position[axis]);
        metres += x.hypot(y).hypot(after.height - before.height);
        assert!(apart(read(|out| simulation.read_gait_phases(out))[0], metres / 0.9) < 1e-3);
    }
    assert!(metres > 10.5, "{metres}");
}

#[test]
fn an_agent_that_is_walled_in_by_others_still_wants_to_go() {
    for crowd in [Crowd::default(), Crowd::default().stride(1.0)] {
        let (mut simulation, _) = one(settings(), crowd, Agent::at([0.0; 2]).goal([0.0, 50.0]));
        let posts = simulation.add_crowd(Crowd::default().hold(true)).unwrap();
        for angle in (0..8).map(|post| post as f32 * std::f32::consts::FRAC_PI_4) {
            simulation.spawn(posts, Agent::at([0.66 * angle.cos(), 0.66 * angle.sin()])).unwrap();
        }
        run(&mut simulation, 4);
        let wanted = read(|out| simulation.read_preferred_velocities(out));
        let [x, y] = read(|out| simulation.read_velocities(out))[0];
        assert!((wanted[0][0].hypot(wanted[0][1]) - 1.4).abs() < 0.01, "{wanted:?}");
        assert!(x.hypot(y) < 0.7 && wanted[1..] == [[0.0; 2]; 8], "{x}, {y}");
    }
}

#[test]
fn link_progress_rises_evenly_and_drives_a_clip() {
    let slab = |z| [[0.0, 0.0, z], [9.0, 0.0, z], [9.0, 9.0, z], [0.0, 9.0, z]];
    let ladder = Link::between(Place::xyz([4.0, 4.0, 0.0]), Place::xyz([4.5, 4.0, 4.0]));
    let map = level(&[slab(0.0), slab(4.0)], &Bake::default()).with_link(ladder).unwrap();
    let climber = Animator::load(EXAMPLE.replace("couriers.toml", "courier-animator.xml")).unwrap();
    let (mut simulation, agent) = one(
        settings().map(map),
        Crowd::default().behaviour(tree("knocks := 0")).animator(climber),
        Agent::at(Place::xyz([1.0, 4.0, 0.0])).goal(Place::xyz([8.0, 4.0, 4.0])),
    );
    let mut climbing = 0;
    for _ in 0..100 {
        run(&mut simulation, 1);
        let (state, progress) =
            (simulation.agent(agent).unwrap(), read(|out| simulation.read_link_progress(out))[0]);
        climbing += usize::from(state.link.is_some());
        match state.link {
            None => assert_eq!(progress, -1.0),
            Some(_) => assert!((progress - state.height / 4.0).abs() < 0.05, "{progress}"),
        }
        if state.link.is_some() && climbing > 2 {
            assert_eq!(shown(&simulation, agent), format!("climb {progress:.2} 1.00"));
        }
    }
    assert!(climbing > 20 && shown(&simulation, agent).starts_with("idle"), "{climbing}");
}

#[test]
fn progress_never_falls_at_the_corners_of_a_leap() {
    let slab = |x: f32, z| [[x, 0.0, z], [x + 5.0, 0.0, z], [x + 5.0, 4.0, z], [x, 4.0, z]];
    let map =
        level(&[slab(0.0, 2.0), slab(5.2, 0.0)], &Bake::default().drop_height(3.0).jump_reach(1.5));
    let walker = Agent::at(Place::xyz([3.0, 2.0, 2.0])).goal(Place::xyz([9.0, 2.0, 0.0]));
    let (mut simulation, mut shares) =
        (one(settings().dt(0.02).map(map), Crowd::default(), walker).0, vec![]);
    for _ in 0..300 {
        run(&mut simulation, 1);
        shares.extend(
            read(|out| simulation.read_link_progress(out)).into_iter().filter(|&own| own >= 0.0),
        );
    }
    assert!(
        shares.windows(2).all(|pair| (-1e-4..0.1).contains(&(pair[1] - pair[0]))),
        "{shares:?}"
    );
    assert!(shares[0] < 0.1 && shares[shares.len() - 1] > 0.9, "{shares:?}");
}

const ACTS: &str = "<StateMachine>
  <State name='Rest'>
    <Transition to='Wave' if='a == 1'/><Transition to='Dead' if=\"mood == 'dead'\"/>
    <PlayClip clip='idle' msec='2000'/>
  </State>
  <State name='Wave'>
    <Transition to='Rest' on='end' if='a == 0'/>
    <PlayClip clip='wave' msec='500' mode='once' fade_msec='300'/>
  </State>
  <State name='Dead'><PlayClip clip='fall' msec='200' mode='hold' fade_msec='0'/></State>
</StateMachine>";

#[test]
fn clips_loop_fade_finish_and_hold() {
    let (mut simulation, agent) = actor(ACTS);
    assert_eq!(shown(&simulation, agent), "idle 0.00 1.00");
    run(&mut simulation, 20);
    assert_shows(&mut simulation, agent, &["idle 0.05 1.00"]);
    simulation.set_value(agent, "a", 1.0).unwrap();
    let waving = [
        "idle 0.10 0.67, wave 0.00 0.33",
        "wave 0.20 0.67, idle 0.15 0.33",
        "wave 0.40 1.00",
        "wave 0.60 1.00",
        "wave 0.80 1.00",
        "wave 1.00 1.00",
        // Its state goes on, so it starts again.
        "wave 1.00 0.67, wave 0.00 0.33",
    ];
    assert_shows(&mut simulation, agent, &waving);
    simulation.set_value(agent, "a", 0.0).unwrap();
    run(&mut simulation, 5);
    assert_shows(&mut simulation, agent, &["idle 0.05 1.00"]);
    simulation.set_value(agent, "mood", "dead").unwrap();
    let dying = ["fall 0.00 1.00", "fall 0.50 1.00", "fall 1.00 1.00", "fall 1.00 1.00"];
    assert_shows(&mut simulation, agent, &dying);
}

const GAITS: &str = "<BlendClips><Clip clip='idle' at='0' msec='1000'/>
  <Clip clip='walk' at='1' stride='1'/><Clip clip='run' at='3' stride='3'/></BlendClips>";

#[test]
fn a_blend_weighs_clips_and_strides_by_speed() {
    for (speed, weights, stride) in
        [(0.25, [0.75, 0.25, 0.0], 1.0), (2.5, [0.0, 0.25, 0.75], 2.5), (5.0, [0.0, 0.0, 1.0], 3.0)]
    {
        let crowd = Crowd::default().speed(speed).animator(animator(GAITS).unwrap());
        let (mut simulation, agent) = one(settings(), crowd, Agent::at([0.0; 2]).goal([99.0, 0.0]));
        run(&mut simulation, 10);
        let before = read(|out| simulation.read_gait_phases(out))[0];
        run(&mut simulation, 1);
        let (phase, mut found) = (read(|out| simulation.read_gait_phases(out))[0], [0.0; 3]);
        assert!(apart(phase, before + 0.1 * speed / stride) < 1e-4);
        for playing in simulation.pose(agent).unwrap().clips() {
            found[playing.clip as usize] = playing.weight;
            assert!(playing.clip == 0 || playing.time == phase);
        }
        assert!((0..3).all(|clip| (found[clip] - weights[clip]).abs() < 1e-4), "{found:?}");
    }
}

#[test]
fn weights_add_up_and_never_jump_however_fades_are_interrupted() {
    let clips: String =
        (0..4).map(|at| format!("<Clip clip='c{at}' at='{at}' msec='700'/>")).collect();
    let (mut simulation, agent) =
        actor(&format!("<BlendClips by='a' fade_msec='500'>{clips}</BlendClips>"));
    let (mut random, mut before) = (fastrand::Rng::with_seed(1), [1.0, 0.0, 0.0, 0.0]);
    for _ in 0..300 {
        simulation.set_value(agent, "a", 4.0 * random.f32() - 0.5).unwrap();
        run(&mut simulation, 1);
        let mut now = [0.0_f32; 4];
        let pose = simulation.pose(agent).unwrap();
        pose.clips().iter().for_each(|playing| now[playing.clip as usize] += playing.weight);
        assert!((now.iter().sum::<f32>() - 1.0).abs() < 1e-5);
        assert!((0..4).all(|clip| (now[clip] - before[clip]).abs() < 0.2001), "{before:?} {now:?}");
        before = now;
    }
}

#[test]
fn a_fifth_clip_replaces_the_faintest() {
    let clips: String =
        (0..6).map(|at| format!("<Clip clip='c{at}' at='{at}' time='0'/>")).collect();
    let (mut simulation, agent) =
        actor(&format!("<BlendClips by='a' fade_msec='1000'>{clips}</BlendClips>"));
    for value in 1..5 {
        simulation.set_value(agent, "a", value as f32).unwrap();
        run(&mut simulation, 1);
    }
    // Before the last step c0 to c3 had 0.729, 0.081, 0.09 and 0.1.
    assert_eq!(shown(&simulation, agent), "c0 0.00 0.71, c4 0.00 0.10, c3 0.00 0.10, c2 0.00 0.09");
}

#[test]
fn an_animator_reads_status_and_turning() {
    let nodes = "<Subsumption>
      <Layer when=\"status == 'arrived'\"><PlayClip clip='there' fade_msec='0'/></Layer>
      <Layer when='turning > 30'><PlayClip clip='left' fade_msec='0'/></Layer>
      <Layer when='turning &lt; -30'><PlayClip clip='right' fade_msec='0'/></Layer>
      <Layer><PlayClip clip='on' fade_msec='0'/></Layer></Subsumption>";
    for (y, turn) in [(3.0, "left"), (-3.0, "right")] {
        let crowd = Crowd::default().animator(animator(nodes).unwrap());
        let walker = Agent::at([0.0; 2]).facing(0.0).goal([0.0, y]);
        let ((mut simulation, agent), mut names) = (one(settings(), crowd, walker), Vec::new());
        for _ in 0..40 {
            run(&mut simulation, 1);
            names.push(shown(&simulation, agent).split(' ').next().unwrap().to_owned());
        }
        names.dedup();
        assert_eq!(names, [turn, "on", "there"]);
    }
}

#[test]
fn frames_lie_between_the_last_two_steps() {
    let crowd = Crowd::default().speed(2.0).animator(animator(GAITS).unwrap());
    let walker = Agent::at([0.0; 2]).facing(0.0).goal([-1.0, 5.0]);
    let (mut simulation, _) = one(settings(), crowd, walker);
    let mut clock = FixedStep::default();
    let mut frame = |simulation: &mut Simulation, milliseconds| {
        let elapsed = Duration::from_millis(milliseconds);
        clock.advance(simulation, elapsed, |_| Ok::<_, Error>(())).unwrap();
        let [x, y] = read(|out| clock.read_facings(simulation, out))[0];
        let phase = read(|out| clock.read_gait_phases(simulation, out))[0];
        (y.atan2(x), phase, read(|out| clock.read_poses(simulation, out))[0])
    };
    let weights = |pose: Pose| {
        let mut weights = [0.0; 3];
        pose.clips().iter().for_each(|playing| weights[playing.clip as usize] = playing.weight);
        weights
    };
    // A frame that falls on a step shows the step before it.
    let mut start = frame(&mut simulation, 200);
    for _ in 0..40 {
        let (angle, phase, pose) = frame(&mut simulation, 25);
        let stepped = read(|out| simulation.read_gait_phases(out))[0];
        let end = frame(&mut simulation, 75);
        assert!(apart(end.1, stepped) < 1e-4);
        assert!((angle - (0.75 * start.0 + 0.25 * end.0)).abs() < 1e-3);
        assert!(apart(phase, start.1 + 0.25 * apart(start.1, end.1)) < 1e-4);
        for clip in 0..3 {
            let between = 0.75 * weights(start.2)[clip] + 0.25 * weights(end.2)[clip];
            assert!((weights(pose)[clip] - between).abs() < 1e-4);
        }
        assert!(pose.clips().iter().all(|own| own.clip == 0 || own.time == phase));
        start = end;
    }
    assert!(weights(start.2)[0] == 1.0 && start.0 > 1.5);
}

#[test]
fn poses_follow_their_agents_through_despawns_saves_and_replays() {
    let scene = Scene::load(EXAMPLE).unwrap();
    let mut simulation = scene.start(scene.settings().threads(1)).unwrap();
    let crowd = simulation.crowds().next().unwrap();
    simulation.scatter(crowd, Scatter::count(100)).unwrap();
    simulation.start_recording();
    run(&mut simulation, 50);
    let ids = read(|out| simulation.read_ids(out));
    let poses = read(|out| simulation.read_poses(out));
    assert!(
        (0..4).filter(|&clip| poses.iter().any(|own| own.clips()[0].clip == clip)).count() == 3
    );
    simulation.despawn_batch(&ids[..70]).unwrap();
    assert!((70..130).all(|row| simulation.pose(ids[row]).unwrap() == poses[row]));
    assert_eq!(simulation.pose(ids[0]).unwrap_err().kind(), ErrorKind::StaleId);

    let (snapshot, mut loaded) =
        (simulation.snapshot().unwrap(), Simulation::new(settings()).unwrap());
    loaded.load_bytes(&snapshot.to_bytes().unwrap()).unwrap();
    assert!(loaded.was_loaded_exactly());
    let outcome = |simulation: &mut Simulation| {
        run(simulation, 40);
        (simulation.state_hash(), read(|out| simulation.read_poses(out)))
    };
    let (expected, recording) = (outcome(&mut simulation), simulation.finish_recording().unwrap());
    simulation.restore(&snapshot).unwrap();
    assert!(outcome(&mut simulation) == expected && outcome(&mut loaded) == expected);
    assert!(loaded.replay(&recording).unwrap().is_none());
}

#[test]
fn clips_are_in_the_hash_and_change_no_motion() {
    let outcome = |crowd: Crowd| {
        let mut simulation = Simulation::new(settings()).unwrap();
        let crowd = simulation.add_crowd(crowd).unwrap();
        simulation.scatter(crowd, Scatter::count(80).random_goals()).unwrap();
        run(&mut simulation, 30);
        (simulation.state_hash(), read(|out| simulation.read_positions(out)))
    };
    let [slow, fast] = [900, 300].map(|msec| {
        let nodes = format!("<PlayClip clip='a' msec='{msec}' time='random()'/>");
        outcome(Crowd::default().animator(animator(&nodes).unwrap()))
    });
    assert!(slow.0 != fast.0 && slow.1 == outcome(Crowd::default()).1);
}

#[test]
fn a_reload_follows_the_trees_keys_and_the_animators_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("animator.xml");
    fs::write(&path, document("<PlayClip clip='old' time='a'/>")).unwrap();
    let crowd = Crowd::default().think_rate(10.0).behaviour(tree("a := 0.5"));
    let crowd = crowd.animator(Animator::load(&path).unwrap());
    let (mut simulation, agent) = one(settings(), crowd, Agent::at([0.0; 2]));
    let crowd = simulation.agent(agent).unwrap().crowd;
    assert_shows(&mut simulation, agent, &["old 0.50 1.00"]);

    assert_says(simulation.set_behaviour(crowd, tree("b := 1")), "unknown key `a`");
    assert_says(simulation.check_behaviour(crowd, &tree("a := 'x'")), "the tree makes it a text");
    simulation.set_behaviour(crowd, tree("b := 1; a := 0.25")).unwrap();
    assert_shows(&mut simulation, agent, &["old 0.25 1.00"]);

    fs::write(&path, document("<PlayClip clip='new' time='b'/>")).unwrap();
    assert_eq!(simulation.reload_behaviours().unwrap(), 1);
    assert_shows(&mut simulation, agent, &["new 1.00 1.00"]);
    let plain = simulation.add_crowd(Crowd::default()).unwrap();
    assert_says(simulation.set_animator(plain, animator(GAITS).unwrap()), "is not animated");
}

#[test]
fn faulty_animators_are_refused_with_their_line() {
    for (nodes, cause) in [
        ("<MoveTo goal='1;2'/>", "let the tree set a key"),
        ("<PlayClips clip='a'/>", "PlayClip"),
        ("<SubTree ID='Gone'/>", "unknown subtree"),
        ("<Clip clip='a' at='0'/>", "directly in a <BlendClips>"),
        ("<PlayClip/>", "`clip` needs a value"),
        ("<PlayClip clip='{a}'/>", "must be a name"),
        ("<PlayClip clip='a' mode='once'/>", "needs its length"),
        ("<PlayClip clip='a' msec='0'/>", "msec is 0"),
        ("<PlayClip clip='a' stride='NaN'/>", "stride is NaN"),
        ("<PlayClip clip='a' msec='5' stride='1'/>", "goes with neither"),
        ("<BlendClips/>", "at least one <Clip>"),
        ("<BlendClips><Clip clip='a' at='1'/><Clip clip='b' at='1'/></BlendClips>", "above that"),
        ("<Script code='speed := 1'/>", "can only read"),
        ("<Script code='health -= 1'/>", "can only read the tree's key"),
        ("<PlayClip clip='a' time='status'/>", "is a text"),
    ] {
        assert_says(animator(nodes), cause);
        assert_eq!(animator(nodes).unwrap_err().line(), Some(3), "{nodes}");
    }
    assert_says(animator("<Script code='a := 1 .. 2'/>"), "cannot join");
    let mut simulation = Simulation::new(settings()).unwrap();
    let misspelt = animator("<PlayClip clip='a' time='sped'/>").unwrap();
    assert_says(simulation.add_crowd(Crowd::default().animator(misspelt)), "`speed`");
    assert_says(simulation.add_crowd(Crowd::default().stride(f32::NAN)), "stride");
    assert_eq!(simulation.crowds().count(), 0);
}

#[test]
fn an_animator_knows_while_an_impulse_carries_its_agent() {
    let (mut simulation, agent) = actor(
        "<ReactiveFallback><PlayClip clip='reel' msec='500' fade_msec='0' _while='knocked_back'/>
        <PlayClip clip='idle' msec='500' fade_msec='0'/></ReactiveFallback>",
    );
    simulation.apply_impulse(agent, Impulse::new([3.5, 0.0]).braking(10.0)).unwrap();
    let clips = [(); 5].map(|()| {
        run(&mut simulation, 1);
        shown(&simulation, agent)[..4].to_owned()
    });
    assert_eq!(clips, ["reel", "reel", "reel", "idle", "idle"]);
}

#[test]
fn a_transfer_starts_the_new_crowds_animator_from_its_root() {
    let (mut simulation, agent) = actor("<PlayClip clip='idle' msec='1000'/>");
    let turning = "<Sequence><PlayClip clip='rise' msec='300' mode='once' fade_msec='0'/>
        <PlayClip clip='shamble' msec='1000' fade_msec='0'/></Sequence>";
    let dead = simulation.add_crowd(Crowd::default().animator(animator(turning).unwrap())).unwrap();
    let elder = simulation.spawn(dead, Agent::at([5.0, 0.0])).unwrap();
    run(&mut simulation, 8);
    simulation.transfer(agent, dead).unwrap();
    assert_shows(&mut simulation, agent, &["rise 0.00 1.00", "rise 0.33 1.00"]);
    assert!(shown(&simulation, elder).starts_with("shamble"));
}
