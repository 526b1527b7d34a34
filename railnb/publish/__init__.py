"""From results to a book: pages, figures, running notebooks, building and verifying."""
