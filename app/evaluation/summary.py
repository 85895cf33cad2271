"""What the rows of `evaluate` come to: tables across the folds, and a number of topics."""

import pandas as pd

from queryzoo.zoo.errors import QueryzooError

WHO = ["model", "engine", "topics"]
TOLERANCE = 0.02  # Perplexities this close to the best count as equal.
HEADINGS = {
    "random": "Sessions held out at random: mean ± standard deviation over {} folds",
    "future": "Each user's last sessions, given the earlier ones: mean ± standard deviation over {} groups of users",
}
METRICS = {  # The heading, with an arrow towards the better, and the decimals.
    "term_perplexity": ("term perplexity ↓", 1),
    "click_perplexity": ("click perplexity ↓", 1),
    "date_error": ("days off ↓", 1),
    "npmi": ("NPMI ↑", 3),
    "diversity": ("diversity ↑", 2),
    "click_mrr": ("click MRR ↑", 3),
    "completion_mrr": ("completion MRR ↑", 3),
    "next_query_mrr": ("next query MRR ↑", 3),
}


def scoreboard(scores: pd.DataFrame) -> str:
    """The result of `evaluate` as text: a table for each split, and advice if it tried several numbers of topics."""
    parts = []
    for kind, rows in scores.groupby("split", sort=False):
        parts.append(HEADINGS[str(kind)].format(rows["fold"].nunique()))
        parts += [_table(own) for _, own in rows.groupby(rows["metric"].str.endswith("_mrr"))]
    advice = [
        f"{row['model']} by {row['engine']}: use {row['topics']} topics, "
        + (
            "the most tried, so more may be better still."
            if row["topics"] == row["most"]
            else f"the fewest within {TOLERANCE:.0%} of its best term perplexity."
        )
        for row in _recommended(scores).to_dict("records")
    ]
    return "\n\n".join(filter(None, [*parts, "\n".join(advice)]))


def recommend_topics(scores: pd.DataFrame) -> pd.DataFrame:
    """For each model and engine of a sweep, the fewest topics within 2% of its best mean term perplexity."""
    if (best := _recommended(scores)).empty:
        raise QueryzooError("A recommendation needs several numbers of topics, as in evaluate(log, topics=[25, 50]).")
    return best.drop(columns="most")


def _recommended(scores: pd.DataFrame) -> pd.DataFrame:
    kind = "random" if (scores["split"] == "random").any() else "future"
    rows = scores[(scores["split"] == kind) & (scores["metric"] == "term_perplexity")]
    means = rows.groupby(WHO, as_index=False)["value"].mean()
    sweeps = means.groupby(["model", "engine"])
    means["most"] = sweeps["topics"].transform("max")
    good = (means["value"] <= (1 + TOLERANCE) * sweeps["value"].transform("min")) & (sweeps.transform("size") > 1)
    best = means[good].drop_duplicates(["model", "engine"])
    return best.rename(columns={"value": "term_perplexity"}).sort_values("term_perplexity", ignore_index=True)


def _table(rows: pd.DataFrame) -> str:
    metrics = [name for name in METRICS if name in set(rows["metric"])]
    lines = [[*WHO, *(METRICS[name][0] for name in metrics)]]
    labelled = rows.assign(engine=rows["engine"].fillna("baseline"), topics=rows["topics"].astype("string").fillna(""))
    for who, own in labelled.groupby(WHO, sort=False):
        lines.append(
            [*map(str, who), *(_cell(own["value"][own["metric"] == name], METRICS[name][1]) for name in metrics)]
        )
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    sides = "<<" + ">" * (len(widths) - 2)
    return "\n".join(
        "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(line, sides, widths, strict=True)).rstrip()
        for line in lines
    )


def _cell(values: pd.Series, decimals: int) -> str:
    return " ± ".join(f"{number:.{decimals}f}" for number in (values.mean(), values.std()) if pd.notna(number))
