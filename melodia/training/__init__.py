"""Adapting a net to a player, and training performers from scratch. Playing needs none of this."""
