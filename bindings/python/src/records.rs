//! From the engine's results to NumPy arrays and the classes of `throng._records`.

use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use throng::AgentId;

pub(crate) type Ids<'py> = Bound<'py, PyArray1<u64>>;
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
