//! The user as a character: from the window's events to controls, cameras and barriers.

mod barriers;
mod display;
mod setup;

use anyhow::Result;
use egui::{Color32, Event};
use glam::{Vec2, Vec3};
use throng::{
    AgentId, Aim, AimAssist, Bindings, Camera, CameraManager, Controls, Input, Motors, Rumble,
    Simulation,
};

use crate::run::Run;
use crate::world::{PlayerView, Sketch};

/// Degrees for each point that the pointer moves, and for each second that a key is held.
const POINTER_TURN: f32 = 0.25;
const KEY_TURN: f32 = 140.0;
/// Seconds of blending from one camera to the next.
const BLEND: f32 = 0.7;
const MARK: Color32 = Color32::from_rgb(255, 235, 130);

pub(crate) struct Player {
    pub(crate) agent: AgentId,
    /// The tick at which the player joined, and the last tick at which the character was alive.
    lifetime: [u64; 2],
    input: Input,
    contexts: Vec<Bindings>,
    cameras: Vec<(String, Camera)>,
    /// The index of the camera in use.
    camera: usize,
    manager: CameraManager,
    assist: AimAssist,
    rumble: Rumble,
    motors: Motors,
    /// The controls that were last sent to the simulation.
    controls: Option<Controls>,
    /// The character's health after the last step.
    health: Option<f32>,
    feet: Vec3,
}

impl Player {
    /// Takes over a character, or spawns one `near` a place.
    pub(crate) fn join(run: &mut Run, chosen: Option<AgentId>, near: Vec3) -> Result<Self> {
        let agent = setup::character(run, chosen, near)?;
        let (state, tick) = (run.simulation.character(agent)?, run.simulation.tick());
        let (contexts, cameras) =
            (setup::contexts(run), setup::cameras(run, state.position.into()));
        let (mut input, mut manager) =
            (Input::default(), CameraManager::new(cameras[0].1.clone())?);
        contexts.iter().try_for_each(|context| input.add(context.clone()))?;
        input.activate(setup::ON_FOOT)?;
        manager
            .turn(Vec2::from(run.simulation.agent(agent)?.facing).to_angle().to_degrees(), -20.0);
        Ok(Self {
            agent,
            lifetime: [tick; 2],
            input,
            contexts,
            cameras,
            camera: 0,
            manager,
            assist: setup::assist(run),
            rumble: Rumble::default(),
            motors: Motors::default(),
            controls: None,
            health: None,
            feet: state.position.into(),
        })
    }

    /// Whether the run has been rewound to before its character was there.
    pub(crate) fn is_before_spawn(&self, simulation: &Simulation) -> bool {
        simulation.tick() < self.lifetime[0] && !simulation.contains(self.agent)
    }

    pub(crate) fn after_step(&mut self, simulation: &Simulation) {
        self.rumble.feel(simulation.events(), self.agent);
        let health = simulation.number(self.agent, "health").ok();
        if self.health.is_some() && health < self.health {
            self.rumble.pulse(1.0, 0.7, 0.4);
        }
        self.health = health;
        if simulation.contains(self.agent) {
            self.lifetime[1] = simulation.tick();
        }
    }

    /// Passes a frame's events to the input. Clicks count only over the `world` view, and without
    /// that view no input counts.
    fn listen(&mut self, ui: &egui::Ui, world: Option<&egui::Response>) {
        let (events, modifiers, is_focused) =
            ui.input(|input| (input.events.clone(), input.modifiers, input.focused));
        let Some(world) = world.filter(|_| is_focused) else { return self.input.release_all() };
        // Otherwise Space would press the button that was clicked last.
        ui.memory_mut(|memory| memory.stop_text_input());
        let set_modifiers = |input: &mut Input, held: egui::Modifiers| {
            for (name, is_down) in [("Shift", held.shift), ("Ctrl", held.ctrl), ("Alt", held.alt)] {
                input.set(name, is_down.into());
            }
        };
        for event in events {
            match event {
                Event::Key { key, physical_key, pressed, modifiers, .. } => {
                    set_modifiers(&mut self.input, modifiers);
                    self.input.set(physical_key.unwrap_or(key).name(), pressed.into());
                }
                Event::PointerButton { button, pressed, .. }
                    if !pressed || world.contains_pointer() =>
                {
                    self.input.set(&format!("Mouse {button:?}"), pressed.into());
                }
                _ => {}
            }
        }
        set_modifiers(&mut self.input, modifiers);
        let drag = world.drag_delta() * POINTER_TURN;
        self.input.set("Mouse X", drag.x);
        self.input.set("Mouse Y", -drag.y);
    }

    fn aim(&self, simulation: &Simulation) -> Option<Aim> {
        let is_aiming = self.input.is_down("aim");
        is_aiming.then(|| {
            self.assist.aim(simulation, self.agent, self.manager.heading([0.0, 1.0])).ok()
        })?
    }

    /// Handles the input of a frame of so many `seconds`. The character obeys only while the clock
    /// runs.
    pub(crate) fn control(
        &mut self,
        ui: &egui::Ui,
        world: Option<&egui::Response>,
        run: &mut Run,
        seconds: f32,
        is_running: bool,
    ) {
        self.input.end_frame(seconds);
        let switch = if self.input.is_down("aim") { Input::activate } else { Input::deactivate };
        run.ok_or_log(switch(&mut self.input, setup::AIMING).map_err(Into::into));
        self.listen(ui, world);
        let aim = self.aim(&run.simulation);
        let [right, up] = [("look right", "turn right"), ("look up", "turn up")]
            .map(|(by_pointer, by_key)| {
                self.input.value(by_pointer) + self.input.value(by_key) * KEY_TURN * seconds
            })
            .map(|degrees| degrees * aim.map_or(1.0, |aim| aim.sensitivity));
        self.manager.turn(-right, up);
        if self.input.was_pressed("next camera") {
            self.camera = (self.camera + 1) % self.cameras.len();
            run.ok_or_log(
                self.manager
                    .blend_to(self.cameras[self.camera].1.clone(), BLEND)
                    .map_err(Into::into),
            );
        }
        if !is_running || !run.simulation.contains(self.agent) {
            self.controls = None;
            return;
        }
        let controls = Controls::default()
            .heading(self.manager.heading(self.input.stick("right", "ahead")))
            .run(self.input.is_down("run"))
            .jump(self.input.was_pressed("jump"));
        if self.controls.replace(controls) != Some(controls) {
            let agent = self.agent;
            run.act(move |simulation| simulation.control(agent, controls));
        }
        let is_put =
            self.input.was_pressed("throw barrier") || self.input.was_pressed("drop barrier");
        if let Some(corners) =
            barriers::corners(&run.simulation, self.agent, aim).filter(|_| is_put)
        {
            barriers::put(run, corners);
            self.rumble.pulse(0.4, 0.1, 0.2);
        }
        if self.input.was_pressed("clear barriers") {
            barriers::clear(run);
        }
    }

    /// The player's view for a frame of so many `seconds`, which shows the world `behind` seconds
    /// before its last step.
    pub(crate) fn view(
        &mut self,
        simulation: &Simulation,
        seconds: f32,
        behind: f32,
    ) -> Option<PlayerView> {
        let velocity = simulation.character(self.agent).map_or(Vec3::ZERO, |state| {
            self.feet = Vec3::from(state.position) - Vec3::from(state.velocity) * behind;
            state.velocity.into()
        });
        // A keyboard has no motors, so the heavy motor shakes the view.
        let last = std::mem::replace(&mut self.motors, self.rumble.update(seconds));
        self.manager.shake(self.motors.heavy - last.heavy);
        let viewpoint = self.manager.update(seconds, self.feet, velocity, simulation.map()).ok()?;
        let (mut marks, aim) = (Sketch::default(), self.aim(simulation));
        if let Some(corners) =
            barriers::corners(simulation, self.agent, aim).filter(|_| aim.is_some())
        {
            (0..4).for_each(|side| marks.line([corners[side], corners[(side + 1) % 4]], 2.0, MARK));
        }
        if let Some(target) = aim.and_then(|aim| simulation.agent(aim.target?).ok()) {
            marks.ring(
                Vec2::from(target.position).extend(target.height),
                target.radius + 0.3,
                2.5,
                MARK,
            );
        }
        Some(PlayerView { viewpoint, agent: self.agent, feet: self.feet, marks })
    }
}

/// Releases the characters that are still controlled by a player who has left.
pub(crate) fn release_others(run: &mut Run, player: Option<&Player>) {
    let is_held =
        |agent: &AgentId| run.simulation.character(*agent).is_ok_and(|state| state.is_controlled);
    let others = run
        .simulation
        .characters()
        .filter(|&agent| player.is_none_or(|player| player.agent != agent));
    for agent in others.filter(is_held).collect::<Vec<_>>() {
        run.act(move |simulation| simulation.release_control(agent));
    }
}
