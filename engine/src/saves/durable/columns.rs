//! Compact lists, for what every agent has.

use std::collections::BTreeMap;
use std::ops::Deref;

use bytemuck::Pod;
use serde::de::{Error as _, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_bytes::{ByteBuf, Bytes};

/// A number or an array of numbers.
pub trait Item: Pod {
    /// What the list of keys calls a column of it.
    const NAME: &'static str;
    /// The size of one of its numbers.
    const NUMBER_BYTES: usize;
}

macro_rules! items {
    ($($type:ty: $number:ty),*) => {$(
        impl Item for $type {
            const NAME: &'static str = concat!("Column<", stringify!($type), ">");
            const NUMBER_BYTES: usize = size_of::<$number>();
        }
    )*};
}
items!(u8: u8, u16: u16, u32: u32, u64: u64, f32: f32, f64: f64);
items!([f32; 2]: f32, [f32; 3]: f32, [f64; 2]: f64, [u32; 2]: u32, [i32; 3]: i32);

/// A list that is written as one string of little-endian bytes.
#[derive(Default)]
pub struct Column<T>(pub Vec<T>);

/// Turns this machine's byte order into the file's, and back.
fn swap_if_big_endian<T: Item>(bytes: &mut [u8]) {
    if cfg!(target_endian = "big") {
        bytes.chunks_mut(T::NUMBER_BYTES).for_each(<[u8]>::reverse);
    }
}

impl<T: Item> Serialize for Column<T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut bytes = bytemuck::cast_slice(&self.0).to_vec();
        swap_if_big_endian::<T>(&mut bytes);
        out.serialize_newtype_struct(T::NAME, Bytes::new(&bytes))
    }
}

impl<'de, T: Item> Deserialize<'de> for Column<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let mut bytes = input.deserialize_newtype_struct(T::NAME, BytesVisitor)?;
        if !bytes.len().is_multiple_of(size_of::<T>()) {
            return Err(D::Error::custom(format!("a {} ends in part of an item", T::NAME)));
        }
        swap_if_big_endian::<T>(&mut bytes);
        Ok(bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect())
    }
}

struct BytesVisitor;

impl<'de> Visitor<'de> for BytesVisitor {
    type Value = ByteBuf;

    fn expecting(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("a column of bytes")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, input: D) -> Result<ByteBuf, D::Error> {
        ByteBuf::deserialize(input)
    }
}

impl<T> Deref for Column<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> FromIterator<T> for Column<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(items.into_iter().collect())
    }
}

/// A set of rows of some columns. It holds the number of rows that are skipped before each member.
#[derive(Default, Serialize, Deserialize)]
pub struct Rows(Vec<u32>);

impl Rows {
    /// Its members, in rising order.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().scan(0_usize, |next, &skipped| {
            let row = next.saturating_add(skipped as usize);
            *next = row.saturating_add(1);
            Some(row)
        })
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// The rows must come in rising order.
impl FromIterator<usize> for Rows {
    fn from_iter<I: IntoIterator<Item = usize>>(rows: I) -> Self {
        let mut next = 0;
        let skipped = |row: usize| (row - std::mem::replace(&mut next, row + 1)) as u32;
        Self(rows.into_iter().map(skipped).collect())
    }
}

/// The rows that have each label. A label that no row has is left out.
pub type Labels<L> = BTreeMap<L, Rows>;

/// Collects the label of each row that has one.
pub fn labels<L: Ord>(by_row: impl IntoIterator<Item = Option<L>>) -> Labels<L> {
    let mut lists = BTreeMap::<L, Vec<usize>>::new();
    for (row, label) in by_row.into_iter().enumerate() {
        label.into_iter().for_each(|label| lists.entry(label).or_default().push(row));
    }
    lists.into_iter().map(|(label, rows)| (label, rows.into_iter().collect())).collect()
}

/// The first item of each list, then the second of each, and so on.
pub fn interleave<T>(lists: impl Iterator<Item = impl Iterator<Item = T>>) -> Vec<T> {
    let mut items: Vec<_> = lists.flat_map(Iterator::enumerate).collect();
    items.sort_by_key(|&(turn, _)| turn);
    items.into_iter().map(|(_, item)| item).collect()
}

/// Some rows, and a value for each of them.
pub type Sparse<T> = (Rows, Column<T>);

/// Collects the value of each row that has one.
pub fn sparse<T>(by_row: impl IntoIterator<Item = Option<T>>) -> Sparse<T> {
    let given = by_row.into_iter().enumerate().filter_map(|(row, value)| Some((row, value?)));
    let (rows, values): (Vec<usize>, Vec<T>) = given.unzip();
    (rows.into_iter().collect(), Column(values))
}
