"""A recurrent network that learns to use a stack."""
