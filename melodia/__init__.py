"""Turns a flat score into a performance that a pianist might have given."""
