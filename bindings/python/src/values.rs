//! What blackboards, ports and messages hold, to and from Python.

use numpy::PyArray1;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use throng::{Value, ValueKind};

use crate::arguments::{agent_id, agent_ids, floats, for_each_agent, numbers, places};
use crate::error::{Failure, Fallible};
use crate::records::{optional_id_array, point_array, tuple};

/// Reads a text, a number or a point. A whole number is read as a number, since only the key's kind can
/// tell that it means an agent.
pub(crate) fn read_value(key: &str, value: &Bound<'_, PyAny>) -> Fallible<Value> {
    if let Ok(text) = value.extract::<String>() {
        return Ok(text.into());
    }
    let name = format!("the value of `{key}`");
    let (shape, numbers) = floats(&name, value)?;
    match shape[..] {
        [] if !value.is_none() => Ok(numbers[0].into()),
        [2] => Ok([numbers[0], numbers[1]].into()),
        [3] => Ok([numbers[0], numbers[1], numbers[2]].into()),
        _ => Err(Failure::invalid(format!(
            "{name} must be a number, a text, (x, y), (x, y, z) or an id"
        ))),
    }
}

pub(crate) fn to_python(py: Python<'_>, value: Option<Value>) -> Fallible<Bound<'_, PyAny>> {
    Ok(match value {
        None => py.None().into_bound(py),
        Some(Value::Number(number)) => number.into_bound_py_any(py)?,
        Some(Value::Point(point)) => tuple(point).into_bound_py_any(py)?,
        Some(Value::Place([x, y, z])) => (x, y, z).into_bound_py_any(py)?,
        Some(Value::Text(text)) => text.into_bound_py_any(py)?,
        Some(Value::Agent(agent)) => agent.to_bits().into_bound_py_any(py)?,
        Some(other) => {
            return Err(Failure::unsupported(format!("Python has no form of {other:?}")));
        }
    })
}

/// As [`read_value`], where no kind is known. A `numpy.uint64`, as arrays of ids hold, is then an agent.
pub(crate) fn read_any_value(key: &str, value: &Bound<'_, PyAny>) -> Fallible<Value> {
    match value.is_instance(&value.py().import("numpy")?.getattr("uint64")?)? {
        true => Ok(agent_id(value.extract()?)?.into()),
        false => read_value(key, value),
    }
}

/// Reads a value of a `kind` for each of `count` agents, or one for all.
pub(crate) fn read_values(
    given: &Bound<'_, PyAny>,
    kind: ValueKind,
    count: usize,
) -> Fallible<Vec<Value>> {
    fn all<T: Into<Value>>(items: Fallible<Vec<T>>) -> Fallible<Vec<Value>> {
        Ok(items?.into_iter().map(Into::into).collect())
    }
    for_each_agent(
        "values",
        given,
        count,
        match kind {
            ValueKind::Point => |name, given| all(places(name, given)),
            ValueKind::Agent => |_, given| all(agent_ids(given)),
            ValueKind::Text => |_, given| match given.extract::<String>() {
                Ok(text) => Ok(vec![text.into()]),
                Err(_) => {
                    given.try_iter()?.map(|text| Ok(text?.extract::<String>()?.into())).collect()
                }
            },
            _ => |name, given| all(numbers(name, given)),
        },
    )
}

/// An array of numbers, points or ids, with NaN or `NOBODY` for what is not set; or a list of texts.
pub(crate) fn value_array<'py>(
    py: Python<'py>,
    values: Vec<Option<Value>>,
    kind: ValueKind,
) -> Fallible<Bound<'py, PyAny>> {
    let values = values.into_iter();
    Ok(match kind {
        ValueKind::Number => {
            let number =
                |value| if let Some(Value::Number(number)) = value { number } else { f32::NAN };
            PyArray1::from_iter(py, values.map(number)).into_any()
        }
        ValueKind::Point => {
            let point = |value| match value {
                Some(Value::Point([x, y]) | Value::Place([x, y, _])) => [x, y],
                _ => [f32::NAN; 2],
            };
            point_array(py, values.map(point).collect())?.into_any()
        }
        ValueKind::Agent => {
            let agent =
                |value| if let Some(Value::Agent(agent)) = value { Some(agent) } else { None };
            optional_id_array(py, values.map(agent)).into_any()
        }
        _ => values
            .map(|value| to_python(py, value))
            .collect::<Fallible<Vec<_>>>()?
            .into_bound_py_any(py)?,
    })
}
