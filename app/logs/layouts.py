"""What logs call their columns, and the public logs that have no header."""

from typing import NamedTuple

# In order of preference. Letter case, spaces and punctuation do not count.
USUAL_NAMES = {
    role: tuple(names.split())
    for role, names in {
        "user": "user user_id anon_id uid username client_id visitor_id customer_id user_pseudo_id anonymous_id "
        "distinct_id user_token user_key member_id account_id cookie_id device_id visitor customer cookie "
        "user_hash person_id benutzer nutzer utilisateur usuario",
        "query": "user_query query query_text search_query search_term search_terms search_text search_string "
        "search_phrase search_keyword query_string queries keyword keywords search q term terms "
        "raw_query suchbegriff suchanfrage requête recherche consulta búsqueda",
        "time": "timestamp datetime query_time time search_time event_time event_timestamp query_timestamp "
        "search_timestamp searched_at created_at timestamp_ms timestamp_utc time_utc unix_time epoch ts "
        "search_datetime event_datetime date_and_time logged_at occurred_at server_time time_generated time_of_day "
        "zeitstempel uhrzeit zeit horodatage heure hora date search_date query_date event_date log_date datum fecha "
        "created",
        "url": "click_url clicked_url url result_url clicked_item clicked_item_id clicked_id clicked_result "
        "item_id product_id doc_id document_id object_id sku link "
        "clicked_link clicked_result_url result_clicked clicked_product_id clicked_sku clicked_doc clicked_doc_id "
        "clicked_urls clicked_items clicked_ids href",
        "session": "session session_id visit_id",
    }.items()
}
# These may as well hold a flag, a count or a duration, so they are used only if a value has the role's look.
VAGUE_NAMES = {"url": ("click", "clicks", "clicked"), "time": ("request_time",)}
LOOKS = {
    "url": r"""^(https?://|www\.|/\w|[\w-]+(\.[\w-]+)*\.[a-z]{2,}(/|$)|\[\s*["'{])""",
    "time": r"\d[-/]\w+[-/]\d+|\d\.\d\d\.\d\d|\d{4},? \d\d?:\d\d|^1\d{9}(\d{3})*(\.\d+)?$",
}
# What a row of units or descriptions under the header says of each column.
_TYPE = r"^[(\[].*[)\]]$|^(string|str|text|chr|(var)?char|object|int|integer|number|numeric|-)$"
LEGENDS = {
    "query": rf"{_TYPE}|\b(query|search(ed)?|typed|entered|terms?|keywords?|text)\b",
    "user": rf"{_TYPE}|\b(id|identifier|who|hash(ed)?)\b",
    "session": rf"{_TYPE}|\b(id|identifier)\b",
    "url": rf"{_TYPE}|^[\w ,()]*\b(id|url|link|address|page|result|clicked)\b[\w ,()]*$",
    "time": rf"{_TYPE}|date|time|when|utc|yy|hh|iso|epoch|unix|seconds|^m?s$",
}
DATE_NAMES = (*(name for name in USUAL_NAMES["time"] if name.endswith(("date", "datum", "fecha"))), "day")
ID_ROLES = {"user", "url", "session"}
FLOAT_ID = r"^(\d+)\.0$"  # pandas saves a column of whole numbers so if it has a gap.


class Layout(NamedTuple):
    """A table with no header."""

    first_line: str  # A pattern that recognises it as published, with tabs.
    names: tuple[str, ...]
    time_format: str | None = None
    encoding: str | None = None  # As published. It applies only when the user names the format.


LAYOUTS = {
    "aol": Layout(
        r"\d+\t[^\t]*\t\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\t\d*\t[^\t]*)?$",
        ("AnonID", "Query", "QueryTime", "ItemRank", "ClickURL"),
    ),
    "excite": Layout(r"[0-9A-F]{16}\t\d{12}(\t[^\t]*)?$", ("user", "time", "query"), time_format="%y%m%d%H%M%S"),
    "sogou": Layout(
        r"\d\d:\d\d:\d\d\t\w+\t\[.*\]\t\d+ \d+\t", ("time", "user", "query", "rank_order", "url"), encoding="gb18030"
    ),
}
