//! From the engine's results to NumPy arrays and the classes of `throng._records`.

use std::fmt::Debug;

use numpy::{Element, IntoPyArray, PyArray1, PyArray2, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use throng::{AgentId, Place};

use crate::arguments::{floats, places};
use crate::error::Fallible;

pub(crate) type Ids<'py> = Bound<'py, PyArray1<u64>>;
pub(crate) type Numbers<'py> = Bound<'py, PyArray1<f32>>;
pub(crate) type Points<'py> = Bound<'py, PyArray2<f32>>;

/// A `dict` of `name = value` pairs, in a function that can return a `PyErr`.
macro_rules! fields {
    ($py:expr, $($name:ident = $value:expr),* $(,)?) => {{
        let fields = pyo3::types::PyDict::new($py);
        $(fields.set_item(pyo3::intern!($py, stringify!($name)), $value)?;)*
        fields
    }};
}
pub(crate) use fields;

pub(crate) fn class<'py>(py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
    py.import("throng._records")?.getattr(name)
}

/// An instance of the class called `name`.
pub(crate) fn record<'py>(name: &str, fields: &Bound<'py, PyDict>) -> PyResult<Bound<'py, PyAny>> {
    class(fields.py(), name)?.call((), Some(fields))
}

pub(crate) fn id_array(py: Python<'_>, ids: Vec<AgentId>) -> Ids<'_> {
    PyArray1::from_iter(py, ids.into_iter().map(AgentId::to_bits))
}

/// The array takes over the memory, so nothing is copied.
pub(crate) fn point_array(py: Python<'_>, points: Vec<[f32; 2]>) -> PyResult<Points<'_>> {
    let shape = [points.len(), 2];
    points.into_flattened().into_pyarray(py).reshape(shape)
}

pub(crate) fn tuple([x, y]: [f32; 2]) -> (f32, f32) {
    (x, y)
}

/// (x, y, z), or (x, y) without a height.
pub(crate) fn place_tuple<'py>(
    py: Python<'py>,
    place: impl Into<Place>,
) -> PyResult<Bound<'py, PyTuple>> {
    let place = place.into();
    PyTuple::new(py, place.xy().into_iter().chain(place.height()).collect::<Vec<_>>())
}

pub(crate) fn optional_place<'py>(
    py: Python<'py>,
    place: Option<impl Into<Place>>,
) -> Fallible<Option<Bound<'py, PyTuple>>> {
    Ok(place.map(|place| place_tuple(py, place)).transpose()?)
}

/// Rows of x, y and z, with NaN for what is not set.
pub(crate) fn place_array<'py>(
    py: Python<'py>,
    places: impl IntoIterator<Item = Option<Place>>,
) -> PyResult<Points<'py>> {
    let row = |place: Option<Place>| {
        let [x, y] = place.map_or([f32::NAN; 2], Place::xy);
        [x, y, place.and_then(Place::height).unwrap_or(f32::NAN)]
    };
    let numbers: Vec<f32> = places.into_iter().flat_map(row).collect();
    let shape = [numbers.len() / 3, 3];
    numbers.into_pyarray(py).reshape(shape)
}

/// With `throng.NOBODY` for `None`.
pub(crate) fn optional_id_array<'py>(
    py: Python<'py>,
    ids: impl IntoIterator<Item = Option<AgentId>>,
) -> Ids<'py> {
    PyArray1::from_iter(py, ids.into_iter().map(|id| id.map_or(u64::MAX, AgentId::to_bits)))
}

/// The name of an enum's variant in snake case.
pub(crate) fn variant_name(variant: &impl Debug) -> String {
    let mut name = String::new();
    for letter in format!("{variant:?}").chars().take_while(char::is_ascii_alphanumeric) {
        if letter.is_ascii_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}

pub(crate) fn owned<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    names.map(str::to_owned).collect()
}

/// The result of `answer` for one place, or an array of its results for rows of places.
pub(crate) fn for_each_place<'py, T: Element>(
    given: &Bound<'py, PyAny>,
    answer: impl FnOnce(Vec<Place>) -> Fallible<Vec<T>>,
) -> Fallible<Bound<'py, PyAny>> {
    let (py, places) = (given.py(), places("places", given)?);
    let is_one = places.len() == 1 && floats("places", given)?.0.len() == 1;
    let answers = answer(places)?.into_pyarray(py).into_any();
    Ok(if is_one { answers.call_method0("item")? } else { answers })
}
