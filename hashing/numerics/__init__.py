"""The algebra that methods share."""
