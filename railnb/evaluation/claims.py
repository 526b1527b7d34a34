"""The papers' claims, and the one rule that turns a claim and a run into a verdict."""

from dataclasses import dataclass

import pandas as pd

from railnb.evaluation.significance import Effect

HOLDS, FAILS, UNCLEAR = "holds", "does not hold", "inconclusive"
UNTESTED, ILLUSTRATION = "cannot be tested on this data", "illustration only"


@dataclass(frozen=True)
class Claim:
    """A claim is a direction. What the paper printed is context, never a pass mark."""

    id: str
    claim: str
    printed: str
    measure: str  # signed so that a positive value supports the claim


def verdict(effect: Effect | None, simulated: bool = False) -> str:
    """An effect is signed so that a positive one supports the claim."""
    if effect is None:
        return UNTESTED
    if simulated:
        return ILLUSTRATION
    return HOLDS if effect.low > 0 else FAILS if effect.high < 0 else UNCLEAR


def verdicts(
    claims: list[Claim], effects: dict[str, Effect | None], simulated: bool
) -> pd.DataFrame:
    """One row for each of a chapter's claims. All of them must be given."""
    if set(ids := [claim.id for claim in claims]) != set(effects):
        raise KeyError(f"The chapter declares the claims {ids}, not {list(effects)}.")
    rows = []
    for claim in claims:
        effect = effects[claim.id]
        measured = vars(effect) if effect else dict.fromkeys(("estimate", "low", "high", "basis"))
        rows.append({**vars(claim), **measured, "verdict": verdict(effect, simulated)})
    return pd.DataFrame(rows).astype({"estimate": float, "low": float, "high": float})
