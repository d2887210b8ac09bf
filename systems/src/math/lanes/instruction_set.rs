//! The instruction sets that kernels are compiled for, and the choice among them at run time.

use fearless_simd::Level;
#[cfg(target_arch = "x86_64")]
use fearless_simd::Simd;

/// An instruction set that this CPU is known to have.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet(pub(crate) Level);

impl InstructionSet {
    /// The set that every CPU of this architecture has: SSE2 on x86-64, NEON on ARM.
    pub fn baseline() -> Self {
        Self(Level::baseline())
    }

    /// AVX2, if the CPU has it.
    pub fn avx2() -> Option<Self> {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        return Level::new().as_avx2().map(|token| Self(Level::Avx2(token)));
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        None
    }

    /// AVX-512 as of Ice Lake and Zen 4, if the CPU has it.
    pub fn avx512() -> Option<Self> {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        return Level::new().as_avx512().map(|token| Self(Level::Avx512(token)));
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        None
    }

    /// The widest set that this CPU has.
    pub fn widest() -> Self {
        Self::avx512().or_else(Self::avx2).unwrap_or_else(Self::baseline)
    }

    /// Every set that this CPU has with its name, narrowest first.
    pub fn available() -> impl Iterator<Item = (&'static str, Self)> {
        [("baseline", Some(Self::baseline())), ("avx2", Self::avx2()), ("avx512", Self::avx512())]
            .into_iter()
            .filter_map(|(name, set)| Some((name, set?)))
    }
}

/// Runs `$work` with `$simd` as the token of an [`InstructionSet`]. The library's own macro would also
/// compile it for sets that we never pick.
macro_rules! dispatch {
    (@$token:ident, $simd:pat => $work:expr) => {{
        let $simd = $crate::math::lanes::opaque($token);
        fearless_simd::Simd::vectorize($token, #[inline(always)] || $work)
    }};
    ($set:expr, $simd:pat => $work:expr) => {{
        #[cfg(target_arch = "x86_64")]
        let result = match $set.0 {
            fearless_simd::Level::Avx512(token) => $crate::math::lanes::dispatch!(@token, $simd => $work),
            fearless_simd::Level::Avx2(token) => $crate::math::lanes::dispatch!(@token, $simd => $work),
            other => {
                let token = other.as_sse2().expect("every x86-64 has SSE2");
                $crate::math::lanes::dispatch!(@token, $simd => $work)
            }
        };
        #[cfg(not(target_arch = "x86_64"))]
        let result = fearless_simd::dispatch!($set.0, $simd => $work);
        result
    }};
}
pub(crate) use dispatch;

/// Hides the token's concrete type, so that code which compiles for one instruction set compiles for all.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(crate) fn opaque(token: impl Simd) -> impl Simd {
    token
}
