"""What a click counts as: a host, a page, or an item id as it stands."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from queryzoo.logs.columnar import matches, rewrite, take, texts, to_arrow, to_numpy

_SCHEME = r"(?:[A-Za-z][A-Za-z0-9+.-]*:)?//"
# Without a scheme, only a dotted name before a path or with a common ending is a host: "manual.pdf" is an id.
_ADDRESS = rf"^(?:{_SCHEME}[^/?#]|(?i:www\.|[a-z0-9.-]+\.(?:[a-z]{{2,}}(?::\d+)?/|(?:com|org|net|edu|gov)$)))"
_PARTS = rf"(?s)^(?:{_SCHEME})?(?:[^/?#]*@)?(?i:www\.)?(?P<host>[^/?#]*?)\.?(?::\d+)?(?P<page>[/?#].*)?$"
_TRACKERS = "utm_[a-z_]*|gclid|gclsrc|gbraid|wbraid|gad_source|dclid|fbclid|msclkid|yclid|twclid|ttclid|igshid|srsltid"
_TRACKING = rf"(?i)([?&])(?:{_TRACKERS}|mc_[ce]id|_ga|_gl|_hsenc|_hsmi|mkt_tok|phpsessid|jsessionid)=[^&]*"
_TIDYING = {
    r"#(?:[^!/].*)?$": "",  # A fragment, unless it is the route of a one-page application.
    r"(?i);jsessionid=[^?]*": "",
    _TRACKING: r"\1",
    r"([?&])&+": r"\1",
    r"/?[?&]*$": "",
}


def click_targets(urls: pa.Array, clicks: str = "host") -> pa.Array:
    """Each address as its host, or as host and page without tracking parameters. Both lose the scheme and "www."."""

    def reduce(addresses: pa.Array) -> pa.Array:
        parts = pc.extract_regex(addresses, _PARTS)
        host = pc.utf8_lower(parts.field("host"))
        if clicks == "host":
            return host
        return pc.binary_join_element_wise(host, _tidy(parts.field("page")), texts([""])[0])

    urls = pc.utf8_trim_whitespace(urls)
    address = matches(urls, _ADDRESS)
    path = to_numpy(pc.starts_with(urls, "/")) & ~address & (to_numpy(pc.binary_length(urls)) > 1)
    return rewrite(rewrite(urls, address, reduce), path, _tidy)


def _tidy(pages: pa.Array) -> pa.Array:
    for pattern, replacement in _TIDYING.items():
        pages = pc.replace_substring_regex(pages, pattern, replacement)
    return pages


def choose_clicks(urls: pa.Array) -> str:
    """Hosts, unless nearly all pages are on one host, as in a site's own search: there the host says nothing."""
    sample = take(urls, np.arange(0, len(urls), len(urls) // 1000 + 1))
    pages = pc.unique(click_targets(sample, "url"))
    hosts = pc.list_element(pc.split_pattern_regex(pages, "[/?#]", max_splits=1), to_arrow(np.zeros(1, int))[0])
    commonest = to_numpy(pc.value_counts(hosts).field("counts")).max(initial=0)
    return "url" if commonest >= max(10, 0.9 * len(pages)) else "host"
