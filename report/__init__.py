"""Stored runs to CSV, LaTeX, Markdown and figures. Nothing here fits a method."""
