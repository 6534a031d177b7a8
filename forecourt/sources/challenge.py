"""Recognises the pages that bot protection serves in place of a site's own."""

import re

from forecourt.listings.names import plain_words
from forecourt.sources.document import Document
from forecourt.sources.page import BlockedError

# Each appears on a challenge only. The scripts of Cloudflare, Turnstile and DataDome are on normal pages too.
_MARKS = re.compile(
    r'_cf_chl_opt|cf-browser-verification|id="challenge-(?:form|error-text)"|Sorry, you have been blocked'
    r'|captcha-delivery\.com|id="px-captcha"|Incapsula incident ID|window\.gokuProps|sec-if-cpt-container'
)
_TITLE = re.compile(r"<title[^<>]{0,100}>([^<]{1,200})", re.I)
_TITLES = re.compile(
    r"just a moment|bir dakika lutfen|egy pillanat|nur einen moment|un instant|un momento|even geduld"
    r"|attention required|access denied|access to this page has been denied|pardon our interruption"
    r"|are you a (?:robot|human)|human verification|verify you are|security check|checking your browser"
    r"|captcha"
)


def challenge_error() -> BlockedError:
    return BlockedError(
        "The site answered with a challenge page for automated visitors, which Forecourt does not evade: "
        "save the result pages from your browser and `import` them."
    )


def refuse_challenge(document: Document) -> None:
    """Raise a BlockedError if the page is a challenge.

    Call it only for a page that showed no cars, since an advert's text can hold any of these words.
    """
    title = _TITLE.search(document.text)
    if _MARKS.search(document.text) or (title and _TITLES.match(plain_words(title[1]))):
        raise challenge_error()
