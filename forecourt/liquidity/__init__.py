"""How fast cars go: survival curves, Cox and the hazard model."""
