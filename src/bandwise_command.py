"""The ``bandwise`` command. It lives outside the package so that ``--help`` need not load it."""

import argparse
import atexit
import gc
import sys

COMMANDS = {
    "convert": "resample scenes to another sensor",
    "info": "describe a scene or a spectral library",
    "sensors": "list the catalogue, or the bands of one sensor",
    "plan": "report what resampling would do to each band",
    "check": "check a scene against a model checkpoint's input contract",
    "manifest": "draft, validate and checksum manifests",
    "run": "run a unit-audited pipeline on scenes",
    "lab": "run the measurement experiments, or serve them as a page",
}


def main(arguments: list[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    own_process = arguments is None
    arguments = sys.argv[1:] if arguments is None else arguments
    parser = argparse.ArgumentParser(
        prog="bandwise",
        description="Move hyperspectral data between sensors.",
        epilog="See 'bandwise COMMAND --help' for a command's options.",
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    chosen = parser.parse_args(arguments[:1])

    if chosen.version:
        from importlib.metadata import version

        print(f"bandwise {version('bandwise')}")
    elif chosen.command is None:
        parser.print_help()
    else:
        if own_process:
            # Helper processes import __main__ again, which a launcher script may not expect.
            sys.modules["__main__"] = sys.modules[__name__]
            _load_quickly()
        from bandwise.cli import run_command

        return run_command(chosen.command, arguments[1:])
    return 0


def _load_quickly() -> None:
    """Searching the libraries for garbage, as they load and at exit, is a fifth of a short run."""
    gc.disable()
    import bandwise.cli  # noqa: F401

    gc.freeze()
    gc.enable()
    atexit.register(gc.freeze)


if __name__ == "__main__":
    sys.exit(main())
