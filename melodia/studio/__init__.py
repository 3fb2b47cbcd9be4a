"""`melodia studio`. `settings`, `piece`, `knobs`, `listening` and `saving` know nothing of the screen."""
