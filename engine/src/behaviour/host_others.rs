//! What a host's leaf can do with other agents, and with the host's components.

use super::host::Actor;
use super::request::Request;
use crate::motion::AgentChange;
use crate::world::{PAGE_ROWS, no_such_component};
use crate::{
    AgentBody, AgentId, Attribute, Component, ComponentId, CrowdId, Error, Hit, Impulse, Query,
    Result, Value,
};

impl Actor<'_> {
    /// Any agent's body, as it was before any tree ran in this step. The leaf's type must [read others](crate::LeafType::reads_others).
    pub fn body(&self, agent: AgentId) -> Result<AgentBody> {
        self.check_reads_others()?;
        Ok(self.env().others()?.body(self.env().slots.locate(agent)?))
    }

    /// Any agent's value of a key, as it was before any tree ran in this step; `None` if it has no such key, or that is not
    /// set. A point comes with any height. The leaf's type must [name the key](crate::LeafType::reads_others).
    pub fn value_of(&self, agent: AgentId, key: &str) -> Result<Option<Value>> {
        let is_named = self.check_reads_others()?.iter().any(|named| named == key);
        let copy = self.env().others()?.key(key).filter(|_| is_named);
        let copy = copy.ok_or_else(|| {
            Error::invalid(format!(
                "the leaf has not named `{key}` among the keys that it reads of others"
            ))
        })?;
        let value = copy.get(self.env().slots.locate(agent)?);
        Ok(value.and_then(|(kind, packed)| self.env().texts.unpack(kind, packed)))
    }

    /// As [`Simulation::query`](crate::Simulation::query). The leaf's type must [read others](crate::LeafType::reads_others).
    pub fn query(&self, query: Query, hits: &mut Vec<Hit>) -> Result<()> {
        self.check_reads_others()?;
        self.env().search()?.answer(&query, hits)
    }

    fn check_reads_others(&self) -> Result<&[String]> {
        let cause = "the leaf has not declared that it reads others";
        self.leaf_type.other_keys.as_deref().ok_or_else(|| Error::invalid(cause))
    }

    /// Does [`Simulation::set_attribute`](crate::Simulation::set_attribute) for any agent, at the end of the step.
    pub fn set_attribute(&mut self, agent: AgentId, attribute: Attribute) -> Result<()> {
        attribute.check_range()?;
        self.change(agent, AgentChange::Set(attribute))
    }

    /// Does [`Simulation::apply_impulse`](crate::Simulation::apply_impulse) for any agent, at the end of the step.
    pub fn apply_impulse(&mut self, agent: AgentId, impulse: impl Into<Impulse>) -> Result<()> {
        let impulse = impulse.into();
        impulse.checked()?;
        self.change(agent, AgentChange::Impulse(impulse))
    }

    /// Does [`Simulation::transfer`](crate::Simulation::transfer) for any agent, at the end of the step.
    pub fn transfer(&mut self, agent: AgentId, crowd: CrowdId) -> Result<()> {
        self.change(agent, AgentChange::Transfer(crowd))
    }

    fn change(&mut self, agent: AgentId, change: AgentChange) -> Result<()> {
        self.env().slots.locate(agent)?;
        self.request(Request::Change(agent, change));
        Ok(())
    }

    /// This agent's value of a component.
    pub fn component<T: Component>(&mut self, component: ComponentId<T>) -> Result<T> {
        self.with_component(component, |own| own.clone())
    }

    /// Sets this agent's value of a component.
    pub fn set_component<T: Component>(
        &mut self,
        component: ComponentId<T>,
        value: T,
    ) -> Result<()> {
        self.with_component(component, |own| *own = value)
    }

    /// Keeps any key that is this component in step with it.
    fn with_component<T: Component, R>(
        &mut self,
        component: ComponentId<T>,
        work: impl FnOnce(&mut T) -> R,
    ) -> Result<R> {
        let (context, lanes) = (&mut self.context, self.lane..self.lane + 1);
        let (first, row) = (context.first_row, context.first_row + self.lane);
        let key = context.bound_tree.component_keys.iter().find(|own| own.key == component.key);
        key.inspect(|key| {
            key.store((context.components, first), lanes.clone(), context.blackboard)
        });
        let page = context
            .components
            .page(component.key, row)
            .and_then(|page| page.downcast_mut::<Vec<T>>());
        let answer = work(&mut page.ok_or_else(no_such_component::<T>)?[row % PAGE_ROWS]);
        key.inspect(|key| key.load((context.components, first), lanes, context.blackboard));
        Ok(answer)
    }
}
