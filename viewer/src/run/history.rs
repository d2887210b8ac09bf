//! The past of a run: snapshots, and what the user did between them.

use throng::{Result, Simulation, Snapshot};

/// The agents in all snapshots together, which is a gigabyte or so; and the range of their number.
const AGENTS_KEPT: usize = 3_000_000;
const SNAPSHOTS_KEPT: [usize; 2] = [6, 120];
/// Steps between snapshots at first. It doubles whenever they have become too many.
const FIRST_SPACING: u64 = 10;

type Act = Box<dyn Fn(&mut Simulation) -> Result<()>>;

struct Kept {
    snapshot: Snapshot,
    /// The number of acts that it includes.
    acts: usize,
    /// Whether it includes a change that no act repeats.
    is_pinned: bool,
}

/// Any step from the oldest snapshot to the newest step can be gone back to, bit for bit.
pub(crate) struct History {
    /// Oldest first; never empty.
    kept: Vec<Kept>,
    /// Each with the steps that had been taken.
    acts: Vec<(u64, Act)>,
    /// The number of acts that the simulation includes as it is now.
    done: usize,
    newest: u64,
    spacing: u64,
}

impl History {
    pub(super) fn of(simulation: &Simulation) -> Result<Self> {
        let kept = vec![Kept { snapshot: simulation.snapshot()?, acts: 0, is_pinned: true }];
        Ok(Self {
            kept,
            acts: Vec::new(),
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
        self.acts.truncate(self.done);
        self.kept.retain(|kept| kept.snapshot.tick() <= self.newest);
    }

    pub(super) fn act<T>(
        &mut self,
        simulation: &mut Simulation,
        act: impl Fn(&mut Simulation) -> Result<T> + 'static,
    ) -> Result<T> {
        let outcome = act(simulation)?;
        self.branch(simulation);
        self.acts.push((self.newest, Box::new(move |simulation| act(simulation).map(drop))));
        self.done += 1;
        Ok(outcome)
    }

    pub(super) fn pin(&mut self, simulation: &Simulation) -> Result<()> {
        self.branch(simulation);
        self.keep(simulation, true)
    }

    /// Call it after each new step.
    pub(super) fn follow(&mut self, simulation: &Simulation) -> Result<()> {
        self.newest = simulation.tick();
        if self.newest.is_multiple_of(self.spacing) { self.keep(simulation, false) } else { Ok(()) }
    }

    fn keep(&mut self, simulation: &Simulation, is_pinned: bool) -> Result<()> {
        let snapshot = simulation.snapshot()?;
        self.kept.pop_if(|last| last.snapshot.tick() == snapshot.tick());
        self.kept.push(Kept { snapshot, acts: self.done, is_pinned });
        let most = (AGENTS_KEPT / simulation.agent_count().max(1))
            .clamp(SNAPSHOTS_KEPT[0], SNAPSHOTS_KEPT[1]);
        while self.kept.len() > most {
            if self.kept.iter().filter(|kept| kept.is_pinned).count() > most / 2 {
                // Thinning cannot make room, so the past begins later.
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

    /// Takes one `step` toward a `target` in the past, or restores a snapshot, and tells whether it is there. Where
    /// it can, it gets there by a step, so that there is one to debug; `step` is told whether it is that one.
    pub(super) fn approach(
        &mut self,
        simulation: &mut Simulation,
        target: u64,
        step: impl FnOnce(&mut Simulation, bool) -> Result<()>,
    ) -> Result<bool> {
        let target = target.clamp(self.oldest(), self.newest);
        let serves = |kept: &&Kept| kept.snapshot.tick() < target + u64::from(kept.is_pinned);
        let nearest = self.kept.iter().rfind(serves).unwrap_or(&self.kept[0]);
        if !(nearest.snapshot.tick()..=target).contains(&simulation.tick()) {
            simulation.restore(&nearest.snapshot)?;
            self.done = nearest.acts;
        } else if simulation.tick() < target {
            step(simulation, simulation.tick() + 1 == target)?;
        }
        while let Some((_, act)) =
            self.acts.get(self.done).filter(|(tick, _)| *tick == simulation.tick())
        {
            act(simulation)?;
            self.done += 1;
        }
        Ok(simulation.tick() == target)
    }
}
