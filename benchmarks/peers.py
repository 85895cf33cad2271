"""queryzoo beside tomotopy on any log: held-out term perplexity against time.

    python benchmarks/peers.py LOG [--topics 128] [--runs mwm-t mwm-t:gibbs:16 lda-t tum:svi] [--warm]

A random tenth of the sessions is held out, less the terms that training lacks, and both see the same tokens.
tomotopy's time is its training alone; its predictions are averaged over ten samples from the second half of its run.
queryzoo's time is the whole `fit` process. Only lda-t compares samplers: the others compare model and sampler together.
"""

import argparse
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import tomotopy
from measure import QUERYZOO, heading, process, row

import queryzoo as qz
from queryzoo.zoo.corpus import CorpusArrays

AS_GIVEN = ["--session-column", "session", "--tokenizer", "whitespace", "--stopwords", "none", "--min-count", "1"]


def as_log(corpus: CorpusArrays) -> pd.DataFrame:
    """One row per click, or per search without one. Words and URLs are spelled as their ids."""
    terms = corpus.columns["term"]
    spelled = pd.Series(terms.value.astype(str)).groupby(terms.search).agg(" ".join)
    session = corpus.search_session[spelled.index]
    log = pd.DataFrame({"user": corpus.session_user[session], "session": session, "query": spelled})
    if times := corpus.measures.get("time"):
        log["time"] = pd.Series(pd.to_datetime(times.value, unit="s"), times.search)
    if clicks := corpus.columns.get("url"):
        log = log.join(pd.Series(clicks.value.astype(str), clicks.search, name="url"))
    return log


def tokens(log: pd.DataFrame) -> pd.DataFrame:
    searches = log.drop_duplicates(["session", "query"])
    return searches.assign(term=searches["query"].str.split()).explode("term")[["user", "term"]]


def run_tomotopy(train: pd.DataFrame, test: pd.DataFrame, topics: int, sweeps: int) -> tuple[float, float]:
    documents = tokens(train).groupby("user")["term"].agg(list)
    model = tomotopy.LDAModel(k=topics, alpha=0.1, eta=0.01, seed=0)
    for document in documents:
        model.add_doc(document)
    seconds, predictions = 0.0, []
    held_out = tokens(test)[lambda each: each["term"].isin(documents.explode())]
    for stretch in [sweeps // 2 + sweeps // 20] + [sweeps // 20] * 9:
        started = time.perf_counter()
        model.train(stretch)
        seconds += time.perf_counter() - started
        words = np.array([model.get_topic_word_dist(topic) for topic in range(topics)]).T
        mixes = np.array([*(each.get_topic_dist() for each in model.docs), model.alpha / model.alpha.sum()])
        user, term = (
            documents.index.get_indexer(held_out["user"]),
            pd.Index(list(model.used_vocabs)).get_indexer(held_out["term"]),
        )
        predictions.append(np.einsum("nk,nk->n", mixes[user], words[term], dtype=float))
    return seconds, np.exp(-np.log(np.mean(predictions, axis=0)).mean())


def run_queryzoo(folder: Path, topics: int, run: str, warm: bool) -> tuple[float, float]:
    settings = [
        word for pair in zip(["--model", "--engine", "--sweeps"], run.split(":"), strict=False) for word in pair
    ]
    command = [*QUERYZOO, "fit", folder / "train.tsv", "-o", folder / "model", "--topics", topics, *settings, *AS_GIVEN]
    costs = [process(*command, "--seed", seed, cache=warm and folder / "cache") for seed in range(1 + warm)]
    return costs[-1].seconds, qz.load(folder / "model").perplexity(folder / "test.tsv")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("log", nargs="+")
    parser.add_argument("--topics", type=int, nargs="+", default=[128])
    parser.add_argument("--runs", nargs="+", default=["mwm-t", "lda-t"], metavar="MODEL[:ENGINE[:SWEEPS]]")
    parser.add_argument("--peer-sweeps", type=int, default=1000)
    parser.add_argument("--warm", action="store_true", help="Time a second fit, which finds the first's compilations.")
    args = parser.parse_args()
    warnings.filterwarnings("ignore", module="tomotopy")

    corpus = qz.prepare(qz.read_log(args.log)).arrays
    log = as_log(corpus)
    held_out = (np.random.default_rng(0).random(corpus.sessions) < 0.1)[log["session"]]
    heading("System", "Topics", "Perplexity", "Seconds", "Times faster")
    with tempfile.TemporaryDirectory() as scratch:
        for name, part in {"train": log[~held_out], "test": log[held_out]}.items():
            part.to_csv(Path(scratch, f"{name}.tsv"), sep="\t", index=False)
        for topics in args.topics:
            peer, perplexity = run_tomotopy(log[~held_out], log[held_out], topics, args.peer_sweeps)
            row(f"tomotopy, {args.peer_sweeps} sweeps", topics, f"{perplexity:.0f}", f"{peer:.1f}", "")
            for run in args.runs:
                seconds, perplexity = run_queryzoo(Path(scratch), topics, run, args.warm)
                row(run, topics, f"{perplexity:.0f}", f"{seconds:.1f}", f"{peer / seconds:.1f}")


if __name__ == "__main__":
    main()
