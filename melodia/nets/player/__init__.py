"""What adapting to one player adds to a net."""
