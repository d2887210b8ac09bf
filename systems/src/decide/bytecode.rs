//! Expressions as flat bytecode. Each instruction works on whole columns, one number per agent of a block.

use fearless_simd::prelude::*;

use super::{AlignedColumn, BLOCK, Column};
use crate::math::lanes::{Floats, Mask, dispatch, max, min};
use crate::math::{InstructionSet, LANES, set_bits};

/// The coordinates of a point that has not been written.
pub const UNSET: f32 = f32::INFINITY;

/// A number that has been unset. It counts as 0, and only a switch tells the two apart.
pub const UNSET_NUMBER: f32 = -0.0;

/// A column that an instruction reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// One of the bytecode's constants.
    Constant(u32),
    /// A column of the blackboard.
    Blackboard(u32),
    /// The result of an earlier instruction.
    Register(u32),
}

/// An operation on one number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unary {
    /// A copy, which later stores to the blackboard do not change.
    Copy,
    /// Rounded down.
    Floor,
    /// The square root.
    Sqrt,
    /// The sine, of an angle in radians.
    Sin,
    /// The cosine, of an angle in radians.
    Cos,
    /// The absolute value.
    Abs,
    /// Clamped to plus or minus this bound. NaN becomes 0, since its bits differ between CPUs, and so does
    /// [`UNSET_NUMBER`].
    Clamp(f32),
    /// Clamped to plus or minus this bound. A value that is not finite becomes [`UNSET`].
    ClampCoordinate(f32),
}

/// An operation on two numbers. True is 1, and any value other than 0 counts as true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// The result has the sign of the second operand.
    Remainder,
    Min,
    Max,
    Less,
    LessOrEqual,
    Equal,
    /// Equal but for the rounding of a few dozen sums. No two whole numbers are.
    NearlyEqual,
    And,
    Or,
    BitAnd,
    BitOr,
    BitXor,
}

/// An operation on two texts, each of which is packed into two numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextOperation {
    /// The one followed by the other.
    Join,
    /// The number -1, 0 or 1, as the first sorts before, with or after the second.
    Compare,
    /// The text that spells a number, which is given in place of the first.
    Spell,
    /// The number that the first spells, or NaN.
    Parse,
    /// The first, up to its first `;`.
    FirstItem,
    /// What follows that `;`.
    OtherItems,
}

/// What bytecode asks of its host, for one agent.
#[derive(Clone, Copy, Debug)]
pub enum Ask {
    /// A new random number from 0 up to 1.
    Random,
    /// The result of an operation.
    Text(TextOperation, [[f32; 2]; 2]),
}

#[derive(Clone, Copy, Debug)]
enum Instruction {
    Unary(Unary, Operand),
    Binary(Binary, Operand, Operand),
    Select([Operand; 3]),
    Random,
    /// Writes its own register and the next, whose instruction is `SecondHalf`.
    Text(TextOperation, [Operand; 4]),
    SecondHalf,
    /// Writes to a column of the blackboard.
    Store(u32, Operand),
}

/// A compiled script or expression: straight-line instructions and an optional result. Instruction n writes register n.
#[derive(Clone, Debug, Default)]
pub struct Bytecode {
    instructions: Vec<Instruction>,
    constants: Vec<AlignedColumn>,
    result: Option<Operand>,
}

impl Bytecode {
    /// An operand that is `value` for all agents.
    pub fn constant(&mut self, value: f32) -> Operand {
        let known = self.constants.iter().position(|known| known.0[0].to_bits() == value.to_bits());
        Operand::Constant(known.unwrap_or_else(|| {
            self.constants.push(AlignedColumn([value; BLOCK]));
            self.constants.len() - 1
        }) as u32)
    }

    /// Appends an operation on one operand.
    pub fn unary(&mut self, operation: Unary, a: Operand) -> Operand {
        self.push(Instruction::Unary(operation, a))
    }

    /// Appends an operation on two operands.
    pub fn binary(&mut self, operation: Binary, a: Operand, b: Operand) -> Operand {
        self.push(Instruction::Binary(operation, a, b))
    }

    /// Appends a choice of `yes` where `test` is true and `no` elsewhere.
    pub fn select(&mut self, test: Operand, yes: Operand, no: Operand) -> Operand {
        self.push(Instruction::Select([test, yes, no]))
    }

    /// Appends a random number from 0 up to but not including 1.
    pub fn random(&mut self) -> Operand {
        self.push(Instruction::Random)
    }

    /// Appends an operation on two texts. A result that is a number is in the first of the two operands.
    pub fn text(
        &mut self,
        operation: TextOperation,
        [a, b]: [Operand; 2],
        [c, d]: [Operand; 2],
    ) -> [Operand; 2] {
        [self.push(Instruction::Text(operation, [a, b, c, d])), self.push(Instruction::SecondHalf)]
    }

    /// Appends a store to a column of the blackboard.
    pub fn store(&mut self, column: usize, value: Operand) {
        self.push(Instruction::Store(column as u32, value));
    }

    /// Makes `result` the bytecode's value.
    pub fn with_result(self, result: Operand) -> Self {
        Self { result: Some(result), ..self }
    }

    /// The number of registers that it needs.
    pub fn registers(&self) -> usize {
        self.instructions.len()
    }

    /// The columns of the blackboard that it reads.
    pub fn reads(&self) -> impl Iterator<Item = usize> {
        let operands = self.instructions.iter().flat_map(|instruction| match *instruction {
            Instruction::Unary(_, a) | Instruction::Store(_, a) => [Some(a), None, None, None],
            Instruction::Binary(_, a, b) => [Some(a), Some(b), None, None],
            Instruction::Select([a, b, c]) => [Some(a), Some(b), Some(c), None],
            Instruction::Text(_, operands) => operands.map(Some),
            Instruction::Random | Instruction::SecondHalf => [None; 4],
        });
        operands.chain([self.result]).filter_map(|operand| {
            if let Operand::Blackboard(column) = operand? { Some(column as usize) } else { None }
        })
    }

    /// The columns of the blackboard that it writes.
    pub fn writes(&self) -> impl Iterator<Item = usize> {
        self.instructions.iter().filter_map(|instruction| {
            if let Instruction::Store(column, _) = *instruction {
                Some(column as usize)
            } else {
                None
            }
        })
    }

    /// Whether it joins texts, which can exceed a limit.
    pub fn joins_texts(&self) -> bool {
        let joins = |own: &Instruction| matches!(own, Instruction::Text(TextOperation::Join, _));
        self.instructions.iter().any(joins)
    }

    fn push(&mut self, instruction: Instruction) -> Operand {
        self.instructions.push(instruction);
        Operand::Register(self.instructions.len() as u32 - 1)
    }

    #[inline(always)]
    fn read<'a>(
        &'a self,
        operand: Operand,
        blackboard: &'a [Column],
        done: &'a [Column],
    ) -> &'a Column {
        match operand {
            Operand::Constant(index) => &self.constants[index as usize].0,
            Operand::Blackboard(index) => &blackboard[index as usize],
            Operand::Register(index) => &done[index as usize],
        }
    }

    /// Runs the bytecode for `agents` and returns its value, which is unspecified in other lanes. `ask`
    /// answers for one lane.
    #[inline]
    pub fn run<'a>(
        &'a self,
        (set, agents): (InstructionSet, u64),
        blackboard: &'a mut [Column],
        registers: &'a mut [Column],
        mut ask: impl FnMut(usize, Ask) -> [f32; 2],
    ) -> &'a Column {
        if !self.instructions.is_empty() {
            self.run_prefix(
                self.instructions.len(),
                (set, agents),
                blackboard,
                registers,
                &mut ask,
            );
        }
        self.result.map_or(&[0.0; BLOCK], |result| self.read(result, blackboard, registers))
    }

    /// The mask of `agents` for which the value is true.
    #[inline]
    pub fn test(
        &self,
        (set, agents): (InstructionSet, u64),
        blackboard: &mut [Column],
        registers: &mut [Column],
        mut ask: impl FnMut(usize, Ask) -> [f32; 2],
    ) -> u64 {
        // Most conditions end in a comparison, which needs no column for its result.
        if let [before @ .., Instruction::Binary(last @ (Binary::Less | Binary::LessOrEqual), a, b)] =
            &self.instructions[..]
            && self.result == Some(Operand::Register(before.len() as u32))
        {
            if !before.is_empty() {
                self.run_prefix(before.len(), (set, agents), blackboard, registers, &mut ask);
            }
            let (a, b) =
                (self.read(*a, blackboard, registers), self.read(*b, blackboard, registers));
            return agents & compare(set, *last, a, b);
        }
        let value = self.run((set, agents), blackboard, registers, ask);
        agents & !compare(set, Binary::Equal, value, &[0.0; BLOCK])
    }

    fn run_prefix(
        &self,
        count: usize,
        (set, agents): (InstructionSet, u64),
        blackboard: &mut [Column],
        registers: &mut [Column],
        ask: &mut dyn FnMut(usize, Ask) -> [f32; 2],
    ) {
        dispatch!(set, simd => for (index, &instruction) in self.instructions[..count].iter().enumerate() {
            let (done, rest) = registers.split_at_mut(index);
            let (read, out) = (|operand| self.read(operand, blackboard, done), &mut rest[0]);
            match instruction {
                Instruction::Unary(operation, a) => operation.apply(simd, read(a), out),
                Instruction::Binary(operation, a, b) => operation.apply(simd, read(a), read(b), out),
                Instruction::Select([test, yes, no]) => select(simd, read(test), read(yes), read(no), out),
                Instruction::Random => set_bits(agents).for_each(|lane| out[lane] = ask(lane, Ask::Random)[0]),
                Instruction::Text(operation, operands) => for lane in set_bits(agents) {
                    let [a, b, c, d] = operands.map(|operand| read(operand)[lane]);
                    [rest[0][lane], rest[1][lane]] = ask(lane, Ask::Text(operation, [[a, b], [c, d]]));
                },
                Instruction::SecondHalf => {}
                Instruction::Store(column, value) => {
                    merge(simd, agents, read(value), &blackboard[column as usize], out);
                    // Without this the compiler emits masked stores, which are slow on AMD's Zen 3.
                    let merged = std::hint::black_box(&*out);
                    Unary::Copy.apply(simd, merged, &mut blackboard[column as usize]);
                }
            }
        });
    }
}

/// The lanes in which `a` and `b` are in `relation`, which is `Less`, `LessOrEqual` or `Equal`.
fn compare(set: InstructionSet, relation: Binary, a: &Column, b: &Column) -> u64 {
    dispatch!(set, simd => {
        let mut lanes = 0;
        for first in (0..BLOCK).step_by(LANES) {
            let (a, b) = (load(simd, a, first), load(simd, b, first));
            let holds = match relation {
                Binary::Less => a.simd_lt(b),
                Binary::LessOrEqual => a.simd_le(b),
                _ => a.simd_eq(b),
            };
            lanes |= holds.to_bitmask() << first;
        }
        lanes
    })
}

/// Takes `new` for `agents`, and `old` for the rest.
#[inline(always)]
fn merge<S: Simd>(simd: S, agents: u64, new: &Column, old: &Column, out: &mut Column) {
    for first in (0..BLOCK).step_by(LANES) {
        Mask::from_bitmask(simd, agents >> first & 0xFFFF)
            .select(load(simd, new, first), load(simd, old, first))
            .store_slice(&mut out[first..][..LANES]);
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, column: &Column, first: usize) -> Floats<S> {
    Floats::from_slice(simd, &column[first..][..LANES])
}

#[inline(always)]
fn select<S: Simd>(simd: S, test: &Column, yes: &Column, no: &Column, out: &mut Column) {
    for first in (0..BLOCK).step_by(LANES) {
        (load(simd, test, first).simd_eq(0.0))
            .select(load(simd, no, first), load(simd, yes, first))
            .store_slice(&mut out[first..][..LANES]);
    }
}

/// Fills `$out` with `$value`, computed from some columns sixteen lanes at a time.
macro_rules! fill {
    ($simd:ident, $out:ident, |$($column:ident),*| $value:expr) => {
        for first in (0..BLOCK).step_by(LANES) {
            $(let $column = load($simd, $column, first);)*
            $value.store_slice(&mut $out[first..][..LANES]);
        }
    };
}

/// As `fill!`, one lane at a time, for operations that have no SIMD form.
#[inline(never)]
fn fill_scalar(a: &Column, b: &Column, out: &mut Column, value: impl Fn(f32, f32) -> f32) {
    for lane in 0..BLOCK {
        out[lane] = value(a[lane], b[lane]);
    }
}

impl Unary {
    #[inline(always)]
    fn apply<S: Simd>(self, simd: S, a: &Column, out: &mut Column) {
        match self {
            Self::Copy => fill!(simd, out, |a| a),
            Self::Floor => fill_scalar(a, a, out, |a, _| libm::floorf(a)),
            Self::Sqrt => fill!(simd, out, |a| a.sqrt()),
            Self::Sin => fill_scalar(a, a, out, |a, _| libm::sinf(a)),
            Self::Cos => fill_scalar(a, a, out, |a, _| libm::cosf(a)),
            Self::Abs => fill!(simd, out, |a| a.abs()),
            Self::Clamp(bound) => {
                let zero = Floats::splat(simd, 0.0);
                fill!(simd, out, |a| a.simd_eq(a).select(clamp(simd, a, bound) + zero, zero))
            }
            Self::ClampCoordinate(bound) => {
                let unset = Floats::splat(simd, UNSET);
                fill!(simd, out, |a| a.abs().simd_lt(unset).select(clamp(simd, a, bound), unset))
            }
        }
    }
}

#[inline(always)]
fn clamp<S: Simd>(simd: S, values: Floats<S>, bound: f32) -> Floats<S> {
    min(Floats::splat(simd, bound), max(Floats::splat(simd, -bound), values))
}

impl Binary {
    #[inline(always)]
    fn apply<S: Simd>(self, simd: S, a: &Column, b: &Column, out: &mut Column) {
        let (yes, no) = (Floats::splat(simd, 1.0), Floats::splat(simd, 0.0));
        match self {
            Self::Add => fill!(simd, out, |a, b| a + b),
            Self::Subtract => fill!(simd, out, |a, b| a - b),
            Self::Multiply => fill!(simd, out, |a, b| a * b),
            Self::Divide => fill!(simd, out, |a, b| a / b),
            Self::Remainder => fill_scalar(a, b, out, |a, b| a - b * libm::floorf(a / b)),
            Self::Min => fill!(simd, out, |a, b| a.simd_lt(b).select(a, b)),
            Self::Max => fill!(simd, out, |a, b| a.simd_gt(b).select(a, b)),
            Self::Less => fill!(simd, out, |a, b| a.simd_lt(b).select(yes, no)),
            Self::LessOrEqual => fill!(simd, out, |a, b| a.simd_le(b).select(yes, no)),
            Self::Equal => fill!(simd, out, |a, b| a.simd_eq(b).select(yes, no)),
            Self::NearlyEqual => {
                let (least, most) = (no + f32::EPSILON, no + 1e-3);
                fill!(simd, out, |a, b| (a - b)
                    .abs()
                    .simd_le(min(max(max(a.abs(), b.abs()) * 2e-6, least), most))
                    .select(yes, no))
            }
            Self::And => fill!(simd, out, |a, b| (a.simd_eq(no) | b.simd_eq(no)).select(no, yes)),
            Self::Or => fill!(simd, out, |a, b| (a.simd_eq(no) & b.simd_eq(no)).select(no, yes)),
            Self::BitAnd => fill_scalar(a, b, out, |a, b| (a as i64 & b as i64) as f32),
            Self::BitOr => fill_scalar(a, b, out, |a, b| (a as i64 | b as i64) as f32),
            Self::BitXor => fill_scalar(a, b, out, |a, b| (a as i64 ^ b as i64) as f32),
        }
    }
}
