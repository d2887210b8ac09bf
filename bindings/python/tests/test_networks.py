"""Inference against onnxruntime, on networks as PyTorch exports them."""

import pickle
import warnings

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from onnx import TensorProto, helper, numpy_helper
from stable_baselines3 import PPO, SAC
from torch import nn

import throng

SIZE = 36
# No multiple of the lanes, nor of a batch.
AGENTS = 37


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm, self.head = nn.LSTM(SIZE, 16, num_layers=2), nn.Linear(16, 2)

    def forward(self, seen, hidden, cell):
        outputs, (hidden, cell) = self.lstm(seen[None], (hidden, cell))
        return self.head(outputs[0]), hidden, cell


class Attentive(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.head = nn.Linear(6, 16), nn.Linear(16, 2)
        self.attend, self.norm = nn.MultiheadAttention(16, 2, batch_first=True), nn.LayerNorm(16)

    def forward(self, seen):
        tokens = self.embed(seen.reshape(-1, 6, 6))
        return self.head(self.norm(tokens + self.attend(tokens, tokens, tokens)[0]).mean(1))


def perceptron():
    norm = nn.BatchNorm1d(33)
    norm.running_mean.normal_()
    norm.running_var.uniform_(0.5, 2)
    layers = [nn.Linear(SIZE, 64), nn.Tanh(), nn.Linear(64, 33), nn.ELU(), norm, nn.Linear(33, 9)]
    return nn.Sequential(nn.Flatten(), *layers, nn.LeakyReLU(0.2), nn.Linear(9, 2, bias=False))


def convolutional():
    layers = [nn.Conv2d(1, 8, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(8, 4, 2)]
    return nn.Sequential(nn.Unflatten(1, (1, 6, 6)), *layers, nn.Flatten(), nn.Linear(16, 2))


KINDS = {
    "perceptron": perceptron,
    "convolutional": convolutional,
    "lstm": Recurrent,
    "attention": Attentive,
}


def export(kind, file, *, dynamo=False, is_batched=True):
    torch.manual_seed(5)
    agents = 3 if is_batched else 1
    inputs = [torch.zeros(agents, SIZE)] + [
        torch.zeros(2, agents, 16) for _ in range(2 * (kind == "lstm"))
    ]
    names = ["seen", "hidden", "cell"][: len(inputs)]
    axes = [{int(name != "seen"): "agents"} for name in names]
    shapes = (
        {"dynamic_shapes": axes}
        if dynamo
        else {"dynamic_axes": dict(zip(names, axes, strict=True))}
    )
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            KINDS[kind]().eval(),
            tuple(inputs),
            file,
            input_names=names,
            dynamo=dynamo,
            **(shapes if is_batched else {}),
        )
    return file


class Reference:
    """onnxruntime on one agent at a time, with its memory."""

    def __init__(self, file):
        self.session, self.memories = onnxruntime.InferenceSession(file), {}

    def run(self, agent, seen):
        names = [port.name for port in self.session.get_inputs()]
        memory = self.memories.get(agent, [np.zeros((2, 1, 16), np.float32)] * (len(names) - 1))
        outputs, *self.memories[agent] = self.session.run(
            None, dict(zip(names, [seen[None], *memory], strict=True))
        )
        return outputs[0]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("dynamo", "is_batched"), [(True, True), (False, True), (False, False)])
def test_inference_equals_onnxruntime(tmp_path, kind, dynamo, is_batched, record_property):
    file = export(kind, tmp_path / "net.onnx", dynamo=dynamo, is_batched=is_batched)
    network, reference, random = throng.Network(file), Reference(file), np.random.default_rng(1)
    network = pickle.loads(pickle.dumps(network))
    assert (network.is_perceptron, network.memory) == (kind == "perceptron", 64 * (kind == "lstm"))
    memory, worst = np.zeros((AGENTS, network.memory), np.float32), 0.0
    for _ in range(5):
        seen = random.normal(0, 2, (AGENTS, SIZE)).astype(np.float32)
        expected = np.array([reference.run(*pair) for pair in enumerate(seen)])
        assert expected.std(axis=0).min() > 2e-3
        worst = np.maximum(worst, np.abs(network.run(seen, memory=memory) - expected).max())
    record_property("difference", worst)
    assert worst < 1e-4


@pytest.mark.parametrize("kind", KINDS)
def test_a_leaf_gives_each_agent_what_onnxruntime_does_through_despawns_and_saves(tmp_path, kind):
    file = export(kind, tmp_path / "net.onnx")
    keys = {"velocity": True, "goal": {"range": 30}, "neighbours": {"count": 6, "range": 3}}
    observation = throng.Observation(**keys, rays={"count": 1, "range": 5})
    (tmp_path / "ask.xml").write_text(
        '<root BTCPP_format="4"><BehaviorTree ID="Ask">'
        '<AskPolicy policy="net" outputs="{a}, {b}"/></BehaviorTree></root>'
    )
    policy = {"name": "net", "file": "net.onnx", **observation.to_dict()}
    crowd = {"count": 90, "goal": "random", "tree": "ask.xml", "think_rate": 10}
    simulation = throng.Scene.from_dict(
        {"dt": 0.1, "policy": policy, "crowd": crowd}, folder=tmp_path
    ).start()
    reference = Reference(file)
    for turn in range(4):
        agents = simulation.ids()
        expected = [
            reference.run(*pair)
            for pair in zip(agents, simulation.observe(observation, agents), strict=True)
        ]
        simulation.step()
        outputs = [[simulation.value(agent, key) for key in "ab"] for agent in agents]
        np.testing.assert_allclose(outputs, expected, atol=1e-4, rtol=0)
        simulation.despawn(agents[turn::9])
        simulation.save(tmp_path / "save")
        simulation = throng.Simulation.from_save(tmp_path / "save")


def write(file, nodes, inputs, **constants):
    ports = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)
        for name, shape in inputs.items()
    ]
    tensors = [
        numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()
    ]
    graph = helper.make_graph(
        nodes, "net", ports, [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)], tensors
    )
    onnx.save(
        helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]), file
    )
    return file


def test_the_layers_of_other_exporters_run_on_the_lanes(tmp_path):
    random, node = np.random.default_rng(2), helper.make_node
    shapes = {"mean": 6, "w": (5, 6), "b": (1, 5), "v": (5, 3), "c": 3}
    constants = {
        name: random.normal(size=shape).astype(np.float32) for name, shape in shapes.items()
    }
    nodes = [
        node("Cast", ["x"], ["1"], to=TensorProto.FLOAT),
        node("Reshape", ["1", "shape"], ["2"]),
        node("Sub", ["2", "mean"], ["3"]),
        node("Div", ["3", "spread"], ["4"]),
        node("Clip", ["4", "", "spread"], ["5"]),
        node("Transpose", ["w"], ["turned"]),
        node("Gemm", ["5", "turned", "b"], ["6"], alpha=0.5, beta=2.0),
        node("Sigmoid", ["6"], ["7"]),
        node("MatMul", ["7", "v"], ["8"]),
        node("Add", ["c", "8"], ["9"]),
        node("Softmax", ["9"], ["y"]),
    ]
    file = write(
        tmp_path / "net.onnx",
        nodes,
        {"x": [None, 2, 3]},
        shape=[-1, 6],
        spread=np.float32(0.7),
        **constants,
    )
    network, seen = throng.Network(file), random.normal(size=(AGENTS, 2, 3)).astype(np.float32)
    assert network.is_perceptron
    expected = onnxruntime.InferenceSession(file).run(None, {"x": seen})[0]
    np.testing.assert_allclose(network.run(seen), expected, atol=1e-6, rtol=0)


@pytest.mark.parametrize(
    ("operator", "inputs", "cause"),
    [
        ("Nonsense", {"x": [None, 2]}, "tract cannot load the model.*Nonsense"),
        ("Add", {"x": [None, 2], "z": [None, 2]}, "needs an output after the first"),
        ("Sin", {"x": [None, None]}, "must have a shape of fixed sizes"),
        ("Transpose", {"x": [None, 2]}, "one row for each agent"),
        ("IsNaN", {"x": [None, 2]}, "32-bit floats|tract cannot load"),
    ],
)
def test_a_model_that_cannot_be_a_policy_is_refused(tmp_path, operator, inputs, cause):
    file = write(tmp_path / "net.onnx", [helper.make_node(operator, list(inputs), ["y"])], inputs)
    with pytest.raises(throng.Error, match=f"net.onnx: .*({cause})"):
        throng.Network(file)


def test_a_recurrent_network_needs_its_memory(tmp_path):
    network = throng.Network(export("lstm", tmp_path / "net.onnx"))
    for memory in (None, np.zeros((1, 64)), np.zeros((2, 64), np.float32)):
        with pytest.raises(throng.InvalidValueError, match="memory must be"):
            network.run(np.zeros((1, SIZE)), memory=memory)
    with pytest.raises(throng.InvalidValueError, match="must be rows of 36"):
        network.run(np.zeros(SIZE))


class Acting(nn.Module):
    """As the manual of Stable-Baselines3 has users export a policy."""

    def __init__(self, policy, is_deterministic=True):
        super().__init__()
        self.policy, self.is_deterministic = policy, is_deterministic

    def forward(self, seen):
        return self.policy(seen, deterministic=self.is_deterministic)


class OverTime(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(44, 2)

    def forward(self, seen):
        return self.lstm(seen)[0]


def traced(module, file, agents=1):
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(module, (torch.zeros(agents, 44),), file, dynamo=False)
    return throng.Network(file)


def test_the_policies_of_stable_baselines_run_on_the_lanes(tmp_path):
    env, seen = throng.envs.navigate(), torch.randn(AGENTS, 44)
    ppo, sac = PPO("MlpPolicy", env).policy, SAC("MlpPolicy", env, buffer_size=1).policy.actor
    for policy, expected in [
        (ppo, ppo(seen, deterministic=True)[0]),
        (sac, sac(seen, deterministic=True)),
    ]:
        network = traced(Acting(policy), tmp_path / "net.onnx")
        assert network.is_perceptron
        np.testing.assert_allclose(network.run(seen), expected.detach(), atol=1e-5)
        with pytest.raises(throng.InvalidValueError, match="export its deterministic action"):
            traced(Acting(policy, is_deterministic=False), tmp_path / "net.onnx")


def test_a_fixed_first_axis_counts_agents_who_must_stay_apart(tmp_path):
    module, seen = nn.Sequential(nn.Linear(44, 5), nn.SiLU()), torch.randn(AGENTS, 44)
    outputs = traced(module, tmp_path / "net.onnx", agents=8).run(seen)
    np.testing.assert_allclose(outputs, module(seen).detach(), atol=1e-5)
    with pytest.raises(throng.InvalidValueError, match="depends on the others"):
        traced(OverTime(), tmp_path / "net.onnx", agents=8)
