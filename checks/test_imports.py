"""The check of imports finds a circle however it is spelt, and only a circle."""

import tempfile
import unittest
from pathlib import Path

from imports import find_circle, read_graph

# `high` imports `low`, and `state` imports both.
CRATE = {
    "lib.rs": "pub use high::{Tall, Wide};\npub use high::all::*;\npub use crate::low::Short;",
    "high/all.rs": "pub struct Broad;",
    "low/mod.rs": "mod part;",
    "high/mod.rs": "use crate::Short;",
    "state.rs": "use crate::{Short, Tall};",
}


def circle_with(name, text):
    with tempfile.TemporaryDirectory() as folder:
        for path, content in {**CRATE, name: text}.items():
            file = Path(folder, path)
            file.parent.mkdir(exist_ok=True)
            file.write_text(content, encoding="utf-8")
        return find_circle(read_graph(Path(folder)))


class Imports(unittest.TestCase):
    def test_each_spelling_of_an_upward_import_is_a_circle(self):
        for text in [
            "use crate::high::Tall;",
            "use crate::Wide;",
            "use crate::Broad;",
            "use crate::{\n    Short,\n    high::{self, Tall as Other},\n};",
            "use crate::*;",
            "use super::super::high;",
            "fn f() { crate::high::g::<u8>() }",
            "mod tests { use super::super::super::Tall; }",
            "use crate::state::State;",
        ]:
            with self.subTest(text):
                assert any("part.rs" in line for line in circle_with("low/part.rs", text))

    def test_comments_texts_and_a_folders_own_items_are_not(self):
        for text in [
            "/// See [`Tall`](crate::Tall).",
            'const A: &str = "crate::high"; const B: &str = r#"" crate::high"#;',
            "use super::high; use crate::Short;",
            "mod tests { use super::super::high; }",
        ]:
            with self.subTest(text):
                assert circle_with("low/part.rs", text) == []

    def test_an_api_may_reach_the_state_but_no_higher_feature(self):
        assert circle_with("low/api.rs", "use crate::state::State;") == []
        assert circle_with("low/api.rs", "use crate::Tall;") != []


if __name__ == "__main__":
    unittest.main()
