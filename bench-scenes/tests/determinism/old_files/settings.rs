//! The scene of `v1-settings.save`, in which no setting is at its default. It was saved before its first step.

use throng::*;

use super::host::Host;

/// A grid with a wall, mud and a road.
fn map() -> Result<Map> {
    let cost = |column, row| match (column, row) {
        (20, 4..20) => None,
        (30, 2..8) => Some(3.0),
        _ => Some(1.0),
    };
    Map::from_cells(48, 32, Cells::squares(0.75).origin([-1.0, -0.5]), cost)?
        .with_area(
            Area::named("mud").cost(4.0).flag("wet"),
            Outline::rectangle([8.0, 3.0], [11.0, 12.0]),
        )?
        .with_area(Area::named("road").cost(0.5), Outline::rectangle([0.0, 17.0], [34.0, 19.0]))
}

fn steered() -> Vec<Crowd> {
    let with = |steer: Steer| Crowd::default().steer(steer);
    let watcher = |steer: Steer| with(steer).sight(Sight::default().range(6.0).angle(360.0));
    let field = [[1.0, 0.0], [0.0, 0.8], [0.0, -0.6], [-0.5, 0.0]];
    vec![
        with(Steer::seek([9.0, 20.0]).weight(2.0).pace(0.6)).steer(Steer::order().weight(0.5)),
        with(Steer::flee([4.0, 9.0], 7.0)).steer(Steer::seek(Target::Goal)).blend(Blend::Priority),
        with(Steer::arrive([6.0, 14.0], 3.0).weight(9.0)).steer(Steer::wander(70.0)),
        watcher(Steer::pursue()).steer(Steer::flee(Target::Agent, 1.5).weight(3.0)),
        watcher(Steer::evade(2.5)).steer(Steer::match_velocity().weight(0.4)).steer(Steer::align()),
        with(Steer::follow_path([[2.0, 2.0], [6.0, 2.0], [6.0, 6.0]]).weight(9.0)),
        with(Steer::follow_loop([[2.0, 15.0], [4.0, 15.0], [3.0, 17.0]]).weight(9.0)),
        with(Steer::follow_field([0.5, 1.0], [14.0, 22.0], 2, field).weight(3.0)),
    ]
}

fn modelled() -> Vec<Crowd> {
    let with = |model: Model| Crowd::default().model(model);
    let forces = SocialForce::default().strength(4.0).range(0.4).relaxation(0.7).panic(0.3);
    let boids =
        Boids::default().range(5.0).spacing(0.7).separation(1.5).cohesion(0.6).alignment(2.0);
    let character = Character::default().run_factor(2.0).acceleration(7.0).braking(5.0);
    vec![
        with(character.air_control(0.5).jump_height(1.2).gravity(6.0).into()),
        with(Model::Rvo).radius(0.3).speed(1.1).arrival_radius(1.5).priority(2),
        with(Model::Vo).avoidance_layer(3).avoids([0]).leave_on_arrival(true).speed(3.0),
        with(forces.into()),
        with(boids.into()),
        with(PotentialField::default().cell_size(1.5).aversion(6.0).into()),
        with(PotentialField::default().cell_size(3.0).aversion(0.2).into()),
        with(Pedestrian::default().into()).corner_spread(1.2),
        with(Model::Kinematic).speed(0.6),
        Crowd::default().hold(true).team(2).scent("scent", 3.0),
        Crowd::default().acceleration(0.8).turn_rate(60.0),
        Crowd::default().turning_radius(1.5),
    ]
}

fn routed() -> Vec<Crowd> {
    let routings = [
        Routing::from(Search::AStar).avoid("wet"),
        Routing::from(Search::WeightedAStar(6.0)).cost("mud", 0.2).cost("road", 3.0),
        Routing::from(Search::Dijkstra).influence("danger", 40.0).partial(true),
        Routing::from(Search::BreadthFirst),
    ];
    routings.map(|routing| Crowd::default().routing(routing).speed(2.5)).into()
}

fn thinking() -> Result<Vec<Crowd>> {
    let tree = |nodes: &str| {
        let xml = format!(
            r#"<root BTCPP_format="4"><BehaviorTree ID="Main">{nodes}</BehaviorTree></root>"#
        );
        Behaviour::from_xml(&xml).map(|tree| Crowd::default().behaviour(tree))
    };
    let asks = r#"<Sequence>
        <Script code="mood := random()"/><Locate interval="{interval}"/><MakeSound decibels="55"/>
        <AskPolicy policy="wide" outputs="{a}, {b}"/><AskPolicy policy="ahead" outputs="{c}, {d}"/>
    </Sequence>"#;
    let senses = Crowd::default()
        .sight(Sight::default().range(3.0).lose_range(5.0).angle(200.0))
        .hearing(Hearing::default().threshold(30.0).wall_loss(4.0))
        .smell(Smell::of("scent").threshold(0.02));
    Ok(vec![
        tree(asks)?.think_rate(3.0).team(1),
        tree(r#"<UseObject kind="till"/>"#)?.speed(3.0),
        senses.notices([1, 2]).memory(2, 0.8).think_rate(7.0),
        Crowd::default().policy("ahead"),
    ])
}

/// The networks of `wide` and `ahead` are single layers whose weights all differ.
fn add_policies(simulation: &mut Simulation) -> Result<()> {
    let wide = Observation::default().frame(Frame::Facing).velocity().rays(3, 9.0).value("mood");
    let wide = wide.neighbours(1, 5.0, Teams::Own).neighbours(1, 4.0, Teams::Others);
    let network = Network::from_bytes(include_bytes!("../fixtures/wide.onnx"))?;
    simulation.add_policy(Policy::new("wide", wide.patch("danger", 2, 1.5), network))?;
    let ahead = Observation::default().frame(Frame::Goal).goal(30.0).neighbours(1, 3.0, Teams::All);
    let network = Network::from_bytes(include_bytes!("../fixtures/ahead.onnx"))?;
    simulation.add_policy(Policy::new("ahead", ahead, network))
}

fn add_features(simulation: &mut Simulation) -> Result<()> {
    let layer = |name| Influence::named(name).cell_size(2.0).area([0.5, 1.0], [30.5, 23.0]);
    simulation.add_influence(layer("danger").spread(2.0).half_life(9.0))?;
    simulation.add_influence(layer("scent").spread(0.5).half_life(2.0))?;
    simulation.add_influence(Influence::named("both").sum("danger", "scent"))?;
    simulation.add_influence(Influence::named("lead").difference("danger", "scent"))?;
    simulation.add_influence(Influence::named("front").tension("danger", "scent"))?;
    simulation.stamp("danger", [7.0, 15.0], 50.0)?;
    simulation.add_exit(Exit::named("west", Outline::rectangle([-1.0, 0.0], [0.0, 3.0])))?;
    simulation.add_exit(Exit::named("east", Outline::rectangle([26.0, 0.0], [27.0, 3.0])))?;
    let gauge = Gauge::named("middle", Outline::rectangle([3.0, 3.0], [12.0, 20.0]));
    simulation.add_gauge(gauge.during(0.5, 3.0))?;
    let door = Obstacle::new(Outline::rectangle([14.0, 14.5], [14.75, 17.0])).name("door");
    simulation.add_obstacle(door.open(true).toggle_at([1.0, 4.0]))?;
    let till = SmartObject::new("till", [[5.0, 20.0]]).duration(1.5);
    simulation.add_object(till.queue([[6.5, 20.0], [11.0, 20.0]]).spacing(1.3)).map(drop)
}

/// The crowds without steering, limits or sight. Version 1 kept no facing for them.
const FACING_ALONG_X: [usize; 10] = [1, 2, 9, 20, 21, 22, 23, 24, 25, 27];

pub fn scene() -> Result<Host> {
    let settings = Settings::default().dt(0.08).seed(77).map(map()?).sleeping(false);
    let settings = settings.neighbours(4).neighbour_gap(1.7).horizon(1.3);
    let mut host = Host::new(settings.path_budget(30_000).flow_field_memory(0));
    let simulation = &mut host.simulation;
    add_features(simulation)?;
    add_policies(simulation)?;

    // Crowds start mixed, so that each one's settings show in the others' motion too.
    let crowds = [modelled(), steered(), routed(), thinking()?].concat();
    let count = crowds.len();
    for (number, crowd) in crowds.into_iter().enumerate() {
        let crowd = simulation.add_crowd(crowd)?;
        for spot in [number, number + count, number + 2 * count] {
            let [x, y] = [spot % 9, spot / 9].map(|index| index as f32);
            let goal = if spot % 2 == 0 { [18.0 + x, 3.0 + y] } else { [12.0 - x, 20.0 - 2.0 * y] };
            let degrees = if FACING_ALONG_X.contains(&number) { 0.0 } else { 40.0 * x };
            let agent = Agent::at([1.0 + 1.1 * x, 5.0 + 1.2 * y]).facing(degrees);
            simulation.spawn(crowd, agent.goal(goal))?;
        }
    }
    let players: Vec<_> = simulation.characters().collect();
    simulation
        .control(players[0], Controls::default().heading([0.6, -0.5]).run(true).jump(true))?;
    let detail = Detail::default().within(6.0).observer([3.0, 6.0]).observing_agent(players[1]);
    simulation.set_detail(Some(detail.think_every(3).neighbour_gap(0.3)))?;

    let leavers = simulation.add_crowd(Crowd::default().exits(["east"]).speed(3.0))?;
    let gone = simulation.scatter(leavers, Scatter::count(1))?;
    simulation.despawn_batch(&gone)?;
    let few = || Scatter::count(4).area([20.0, 12.0], [26.0, 16.0]);
    let pairs = few().speeds(0.8, 2.0).delays(0.2, 1.0).groups(2, Formation::column().spacing(1.4));
    simulation.add_source(leavers, Source::new(pairs, 1.5).start(0.6))?;
    simulation.add_source(leavers, Source::new(few().random_goals(), 2.5))?;
    let drivers = simulation.add_crowd(Crowd::default().turn_rate(90.0))?;
    simulation.add_source(drivers, Source::new(few().goal([30.0, 20.0]).facing(200.0), 1.0))?;
    Ok(host)
}
