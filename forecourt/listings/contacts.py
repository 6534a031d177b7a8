"""Finds and masks what could identify a person: phone numbers, e-mail addresses, links, VINs and plates."""

import re

MASK = "***"

_CONTACT = re.compile(
    r"""
    (?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+
    | (?:https?://|www\.)\S+
    | (?<![\w-])[a-z][a-z0-9-]{2,62}\.
      (?:com|net|org|eu|info|co\.uk|de|hu|pl|es|fi|lv|nl|fr|it|lu|be|rs|ru)\b(?:[./]\S+)?
    | \b(?=[a-z]{0,16}\d)(?=\d{0,16}[a-z])[a-hj-npr-z0-9]{13}\d{4}\b  # a VIN
    | \+\s?\d{1,3}(?:[\s./()-]{0,2}\d){7,12}(?!\d)
    | (?<![\w.,])(?!0\d[./-](?:\d\d[./-])?(?:19|20)\d\d\b)\(?0{1,2}\s?\(?[1-9](?:[\s./()-]{0,2}\d){7,12}(?!\d)
    | (?<![\d.,])\(?[2-9]\d\d\)?[\s-]\d{3}[\s-](?!000|(?:19|20)\d\d)(?:\d\d[\s-]\d\d|\d{3,4})(?!\d)
    | (?<![\d.,])\d{8,15}(?!\d)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_PLATE = re.compile(
    r"""(?<![\w.-])(?:
    [A-Z]{2}\d\d\ ?[A-Z]{3}                                # United Kingdom
    | (?:0[1-9]|[1-7]\d|8[01])\ ?[A-Z]{2,3}\ ?\d{2,4}      # Turkey
    | (?:[A-Z]{2}[ -]?[A-Z]{2}|[A-Z]{3})-\d{3}             # Hungary, Finland
    | [A-ZÄÖÜ]{1,3}-[A-Z]{1,2}[ -]?\d{3,4}                 # Germany
    | [A-Z]{2}-?\d{3}-?[A-Z]{2}                            # France, Italy, Serbia
    | [A-Z]{2}-\d{4}                                       # Latvia
    | \d{4}-?[B-DF-HJ-NP-TV-Z]{3}                          # Spain
    | \d{1,2}-[A-Z]{2,3}-\d{1,2} | [A-Z]{1,2}-\d{3}-[A-Z]{1,2}  # the Netherlands
    )(?![\w-]|\ ?(?i:cv|ch|ps|b?hp|kw|km|cc)\b)""",
    re.VERBOSE,
)
# "35 TDI 150", "XC60 AWD" and "GLC-220" have the shape of a plate.
_CAR_TERM = re.compile(
    r"""(?<![A-Z])(?:
    [TCHDS]DI|[TF]SI|DCI|TCE|THP|VTI|JTD|MPI|GDI|CRD|VVT|[AFR]WD|DSG|CVT|AMG|GT[A-Z]?|GL[A-Z]?|CL[A-Z]|SL[A-Z]?|EQ[A-Z]|ML
    |XC|[QFEGRNLIUCM]X|[EGIL]S|RS|SE|ST|HSE|SUV|LPG|KWH?|PS|HP|BHP|CV|CH|KM|CC|BJ|EZ|MY|TD|[CH]R-V|C-HR|GT-R
    )(?![A-Z])""",
    re.VERBOSE,
)


# Most titles have neither hint, and the patterns above take twenty times as long.
_CONTACT_HINT = re.compile(r"@|://|\.(?:[^\W\d]|(?<=[wW]\.))|\d(?:\d{3}|(?:\D{0,3}\d){7})")
_PLATE_HINT = re.compile(r"\d(?:\d|-[A-Z])")


def mask_contacts(text: str) -> str:
    masked = _CONTACT.sub(MASK, text) if _CONTACT_HINT.search(text) else text
    if not _PLATE_HINT.search(masked):
        return masked
    return _PLATE.sub(lambda plate: plate[0] if _CAR_TERM.search(plate[0]) else MASK, masked)
