"""`python -m respell.experiment`, from the root of the project: what rules call, and tools.

Every job starts here, so what only one command needs is imported by that command.
"""

import argparse
import json
import logging
import os
import signal
import sys
from pathlib import Path
from typing import Any

from respell.errors import RespellError
from respell.experiment.config import PROTOCOLS, Study, check_names, parse_studies, read_params
from respell.experiment.documents import plan_collections, sum_up
from respell.experiment.jobs import find_step, live_run
from respell.experiment.machine import Usage
from respell.experiment.plan import (
    PARAMS_VARIABLE,
    RESULTS,
    TRIALS_VARIABLE,
    Plan,
    complete_trial,
    root_of,
    stale_records,
)
from respell.files import NO_SPACE

log = logging.getLogger("respell")
_IF_FULL = "Free some space, and run the same command again."


def main() -> None:
    """Run one command. Bad input ends in its message, on the terminal and in the log."""
    arguments = _parser().parse_args()
    try:
        _start_logging(arguments.log)
        arguments.command(_read_params(), arguments)
    except RespellError as error:
        log.error("error: %s", error)
        sys.exit(1)
    except (BrokenPipeError, KeyboardInterrupt):
        sys.exit(1)
    except OSError as error:
        fix = _IF_FULL if error.errno in NO_SPACE else None
        cause = error.strerror or str(error)
        log.error("error: %s", RespellError(cause, path=error.filename, fix=fix))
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
    test.add_argument("study", help="such as benchmark")
    test.add_argument("n", help="labelled tokens, such as 0, 1000 or all")
    test.add_argument("first", help="a system, such as adaptive")
    test.add_argument("second", help="another, such as hmm or authors/hmm")
    test.add_argument("--protocol", choices=PROTOCOLS, default="makarov")
    test.set_defaults(command=_compare)

    export = commands.add_parser("export", help="write a cell's split as plain files")
    _add_condition(export)
    export.add_argument("folder", type=Path, help="where to write the files")
    export.set_defaults(command=_export)

    score = commands.add_parser("score", help="score your predictions, with McNemar's test")
    _add_condition(score)
    score.add_argument("predictions", type=Path, help="a line for each token of test.txt")
    score.add_argument(
        "--against",
        nargs="+",
        default=[],
        metavar="SYSTEM",
        help="such as hmm, authors/hmm or a record's file; default: all with this n and seed",
    )
    score.set_defaults(command=_score)

    prune = commands.add_parser("prune", help="list the stale records, or delete them")
    prune.add_argument("--delete", action="store_true", help="delete what is listed")
    prune.set_defaults(command=_prune)

    examples = commands.add_parser("examples", help="write Tang et al.'s Table 9 under work/")
    examples.add_argument("study")
    examples.set_defaults(command=_examples)

    forecast = commands.add_parser("estimate", help="the time, memory and disk that a study takes")
    forecast.add_argument("study")
    forecast.add_argument("--cores", type=_positive, default=32, help="default: 32")
    forecast.set_defaults(command=_estimate)

    again = commands.add_parser("regenerate", help="dvc repro within a budget, with a summary")
    again.add_argument("--minutes", type=float, default=60, help="the budget; default: 60")
    again.add_argument("--base", default="HEAD", help="the commit to compare with; default: HEAD")
    again.set_defaults(command=_regenerate)

    documents = commands.add_parser("normalized", help="say what became of a user's documents")
    documents.set_defaults(command=_normalized)

    gather = commands.add_parser("artifacts", help="gather predictions, models and modern text")
    gather.add_argument("study")
    gather.add_argument("--tracked", action="store_true", help="as artifacts/dvc.yaml has them")
    gather.set_defaults(command=_artifacts)

    restore = commands.add_parser("restore", help="copy what work/ lacks from artifacts/")
    restore.add_argument("study")
    restore.set_defaults(command=_restore)

    keys = commands.add_parser("keys", help="DVC's first stage: write a digest of the keys")
    keys.add_argument("study")
    keys.set_defaults(command=_keys)

    ship = commands.add_parser("ship-packs", help="copy the built packs into the package")
    ship.set_defaults(command=_ship_packs)

    pin = commands.add_parser("pin-wikipedia", help="put the newest complete dump in the sheet")
    pin.add_argument("languages", nargs="+", metavar="language")
    pin.set_defaults(command=_pin_wikipedia)
    return parser


def _add_condition(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus")
    parser.add_argument("n", help="labelled tokens, such as 0, 1000, all or dict250")
    parser.add_argument("--seed", type=_natural, default=0, help="default: 0")
    parser.add_argument("--protocol", choices=("makarov", "tang"), default="makarov")
    parser.add_argument("--study", default="benchmark", help="default: benchmark")


def _natural(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _step(params: dict[str, Any], arguments: argparse.Namespace) -> None:
    step = find_step(params, arguments.product, _trials())
    log.info("%s %s %s", step.method, step.label, step.key)
    with live_run(clear_up=False):
        step.run()
    usage = Usage.so_far(None)
    log.info("wrote %s (%s CPU s, %s MB)", step.product, usage.cpu_seconds, usage.peak_memory_mb)


def _report(params: dict[str, Any], arguments: argparse.Namespace) -> None:
    from respell.experiment.report.writing import write_report

    with_records = [name for name in params if (RESULTS / name / "records").is_dir()]
    with_records += [name for name in _trials() if name not in with_records]
    for name in [arguments.study] if arguments.study else with_records:
        study = _study(params, name)
        root = root_of(study, trial=name in _trials())
        with live_run(clear_up=False):
            complete_trial(name, study, root)
            print(write_report(name, study, root))


def _compare(params: dict[str, Any], arguments: argparse.Namespace) -> None:
    from respell.experiment.report.comparison import compare
    from respell.experiment.report.results import Results

    results = Results(arguments.study, _study(params, arguments.study), arguments.protocol)
    print(compare(results, arguments.n, arguments.first, arguments.second).markdown().rstrip())


def _export(params: dict[str, Any], arguments: argparse.Namespace) -> None:
    from respell.experiment.own_system import Condition, export_split, plan_split

    condition = Condition(arguments.protocol, arguments.corpus, arguments.n, arguments.seed)
    split = plan_split(_study(params, arguments.study), condition)
    with live_run(clear_up=False):
        print(export_split(split, arguments.folder))


def _score(params: dict[str, Any], arguments: argparse.Namespace) -> None:
    from respell.experiment.own_system import Condition, score_predictions

    condition = Condition(arguments.protocol, arguments.corpus, arguments.n, arguments.seed)
    name, study = arguments.study, _study(params, arguments.study)
    with live_run(clear_up=False):
        table = score_predictions(name, study, condition, arguments.predictions, arguments.against)
    print(table.markdown().rstrip())


def _prune(params: dict[str, Any], arguments: argparse.Namespace) -> None:
    stale = stale_records(parse_studies(params))
    for path in stale:
        print(path)
        if arguments.delete:
            path.unlink()
    outcome = " They are deleted." if arguments.delete else " Add --delete to remove them."
    print(f"Stale records: {len(stale)}.{outcome if stale else ''}", file=sys.stderr)


def _examples(params: dict[str, Any], arguments: argparse.Namespace) -> None:
    from respell.experiment.report.results import Results
    from respell.experiment.report.writing import write_examples

    print(write_examples(Results(arguments.study, _study(params, arguments.study), "tang")))


def _estimate(params: dict[str, Any], arguments: argparse.Namespace) -> None:
    from respell.experiment.costs import estimate

    records = Plan(arguments.study, _study(params, arguments.study)).records
    print(estimate(arguments.study, records, arguments.cores).markdown().rstrip())


def _regenerate(params: dict[str, Any], arguments: argparse.Namespace) -> None:
    from respell.experiment.regenerate import OUTPUT, regenerate

    # The run has a process group of its own, which only a way out through `finally` would end.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, signal.default_int_handler)
    print(regenerate(params, arguments.base, arguments.minutes))
    print(f"The summary, with the whole of each part: {OUTPUT}")


def _normalized(params: dict[str, Any], arguments: argparse.Namespace) -> None:
    lines, errors = sum_up(plan_collections())
    print("\n".join(lines), flush=True)
    if errors:
        fix = "Mend or remove them, and run the same command again."
        raise RespellError("these documents were not normalized:\n" + "\n".join(errors), fix=fix)


def _artifacts(params: dict[str, Any], arguments: argparse.Namespace) -> None:
    from respell.experiment.artifacts import gather_artifacts, track_artifacts

    plan = Plan(arguments.study, _study(params, arguments.study))
    if arguments.tracked:
        print(track_artifacts(plan))
    else:
        print(f"To version them: ./run dvc add {gather_artifacts(plan)}")


def _restore(params: dict[str, Any], arguments: argparse.Namespace) -> None:
    from respell.experiment.artifacts import restore_artifacts

    with live_run(clear_up=False):
        count = restore_artifacts(Plan(arguments.study, _study(params, arguments.study)))
    print(f"Steps copied from artifacts/ to work/: {count}")


def _keys(params: dict[str, Any], arguments: argparse.Namespace) -> None:
    from respell.experiment.artifacts import restore_layout, write_keys

    restore_layout()
    write_keys(arguments.study, _study(params, arguments.study))


def _ship_packs(params: dict[str, Any], arguments: argparse.Namespace) -> None:
    from respell.experiment.catalog import Catalog
    from respell.experiment.steps.packs import ship

    print(*ship(Catalog(_study(params, "benchmark")), Path("src/respell")), sep="\n")


def _pin_wikipedia(params: dict[str, Any], arguments: argparse.Namespace) -> None:
    from respell.experiment.steps.modern import pin_newest_dump

    for language in arguments.languages:
        print(*pin_newest_dump(language), sep="\t")


def _study(params: dict[str, Any], name: str) -> Study:
    check_names("studies", [name], params)
    return parse_studies(params)[name]


def _trials() -> list[str]:
    return os.environ.get(TRIALS_VARIABLE, "").split()


def _read_params() -> Any:
    if PARAMS_VARIABLE in os.environ:
        return json.loads(os.environ[PARAMS_VARIABLE])
    return read_params()


def _start_logging(path: Path | None) -> None:
    """Send everything to the log, and to the terminal only problems and download progress."""
    # On a full disk, each line that the log cannot take would be a traceback.
    logging.raiseExceptions = False
    terminal = logging.StreamHandler()
    terminal.addFilter(lambda entry: entry.levelno > logging.INFO or entry.module == "store")
    log.addHandler(terminal)
    log.setLevel(logging.INFO)
    if path is not None:
        file = logging.FileHandler(path, encoding="utf-8")
        file.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
        log.addHandler(file)


if __name__ == "__main__":
    main()
