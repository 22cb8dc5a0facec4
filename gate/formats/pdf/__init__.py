"""Read a PDF's pages and its other objects."""
