"""The figures of paper.py, from its tables."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

SCORES = {
    ("random", "term_perplexity"): "Held-out perplexity (Fig. 2a)",
    ("future", "term_perplexity"): "Predictive perplexity (Fig. 2b)",
    ("random", "date_error"): "Date error in days (Fig. 3a)",
}
AGREEMENTS = {"hjcs": "HJCS (Fig. 3b)", "adjusted_rand": "Adjusted Rand index"}
BASELINES = {"tf-idf": "--", "lsi": "-.", "click graph": "-", "random": ":"}


def draw(
    folder: Path, scores: pd.DataFrame, communities: pd.DataFrame | None = None, annotation: pd.DataFrame | None = None
) -> None:
    figures = {"prediction": prediction(scores)}
    if communities is not None and annotation is not None:
        figures |= {"communities": agreement(communities), "annotation": accuracy(annotation)}
    for name, figure in figures.items():
        figure.savefig(folder / f"paper-{name}.png", dpi=90)


def prediction(scores: pd.DataFrame) -> Figure:
    panels = {SCORES[key]: rows for key, rows in scores.groupby(["split", "metric"]) if key in SCORES}
    figure, axes = _panels([title for title in SCORES.values() if title in panels], "lower is better")
    for title, panel in axes.items():
        rows = panels[title]
        names = rows["model"] + (", " + rows["topics"].astype("string")).fillna("")
        values = rows["value"].groupby(names, sort=False)
        _bars(panel, values.mean(), values.std(), rows["topics"].isna().groupby(names, sort=False).all(), "{:,.1f}")
        figure.set_figheight(max(figure.get_figheight(), 0.25 * values.ngroups))
    return figure


def agreement(communities: pd.DataFrame) -> Figure:
    figure, axes = _panels(list(AGREEMENTS.values()), "communities")
    for metric, title in AGREEMENTS.items():
        for name, rows in communities.groupby("method", sort=False):
            style = {"color": "0.2", "linestyle": BASELINES[name]} if name in BASELINES else {"marker": "."}
            axes[title].plot(rows.groupby("communities")[metric].mean(), label=name, **style)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure


def accuracy(annotation: pd.DataFrame) -> Figure:
    panels = {f"{urls:,} URLs": rows.set_index("method") for urls, rows in annotation.groupby("urls")}
    figure, axes = _panels(list(panels), "accuracy of classifying URLs by their annotations")
    for title, rows in panels.items():
        baseline = rows.index.isin(["click graph", "commonest class"])
        _bars(axes[title], rows["accuracy"], rows["standard_error"], baseline, "{:.3f}")
    return figure


def _panels(titles: list[str], label: str) -> tuple[Figure, dict[str, Axes]]:
    figure = Figure((11, 3.8), layout="constrained")
    axes = dict(zip(titles, figure.subplots(ncols=len(titles), squeeze=False)[0], strict=True))
    for title, panel in axes.items():
        panel.set(title=title, xlabel=label)
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _bars(panel: Axes, values: pd.Series, spread: pd.Series, baseline: pd.Series, number: str) -> None:
    bars = panel.barh(values.index, values, xerr=spread.fillna(0), color=np.where(baseline, "0.65", "#3b7ab5"))
    panel.bar_label(bars, fmt=number, padding=3, fontsize=9)
    panel.margins(x=0.25)
    panel.invert_yaxis()
