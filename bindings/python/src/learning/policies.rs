//! The classes `Observation` and `Network`, and what a `Simulation` does with them.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray2, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use throng::{AgentId, Policy};

use crate::arguments::{agent_ids, floats, for_each_agent, points};
use crate::error::{Failure, Fallible, guarded};
use crate::keys::described;
use crate::records::{Points, point_array};
use crate::simulation::Simulation;

/// A goal for each agent, or `None` for the goals of the agents' orders.
type Goals = Option<Vec<[f32; 2]>>;
type Rows<'py> = Bound<'py, PyArray2<f32>>;

fn rows(py: Python<'_>, numbers: Vec<f32>, shape: [usize; 2]) -> Fallible<Rows<'_>> {
    Ok(numbers.into_pyarray(py).reshape(shape)?)
}

/// What an agent observes. It takes the keys that a scene's `[[policy]]` has beside `name` and `file`.
#[pyclass(frozen, eq, module = "throng")]
pub(crate) struct Observation {
    pub(super) parts: throng::Observation,
    keys: Py<PyDict>,
}

impl PartialEq for Observation {
    fn eq(&self, other: &Self) -> bool {
        self.parts == other.parts
    }
}

#[pymethods]
impl Observation {
    #[new]
    #[pyo3(signature = (**keys))]
    fn new(py: Python<'_>, keys: Option<Bound<'_, PyDict>>) -> Fallible<Self> {
        let tables = py.import("throng._tables")?;
        let keys = tables.call_method1("plain", (keys.unwrap_or_else(|| PyDict::new(py)),))?;
        let keys = keys.cast_into::<PyDict>().map_err(PyErr::from)?;
        let parts = described(py, Some(keys.clone()), throng::Observation::from_toml)?;
        Ok(Self { parts, keys: keys.unbind() })
    }

    /// The length of one agent's row.
    #[getter]
    fn size(&self) -> usize {
        self.parts.size()
    }

    /// The observation's keys, for a scene's `[[policy]]` or for another observation.
    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        py.import("copy")?.call_method1("deepcopy", (&self.keys,))
    }

    fn __getnewargs_ex__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyTuple>, Bound<'py, PyAny>)> {
        Ok((PyTuple::empty(py), self.to_dict(py)?))
    }

    fn __repr__(&self, py: Python<'_>) -> String {
        let keys: Vec<_> =
            self.keys.bind(py).iter().map(|(key, value)| format!("{key}={value:?}")).collect();
        format!("throng.Observation({})", keys.join(", "))
    }
}

/// A trained network, read from an ONNX file or its bytes, that runs as it would in the engine.
#[pyclass(frozen, module = "throng")]
pub(crate) struct Network(throng::Network);

#[pymethods]
impl Network {
    #[new]
    #[pyo3(signature = (source, /))]
    fn new(py: Python<'_>, source: &Bound<'_, PyAny>) -> Fallible<Self> {
        if let Ok(bytes) = source.extract::<&[u8]>() {
            return py.detach(|| guarded(|| Ok(Self(throng::Network::from_bytes(bytes)?))));
        }
        let file: PathBuf = source.extract()?;
        py.detach(|| guarded(|| Ok(Self(throng::Network::load(file)?))))
    }

    fn __getnewargs__(&self) -> (&[u8],) {
        (self.0.as_bytes(),)
    }

    /// How many numbers the network takes for each agent.
    #[getter]
    fn inputs(&self) -> usize {
        self.0.inputs()
    }

    /// How many numbers the network gives for each agent.
    #[getter]
    fn outputs(&self) -> usize {
        self.0.outputs()
    }

    /// How many numbers each agent keeps from one run to the next; 0 unless the network is recurrent.
    #[getter]
    fn memory(&self) -> usize {
        self.0.memory()
    }

    /// Whether it is a multilayer perceptron, and so gives the same bits on every CPU.
    #[getter]
    fn is_perceptron(&self) -> bool {
        self.0.is_perceptron()
    }

    /// Returns a row of outputs for each row of `inputs`. A recurrent network needs `memory`: a float32
    /// array with a row for each agent, which starts as zeros and is updated in place.
    #[pyo3(signature = (inputs, *, memory=None))]
    fn run<'py>(
        &self,
        py: Python<'py>,
        inputs: &Bound<'py, PyAny>,
        memory: Option<&Bound<'py, PyAny>>,
    ) -> Fallible<Rows<'py>> {
        let (network, (shape, inputs)) = (&self.0, floats("inputs", inputs)?);
        let agents = match shape[..] {
            [agents, ref each @ ..]
                if !each.is_empty() && each.iter().product::<usize>() == network.inputs() =>
            {
                agents
            }
            _ => {
                return Err(Failure::invalid(format!(
                    "inputs has the shape {shape:?}, but must be rows of {}",
                    network.inputs()
                )));
            }
        };
        let wanted = [agents, network.memory()];
        let unfit = || {
            Failure::invalid(format!(
                "memory must be a writable float32 array with the shape {wanted:?}"
            ))
        };
        let writable =
            |memory: &Bound<'py, PyAny>| memory.cast::<PyArray2<f32>>().ok()?.try_readwrite().ok();
        let mut memory = memory.map(|memory| writable(memory).ok_or_else(unfit)).transpose()?;
        if memory.as_ref().map_or(wanted[1] > 0, |memory| memory.as_array().shape() != wanted) {
            return Err(unfit());
        }
        let mut kept: Vec<f32> =
            memory.iter().flat_map(|memory| memory.as_array().into_iter().copied()).collect();
        let outputs = py.detach(|| guarded(|| Ok(network.run(&inputs, &mut kept)?)))?;
        if let Some(memory) = &mut memory {
            memory.as_array_mut().iter_mut().zip(kept).for_each(|(slot, number)| *slot = number);
        }
        rows(py, outputs, [agents, network.outputs()])
    }

    fn __repr__(&self) -> String {
        format!("<throng.Network with {} inputs and {} outputs>", self.0.inputs(), self.0.outputs())
    }
}

fn cast(
    agents: &Bound<'_, PyAny>,
    goals: Option<&Bound<'_, PyAny>>,
) -> Fallible<(Vec<AgentId>, Goals)> {
    let agents = agent_ids(agents)?;
    let goals =
        goals.map(|goals| for_each_agent("goals", goals, agents.len(), points)).transpose()?;
    Ok((agents, goals))
}

#[pymethods]
impl Simulation {
    /// Adds a policy that crowds and trees can name.
    fn add_policy(
        &self,
        py: Python<'_>,
        name: &str,
        observation: &Observation,
        network: &Network,
    ) -> Fallible<()> {
        let policy = Policy::new(name, observation.parts.clone(), network.0.clone());
        self.with(py, |world| Ok(world.engine.add_policy(policy)?))
    }

    /// Returns a row for each of `agents` with what it observes now. By default `goals` are the goals
    /// of the agents' orders.
    #[pyo3(signature = (observation, agents, *, goals=None))]
    fn observe<'py>(
        &self,
        py: Python<'py>,
        observation: &Observation,
        agents: &Bound<'py, PyAny>,
        goals: Option<&Bound<'py, PyAny>>,
    ) -> Fallible<Rows<'py>> {
        self.check_can_step()?;
        let ((agents, goals), parts) = (cast(agents, goals)?, &observation.parts);
        let numbers = self
            .detached(py, |world| Ok(world.engine.observe(parts, &agents, goals.as_deref())?))?;
        rows(py, numbers, [agents.len(), parts.size()])
    }

    /// Moves `agents` as a policy with that observation would if it gave `actions`. That replaces their orders.
    #[pyo3(signature = (observation, agents, actions, *, goals=None))]
    fn act(
        &self,
        py: Python<'_>,
        observation: &Observation,
        agents: &Bound<'_, PyAny>,
        actions: &Bound<'_, PyAny>,
        goals: Option<&Bound<'_, PyAny>>,
    ) -> Fallible<()> {
        let (agents, goals) = cast(agents, goals)?;
        let actions = for_each_agent("actions", actions, agents.len(), points)?;
        self.with(py, |world| {
            Ok(world.engine.act(&observation.parts, &agents, goals.as_deref(), &actions)?)
        })
    }

    /// The actions that would ask for these `velocities`: the labels for learning to imitate.
    #[pyo3(signature = (observation, agents, velocities, *, goals=None))]
    fn actions_for<'py>(
        &self,
        py: Python<'py>,
        observation: &Observation,
        agents: &Bound<'py, PyAny>,
        velocities: &Bound<'py, PyAny>,
        goals: Option<&Bound<'py, PyAny>>,
    ) -> Fallible<Points<'py>> {
        let (agents, goals) = cast(agents, goals)?;
        let velocities = for_each_agent("velocities", velocities, agents.len(), points)?;
        let actions = self.with(py, |world| {
            Ok(world.engine.actions_for(
                &observation.parts,
                &agents,
                goals.as_deref(),
                &velocities,
            )?)
        })?;
        Ok(point_array(py, actions)?)
    }
}
