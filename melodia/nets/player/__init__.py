"""Adapting a net to one player."""
