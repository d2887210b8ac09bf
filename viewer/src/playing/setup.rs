//! What a player starts with: a character, bindings and cameras. Those in the scene replace the
//! defaults.

use anyhow::{Context, Result};
use glam::{Vec2, Vec3};
use throng::{Agent, AgentId, AimAssist, Bindings, Camera, Character, Crowd, Place, Scene};
use throng_scenes::{Opened, quarry};

use crate::run::Run;

pub(super) const ON_FOOT: &str = "on foot";
pub(super) const AIMING: &str = "aiming";
/// Metres of room that a new character needs.
const ROOM: f32 = 0.5;
/// Metres that a new character keeps from all hounds in `hunt`.
const HEAD_START: f32 = 14.0;
/// The team and the crowd of the hounds in `hunt`.
const HUNTERS: u32 = 1;

fn is_hunt(run: &Run) -> bool {
    matches!(run.opened, Opened::BuiltIn(scene, _) if scene.name == "hunt")
}

/// The `chosen` agent if it is a character, or else the first that is, or else a new one.
pub(super) fn character(run: &mut Run, chosen: Option<AgentId>, near: Vec3) -> Result<AgentId> {
    let known = chosen.filter(|&agent| run.simulation.character(agent).is_ok());
    if let Some(agent) = known.or_else(|| run.simulation.characters().next()) {
        return Ok(agent);
    }
    let crowd = if is_hunt(run) {
        quarry()?
    } else {
        Crowd::default().model(Character::default()).speed(1.6)
    };
    let place = match run.simulation.map() {
        Some(map) => {
            let near = if is_hunt(run) { clear_of_hounds(run, near) } else { near };
            map.nearest(Place::xyz(near), ROOM)?.context("the map has no room for a character")?
        }
        None => near.truncate().into(),
    };
    let (known, mut added) =
        (run.player_crowd.filter(|&crowd| run.simulation.behaviour(crowd).is_ok()), None);
    run.alter(|simulation| {
        let crowd = known.map_or_else(|| simulation.add_crowd(crowd), Ok)?;
        added = Some((crowd, simulation.spawn(crowd, Agent::at(place).facing(45.0))?));
        Ok(true)
    })?;
    let (crowd, agent) = added.context("no character came in")?;
    run.player_crowd = Some(crowd);
    Ok(agent)
}

/// The first place with a head start on all hounds: `near`, or else a random one.
fn clear_of_hounds(run: &Run, near: Vec3) -> Vec3 {
    let (simulation, positions, crowds) = (&run.simulation, &mut Vec::new(), &mut Vec::new());
    simulation.read_positions(positions);
    simulation.read_crowds(crowds);
    let hounds =
        positions.iter().zip(crowds.iter()).filter(|(_, crowd)| crowd.index() == HUNTERS as usize);
    let is_clear =
        |place: &Vec2| hounds.clone().all(|(&hound, _)| place.distance(hound.into()) > HEAD_START);
    let others = (0..100)
        .filter_map(|seed| Some(simulation.map()?.random_place(ROOM, seed).ok()??.xy().into()));
    [near.truncate()]
        .into_iter()
        .chain(others)
        .find(is_clear)
        .map_or(near, |place| place.extend(0.0))
}

pub(super) fn assist(run: &Run) -> AimAssist {
    if is_hunt(run) { AimAssist::default().teams([HUNTERS]) } else { AimAssist::default() }
}

pub(super) fn contexts(run: &Run) -> Vec<Bindings> {
    let axis = |bindings: Bindings, (action, [more, less]): (&str, [&str; 2])| {
        bindings.bind(action, more).bind_scaled(action, less, -1.0)
    };
    let axes = [
        ("ahead", ["W", "S"]),
        ("right", ["D", "A"]),
        ("turn right", ["Right", "Left"]),
        ("turn up", ["Up", "Down"]),
    ];
    let on_foot = axes
        .into_iter()
        .fold(Bindings::named(ON_FOOT), axis)
        .bind("look right", "Mouse X")
        .bind("look up", "Mouse Y")
        .bind("run", "Shift")
        .bind("run", "W, W")
        .bind("jump", "Space")
        .bind("drop barrier", "B")
        .bind("clear barriers", "Ctrl+B")
        .bind("aim", "Mouse Secondary")
        .bind("aim", "Q")
        .bind("next camera", "C");
    let aiming =
        Bindings::named(AIMING).bind("throw barrier", "Mouse Primary").bind("throw barrier", "B");
    let own = |usual: &Bindings| {
        run.opened
            .scene()
            .into_iter()
            .flat_map(Scene::bindings)
            .filter(|own| own.name() == usual.name())
            .last()
            .cloned()
    };
    [on_foot, aiming].map(|usual| own(&usual).unwrap_or(usual)).into()
}

/// The cameras, of which there is at least one. The default track runs round `start`.
pub(super) fn cameras(run: &Run, start: Vec3) -> Vec<(String, Camera)> {
    let own = run.opened.scene().into_iter().flat_map(Scene::cameras);
    let mut cameras: Vec<_> = own.map(|(name, camera)| (name, camera.clone())).collect();
    if cameras.is_empty() {
        let rail = (0..=14_u8)
            .map(|step| start + (Vec2::from_angle(0.4 * f32::from(step)) * 16.0).extend(10.0));
        cameras = vec![
            ("follow", Camera::follow().distance(6.0).widen(14.0, 5.0)),
            ("first person", Camera::first_person().widen(10.0, 5.0)),
            ("overhead", Camera::overhead().distance(30.0)),
            ("track", Camera::track(rail).field_of_view(45.0)),
        ];
    }
    cameras.into_iter().map(|(name, camera)| (name.to_owned(), camera)).collect()
}
