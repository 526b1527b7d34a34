"""The papers' claims, and the one rule that turns a claim and a run into a verdict."""

from functools import cache
from typing import Any

import pandas as pd
import yaml

from railnb.evaluation.significance import Effect
from railnb.resources import ROOT

HOLDS, FAILS, UNCLEAR = "holds", "does not hold", "inconclusive"
UNTESTED, ILLUSTRATION = "cannot be tested on this data", "illustration only"


@cache
def papers() -> dict[str, dict[str, Any]]:
    """`data/claims.yml`, by chapter."""
    return dict(yaml.safe_load((ROOT / "data" / "claims.yml").read_text(encoding="utf-8")))


def verdict(effect: Effect | None, simulated: bool = False) -> str:
    """An effect is signed so that a positive one supports the claim."""
    if effect is None:
        return UNTESTED
    if simulated:
        return ILLUSTRATION
    return HOLDS if effect.low > 0 else FAILS if effect.high < 0 else UNCLEAR


def verdicts(chapter: str, effects: dict[str, Effect | None], simulated: bool) -> pd.DataFrame:
    """One row for each of a chapter's claims. All of them must be given."""
    claims = papers()[chapter]["claims"]
    if set(claims) != set(effects):
        raise KeyError(f"Chapter {chapter} has the claims {list(claims)}, not {list(effects)}.")
    rows = []
    for key, claim in claims.items():
        effect = effects[key]
        measured = vars(effect) if effect else dict.fromkeys(("estimate", "low", "high", "basis"))
        rows.append({"id": key, **claim, **measured, "verdict": verdict(effect, simulated)})
    return pd.DataFrame(rows).astype({"estimate": float, "low": float, "high": float})


def arithmetic() -> pd.DataFrame:
    """Printed figures that follow from other printed figures, worked out again."""
    bus, metro, cloud, trips = (
        papers()[key]["figures"] for key in ("rider-split", "arma-rbf", "cloud", "destination")
    )
    within, gains, mae = metro["within_10"], metro["gain"], bus["mae"]

    def gain(best: float, other: float) -> float:
        return 100 * (best - other) / best

    checks = [
        ("rider-split", "Taps a slot", None, bus["taps"] / bus["days"] / bus["slots"]),
        (
            "rider-split",
            "Direct MAE in sample, against the sum of the parts' MAEs",
            mae["direct"][0],
            mae["regular"][0] + mae["irregular"][0],
        ),
        *(
            (
                "rider-split",
                f"Combined MAE {where} sample that the gain implies",
                None,
                direct * (1 - saved / 100),
            )
            for where, direct, saved in zip(
                ("in", "out of"), mae["direct"], bus["mae_gain"], strict=True
            )
        ),
        *(
            ("rider-split", f"Mean spread at TS = {threshold}", mean, (regular + irregular) / 2)
            for threshold, (regular, irregular, mean) in bus["spread"].items()
        ),
        *(
            (
                "arma-rbf",
                f"Gain on {rival}, %",
                gains[rival],
                gain(within["ARMA-RBF"], within[rival]),
            )
            for rival in ("ARMA", "RBF")
        ),
        (
            "arma-rbf",
            "ARMA's share that its gain implies, %",
            within["ARMA"],
            within["ARMA-RBF"] * (1 - gains["ARMA"] / 100),
        ),
        ("cloud", "Values in the sample", cloud["values"], cloud["days"] * cloud["hours"] * 4),
        *(
            ("destination", f"{station}, {branch}, %", printed, 100 * right / riders)
            for station, branches in trips["right_of_riders"].items()
            for branch, (right, riders, printed) in branches.items()
        ),
        (
            "destination",
            "Draws, %",
            trips["draw_percent"],
            100 * sum(trips["draws_right"]) / len(trips["draws_right"]) / trips["draw_riders"],
        ),
    ]
    table = pd.DataFrame(checks, columns=["paper", "figure", "printed", "recomputed"])
    half_a_digit = table.printed.map(lambda value: 0.5 if value % 1 == 0 else 0.0051)
    agrees = ((table.printed - table.recomputed).abs() <= half_a_digit).map(
        {True: "yes", False: "no"}
    )
    return table.assign(agrees=agrees.where(table.printed.notna(), "not printed"))
