"""One document, in each form that a reader wants."""
