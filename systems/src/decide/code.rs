//! Expressions as flat code. Each instruction works on whole columns.

use fearless_simd::prelude::*;

use super::{Aligned, BLOCK, Column};
use crate::math::lanes::{Floats, Mask, dispatch, max, min};
use crate::math::{InstructionSet, LANES, set_bits};

/// The coordinates of a point that has not been written.
pub const UNSET: f32 = f32::INFINITY;

/// A column that code reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// One of the code's constants.
    Constant(u32),
    /// A column of the blackboard.
    Board(u32),
    /// The result of an earlier instruction.
    Register(u32),
}

/// An operation on one number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unary {
    /// The number itself, kept safe from later stores.
    Copy,
    /// Rounded down.
    Floor,
    /// Its square root.
    Root,
    /// Of so many radians.
    Sine,
    /// Likewise.
    Cosine,
    /// Without its sign.
    Magnitude,
    /// No further from 0 than this; 0 for NaN, whose bits differ between CPUs.
    Bounded(f32),
    /// No further from 0 than this, and [`UNSET`] unless it is finite.
    Coordinate(f32),
}

/// An operation on two numbers. Truth is 1, and all but 0 counts as true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// With the sign of the second.
    Remainder,
    Least,
    Greatest,
    Less,
    AtMost,
    Same,
    /// The same but for `f32::EPSILON`.
    Near,
    And,
    Or,
    BitAnd,
    BitOr,
    BitXor,
}

#[derive(Clone, Copy, Debug)]
enum Instruction {
    Unary(Unary, Operand),
    Binary(Binary, Operand, Operand),
    Select([Operand; 3]),
    Random,
    /// To a column of the blackboard.
    Store(u32, Operand),
}

/// Instructions, of which the nth writes the nth register, and a result.
#[derive(Clone, Debug, Default)]
pub struct Code {
    instructions: Vec<Instruction>,
    constants: Vec<Aligned>,
    result: Option<Operand>,
}

impl Code {
    /// An operand that is `value` for all.
    pub fn constant(&mut self, value: f32) -> Operand {
        let known = self.constants.iter().position(|known| known.0[0].to_bits() == value.to_bits());
        Operand::Constant(known.unwrap_or_else(|| {
            self.constants.push(Aligned([value; BLOCK]));
            self.constants.len() - 1
        }) as u32)
    }

    /// Appends an operation on one operand.
    pub fn unary(&mut self, operation: Unary, a: Operand) -> Operand {
        self.push(Instruction::Unary(operation, a))
    }

    /// Appends an operation on two.
    pub fn binary(&mut self, operation: Binary, a: Operand, b: Operand) -> Operand {
        self.push(Instruction::Binary(operation, a, b))
    }

    /// Appends a choice of `yes` where `test` is true and `no` elsewhere.
    pub fn select(&mut self, test: Operand, yes: Operand, no: Operand) -> Operand {
        self.push(Instruction::Select([test, yes, no]))
    }

    /// Appends a draw from 0 up to 1.
    pub fn random(&mut self) -> Operand {
        self.push(Instruction::Random)
    }

    /// Appends a store to a column of the blackboard.
    pub fn store(&mut self, column: usize, value: Operand) {
        self.push(Instruction::Store(column as u32, value));
    }

    /// Makes `result` the code's value.
    pub fn returning(self, result: Operand) -> Self {
        Self { result: Some(result), ..self }
    }

    /// The registers that it needs.
    pub fn registers(&self) -> usize {
        self.instructions.len()
    }

    /// The columns of the blackboard that it reads.
    pub fn reads(&self) -> impl Iterator<Item = usize> {
        let operands = self.instructions.iter().flat_map(|instruction| match *instruction {
            Instruction::Unary(_, a) | Instruction::Store(_, a) => [Some(a), None, None],
            Instruction::Binary(_, a, b) => [Some(a), Some(b), None],
            Instruction::Select(operands) => operands.map(Some),
            Instruction::Random => [None; 3],
        });
        operands.chain([self.result]).filter_map(|operand| {
            if let Operand::Board(column) = operand? { Some(column as usize) } else { None }
        })
    }

    /// Those that it writes.
    pub fn writes(&self) -> impl Iterator<Item = usize> {
        self.instructions.iter().filter_map(|instruction| {
            if let Instruction::Store(column, _) = *instruction {
                Some(column as usize)
            } else {
                None
            }
        })
    }

    fn push(&mut self, instruction: Instruction) -> Operand {
        self.instructions.push(instruction);
        Operand::Register(self.instructions.len() as u32 - 1)
    }

    #[inline(always)]
    fn read<'a>(&'a self, operand: Operand, board: &'a [Column], done: &'a [Column]) -> &'a Column {
        match operand {
            Operand::Constant(index) => &self.constants[index as usize].0,
            Operand::Board(index) => &board[index as usize],
            Operand::Register(index) => &done[index as usize],
        }
    }

    /// Runs it for `agents`, and returns its value, which in other lanes means nothing. `draw` gives
    /// the random number of a lane.
    #[inline]
    pub fn run<'a>(
        &'a self,
        (set, agents): (InstructionSet, u64),
        board: &'a mut [Column],
        registers: &'a mut [Column],
        mut draw: impl FnMut(usize) -> f32,
    ) -> &'a Column {
        if !self.instructions.is_empty() {
            self.run_first(self.instructions.len(), (set, agents), board, registers, &mut draw);
        }
        self.result.map_or(&[0.0; BLOCK], |result| self.read(result, board, registers))
    }

    /// Those of `agents` for which its value is true.
    #[inline]
    pub fn test(
        &self,
        (set, agents): (InstructionSet, u64),
        board: &mut [Column],
        registers: &mut [Column],
        mut draw: impl FnMut(usize) -> f32,
    ) -> u64 {
        // Most conditions end in a comparison, which needs no column for its result.
        if let [before @ .., Instruction::Binary(last @ (Binary::Less | Binary::AtMost), a, b)] =
            &self.instructions[..]
            && self.result == Some(Operand::Register(before.len() as u32))
        {
            if !before.is_empty() {
                self.run_first(before.len(), (set, agents), board, registers, &mut draw);
            }
            let (a, b) = (self.read(*a, board, registers), self.read(*b, board, registers));
            return agents & lanes_where(set, *last, a, b);
        }
        let value = self.run((set, agents), board, registers, draw);
        agents & !lanes_where(set, Binary::Same, value, &[0.0; BLOCK])
    }

    fn run_first(
        &self,
        count: usize,
        (set, agents): (InstructionSet, u64),
        board: &mut [Column],
        registers: &mut [Column],
        draw: &mut dyn FnMut(usize) -> f32,
    ) {
        dispatch!(set, simd => for (index, &instruction) in self.instructions[..count].iter().enumerate() {
            let (done, rest) = registers.split_at_mut(index);
            let (read, out) = (|operand| self.read(operand, board, done), &mut rest[0]);
            match instruction {
                Instruction::Unary(operation, a) => operation.apply(simd, read(a), out),
                Instruction::Binary(operation, a, b) => operation.apply(simd, read(a), read(b), out),
                Instruction::Select([test, yes, no]) => select(simd, read(test), read(yes), read(no), out),
                Instruction::Random => set_bits(agents).for_each(|lane| out[lane] = draw(lane)),
                Instruction::Store(column, value) => {
                    merge(simd, agents, read(value), &board[column as usize], out);
                    // Or the compiler makes masked stores of it, which are slow on AMD's Zen 3.
                    let merged = std::hint::black_box(&*out);
                    Unary::Copy.apply(simd, merged, &mut board[column as usize]);
                }
            }
        });
    }
}

/// The lanes in which `a` is less than `b`, at most `b`, or else the same.
fn lanes_where(set: InstructionSet, relation: Binary, a: &Column, b: &Column) -> u64 {
    dispatch!(set, simd => {
        let mut lanes = 0;
        for first in (0..BLOCK).step_by(LANES) {
            let (a, b) = (part(simd, a, first), part(simd, b, first));
            let holds = match relation {
                Binary::Less => a.simd_lt(b),
                Binary::AtMost => a.simd_le(b),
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
            .select(part(simd, new, first), part(simd, old, first))
            .store_slice(&mut out[first..][..LANES]);
    }
}

#[inline(always)]
fn part<S: Simd>(simd: S, column: &Column, first: usize) -> Floats<S> {
    Floats::from_slice(simd, &column[first..][..LANES])
}

#[inline(always)]
fn select<S: Simd>(simd: S, test: &Column, yes: &Column, no: &Column, out: &mut Column) {
    for first in (0..BLOCK).step_by(LANES) {
        (part(simd, test, first).simd_eq(0.0))
            .select(part(simd, no, first), part(simd, yes, first))
            .store_slice(&mut out[first..][..LANES]);
    }
}

/// Fills `$out` with `$value` for each sixteen lanes of some columns.
macro_rules! fill {
    ($simd:ident, $out:ident, |$($column:ident),*| $value:expr) => {
        for first in (0..BLOCK).step_by(LANES) {
            $(let $column = part($simd, $column, first);)*
            $value.store_slice(&mut $out[first..][..LANES]);
        }
    };
}

/// The same, lane by lane.
#[inline(never)]
fn fill_slowly(a: &Column, b: &Column, out: &mut Column, value: impl Fn(f32, f32) -> f32) {
    for lane in 0..BLOCK {
        out[lane] = value(a[lane], b[lane]);
    }
}

impl Unary {
    #[inline(always)]
    fn apply<S: Simd>(self, simd: S, a: &Column, out: &mut Column) {
        match self {
            Self::Copy => fill!(simd, out, |a| a),
            Self::Floor => fill_slowly(a, a, out, |a, _| libm::floorf(a)),
            Self::Root => fill!(simd, out, |a| a.sqrt()),
            Self::Sine => fill_slowly(a, a, out, |a, _| libm::sinf(a)),
            Self::Cosine => fill_slowly(a, a, out, |a, _| libm::cosf(a)),
            Self::Magnitude => fill!(simd, out, |a| a.abs()),
            Self::Bounded(most) => {
                let zero = Floats::splat(simd, 0.0);
                fill!(simd, out, |a| a.simd_eq(a).select(within(simd, a, most), zero))
            }
            Self::Coordinate(most) => {
                let unset = Floats::splat(simd, UNSET);
                fill!(simd, out, |a| a.abs().simd_lt(unset).select(within(simd, a, most), unset))
            }
        }
    }
}

#[inline(always)]
fn within<S: Simd>(simd: S, values: Floats<S>, most: f32) -> Floats<S> {
    min(Floats::splat(simd, most), max(Floats::splat(simd, -most), values))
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
            Self::Remainder => fill_slowly(a, b, out, |a, b| a - b * libm::floorf(a / b)),
            Self::Least => fill!(simd, out, |a, b| a.simd_lt(b).select(a, b)),
            Self::Greatest => fill!(simd, out, |a, b| a.simd_gt(b).select(a, b)),
            Self::Less => fill!(simd, out, |a, b| a.simd_lt(b).select(yes, no)),
            Self::AtMost => fill!(simd, out, |a, b| a.simd_le(b).select(yes, no)),
            Self::Same => fill!(simd, out, |a, b| a.simd_eq(b).select(yes, no)),
            Self::Near => {
                fill!(simd, out, |a, b| (a - b).abs().simd_le(f32::EPSILON).select(yes, no))
            }
            Self::And => fill!(simd, out, |a, b| (a.simd_eq(no) | b.simd_eq(no)).select(no, yes)),
            Self::Or => fill!(simd, out, |a, b| (a.simd_eq(no) & b.simd_eq(no)).select(no, yes)),
            Self::BitAnd => fill_slowly(a, b, out, |a, b| (a as i32 & b as i32) as f32),
            Self::BitOr => fill_slowly(a, b, out, |a, b| (a as i32 | b as i32) as f32),
            Self::BitXor => fill_slowly(a, b, out, |a, b| (a as i32 ^ b as i32) as f32),
        }
    }
}
