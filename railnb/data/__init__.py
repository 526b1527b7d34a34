"""From files to a city: the city file, readers, calendar, quality report and simulator."""
