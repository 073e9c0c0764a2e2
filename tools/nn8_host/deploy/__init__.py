"""Installing the library and models on a board, and proving that they work there."""
