"""`railnb init`: work out what an export holds, from its values and its headers."""
