"""A model on disk: a folder with model.json, which names one file of arrays and is written last."""

import json
import secrets
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from queryzoo.inference.conditional import Parameters
from queryzoo.inference.engine import Info
from queryzoo.inference.posterior import Posterior
from queryzoo.logs.columnar import from_bytes, to_bytes
from queryzoo.logs.corpus import Corpus
from queryzoo.logs.settings import Preparation
from queryzoo.output import replacing
from queryzoo.topics.folders import ARRAYS, CHECKPOINT, KIND, MANIFEST, PARTIAL, make_folder
from queryzoo.zoo.corpus import Column, CorpusArrays, Measure
from queryzoo.zoo.declarations import from_data, to_data
from queryzoo.zoo.errors import QueryzooError
from queryzoo.zoo.observations import Domain

FORMAT = 2
MARKS = "dated", "simulated", "exported"


def save(corpus: Corpus, posterior: Posterior, path: Path) -> None:
    make_folder(path)
    arrays: dict[str, NDArray] = {}

    def stored(array: Any) -> str:
        arrays[name := f"a{len(arrays)}"] = np.asarray(array)
        return name

    def stored_text(values: pa.Array) -> list[str]:
        return list(map(stored, to_bytes(values)))

    own, parameters = corpus.arrays, posterior.parameters
    manifest: dict[str, Any] = {
        "kind": KIND,
        "format": FORMAT,
        "arrays": f"arrays-{secrets.token_hex(8)}.npz",
        "model": to_data(posterior.model),
        "domain": posterior.domain._asdict(),
        "preparation": corpus.preparation.to_json(),
        "dropped": dict(corpus.dropped),
        "notes": corpus.notes,
        **{name: getattr(corpus, name) for name in MARKS},
        "users": stored_text(corpus.users),
        "session_ids": stored_text(corpus.session_ids),
        "vocabularies": {name: stored_text(values) for name, values in corpus.vocabularies.items()},
        "sessions": [stored(each) for each in (own.session_user, own.search_session, own.search_clicks)],
        "columns": {name: [stored(each.search), stored(each.value)] for name, each in own.columns.items()},
        "measures": {name: list(map(stored, each)) for name, each in own.measures.items()},
        "samples": stored(posterior.samples),
        "mix_prior": stored(parameters.mix_prior),
        "priors": list(map(stored, parameters.priors)),
        "families": list(map(stored, parameters.families)),
        "weights": {name: stored(each) for name, each in posterior.weights.items()},
        "trace": {name: stored(each) for name, each in posterior.trace._asdict().items()},
    }
    written = json.dumps(manifest, indent=1)
    with replacing(path / manifest["arrays"]) as scratch:
        np.savez(scratch, allow_pickle=False, **arrays)
    with replacing(path / MANIFEST) as scratch:
        scratch.write_text(written, encoding="utf-8")
    for each in path.iterdir():
        if each.name != manifest["arrays"] and (ARRAYS.fullmatch(each.name) or PARTIAL.fullmatch(each.name)):
            each.unlink()


def load(path: Path) -> tuple[Corpus, Posterior]:
    if not (path / MANIFEST).is_file():
        unfinished = path.is_dir() and any(CHECKPOINT.fullmatch(each.name) for each in path.iterdir())
        advice = "Its fit has not finished: run it again with --resume." if unfinished else "`queryzoo fit` makes one."
        raise QueryzooError(f"There is no model at {path}. {advice}")
    try:
        manifest = json.loads((path / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT:
            raise QueryzooError(
                f"The model at {path} has format {manifest['format']}, newer than this queryzoo's {FORMAT}. Upgrade."
            )
        with (path / Path(manifest["arrays"]).name).open("rb") as file, np.load(file) as arrays:
            return _assembled(_migrated(manifest), arrays)
    except QueryzooError:
        raise
    except (ValueError, KeyError, TypeError, EOFError, FileNotFoundError, zipfile.BadZipFile) as error:
        raise QueryzooError(f"The model at {path} is damaged or cut short ({error}). Copy or fit it again.") from error


def _migrated(manifest: dict[str, Any]) -> dict[str, Any]:
    if manifest["format"] == 1:  # Its marks were sentences among the notes.
        notes = "\n".join(manifest["notes"])
        manifest["dated"] = "The log has times of day only" not in notes
        simulated, exported = ("The log is simulated", "This corpus is simulated"), "Exported: "
        manifest["simulated"] = any(words in notes for words in simulated)
        manifest["exported"] = exported in notes
        manifest["notes"] = [note for note in manifest["notes"] if not note.startswith((*simulated, exported))]
    return manifest


def _assembled(manifest: dict[str, Any], arrays: Any) -> tuple[Corpus, Posterior]:
    def each(names: list[str]) -> tuple[Any, ...]:
        return tuple(arrays[name] for name in names)

    def text(names: list[str]) -> pa.Array:
        return from_bytes(*each(names))

    users, vocabularies = text(manifest["users"]), {n: text(v) for n, v in manifest["vocabularies"].items()}
    session_user, search_session, search_clicks = each(manifest["sessions"])
    columns = {n: Column(arrays[s], arrays[v], len(vocabularies[n])) for n, (s, v) in manifest["columns"].items()}
    measures = {name: Measure(*each(names)) for name, names in manifest["measures"].items()}
    own = CorpusArrays(len(users), session_user, search_session, search_clicks, columns, measures)
    preparation = Preparation.from_json(manifest["preparation"])
    described = {name: manifest[name] for name in ("dropped", *MARKS)}
    described["notes"] = tuple(manifest["notes"])
    corpus = Corpus(own, users, text(manifest["session_ids"]), vocabularies, preparation, **described)
    domain = Domain(**{name: tuple(map(tuple, parts)) for name, parts in manifest["domain"].items()})
    parameters = Parameters(arrays[manifest["mix_prior"]], each(manifest["priors"]), each(manifest["families"]))
    trace = Info(**{field: arrays[name] for field, name in manifest["trace"].items()})
    weights = {choice: arrays[name] for choice, name in manifest["weights"].items()}
    samples = arrays[manifest["samples"]]
    return corpus, Posterior(from_data(manifest["model"]), domain, own, samples, parameters, trace, weights)
