"""The check of parity takes only a real call as evidence, and only a reason that still applies."""

import unittest

from parity import called_in, faults, named_in, public_methods, read_excuses

API = [
    "rust: Simulation::fn stop(&mut self, agent: AgentId) -> Result<()>",
    "rust: Remote::fn stop(&self, agent: AgentId) -> Result<()>",
    "rust: Scene::fn start(&self, settings: Settings) -> Result<Simulation>",
    "c: Map::fn cost",
]
STOP = ["Simulation::stop"]


def excuse(binding: str, method: str, reason: str = "Why.") -> str:
    return f"[[exception]]\nbindings = ['{binding}']\nmethods = ['{method}']\nreason = '{reason}'"


class Parity(unittest.TestCase):
    def test_the_methods_are_those_of_the_listed_types_in_rust(self) -> None:
        assert public_methods(API) == ["Remote::stop", "Simulation::stop"]

    def test_each_spelling_of_a_call_counts(self) -> None:
        for source in [
            "simulation.stop(agent)",
            "world\n    .engine\n    .stop(agent)",
            "each(throng::Simulation::stop)",
            "engine.stop_batch(agents)",
        ]:
            with self.subTest(source):
                assert faults("c", called_in([source]), STOP, []) == []

    def test_other_types_comments_texts_and_tests_do_not(self) -> None:
        for source in [
            "remote.stop(agent)",
            "simulation.stop_all()",
            "fn stop(simulation: Simulation) {}",
            "// simulation.stop(agent)",
            'let text = "simulation.stop(agent)";',
            "#[cfg(test)]\nmod tests { simulation.stop(agent) }",
        ]:
            with self.subTest(source):
                assert faults("c", called_in([source]), STOP, []) == ["c lacks Simulation::stop"]

    def test_a_single_call_stands_for_a_batch_only_in_lua(self) -> None:
        methods = ["Simulation::read_memory", "Simulation::stop_batch"]
        assert faults("lua", named_in(["stop", "memory"]), methods, []) == []
        assert len(faults("c", called_in(["engine.stop(a); engine.memory(a)"]), methods, [])) == 2

    def test_a_reason_covers_its_own_bindings_and_methods(self) -> None:
        excuses, has = read_excuses(excuse("c", "Remote::*")), called_in([])
        assert faults("c", has, public_methods(API), excuses) == ["c lacks Simulation::stop"]
        assert len(faults("python", has, public_methods(API), excuses)) == 2

    def test_a_reason_for_a_method_that_is_wrapped_or_gone_fails(self) -> None:
        for method in ["Simulation::stop", "Simulation::halt"]:
            found = faults(
                "c", called_in(["engine.stop(a)"]), STOP, read_excuses(excuse("c", method))
            )
            assert found == [f"c needs no exception for {method}; remove it"]

    def test_an_exception_needs_a_reason_and_a_known_binding(self) -> None:
        for text in [excuse("c", "Map::cost", " "), excuse("go", "Map::cost")]:
            with self.subTest(text), self.assertRaisesRegex(ValueError, "needs a reason"):  # noqa: PT027
                read_excuses(text)


if __name__ == "__main__":
    unittest.main()
