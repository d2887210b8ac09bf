//! Groups and their formations.

use crate::command::Command;
use crate::{AgentId, Formation, GroupId, Result, Simulation};

impl Simulation {
    /// Makes a group of 2 to 256 `members`, in which the rest follow the first. They leave any
    /// groups that they were in.
    ///
    /// Give orders to the leader: an order to a follower takes it out of the group. If the leader
    /// is despawned, another member takes over with its goal. A group ends when fewer than two
    /// members are left.
    pub fn form_group(&mut self, members: &[AgentId], formation: Formation) -> Result<GroupId> {
        self.state
            .logged(|| Command::FormGroup(members.to_vec(), formation))
            .form_group(members, formation)
    }

    /// Has a group take up another formation.
    pub fn set_formation(&mut self, group: GroupId, formation: Formation) -> Result<()> {
        self.state
            .logged(|| Command::SetFormation(group, formation))
            .groups
            .set_formation(group, formation)
    }

    /// Ends a group. Its leader keeps its order, and the followers stop.
    pub fn disband(&mut self, group: GroupId) -> Result<()> {
        self.state.logged(|| Command::Disband(group)).disband(group)
    }

    /// Fills `members` with a group's leader and then its followers, whose order changes with their slots.
    pub fn read_group(&self, group: GroupId, members: &mut Vec<AgentId>) -> Result<()> {
        self.state.groups.members(group).map(|own| own.clone_into(members))
    }
}
