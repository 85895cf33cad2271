"""Agreement of `group` with labelled result lists.

    python benchmarks/grouping_quality.py SETS.jsonl.gz... [--method paper] [--groups 5]

Each line of a file has `query`, `language`, `results`, and `gold` with a class for each result, or -1 for none.
Results without a class are grouped but not scored, and each result in "other" counts as a group of its own.
"""

import argparse
import gzip
import json
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

import queryzoo as qz


def agreement(case: dict[str, Any], **options: Any) -> tuple[float, float, int]:
    """The adjusted Rand index, the accuracy under the best pairing of groups and classes, and the number of groups."""
    found = qz.group(case["results"], case["query"], case["language"], **options)
    pairs = zip(case["gold"], found.labels, strict=True)
    gold, labels = np.transpose([(g, label if label >= 0 else -1 - i) for i, (g, label) in enumerate(pairs) if g >= 0])
    table = contingency_matrix(gold, labels)
    accuracy = table[linear_sum_assignment(-table)].sum() / len(gold)
    return adjusted_rand_score(gold, labels), accuracy, len(found.groups)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--method", default="graph")
    parser.add_argument("--groups", type=int)
    arguments = parser.parse_args()
    for path in arguments.sets:
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            rows = [agreement(json.loads(line), method=arguments.method, groups=arguments.groups) for line in lines]
        index, accuracy, groups = np.transpose(rows)
        print(
            f"{path.name}: adjusted Rand index {index.mean():.3f} ± {index.std(ddof=1) / len(rows) ** 0.5:.3f} "
            f"(2nd, 4th, ... lists {index[1::2].mean():.3f}), accuracy {accuracy.mean():.3f} "
            f"(first list {accuracy[0]:.3f}), {groups.mean():.1f} groups (one in {np.sum(groups == 1)} of {len(rows)})"
        )
