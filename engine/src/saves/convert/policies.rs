//! Learned policies.

use serde_bytes::ByteBuf;

use super::{Convert, convert_variants, durable};
use crate::learning::{CheckedPolicy, Policies};
use crate::state::State;
use crate::{Frame, Network, Observation, Policy, Result, Teams};

convert_variants!(Frame => durable::Frame { World => World, Facing => Facing, Goal => Goal });
convert_variants!(Teams => durable::ObservedTeams { All => All, Own => Own, Others => Others });

pub(super) fn capture(policies: &Policies) -> Vec<durable::Policy> {
    let policy = |policy: &CheckedPolicy| durable::Policy {
        name: policy.name.clone(),
        observation: policy.sensor.observation.capture(),
        onnx: ByteBuf::from(policy.network.as_bytes()),
    };
    policies.iter().map(policy).collect()
}

pub(super) fn restore(state: &mut State, saved: &[durable::Policy]) -> Result<()> {
    let terrain = state.navigation.as_ref().map(|navigation| navigation.terrain());
    saved.iter().try_for_each(|durable::Policy { name, observation, onnx }| {
        let network = Network::from_save(onnx)
            .map_err(|error| error.about(format_args!("the policy `{name}`")))?;
        let policy = Policy::new(name, Observation::restore(observation), network);
        state.policies.add(policy, terrain, &state.layers)
    })
}

impl Convert for Observation {
    type Durable = durable::Observation;

    fn capture(&self) -> durable::Observation {
        let neighbours = self.neighbours.iter().map(|list| durable::ObservedNeighbours {
            count: list.count,
            range: list.range,
            teams: list.teams.capture(),
        });
        let patches = self.patches.iter().map(|patch| durable::ObservedPatch {
            layer: patch.layer.clone(),
            side: patch.side,
            spacing: patch.spacing,
        });
        durable::Observation {
            frame: self.frame.capture(),
            velocity: self.velocity,
            goal_range: self.goal,
            neighbours: neighbours.collect(),
            rays: self.rays,
            values: self.values.clone(),
            patches: patches.collect(),
        }
    }

    fn restore(saved: &durable::Observation) -> Self {
        let mut observation = Self {
            frame: Frame::restore(&saved.frame),
            velocity: saved.velocity,
            goal: saved.goal_range,
            rays: saved.rays,
            values: saved.values.clone(),
            ..Self::default()
        };
        for list in &saved.neighbours {
            observation =
                observation.neighbours(list.count, list.range, Teams::restore(&list.teams));
        }
        saved.patches.iter().fold(observation, |observation, patch| {
            observation.patch(&patch.layer, patch.side, patch.spacing)
        })
    }
}
