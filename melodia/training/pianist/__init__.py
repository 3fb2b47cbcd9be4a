"""Training a net like the default, with PyTorch."""
