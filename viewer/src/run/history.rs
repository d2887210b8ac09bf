//! The past of a run: snapshots, and what the user did between them.

use throng::{Result, Simulation, Snapshot};

/// The most agents in all snapshots together, which is about a gigabyte.
const AGENTS_KEPT: usize = 3_000_000;
/// The bounds of the limit on the number of snapshots.
const SNAPSHOTS_KEPT: [usize; 2] = [6, 120];
/// The steps between snapshots at first. The spacing doubles whenever there are too many snapshots.
const FIRST_SPACING: u64 = 10;

type Action = Box<dyn Fn(&mut Simulation) -> Result<()>>;

struct Checkpoint {
    snapshot: Snapshot,
    /// The number of actions that the snapshot includes.
    actions: usize,
    /// Whether the snapshot includes a change that no action repeats.
    is_pinned: bool,
}

/// Snapshots and the user's actions, from which any step since the oldest snapshot can be replayed
/// bit for bit.
pub(crate) struct History {
    /// Oldest first; never empty.
    kept: Vec<Checkpoint>,
    /// The user's actions, each with the tick at which it was taken.
    actions: Vec<(u64, Action)>,
    /// The number of actions that the simulation includes as it is now.
    done: usize,
    newest: u64,
    spacing: u64,
}

impl History {
    pub(super) fn of(simulation: &Simulation) -> Result<Self> {
        let kept =
            vec![Checkpoint { snapshot: simulation.snapshot()?, actions: 0, is_pinned: true }];
        Ok(Self {
            kept,
            actions: Vec::new(),
            done: 0,
            newest: simulation.tick(),
            spacing: FIRST_SPACING,
        })
    }

    pub(crate) fn oldest(&self) -> u64 {
        self.kept[0].snapshot.tick()
    }

    pub(crate) fn newest(&self) -> u64 {
        self.newest
    }

    /// Forgets what came after the step that the simulation is at.
    pub(super) fn branch(&mut self, simulation: &Simulation) {
        self.newest = simulation.tick();
        self.actions.truncate(self.done);
        self.kept.retain(|kept| kept.snapshot.tick() <= self.newest);
    }

    pub(super) fn act<T>(
        &mut self,
        simulation: &mut Simulation,
        act: impl Fn(&mut Simulation) -> Result<T> + 'static,
    ) -> Result<T> {
        let outcome = act(simulation)?;
        self.branch(simulation);
        self.actions.push((self.newest, Box::new(move |simulation| act(simulation).map(drop))));
        self.done += 1;
        Ok(outcome)
    }

    pub(super) fn pin(&mut self, simulation: &Simulation) -> Result<()> {
        self.branch(simulation);
        self.keep(simulation, true)
    }

    /// Records a new step, and takes a snapshot if one is due.
    pub(super) fn follow(&mut self, simulation: &Simulation) -> Result<()> {
        self.newest = simulation.tick();
        if self.newest.is_multiple_of(self.spacing) { self.keep(simulation, false) } else { Ok(()) }
    }

    fn keep(&mut self, simulation: &Simulation, is_pinned: bool) -> Result<()> {
        let snapshot = simulation.snapshot()?;
        self.kept.pop_if(|last| last.snapshot.tick() == snapshot.tick());
        self.kept.push(Checkpoint { snapshot, actions: self.done, is_pinned });
        let most = (AGENTS_KEPT / simulation.agent_count().max(1))
            .clamp(SNAPSHOTS_KEPT[0], SNAPSHOTS_KEPT[1]);
        while self.kept.len() > most {
            if self.kept.iter().filter(|kept| kept.is_pinned).count() > most / 2 {
                // Too many snapshots are pinned for thinning to make room, so the oldest is
                // dropped.
                self.kept.remove(0);
                self.kept[0].is_pinned = true;
            } else {
                self.spacing *= 2;
                self.kept.retain(|kept| {
                    kept.is_pinned || kept.snapshot.tick().is_multiple_of(self.spacing)
                });
            }
        }
        Ok(())
    }

    /// Takes one `step` toward a `target` in the past, or restores a snapshot, and returns whether
    /// the target is reached. Where it can, it arrives by a step, so that the debuggers have a step
    /// to show; `step` is told whether it is that last step.
    pub(super) fn approach(
        &mut self,
        simulation: &mut Simulation,
        target: u64,
        step: impl FnOnce(&mut Simulation, bool) -> Result<()>,
    ) -> Result<bool> {
        let target = target.clamp(self.oldest(), self.newest);
        let serves = |kept: &&Checkpoint| kept.snapshot.tick() < target + u64::from(kept.is_pinned);
        let nearest = self.kept.iter().rfind(serves).unwrap_or(&self.kept[0]);
        if !(nearest.snapshot.tick()..=target).contains(&simulation.tick()) {
            simulation.restore(&nearest.snapshot)?;
            self.done = nearest.actions;
        } else if simulation.tick() < target {
            step(simulation, simulation.tick() + 1 == target)?;
        }
        while let Some((_, act)) =
            self.actions.get(self.done).filter(|(tick, _)| *tick == simulation.tick())
        {
            act(simulation)?;
            self.done += 1;
        }
        Ok(simulation.tick() == target)
    }
}
