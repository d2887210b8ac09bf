//! The trait for the host's own data on agents, and a component's id.

use std::fmt;
use std::marker::PhantomData;

use crate::AgentId;

/// A value that every agent has. Its bytes go into the state hash and into saves.
///
/// Numbers, `bool`, [`AgentId`], and arrays and options of components are components. For a struct, pass on to
/// its fields:
///
/// ```
/// # use throng::Component;
/// #[derive(Clone)]
/// struct Wallet {
///     coins: u32,
///     debt: f32,
/// }
///
/// impl Component for Wallet {
///     fn save(&self, bytes: &mut Vec<u8>) {
///         self.coins.save(bytes);
///         self.debt.save(bytes);
///     }
///
///     fn load(bytes: &mut &[u8]) -> Option<Self> {
///         Some(Self { coins: u32::load(bytes)?, debt: f32::load(bytes)? })
///     }
/// }
/// ```
pub trait Component: Clone + Send + Sync + 'static {
    /// Appends the value's bytes, which must be the same on every machine.
    fn save(&self, bytes: &mut Vec<u8>);

    /// Takes what `save` wrote off the front of `bytes`; `None` if that is not there.
    fn load(bytes: &mut &[u8]) -> Option<Self>;
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl Component for $type {
            fn save(&self, bytes: &mut Vec<u8>) {
                bytes.extend(self.to_le_bytes());
            }

            fn load(bytes: &mut &[u8]) -> Option<Self> {
                Some(Self::from_le_bytes(bytes.split_off(..size_of::<Self>())?.try_into().ok()?))
            }
        }
    )*};
}

numbers!(u8, u16, u32, u64, i8, i16, i32, i64, f32, f64);

impl Component for bool {
    fn save(&self, bytes: &mut Vec<u8>) {
        u8::from(*self).save(bytes);
    }

    fn load(bytes: &mut &[u8]) -> Option<Self> {
        u8::load(bytes).map(|byte| byte != 0)
    }
}

impl Component for AgentId {
    fn save(&self, bytes: &mut Vec<u8>) {
        self.to_bits().save(bytes);
    }

    fn load(bytes: &mut &[u8]) -> Option<Self> {
        u64::load(bytes).map(Self::from_bits)
    }
}

impl<T: Component> Component for Option<T> {
    fn save(&self, bytes: &mut Vec<u8>) {
        self.is_some().save(bytes);
        self.iter().for_each(|value| value.save(bytes));
    }

    fn load(bytes: &mut &[u8]) -> Option<Self> {
        if bool::load(bytes)? { T::load(bytes).map(Some) } else { Some(None) }
    }
}

impl<T: Component, const N: usize> Component for [T; N] {
    fn save(&self, bytes: &mut Vec<u8>) {
        self.iter().for_each(|value| value.save(bytes));
    }

    fn load(bytes: &mut &[u8]) -> Option<Self> {
        (0..N).map(|_| T::load(bytes)).collect::<Option<Vec<T>>>()?.try_into().ok()
    }
}

/// Names a component. The id stays valid when its simulation restores or loads, and in another
/// simulation that has added the same components in the same order. Any other simulation refuses
/// it.
pub struct ComponentId<T> {
    pub(crate) index: usize,
    /// The hash of the component's name.
    pub(crate) key: u64,
    kind: PhantomData<fn() -> T>,
}

impl<T> ComponentId<T> {
    pub(crate) fn new(index: usize, key: u64) -> Self {
        Self { index, key, kind: PhantomData }
    }
}

impl<T> Clone for ComponentId<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for ComponentId<T> {}

impl<T> PartialEq for ComponentId<T> {
    fn eq(&self, other: &Self) -> bool {
        (self.index, self.key) == (other.index, other.key)
    }
}

impl<T> Eq for ComponentId<T> {}

impl<T> fmt::Debug for ComponentId<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("ComponentId").field(&self.index).finish()
    }
}
