"""Exports to counts and trips: files -> layouts -> roles -> tallies -> assemble."""
