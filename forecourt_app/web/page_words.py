"""Rewords messages that name a command or an option, so that they name a page or a button instead.

The library words its advice for a terminal, and some of it is stored that way. A test passes every message in
the source code through here, so one that names a new command or option needs a line below.
"""

import re

# In order: whole phrases first, and then the options by themselves.
_REWORDINGS = [
    (re.compile(pattern), words)
    for pattern, words in {
        r"(?:use|run) `forecourt retrain[^`]*`": "use “Retrain now” on the Health page",
        r"`forecourt run` reads it now": "“Read now” on the Schedule page reads it",
        r"use `forecourt run` or `forecourt import` first": "add some cars first",
        r"start one with `forecourt add` or `forecourt import`": "add some cars",
        r"`forecourt up` starts one": "The manual's Operation page says how to start Forecourt with one",
        r"`forecourt pool work` starts one": "The manual's Work pools page says how to start one",
        r"`forecourt add` shows how the search is now read": "Give its address again to see how it now reads",
        r"`forecourt add` a search": "follow a search",
        r": see `forecourt [^`]*`": "",
        r": `forecourt parse` lists \w+ columns": "",
        r"; `forecourt watch add --anyway` waits for such a car": "",
        r"; `value --file` takes more": "",
        r", or price these cars with `forecourt value --file`": "",
        r"; for past days, import them with --replay": "",
        r"run `forecourt accept (\S*)`": r"accept \1 on the Health page",
        r"run `forecourt remove day (\S*)`": r"remove the crawls of \1 on the Health page",
        r"Import the held files again, mended, with --replace": "Remove the held files and add them mended",
        r"use `forecourt remove import`, and leave --replace out": "remove the earlier import first",
        r"`import`": "add",
        r"`value` this address": "give this address on the Check page",
        r"See all: forecourt watch told.*": "",
        r" ?\(--(?:market|unit \w+)\)": "",
        r": give a longer --delay": "",
        r"say which with --map COLUMN=FIELD": "say which under “Correct a column”",
        r"give a stock list, with --keep to keep it": "upload a stock list on the Stock page, and keep it",
        r"add --keep to change them": "change them on the Stock page",
        r"name their columns, as with --map COLUMN=model": "head their columns “make” and “model”",
        r" or --set \S*=VALUE": " or under “More options”",
        r"--set (\w+)": r"the \1 that you gave",
        r"leave --map out": "leave its columns as they are",
        r"leave --scale mileage out": "leave “Multiply mileages by” empty",
        r"--map (?:'[^']*'|[^ ]*=\w*)": "“Correct a column”",
        r"Give --scale a positive number, as in --scale price=1000": "Multiply by a positive number",
        r"--scale (\w*)=([\d.]*\d|N)?": r"“Multiply \1s by” \2",
        r"are --unit km or --unit mi": "are in kilometres or miles",
        r"--unit (\w*)": r"choosing \1",
        r"--date": "“Day on which the adverts were seen”",
        r"--encoding": "“A table's encoding”",
        r"--(market|currency)": r"\1",
    }.items()
]


def for_page(message: str) -> str:
    for pattern, words in _REWORDINGS:
        message = pattern.sub(words, message)
    return message
