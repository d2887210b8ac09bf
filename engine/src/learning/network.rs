//! A trained network, read from ONNX.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use throng_systems::decide::perceptron::Perceptron;
use throng_systems::math::InstructionSet;

use super::onnx::Graph;
use super::perceptron::{Refusal, recognise};
use super::tract::TractModel;
use super::weights::inline_weights;
use crate::core::read_binary;
use crate::{Error, Result, Simd};

/// An ONNX model that turns what an agent observes into numbers to act on. Clones share their weights.
///
/// A multilayer perceptron gives the same bits on every CPU. Other models need the cargo feature `tract`.
#[derive(Clone)]
pub struct Network(Arc<Loaded>);

struct Loaded {
    model: Vec<u8>,
    files: Vec<PathBuf>,
    backend: Backend,
    sizes: Sizes,
}

enum Backend {
    Perceptron(Perceptron),
    Tract(TractModel),
}

/// The numbers of a network's inputs, outputs and memory values per agent.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sizes {
    pub(super) inputs: usize,
    pub(super) outputs: usize,
    pub(super) memory: usize,
}

impl Network {
    /// Reads an ONNX file, and the files beside it that hold its weights.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        read_binary(path, |bytes| {
            Graph::read(bytes)?;
            let (model, weights) = inline_weights(bytes, path.parent().unwrap_or(Path::new("")))?;
            Graph::read(&model)?.check_mode()?;
            Self::new(model, [path.to_owned()].into_iter().chain(weights).collect())
        })
    }

    /// Reads the content of an ONNX file that holds its own weights.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Graph::read(bytes)?.check_mode()?;
        Self::from_save(bytes)
    }

    /// Reads a model that ran when a save was made. One in training mode goes on running as if it were not.
    pub(crate) fn from_save(bytes: &[u8]) -> Result<Self> {
        Self::new(bytes.to_vec(), Vec::new())
    }

    /// The model as the content of an ONNX file that holds its own weights.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0.model
    }

    fn new(model: Vec<u8>, files: Vec<PathBuf>) -> Result<Self> {
        let graph = Graph::read(&model)?;
        graph.check()?;
        let backend = match recognise(&graph) {
            Ok(perceptron) => Backend::Perceptron(perceptron),
            Err(Refusal::Unsupported(unusual_part)) => {
                Backend::Tract(TractModel::new(&graph, &model, &unusual_part)?)
            }
            Err(Refusal::Invalid(error)) => return Err(error),
        };
        let sizes = match &backend {
            Backend::Perceptron(perceptron) => {
                Sizes { inputs: perceptron.inputs(), outputs: perceptron.outputs(), memory: 0 }
            }
            Backend::Tract(model) => model.sizes(),
        };
        Ok(Self(Arc::new(Loaded { model, files, backend, sizes })))
    }

    /// The number of inputs per agent.
    pub fn inputs(&self) -> usize {
        self.0.sizes.inputs
    }

    /// The number of outputs per agent.
    pub fn outputs(&self) -> usize {
        self.0.sizes.outputs
    }

    /// The number of values that each agent keeps from one run to the next; 0 unless the network is
    /// recurrent.
    pub fn memory(&self) -> usize {
        self.0.sizes.memory
    }

    /// Whether the network is a multilayer perceptron, and so gives the same bits on every CPU.
    pub fn is_perceptron(&self) -> bool {
        matches!(self.0.backend, Backend::Perceptron(_))
    }

    /// Runs the network on the calling thread. `inputs`, `memory` and the result each hold one
    /// agent after another. Memory starts as zeros, and is updated in place.
    pub fn run(&self, inputs: &[f32], memory: &mut [f32]) -> Result<Vec<f32>> {
        let agents = inputs.len() / self.inputs();
        if inputs.len() != agents * self.inputs() || memory.len() != agents * self.memory() {
            return Err(Error::invalid(format!(
                "the network takes {} inputs and {} numbers of memory for each agent, but is given {} and {} in all",
                self.inputs(),
                self.memory(),
                inputs.len(),
                memory.len()
            )));
        }
        let (mut outputs, mut renewed) = (vec![0.0; agents * self.outputs()], memory.to_vec());
        self.run_on(
            Simd::default().resolve()?.1,
            inputs,
            &mut renewed,
            &mut outputs,
            &mut vec![0.0; self.scratch()],
        )?;
        memory.copy_from_slice(&renewed);
        Ok(outputs)
    }

    /// The length of the scratch buffer that [`Self::run_on`] needs.
    pub(crate) fn scratch(&self) -> usize {
        match &self.0.backend {
            Backend::Perceptron(perceptron) => perceptron.scratch_len(),
            Backend::Tract(_) => 0,
        }
    }

    pub(crate) fn run_on(
        &self,
        set: InstructionSet,
        inputs: &[f32],
        memory: &mut [f32],
        outputs: &mut [f32],
        scratch: &mut [f32],
    ) -> Result<()> {
        match &self.0.backend {
            Backend::Perceptron(perceptron) => perceptron.run(set, inputs, outputs, scratch),
            Backend::Tract(model) => model.run(inputs, memory, outputs)?,
        }
        Ok(())
    }

    /// The files that the network was read from.
    pub(crate) fn files(&self) -> &[PathBuf] {
        &self.0.files
    }
}

impl fmt::Debug for Network {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Sizes { inputs, outputs, memory } = self.0.sizes;
        out.debug_struct("Network")
            .field("inputs", &inputs)
            .field("outputs", &outputs)
            .field("memory", &memory)
            .finish_non_exhaustive()
    }
}
