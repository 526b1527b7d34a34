"""Each paper's claims, tested as printed and fairly, on every eligible day of one city."""
