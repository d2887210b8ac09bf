//! What a simulation and a crowd offer to the tree that is compiled for them.

use throng_systems::crowd::CrowdConfig;
use throng_systems::nav::Terrain;

use super::leaves::Requirement;
use super::xml::Element;
use super::{HostLeaf, TreeConfig};
use crate::core::Texts;
use crate::groups::Units;
use crate::learning::Policies;
use crate::messages::{Bus, MessageQueue, SENSE_MESSAGES};
use crate::objects::Objects;
use crate::perception::InfluenceLayers;
use crate::world::Components;
use crate::{Error, Result};

/// The parts of a simulation that a tree can name.
#[derive(Clone, Copy)]
pub(crate) struct Resources<'a> {
    pub(crate) host_leaves: &'a [HostLeaf],
    pub(crate) terrain: Option<&'a Terrain>,
    pub(crate) layers: &'a InfluenceLayers,
    pub(crate) objects: &'a Objects,
    pub(crate) units: &'a Units,
    pub(crate) bus: &'a Bus,
    pub(crate) policies: &'a Policies,
    pub(crate) texts: &'a Texts,
    pub(crate) components: &'a Components,
}

/// The simulation and the crowd that a tree is compiled for. It looks up the names in ports, and
/// checks what leaves require.
pub(super) struct BindContext<'a> {
    pub(super) resources: Resources<'a>,
    pub(super) config: &'a CrowdConfig,
    pub(super) tree_config: &'a TreeConfig,
}

impl<'a> BindContext<'a> {
    pub(super) fn host_leaf(&self, name: &str) -> Option<&'a HostLeaf> {
        self.resources.host_leaves.iter().find(|leaf| leaf.name() == name)
    }

    pub(super) fn host_names(&self) -> impl Iterator<Item = &str> {
        self.resources.host_leaves.iter().map(HostLeaf::name)
    }

    pub(super) fn layer(&self, name: &str, is_written: bool) -> Result<usize> {
        if is_written {
            self.resources.layers.index_to_stamp(name)
        } else {
            self.resources.layers.index(name)
        }
    }

    pub(super) fn object_kind(&self, name: &str) -> Result<usize> {
        self.resources.objects.kind(name)
    }

    pub(super) fn message_type(
        &self,
        name: &str,
        is_received: bool,
    ) -> Result<(usize, &'a MessageQueue)> {
        let number = if is_received {
            self.resources.bus.index(name)
        } else {
            self.resources.bus.index_to_send(name)
        }?;
        if number < SENSE_MESSAGES.len() {
            self.check_requirement(Requirement::Senses)?;
        }
        Ok((number, &self.resources.bus.queues[number]))
    }

    /// How many messages of a type an agent can hold.
    pub(super) fn inbox(&self, message_type: usize) -> usize {
        match &self.config.senses {
            Some(senses) if message_type < SENSE_MESSAGES.len() => 2 * senses.memory_capacity,
            _ => self.resources.bus.queues[message_type].inbox,
        }
    }

    /// Refuses a node whose `sense` and `team` ports ask for something that the crowd can never
    /// notice.
    pub(super) fn check_sense_ports(&self, element: &Element) -> Result<()> {
        let Some(senses) = &self.config.senses else { return Ok(()) };
        let sense = element.attribute("sense").unwrap_or_default().trim().to_lowercase();
        if [
            ("sight", senses.sight.is_none()),
            ("hearing", senses.hearing.is_none()),
            ("smell", senses.smell.is_none()),
        ]
        .contains(&(&sense, true))
        {
            return Err(Error::invalid(format!("the crowd has no `{sense}`")));
        }
        match element.attribute("team").and_then(|team| team.trim().parse::<u32>().ok()) {
            Some(_) if sense == "smell" => {
                Err(Error::invalid("a smell is of no team; give each team a layer of its own"))
            }
            Some(team) if senses.teams >> team & 1 == 0 => Err(Error::invalid(format!(
                "the crowd never notices team {team}; add that to its `notices`"
            ))),
            _ => Ok(()),
        }
    }

    pub(super) fn check_requirement(&self, requirement: Requirement) -> Result<()> {
        let (terrain, senses, motion) =
            (self.resources.terrain, self.config.senses.as_ref(), &self.config.motion);
        let cause = match requirement {
            Requirement::Sight if senses.is_none_or(|senses| senses.sight.is_none()) => {
                "needs eyes; give the crowd a `sight`"
            }
            Requirement::Senses if senses.is_none() => {
                "needs senses; give the crowd a `sight`, `hearing` or `smell`"
            }
            Requirement::Turning if motion.avoidance.limits.limits_turning() => {
                "turns on the spot, which a crowd with a turn_rate or turning_radius cannot"
            }
            Requirement::Waypoints if terrain.and_then(|terrain| terrain.network()).is_none() => {
                "needs a map with waypoints"
            }
            Requirement::Cover if terrain.is_none_or(|terrain| terrain.is_air()) => {
                "needs a map with ground to find cover on"
            }
            _ => return Ok(()),
        };
        Err(Error::invalid(format!("this node {cause}")))
    }
}
