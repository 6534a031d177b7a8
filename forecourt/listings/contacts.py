"""Keeps what could identify a person out of stored text: ways to reach the seller, VINs and plates."""

import re

from forecourt.listings.titles import make_in

MASK = "***"

# Stored text may hold a half-masked address, such as 'anna (at) ***', so that is matched too.
_EMAIL = r"(?<![\w.+-])[\w.+-]{1,64}(?:@|\ ?[(\[]at[)\]]\ ?)(?:[\w-]+(?:\.[\w-]+)+|\*{3})"
_PHONE = r"""
    \+\s?\d{1,3}(?:[\s./()-]{0,2}\d){7,12}(?!\d)
    | (?<![\w.,])(?!0\d[./-](?:\d\d[./-])?(?:19|20)\d\d\b)\(?0{1,2}\s?\(?[1-9](?:[\s./()-]{0,2}\d){7,12}(?!\d)
    | (?<![\d.,])\(?[2-9]\d\d\)?[\s.-]\d{3}[\s.-](?!000|(?:19|20)\d\d)(?:\d\d[\s.-]\d\d|\d{3,4})(?!\d)
"""
_CONTACT = re.compile(
    rf"""
    {_EMAIL} | {_PHONE}
    | (?:https?://|www\.)\S+ | (?<!\w)@[a-z]\w\w\S*
    | (?<![\w-])[a-z][a-z0-9-]{{2,62}}\.
      (?:com|net|org|eu|info|co\.uk|de|hu|pl|es|fi|lv|nl|fr|it|lu|be|rs|ru)\b(?:[./]\S+)?
    """,
    re.VERBOSE | re.IGNORECASE,
)
# A word that asks the reader to get in touch. An "e-call" and Volvo's "On Call" are equipment.
_CALLING = r"""
    (?<![\w-])(?<!\be\ )(?<!emergency\ )(?<!sos\ )(?<!\bon\ )(?:
    call | ring\ (?:me|us|på|til+) | text\ (?:me|us) | ask\ for | contact(?:ez|ar|o|e)? | e-?mail
    | whats\ ?app | viber | telegram | zalo | anrufen | kontakt | appele[rz] | llam(?:ar|e|a)
    | chiama(?:re|te)? | ligue | soita | dzwoń | zadzwoń | hívj\w* | arayın(?:ız)? | volejte
    | звон\w+ | hubungi | liên\ hệ
    # Lists of equipment have these words too, so they count only before a number or a colon.
    | (?:tel|tlf|ph|puh|тел|mob|mobile?|phone|tele?fon[oe]?|téléphone|tél)
      (?=\.?\ ?:|(?:\W+[^\W\d]+){0,3}\W+\d(?:\W{0,2}\d){5})
    )(?!\w)
"""
_REACHING = re.compile(f"{_CALLING} | {_CONTACT.pattern}", re.VERBOSE | re.IGNORECASE)
_CALLING_WORD = re.compile(_CALLING, re.VERBOSE | re.IGNORECASE)
_IN_ADDRESS = re.compile(
    rf"{_EMAIL} | {_CALLING} (?:\W+[^\W\d]+){{0,3}}\W+ (?:{_PHONE})", re.VERBOSE | re.IGNORECASE
)
# A VIN, or a number so long that it may be a phone's.
_SERIAL = re.compile(
    r"(?i)\b(?=[a-z]{0,16}\d)(?=\d{0,16}[a-z])[a-hj-npr-z0-9]{13}\d{4}\b|(?<![\d.,])\d{8,15}(?!\d)"
)
# After its label, any short run of letters and digits is a plate. A "Reg Cab" is a pickup's body.
_LABELLED_PLATE = re.compile(
    r"""(?<!\w)((?:reg|rego|regnr|registration|rek|rekisteri\w*|plate|kennzeichen|kenteken|immat\w*
        |matr[ií]cula|targa|plaka|placa|rendszám|spz)(?:\.?\ ?(?:no|nr|nro|number))?[.:#\ ]+)
    (?!cab\b|in\ |\d+\ ?(?:k|km|dr|b?hp|ps|kw)\b)
    (?=(?:[a-z]{1,3}[\ -]?){1,2}\d\d|\d{1,4}[\ -]?[a-z]{1,3}[\ -]?\d\d|\d{3,4}-?[a-z]{2,3}\b)
    (?:[a-z]{1,3}[\ -]){0,2}[a-z\d-]+(?:\ (?:[a-z]{1,3}\ )?\d{2,4}\b|\ [a-z]{3}\b)?""",
    re.VERBOSE | re.IGNORECASE,
)
_PLATE = re.compile(
    r"""(?<![\w.-])(?:
    [A-Z]{2}\d\d\ ?[A-Z]{3}                                # United Kingdom
    | (?:0[1-9]|[1-7]\d|8[01])\ ?[A-Z]{2,3}\ ?\d{2,4}      # Turkey
    | (?:[A-Z]{2}[ -]?[A-Z]{2}|[A-Z]{3})-\d{3}             # Hungary, Finland
    | [A-ZÄÖÜ]{1,3}-[A-Z]{1,2}[ -]?(?!19|20)\d{3,4}        # Germany
    | [A-Z]{2}-?\d{3}-?[A-Z]{2}                            # France, Italy, Serbia
    | [A-Z]{2}-(?!19|20)\d{4}                              # Latvia
    | \d{4}-?[B-DF-HJ-NP-TV-Z]{3}                          # Spain
    | \d{1,2}-[A-Z]{2,3}-\d{1,2} | [A-Z]{1,2}-\d{3}-[A-Z]{1,2}  # the Netherlands
    )(?![\w-]|\ ?(?i:cv|ch|ps|b?hp|kw|km|cc)\b)""",
    re.VERBOSE,
)
# "35 TDI 150", "XC60 AWD" and "GLC-220" have the shape of a plate.
_CAR_TERM = re.compile(
    r"""(?<![A-Z])(?:
    [TCHDS]DI|[TF]SI|DCI|TCE|THP|VTI|JTD|MPI|GDI|CRD|VVT|[AFR]WD|DSG|CVT|AMG|GT[A-Z]?|GL[A-Z]?|CL[A-Z]|SL[A-Z]?|EQ[A-Z]|ML
    |XC|[QFEGRNLIUCM]X|[EGIL]S|RS|SE|ST|HSE|SUV|LPG|KWH?|PS|HP|BHP|CV|CH|KM|CC|BJ|EZ|MY|TD|[CH]R-V|C-HR|GT-R|ECO-G
    )(?![A-Z])""",
    re.VERBOSE,
)

# These quick tests come first. Most titles match neither, and the patterns above take twenty times as long.
_CONTACT_HINT = re.compile(r"@|at[)\]]|://|\.(?:[^\W\d]|(?<=[wW]\.))|\d(?:\d{3}|(?:\D{0,3}\d){7})")
_PLATE_HINT = re.compile(r"\d(?:\d|-[A-Z])")


def without_contacts(title: str) -> str:
    """The title up to where it starts to tell how to reach the seller, with plates and VINs masked.

    'Corolla 1.8, call Anna 040 123 4567' gives 'Corolla 1.8'. No pattern can tell a name from a trim, so
    all that follows goes too.
    """
    if reaching := (_REACHING if _CONTACT_HINT.search(title) else _CALLING_WORD).search(title):
        before, after = title[: reaching.start()], title[reaching.end() :]
        # In 'Anna 040 123 4567 Kia Rio' the seller comes first.
        if not make_in(before) and (car := make_in(_CONTACT.sub(MASK, after))):
            return without_contacts(f"{car.make} {car.after}")
        title = before.rstrip(" -–,;:|/(*!")
    return mask_contacts(title)


def mask_contacts(text: str) -> str:
    """Put a mask in place of each phone number, e-mail address, link, VIN and plate."""
    if _CONTACT_HINT.search(text):
        text = _SERIAL.sub(MASK, _CONTACT.sub(MASK, text))
    if not _PLATE_HINT.search(text):
        return text
    text = _LABELLED_PLATE.sub(rf"\1{MASK}", text)
    return _PLATE.sub(lambda plate: plate[0] if _CAR_TERM.search(plate[0]) else MASK, text)


def has_contact_in_address(address: str) -> bool:
    """Whether a web address holds an e-mail address or a phone number.

    Web addresses are full of long numbers, so one counts as a phone number only after a word such as 'call'.
    """
    return _IN_ADDRESS.search(re.sub(r"[-_+]", " ", address)) is not None
