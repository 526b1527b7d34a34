"""The `railnb` command: arguments in, one public function called, results out."""

import argparse
import errno
import io
import signal
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from importlib import import_module
from pathlib import Path
from typing import Any

import railnb
from railnb.errors import BuildError, InputError
from railnb.evaluation import REFIT
from railnb.models import COUNT_MODELS, DEFAULT_MODEL, DESTINATION_MODELS

Arguments = argparse.Namespace
LISTED = 10
OPTIONS: dict[str, dict[str, Any]] = {
    "source": {
        "metavar": "SOURCE",
        "help": "a built-in city, a city file, or a CSV or Parquet file in the standard columns",
    },
    "--data": {
        "metavar": "DIR",
        "help": "the folder with <city>/<file> for real cities (or set RAILNB_DATA)",
    },
    "--slot": {"metavar": "15min", "help": "sum to slots of this length, or to days with 1D"},
    "--station": {
        "action": "append",
        "default": [],
        "metavar": "NAME",
        "help": "only this station; repeatable",
    },
    "--size": {"type": int, "metavar": "TRIPS", "help": "the number of trips in nanjing-sim"},
    "--train-from": {"metavar": "DATE", "help": "ignore earlier days"},
    "--test-from": {
        "metavar": "DATE",
        "required": True,
        "help": "the first test day, as 2019-01-21",
    },
    "--test-to": {"metavar": "DATE", "help": "ignore later days"},
    "--country": {"metavar": "CODE", "help": "such as CN or DE-BY, for holidays and the weekend"},
    "--horizon": {
        "metavar": "7d",
        "help": "a number of slots, or a time such as 36h or 7d "
        "(default: 1 slot; --every, if given; 7d for a page or workbook)",
    },
    "--every": {"metavar": "7d", "help": "forecast only this often (default: from every slot)"},
    "--refit": {
        "default": REFIT,
        "metavar": "28d",
        "help": "with --every, fit again this often (default %(default)s)",
    },
    "--by": {
        "action": "append",
        "default": [],
        "choices": ["horizon", "lead-day", "kind-of-day", "station"],
        "help": "print only these tables of scores, whole; repeatable",
    },
    "--totals": {
        "type": Path,
        "metavar": "FILE",
        "help": "also write totals by day, for stations, groups and the network",
    },
    "--seed": {
        "type": int,
        "default": 0,
        "help": "for models that draw random numbers (default 0)",
    },
    "--jobs": {
        "type": int,
        "metavar": "N",
        "help": "local cores to use (default: all, for long jobs)",
    },
    "--scheduler": {"metavar": "ADDRESS", "help": "use this Dask cluster"},
    "--chapter": {
        "action": "append",
        "default": [],
        "metavar": "NAME",
        "help": "run only this chapter; repeatable",
    },
    "--city": {
        "action": "append",
        "default": [],
        "metavar": "NAME",
        "help": "audit only this city; repeatable",
    },
    "-p": {
        "action": "append",
        "default": [],
        "metavar": "KEY=VALUE",
        "help": "set a notebook parameter; repeatable",
    },
    "--model": {
        "action": "append",
        "default": [],
        "metavar": "FILE.py:NAME",
        "help": "add your own model to the comparison and the scoreboard; repeatable",
    },
    "--all-hours": {"action": "store_true", "help": "keep the slots outside service hours"},
    "--od": {"action": "store_true", "help": "count trips by origin and destination"},
    "--frozen": {"action": "store_true", "help": "learn nothing once the test has begun"},
}


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="railnb",
        description="Teach and audit short-term transit forecasting from fare-card data.",
        suggest_on_error=True,
    )
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    def add(
        run: Any, options: str, output: str = "", required: bool = True
    ) -> argparse.ArgumentParser:
        command = commands.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        command.set_defaults(run=run, writes_a_table=output == "FILE")
        for name in options.split():
            command.add_argument(name, **OPTIONS[name])
        if output:
            what = "the folder to write" if output == "DIR" else "the file to write"
            command.add_argument(
                "-o", "--output", metavar=output, required=required, type=Path, help=what
            )
        return command

    city = "--data --slot --station --country"
    add(build, f"{city} --train-from --test-to --chapter -p --model --jobs", "DIR").add_argument(
        "source", nargs="?", **OPTIONS["source"]
    )
    add(audit, "--data --city --chapter -p --model --jobs", "DIR")
    add(verify, "").add_argument("folders", nargs=2, metavar="DIR", type=Path)
    add(init, "", "city.yml").add_argument("files", nargs="+", metavar="FILE")
    add(check, f"source {city} --train-from --test-to")
    add(counts, f"source {city} --train-from --test-to --all-hours --od", "FILE")
    work = "--train-from --seed --jobs --scheduler"
    for command, models in (
        (
            add(
                backtest,
                f"source {city} --test-from --test-to --horizon --every --refit --by --totals "
                f"{work}",
                "FILE",
                False,
            ),
            COUNT_MODELS,
        ),
        (add(forecast, f"source {city} --horizon --totals {work}", "FILE"), COUNT_MODELS),
        (
            add(
                destinations,
                f"source --data --station --country --size --test-from --test-to --frozen {work}",
                "FILE",
                False,
            ),
            DESTINATION_MODELS,
        ),
    ):
        own = (
            ", or your own as FILE.py:NAME (default %(default)s)" if models is COUNT_MODELS else ""
        )
        default = DEFAULT_MODEL if models is COUNT_MODELS else None
        command.add_argument(
            "--model",
            default=default,
            required=not default,
            metavar="NAME",
            help=", ".join(models) + own,
        )
    return top


def main(argv: Sequence[str] | None = None) -> int:
    """Exit status: 0 done, 1 a failed build or a difference, 2 bad input, 130 interrupted."""
    arguments = parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack a station's script
        sys.stdout.reconfigure(errors="backslashreplace")
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        _check_outputs(arguments)
        return int(arguments.run(arguments) or 0)
    except InputError as error:
        return _fail(str(error), 2)
    except BuildError as error:
        return _fail(str(error), 1)
    except OSError as error:
        cause = f"{error.strerror or error}" + (f": {error.filename}" if error.filename else "")
        return _fail(
            f"{cause}. Earlier output is unchanged.", 1 if error.errno == errno.ENOSPC else 2
        )
    except KeyboardInterrupt:
        return _fail("Interrupted. Earlier output is unchanged.", 130)
    finally:
        signal.signal(signal.SIGTERM, before)


def _is_outlook(a: Arguments) -> bool:
    if a.run is not forecast:
        return False
    return a.output.suffix.lower() in import_module("railnb.publish.outlook").SUFFIXES


def _check_outputs(a: Arguments) -> None:
    """Refuse a wrong name before the work."""
    table, totals = a.writes_a_table and not _is_outlook(a) and a.output, vars(a).get("totals")
    for path in filter(None, (table, totals)):
        import_module("railnb.publish.export").copy_options(path)
    if totals and a.output and totals.resolve() == a.output.resolve():
        raise InputError("--totals and -o name the same file.")
    if totals and a.run is backtest and not a.every:
        raise InputError("--totals needs origins that lie apart. Give --every, such as 7d.")


def _fail(message: str, status: int) -> int:
    print(f"railnb: {message}", file=sys.stderr)
    return status


def _selection(a: Arguments) -> dict[str, Any]:
    chosen = {"data": a.data, "slot": a.slot, "stations": a.station, "country": a.country}
    return chosen | {"first_day": a.train_from, "last_day": getattr(a, "test_to", None)}


def _parameters(a: Arguments) -> dict[str, str]:
    for pair in a.p:
        if "=" not in pair:
            raise InputError(f"-p takes KEY=VALUE, not '{pair}'.")
    return dict(pair.split("=", 1) for pair in a.p)


def _write(parts: Iterable[Any], path: Path, city: Any) -> None:
    rows = import_module("railnb.publish.export").write_parts(parts, path, city.files)
    print(f"Wrote {rows:,} rows{' of simulated data' if city.simulated else ''} to {path}")


def _print_notes(notes: list[dict[str, str]], a: Arguments) -> None:
    """Nothing is silent: a few are printed, and all are saved beside the output."""
    for note in notes[: LISTED if a.output else None]:
        place = f"{note['station']} ({note['direction']}): " * bool(note["direction"])
        print(f"Note: {place}{note['note']}")
    if not a.output or _is_outlook(a):
        return
    path = a.output.with_name(a.output.name + ".notes.csv")
    if notes:
        import pandas as pd

        railnb.write_table(pd.DataFrame(notes), path)
        print(f"Wrote {len(notes)} note(s) to {path}")
    else:
        path.unlink(missing_ok=True)  # an earlier run's notes are not about this output


def build(a: Arguments) -> None:
    """Run the chapters on a city and write the book."""
    city = railnb.load(a.source, trips=True, **_selection(a)) if a.source else None
    if not city and any((a.slot, a.station, a.country, a.train_from, a.test_to)):
        raise InputError("--slot, --station, --country, --train-from and --test-to need a SOURCE.")
    print(
        railnb.build(
            city,
            a.output,
            chapters=a.chapter,
            parameters=_parameters(a),
            models=a.model,
            jobs=a.jobs,
        )
    )


def audit(a: Arguments) -> None:
    """Write the book over all the real cities, with the scoreboard."""
    print(
        railnb.audit(
            a.output,
            data=a.data,
            cities=a.city,
            chapters=a.chapter,
            parameters=_parameters(a),
            models=a.model,
            jobs=a.jobs,
        )
    )


def verify(a: Arguments) -> int:
    """Compare two builds' results, and name whatever differs."""
    differences = railnb.verify(*a.folders)
    print("\n".join(differences) or "The two builds agree.")
    return int(bool(differences))


def init(a: Arguments) -> None:
    """Propose a commented city file for an export."""
    proposal = railnb.init(a.files, a.output)
    print(proposal.report)
    if proposal.refusal:
        raise InputError(proposal.refusal)
    print(f"Wrote {a.output}. Read it, and set `country` to get public holidays.")
    for line in proposal:
        print(f"  To fill in: {line}")


def check(a: Arguments) -> None:
    """Report data quality, and which chapters the data supports."""
    print(railnb.check(railnb.load(a.source, trips=True, **_selection(a))))


def counts(a: Arguments) -> None:
    """Write the cleaned counts table."""
    city = railnb.load(a.source, all_hours=a.all_hours, trips=a.od, **_selection(a))
    print(city.ledger.to_string(index=False))
    _write([railnb.od_table(city)] if a.od else city.counts.in_parts(), a.output, city)


def backtest(a: Arguments) -> None:
    """Score a model on past days, forecasting from every slot or from one origin a week."""
    with railnb.workers(a.jobs, a.scheduler):
        city = railnb.load(a.source, **_selection(a))
        times = {"horizon": a.horizon or a.every or 1, "every": a.every, "refit": a.refit}
        result = railnb.backtest(city, a.model, a.test_from, seed=a.seed, **times)
    print(f"{result.model} on {city.name}{' (simulated)' if city.simulated else ''}")
    if a.every:
        fits = f"It was fitted every {a.refit}: {len(result.runs)} time(s)."
        print(f"{len(result.origins):,} origin(s), {a.every} apart. {fits}")
    _print_scores(result, a)
    for reason in dict.fromkeys(result.skipped.values()):
        days = [day for day, why in result.skipped.items() if why == reason]
        print(f"Not forecast: {len(days)} day(s) from {days[0]} to {days[-1]}, as {reason}.")
    if a.output:
        _write([result.to_frame()], a.output, city)
    if a.totals:
        _write([result.totals()], a.totals, city)
    _print_notes(result.notes.to_dict("records"), a)


def _print_scores(result: Any, a: Arguments) -> None:
    """The tables that were asked for, or else those that have something to tell apart."""
    first = "lead day" if a.every else "horizon"
    chosen = [each.replace("-", " ") for each in a.by]
    for number, by in enumerate(
        chosen or dict.fromkeys([first, "lead day", "kind of day", "station"])
    ):
        table = result.scores(by)
        if number and not chosen and len(table) < 2:
            continue
        if by == "station" and not chosen and len(table) > LISTED:
            print(f"\nThe {LISTED} stations with the largest MAE (--by station lists all):", end="")
            table = table.nlargest(LISTED, "MAE")
        print("\n" * bool(number) + table.reset_index().to_string(index=False, float_format="%.3f"))


def forecast(a: Arguments) -> None:
    """Forecast what follows the data: as a table, a page (.html) or a workbook (.xlsx)."""
    with railnb.workers(a.jobs, a.scheduler):
        city = railnb.load(a.source, **_selection(a))
        horizon = a.horizon or ("7d" if _is_outlook(a) else 1)
        outlook = railnb.outlook(city, a.model, horizon, seed=a.seed)
        frame, span = outlook.forecast, "%Y-%m-%d" if city.counts.daily else "%Y-%m-%d %H:%M"
        for side, rows in frame.groupby("direction", observed=True):
            last = datetime.fromisoformat(frame.attrs["last count"][side])
            print(
                f"The last count ({side}) is for {last:{span}}. "
                f"Forecast: {rows.time.min():{span}} to {rows.time.max():{span}}."
            )
        if _is_outlook(a):
            outlook.write(a.output)
            print(f"Wrote {a.output}")
        else:
            _write([frame], a.output, city)
    if a.totals:
        _write([outlook.totals], a.totals, city)
    _print_notes(frame.attrs["notes"], a)


def destinations(a: Arguments) -> None:
    """Predict each test trip's destination at tap-in, and score it."""
    with railnb.workers(a.jobs, a.scheduler):
        city = railnb.load(a.source, data=a.data, size=a.size, country=a.country, trips=True)
        days = {"train_from": a.train_from, "test_to": a.test_to}
        result = railnb.destinations(
            city, a.model, a.test_from, stations=a.station, online=not a.frozen, seed=a.seed, **days
        )
    print(
        f"{a.model} on {city.name}{' (simulated)' if city.simulated else ''}, "
        f"{'frozen' if a.frozen else 'online'}"
    )
    for name, value in result.scores().items():
        print(f"{name:18}{value:12,.{0 if name == 'trips' else 2}f}")
    print(result.by("branch").to_string(float_format="%.2f"))
    if a.output:
        _write([result.to_frame()], a.output, city)
