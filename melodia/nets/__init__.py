"""Neural performers."""
