"""The code in the manual, taken from the pages, and the names that they promise."""

import re
import textwrap
from pathlib import Path

import pytest

import stridekit

ROOT = Path(__file__).parents[3]


def snippets(page, language):
    blocks = re.findall(rf"(?ms)^ *```{language}\n(.*?)^ *```$", page.read_text())
    return [textwrap.dedent(block) for block in blocks]


@pytest.mark.parametrize("page", ["docs/python.md", "docs/python-images.md"])
def test_every_python_snippet_runs(page):
    programs = [compile(code, page, "exec") for code in snippets(ROOT / page, "python")]
    assert programs
    for program in programs:
        exec(program, {})  # noqa: S102


def test_the_rust_snippet_is_a_part_of_the_example():
    (rust,) = snippets(ROOT / "docs/python.md", "rust")
    source = (ROOT / "bindings/python/example/src/lib.rs").read_text()
    assert " ".join(rust.split()) in " ".join(source.split())


def test_the_package_has_the_names_of_the_stub_and_no_others():
    # stubtest holds `_native` to its stub, but `__init__.py` to nothing but itself.
    public = sorted(name for name in vars(stridekit) if not name.startswith("_"))
    assert public == sorted(stridekit.__all__) == sorted(stridekit._native.__all__)
