"""The papers' claims, and the one rule that turns a claim and an effect into a verdict."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.special import stdtr

from railnb.evaluation.significance import Effect

HOLDS, FAILS, UNCLEAR, UNTESTED = "holds", "does not hold", "inconclusive", "cannot be tested"
REACHES, RULES_OUT = "reaches it", "rules it out"
AS_PRINTED, FAIR = "as printed", "fair"


@dataclass(frozen=True)
class Claim:
    """A claim is a direction: its measure is signed so that a positive effect supports it."""

    id: str
    claim: str
    printed: str
    measure: str
    size: float | None = None  # the effect that the paper's figures imply
    primary: bool = False
    as_printed: str = ""  # the measure in that run, if it is another


@dataclass(frozen=True)
class Reading:
    """One of our guesses, changed, and what that does to a claim's effect."""

    step: str
    choice: str
    claim: str
    effect: Effect | None
    run: str = FAIR


@dataclass
class Study:
    """One paper on one city. `effects` is by claim and run."""

    design: str
    effects: dict[tuple[str, str], Effect | None] = field(default_factory=dict)
    scores: pd.DataFrame = field(default_factory=pd.DataFrame)
    readings: list[Reading] = field(default_factory=list)


def verdict(effect: Effect | None) -> str:
    if effect is None or np.isnan(effect.error):
        return UNTESTED
    return HOLDS if effect.low > 0 else FAILS if effect.high < 0 else UNCLEAR


def size_verdict(effect: Effect | None, size: float | None) -> str:
    """Whether the interval reaches up to the claimed size."""
    if effect is None or size is None or verdict(effect) == UNTESTED:
        return ""
    return REACHES if effect.high >= size else RULES_OUT


def holm(effects: dict[str, Effect]) -> dict[str, Effect]:
    """Widen m intervals, so that the chance of any false verdict among them stays at 5%.

    The clearest effect gets the level 1 - 0.05 / m. Only if that one is decided does the next get
    1 - 0.05 / (m - 1), and so on.
    """

    def tail(effect: Effect) -> float:
        return float(
            stdtr(effect.freedom, -abs(effect.scaled(effect.estimate)) / max(effect.error, 1e-12))
        )

    adjusted, open_ = {}, len(effects)
    for key in sorted(effects, key=lambda key: tail(effects[key])):
        adjusted[key] = replace(effects[key], level=1 - 0.05 / open_)
        open_ -= verdict(adjusted[key]) != UNCLEAR
    return adjusted


def verdicts(claims: list[Claim], study: Study) -> pd.DataFrame:
    """A row for each claim and run. Every claim needs a fair run."""
    by_id, effects = {claim.id: claim for claim in claims}, dict(study.effects)
    if by_id.keys() != {key for key, run in effects if run == FAIR}:
        raise KeyError(f"The chapter declares the claims {list(by_id)}, not {list(effects)}.")
    for run in (AS_PRINTED, FAIR):
        primary = {
            key: effect
            for (key, its_run), effect in effects.items()
            if its_run == run and by_id[key].primary and effect and verdict(effect) != UNTESTED
        }
        effects |= {(key, run): effect for key, effect in holm(primary).items()}
    rows = []
    for claim in claims:
        for run in (run for run in (AS_PRINTED, FAIR) if (claim.id, run) in effects):
            effect = effects[claim.id, run]
            others = [r for r in study.readings if (r.claim, r.run) == (claim.id, run)]
            same = (UNTESTED, verdict(study.effects[claim.id, run]))
            rows.append(
                {"id": claim.id, "run": run, "claim": claim.claim, "primary": claim.primary}
                | {
                    "measure": claim.as_printed
                    if run == AS_PRINTED and claim.as_printed
                    else claim.measure
                }
                | _numbers(effect)
                | {"claimed": claim.size, "size": size_verdict(effect, claim.size)}
                | {"power": 100 * effect.power(claim.size) if effect and claim.size else None}
                | {
                    "depends_on": "; ".join(
                        dict.fromkeys(r.step for r in others if verdict(r.effect) not in same)
                    )
                }
            )
    return pd.DataFrame(rows).astype({"claimed": float, "power": float})


def readings(study: Study) -> pd.DataFrame:
    rows = [
        {"step": each.step, "choice": each.choice, "id": each.claim, "run": each.run}
        | _numbers(each.effect)
        for each in study.readings
    ]
    return pd.DataFrame(rows)


def _numbers(effect: Effect | None) -> dict[str, object]:
    numbers: dict[str, object] = {
        key: getattr(effect, key, np.nan) for key in ("estimate", "low", "high")
    }
    return numbers | {"basis": effect.basis if effect else "no data", "verdict": verdict(effect)}
