"""A made-up market with known truth, for the demo and the tests."""
