//! Multilayer perceptrons, with one agent to a lane.
//!
//! Each sum is taken in the order of its inputs and without fused multiplication, so all CPUs give the same bits.

use fearless_simd::prelude::*;

use crate::math::lanes::{Floats, Words, dispatch, max, min};
use crate::math::{InstructionSet, LANES};

/// The number of outputs that share one pass over the inputs. Their sums fill half of AVX2's registers.
const GROUP: usize = 4;

/// One feature of each of sixteen agents.
type Feature = [f32; LANES];

/// A fully connected layer: a weight matrix and a bias.
#[derive(Clone, Debug)]
pub struct Dense {
    inputs: usize,
    outputs: usize,
    /// For each group of outputs: their biases, and then their weights for each input.
    groups: Vec<[f32; GROUP]>,
}

impl Dense {
    /// `weight` is called with each input and output index, and `bias` with each output index.
    pub fn new(
        (inputs, outputs): (usize, usize),
        weight: impl Fn(usize, usize) -> f32,
        bias: impl Fn(usize) -> f32,
    ) -> Self {
        let mut groups = Vec::new();
        for first in (0..outputs).step_by(GROUP) {
            let output = |member: usize| (first + member).min(outputs - 1);
            groups.push(std::array::from_fn(|member| bias(output(member))));
            groups.extend(
                (0..inputs)
                    .map(|input| std::array::from_fn(|member| weight(input, output(member)))),
            );
        }
        Self { inputs, outputs, groups }
    }

    #[inline(always)]
    fn apply<S: Simd>(&self, simd: S, from: &[Feature], to: &mut [Feature]) {
        let outputs = to.as_chunks_mut::<GROUP>().0;
        for (group, outputs) in self.groups.chunks_exact(self.inputs + 1).zip(outputs) {
            let mut sums = [Floats::splat(simd, 0.0); GROUP];
            for member in 0..GROUP {
                sums[member] = Floats::splat(simd, group[0][member]);
            }
            for (weights, input) in group[1..].iter().zip(from) {
                let input = Floats::load_array_ref(simd, input);
                for member in 0..GROUP {
                    sums[member] += input * weights[member];
                }
            }
            for member in 0..GROUP {
                sums[member].store_array(&mut outputs[member]);
            }
        }
    }
}

/// An element-wise operation. A list has one entry per feature.
#[derive(Clone, Debug)]
pub enum Activation {
    /// Adds a constant.
    Shift(Vec<f32>),
    /// Multiplies by a constant.
    Scale(Vec<f32>),
    /// Clamps between two bounds. From 0 to infinity it is a ReLU.
    Clip(f32, f32),
    /// A leaky ReLU with this slope.
    LeakyRelu(f32),
    /// An ELU with this alpha: `alpha * (exp(x) - 1)` where x is negative.
    Elu(f32),
    /// The hyperbolic tangent.
    Tanh,
    /// The logistic function.
    Sigmoid,
}

impl Activation {
    #[inline(always)]
    fn apply<S: Simd>(&self, simd: S, index: usize, x: Floats<S>) -> Floats<S> {
        let all = |value| Floats::splat(simd, value);
        match *self {
            Self::Shift(ref by) => x + by[index],
            Self::Scale(ref by) => x * by[index],
            Self::Clip(low, high) => min(all(high), max(all(low), x)),
            Self::LeakyRelu(slope) => x.simd_lt(0.0).select(x * slope, x),
            Self::Elu(alpha) => x.simd_lt(0.0).select((exp(simd, x) - 1.0) * alpha, x),
            Self::Tanh => all(1.0) - all(2.0) / (exp(simd, x + x) + 1.0),
            Self::Sigmoid => all(1.0) / (exp(simd, -x) + 1.0),
        }
    }
}

/// One layer of a network.
#[derive(Clone, Debug)]
pub enum Layer {
    /// A fully connected layer.
    Dense(Dense),
    /// An element-wise operation.
    Elementwise(Activation),
    /// A softmax over all features.
    Softmax,
}

/// A chain of layers, each of which takes all the outputs of the one before.
#[derive(Clone, Debug)]
pub struct Perceptron {
    layers: Vec<Layer>,
    inputs: usize,
    outputs: usize,
    widest: usize,
}

impl Perceptron {
    /// A network without layers, which passes `inputs` numbers on unchanged.
    pub fn new(inputs: usize) -> Self {
        Self { layers: Vec::new(), inputs, outputs: inputs, widest: inputs }
    }

    /// Appends a layer, which must take [`Self::outputs`] numbers.
    pub fn push(&mut self, layer: Layer) {
        if let Layer::Dense(dense) = &layer {
            self.outputs = dense.outputs;
            self.widest = self.widest.max(dense.outputs.next_multiple_of(GROUP));
        }
        self.layers.push(layer);
    }

    /// The number of inputs per agent.
    pub fn inputs(&self) -> usize {
        self.inputs
    }

    /// The number of outputs per agent.
    pub fn outputs(&self) -> usize {
        self.outputs
    }

    /// The number of floats of scratch that [`Self::run`] needs.
    pub fn scratch_len(&self) -> usize {
        2 * self.widest * LANES
    }

    /// Runs the network. Both `inputs` and `outputs` hold one agent after another.
    pub fn run(
        &self,
        set: InstructionSet,
        inputs: &[f32],
        outputs: &mut [f32],
        scratch: &mut [f32],
    ) {
        let (front, back) = scratch.as_chunks_mut().0.split_at_mut(self.widest);
        let clusters =
            inputs.chunks(self.inputs * LANES).zip(outputs.chunks_mut(self.outputs * LANES));
        for (inputs, outputs) in clusters {
            // Unused lanes repeat the agents, since stale numbers might be subnormal and slow.
            for (lane, agent) in (0..LANES).zip(inputs.chunks(self.inputs).cycle()) {
                front.iter_mut().zip(agent).for_each(|(feature, &input)| feature[lane] = input);
            }
            let result = dispatch!(set, simd => self.forward(simd, &mut *front, &mut *back));
            for (lane, agent) in outputs.chunks_mut(self.outputs).enumerate() {
                agent.iter_mut().zip(result).for_each(|(output, feature)| *output = feature[lane]);
            }
        }
    }

    #[inline(always)]
    fn forward<'a, S: Simd>(
        &self,
        simd: S,
        mut front: &'a mut [Feature],
        mut back: &'a mut [Feature],
    ) -> &'a [Feature] {
        let mut width = self.inputs;
        for layer in &self.layers {
            match layer {
                Layer::Dense(dense) => {
                    dense.apply(simd, front, back);
                    (front, back, width) = (back, front, dense.outputs);
                }
                Layer::Elementwise(activation) => {
                    for (index, feature) in front[..width].iter_mut().enumerate() {
                        let x = Floats::load_array_ref(simd, feature);
                        activation.apply(simd, index, x).store_array(feature);
                    }
                }
                Layer::Softmax => softmax(simd, &mut front[..width]),
            }
        }
        front
    }
}

#[inline(always)]
fn softmax<S: Simd>(simd: S, features: &mut [Feature]) {
    let (mut greatest, mut total) = (Floats::splat(simd, f32::MIN), Floats::splat(simd, 0.0));
    for feature in &*features {
        greatest = max(Floats::load_array_ref(simd, feature), greatest);
    }
    for feature in &mut *features {
        let power = exp(simd, Floats::load_array_ref(simd, feature) - greatest);
        power.store_array(feature);
        total += power;
    }
    for feature in features {
        (Floats::load_array_ref(simd, feature) / total).store_array(feature);
    }
}

/// `exp(x)`, to within 3 parts in 10⁷ from -80 to 80, and constant beyond. NaN stays NaN.
#[inline(always)]
fn exp<S: Simd>(simd: S, x: Floats<S>) -> Floats<S> {
    /// Adding this rounds a float to an integer, which is left in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    /// ln 2 in two parts, of which the first has so few bits that its multiples are exact.
    const LN_2: [f32; 2] = [355.0 / 512.0, -2.121_944_4e-4];
    let x = min(Floats::splat(simd, 80.0), max(Floats::splat(simd, -80.0), x));
    let shifted = x * std::f32::consts::LOG2_E + ROUNDER;
    let doublings = shifted - ROUNDER;
    let rest = x - doublings * LN_2[0] - doublings * LN_2[1];
    let mut series = Floats::splat(simd, 1.0 / 720.0);
    for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series * rest + coefficient;
    }
    let exponent = (shifted.bitcast::<Words<S>>() + 127) << 23;
    series * exponent.bitcast::<Floats<S>>()
}
