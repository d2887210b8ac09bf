//! What leaves read of other agents. Trees run side by side, so they read a copy that is made before any runs.

use throng_systems::crowd::{Attributes, BodyParams, VerticalState, View};
use throng_systems::math::Vec2;

use super::trees::Trees;
use crate::core::PackedValue;
use crate::world::{Location, World};
use crate::{AgentBody, AgentId, CrowdId, Error, Event, ValueKind};

/// The bodies of all agents, and the keys that some leaf asks for. It is scratch, and empty unless a leaf reads others.
#[derive(Default)]
pub(crate) struct Others {
    crowds: Vec<CrowdCopy>,
    pub(super) eye_heights: Vec<f32>,
    keys: Vec<KeyCopy>,
}

#[derive(Default)]
struct CrowdCopy {
    shared: Attributes,
    ids: Vec<AgentId>,
    positions: Vec<Vec2>,
    velocities: Vec<Vec2>,
    facings: Vec<Vec2>,
    bodies: Vec<BodyParams>,
    verticals: Vec<VerticalState>,
    attributes: Vec<Attributes>,
}

/// One key of all agents.
#[derive(Default)]
pub(super) struct KeyCopy {
    name: String,
    /// For each crowd that has the key, its kind there, and its values by row.
    crowds: Vec<(Option<ValueKind>, Vec<PackedValue>)>,
}

impl CrowdCopy {
    #[inline(always)]
    fn view(&self) -> View<'_> {
        let Self { ids, positions, velocities, facings, bodies, verticals, attributes, .. } = self;
        View {
            ids,
            positions,
            velocities,
            facings,
            bodies,
            verticals,
            attributes,
            ..View::default()
        }
    }
}

impl KeyCopy {
    /// An agent's value; `None` if its crowd has no such key.
    #[inline]
    pub(super) fn get(&self, at: Location) -> Option<(ValueKind, PackedValue)> {
        let (kind, values) = &self.crowds[at.crowd.index()];
        Some(((*kind)?, values[at.row as usize]))
    }

    fn fill(&mut self, world: &World, trees: &Trees) {
        self.crowds.resize_with(world.crowds.len(), Default::default);
        let component = world.components.key_components().find(|own| own.0 == self.name);
        for (index, ((kind, values), crowd)) in
            self.crowds.iter_mut().zip(&world.crowds).enumerate()
        {
            let key = trees.get(CrowdId(index as u32)).and_then(|tree| tree.find_key(&self.name));
            *kind = component.map(|(.., access)| access.kind).or(key.map(|(_, kind)| kind));
            values.resize(kind.map_or(0, |_| crowd.table.len()), [0.0; 3]);
            if let Some((_, key, _)) = component {
                world.components.read_key(
                    key,
                    Location { crowd: CrowdId(index as u32), row: 0 },
                    values,
                );
            } else if let Some(((column, kind), states)) = key.zip(crowd.tree_states.as_ref()) {
                for (row, value) in values.iter_mut().enumerate() {
                    *value = kind.gather(|part| states.value(row, column + part));
                }
            }
        }
    }
}

impl Others {
    /// Copies what the trees' leaves read. A key that no agent can have is reported in `events`.
    pub(crate) fn copy(&mut self, world: &World, trees: &Trees, events: &mut Vec<Event>) {
        self.eye_heights.clear();
        self.eye_heights.extend(world.crowds.iter().map(|crowd| crowd.config.eye_height));
        self.crowds.resize_with(world.crowds.len(), Default::default);
        for (copy, crowd) in self.crowds.iter_mut().zip(&world.crowds) {
            let view = crowd.table.view();
            copy.shared = crowd.config.attributes;
            view.ids.clone_into(&mut copy.ids);
            view.positions.clone_into(&mut copy.positions);
            view.velocities.clone_into(&mut copy.velocities);
            view.facings.clone_into(&mut copy.facings);
            view.bodies.clone_into(&mut copy.bodies);
            view.verticals.clone_into(&mut copy.verticals);
            view.attributes.clone_into(&mut copy.attributes);
        }
        let mut count = 0;
        for (name, wanted) in
            trees.iter().filter_map(|(_, tree)| tree.other_keys.as_deref()).flatten()
        {
            let index =
                self.keys[..count].iter().position(|key| key.name == *name).unwrap_or_else(|| {
                    self.keys.resize_with(self.keys.len().max(count + 1), Default::default);
                    name.clone_into(&mut self.keys[count].name);
                    self.keys[count].fill(world, trees);
                    count += 1;
                    count - 1
                });
            let mut kinds = self.keys[index].crowds.iter().filter_map(|&(kind, _)| kind);
            if !kinds.any(|kind| wanted.is_none_or(|wanted| wanted == kind)) {
                let what =
                    wanted.map_or(String::new(), |kind| format!(" as {}", kind.with_article()));
                let error = Error::invalid(format!(
                    "a leaf reads the key `{name}` of others{what}, but no crowd has it"
                ));
                events.push(Event::Rejected { ticket: None, agent: None, obstacle: None, error });
            }
        }
        self.keys.truncate(count);
    }

    #[inline]
    pub(super) fn body(&self, at: Location) -> AgentBody {
        let crowd = &self.crowds[at.crowd.index()];
        AgentBody::of(at.crowd, &crowd.view(), at.row as usize, &crowd.shared)
    }

    pub(super) fn key(&self, name: &str) -> Option<&KeyCopy> {
        self.keys.iter().find(|key| key.name == name)
    }

    /// Each crowd, with the bit of its team.
    pub(super) fn views(&self) -> Vec<(View<'_>, u32)> {
        self.crowds.iter().map(|crowd| (crowd.view(), crowd.shared.team_bit())).collect()
    }
}
