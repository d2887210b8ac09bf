//! A network and the observation that it was trained on, under a name that trees know it by.

use std::sync::Arc;

use throng_io::unknown_name;
use throng_systems::nav::Terrain;

use super::{Network, Observation, Sensor};
use crate::core::check_name;
use crate::perception::InfluenceLayers;
use crate::{Error, Result};

/// A learned policy, for [`Simulation::add_policy`](crate::Simulation::add_policy).
#[derive(Clone, Debug)]
pub struct Policy {
    name: String,
    observation: Observation,
    pub(crate) network: Network,
}

impl Policy {
    /// A policy that gives `network` each agent's `observation`.
    pub fn new(name: impl Into<String>, observation: Observation, network: Network) -> Self {
        Self { name: name.into(), observation, network }
    }
}

/// A [`Policy`] that has been checked against a simulation.
#[derive(Debug)]
pub(crate) struct CheckedPolicy {
    pub(crate) name: String,
    pub(crate) sensor: Sensor,
    pub(crate) network: Network,
}

/// The policies of a simulation. A policy never changes once it has been added.
#[derive(Clone, Default)]
pub(crate) struct Policies(Vec<Arc<CheckedPolicy>>);

impl Policies {
    fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|policy| policy.name.as_str())
    }

    pub(crate) fn named(&self, name: &str) -> Result<&Arc<CheckedPolicy>> {
        let found = self.0.iter().find(|policy| policy.name == name);
        found.ok_or_else(|| Error::invalid(unknown_name("policy", name, self.names())))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &CheckedPolicy> {
        self.0.iter().map(|policy| &**policy)
    }

    pub(crate) fn add(
        &mut self,
        Policy { name, observation, network }: Policy,
        terrain: Option<&Terrain>,
        layers: &InfluenceLayers,
    ) -> Result<()> {
        check_name("policy", &name, self.names())?;
        let sensor = Sensor::new(&observation, terrain, layers)?;
        if observation.size() != network.inputs() {
            return Err(Error::invalid(format!(
                "the policy `{name}` observes {} numbers, but its network takes {}; it must observe what it was trained on",
                observation.size(),
                network.inputs()
            )));
        }
        self.0.push(Arc::new(CheckedPolicy { name, sensor, network }));
        Ok(())
    }
}
