//! Groups, units and smart objects.

use std::collections::BTreeMap;

use pyo3::prelude::*;
use throng::{AgentId, Dispatch, Formation, GroupId, ObjectId, Place, UnitId};

use crate::arguments::{Integer, agent_id, agent_ids, place, whole};
use crate::error::Fallible;
use crate::records::{
    Ids, fields, id_array, optional_id_array, optional_place, owned, place_array, record, tuple,
};
use crate::simulation::Simulation;

fn group_id(number: Integer) -> Fallible<GroupId> {
    whole("group", number).map(GroupId::from_bits)
}

fn unit_id(number: Integer) -> Fallible<UnitId> {
    whole("unit", number).map(UnitId::from_bits)
}

fn object_id(number: Integer) -> Fallible<ObjectId> {
    whole("object", number).map(ObjectId::from_bits)
}

fn formation_of(name: &str, spacing: Option<f32>) -> Fallible<Formation> {
    Ok(spacing.into_iter().fold(name.parse()?, Formation::spacing))
}

fn dispatch<'py>(py: Python<'py>, given: Option<Dispatch>) -> Fallible<Option<Bound<'py, PyAny>>> {
    let Some(Dispatch { text, place, height, tick, .. }) = given else { return Ok(None) };
    let place = place.map(|[x, y]| height.map_or([x, y].into(), |z| Place::xyz([x, y, z])));
    Ok(Some(record(
        "Dispatch",
        &fields!(py, text = text, place = optional_place(py, place)?, tick = tick),
    )?))
}

#[pymethods]
impl Simulation {
    /// Makes a group in which the rest follow the first, and returns its id. `formation` is "line", "column", "wedge" or
    /// "box", and `spacing` is in metres.
    #[pyo3(signature = (agents, formation="wedge", *, spacing=None))]
    fn form_group(
        &self,
        py: Python<'_>,
        agents: &Bound<'_, PyAny>,
        formation: &str,
        spacing: Option<f32>,
    ) -> Fallible<u64> {
        let (agents, formation) = (agent_ids(agents)?, formation_of(formation, spacing)?);
        Ok(self.call(py, |engine| engine.form_group(&agents, formation))?.to_bits())
    }

    /// Has a group take up another formation.
    #[pyo3(signature = (group, formation, *, spacing=None))]
    fn set_formation(
        &self,
        py: Python<'_>,
        group: Integer,
        formation: &str,
        spacing: Option<f32>,
    ) -> Fallible<()> {
        let (group, formation) = (group_id(group)?, formation_of(formation, spacing)?);
        self.call(py, |engine| engine.set_formation(group, formation))
    }

    /// Ends a group. Its leader keeps its order, and the followers stop.
    fn disband(&self, py: Python<'_>, group: Integer) -> Fallible<()> {
        let group = group_id(group)?;
        self.call(py, |engine| engine.disband(group))
    }

    /// A group's leader and then its followers.
    fn group<'py>(&self, py: Python<'py>, group: Integer) -> Fallible<Ids<'py>> {
        let (group, mut members) = (group_id(group)?, Vec::new());
        self.call(py, |engine| engine.read_group(group, &mut members))?;
        Ok(id_array(py, members))
    }

    /// The names of the ranks of units, from the lowest.
    fn ranks(&self, py: Python<'_>) -> Fallible<Vec<String>> {
        self.call(py, |engine| Ok(owned(engine.ranks())))
    }

    /// Makes a unit of the lowest rank, which the first agent leads, and returns its id.
    fn form_unit(&self, py: Python<'_>, agents: &Bound<'_, PyAny>) -> Fallible<u64> {
        let agents = agent_ids(agents)?;
        Ok(self.call(py, |engine| engine.form_unit(&agents))?.to_bits())
    }

    /// Makes a unit of the next rank from units of one rank, and returns its id.
    fn join_units(&self, py: Python<'_>, units: Vec<Integer>) -> Fallible<u64> {
        let parts = units.into_iter().map(unit_id).collect::<Fallible<Vec<_>>>()?;
        Ok(self.call(py, |engine| engine.join_units(&parts))?.to_bits())
    }

    /// Gives a unit an order, which its members' trees can read. Without a `place` it keeps that of the last one.
    #[pyo3(signature = (unit, task, place=None))]
    fn order_unit(
        &self,
        py: Python<'_>,
        unit: Integer,
        task: &str,
        place: Option<&Bound<'_, PyAny>>,
    ) -> Fallible<()> {
        let (unit, place) =
            (unit_id(unit)?, place.map(|given| self::place("place", given)).transpose()?);
        self.call(py, |engine| engine.order_unit_to(unit, task, place))
    }

    /// The units that an agent is in, from the lowest rank up.
    fn units_of(&self, py: Python<'_>, agent: Integer) -> Fallible<Vec<u64>> {
        let agent = agent_id(agent)?;
        self.call(py, |engine| Ok(engine.units_of(agent)?.map(UnitId::to_bits).collect()))
    }

    /// One unit.
    fn unit<'py>(&self, py: Python<'py>, unit: Integer) -> Fallible<Bound<'py, PyAny>> {
        let unit = unit_id(unit)?;
        let state = self.call(py, |engine| engine.unit(unit))?;
        let parts: Vec<_> = state.parts.into_iter().map(UnitId::to_bits).collect();
        let fields = fields!(
            py,
            rank = state.rank,
            superior = state.superior.map(UnitId::to_bits),
            parts = parts,
            members = id_array(py, state.members),
            leader = state.leader.map(AgentId::to_bits),
            strength = state.strength,
            centre = tuple(state.centre),
            order = dispatch(py, state.order)?,
            report = dispatch(py, state.report)?
        );
        Ok(record("UnitState", &fields)?)
    }

    /// The kind of each smart object, by its id.
    fn objects(&self, py: Python<'_>) -> Fallible<BTreeMap<u64, String>> {
        self.call(py, |engine| {
            Ok(engine.objects().map(|(id, kind)| (id.to_bits(), kind.to_owned())).collect())
        })
    }

    /// One smart object.
    fn object<'py>(&self, py: Python<'py>, object: Integer) -> Fallible<Bound<'py, PyAny>> {
        let object = object_id(object)?;
        let state = self.call(py, |engine| engine.object(object))?;
        let fields = fields!(
            py,
            slots = place_array(py, state.slots.into_iter().map(Some))?,
            users = optional_id_array(py, state.users),
            queue = id_array(py, state.queue),
            uses = state.uses
        );
        Ok(record("ObjectState", &fields)?)
    }

    /// Removes a smart object. `UseObject` fails for the agents that use it or wait for it.
    fn remove_object(&self, py: Python<'_>, object: Integer) -> Fallible<()> {
        let object = object_id(object)?;
        self.call(py, |engine| engine.remove_object(object))
    }
}
