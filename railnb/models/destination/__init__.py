"""The destination at tap-in: Zhu, Si, Cui and Xue's patterns, a baseline, and our ranker."""
