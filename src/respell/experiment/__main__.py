"""What rules call: `python -m respell.experiment`, from the root of the project."""

import argparse
import json
import logging
import os
import sys
from pathlib import Path
from typing import Any

from respell.errors import RespellError
from respell.experiment.artifacts import gather_artifacts
from respell.experiment.config import PROTOCOLS, Study, check_names, parse_studies
from respell.experiment.params import read_params
from respell.experiment.plan import PARAMS_VARIABLE, RESULTS, Pipeline, Plan
from respell.experiment.report.comparison import compare
from respell.experiment.report.results import Results
from respell.experiment.report.tang.examples import write_examples
from respell.experiment.usage import Usage

log = logging.getLogger("respell")


def main() -> None:
    """Run one command. Bad input ends in its message, on the terminal and in the log."""
    arguments = _parser().parse_args()
    _start_logging(arguments.log)
    try:
        arguments.command(_read_params(), arguments)
    except RespellError as error:
        log.error("error: %s", error)
        sys.exit(1)
    except (BrokenPipeError, KeyboardInterrupt):
        sys.exit(1)
    except Exception:
        log.exception("failed")
        sys.exit(1)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m respell.experiment")
    parser.add_argument("--log", type=Path, help="write progress and errors to this file")
    commands = parser.add_subparsers(required=True)

    step = commands.add_parser("step", help="run the one step that writes a file")
    step.add_argument("product", type=Path)
    step.set_defaults(command=_step)

    report = commands.add_parser("report", help="rebuild scores and tables from the records")
    report.add_argument("study", nargs="?", help="default: each study that has records")
    report.set_defaults(command=_report)

    test = commands.add_parser("compare", help="McNemar's test between two systems")
    for name in ("study", "n", "first", "second"):
        test.add_argument(name)
    test.add_argument("--protocol", choices=PROTOCOLS, default="makarov")
    test.set_defaults(command=_compare)

    examples = commands.add_parser("examples", help="write Tang et al.'s Table 9 under work/")
    examples.add_argument("study")
    examples.set_defaults(command=_examples)

    gather = commands.add_parser("artifacts", help="gather predictions, models and modern text")
    gather.add_argument("study")
    gather.set_defaults(command=_artifacts)
    return parser


def _step(params: dict[str, Any], arguments: argparse.Namespace) -> None:
    step = Pipeline(params).by_product.get(arguments.product)
    if step is None:
        raise RespellError(
            "no step writes this file",
            path=arguments.product,
            fix="If the sheets, the data or the code changed during the run, start it again.",
        )
    log.info("%s %s", step.method, step.job)
    step.run()
    usage = Usage.so_far(None)
    log.info("wrote %s (%s CPU s, %s MB)", step.product, usage.cpu_seconds, usage.peak_memory_mb)


def _report(params: dict[str, Any], arguments: argparse.Namespace) -> None:
    # Importing matplotlib would add half a second to every step.
    from respell.experiment.report.writing import write_report

    with_records = [name for name in params if (RESULTS / name / "records").is_dir()]
    for name in [arguments.study] if arguments.study else with_records:
        print(write_report(name, _study(params, name)))


def _compare(params: dict[str, Any], arguments: argparse.Namespace) -> None:
    results = Results(arguments.study, _study(params, arguments.study), arguments.protocol)
    print(compare(results, arguments.n, arguments.first, arguments.second).markdown().rstrip())


def _examples(params: dict[str, Any], arguments: argparse.Namespace) -> None:
    print(write_examples(Results(arguments.study, _study(params, arguments.study), "tang")))


def _artifacts(params: dict[str, Any], arguments: argparse.Namespace) -> None:
    folder = gather_artifacts(Plan(arguments.study, _study(params, arguments.study)))
    print(f"To version them: ./run dvc add {folder}")


def _study(params: dict[str, Any], name: str) -> Study:
    check_names("studies", [name], params)
    return parse_studies(params)[name]


def _read_params() -> Any:
    if PARAMS_VARIABLE in os.environ:
        return json.loads(os.environ[PARAMS_VARIABLE])
    return read_params()


def _start_logging(path: Path | None) -> None:
    """Send everything to the log, and to the terminal only problems and download progress."""
    terminal = logging.StreamHandler()
    terminal.addFilter(lambda entry: entry.levelno > logging.INFO or entry.module == "download")
    log.addHandler(terminal)
    log.setLevel(logging.INFO)
    if path is not None:
        file = logging.FileHandler(path, encoding="utf-8")
        file.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
        log.addHandler(file)


if __name__ == "__main__":
    main()
