//! Finds the multilayer perceptron in an ONNX graph: one chain of layers from its input to its
//! first output.

use rustc_hash::FxHashMap;
use throng_io::excerpt;
use throng_systems::decide::perceptron::{Activation, Dense, Layer, Perceptron};

use super::onnx::{Array, FLOAT, Graph, Node, Tensor, volume};
use crate::Error;
use crate::core::limits::MAX_OBSERVED;

/// The most nodes that a constant may pass through.
const MAX_HOPS: usize = 8;

/// Why a graph gives no perceptron.
pub(super) enum Refusal {
    /// The graph is another kind of network. The text completes the sentence "the model has ...".
    Unsupported(String),
    /// The graph is invalid.
    Invalid(Error),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Invalid(error)
    }
}

type Found<T> = Result<T, Refusal>;

pub(super) fn recognise(graph: &Graph) -> Found<Perceptron> {
    let [input] = &graph.inputs[..] else {
        return Err(Refusal::Unsupported("several inputs".into()));
    };
    let shape = input.shape(MAX_OBSERVED)?;
    // A first axis counts agents, even if the exporter has fixed its size.
    let own = &shape.sizes[usize::from(shape.sizes.len() > 1 && shape.batch.is_none())..];
    let mut reader = Reader {
        initializers: graph.initializers.iter().map(|tensor| (&*tensor.name, tensor)).collect(),
        producers: graph
            .nodes
            .iter()
            .filter_map(|node| Some((&**node.outputs.first()?, node)))
            .collect(),
        network: Perceptron::new(volume(own)),
        rank: shape.sizes.len(),
        is_flat: own.last() == Some(&volume(own)),
    };

    let (mut chain, mut name) = (Vec::new(), graph.outputs[0].name.as_str());
    while name != input.name {
        let lost = || {
            Refusal::Unsupported(format!(
                "a value `{}` that is not made from its input",
                excerpt(name)
            ))
        };
        let node = *reader
            .producers
            .get(name)
            .filter(|_| chain.len() < graph.nodes.len())
            .ok_or_else(lost)?;
        let mut varying = (0..node.inputs.len())
            .filter_map(|index| Some((index, node.input(index)?)))
            .filter(|(index, name)| {
                reader.constant_tensor(name).is_none() && (&*node.operator, *index) != ("Expand", 1)
            });
        let (Some((index, earlier)), None) = (varying.next(), varying.next()) else {
            return Err(unsupported_node(node));
        };
        chain.push((node, index));
        name = earlier;
    }
    chain.into_iter().rev().try_for_each(|(node, index)| reader.add(node, index))?;
    Ok(reader.network)
}

fn unsupported_node(node: &Node) -> Refusal {
    Refusal::Unsupported(format!("a `{}` that is no plain layer", excerpt(&node.operator)))
}

/// Turns a chain of ONNX nodes into layers, from the input on.
struct Reader<'a> {
    initializers: FxHashMap<&'a str, &'a Tensor>,
    /// The node that produces each value, by the value's name.
    producers: FxHashMap<&'a str, &'a Node>,
    network: Perceptron,
    /// The number of axes of the current value.
    rank: usize,
    /// Whether all of an agent's numbers lie along the current value's last axis.
    is_flat: bool,
}

impl<'a> Reader<'a> {
    /// The tensor that a name stands for, if it is constant, and whether it is transposed on the way.
    fn constant_tensor(&self, mut name: &'a str) -> Option<(&'a Tensor, bool)> {
        let mut is_transposed = false;
        for _ in 0..MAX_HOPS {
            if let Some(tensor) = self.initializers.get(name) {
                return Some((tensor, is_transposed));
            }
            let node = self.producers.get(name)?;
            match node.operator.as_str() {
                "Constant" => {
                    return Some((node.attribute("value")?.tensor.as_ref()?, is_transposed));
                }
                "Transpose" if node.attribute("perm").is_none_or(|order| order.ints == [1, 0]) => {
                    is_transposed ^= true
                }
                "Identity" => {}
                "Cast" if node.int("to", 0) == i64::from(FLOAT) => {}
                _ => return None,
            }
            name = node.input(0)?;
        }
        None
    }

    fn is_shape_of_matrix(&self, name: &'a str, hops: usize) -> bool {
        let measured = self
            .producers
            .get(name)
            .filter(|node| node.operator == "Shape")
            .and_then(|node| node.input(0));
        measured.is_some_and(|name| self.is_matrix(name, hops))
    }

    /// Whether a value surely has at most two axes, judged from at most `hops` nodes back.
    fn is_matrix(&self, name: &'a str, hops: usize) -> bool {
        if let Some((tensor, _)) = self.constant_tensor(name) {
            return tensor.rank() <= 2;
        }
        let Some((node, hops)) = self.producers.get(name).zip(hops.checked_sub(1)) else {
            return false;
        };
        let mut inputs = (0..3).filter_map(|index| node.input(index));
        match node.operator.as_str() {
            "Gemm" => true,
            "Add" | "Mul" | "Exp" | "Clip" => inputs.all(|name| self.is_matrix(name, hops)),
            "ConstantOfShape" => inputs.all(|name| self.is_shape_of_matrix(name, hops)),
            _ => false,
        }
    }

    /// A constant input of a node, and whether it is to be transposed; `None` if it is left out.
    fn constant(&self, node: &'a Node, index: usize) -> Found<Option<(Array, bool)>> {
        let Some(name) = node.input(index) else { return Ok(None) };
        let (tensor, is_transposed) =
            self.constant_tensor(name).ok_or_else(|| unsupported_node(node))?;
        Ok(Some((tensor.array()?.ok_or_else(|| unsupported_node(node))?, is_transposed)))
    }

    /// A constant input, broadcast to `width` numbers. An input that is left out gives `default`.
    fn row(&self, node: &'a Node, index: usize, width: usize, default: f32) -> Found<Vec<f32>> {
        match self.constant(node, index)? {
            None => Ok(vec![default; width]),
            Some((array, _)) if array.values.len() == 1 => Ok(vec![array.values[0]; width]),
            Some((array, false))
                if array.values.len() == width && array.sizes.last() == Some(&width) =>
            {
                Ok(array.values)
            }
            Some(_) => Err(unsupported_node(node)),
        }
    }

    fn push_activation(&mut self, activation: Activation) {
        self.network.push(Layer::Elementwise(activation));
    }

    /// Adds the layers for a node. The current value is the node's input `index`.
    fn add(&mut self, node: &'a Node, index: usize) -> Found<()> {
        let width = self.network.outputs();
        let other = || self.row(node, 1 - index.min(1), width, f32::NAN);
        let mapped = |row: Vec<f32>, map: fn(f32) -> f32| row.into_iter().map(map).collect();
        let is_last_axis = |axis: i64| self.is_flat && (axis == -1 || axis == self.rank as i64 - 1);
        match (node.operator.as_str(), index) {
            _ if !matches!(node.domain.as_str(), "" | "ai.onnx") => {
                return Err(unsupported_node(node));
            }
            ("Identity" | "Dropout", 0) => {}
            ("Cast", 0) if node.int("to", 0) == i64::from(FLOAT) => {}
            ("Flatten", 0) if node.int("axis", 1) == 1 && self.rank > 1 => {
                (self.rank, self.is_flat) = (2, true)
            }
            // PyTorch's distributions broadcast their mean against their spread, which changes nothing.
            ("Expand", 0)
                if self.rank == 2
                    && width > 1
                    && node
                        .input(1)
                        .is_some_and(|shape| self.is_shape_of_matrix(shape, MAX_HOPS)) => {}
            ("Reshape", 0) => self.reshape(node)?,
            ("Gemm" | "MatMul", 0) if self.is_flat && node.int("transA", 0) == 0 => {
                self.dense(node)?
            }
            ("Add", _) => self.push_activation(Activation::Shift(other()?)),
            ("Sub", 0) => self.push_activation(Activation::Shift(mapped(other()?, |value| -value))),
            ("Sub", 1) => {
                let minuends = other()?;
                self.push_activation(Activation::Scale(vec![-1.0; width]));
                self.push_activation(Activation::Shift(minuends));
            }
            ("Neg", 0) => self.push_activation(Activation::Scale(vec![-1.0; width])),
            ("Mul", _) => self.push_activation(Activation::Scale(other()?)),
            ("Div", 0) => self.push_activation(Activation::Scale(mapped(other()?, f32::recip))),
            ("BatchNormalization", 0) if self.rank == 2 => self.normalise(node)?,
            ("Clip", 0) => {
                let bound = |index, name, far| self.row(node, index, 1, node.float(name, far));
                let (low, high) =
                    (bound(1, "min", f32::NEG_INFINITY)?, bound(2, "max", f32::INFINITY)?);
                self.push_activation(Activation::Clip(low[0], high[0]));
            }
            ("Relu", 0) => self.push_activation(Activation::Clip(0.0, f32::INFINITY)),
            ("LeakyRelu", 0) => {
                self.push_activation(Activation::LeakyRelu(node.float("alpha", 0.01)))
            }
            ("Elu", 0) => self.push_activation(Activation::Elu(node.float("alpha", 1.0))),
            ("Tanh", 0) => self.push_activation(Activation::Tanh),
            ("Sigmoid", 0) => self.push_activation(Activation::Sigmoid),
            ("Softmax", 0) if is_last_axis(node.int("axis", -1)) => {
                self.network.push(Layer::Softmax)
            }
            _ => return Err(unsupported_node(node)),
        }
        Ok(())
    }

    /// Accepts only a reshape to one row per agent.
    fn reshape(&mut self, node: &'a Node) -> Found<()> {
        let width = self.network.outputs() as f32;
        let sizes = self.constant(node, 1)?.ok_or_else(|| unsupported_node(node))?.0.values;
        match sizes[..] {
            [_, last] | [last] if last == width => {}
            [0.0 | 1.0, -1.0] if self.rank > 1 => {}
            _ => return Err(unsupported_node(node)),
        }
        (self.rank, self.is_flat) = (sizes.len(), true);
        Ok(())
    }

    fn dense(&mut self, node: &'a Node) -> Found<()> {
        let (matrix, is_transposed) =
            self.constant(node, 1)?.ok_or_else(|| unsupported_node(node))?;
        let [rows @ (1..), columns @ (1..)] = matrix.sizes[..] else {
            return Err(unsupported_node(node));
        };
        let is_transposed = is_transposed ^ (node.int("transB", 0) != 0);
        let (inputs, outputs) = if is_transposed { (columns, rows) } else { (rows, columns) };
        if inputs != self.network.outputs() {
            return Err(unsupported_node(node));
        }
        let (gain, bias_gain) = (node.float("alpha", 1.0), node.float("beta", 1.0));
        let biases = self.row(node, 2, outputs, 0.0)?;
        let weight = |input: usize, output: usize| {
            gain * matrix.values
                [if is_transposed { output * columns + input } else { input * columns + output }]
        };
        self.network.push(Layer::Dense(Dense::new((inputs, outputs), weight, |output| {
            bias_gain * biases[output]
        })));
        Ok(())
    }

    fn normalise(&mut self, node: &'a Node) -> Found<()> {
        let row = |index| self.row(node, index, self.network.outputs(), f32::NAN);
        let (gains, biases, means, variances) = (row(1)?, row(2)?, row(3)?, row(4)?);
        let epsilon = node.float("epsilon", 1e-5);
        let scales =
            gains.iter().zip(variances).map(|(gain, variance)| gain / (variance + epsilon).sqrt());
        self.push_activation(Activation::Shift(means.iter().map(|mean| -mean).collect()));
        self.push_activation(Activation::Scale(scales.collect()));
        self.push_activation(Activation::Shift(biases));
        Ok(())
    }
}
