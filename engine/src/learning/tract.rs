//! Any ONNX model, run by tract.

use std::panic::{AssertUnwindSafe, catch_unwind};

use throng_io::excerpt;
use tract_onnx::prelude::{
    Datum, Framework, InferenceFact, InferenceModelExt, IntoRunnable, TValue, TVec, Tensor,
    TractResult, TypedRunnableModel,
};

use super::network::Sizes;
use super::onnx::{Graph, Shape, volume};
use crate::core::limits::MAX_OBSERVED;
use crate::{Error, ErrorKind, Result};

/// The agents in one call, if the model's batch size is dynamic. tract is fastest with a fixed
/// size.
const BATCH: usize = 16;
/// The most numbers that a network keeps for an agent.
const MAX_MEMORY: usize = 4096;

/// A model that tract has optimised for one batch size. The first input and output are the
/// policy's. Each further input is recurrent memory, which is fed from the model's last outputs, in
/// the same order.
pub(super) struct TractModel {
    model: std::sync::Arc<TypedRunnableModel>,
    batch: usize,
    inputs: Vec<Input>,
    outputs: usize,
}

/// Where each agent's numbers are in a tensor.
struct Input {
    sizes: Vec<usize>,
    /// The number of values per agent.
    count: usize,
    /// The length of a contiguous run of one agent's values.
    run: usize,
}

impl Input {
    fn new(Shape { mut sizes, batch: axis }: Shape, batch: usize) -> Self {
        let (count, run) = (volume(&sizes), volume(&sizes[axis.unwrap_or(0)..]));
        axis.into_iter().for_each(|axis| sizes[axis] = batch);
        Self { sizes, count, run }
    }

    /// The index in the tensor of each of an agent's numbers.
    fn indices(&self, agent: usize, batch: usize) -> impl Iterator<Item = usize> {
        let run = self.run;
        (0..self.count / run)
            .flat_map(move |outer| (outer * batch + agent) * run..(outer * batch + agent + 1) * run)
    }
}

impl TractModel {
    pub(super) fn new(graph: &Graph, onnx: &[u8], _unusual_part: &str) -> Result<Self> {
        let mut shapes: Vec<Shape> =
            graph.inputs.iter().map(|input| input.shape(MAX_OBSERVED)).collect::<Result<_>>()?;
        let batch = match &mut shapes[..] {
            // A first axis counts agents, even if the exporter has fixed its size.
            [Shape { sizes, batch: axis @ None }] if sizes.len() > 1 => {
                *axis = Some(0);
                std::mem::replace(&mut sizes[0], 1)
            }
            shapes if shapes.iter().all(|shape| shape.batch.is_some()) => BATCH,
            _ => 1,
        };
        let inputs: Vec<Input> = shapes.into_iter().map(|shape| Input::new(shape, batch)).collect();
        if graph.outputs.len() < inputs.len() {
            return Err(Error::invalid(format!(
                "the model has {} inputs and {} outputs, but each input after the first is memory, and needs an output after the first to renew it",
                inputs.len(),
                graph.outputs.len()
            )));
        }
        let model = catch_failure("load", || prepare(onnx, &inputs))?;
        let mut plan = Self { model, batch, inputs, outputs: 0 };
        if plan.sizes().memory > MAX_MEMORY {
            return Err(Error::invalid(format!(
                "the model has more than {MAX_MEMORY} numbers of memory for each agent"
            )));
        }
        plan.outputs = plan.check_output_shapes(graph)?;
        plan.check_agents_are_independent().map(|()| plan)
    }

    /// Refuses a model in which one agent's numbers reach another's, as when an LSTM takes the agents' axis for time.
    fn check_agents_are_independent(&self) -> Result<()> {
        let (sizes, probe) = (self.sizes(), self.batch / 2);
        let among = |others: f32| {
            let number = |index: usize| {
                if index / sizes.inputs == probe { 0.5 } else { others / (1 + index % 7) as f32 }
            };
            let inputs: Vec<f32> = (0..self.batch * sizes.inputs).map(number).collect();
            let (mut memory, mut outputs) =
                (vec![0.0; self.batch * sizes.memory], vec![0.0; self.batch * sizes.outputs]);
            self.run(&inputs, &mut memory, &mut outputs)?;
            Ok::<_, Error>(
                [
                    &outputs[probe * sizes.outputs..][..sizes.outputs],
                    &memory[probe * sizes.memory..][..sizes.memory],
                ]
                .concat(),
            )
        };
        if among(1.0)?
            .into_iter()
            .zip(among(-0.5)?)
            .any(|(a, b)| (a - b).abs() > 1e-6 * (1.0 + a.abs()))
        {
            return Err(Error::invalid(
                "what the model gives one agent depends on the others; does a layer take the agents' axis for time, or for tokens?",
            ));
        }
        Ok(())
    }

    /// Runs the model on zeros to check the shapes of its outputs, and returns the number of
    /// outputs per agent.
    fn check_output_shapes(&self, graph: &Graph) -> Result<usize> {
        let results = self.call(self.zeroed_inputs())?;
        let memory_outputs =
            results.iter().zip(&graph.outputs).skip(results.len() + 1 - self.inputs.len());
        for ((result, output), (input, port)) in
            memory_outputs.zip(self.inputs.iter().zip(&graph.inputs).skip(1))
        {
            if result.shape() != input.sizes {
                return Err(Error::invalid(format!(
                    "the output `{}` is to renew the input `{}`, but has another shape",
                    excerpt(&output.name),
                    excerpt(&port.name)
                )));
            }
        }
        let leading = results[0].shape().iter().find(|&&size| size != 1);
        if floats(&results[0])?.is_empty() || self.batch > 1 && leading != Some(&self.batch) {
            return Err(Error::invalid("the first output must have one row for each agent"));
        }
        Ok(results[0].len() / self.batch)
    }

    pub(super) fn sizes(&self) -> Sizes {
        let memory = self.inputs[1..].iter().map(|input| input.count).sum();
        Sizes { inputs: self.inputs[0].count, outputs: self.outputs, memory }
    }

    /// `inputs`, `memory` and `outputs` each hold one agent after another.
    pub(super) fn run(
        &self,
        inputs: &[f32],
        memory: &mut [f32],
        outputs: &mut [f32],
    ) -> Result<()> {
        let (sizes, batch) = (self.sizes(), self.batch);
        let batches =
            inputs.chunks(batch * sizes.inputs).zip(outputs.chunks_mut(batch * sizes.outputs));
        for (number, (inputs, outputs)) in batches.enumerate() {
            let memory = &mut memory[number * batch * sizes.memory..];
            let mut tensors = self.zeroed_inputs();
            for (agent, observed) in inputs.chunks(sizes.inputs).enumerate() {
                let mut numbers = observed.iter().chain(&memory[agent * sizes.memory..]);
                for (input, tensor) in self.inputs.iter().zip(&mut tensors) {
                    input
                        .indices(agent, batch)
                        .zip(&mut numbers)
                        .for_each(|(at, &number)| tensor[at] = number);
                }
            }
            let results = self.call(tensors)?;
            let memory_outputs = &results[results.len() + 1 - self.inputs.len()..];
            outputs.copy_from_slice(
                part(&results[0], batch * sizes.outputs)?.split_at(outputs.len()).0,
            );
            let mut kept = memory.iter_mut();
            for agent in 0..inputs.len() / sizes.inputs {
                for (input, memory_output) in self.inputs[1..].iter().zip(memory_outputs) {
                    let memory_output = part(memory_output, batch * input.count)?;
                    input
                        .indices(agent, batch)
                        .zip(&mut kept)
                        .for_each(|(at, kept)| *kept = memory_output[at]);
                }
            }
        }
        Ok(())
    }

    fn zeroed_inputs(&self) -> Vec<Vec<f32>> {
        self.inputs.iter().map(|input| vec![0.0; self.batch * input.count]).collect()
    }

    fn call(&self, tensors: Vec<Vec<f32>>) -> Result<TVec<TValue>> {
        catch_failure("run", || {
            let values = self
                .inputs
                .iter()
                .zip(&tensors)
                .map(|(input, numbers)| Ok(Tensor::from_shape(&input.sizes, numbers)?.into()));
            self.model.run(values.collect::<TractResult<_>>()?)
        })
    }
}

fn prepare(mut model: &[u8], inputs: &[Input]) -> TractResult<std::sync::Arc<TypedRunnableModel>> {
    // Exporters' shape annotations name the dynamic batch size, which is fixed here, so they are
    // ignored.
    let onnx = tract_onnx::onnx().with_ignore_output_shapes(true).with_ignore_value_info(true);
    let mut model = onnx.model_for_read(&mut model)?;
    for (index, input) in inputs.iter().enumerate() {
        model
            .set_input_fact(index, InferenceFact::dt_shape(f32::datum_type(), &input.sizes[..]))?;
    }
    model.into_optimized()?.into_runnable()
}

/// Turns tract's errors and panics into errors. tract checks some properties of a model only by
/// assertions.
fn catch_failure<T>(verb: &str, work: impl FnOnce() -> TractResult<T>) -> Result<T> {
    let cause = match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(done)) => return Ok(done),
        Ok(Err(error)) => format!("{error:#}"),
        Err(_) => "it is not sound".to_owned(),
    };
    Err(Error::new(ErrorKind::Unsupported, format!("tract cannot {verb} the model: {cause}")))
}

fn floats(value: &TValue) -> Result<&[f32]> {
    value.try_as_plain_ram().and_then(|plain| plain.as_slice()).map_err(|_| {
        Error::invalid(
            "the model's outputs must be of 32-bit floats; for a choice, export the logits",
        )
    })
}

/// The numbers of an output. Fails unless there are `count` of them.
fn part(value: &TValue, count: usize) -> Result<&[f32]> {
    Some(floats(value)?)
        .filter(|numbers| numbers.len() == count)
        .ok_or_else(|| Error::invalid("the size of the model's outputs depends on its inputs"))
}
