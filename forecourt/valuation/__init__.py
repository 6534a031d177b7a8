"""Both models' answers for any car, and the deals, stock reviews and watches built on them."""
