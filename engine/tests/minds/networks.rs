//! Reading ONNX, and perceptrons against plain sums. The Python tests compare them with onnxruntime.

use throng::*;

use crate::assert_says;

fn varint(mut number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number > 127 {
        bytes.push(number as u8 | 128);
        number >>= 7;
    }
    [bytes, vec![number as u8]].concat()
}

fn whole(tag: u64, number: usize) -> Vec<u8> {
    [varint(tag << 3), varint(number as u64)].concat()
}

fn nested(tag: u64, content: impl AsRef<[u8]>) -> Vec<u8> {
    [&varint(tag << 3 | 2), &varint(content.as_ref().len() as u64), content.as_ref()].concat()
}

/// Writes a model whose nodes form a chain.
pub(crate) struct Chain {
    graph: Vec<u8>,
    nodes: usize,
}

impl Chain {
    pub(crate) fn new(inputs: usize) -> Self {
        let axes = [nested(1, nested(2, "agents")), nested(1, whole(1, inputs))].concat();
        let kind = nested(1, [whole(1, 1), nested(2, axes)].concat());
        Self { graph: nested(11, [nested(1, "0"), nested(2, kind)].concat()), nodes: 0 }
    }

    /// Appends a node with these constants, each of which is its sizes and its numbers.
    pub(crate) fn then(self, operator: &str, constants: &[(&[usize], &[f32])]) -> Self {
        let raw = |numbers: &[f32]| nested(9, bytemuck::cast_slice::<_, u8>(numbers));
        self.then_stored(
            operator,
            constants.iter().map(|&(sizes, numbers)| (sizes, raw(numbers))).collect(),
        )
    }

    fn then_stored(mut self, operator: &str, constants: Vec<(&[usize], Vec<u8>)>) -> Self {
        let mut node = nested(1, self.nodes.to_string());
        self.nodes += 1;
        for (index, (sizes, data)) in constants.into_iter().enumerate() {
            let name = format!("{}.{index}", self.nodes);
            let sizes = sizes.iter().flat_map(|&size| whole(1, size)).collect();
            self.graph.extend(nested(5, [sizes, whole(2, 1), nested(8, &name), data].concat()));
            node.extend(nested(1, name));
        }
        self.graph.extend(nested(
            1,
            [node, nested(2, self.nodes.to_string()), nested(4, operator)].concat(),
        ));
        self
    }

    /// Appends a node with these inputs, of which `x` is the chain so far, and these further fields.
    fn then_node(mut self, operator: &str, inputs: &[&str], more: &[u8]) -> Self {
        let last = self.nodes.to_string();
        self.nodes += 1;
        let inputs =
            inputs.iter().flat_map(|&name| nested(1, if name == "x" { &last } else { name }));
        let node = [
            inputs.collect(),
            nested(2, self.nodes.to_string()),
            nested(4, operator),
            more.to_vec(),
        ];
        self.graph.extend(nested(1, node.concat()));
        self
    }

    /// Adds a `Constant` node named `c`, with one attribute.
    fn constant(mut self, attribute: &str, value: Vec<u8>) -> Self {
        let attribute = nested(5, [nested(1, attribute), value].concat());
        self.graph.extend(nested(1, [nested(2, "c"), nested(4, "Constant"), attribute].concat()));
        self
    }

    pub(crate) fn bytes(&self) -> Vec<u8> {
        let graph = [self.graph.clone(), nested(12, nested(1, self.nodes.to_string()))].concat();
        [whole(1, 8), nested(7, graph), nested(8, whole(2, 17))].concat()
    }

    pub(crate) fn network(&self) -> Network {
        Network::from_bytes(&self.bytes()).unwrap()
    }
}

pub(crate) fn numbers(random: &mut fastrand::Rng, count: usize) -> Vec<f32> {
    (0..count).map(|_| 2.0 * random.f32() - 1.0).collect()
}

#[test]
fn random_perceptrons_equal_plain_sums() {
    type Plain = fn(f64) -> f64;
    let activations: [(&str, Plain); 6] = [
        ("Relu", |x| x.max(0.0)),
        ("Tanh", f64::tanh),
        ("Sigmoid", |x| 1.0 / (1.0 + (-x).exp())),
        ("LeakyRelu", |x| x.max(0.01 * x)),
        ("Elu", |x| if x < 0.0 { x.exp_m1() } else { x }),
        ("Softmax", f64::exp),
    ];
    for seed in 0..60 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let (agents, mut width) = (random.usize(1..40), random.usize(1..20));
        let inputs: Vec<f32> = numbers(random, agents * width).iter().map(|x| 4.0 * x).collect();
        let mut rows: Vec<Vec<f64>> =
            inputs.chunks(width).map(|row| row.iter().map(|&x| x.into()).collect()).collect();
        let mut chain = Chain::new(width);
        for _ in 0..random.usize(1..4) {
            let (next, (name, plain)) = (random.usize(1..20), activations[random.usize(..6)]);
            let (weights, biases) = (numbers(random, width * next), numbers(random, next));
            let (matrix, bias) = ((&[width, next][..], &weights[..]), (&[next][..], &biases[..]));
            chain = match random.bool() {
                true => chain.then("Gemm", &[matrix, bias]),
                false => chain.then("MatMul", &[matrix]).then("Add", &[bias]),
            }
            .then(name, &[]);
            for row in &mut rows {
                let sum = |to: usize| {
                    (0..width).fold(biases[to].into(), |sum: f64, from| {
                        sum + row[from] * f64::from(weights[from * next + to])
                    })
                };
                *row = (0..next).map(sum).map(plain).collect();
                let total = if name == "Softmax" { row.iter().sum() } else { 1.0 };
                row.iter_mut().for_each(|x| *x /= total);
            }
            width = next;
        }
        let (network, expected) = (chain.network(), rows.concat());
        let outputs = network.run(&inputs, &mut []).unwrap();
        assert!(network.is_perceptron() && outputs.len() == expected.len());
        for (&output, expected) in outputs.iter().zip(expected) {
            assert!(
                (f64::from(output) - expected).abs() < 2e-5,
                "seed {seed}: {output} for {expected}"
            );
        }
    }
}

#[test]
fn activations_hold_at_the_ends_of_the_range() {
    let inputs = [f32::NEG_INFINITY, -1e30, -100.0, 0.0, 100.0, 1e30, f32::INFINITY, f32::NAN];
    for (name, low, middle) in [("Tanh", -1.0, 0.0), ("Sigmoid", 0.0, 0.5)] {
        let outputs = Chain::new(1).then(name, &[]).network().run(&inputs, &mut []).unwrap();
        let expected = [low, low, low, middle, 1.0, 1.0, 1.0];
        assert!(outputs.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-7), "{outputs:?}");
        assert!(outputs[7].is_nan());
    }
}

#[test]
fn weights_beside_a_model_are_read_and_those_elsewhere_are_not() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("net.onnx");
    let write = |name: &str| {
        let entry = |key, value| nested(13, [nested(1, key), nested(2, value)].concat());
        let stored = [entry("location", name), entry("offset", "4"), entry("length", "8")].concat();
        std::fs::write(&file, Chain::new(2).then_stored("Mul", vec![(&[2], stored)]).bytes())
            .unwrap();
    };
    write("net.data");
    assert_says(Network::load(&file), "net.data: cannot read the file");
    std::fs::write(folder.path().join("net.data"), [0; 8]).unwrap();
    assert_says(Network::load(&file), "`net.data` lacks weights");
    std::fs::write(folder.path().join("net.data"), bytemuck::cast_slice(&[9.0_f32, 2.0, 3.0, 9.0]))
        .unwrap();
    assert_eq!(
        Network::from_bytes(Network::load(&file).unwrap().as_bytes())
            .unwrap()
            .run(&[1.0, 10.0], &mut [])
            .unwrap(),
        [2.0, 30.0]
    );
    assert_says(
        Network::from_bytes(&std::fs::read(&file).unwrap()),
        "must be loaded from its file",
    );
    write("../net.data");
    assert_says(Network::load(&file), "must be in its own folder");
}

#[test]
fn a_faulty_model_is_refused_with_its_cause() {
    let read = |chain: Chain| Network::from_bytes(&chain.bytes());
    assert_says(Network::from_bytes(b"PK\x03\x04"), "export the network as ONNX");
    assert_says(Network::from_bytes(b""), "not an ONNX model");
    assert_says(read(Chain::new(2).then("MatMul", &[(&[2, 2], &[1.0; 3])])), "has 3 numbers");
    assert_says(read(Chain::new(2).then("Add", &[(&[2], &[f32::NAN; 2])])), "holds NaN");
    assert_says(read(Chain::new(1 << 20)), "has more than 16384 numbers");
    assert_says(Chain::new(2).network().run(&[0.0; 3], &mut []), "takes 2 inputs");
    assert_says(
        read(Chain::new(2).then("RandomNormalLike", &[]).then("Tanh", &[])),
        "export its deterministic action",
    );
    let other = read(Chain::new(2).then("Sin", &[]));
    if cfg!(feature = "tract") {
        assert!(!other.unwrap().is_perceptron());
    } else {
        assert_says(other, "has a `Sin` that is no plain layer");
    }
}

#[test]
fn no_damage_to_a_model_causes_a_panic() {
    let sound = Chain::new(3)
        .then("Gemm", &[(&[3, 2], &[1.0; 6]), (&[2], &[1.0; 2])])
        .then("Softmax", &[])
        .bytes();
    let mut refused = 0;
    for (at, byte) in
        (0..sound.len()).flat_map(|at| [0, 1, 2, 48, 49, 127, 255].map(|byte| (at, byte)))
    {
        let mut damaged = sound.clone();
        damaged[at] = byte;
        match Network::from_bytes(&damaged) {
            Ok(network) => assert_eq!(
                network.run(&vec![0.5; network.inputs()], &mut []).unwrap().len(),
                network.outputs()
            ),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > sound.len());
}

#[test]
fn a_model_in_training_mode_is_refused() {
    let dropout = |mode: Vec<u8>| {
        let chain = Chain::new(2).constant("value", nested(5, [whole(2, 9), mode].concat()));
        Network::from_bytes(&chain.then_node("Dropout", &["x", "", "c"], &[]).bytes())
    };
    assert_says(dropout(nested(9, [1])), "`Dropout` in training mode");
    assert_says(dropout(whole(5, 1)), "`Dropout` in training mode");
    assert!(dropout(nested(9, [0])).unwrap().is_perceptron());
    let normalisation = |more: Vec<u8>| {
        let chain = Chain::new(2).constant("value_int", whole(3, 1));
        let inputs = ["x", "c", "c", "c", "c"];
        Network::from_bytes(&chain.then_node("BatchNormalization", &inputs, &more).bytes())
    };
    let mode = |value| nested(5, [nested(1, "training_mode"), whole(3, value)].concat());
    assert_says(normalisation(mode(1)), "`BatchNormalization` in training mode");
    assert_says(normalisation(nested(2, "mean")), "`BatchNormalization` in training mode");
    assert!(normalisation(mode(0)).unwrap().is_perceptron());
}

#[test]
fn a_constant_of_any_form_and_on_either_side_makes_a_perceptron() {
    let (folder, numbers) = (tempfile::tempdir().unwrap(), [10.0_f32, 20.0]);
    let raw: &[u8] = bytemuck::cast_slice(&numbers);
    std::fs::write(folder.path().join("w.bin"), raw).unwrap();
    let location = nested(13, [nested(1, "location"), nested(2, "w.bin")].concat());
    for (attribute, value, expected) in [
        ("value_float", [&[2 << 3 | 5], &raw[..4]].concat(), [9.0, 12.0]),
        ("value_floats", nested(7, raw), [9.0, 22.0]),
        ("value", nested(5, [whole(1, 2), whole(2, 1), location].concat()), [9.0, 22.0]),
    ] {
        let chain = Chain::new(2).constant(attribute, value).then_node("Sub", &["c", "x"], &[]);
        std::fs::write(folder.path().join("net.onnx"), chain.bytes()).unwrap();
        let network = Network::load(folder.path().join("net.onnx")).unwrap();
        assert!(network.is_perceptron());
        assert_eq!(network.run(&[1.0, -2.0], &mut []).unwrap(), expected);
    }
}
