"""Saved models: whole, versioned, and never the worse for a failed write."""

import errno
import json
import shutil
from pathlib import Path

import jax
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import queryzoo as qz
from queryzoo.inference import checkpoint
from queryzoo.topics.storage import FORMAT

KEPT = Path(__file__).parent / "formats"


@pytest.fixture(scope="module")
def fitted():
    return qz.fit(qz.CTM(3), qz.demo_log(10, 60), qz.Gibbs(sweeps=4))


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_models_of_every_format_open_whole(version):
    """Each was fitted to `demo_log(10, 60)` by the release that brought in its format, and is never made again."""
    models = sorted((KEPT / str(version)).glob("*/model.json"))
    assert models
    for manifest in models:
        loaded, expected = qz.load(manifest.parent), pd.read_csv(manifest.parent.with_suffix(".csv"))
        scores = loaded.score(KEPT / "searches.csv")
        np.testing.assert_allclose(scores["terms_logp"], expected["terms_logp"], rtol=1e-5)
        assert scores["topic"].tolist() == expected["topic"].tolist()
        assert len(loaded.sessions()) == len(scores) and len(loaded.profiles()) == 10


@pytest.mark.parametrize(
    ("note", "marks"),
    [
        ("The log has no clicks, so URLs are left out.", (True, False, False)),
        (
            "The log has times of day only. Each file counts as one day, starting from 2000-01-01.",
            (False, False, False),
        ),
        ("The log is simulated: no real person is in it.", (True, True, False)),
        ("Exported: each session is one count of something that 5 or more people did.", (True, False, True)),
    ],
)
def test_what_format_1_said_in_a_note_is_kept(tmp_path, note, marks):
    manifest = shutil.copytree(KEPT / "1/ctm", tmp_path / "old") / "model.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"notes": [note]}))
    qz.load(manifest.parent).save(tmp_path / "new")
    corpus = qz.load(tmp_path / "new").corpus
    assert (corpus.dated, corpus.simulated, corpus.exported) == marks


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    st.lists(st.text(st.characters(codec="utf-8", categories=["L", "N", "P", "S"]), min_size=1), min_size=4, max_size=4)
)
def test_any_text_survives_saving(tmp_path_factory, words):
    log = pd.DataFrame({"user": [f"u{w}" for w in words], "query": [f"q q{w}" for w in words], "url": "item"})
    saved = qz.fit(qz.TUM(2), qz.prepare(log, tokenizer="whitespace", stopwords="none"), qz.Gibbs(sweeps=2))
    saved.save(path := tmp_path_factory.mktemp("model"))
    loaded = qz.load(path)
    assert loaded.corpus.vocabularies == saved.corpus.vocabularies and loaded.corpus.users == saved.corpus.users
    assert loaded.corpus.preparation == saved.corpus.preparation
    jax.tree.map(
        np.testing.assert_array_equal, *([vars(e.corpus.arrays), e.posterior.samples] for e in (loaded, saved))
    )


@pytest.mark.parametrize("pattern", ["model.json", "arrays-*.npz"])
@pytest.mark.parametrize("kept", [0, 0.5, 0.99])
def test_a_truncated_model_is_named(fitted, tmp_path, pattern, kept):
    fitted.save(tmp_path)
    [path] = tmp_path.glob(pattern)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(qz.QueryzooError, match="damaged or cut short"):
        qz.load(tmp_path)


@pytest.mark.parametrize("version", range(1, checkpoint.FORMAT + 1))
def test_checkpoints_of_every_format_resume(version, tmp_path, caplog):
    shutil.copy(KEPT / str(version) / "checkpoint-0-2.npz", tmp_path)
    with caplog.at_level("INFO", "queryzoo"):
        resumed = qz.fit(qz.MWM(3), KEPT / "searches.csv", qz.Gibbs(sweeps=4), output=tmp_path, resume=True)
    assert "Resuming after sweep 2" in caplog.text and len(resumed.trace()) == 4


def test_a_newer_model_asks_for_an_upgrade(fitted, tmp_path):
    fitted.save(tmp_path)
    manifest = tmp_path / "model.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": FORMAT + 1}))
    with pytest.raises(qz.QueryzooError, match="newer"):
        qz.load(tmp_path)


@pytest.mark.parametrize("failing", [0, 1])
def test_a_full_disk_leaves_the_earlier_model_whole(fitted, tmp_path, monkeypatch, failing):
    fitted.save(tmp_path)
    other, writes = qz.fit(qz.CTM(3), qz.demo_log(10, 60), qz.Gibbs(sweeps=4), seed=1), iter(range(2))

    def fsync(_):
        if next(writes) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr("os.fsync", fsync)
        other.save(tmp_path)
    np.testing.assert_array_equal(qz.load(tmp_path).posterior.samples, fitted.posterior.samples)
    other.save(tmp_path)
    assert len(list(tmp_path.iterdir())) == 2


def test_other_peoples_files_are_left_alone(fitted, tmp_path):
    (tmp_path / "model.json").write_text('{"weights": []}')
    with pytest.raises(qz.QueryzooError, match="other files"):
        fitted.save(tmp_path)
    fitted.save(tmp_path / "ours")
    (tmp_path / "ours/notes.txt").write_text("mine")
    fitted.save(tmp_path / "ours")
    assert (tmp_path / "ours/notes.txt").read_text() == "mine"
    assert (tmp_path / "ours").stat().st_mode & 0o077 == 0
