"""Environments for training policies. Their observations, actions and rewards are computed in Rust.

An action is a velocity: x and y in the observation's frame, from -1 to 1 top speeds.
"""

from throng.envs._batch import Batch, EnvSnapshot
from throng.envs._navigate import NavigateEnv, NavigateVectorEnv, navigate, navigate_vector
from throng.envs._pursuit import PursuitEnv, pursuit, pursuit_batch

__all__ = [
    "Batch",
    "EnvSnapshot",
    "NavigateEnv",
    "NavigateVectorEnv",
    "PursuitEnv",
    "navigate",
    "navigate_vector",
    "pursuit",
    "pursuit_batch",
]
