//! The manual's Rust, word for word, so that it is compiled.
#![allow(dead_code, unused_variables, reason = "they are only compiled")]

use throng::*;

#[rustfmt::skip]
fn behaviour(simulation: &mut Simulation) -> Result<()> {
    let ports = LeafType::action("Reload").output("ammo", ValueKind::Number);
    simulation.add_leaf(ports, |batch: &mut Batch<'_>| {
        batch.each(|actor| {
            let ammo = actor.number("ammo").unwrap_or(0.0) + 1.0;
            match actor.set("ammo", ammo) {
                Ok(()) if ammo < 6.0 => Outcome::Running,
                done => done.is_ok().into(),
            }
        })
    })?;
    Ok(())
}

#[rustfmt::skip]
fn embedding(simulation: &mut Simulation) -> Result<()> {
    let breath = simulation.add_component("breath", 1.0_f32)?;
    simulation.add_system(System::named("breathe"), move |chunk| {
        for (&agent, breath) in chunk.ids().iter().zip(chunk.column(breath)?) {
            *breath -= 0.01;
            if *breath < 0.0 {
                chunk.stop(agent);
            }
        }
        Ok(())
    })?;
    Ok(())
}

#[rustfmt::skip]
fn events(simulation: &mut Simulation) -> Result<()> {
    simulation.add_message_type(MessageType::named("alarm").argument("level", ValueKind::Number))?;
    let subscription = simulation.subscribe("alarm", |messages| println!("{} alarms", messages.len()))?;
    simulation.publish(&Message::new("alarm").with("level", 2.0).near([12.0, 4.0], 20.0).after(1.5))?;
    Ok(())
}

#[rustfmt::skip]
fn levels() -> Result<()> {
    use throng::{Bake, BakedLevel, Level};

    let level = Level::load("castle.glb", 1.0)?; // or Level::from_triangles
    let baked = BakedLevel::bake(&level, &Bake::default().radius(0.4))?;
    baked.save("castle.navmesh")?;
    Ok(())
}

#[rustfmt::skip]
fn rebaking(baked: &mut BakedLevel, changed_level: Level) -> Result<()> {
    let tiles = baked.rebake(&changed_level, [10.0, 4.0], [12.0, 9.0])?;
    Ok(())
}

#[rustfmt::skip]
fn paths() -> Result<()> {
    use throng::{Map, PathFinder, Search};

    let map = Map::load("dungeon.obj")?;
    let mut finder = PathFinder::for_body(&map, Search::Auto, 0.4)?;
    if let Some(path) = finder.find([20.0, 10.0], [35.0, 80.0])? {
        println!("{} m by {:?}", path.length, path.waypoints);
    }
    Ok(())
}

#[rustfmt::skip]
fn play(simulation: &mut Simulation, player: AgentId, seconds: f32, input: &mut Input, cameras: &mut CameraManager, rumble: &mut Rumble) -> Result<()> {
    input.set("W", 1.0); // for each key or axis that has changed
    cameras.turn(-input.value("turn right"), 0.0);
    let heading = cameras.heading(input.stick("right", "ahead"));
    simulation.control(player, Controls::default().heading(heading).jump(input.was_pressed("jump")))?;
    simulation.step()?;
    rumble.feel(simulation.events(), player);
    let body = simulation.character(player)?;
    let view = cameras.update(seconds, body.position, body.velocity, simulation.map())?;
    input.end_frame(seconds);
    Ok(())
}

#[rustfmt::skip]
fn steering() -> Result<()> {
    let deer = Crowd::default()
        .sight(Sight::default().range(8.0).angle(360.0))
        .notices([1])
        .blend(Blend::Priority)
        .steer(Steer::evade(6.0))
        .steer(Steer::order())
        .steer(Steer::wander(30.0).pace(0.4));
    Ok(())
}

#[rustfmt::skip]
fn map_edits() -> Result<()> {
    use throng::{Bake, Level, LevelTile, Map, Settings, Simulation};

    let (level, bake) = (Level::load("dungeon.obj", 1.0)?, Bake::default());
    let map = Map::streamed(&bake, [-30.0, 0.0], [60.0, 100.0])?;
    let tile = map.tile_at([20.0, 10.0]).unwrap();
    let mut simulation = Simulation::new(Settings::default().map(map))?;
    simulation.load_tile(&LevelTile::bake(&level, &bake, tile)?)?;
    Ok(())
}

#[rustfmt::skip]
fn animation(simulation: &Simulation, clock: &FixedStep, animator: &Animator, poses: &mut Vec<Pose>, mix: fn(usize, &str, f32, f32)) {
    let names: Vec<&str> = animator.clips().collect();
    clock.read_poses(simulation, poses);
    for (index, pose) in poses.iter().enumerate() {
        for playing in pose.clips() {
            mix(index, names[playing.clip as usize], playing.time, playing.weight);
        }
    }
}

#[rustfmt::skip]
fn gameplay(simulation: &mut Simulation, [x, y]: [f32; 2]) -> Result<()> {
    let mut hits = Vec::new();
    simulation.query(Query::within([x, y], 4.0).teams([1]).in_sight(), &mut hits)?;
    for hit in hits {
        let [ahead, aside] = simulation.agent(hit.agent)?.position;
        simulation.set_attribute(hit.agent, Attribute::Speed(0.5))?;
        simulation.apply_impulse(hit.agent, [2.0 * (ahead - x), 2.0 * (aside - y)])?;
    }
    simulation.add_leaf(LeafType::instant("IsOutnumbered").reads_others(["health"]), |batch: &mut Batch<'_>| {
        let mut hits = Vec::new();
        batch.each(|actor| {
            let is_fit = |hit: &&Hit| actor.value_of(hit.agent, "health").is_ok_and(|own| own != Some(0.0.into()));
            let enemies = Query::within(actor.here(), 8.0).teams([1]);
            actor.query(enemies, &mut hits).is_ok() && hits.iter().filter(is_fit).count() > 3
        })
    })?;
    let health = simulation.add_key_component("health", 100.0_f32)?;
    Ok(())
}
