//! The scene keys for models, steering, groups and exits mean what the API does, and bad ones are refused.

use throng::*;

const YARD: &str = "POLYGON ((0 0, 30 0, 30 30, 0 30, 0 0))";

/// A scene whose one crowd has `keys` from line 6 on.
fn start(keys: &str) -> Result<Simulation> {
    let folder = tempfile::tempdir().unwrap();
    let head = format!(
        "dt = 0.1\nmap.walkable = \"{YARD}\"\nexit = [{{ name = \"gate\", box = [[29, 0], [30, 5]] }}]\n[[crowd]]\ncount = 40\n"
    );
    std::fs::write(folder.path().join("scene.toml"), head + keys).unwrap();
    let scene = Scene::load(folder.path().join("scene.toml"))?;
    scene.start(scene.settings().threads(1))
}

fn yard() -> Simulation {
    let mut simulation =
        Simulation::new(Settings::default().dt(0.1).threads(1).map(Map::from_wkt(YARD).unwrap()))
            .unwrap();
    simulation.add_exit(Exit::named("gate", Outline::rectangle([29.0, 0.0], [30.0, 5.0]))).unwrap();
    simulation
}

fn hash_after_walking(mut simulation: Simulation) -> u64 {
    (0..60).for_each(|_| _ = simulation.step().unwrap());
    simulation.state_hash()
}

#[test]
fn each_key_means_what_its_builder_does() {
    let (crowd, idle) = (Crowd::default, || Scatter::count(40));
    let (bound, path) = (|| idle().random_goals(), [[3.0, 3.0], [20.0, 3.0], [20.0, 20.0]]);
    let eyes = || crowd().sight(Sight::default());
    let cases = [
        ("goal = 'random'", crowd(), bound()),
        ("goal = 'random'\nmodel = 'RVO'", crowd().model(Model::Rvo), bound()),
        ("goal = 'random'\nmodel = { name = 'vo' }", crowd().model(Model::Vo), bound()),
        ("goal = 'random'\nmodel = 'kinematic'", crowd().model(Model::Kinematic), bound()),
        ("goal = 'random'\nmodel = 'pedestrian'", crowd().model(Pedestrian::default()), bound()),
        (
            "goal = 'random'\nmodel = { name = 'social-force', strength = 2, range = 0.4, relaxation = 0.7, panic = 0.3 }",
            crowd()
                .model(SocialForce::default().strength(2.0).range(0.4).relaxation(0.7).panic(0.3)),
            bound(),
        ),
        (
            "model = { name = 'boids', range = 6, spacing = 2, separation = 3, cohesion = 4, alignment = 5 }",
            crowd().model(
                Boids::default()
                    .range(6.0)
                    .spacing(2.0)
                    .separation(3.0)
                    .cohesion(4.0)
                    .alignment(5.0),
            ),
            idle(),
        ),
        (
            "exits = 'all'\nmodel = { name = 'potential_field', cell_size = 1, aversion = 3 }",
            crowd().all_exits().model(PotentialField::default().cell_size(1.0).aversion(3.0)),
            idle(),
        ),
        (
            "goal = 'random'\navoidance_layer = 3\navoids = [0, 1]",
            crowd().avoidance_layer(3).avoids([0, 1]),
            bound(),
        ),
        (
            "goal = 'random'\nacceleration = 2\nturn_rate = 40\nturning_radius = 1.5\nfacing = 90",
            crowd().acceleration(2.0).turn_rate(40.0).turning_radius(1.5),
            bound().facing(90.0),
        ),
        ("exits = ['gate']\ndelay = [1, 4]", crowd().exits(["gate"]), idle().delays(1.0, 4.0)),
        (
            "goal = 'random'\ngroups = { size = 7, formation = 'box', spacing = 0.8 }",
            crowd(),
            bound().groups(7, Formation::square().spacing(0.8)),
        ),
        (
            "steering = [{ do = 'seek', target = [9, 9], weight = 2 }, { do = 'flee', target = [9, 9], within = 4, pace = 0.5 }, 'wander']",
            crowd()
                .steer(Steer::seek([9.0, 9.0]).weight(2.0))
                .steer(Steer::flee([9.0, 9.0], 4.0).pace(0.5))
                .steer(Steer::wander(30.0)),
            idle(),
        ),
        (
            "goal = 'random'\nsight = {}\nblend = 'priority'\nsteering = [{ do = 'evade', within = 2 }, { do = 'arrive', target = 'goal', slowing = 3 }]",
            eyes()
                .blend(Blend::Priority)
                .steer(Steer::evade(2.0))
                .steer(Steer::arrive(Target::Goal, 3.0)),
            bound(),
        ),
        (
            "sight = {}\nsteering = ['pursue', 'match_velocity', 'align', { do = 'follow_loop', points = [[3, 3], [20, 3], [20, 20]] }]",
            [Steer::pursue(), Steer::match_velocity(), Steer::align(), Steer::follow_loop(path)]
                .into_iter()
                .fold(eyes(), Crowd::steer),
            idle(),
        ),
        (
            "steering = [{ do = 'follow_path', points = [[3, 3], [20, 3], [20, 20]] }, { do = 'follow_field', box = [[0, 0], [30, 30]], rows = [[[1, 0], [0, 1]], [[0, -1], [-1, 0]]] }]",
            crowd().steer(Steer::follow_path(path)).steer(Steer::follow_field(
                [0.0; 2],
                [30.0; 2],
                2,
                [[1.0, 0.0], [0.0, 1.0], [0.0, -1.0], [-1.0, 0.0]],
            )),
            idle(),
        ),
    ];
    let mut hashes = Vec::new();
    for (keys, crowd, scatter) in cases {
        let mut simulation = yard();
        let crowd = simulation.add_crowd(crowd).unwrap();
        simulation.scatter(crowd, scatter).unwrap();
        let hash = hash_after_walking(simulation);
        assert_eq!(start(keys).map(hash_after_walking), Ok(hash), "{keys}");
        assert!(!hashes.contains(&hash), "{keys}");
        hashes.push(hash);
    }
}

#[test]
fn a_bad_key_is_refused_with_its_line_and_cause() {
    let cases = [
        ("model = 'boid'", 6, "did you mean `boids`"),
        ("model = { name = 'orca', panic = 1 }", 6, "takes no parameters"),
        ("model = { name = 'social_force', panic = 2 }", 6, "panic is 2.0"),
        ("model = { name = 'potential_field', cell_size = 0.01 }", 4, "raise its cell_size"),
        ("priority = 8", 6, "from 0 to 7"),
        ("avoids = [32]", 6, "layer is 32"),
        ("acceleration = 0", 6, "acceleration is 0.0"),
        ("model = 'kinematic'\nturn_rate = 5", 4, "kinematic"),
        ("steering = 'seek'", 6, "needs `target`"),
        ("steering = [\n'wander',\n{ do = 'wonder' }]", 8, "did you mean `wander`"),
        ("steering = { do = 'wander', weight = -1 }", 6, "weight is -1.0"),
        ("steering = 'pursue'", 4, "`sight` or a `target_agent`"),
        ("steering = 'pursue'\ntarget_agent = 40", 7, "starts with 40 agents"),
        (
            "steering = { do = 'follow_path', points = [[1, 1], [1, 1]] }",
            6,
            "two points that differ",
        ),
        ("steering = { do = 'follow_field', box = [[0, 0], [1, 1]], rows = [] }", 6, "do not fill"),
        ("groups = { size = 1 }", 6, "size is 1"),
        ("exits = 'gait'", 4, "did you mean `gate`"),
        ("source = { start = 3 }", 6, "needs a `rate`"),
        ("radius = 40\nsource = { rate = 3 }", 4, "no room"),
        ("delay = -1", 6, "delay is -1.0"),
        ("[[gauge]]\nbox = [[0, 0], [1, 1]]\nduring = [5, 5]", 6, "never"),
    ];
    for (keys, line, cause) in cases {
        let error = start(keys).unwrap_err();
        assert!(error.line() == Some(line) && error.to_string().contains(cause), "{keys}: {error}");
    }
}

#[test]
fn a_refused_call_changes_nothing() {
    let mut simulation = yard();
    let crowd = simulation.add_crowd(Crowd::default()).unwrap();
    let [a, b, gone] = simulation.scatter(crowd, Scatter::count(3)).unwrap()[..] else { panic!() };
    simulation.despawn(gone).unwrap();
    let (before, outside) = (simulation.state_hash(), Outline::rectangle([40.0; 2], [41.0; 2]));
    let errors = [
        (simulation.form_group(&[a], Formation::line()).err(), "size is 1"),
        (simulation.form_group(&[a, b, a], Formation::line()).err(), "twice"),
        (simulation.form_group(&[a, gone], Formation::line()).err(), "does not exist"),
        (
            simulation.form_group(&[a, b], Formation::line().spacing(f32::NAN)).err(),
            "spacing is NaN",
        ),
        (
            simulation.scatter(crowd, Scatter::count(9).groups(300, Formation::line())).err(),
            "size is 300",
        ),
        (simulation.add_exit(Exit::named("far", outside.clone())).err(), "no walkable ground"),
        (simulation.add_exit(Exit::named("gate", outside)).err(), "already"),
        (simulation.add_source(crowd, Source::new(Scatter::count(5), 0.0)).err(), "rate is 0.0"),
        (
            simulation.add_crowd(Crowd::default().turning_radius(2.0).steer(Steer::align())).err(),
            "cannot align",
        ),
        (simulation.spawn(crowd, Agent::at([1.0, 1.0]).facing(f32::NAN)).err(), "facing is NaN"),
        (simulation.set_target(a, Some(b)).err(), "no use for a target"),
        (simulation.set_panic(crowd, 0.5).err(), "not social_force"),
    ];
    for (error, cause) in errors {
        assert!(
            error.as_ref().is_some_and(|error| error.to_string().contains(cause)),
            "{cause}: {error:?}"
        );
    }
    assert_eq!(simulation.state_hash(), before);
}

/// The names that the error about an unknown one in `keys` offers in its place.
fn choices(keys: &str) -> Vec<String> {
    let error = start(keys).unwrap_err().to_string();
    let (_, names) = error.split_once("the choices are ").expect(&error);
    names.split(", ").map(str::to_owned).collect()
}

#[test]
fn the_manual_has_every_key_of_a_crowd_and_no_other() {
    let (_, section) = include_str!("../../docs/scenes.md").split_once("## `[[crowd]]`").unwrap();
    let rows = section.lines().take_while(|line| !line.starts_with("## "));
    let first_cells = rows.filter_map(|row| row.strip_prefix("| ")?.split('|').next());
    let mut listed: Vec<_> =
        first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();
    let mut known = choices("zzzzzzzz = 1");
    listed.sort_unstable();
    known.sort_unstable();
    assert_eq!(listed, known);

    for sense in ["sight", "hearing", "smell", "memory"] {
        let mut lines = include_str!("../../docs/perception.md").lines();
        let example = lines.find(|line| line.starts_with(&format!("{sense} = {{"))).unwrap();
        for key in choices(&format!("{sense}.zzzzzzzz = 1")) {
            assert!(example.contains(&format!(" {key} = ")), "{sense}.{key}");
        }
    }
}

#[test]
fn a_value_out_of_range_gets_the_same_error_and_help_from_a_scene_and_from_rust() {
    let crowd = Crowd::default;
    let cases = [
        ("think_rate = 0", crowd().think_rate(0.0), "per second. An agent senses and ticks"),
        ("team = 32", crowd().team(32), "from 0 to 31. Others see and hear"),
        ("notices = [1, 32]", crowd().notices([1, 32]), "notices: team is 32"),
        ("avoidance_layer = 32", crowd().avoidance_layer(32), "avoidance_layer is 32"),
        ("sight.angle = 361", crowd().sight(Sight::default().angle(361.0)), "cone of sight"),
        (
            "hearing.wall_loss = -1",
            crowd().hearing(Hearing::default().wall_loss(-1.0)),
            "decibels in each wall",
        ),
        (
            "smell = { layer = 'a', threshold = -1 }",
            crowd().smell(Smell::of("a").threshold(-1.0)),
            "An agent smells",
        ),
        (
            "model = { name = 'character', gravity = 0 }",
            crowd().model(Character::default().gravity(0.0)),
            "a character's fall",
        ),
    ];
    for (keys, crowd, words) in cases {
        let (from_scene, from_rust) =
            (start(keys).unwrap_err(), yard().add_crowd(crowd).unwrap_err());
        assert_eq!(from_scene.line(), Some(6), "{keys}");
        let from_scene = from_scene.to_string();
        let (_, cause) = from_scene.split_once(":6: ").unwrap();
        assert!(
            cause.contains(words) && from_rust.to_string().ends_with(cause),
            "{from_rust}; {cause}"
        );
    }
}
