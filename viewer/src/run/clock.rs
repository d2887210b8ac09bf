//! When steps are taken: in time with the frames, one by one, or on the way to a step of the past.

use std::time::{Duration, Instant};

use throng::{FixedStep, Simulation};

use super::{Level, Run};

/// The time that a frame may spend on steps after its first, so that the window stays responsive.
const FRAME_BUDGET: Duration = Duration::from_millis(30);
/// The longest frame that the simulation catches up with, in seconds.
const LONGEST_FRAME: f32 = 0.25;

/// Is called before and after each new step.
pub(crate) trait Observer {
    fn before_step(&mut self, simulation: &mut Simulation);

    /// Returns a description of the breakpoint that was hit, if any.
    fn after_step(&mut self, simulation: &mut Simulation) -> Option<String>;
}

/// Why steps end early.
enum Stop {
    Breakpoint(String),
    Failure(throng::Error),
}

impl From<throng::Error> for Stop {
    fn from(error: throng::Error) -> Self {
        Self::Failure(error)
    }
}

pub(crate) struct Clock {
    /// Simulated seconds in each real one.
    pub(crate) speed: f32,
    /// The speed that has lately been achieved.
    pub(crate) achieved: f32,
    /// Why the run has paused by itself.
    pub(crate) reason: Option<String>,
    pub(crate) fixed: FixedStep,
    is_running: bool,
    /// Whether the next frame is the first since a pause.
    is_resuming: bool,
    /// The earlier step that the run is seeking.
    target: Option<u64>,
}

impl Default for Clock {
    fn default() -> Self {
        Self {
            speed: 1.0,
            achieved: 1.0,
            reason: None,
            fixed: FixedStep::default(),
            is_running: true,
            is_resuming: true,
            target: None,
        }
    }
}

impl Clock {
    pub(crate) fn is_running(&self) -> bool {
        self.is_running
    }

    /// Whether the next frame has work.
    pub(crate) fn is_busy(&self) -> bool {
        self.is_running || self.target.is_some()
    }

    /// The step that the run is at, or on the way to.
    pub(crate) fn position(&self, run: &Run) -> u64 {
        self.target.unwrap_or(run.simulation.tick())
    }

    pub(crate) fn set_running(&mut self, is_running: bool) {
        *self = Self { speed: self.speed, achieved: self.speed, is_running, ..Self::default() };
    }

    /// Pauses, and goes to a step that has been taken before.
    pub(crate) fn seek(&mut self, tick: u64) {
        self.set_running(false);
        self.target = Some(tick);
    }

    /// Takes one step and pauses. While rewound, it replays the recorded step.
    pub(crate) fn step(&mut self, run: &mut Run, observer: &mut dyn Observer) {
        match self.position(run) {
            tick if tick < run.history.newest() => self.seek(tick + 1),
            _ => {
                self.set_running(false);
                run.prepare_new_step();
                observer.before_step(&mut run.simulation);
                let stepped = run.simulation.step().map(drop).map_err(Stop::from);
                let Run { simulation, history, timings, log, .. } = run;
                let done =
                    stepped.and_then(|()| after_step(simulation, history, timings, log, observer));
                self.conclude(run, done);
            }
        }
    }

    /// Takes the steps of a frame that lasted so many `seconds`.
    pub(crate) fn advance(&mut self, run: &mut Run, seconds: f32, observer: &mut dyn Observer) {
        if let Some(target) = self.target {
            return self.approach(run, target, observer);
        } else if !self.is_running {
            return;
        }
        let mut due = seconds.min(LONGEST_FRAME) * self.speed;
        if std::mem::take(&mut self.is_resuming) {
            run.prepare_new_step();
            // Agents are drawn up to a step behind, and would otherwise jump back.
            due = run.simulation.dt();
        }
        let Run { simulation, history, timings, log, .. } = run;
        let affordable = FRAME_BUDGET
            .div_duration_f32(simulation.report().duration.max(Duration::from_micros(30)));
        self.fixed = std::mem::take(&mut self.fixed).max_steps(affordable as u32);
        let (first, dropped) = (simulation.tick(), self.fixed.dropped());
        observer.before_step(simulation);
        let done = self.fixed.advance(simulation, Duration::from_secs_f32(due), |simulation| {
            after_step(simulation, history, timings, log, observer)?;
            observer.before_step(simulation);
            Ok(())
        });
        let made = due - (self.fixed.dropped() - dropped).as_secs_f32();
        self.achieved +=
            (made.min(seconds * self.speed) / seconds.max(1e-4) - self.achieved) * seconds.min(0.5);
        if simulation.tick() != first || done.is_err() {
            self.conclude(run, done.map(drop));
        }
    }

    fn approach(&mut self, run: &mut Run, target: u64, observer: &mut dyn Observer) {
        let (start, mut hit) = (Instant::now(), None);
        run.is_behind_edits = true;
        while self.target.is_some() && start.elapsed() < FRAME_BUDGET {
            let is_there =
                run.history.approach(&mut run.simulation, target, |simulation, is_last| {
                    if is_last {
                        observer.before_step(simulation);
                    }
                    simulation.step()?;
                    hit = is_last.then(|| observer.after_step(simulation)).flatten();
                    Ok(())
                });
            self.target = self.target.filter(|_| is_there == Ok(false));
            self.conclude(run, is_there.map(drop).map_err(Stop::from));
        }
        self.reason = self.reason.take().or(hit);
    }

    fn conclude(&mut self, run: &mut Run, done: Result<(), Stop>) {
        run.revision += 1;
        let (level, reason) = match done {
            Ok(()) => return,
            Err(Stop::Breakpoint(reason)) => (Level::Note, reason),
            Err(Stop::Failure(error)) => (Level::Error, error.to_string()),
        };
        self.set_running(false);
        run.log(level, self.reason.insert(reason).clone());
    }
}

fn after_step(
    simulation: &mut Simulation,
    history: &mut super::History,
    timings: &mut super::Timings,
    log: &mut super::Log,
    observer: &mut dyn Observer,
) -> Result<(), Stop> {
    let hit = observer.after_step(simulation);
    history.follow(simulation)?;
    timings.follow(simulation.report());
    log.follow(simulation);
    hit.map_or(Ok(()), |reason| Err(Stop::Breakpoint(reason)))
}
