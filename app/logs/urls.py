"""What a click counts as: a host, a page, or an item id as it stands."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from queryzoo.cells import text
from queryzoo.logs.columnar import Coded, encode, lookup, matches, rewrite, to_numpy
from queryzoo.logs.log import Log
from queryzoo.logs.rows import coded

_SCHEME = r"(?:[A-Za-z][A-Za-z0-9+.-]*:)?//"
# Without a scheme, only a dotted name before a path or with a common ending is a host: "manual.pdf" is an id.
_ADDRESS = rf"^(?:{_SCHEME}[^/?#]|(?i:www\.|[a-z0-9.-]+\.(?:[a-z]{{2,}}(?::\d+)?/|(?:com|org|net|edu|gov)$)))"
_BEFORE_HOST = rf"^(?:{_SCHEME})?(?:[^/?#]*@)?(?i:www\.)?"
_AFTER_HOST = r"(?s)\.?(?::\d+)?(?:[/?#].*)?$"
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
        addresses = pc.replace_substring_regex(addresses, _BEFORE_HOST, "")
        host = pc.utf8_lower(pc.replace_substring_regex(addresses, _AFTER_HOST, ""))
        if clicks == "host":
            return host
        page = pc.replace_substring_regex(addresses, "^[^/?#]+", "")
        return pc.binary_join_element_wise(host, _tidy(page), text(""))

    urls = pc.utf8_trim_whitespace(urls)
    address = matches(urls, _ADDRESS)
    path = to_numpy(pc.starts_with(urls, "/")) & ~address & (to_numpy(pc.binary_length(urls)) > 1)
    return rewrite(rewrite(urls, address, reduce), path, _tidy)


def _tidy(pages: pa.Array) -> pa.Array:
    for pattern, replacement in _TIDYING.items():
        pages = pc.replace_substring_regex(pages, pattern, replacement)
    return pages


def code_clicks(log: Log, clicks: str | None) -> tuple[Coded, str]:
    """What each row clicked, and whether that is its "host" or its "url".

    The default is the host, unless nearly all pages are on one, as in a site's own search: there it says nothing.
    """
    urls = coded(log, "url", ordered=False)
    targets = encode(click_targets(urls.names, clicks or "host"))
    if clicks is None and np.bincount(targets.codes + 1).max(initial=0) >= max(10, 0.9 * len(urls.names)):
        return code_clicks(log, "url")
    return Coded(lookup(targets.codes, urls.codes), targets.names), clicks or "host"
