//! The components that trees read and write as keys of the blackboard.

use throng_systems::math::Vec2;

use super::component_store::Page;
use crate::core::limits::NUMBER;
use crate::core::{PackedValue, pack_agent, pack_number, pack_point, unpack_agent, unpack_point};
use crate::{AgentId, Component, ValueKind};

/// A type of [`Component`] that can be a key of the blackboard.
///
/// `f32`, `bool` and the integers of up to 32 bits are numbers. What a tree stores in an integer is rounded, and kept within
/// its range. `Option<[f32; 2]>` and `Option<[f32; 3]>` are points, and `Option<AgentId>` is an agent.
pub trait KeyComponent: Component + sealed::Packs {}

mod sealed {
    /// Converts to and from the three numbers that a blackboard holds.
    pub trait Packs {
        const KIND: crate::ValueKind;
        fn pack(&self) -> [f32; 3];
        fn unpack(packed: [f32; 3]) -> Self;
    }
}

macro_rules! key_components {
    ($($type:ty: $kind:ident, |$own:ident| $pack:expr, |$packed:ident| $unpack:expr;)*) => {$(
        impl KeyComponent for $type {}

        impl sealed::Packs for $type {
            const KIND: ValueKind = ValueKind::$kind;

            #[inline]
            fn pack(&self) -> PackedValue {
                let $own = *self;
                $pack
            }

            #[inline]
            fn unpack($packed: PackedValue) -> Self {
                $unpack
            }
        }
    )*};
    ($($type:ty),*) => {
        key_components!($($type: Number, |own| pack_number(own as f32), |packed| libm::roundf(packed[0]) as $type;)*);
    };
}

key_components!(u8, u16, u32, i8, i16, i32);
key_components! {
    f32: Number, |own| pack_number(if own.is_nan() { 0.0 } else { NUMBER.clamp(own) }), |packed| packed[0];
    bool: Number, |own| pack_number(own.into()), |packed| packed[0] != 0.0;
    Option<AgentId>: Agent, |own| pack_agent(own), |packed| unpack_agent(packed);
    Option<[f32; 2]>: Point, |own| pack_place(own.map(|[x, y]| [x, y, f32::NAN])), |packed| unpack_point(packed).map(|place| place.truncate().into());
    Option<[f32; 3]>: Point, |own| pack_place(own), |packed| unpack_point(packed).map(Into::into);
}

/// One that is no place on any map counts as not set.
fn pack_place(place: Option<[f32; 3]>) -> PackedValue {
    let limit = crate::core::limits::COORDINATE;
    let place = place.filter(|&[x, y, _]| Vec2::new(x, y).is_finite());
    place.map_or(ValueKind::Point.initial(), |place| {
        pack_point(place.map(|part| limit.clamp(part)).into())
    })
}

/// Reads and writes a [`KeyComponent`] without knowing its type. Both take a page and the first row in it.
#[derive(Clone, Copy)]
pub(crate) struct KeyAccess {
    pub(crate) kind: ValueKind,
    pub(crate) read: fn(&Page, usize, &mut [PackedValue]),
    /// It leaves the rows alone that already read so, since a large integer would lose digits.
    pub(crate) write: fn(&mut Page, usize, &[PackedValue]),
}

impl KeyAccess {
    pub(crate) fn of<T: KeyComponent>() -> Self {
        Self {
            kind: T::KIND,
            read: |page, first, values| {
                let rows = page.downcast_ref::<Vec<T>>().map_or(&[][..], |rows| &rows[first..]);
                values.iter_mut().zip(rows).for_each(|(value, own)| *value = own.pack());
            },
            write: |page, first, values| {
                let rows =
                    page.downcast_mut::<Vec<T>>().map_or(&mut [][..], |rows| &mut rows[first..]);
                for (own, &value) in rows.iter_mut().zip(values) {
                    if own.pack()[..T::KIND.width()] != value[..T::KIND.width()] {
                        *own = T::unpack(value);
                    }
                }
            },
        }
    }
}
