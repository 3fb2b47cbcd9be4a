"""Fuzzy control: a performer whose rules are sentences, and the layer that turns a mood into playing."""
