import os

import pytest


@pytest.fixture
def hold_against():
    """Check that a page has some text. With RESPELL_REWRITE_DOCS=1, give it that text instead."""

    def check(page, text):
        if os.environ.get("RESPELL_REWRITE_DOCS"):
            page.write_text(text, "utf-8")
        advice = f"{page.name} is stale: RESPELL_REWRITE_DOCS=1 ./run test tests/docs rewrites it"
        assert page.read_text("utf-8") == text, advice

    return check
