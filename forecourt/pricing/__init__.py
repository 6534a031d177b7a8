"""The fair price: features, index, model, ranges, comparables and ratings."""
