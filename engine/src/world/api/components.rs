//! The host's own data on agents.

use crate::command::Command;
use crate::world::KeyAccess;
use crate::world::component_store::PAGE_ROWS;
use crate::{AgentId, Component, ComponentId, Error, KeyComponent, Result, Simulation};

impl Simulation {
    /// Gives all present and future agents a component that starts as `initial`. Saves identify it
    /// by its `name`.
    pub fn add_component<T: Component>(
        &mut self,
        name: &str,
        initial: T,
    ) -> Result<ComponentId<T>> {
        let rows = self.state.world.crowd_sizes();
        self.state.world.components.add((name, None), initial, &rows)
    }

    /// As [`Self::add_component`], for one that is also the key of that name in every tree. Trees read and write the component itself.
    /// Add it before the crowds whose trees name it. A crowd's [starting value](crate::Crowd::value) for the key replaces `initial`.
    pub fn add_key_component<T: KeyComponent>(
        &mut self,
        name: &str,
        initial: T,
    ) -> Result<ComponentId<T>> {
        if let Some((crowd, _)) =
            self.state.trees.iter().find(|(_, tree)| tree.find_key(name).is_some())
        {
            return Err(Error::invalid(format!(
                "the tree of crowd {} has the key `{name}` already; add the component first",
                crowd.index()
            )));
        }
        let rows = self.state.world.crowd_sizes();
        self.state.world.components.add((name, Some(KeyAccess::of::<T>())), initial, &rows)
    }

    /// One agent's value of a component.
    pub fn component<T: Component>(&self, agent: AgentId, component: ComponentId<T>) -> Result<&T> {
        let (crowd, row) = self.state.world.slots.locate(agent)?.indices();
        Ok(&self.state.world.components.columns(component)?[crowd][row / PAGE_ROWS]
            [row % PAGE_ROWS])
    }

    /// Sets one agent's value of a component.
    pub fn set_component<T: Component>(
        &mut self,
        agent: AgentId,
        component: ComponentId<T>,
        value: T,
    ) -> Result<()> {
        let at = self.state.world.slots.locate(agent)?;
        let name = self.state.world.components.name(component)?;
        let name = if self.state.is_recording() { name.to_owned() } else { String::new() };
        let state = self.state.logged(|| {
            let mut bytes = Vec::new();
            value.save(&mut bytes);
            Command::SetComponent { agent, component: name, value: bytes.into() }
        });
        *state.world.components.value_mut(component, at)? = value;
        Ok(())
    }

    /// Fills `values` with each agent's value of a component, in the order of [`Self::read_ids`].
    pub fn read_component<T: Component>(
        &self,
        component: ComponentId<T>,
        values: &mut Vec<T>,
    ) -> Result<()> {
        let crowds = self.state.world.components.columns(component)?;
        values.clear();
        for (pages, crowd) in crowds.iter().zip(&self.state.world.crowds) {
            match crowd.listing.places() {
                [] => pages.iter().for_each(|page| values.extend_from_slice(page)),
                _ => crowd.listing.append(pages.iter().flatten().cloned(), values),
            }
        }
        Ok(())
    }
}
