"""Find evidence in folded text. Nothing here knows who the reader is."""
