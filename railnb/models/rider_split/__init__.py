"""Regular and irregular riders, by Fang, Lin, Chen and Pan."""
