"""The `modelkit` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from modelkit.errors import InputError
from modelkit.explorer.shell.queue import shared_queue
from modelkit.inference import cache


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("modelkit", description="Hidden States: state-space models.")
    commands = parser.add_subparsers(dest="command", required=True)
    app = commands.add_parser("app", help="serve the explorer; other options go to `streamlit run`")
    app.add_argument("--host", default="127.0.0.1", help="0.0.0.0 lets other machines in")
    app.add_argument("--port", type=int, help="default: the first free one from 8501")
    warm = commands.add_parser("warm", help="compute the lessons' fits, and compile the filters")
    warm.add_argument(
        "--ship", action="store_true", help="remake the fits that ship in the package"
    )
    for command in (app, warm):
        command.add_argument("--lessons", type=Path, help="a TOML file of your own lessons")

    options, others = parser.parse_known_args(arguments)
    if others and options.command != "app":
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    if options.lessons:
        os.environ["MODELKIT_LESSONS"] = str(options.lessons.resolve())
    try:
        if options.command == "app":
            shared_queue().start()  # so that the worker imports PyMC while the server starts
        _check_lessons()
        if options.command == "app":
            _serve(options.host, options.port, others)
        else:
            _warm(options.ship)
    except InputError as error:
        sys.exit(str(error))


def _check_lessons() -> None:
    """A file that can't be read stops the command. A bad entry is only reported."""
    from modelkit.explorer.lessons import course

    for name, fault in course().faults.items():
        if not name:
            raise InputError(fault)
        print(fault, file=sys.stderr)


def _serve(host: str, port: int | None, others: list[str]) -> None:
    from streamlit.web.cli import main as streamlit

    installed = cache.PACKAGE / "served" / "app.py"
    script = installed if installed.exists() else cache.PACKAGE.parent / "app.py"
    address = [f"--server.address={host}", *([f"--server.port={port}"] if port else [])]
    streamlit(["run", str(script), *address, *others], prog_name="streamlit")


def _warm(ship: bool) -> None:
    from modelkit.explorer.prepared import prepared_tasks
    from modelkit.jobs.warm_up import Kernels

    tasks = prepared_tasks()
    Kernels().run()
    if not ship and not os.access(_made(cache.folder()), os.W_OK):
        raise InputError(f"{cache.folder()} can't be written to: set MODELKIT_CACHE_DIR.")
    for number, (name, task) in enumerate(tasks.items(), start=1):
        print(f"\r{number} of {len(tasks)}", end="", flush=True)
        if ship:
            if not (cache.SHIPPED / name).exists():
                cache.write(cache.SHIPPED / name, task.key, task.entry())
        elif cache.get(task.key) is None:
            task.entry()
    for file in cache.SHIPPED.glob("*.npz") if ship else ():
        if file.name not in tasks:
            file.unlink()
    print(" fits are ready.")


def _made(folder: Path) -> Path:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder
