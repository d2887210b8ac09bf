//! The parts of ONNX's protobuf messages that are needed to classify a model. The tags are ONNX's
//! own.

use prost::Message;
use rustc_hash::FxHashSet;
use throng_io::excerpt;

use crate::{Error, Result};

/// ONNX's codes for the types of a tensor's elements.
pub(super) const FLOAT: i32 = 1;
const INT64: i32 = 7;
const DOUBLE: i32 = 11;

pub(super) fn not_onnx(bytes: &[u8]) -> Error {
    Error::format(if bytes.starts_with(b"PK") {
        "this is an archive, such as PyTorch saves; export the network as ONNX"
    } else if bytes.starts_with(b"version https://git-lfs") {
        "this is only a pointer of Git LFS; fetch the file with `git lfs pull`"
    } else {
        "this is not an ONNX model, or it is cut short"
    })
}

#[derive(Message)]
struct Model {
    #[prost(message, optional, tag = "7")]
    graph: Option<Graph>,
}

#[derive(Message)]
pub(super) struct Graph {
    #[prost(message, repeated, tag = "1")]
    pub(super) nodes: Vec<Node>,
    #[prost(message, repeated, tag = "5")]
    pub(super) initializers: Vec<Tensor>,
    #[prost(message, repeated, tag = "11")]
    pub(super) inputs: Vec<ValueInfo>,
    #[prost(message, repeated, tag = "12")]
    pub(super) outputs: Vec<ValueInfo>,
}

impl Graph {
    /// Decodes a model's graph. The graph has at least one input and one output.
    pub(super) fn read(bytes: &[u8]) -> Result<Self> {
        let mut graph = Model::decode(bytes)
            .ok()
            .and_then(|model| model.graph)
            .ok_or_else(|| not_onnx(bytes))?;
        // Old exporters list the weights among the inputs.
        graph
            .inputs
            .retain(|input| graph.initializers.iter().all(|given| given.name != input.name));
        if graph.inputs.is_empty() || graph.outputs.is_empty() {
            return Err(Error::format("the model needs an input and an output"));
        }
        Ok(graph)
    }

    /// Refuses a model that no backend could run as a policy: one with external weights, malformed
    /// tensors or random operators.
    pub(super) fn check(&self) -> Result<()> {
        if let Some(name) = self.initializers.iter().find_map(|tensor| tensor.external("location"))
        {
            return Err(Error::invalid(format!(
                "the model keeps weights in `{}`, so it must be loaded from its file",
                excerpt(name)
            )));
        }
        self.initializers.iter().try_for_each(|tensor| tensor.array().map(drop))?;
        // Only the first output and the memory outputs matter. Nodes are in topological order, so
        // one backward pass finds all that they depend on.
        let memory_outputs = self.outputs.iter().rev().take(self.inputs.len() - 1);
        let mut needed: FxHashSet<_> =
            memory_outputs.chain(&self.outputs[..1]).map(|port| &port.name).collect();
        for node in self.nodes.iter().rev() {
            if !node.outputs.iter().any(|name| !name.is_empty() && needed.contains(name)) {
                continue;
            }
            if ["Random", "Multinomial", "Bernoulli"]
                .iter()
                .any(|start| node.operator.starts_with(start))
            {
                return Err(Error::invalid(format!(
                    "the model draws random numbers by `{}`, so no run could be repeated; export its deterministic action",
                    excerpt(&node.operator)
                )));
            }
            needed.extend(&node.inputs);
        }
        Ok(())
    }
}

#[derive(Message)]
pub(super) struct Node {
    #[prost(string, repeated, tag = "1")]
    pub(super) inputs: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    pub(super) outputs: Vec<String>,
    #[prost(string, tag = "4")]
    pub(super) operator: String,
    #[prost(message, repeated, tag = "5")]
    attributes: Vec<Attribute>,
    #[prost(string, tag = "7")]
    pub(super) domain: String,
}

impl Node {
    pub(super) fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    pub(super) fn float(&self, name: &str, default: f32) -> f32 {
        self.attribute(name).map_or(default, |attribute| attribute.float)
    }

    pub(super) fn int(&self, name: &str, default: i64) -> i64 {
        self.attribute(name).map_or(default, |attribute| attribute.int)
    }

    /// The name of an input; `None` if the input is left out.
    pub(super) fn input(&self, index: usize) -> Option<&str> {
        self.inputs.get(index).map(String::as_str).filter(|name| !name.is_empty())
    }
}

#[derive(Message)]
pub(super) struct Attribute {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(float, tag = "2")]
    float: f32,
    #[prost(int64, tag = "3")]
    int: i64,
    #[prost(message, optional, tag = "5")]
    pub(super) tensor: Option<Tensor>,
    #[prost(int64, repeated, tag = "8")]
    pub(super) ints: Vec<i64>,
}

#[derive(Message)]
pub(super) struct Tensor {
    #[prost(int64, repeated, tag = "1")]
    sizes: Vec<i64>,
    #[prost(int32, tag = "2")]
    element: i32,
    #[prost(float, repeated, tag = "4")]
    floats: Vec<f32>,
    #[prost(int64, repeated, tag = "7")]
    ints: Vec<i64>,
    #[prost(string, tag = "8")]
    pub(super) name: String,
    #[prost(bytes = "vec", tag = "9")]
    raw: Vec<u8>,
    #[prost(double, repeated, tag = "10")]
    doubles: Vec<f64>,
    #[prost(message, repeated, tag = "13")]
    external: Vec<Entry>,
}

/// A tensor's numbers, with its last axis running fastest.
pub(super) struct Array {
    pub(super) sizes: Vec<usize>,
    pub(super) values: Vec<f32>,
}

impl Tensor {
    /// A field of the tensor's external data, such as `location`; `None` for a tensor that holds
    /// its own numbers.
    pub(super) fn external(&self, key: &str) -> Option<&str> {
        self.external.iter().find(|entry| entry.key == key).map(|entry| entry.value.as_str())
    }

    pub(super) fn rank(&self) -> usize {
        self.sizes.len()
    }

    /// The tensor's numbers; `None` for a type of element that no perceptron has.
    pub(super) fn array(&self) -> Result<Option<Array>> {
        let raw = &self.raw;
        let (fours, eights) =
            (raw.as_chunks().0.iter().copied(), raw.as_chunks().0.iter().copied());
        let values: Vec<f32> = match self.element {
            FLOAT => fours.map(f32::from_le_bytes).chain(self.floats.iter().copied()).collect(),
            INT64 => eights
                .map(i64::from_le_bytes)
                .chain(self.ints.iter().copied())
                .map(|int| int as f32)
                .collect(),
            DOUBLE => eights
                .map(f64::from_le_bytes)
                .chain(self.doubles.iter().copied())
                .map(|double| double as f32)
                .collect(),
            _ => return Ok(None),
        };
        let sizes: Vec<usize> = self.sizes.iter().map(|&size| size as usize).collect();
        let name = excerpt(&self.name);
        if volume(&sizes) != values.len() {
            return Err(Error::format(format!(
                "the tensor `{name}` has {} numbers, which does not fit its shape {:?}",
                values.len(),
                self.sizes
            )));
        }
        if values.iter().any(|value| value.is_nan()) {
            return Err(Error::invalid(format!(
                "the tensor `{name}` holds NaN; has its training diverged?"
            )));
        }
        Ok(Some(Array { sizes, values }))
    }
}

/// The product of `sizes`, saturating at `usize::MAX`.
pub(super) fn volume(sizes: &[usize]) -> usize {
    sizes.iter().fold(1, |product, &size| product.saturating_mul(size))
}

#[derive(Message)]
struct Entry {
    #[prost(string, tag = "1")]
    key: String,
    #[prost(string, tag = "2")]
    value: String,
}

/// An input or an output of a graph.
#[derive(Message)]
pub(super) struct ValueInfo {
    #[prost(string, tag = "1")]
    pub(super) name: String,
    #[prost(message, optional, tag = "2")]
    kind: Option<TypeProto>,
}

/// The shape of an input.
pub(super) struct Shape {
    /// The size of each axis, with 1 for a dynamic axis.
    pub(super) sizes: Vec<usize>,
    /// The dynamic axis, which counts agents.
    pub(super) batch: Option<usize>,
}

impl ValueInfo {
    /// The input's shape. Refuses an input that is not of 32-bit floats, or that does not have from
    /// 1 to `most` numbers for each agent.
    pub(super) fn shape(&self, most: usize) -> Result<Shape> {
        let wrong =
            |fault: &str| Error::invalid(format!("the input `{}` {fault}", excerpt(&self.name)));
        let tensor = self.kind.as_ref().and_then(|kind| kind.tensor.as_ref());
        let tensor = tensor
            .filter(|tensor| tensor.element == FLOAT)
            .ok_or_else(|| wrong("must be of 32-bit floats"))?;
        let axes = tensor.axes.as_ref().map_or(&[][..], |axes| &axes.all);
        let mut open = (0..axes.len()).filter(|&axis| axes[axis].size < 1);
        let shape = Shape {
            sizes: axes.iter().map(|axis| axis.size.max(1) as usize).collect(),
            batch: open.next(),
        };
        if axes.is_empty() || open.next().is_some() {
            return Err(wrong(
                "must have a shape of fixed sizes, but for one that counts the agents",
            ));
        }
        if volume(&shape.sizes) > most {
            return Err(wrong(&format!("has more than {most} numbers")));
        }
        Ok(shape)
    }
}

#[derive(Message)]
struct TypeProto {
    #[prost(message, optional, tag = "1")]
    tensor: Option<TensorType>,
}

#[derive(Message)]
struct TensorType {
    #[prost(int32, tag = "1")]
    element: i32,
    #[prost(message, optional, tag = "2")]
    axes: Option<TensorShape>,
}

#[derive(Message)]
struct TensorShape {
    #[prost(message, repeated, tag = "1")]
    all: Vec<Dimension>,
}

#[derive(Message)]
struct Dimension {
    /// 0 for a dynamic axis, which has a name instead of a size.
    #[prost(int64, tag = "1")]
    size: i64,
}
