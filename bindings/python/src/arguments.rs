//! From Python's numbers, sequences and arrays to the engine's types. Each error names its argument.

use numpy::{
    Element, PyArrayDescrMethods, PyArrayDyn, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyBool;
use throng::{AgentId, CrowdId, Place};

use crate::error::{Failure, Fallible};

/// Wide enough for a wrong count or id to reach [`whole`], whose error says more than an
/// `OverflowError`.
pub(crate) type Integer = i128;

pub(crate) fn whole<T: TryFrom<Integer>>(name: &str, number: Integer) -> Fallible<T> {
    let fault = if number < 0 { "must be 0 or more" } else { "must be smaller" };
    number.try_into().map_err(|_| Failure::invalid(format!("{name} is {number}, but {fault}")))
}

pub(crate) fn optional_whole<T: TryFrom<Integer>>(
    name: &str,
    number: Option<Integer>,
) -> Fallible<Option<T>> {
    number.map(|number| whole(name, number)).transpose()
}

pub(crate) fn agent_id(number: Integer) -> Fallible<AgentId> {
    whole("an agent's id", number).map(AgentId::from_bits)
}

pub(crate) fn optional_agent(number: Option<Integer>) -> Fallible<Option<AgentId>> {
    number.map(agent_id).transpose()
}

pub(crate) fn crowd_id(number: Integer) -> Fallible<CrowdId> {
    whole::<u32>("crowd", number).map(|number| CrowdId::from_bits(number.into()))
}

/// Reads one id or several. Floats are refused because they have lost bits, and booleans because they
/// are a mask that was meant to select ids.
pub(crate) fn agent_ids(agents: &Bound<'_, PyAny>) -> Fallible<Vec<AgentId>> {
    let refuse = |found: String| {
        Failure::invalid(format!("agents must be an id or a sequence of ids, but has {found}"))
    };
    if let Ok(array) = agents.cast::<PyUntypedArray>() {
        return match array.dtype().kind() {
            _ if array.is_empty() => Ok(Vec::new()),
            _ if array.ndim() > 1 => Err(refuse(format!("the shape {:?}", array.shape()))),
            b'u' => Ok(elements(agents)?.1.into_iter().map(AgentId::from_bits).collect()),
            b'i' => elements::<i64>(agents)?.1.into_iter().map(|id| agent_id(id.into())).collect(),
            _ => Err(refuse(format!("the type {}", array.dtype()))),
        };
    }
    // Item by item, since NumPy makes floats of a list that mixes its own ids with Python's.
    let one = |item: &Bound<'_, PyAny>| match item.extract() {
        Ok(number) if !item.is_instance_of::<PyBool>() => agent_id(number),
        _ => Err(refuse(format!("the type {}", item.get_type().name()?))),
    };
    match agents.try_iter() {
        Ok(items) => items.map(|item| one(&item?)).collect(),
        Err(_) => Ok(vec![one(agents)?]),
    }
}

/// The shape and the elements, row after row, of anything that NumPy can make an array of.
pub(crate) fn elements<T: Element + Copy>(
    value: &Bound<'_, PyAny>,
) -> PyResult<(Vec<usize>, Vec<T>)> {
    let py = value.py();
    // Contiguous and aligned, which a slice or a field of a record array need not be.
    let array = py.import("numpy")?.call_method1("require", (value, T::get_dtype(py), "CA"))?;
    let array = array.cast_into::<PyArrayDyn<T>>()?;
    Ok((array.shape().to_vec(), array.to_vec()?))
}

/// As [`elements`], for the argument called `name`.
pub(crate) fn floats(name: &str, value: &Bound<'_, PyAny>) -> Fallible<(Vec<usize>, Vec<f32>)> {
    let py = value.py();
    elements(value).map_err(|cause| {
        if cause.is_instance_of::<PyValueError>(py) || cause.is_instance_of::<PyTypeError>(py) {
            Failure::invalid(format!("{name} must be an array of numbers: {}", cause.value(py)))
        } else {
            cause.into()
        }
    })
}

pub(crate) fn wrong_shape(name: &str, shape: &[usize], wanted: &str) -> Failure {
    let sizes: Vec<_> = shape.iter().map(usize::to_string).collect();
    let comma = if sizes.len() == 1 { "," } else { "" };
    let shape = sizes.join(", ");
    Failure::invalid(format!("{name} has the shape ({shape}{comma}), but must be {wanted}"))
}

/// Reads rows of x and y, or one such row.
pub(crate) fn points(name: &str, value: &Bound<'_, PyAny>) -> Fallible<Vec<[f32; 2]>> {
    let (shape, numbers) = floats(name, value)?;
    match shape[..] {
        [0] | [2] | [_, 2] => Ok(numbers.as_chunks().0.to_vec()),
        _ => Err(wrong_shape(name, &shape, "(x, y) or rows of that")),
    }
}

/// A z of NaN is no height, as in the arrays that Python is given.
fn with_height([x, y, z]: [f32; 3]) -> Place {
    if z.is_nan() { [x, y].into() } else { Place::xyz([x, y, z]) }
}

/// Reads rows of x, y and perhaps z, or one such row.
pub(crate) fn places(name: &str, value: &Bound<'_, PyAny>) -> Fallible<Vec<Place>> {
    let (shape, numbers) = floats(name, value)?;
    match shape[..] {
        [0] | [2] | [_, 2] => Ok(numbers.as_chunks::<2>().0.iter().map(|&xy| xy.into()).collect()),
        [3] | [_, 3] => {
            Ok(numbers.as_chunks::<3>().0.iter().map(|&xyz| with_height(xyz)).collect())
        }
        _ => Err(wrong_shape(name, &shape, "(x, y), (x, y, z) or rows of those")),
    }
}

pub(crate) fn place(name: &str, value: &Bound<'_, PyAny>) -> Fallible<Place> {
    let (shape, numbers) = floats(name, value)?;
    match (&shape[..], &numbers[..]) {
        ([_], &[x, y]) => Ok([x, y].into()),
        ([_], &[x, y, z]) => Ok(with_height([x, y, z])),
        _ => Err(wrong_shape(name, &shape, "(x, y) or (x, y, z)")),
    }
}

pub(crate) fn point(name: &str, value: &Bound<'_, PyAny>) -> Fallible<[f32; 2]> {
    let (shape, numbers) = floats(name, value)?;
    match shape[..] {
        [2] => Ok([numbers[0], numbers[1]]),
        _ => Err(wrong_shape(name, &shape, "(x, y)")),
    }
}

/// Reads truths, or one truth.
pub(crate) fn truths(name: &str, value: &Bound<'_, PyAny>) -> Fallible<Vec<bool>> {
    Ok(numbers(name, value)?.into_iter().map(|number| number != 0.0).collect())
}

pub(crate) fn corners(name: &str, value: &Bound<'_, PyAny>) -> Fallible<[[f32; 2]; 2]> {
    let (shape, numbers) = floats(name, value)?;
    match (&shape[..], &numbers[..]) {
        ([2, 2], &[x, y, other_x, other_y]) => Ok([[x, y], [other_x, other_y]]),
        _ => Err(wrong_shape(name, &shape, "two corners, such as [(0, 0), (20, 10)]")),
    }
}

/// Reads a sequence of numbers, or one number.
pub(crate) fn numbers(name: &str, value: &Bound<'_, PyAny>) -> Fallible<Vec<f32>> {
    let (shape, numbers) = floats(name, value)?;
    match shape.len() {
        0 | 1 => Ok(numbers),
        _ => Err(wrong_shape(name, &shape, "a number or a sequence of numbers")),
    }
}

/// Reads an item for each of `count` agents from `value`. A single item is repeated for all.
pub(crate) fn for_each_agent<T: Clone>(
    name: &str,
    value: &Bound<'_, PyAny>,
    count: usize,
    read: fn(&str, &Bound<'_, PyAny>) -> Fallible<Vec<T>>,
) -> Fallible<Vec<T>> {
    let items = read(name, value)?;
    match &items[..] {
        [shared] => Ok(vec![shared.clone(); count]),
        _ if items.len() == count => Ok(items),
        _ => Err(Failure::invalid(format!(
            "there are {} {name} for {count} agents; give one for each, or one for all",
            items.len()
        ))),
    }
}
