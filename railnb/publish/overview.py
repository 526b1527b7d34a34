"""The pictures that sum up a whole build."""

import pandas as pd
from matplotlib.axes import Axes

from railnb.evaluation.studies.ranking import ORDINARY
from railnb.publish import plots
from railnb.publish.chapters import chapters
from railnb.publish.summary import Summary, mean_ratio


def primary_claims(summary: Summary) -> Axes | None:
    """A panel for each primary claim that has an effect, with a row for each city."""
    claims = summary.claims.dropna(subset="estimate")
    tested = {
        f"{chapter.paper}: {claim.claim}": (claim, rows)
        for name, chapter in chapters().items()
        for claim in chapter.claims
        if claim.primary and len(rows := claims[(claims.chapter == name) & (claims.id == claim.id)])
    }
    if not tested:
        return None
    heights = [
        0.95 + (0.45 if rows.simulated.any() else 0.3) * rows.city.nunique()
        for _, rows in tested.values()
    ]
    panels = plots.panels(list(tested), "", "", heights, share_x=False)
    for panel, (claim, rows) in zip(panels, tested.values(), strict=True):
        plots.effects(rows.assign(city=rows.city.map(summary.title)), panel)
        panel.set_xlabel(claim.measure, fontsize="small")
    return panels[0]


def mean_errors(models: pd.DataFrame) -> pd.Series:
    """Each model's MAE against the profile's, best first, on the cities that all could run."""
    table = models.pivot(index="city", columns="model", values="relative_MAE").dropna()
    return table.apply(mean_ratio).dropna().sort_values()


def one_slot_ahead(summary: Summary) -> pd.DataFrame:
    return summary.models[(summary.models.days == ORDINARY) & (summary.models.horizon == 1)]


def relative_errors(summary: Summary) -> pd.Series:
    return mean_errors(one_slot_ahead(summary))


def model_ranking(relative: pd.Series) -> Axes:
    axes = plots.bars(100 * relative.sort_values(), "MAE (% of the profile's)", "Model")
    axes.axvline(100, color=plots.GREY)
    return axes
