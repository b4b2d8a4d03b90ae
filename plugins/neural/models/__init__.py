"""The built-in networks. Each file has only what is particular to its network."""
