"""One module for each section. Each lists its TOPICS: a heading, and how to get its exhibit."""
