"""User Behavior Insights (UBI) exports: query records and events, joined into one row per click."""

import pyarrow as pa
import pyarrow.compute as pc

from queryzoo.cells import count, query_arrow, texts

NAMES = {
    "user": ("client_id", "user_id"),  # Query records carry the client, and only events the user.
    "query": ("user_query",),
    "time": ("timestamp",),
    "url": ("event_attributes.object.object_id", "object_id"),
    "session": (),
}
CLICKS = ("click", "item_click")
BULK_ACTIONS = ("index._index", "index._id", "create._index", "create._id")

# A query id may be reused as the user types on, so a click goes to the last query before it that has its id.
JOIN = f"""
WITH recorded AS (SELECT * FROM records WHERE action IS NULL AND NOT bulk),
queries AS (
    FROM recorded UNION ALL
    FROM records WHERE action IN ('search', 'on_search') AND query IS NOT NULL
        AND NOT EXISTS (FROM recorded WHERE recorded.id = records.id)
),
clicks AS (FROM records WHERE action IN {CLICKS}),
moments AS (SELECT id, time, max(row) AS row FROM queries GROUP BY ALL),
earliest AS (SELECT id, first(row ORDER BY time, row) AS row FROM queries GROUP BY id),
links AS (
    SELECT coalesce(moments.row, earliest.row, if(clicks.query IS NULL, NULL, clicks.row)) AS query_row,
        clicks.row AS click_row
    FROM clicks ASOF LEFT JOIN moments ON clicks.id = moments.id AND clicks.time >= moments.time
    LEFT JOIN earliest ON clicks.id = earliest.id
),
pairs AS (
    SELECT coalesce(query_row, row) AS query_row, click_row FROM queries FULL JOIN links ON query_row = row
),
sessions AS (SELECT id, min(row) AS session_row FROM records WHERE session IS NOT NULL GROUP BY id)
SELECT query_row, click_row, if(session IS NULL, session_row, query_row) AS session_row
FROM pairs JOIN records ON query_row = row LEFT JOIN sessions USING (id)
ORDER BY query_row, click_row
"""


def is_ubi(names: set[str]) -> bool:
    return "query_id" in names and all(
        names.intersection(signs) for signs in (("action_name", *BULK_ACTIONS), ("user_query", NAMES["url"][0]))
    )


def join_clicks(rows: pa.Table, source: pa.Table, columns: dict[str, str]) -> tuple[pa.Table, pa.Table, dict[str, int]]:
    """Give each query a row for every click, or one row if it has none. Also count the records left out."""

    def column(table: pa.Table, name: str) -> pa.ChunkedArray:
        return table[name] if name in table.column_names else pa.chunked_array([pa.nulls(len(table), pa.string())])

    records = pa.table(
        {
            "row": pc.indices_nonzero(pc.is_null(pa.nulls(len(rows)))),
            "id": column(source, "query_id"),
            "action": pc.utf8_lower(column(source, "action_name")),
            "bulk": pc.coalesce(*(column(source, name) for name in BULK_ACTIONS)).is_valid(),
            "time": column(rows, "time").cast(pa.int64()),
            "query": rows["query"],
            "session": column(rows, "session"),
        }
    )
    pairs = query_arrow(JOIN, records=records)
    used = pc.is_in(
        records["row"], pa.chunked_array(pairs["query_row"].chunks + pairs["click_row"].chunks, pa.uint64())
    )
    lost_clicks = count(pc.and_not(pc.is_in(records["action"], texts(CLICKS)), used))
    bulk = count(records["bulk"])
    dropped = {
        "bulk instruction": bulk,
        "click on an unknown query": lost_clicks,
        "event other than a click": len(records) - count(used) - bulk - lost_clicks,
    }

    def joined(table: pa.Table, url: str | None, session: str | None) -> pa.Table:
        taken = {url: "click_row", session: "session_row"}
        return pa.table({name: table[name].take(pairs[taken.get(name, "query_row")]) for name in table.column_names})

    return joined(rows, "url", "session"), joined(source, columns.get("url"), columns.get("session")), dropped
