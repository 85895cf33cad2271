"""Communities and annotations, judged against given labels beside their baselines."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from queryzoo.applications.annotation import of_urls, rank
from queryzoo.applications.communities import MOST_COMMUNITIES
from queryzoo.applications.labels import url_labels, user_labels
from queryzoo.eval.annotation import FOLDS, accuracies
from queryzoo.eval.clustering import kmeans, sample
from queryzoo.eval.communities import agreement, by_user, class_profiles, lsi, spectral, tf_idf
from queryzoo.topics.fitted import Fitted
from queryzoo.zoo.checks import check_count, check_seed
from queryzoo.zoo.errors import QueryzooError
from queryzoo.zoo.named import name_of

MOST_USERS = 5000  # A sample of so many settles a share of pairs, and bounds the baselines' time.
LSI_DIMENSIONS = 50

Models = Fitted | Mapping[str, Fitted]


def evaluate_communities(
    fitted: Models,
    labels: Any = None,
    *,
    url_categories: Any = None,
    count: int | Iterable[int] | None = None,
    seed: int = 0,
    encoding: str | None = None,
) -> pd.DataFrame:
    """HJCS and the adjusted Rand index of k-means on topic mixes, beside TF-IDF, LSI, the click graph and chance.

    Args:
        fitted: A model, or several of one corpus by name.
        labels: Each user's true community: a file or data frame with `user` and `label`, or a mapping.
        url_categories: In place of `labels`, the same for `url` and `category`. A user's true profile is then the
            categories of their clicks, and the true communities are those that k-means finds among the profiles.
        count: One number of communities or several. The default is the number of labels or categories.
        seed: The same seed gives the same result.
        encoding: Of a file that is not Unicode.
    """
    models, first = _named(fitted, seed)
    arrays, profiles = first.corpus.arrays, None
    if (labels is None) == (url_categories is None):
        raise QueryzooError("Give either users' labels or URL categories as the truth.")
    if labels is not None:
        users, classes = user_labels(first.corpus, labels, encoding)
    else:
        urls, classes = url_labels(first.corpus, url_categories, encoding)
        profiles = class_profiles(arrays, urls, classes)
        users = np.flatnonzero(profiles.any(axis=1))
    chosen = sample(len(users), MOST_USERS, seed)
    users, most = users[chosen], min(len(chosen), MOST_COMMUNITIES)
    counts = list(count) if isinstance(count, Iterable) else [min(classes.max() + 1, most) if count is None else count]
    for each in counts:
        check_count(f"With {len(users):,} labelled users, the number of communities", each, most=most)

    weights, edges = tf_idf(by_user(arrays, "term", "url")[users]), by_user(arrays, "query", "url")[users]
    points = {name: np.sqrt(each.predictive.mixes(users)) for name, each in models.items()}
    points |= {"tf-idf": weights, "lsi": lsi(weights, LSI_DIMENSIONS, seed)}
    rows = []
    for each in counts:
        truth = classes[chosen] if profiles is None else kmeans(profiles[users], each, seed).labels_
        points["click graph"] = spectral(edges, each, seed)
        found = {name: kmeans(profile, each, seed).labels_ for name, profile in points.items()}
        found["random"] = np.random.default_rng(seed).integers(each, size=len(users))
        rows += [(name, each, *agreement(truth, members)) for name, members in found.items()]
    return pd.DataFrame(rows, columns=["method", "communities", "hjcs", "adjusted_rand"])


def evaluate_annotations(
    fitted: Models,
    url_categories: Any,
    *,
    top: int = 10,
    most_clicked: int | None = None,
    seed: int = 0,
    encoding: str | None = None,
) -> pd.DataFrame:
    """How often a URL's category follows from its `top` terms, for each source of annotations.

    Naive Bayes is cross-validated on the same URLs and folds for all: the labelled ones, or the `most_clicked` of
    them. The other arguments are those of `evaluate_communities`.
    """
    models, first = _named(fitted, seed)
    check_count("`top`", top)
    urls, classes = url_labels(first.corpus, url_categories, encoding)
    if most_clicked is not None:
        check_count("`most_clicked`", most_clicked, least=FOLDS)
        kept = np.sort(np.argsort(-np.bincount(first.corpus.arrays.columns["url"].value)[urls])[:most_clicked])
        urls, classes = urls[kept], classes[kept]
    if len(urls) < FOLDS:
        raise QueryzooError(f"Only {len(urls)} of the model's URLs have a category. Give at least {FOLDS}.")
    shape = len(urls), first.corpus.arrays.columns["term"].size

    def terms(model: Fitted, source: str) -> sparse.csr_array:
        return rank(model, of_urls(model, urls), top, source).matrix(shape)

    annotations = {name: terms(each, "topics") for name, each in models.items()}
    annotations |= {f"{name} + clicks": terms(each, "both") for name, each in models.items()}
    annotations["click graph"] = terms(first, "clicks")
    right = {name: accuracies(each, classes, seed) for name, each in annotations.items()}
    right["commonest class"] = classes == np.bincount(classes).argmax()
    rows = [(name, len(urls), each.mean(), each.std(ddof=1) / len(each) ** 0.5) for name, each in right.items()]
    return pd.DataFrame(rows, columns=["method", "urls", "accuracy", "standard_error"])


def _named(fitted: Models, seed: int) -> tuple[Mapping[str, Fitted], Fitted]:
    check_seed(seed)
    models = fitted if isinstance(fitted, Mapping) else {name_of(fitted.model): fitted}
    first = next(iter(models.values()), None)
    if first is None or not all(_same_ids(first, each) for each in models.values()):
        raise QueryzooError("Give one or more models that were fitted on the same corpus.")
    return models, first


def _same_ids(one: Fitted, other: Fitted) -> bool:
    ours, theirs = one.corpus, other.corpus
    shared = ours.vocabularies.keys() & theirs.vocabularies.keys()
    return ours.users == theirs.users and all(ours.vocabularies[name] == theirs.vocabularies[name] for name in shared)
