//! All agents, and the clock.

use throng_systems::crowd::NewRow;
use throng_systems::math::{Vec2, Vec3};

use super::component_store::Components;
use super::crowd_state::CrowdState;
use super::index::IsIndexed;
use super::list_term::ListTerm;
use super::query_index::QueryIndex;
use super::slots::{Location, Slots};
use crate::core::Time;
use crate::core::check_memory;
use crate::core::limits::{AGENT_BYTES, MAX_AGENTS};
use crate::{AgentId, CrowdId, Detail, Error, ErrorKind, Result};

/// All agents, by crowd and by id, with the clock and the seed. Every stage reads or writes it.
#[derive(Clone)]
pub(crate) struct World {
    pub(crate) seed: u64,
    pub(crate) time: Time,
    pub(crate) slots: Slots,
    pub(crate) crowds: Vec<CrowdState>,
    pub(crate) components: Components,
    pub(crate) detail: Option<Detail>,
    pub(crate) list_term: ListTerm,
    pub(crate) is_indexed: IsIndexed,
    pub(crate) query_index: QueryIndex,
}

impl World {
    pub(crate) fn new(seed: u64, dt: f32) -> Self {
        Self {
            seed,
            time: Time { tick: 0, dt },
            slots: Slots::default(),
            crowds: Vec::new(),
            components: Components::default(),
            detail: None,
            list_term: ListTerm::default(),
            is_indexed: IsIndexed(false),
            query_index: QueryIndex::default(),
        }
    }

    pub(crate) fn crowd(&self, crowd: CrowdId) -> Result<&CrowdState> {
        self.crowds.get(crowd.index()).ok_or_else(|| {
            Error::new(ErrorKind::StaleId, format!("this simulation has no crowd {}", crowd.0))
        })
    }

    pub(crate) fn crowd_sizes(&self) -> Vec<usize> {
        self.crowds.iter().map(|crowd| crowd.table.len()).collect()
    }

    /// The crowd and the row of `agent`, or an error if it is gone.
    pub(crate) fn locate(&self, agent: AgentId) -> Result<(&CrowdState, usize)> {
        let (crowd, row) = self.slots.locate(agent)?.indices();
        Ok((&self.crowds[crowd], row))
    }

    /// The position of a living agent, with its height.
    pub(crate) fn position(&self, at: Location) -> Vec3 {
        let (crowd, row) = at.indices();
        self.crowds[crowd].table.view().place(row)
    }

    /// Fails if `more` agents would exceed the limit on agents, or not fit in memory.
    pub(crate) fn check_room_for(&self, more: usize) -> Result<()> {
        let total = self.slots.living().saturating_add(more);
        if total > MAX_AGENTS {
            return Err(Error::invalid(format!(
                "that makes {total} agents, but the most is {MAX_AGENTS}"
            )));
        }
        check_memory(format_args!("{more} agents"), more.saturating_mul(AGENT_BYTES))
    }

    /// The same for agents of a crowd, whose minds may take much more than their bodies.
    pub(crate) fn check_room_in(&self, crowd: CrowdId, more: usize) -> Result<()> {
        let mind = self.crowd(crowd)?.mind_bytes();
        self.check_room_for(more)?;
        let what = format_args!("{more} agents with {mind} bytes of tree and memory each");
        check_memory(what, more.saturating_mul(AGENT_BYTES + mind))
    }

    /// Reserves memory for more `agents` in a crowd.
    pub(crate) fn reserve(&mut self, crowd: CrowdId, agents: usize) {
        self.slots.reserve(agents);
        self.crowds[crowd.index()].reserve(agents);
    }

    /// Appends idle agents, whose ids are in the slots already.
    pub(crate) fn add_rows(&mut self, crowd: CrowdId, rows: &[NewRow]) {
        let target = &mut self.crowds[crowd.index()];
        target.extend(rows);
        self.list_term.leeway = 0.0;
        self.components.grow(crowd.index(), target.table.len());
        for &(key, value) in &target.component_presets {
            let new_rows =
                (target.table.len() - rows.len()..target.table.len()).map(|row| row as u32);
            new_rows.for_each(|row| self.components.write_key(key, Location { crowd, row }, value));
        }
        rows.iter().for_each(|row| self.reindex(row.id));
    }

    /// Removes a living agent.
    pub(crate) fn remove_row(&mut self, agent: AgentId, at: Location) {
        self.drop_row(at);
        self.slots.remove(agent);
        self.query_index.remove(agent);
    }

    /// Has an agent give up its `old` row for a `new` one in another crowd, and take its components along.
    pub(crate) fn replace_row(&mut self, agent: AgentId, old: Location, new: Location) {
        self.components.copy_row(old, new);
        self.drop_row(old);
        self.slots.set_location(agent, new);
    }

    /// Removes a row, and moves its crowd's last row into the gap.
    fn drop_row(&mut self, at: Location) {
        let (crowd, row) = at.indices();
        self.components.swap_remove(crowd, row);
        let crowd = &mut self.crowds[crowd];
        self.slots.set_row(crowd.table.view().ids[crowd.table.len() - 1], at.row);
        crowd.swap_remove(row);
        self.list_term.leeway = 0.0;
    }

    pub(crate) fn set_detail(&mut self, detail: Option<Detail>) -> Result<()> {
        detail.iter().try_for_each(Detail::check)?;
        self.detail = detail;
        Ok(())
    }

    /// The positions of the observers of `detail`.
    pub(crate) fn observers<'a>(&'a self, detail: &'a Detail) -> impl Iterator<Item = Vec2> + 'a {
        let living = detail.agents.iter().filter_map(|&agent| self.slots.find(agent));
        let followed = living
            .map(Location::indices)
            .map(|(crowd, row)| self.crowds[crowd].table.view().positions[row]);
        detail.points.iter().copied().map(Vec2::from).chain(followed)
    }

    /// A far agent thinks once in this many turns.
    pub(crate) fn far_stride(&self) -> u32 {
        self.detail.as_ref().map_or(1, |detail| detail.think_every)
    }

    /// Forgets each agent's cached search radius, and that the agents are indexed.
    pub(crate) fn release_scratch(&mut self) {
        (self.is_indexed.0, self.query_index) = (false, QueryIndex::default());
        self.crowds
            .iter_mut()
            .for_each(|crowd| crowd.table.columns().search_radii.fill(f32::INFINITY));
    }
}

impl std::hash::Hash for World {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        let Self {
            seed,
            time,
            slots,
            crowds,
            components,
            detail,
            list_term,
            is_indexed: _,
            query_index: _,
        } = self;
        (seed, time.tick, slots, components, list_term).hash(hasher);
        detail.iter().for_each(|detail| detail.hash(hasher));
        for CrowdState {
            config,
            table,
            tree_states,
            animator_states,
            memory_records,
            row_order,
            listing,
            component_presets: _,
        } in crowds
        {
            let view = table.view();
            view.hash_bits(hasher);
            // Panic is the one setting of a crowd that can change.
            (config.motion.speed_factor().to_bits(), tree_states, row_order, listing).hash(hasher);
            animator_states.iter().for_each(|states| states.hash(hasher));
            for (percept, records) in
                view.percepts.iter().zip(memory_records.chunks(config.memory_capacity().max(1)))
            {
                records[..percept.remembered.into()].hash(hasher);
            }
        }
    }
}
