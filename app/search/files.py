"""Reading saved result lists."""

import json
import logging
import re
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import pyarrow as pa
from defusedxml import DefusedXmlException, ElementTree

from queryzoo.cells import TOTALS, find_column, name_key
from queryzoo.search.results import USUAL_FIELDS, Fields, Result, recorded_query, result_list, to_results
from queryzoo.streams import decoded, first_line, open_bytes
from queryzoo.tables import read_table
from queryzoo.zoo.errors import QueryzooError

LARGEST_RESULT_LIST = 256 * 2**20
log = logging.getLogger(__name__)


def read_text(path: Path, encoding: str | None, most: int) -> str:
    with open_bytes(path) as file:
        if len(text := decoded(file, encoding).read(most + 1)) > most:
            raise QueryzooError(f"it is larger than {most >> 20} MiB. Split it.")
    return text


def _ends_in_totals(table: pa.Table) -> bool:
    """Whether the last row is a label and numbers, where every result has more words than a title."""

    def words(rows: pa.Table) -> list[list[str]]:
        return [[cell for cell in row.values() if cell and re.search(r"[^\W\d]", cell)] for row in rows.to_pylist()]

    if len(table) < 2:
        return False
    [last] = words(table[-1:])
    if len(last) != 1 or name_key(last[0].partition(":")[0]) not in TOTALS:
        return False
    return all(len(row) > 1 for row in words(table[:-1]))


def _table_results(path: Path, fields: Fields, encoding: str | None) -> list[Result]:
    names = [name for choices in fields.names() for name in choices]
    table = read_table(path, encoding=encoding, expected=names)
    columns = {name: found for name in names if (found := find_column(table, [name]))}
    fields.check(lambda name: name in columns, table.column_names)
    if _ends_in_totals(table):
        log.info(f"Left out the row of totals that ends {path}.")
        table = table.slice(0, len(table) - 1)
    rows = table.select(list(columns.values())).rename_columns(list(columns)).to_pylist()
    rows = [row for row in rows if row != columns or len(columns) < 2]  # Joining files repeats the header.
    return to_results([{name: cell or "" for name, cell in row.items()} for row in rows], fields)


def _carrot2(path: Path, text: str) -> dict[str, Any]:
    try:
        root = ElementTree.fromstring(text.lstrip())
    except DefusedXmlException:
        raise QueryzooError(f"{path} declares XML entities, which are not read. Remove its DOCTYPE.") from None
    except ParseError as error:
        raise QueryzooError(f"{path} is not well-formed XML ({error}). Export it again.") from None
    if root.tag != "searchresult":
        raise QueryzooError(f"{path} is not Carrot2 XML, whose root is <searchresult>. Save the results as JSON.")
    records = [{part.tag: "".join(part.itertext()) for part in document} for document in root.findall("document")]
    return {"query": root.findtext("query"), "results": records}


def _response(path: Path, encoding: str | None) -> Any:
    """The file as one XML or JSON document, or `None` if it is neither."""
    start = first_line(path, encoding).lstrip()
    if not start.startswith(("<", "{", "[")):
        return None
    text = read_text(path, encoding, LARGEST_RESULT_LIST)
    if start.startswith("<"):
        return _carrot2(path, text)
    try:
        return json.loads(text, strict=False)
    except RecursionError:
        raise QueryzooError(f"{path} is nested too deeply to be a list of results.") from None
    except ValueError:
        return None  # JSON Lines, perhaps; if not, the table reader names the faulty line.


def read_results(path: Path, fields: Fields = USUAL_FIELDS, encoding: str | None = None) -> tuple[list[Result], str]:
    """The results in a saved response, Carrot2 XML or a table, and the query if the file records it."""
    response = _response(path, encoding)
    if (records := result_list(response)) is not None:
        results, query = to_results(records, fields), recorded_query(response)
    elif isinstance(response, dict) and response.get("error"):
        raise QueryzooError(f"{path} holds a search engine's error, not results. Mend the search and save it again.")
    else:
        results, query = _table_results(path, fields, encoding), ""
    if results and not any(result["snippet"] for result in results):
        log.info(f"Found only titles in {path}. If it has text too, name that field with --text-field.")
    return results, query
