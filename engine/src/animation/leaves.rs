//! Runs an animator's leaves for a block of agents.

use throng_systems::crowd::{Cue, Playback, Timing, View, purpose};
use throng_systems::decide::{
    Ask, BLOCK, Column, ExceededLimit, Experience, LeafCall, QTable, Status, StatusMasks,
    TraceReason, TreeHost,
};
use throng_systems::math::{InstructionSet, Random, set_bits};

use crate::behaviour::{BoundTree, ClipLeaf, ClipUse};
use crate::core::limits::{DURATION, MILLISECONDS, RANGE, SHARE};
use crate::core::{Texts, Time};

/// What all blocks share in one step.
#[derive(Clone, Copy)]
pub(super) struct Shared<'a> {
    pub(super) set: InstructionSet,
    pub(super) time: Time,
    pub(super) seed: u64,
    pub(super) texts: &'a Texts,
}

/// The evaluator's host for one block of agents.
pub(super) struct ClipHost<'a> {
    pub(super) shared: Shared<'a>,
    pub(super) machines: &'a BoundTree,
    /// The crowd's.
    pub(super) stride: f32,
    pub(super) view: &'a View<'a>,
    pub(super) playbacks: &'a mut [Playback],
    pub(super) registers: &'a mut [Column],
    /// How many random numbers each agent has drawn in this step.
    pub(super) draws: [u32; BLOCK],
}

const NO_CUE: Cue = Cue { clip: 0, timing: Timing::Loop, length: 1.0, time: 0.0, weight: 0.0 };

impl ClipHost<'_> {
    fn evaluate(&mut self, code: u32, agents: u64, blackboard: &mut [Column]) -> Column {
        let (code, registers) =
            (self.machines.tree().code(code), std::mem::take(&mut self.registers));
        let values = *code.run((self.shared.set, agents), blackboard, registers, |lane, ask| {
            self.answer(lane, ask)
        });
        self.registers = registers;
        values
    }

    /// The clips that a leaf asks of each of `agents`.
    fn cues(
        &mut self,
        leaf: &ClipLeaf,
        agents: u64,
        blackboard: &mut [Column],
    ) -> [[Cue; 2]; BLOCK] {
        let by = leaf.by.map_or([0.0; BLOCK], |code| self.evaluate(code, agents, blackboard));
        let mut cues = [[NO_CUE; 2]; BLOCK];
        for (index, clip) in leaf.clips.iter().enumerate() {
            let weights = by.map(|value| weight(&leaf.clips, index, value));
            let lanes = set_bits(agents)
                .fold(0, |lanes, lane| lanes | u64::from(weights[lane] > 0.0) << lane);
            if lanes == 0 {
                continue;
            }
            let [lengths, times] = [clip.length, clip.time]
                .map(|code| code.map(|code| self.evaluate(code, lanes, blackboard)));
            for lane in set_bits(lanes) {
                let length = match (&lengths, clip.timing) {
                    (None, _) => self.stride,
                    (Some(metres), Timing::Gait) => RANGE.clamp(metres[lane]),
                    (Some(milliseconds), _) => DURATION.clamp(milliseconds[lane] / 1000.0),
                };
                // Only neighbours have weight together, so each has a place of its own.
                cues[lane][index % 2] = Cue {
                    clip: clip.clip,
                    timing: clip.timing,
                    length,
                    time: times.as_ref().map_or(0.0, |times| SHARE.clamp(times[lane])),
                    weight: weights[lane],
                };
            }
        }
        cues
    }
}

/// The weight of one clip of a blend: 1 at its own value, and 0 from its neighbours' on.
fn weight(clips: &[ClipUse], index: usize, value: f32) -> f32 {
    let own = clips[index].at;
    let neighbour = clips.get(if value < own { index.wrapping_sub(1) } else { index + 1 });
    neighbour.map_or(1.0, |other| ((other.at - value) / (other.at - own)).max(0.0))
}

impl TreeHost for ClipHost<'_> {
    fn call(
        &mut self,
        leaf: u32,
        call: LeafCall,
        agents: u64,
        blackboard: &mut [Column],
    ) -> StatusMasks {
        // The clips of a leaf that is halted play on, until another leaf fades them out.
        if matches!(call, LeafCall::Enter | LeafCall::Halt) {
            return StatusMasks::default();
        }
        let leaf = &self.machines.clips().leaves[leaf as usize];
        let cues = self.cues(leaf, agents, blackboard);
        let (fades, mut ended) = (self.evaluate(leaf.fade_msec, agents, blackboard), 0);
        for lane in set_bits(agents) {
            let (playback, [first, _]) = (&mut self.playbacks[lane], &cues[lane]);
            if call == LeafCall::Start && first.timing == Timing::Once {
                playback.rewind(first);
            }
            let fade = MILLISECONDS.clamp(fades[lane]) / 1000.0;
            playback.play(cues[lane], fade, &self.view.gaits[lane]);
            ended |= u64::from(leaf.finishes && playback.has_ended(first)) << lane;
        }
        StatusMasks::all(Status::Success, ended)
    }

    fn instruction_set(&self) -> InstructionSet {
        self.shared.set
    }

    fn answer(&mut self, lane: usize, ask: Ask) -> [f32; 2] {
        let Shared { time, seed, texts, .. } = self.shared;
        match ask {
            Ask::Random => {
                self.draws[lane] += 1;
                let (draw, agent) = (self.draws[lane].into(), self.view.ids[lane].to_bits());
                [Random::keyed(seed, [purpose::ANIMATOR, time.tick, draw, agent]).unit(), 0.0]
            }
            // Only a join can fail, and an animator has none.
            Ask::Text(operation, operands) => {
                texts.operate(operation, operands).unwrap_or_default()
            }
        }
    }

    fn report_limit(&mut self, _: usize, _: u64, _: ExceededLimit) {}

    fn q_table(&self, _: u32) -> &QTable {
        unreachable!("an animator has no learners")
    }

    fn learn(&mut self, _: u32, _: Experience) {}

    fn traced(&self) -> u64 {
        0
    }

    fn trace(&mut self, _: usize, _: u64, _: StatusMasks, _: TraceReason) {}
}
