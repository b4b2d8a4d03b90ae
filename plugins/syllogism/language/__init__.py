"""From sentences and files to propositions."""
