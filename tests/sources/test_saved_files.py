import plistlib
from email.message import EmailMessage

import pytest

from forecourt.sources.page import PageError
from forecourt.sources.registry import read_saved_page
from tests.sources.made_up_results import FIGURES, SITE, cards, figures, page

PAGE = page(cards())


def as_mhtml():
    message = EmailMessage()
    message.add_related(
        PAGE, subtype="html", cte="quoted-printable", headers=[f"Content-Location: {SITE}/cars"]
    )
    message.add_related(b"\x89PNG", "image", "png")
    return bytes(message)


def as_webarchive():
    main = {"WebResourceData": PAGE.encode("cp1252"), "WebResourceURL": f"{SITE}/cars"}
    main["WebResourceTextEncodingName"] = "windows-1252"
    return plistlib.dumps({"WebMainResource": main}, fmt=plistlib.FMT_BINARY)


@pytest.mark.parametrize(("name", "save"), [("cars.mhtml", as_mhtml), ("cars.webarchive", as_webarchive)])
def test_a_browsers_single_file_gives_its_cars_and_its_address(tmp_path, name, save):
    (tmp_path / name).write_bytes(save())
    saved = read_saved_page(tmp_path / name)
    assert (figures(saved.page), saved.site) == (FIGURES, "cars.example")


def test_a_damaged_single_file_is_refused(tmp_path):
    (tmp_path / "cars.webarchive").write_bytes(as_webarchive()[:200])
    with pytest.raises(PageError, match="damaged"):
        read_saved_page(tmp_path / "cars.webarchive")


def test_a_page_that_breaks_off_anywhere_in_its_last_card_gives_no_wrong_figure(tmp_path):
    for end in range(PAGE.rindex("<article"), len(PAGE), 3):
        (tmp_path / "cut.html").write_text(PAGE[:end], "utf-8")
        for read, true in zip(figures(read_saved_page(tmp_path / "cut.html").page), FIGURES, strict=False):
            assert all(figure in (None, right) for figure, right in zip(read, true, strict=True)), end
