//! The stand-in for tract in a build without that feature.

use super::network::Sizes;
use super::onnx::Graph;
use crate::{Error, ErrorKind, Result};

/// This type has no values, since such a model cannot be loaded.
pub(super) enum TractModel {}

impl TractModel {
    pub(super) fn new(_: &Graph, _: &[u8], unusual_part: &str) -> Result<Self> {
        Err(Error::new(
            ErrorKind::Unsupported,
            format!(
                "the model has {unusual_part}, so it is no multilayer perceptron; to run it, build Throng with the cargo feature `tract`"
            ),
        ))
    }

    pub(super) fn sizes(&self) -> Sizes {
        match *self {}
    }

    pub(super) fn run(&self, _: &[f32], _: &mut [f32], _: &mut [f32]) -> Result<()> {
        match *self {}
    }
}
