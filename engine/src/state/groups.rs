//! Groups, and who is in which.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use throng_systems::math::{Vec2, Vec3};
use throng_systems::motion::formation::{Shape, Trail};

use super::State;
use crate::limits::{MAX_GROUP, check_whole};
use crate::store::{Errand, Location, OrderKind};
use crate::{AgentId, Error, ErrorKind, Formation, GroupId, Result};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Group {
    pub(crate) id: GroupId,
    /// The leader, then the followers by slot; none once the group has ended.
    pub(crate) members: Vec<AgentId>,
    pub(crate) shape: Shape,
    pub(crate) spacing: f32,
    /// Of its widest member.
    pub(crate) radius: f32,
    /// The way that it faces; zero until its first review.
    pub(crate) heading: Vec2,
    pub(crate) trail: Trail,
    /// The files that slots were last given out for; `None` if that is due.
    pub(crate) files: Option<usize>,
    /// Whether the leader has arrived and the followers have their last orders.
    pub(crate) is_dismissed: bool,
    /// What a review has just decided, by member.
    pub(crate) commands: Vec<Command>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Command {
    Keep,
    /// A leader's.
    Pace(f32),
    Steer(Vec3, f32),
    Travel(Vec3, Errand),
    Stand,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Groups {
    /// By id.
    pub(crate) all: Vec<Group>,
    of_agent: FxHashMap<AgentId, GroupId>,
    formed: u64,
}

impl Hash for Groups {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.formed.hash(hasher);
        for Group {
            id,
            members,
            shape,
            spacing,
            radius,
            heading,
            trail,
            files,
            is_dismissed,
            ..
        } in &self.all
        {
            let numbers = [*spacing, *radius, heading.x, heading.y].map(f32::to_bits);
            (id, members, shape, numbers, trail, files, is_dismissed).hash(hasher);
        }
    }
}

impl Groups {
    pub(crate) fn of(&self, agent: AgentId) -> Option<GroupId> {
        self.of_agent.get(&agent).copied()
    }

    fn index(&self, group: GroupId) -> Result<usize> {
        let index = self.all.binary_search_by_key(&group, |group| group.id).ok();
        index.filter(|&index| !self.all[index].members.is_empty()).ok_or_else(|| {
            Error::new(
                ErrorKind::StaleId,
                format!(
                    "group {} does not exist: it was disbanded, or fewer than two were left",
                    group.0
                ),
            )
        })
    }

    pub(crate) fn members(&self, group: GroupId) -> Result<&[AgentId]> {
        Ok(&self.all[self.index(group)?].members)
    }

    pub(super) fn is_follower(&self, agent: AgentId) -> bool {
        self.of(agent)
            .and_then(|group| self.members(group).ok())
            .is_some_and(|members| members[0] != agent)
    }
}

impl State {
    /// Makes groups of each `size` agents in turn.
    pub(crate) fn form_groups(
        &mut self,
        agents: &[AgentId],
        size: usize,
        formation: Formation,
    ) -> Result<()> {
        agents
            .chunks(size)
            .filter(|members| members.len() > 1)
            .try_for_each(|members| self.form_group(members, formation).map(drop))
    }

    pub(crate) fn form_group(
        &mut self,
        members: &[AgentId],
        formation: Formation,
    ) -> Result<GroupId> {
        check_whole("a group's size", members.len(), 2..=MAX_GROUP)?;
        let mut radius = 0.0_f32;
        for (index, &member) in members.iter().enumerate() {
            let Location { crowd, row } = self.slots.locate(member)?;
            radius =
                radius.max(self.crowds[crowd.index()].table.view().physiques[row as usize].radius);
            if members[..index].contains(&member) {
                return Err(Error::invalid(format!("{member} is in the group twice")));
            }
        }
        let (spacing, id) = (formation.checked_spacing(radius)?, GroupId(self.groups.formed));
        for (index, &member) in members.iter().enumerate() {
            // Or leaving its old group would hand its wait on.
            let wait = self.departures.cancel(member).filter(|_| index == 0);
            self.leave_group(member, false);
            self.groups.of_agent.insert(member, id);
            wait.into_iter().for_each(|(tick, goal)| self.departures.add(member, tick, goal));
            if index > 0 {
                self.departures.cancel(member);
                self.change(member, |columns, row, _| {
                    columns.give(row, OrderKind::None, Vec3::ZERO, 0.0)
                })?;
            }
            self.set_follows(member, index > 0);
        }
        self.groups.formed += 1;
        self.groups.all.push(Group {
            id,
            members: members.to_vec(),
            shape: formation.shape,
            spacing,
            radius,
            heading: Vec2::ZERO,
            trail: Trail::default(),
            files: None,
            is_dismissed: false,
            commands: Vec::new(),
        });
        Ok(id)
    }

    pub(crate) fn set_formation(&mut self, group: GroupId, formation: Formation) -> Result<()> {
        let index = self.groups.index(group)?;
        let group = &mut self.groups.all[index];
        let spacing = formation.checked_spacing(group.radius)?;
        if (group.shape, group.spacing) != (formation.shape, spacing) {
            (group.shape, group.spacing, group.files, group.is_dismissed) =
                (formation.shape, spacing, None, false);
        }
        Ok(())
    }

    pub(crate) fn disband(&mut self, group: GroupId) -> Result<()> {
        let index = self.groups.index(group)?;
        for (index, member) in
            std::mem::take(&mut self.groups.all[index].members).into_iter().enumerate()
        {
            self.release(member, index == 0);
        }
        Ok(())
    }

    fn set_follows(&mut self, agent: AgentId, follows: bool) {
        _ = self.change(agent, |columns, row, _| {
            columns.helms.get_mut(row).into_iter().for_each(|helm| helm.follows = follows)
        });
    }

    /// A leader goes on at its own pace, and a follower that is under way stops.
    fn release(&mut self, agent: AgentId, leads: bool) {
        self.groups.of_agent.remove(&agent);
        self.set_follows(agent, false);
        _ = self.change(agent, |columns, row, _| match &mut columns.orders[row] {
            order if leads && order.seeks_goal() => order.pace = 1.0,
            order if !leads && !order.has_arrived() => {
                columns.give(row, OrderKind::None, Vec3::ZERO, 0.0)
            }
            _ => {}
        });
    }

    /// Takes an agent out of any group. The next in line takes over from a leader, with its goal. If
    /// that `has_got_there`, all the rest make for it each by themselves.
    pub(super) fn leave_group(&mut self, agent: AgentId, has_got_there: bool) {
        let Some(index) = self.groups.of(agent).and_then(|group| self.groups.index(group).ok())
        else {
            return;
        };
        let group = &mut self.groups.all[index];
        let (id, led) = (group.id, group.members[0] == agent);
        group.members.retain(|&member| member != agent);
        group.files = None;
        let (members, is_dismissed) = (group.members.clone(), group.is_dismissed);
        self.release(agent, led);
        if members.len() < 2 || led && has_got_there {
            _ = self.disband(id);
        }
        let Some(Location { crowd, row }) = self.slots.find(agent).filter(|_| led) else { return };
        let view = self.crowds[crowd.index()].table.view();
        let has_goal = view.orders[row as usize].has_goal() && !is_dismissed;
        let goal =
            (view.struggles[row as usize].errand == Errand::Goal).then(|| view.goal(row as usize));
        let wait = self.departures.cancel(agent);
        for &member in &members[..if has_got_there { members.len() } else { 1 }] {
            self.set_follows(member, false);
            if !is_dismissed {
                _ = self.change(member, |columns, row, _| {
                    columns.give(row, OrderKind::None, Vec3::ZERO, 0.0)
                });
            }
            match wait {
                Some((tick, goal)) => self.departures.add(member, tick, goal),
                None if has_goal => self.set_out(member, goal),
                None => {}
            }
        }
    }
}
