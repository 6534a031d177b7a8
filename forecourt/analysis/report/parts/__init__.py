"""One module for each section. Its TOPICS map each heading to the function that makes its exhibit.

To add a statistic, write a function in `forecourt/analysis/` that returns a table, and call `require` there
for what it needs of the data. Then give it a topic here, which adds the words and the plots.
`tests/analysis/` checks the statistics against the made-up market's known effects.
"""
