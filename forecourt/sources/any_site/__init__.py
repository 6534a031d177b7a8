"""Reads sites that have no source of their own. `reader.py` drives these steps for a page of results:

1. `outline` turns the page into lines of text, each inside its boxes (HTML elements).

2. `cards` finds the box that shows each advert, or `runs` its lines if there is no such box. `sections` sets
aside cars that are only suggested. `state` and `records` find adverts in the page's embedded data.

3. `cells` gives each advert an `Entry` of `Cell`s: values, each with its place and label. `joining` merges
the entries that cards, data and JSON-LD give for one advert.

4. `figures` finds the numbers in each cell. `amounts` and `mileage_and_year` turn them into `Claim`s:
candidates for the price, mileage or year.

5. `judging` picks one claim for each field, by what the whole list shows. `details` and `names` read the
other facts, and `listings` builds the result.

A column is a place that the adverts have in common, such as `article > p.cash (amount)`. A value is "shown"
if a visitor sees it, and otherwise it is only in the page's data. A "rate" is a monthly or weekly payment.
"""
