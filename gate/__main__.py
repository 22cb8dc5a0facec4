"""The `gate` command. This is the one place where a run becomes an exit code."""

import gc
import os
import sys
import warnings


def _dispatch(arguments: list[str]) -> int:
    # typer costs more than a whole check, so the commands that run on every commit or draft go round it.
    if arguments[:1] == ["hook"] and "--help" not in arguments:
        from gate.cli.hook import run_hook

        return run_hook(arguments[1:])
    if arguments[:1] == ["check"]:
        from gate.cli.checking import run_quickly

        if (code := run_quickly(arguments[1:])) is not None:
            return code
    from gate.cli.app import run_app

    return run_app(arguments)


def run(arguments: list[str]) -> int:
    from gate.cli import BLOCKED, COULD_NOT_CHECK, console
    from gate.errors import Blocked, GateError, unforeseen

    try:
        return _dispatch(arguments)
    except Blocked as error:
        console.complain(str(error))
        return BLOCKED
    except GateError as error:
        console.complain(str(error))
    except KeyboardInterrupt:
        console.complain("interrupted; nothing was passed")
    except Exception as error:
        if os.environ.get("GATE_DEBUG"):
            import traceback

            traceback.print_exc()
        console.complain(f"could not check: {unforeseen(error)}; GATE_DEBUG=1 shows where")
    return COULD_NOT_CHECK


def main() -> None:
    # Start-up makes many objects and no garbage, and neither does exit need a collection.
    gc.set_threshold(100_000)
    try:
        from gate.cli import console  # here, so that Ctrl-C during the import gives no traceback

        console.prepare_streams()
        warnings.showwarning = lambda message, *_, **__: console.notify(str(message))
        code = run(sys.argv[1:])
    except KeyboardInterrupt:
        sys.stderr.write("gate: error: interrupted; nothing was passed\n")
        code = 2
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        os._exit(code)  # tearing down is a tenth of a hook's run, and `console` has flushed all its output
    gc.freeze()
    sys.exit(code)


if __name__ == "__main__":
    main()
