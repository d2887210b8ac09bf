//! The user as a character: from the window's events to controls, cameras and barriers.

mod display;
mod setup;

use std::collections::VecDeque;

use anyhow::Result;
use egui::{Color32, Event};
use glam::{Vec2, Vec3};
use throng::{
    AgentId, Aim, AimAssist, Bindings, Camera, CameraManager, Controls, Input, ObstacleId, Rumble,
    Simulation,
};

use crate::run::{Level, Run};
use crate::world::{PlayerView, Sketch, obstacle_on};

/// Degrees for each point that the pointer moves, and for each second that a key is held.
const POINTER_TURN: f32 = 0.25;
const KEY_TURN: f32 = 140.0;
/// Seconds from one camera to the next.
const BLEND: f32 = 0.7;
/// Half the thickness and half the length of a barrier, in metres.
const BARRIER: Vec2 = Vec2::new(0.2, 2.5);
/// Metres between a barrier and the body that it is put beside, and that one is thrown without a target.
const BARRIER_GAP: f32 = 0.6;
const THROW: f32 = 8.0;
/// With more, the oldest is taken away.
const MOST_BARRIERS: usize = 6;
const MARK: Color32 = Color32::from_rgb(255, 235, 130);

pub(crate) struct Player {
    pub(crate) agent: AgentId,
    /// The steps that had been taken when it began, and when its character was last alive.
    lifetime: [u64; 2],
    input: Input,
    contexts: Vec<Bindings>,
    cameras: Vec<(String, Camera)>,
    /// The index of the one in use.
    camera: usize,
    manager: CameraManager,
    assist: AimAssist,
    rumble: Rumble,
    motors: [f32; 2],
    /// The last that were given.
    controls: Option<Controls>,
    barriers: VecDeque<ObstacleId>,
    /// As it was last seen.
    health: Option<f32>,
    feet: Vec3,
}

impl Player {
    /// Takes over a character, or brings one in `near` a place.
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
            motors: [0.0; 2],
            controls: None,
            barriers: VecDeque::new(),
            health: None,
            feet: state.position.into(),
        })
    }

    /// Hands the character back, which then stands.
    pub(crate) fn leave(self, run: &mut Run) {
        let agent = self.agent;
        if run.simulation.contains(agent) && run.simulation.tick() == run.history.newest() {
            run.act(move |simulation| simulation.control(agent, Controls::default()));
        }
    }

    pub(crate) fn after_step(&mut self, simulation: &Simulation) {
        self.rumble.feel(simulation.events(), self.agent);
        let health = simulation.number(self.agent, "health").ok();
        if self.health.is_some() && health < self.health {
            self.rumble.pulse([1.0, 0.7], 0.4);
        }
        self.health = health;
        if simulation.contains(self.agent) {
            self.lifetime[1] = simulation.tick();
        }
    }

    /// Takes in a frame's events. The pointer counts only while it is over the `world`, or drags from there.
    fn listen(&mut self, ui: &egui::Ui, world: Option<&egui::Response>) {
        let (events, modifiers, is_focused) =
            ui.input(|input| (input.events.clone(), input.modifiers, input.focused));
        if !is_focused || ui.text_edit_focused() {
            return self.input.release_all();
        }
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
                    if !pressed || world.is_some_and(egui::Response::contains_pointer) =>
                {
                    self.input.set(&format!("Mouse {button:?}"), pressed.into());
                }
                _ => {}
            }
        }
        set_modifiers(&mut self.input, modifiers);
        let drag = world.map_or(egui::Vec2::ZERO, egui::Response::drag_delta) * POINTER_TURN;
        self.input.set("Mouse X", drag.x);
        self.input.set("Mouse Y", -drag.y);
    }

    fn aim(&self, simulation: &Simulation) -> Option<Aim> {
        let is_aiming = self.input.is_down("aim");
        is_aiming.then(|| {
            self.assist.aim(simulation, self.agent, self.manager.heading([0.0, 1.0])).ok()
        })?
    }

    /// Acts on a frame of so many `seconds`. The character heeds it only while the clock runs.
    pub(crate) fn control(
        &mut self,
        ui: &egui::Ui,
        world: Option<&egui::Response>,
        run: &mut Run,
        seconds: f32,
        is_running: bool,
    ) {
        self.input.end_frame(seconds);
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
            run.tell(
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
        self.use_barriers(run, aim);
        if self.input.was_pressed("aim") || self.input.was_released("aim") {
            let switch =
                if self.input.is_down("aim") { Input::activate } else { Input::deactivate };
            run.tell(switch(&mut self.input, setup::AIMING).map_err(Into::into));
        }
    }

    /// Where a barrier would come down: its middle, and the way across it.
    fn barrier_spot(&self, simulation: &Simulation, aim: Option<Aim>) -> Option<(Vec3, Vec2)> {
        let own = simulation.agent(self.agent).ok()?;
        let (position, clear) = (Vec2::from(own.position), BARRIER.x + BARRIER_GAP);
        let way = aim.map_or(-Vec2::from(own.facing), |aim| aim.direction.into());
        let metres = match aim
            .map(|aim| aim.target.and_then(|target| simulation.agent(target).ok()))
        {
            Some(Some(target)) => position.distance(target.position.into()) - target.radius - clear,
            Some(None) => THROW,
            None => 0.0,
        };
        Some(((position + way * metres.max(own.radius + clear)).extend(own.height), way))
    }

    fn use_barriers(&mut self, run: &mut Run, aim: Option<Aim>) {
        // Those of a future that was rewound are gone.
        self.barriers.retain(|&barrier| run.simulation.is_open(barrier).is_ok());
        let is_put =
            self.input.was_pressed(if aim.is_some() { "throw barrier" } else { "drop barrier" });
        if let Some((middle, way)) = self.barrier_spot(&run.simulation, aim).filter(|_| is_put) {
            if run.simulation.map().is_none() {
                return run.say(
                    Level::Warning,
                    "barriers need a map, and this scene has open ground".to_owned(),
                );
            }
            let barrier = obstacle_on(&run.simulation, barrier_corners(middle, way), middle.z);
            self.barriers
                .extend(run.act(move |simulation| simulation.add_obstacle(barrier.clone())));
            self.rumble.pulse([0.4, 0.1], 0.2);
        }
        let kept = if self.input.was_pressed("clear barriers") { 0 } else { MOST_BARRIERS };
        for barrier in self.barriers.drain(..self.barriers.len().saturating_sub(kept)) {
            run.act(move |simulation| simulation.remove_obstacle(barrier));
        }
    }

    /// For a frame of so many `seconds`, which shows the world so many `behind` its last step.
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
        // A desk has no motors, so the heavy one shakes the view.
        let last = std::mem::replace(&mut self.motors, self.rumble.update(seconds));
        self.manager.shake(self.motors[0] - last[0]);
        let viewpoint = self.manager.update(seconds, self.feet, velocity, simulation.map()).ok()?;
        let (mut marks, aim) = (Sketch::default(), self.aim(simulation));
        if let Some((middle, way)) = self.barrier_spot(simulation, aim).filter(|_| aim.is_some()) {
            let corners = barrier_corners(middle, way).map(|corner| corner.extend(middle.z));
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

fn barrier_corners(middle: Vec3, way: Vec2) -> [Vec2; 4] {
    [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]]
        .map(|side| middle.truncate() + way.rotate(BARRIER * Vec2::from(side)))
}
