//! The choice of an instruction set.

use std::fmt;
use std::str::FromStr;

use throng_systems::math::InstructionSet;

use super::names::parse_choice;
use crate::{Error, ErrorKind, Result};

/// An instruction set for the kernels. All give the same bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Simd {
    /// The widest that this CPU has.
    #[default]
    Auto,
    /// What every CPU of its kind has: SSE2 on x86-64, NEON on ARM.
    Baseline,
    /// AVX2.
    Avx2,
    /// AVX-512, as of Ice Lake and Zen 4.
    Avx512,
}

const SIMD_NAMES: [(&str, Simd); 4] = [
    ("auto", Simd::Auto),
    ("baseline", Simd::Baseline),
    ("avx2", Simd::Avx2),
    ("avx512", Simd::Avx512),
];
impl Simd {
    /// The sets that this CPU has, narrowest first.
    pub fn available() -> Vec<Self> {
        InstructionSet::available().filter_map(|(name, _)| name.parse().ok()).collect()
    }

    /// Picks the instruction set to run on. It is an error if this CPU lacks the chosen one.
    pub(crate) fn resolve(self) -> Result<(Self, InstructionSet)> {
        let wanted =
            |(name, _): &(&str, InstructionSet)| self == Self::Auto || *name == self.to_string();
        let Some((name, instruction_set)) = InstructionSet::available().filter(wanted).last()
        else {
            let names: Vec<_> = InstructionSet::available().map(|(name, _)| name).collect();
            let message = format!("this CPU lacks {self}; it has {}", names.join(", "));
            return Err(Error::new(ErrorKind::Unsupported, message));
        };
        Ok((name.parse()?, instruction_set))
    }
}

impl FromStr for Simd {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        parse_choice("instruction set", name, &SIMD_NAMES)
    }
}

impl fmt::Display for Simd {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(SIMD_NAMES.iter().find(|(_, simd)| simd == self).map_or("", |(name, _)| name))
    }
}
