"""The Content-Security-Policy of queryzoo's pages."""

import base64
import hashlib


def page_policy(script: str, style: str, connect: str = "'none'") -> str:
    """Admit this script and this style alone, so that no text in a page can run or load anything."""

    def digest(text: str) -> str:
        return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"

    return (
        f"default-src 'none'; script-src {digest(script)}; style-src {digest(style)}; img-src data:; "
        f"connect-src {connect}; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
