"""The repository as a whole: its layers, pins, wheel and manual."""

import ast
import graphlib
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support import ROOT
from support.server import fetch, free_port, running

# A module may import its own package, and those in later rows.
LAYERS = [
    ["cli", "__main__"],
    ["explorer"],
    ["charts"],
    ["jobs"],
    ["primer"],
    ["ensemble"],
    ["structural"],
    ["regime", "ets", "dsge", "priors"],
    ["statespace", "residuals"],
    ["inference"],
    ["compiler"],
    ["filters"],
    ["screening"],
    ["data"],
    ["arrays", "__init__"],
    ["errors"],
]


def imports(file):
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_point_down_the_layers():
    depth = {name: i for i, layer in enumerate(LAYERS) for name in layer}
    for file in (ROOT / "modelkit").rglob("*.py"):
        own = file.relative_to(ROOT / "modelkit").parts[0].removesuffix(".py")
        for package, *rest in (name.split(".") for name in imports(file)):
            assert package != "streamlit" or own in ("explorer", "cli"), file
            if package == "modelkit" and rest[0] != own and own != "__main__":
                assert depth[rest[0]] > depth[own], f"{file} imports {rest[0]}"


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions count too."""
    files = {
        ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): file
        for file in (ROOT / "modelkit").rglob("*.py")
    }
    needs = {
        module: {name if name in files else name.rpartition(".")[0] for name in imports(file)}
        for module, file in files.items()
    }
    assert "modelkit.dsge.problem" in needs["modelkit.dsge.request"]
    graphlib.TopologicalSorter(needs).prepare()  # raises an error that lists the circle


def pins(name):
    lines = (ROOT / name).read_text().splitlines()
    listed = (Requirement(line) for line in lines if line and not line.startswith("#"))
    return {
        canonicalize_name(r.name): next(iter(r.specifier)).version
        for r in listed
        if not r.marker or r.marker.evaluate()
    }


def test_the_pinned_requirements_are_exactly_what_pyproject_needs():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for file, extra in (
        ("requirements.txt", []),
        ("requirements-dev.txt", project["optional-dependencies"]["dev"]),
    ):
        pinned, needed, seen = pins(file), set(), set()
        waiting = [Requirement(line) for line in project["dependencies"] + extra]
        while waiting:
            wanted = waiting.pop()
            name = canonicalize_name(wanted.name)
            assert wanted.specifier.contains(pinned[name], prereleases=True), f"{file}: {wanted}"
            needed.add(name)
            for option in {(name, option) for option in ("", *wanted.extras)} - seen:
                seen.add(option)
                further = map(Requirement, metadata.requires(name) or [])
                waiting += [
                    r for r in further if not r.marker or r.marker.evaluate({"extra": option[1]})
                ]
        assert needed == set(pinned), file
    assert pins("requirements.txt").items() <= pins("requirements-dev.txt").items()


def test_the_wheel_serves_the_whole_app_away_from_the_checkout(tmp_path):
    import asyncio

    from support.session import session

    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
    )
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    assert (tmp_path / "site/modelkit/served/.streamlit/config.toml").exists()
    url = f"http://127.0.0.1:{(port := free_port())}"

    async def look():
        async with session(url) as show:
            return await show("regimes", "lesson=sticky")

    with running(
        [sys.executable, "-m", "modelkit", "app", "--port", str(port)], url, cwd=tmp_path / "site"
    ):
        assert asyncio.run(look()) > 0
        assert b"streamlit" in fetch(url).lower()


@pytest.mark.parametrize(
    "page", ["README.md", *(f"docs/{file.name}" for file in sorted((ROOT / "docs").glob("*.md")))]
)
def test_the_manuals_examples_run_and_its_links_lead_somewhere(
    page, tmp_path, monkeypatch, fred_server
):
    from support.fred_mock import KEY

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FRED_API_KEY", KEY)
    (tmp_path / "download.csv").write_text(
        "date,GDP\n" + "".join(f"{2000 + i},{100 + i + i % 3}\n" for i in range(20))
    )
    text, names = (ROOT / page).read_text("utf-8"), {}
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, names)
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert ((ROOT / page).parent / target).exists(), target
