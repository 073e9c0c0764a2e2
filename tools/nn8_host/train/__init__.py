"""`nn8 train`: from recordings, or from text alone, to a keyword model."""
