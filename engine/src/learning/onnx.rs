//! The parts of ONNX's protobuf messages that are needed to classify a model. The tags are ONNX's
//! own.

use prost::Message;
use rustc_hash::FxHashSet;
use throng_io::excerpt;

use crate::{Error, Result};

/// ONNX's codes for the types of a tensor's elements.
pub(super) const FLOAT: i32 = 1;
const INT64: i32 = 7;
const BOOL: i32 = 9;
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
        graph.nodes.iter_mut().for_each(Node::make_constant_a_tensor);
        Ok(graph)
    }

    /// The initializers and the values of `Constant` nodes, with their names.
    fn constants(&self) -> impl Iterator<Item = (&String, &Tensor)> {
        let nodes = self.nodes.iter().filter(|node| node.operator == "Constant");
        let of_nodes = nodes.filter_map(|node| {
            Some((node.outputs.first()?, node.attribute("value")?.tensor.as_ref()?))
        });
        self.initializers.iter().map(|tensor| (&tensor.name, tensor)).chain(of_nodes)
    }

    /// Refuses a model that no backend could run as a policy: one with external weights, malformed
    /// tensors or random operators.
    pub(super) fn check(&self) -> Result<()> {
        if let Some(name) = self.constants().find_map(|(_, tensor)| tensor.external("location")) {
            return Err(Error::invalid(format!(
                "the model keeps weights in `{}`, so it must be loaded from its file",
                excerpt(name)
            )));
        }
        self.initializers.iter().try_for_each(|tensor| tensor.array().map(drop))?;
        let is_random = |node: &&Node| {
            ["Random", "Multinomial", "Bernoulli"]
                .iter()
                .any(|start| node.operator.starts_with(start))
        };
        match self.needed_nodes().find(is_random) {
            Some(node) => Err(Error::invalid(format!(
                "the model draws random numbers by `{}`, so no run could be repeated; export its deterministic action",
                excerpt(&node.operator)
            ))),
            None => Ok(()),
        }
    }

    /// Refuses a model that was exported in training mode.
    pub(super) fn check_mode(&self) -> Result<()> {
        let off: FxHashSet<_> = (self.constants().filter(|(_, tensor)| tensor.is_false()))
            .map(|(name, _)| name.as_str())
            .collect();
        let off = self.nodes.iter().fold(off, |mut off, node| {
            let passes_on =
                node.operator == "Identity" && node.input(0).is_some_and(|name| off.contains(name));
            off.extend(node.outputs.iter().filter(|_| passes_on).map(String::as_str));
            off
        });
        for node in self.needed_nodes() {
            // Before its attribute existed, a normalisation in training had more outputs.
            let has_statistics = || node.outputs.iter().skip(1).any(|name| !name.is_empty());
            let effect = match node.operator.as_str() {
                "Dropout" if node.input(2).is_some_and(|mode| !off.contains(mode)) => {
                    "draws random numbers"
                }
                "BatchNormalization" if node.int("training_mode", 0) != 0 || has_statistics() => {
                    "makes an agent's result depend on the others"
                }
                _ => continue,
            };
            return Err(Error::invalid(format!(
                "the model has a `{}` in training mode, which {effect}; call `eval()` before exporting it",
                node.operator
            )));
        }
        Ok(())
    }

    /// The nodes that a policy's outputs depend on, from the last.
    fn needed_nodes(&self) -> impl Iterator<Item = &Node> {
        // Only the first output and the memory outputs matter. Nodes are in topological order, so
        // one backward pass finds all that they depend on.
        let memory_outputs = self.outputs.iter().rev().take(self.inputs.len() - 1);
        let mut needed: FxHashSet<_> =
            memory_outputs.chain(&self.outputs[..1]).map(|port| &port.name).collect();
        self.nodes.iter().rev().filter(move |node| {
            let is_needed =
                node.outputs.iter().any(|name| !name.is_empty() && needed.contains(name));
            needed.extend(node.inputs.iter().filter(|_| is_needed));
            is_needed
        })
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
    /// Gives a `Constant` that holds plain numbers the same as a tensor.
    fn make_constant_a_tensor(&mut self) {
        for own in self.attributes.iter_mut().filter(|_| self.operator == "Constant") {
            let (element, floats, ints) = match own.name.as_str() {
                "value_float" => (FLOAT, vec![own.float], Vec::new()),
                "value_floats" => (FLOAT, own.floats.clone(), Vec::new()),
                "value_int" => (INT64, Vec::new(), vec![own.int]),
                "value_ints" => (INT64, Vec::new(), own.ints.clone()),
                _ => continue,
            };
            let length = own.name.ends_with('s').then_some((floats.len() + ints.len()) as i64);
            let sizes = length.into_iter().collect();
            own.tensor = Some(Tensor { sizes, element, floats, ints, ..Tensor::default() });
            own.name = "value".to_owned();
        }
    }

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
    #[prost(float, repeated, tag = "7")]
    floats: Vec<f32>,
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
    #[prost(int32, repeated, tag = "5")]
    small_ints: Vec<i32>,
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

    fn is_false(&self) -> bool {
        self.element == BOOL
            && self.raw.iter().all(|&own| own == 0)
            && self.small_ints.iter().all(|&own| own == 0)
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
