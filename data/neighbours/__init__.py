"""Nearest neighbours within a view."""
