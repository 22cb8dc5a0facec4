"""Find editorial notes that resurface in a draft."""
