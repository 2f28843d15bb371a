"""A user's own files: their formats, reading them as rows of examples, and the `file` loader."""
