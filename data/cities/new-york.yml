format: 1
name: new-york
title: New York
about: Real hourly entries at six station complexes of the New York subway, all near venues.
country: US
timezone: America/New_York
absent: zero
events:
  files: ground_truth_events.csv
  columns: {station: venue_station_id, date: date, start: start_time, end: end_time, kind: event_type}
tables:
  - files: ridership_with_baseline_v2.parquet
    layout: counts
    # The other columns were derived with hindsight.
    columns: {time: transit_timestamp, station: station_complex_id, count: ridership}
origin:
  position: 7
  revision: charlie2bored/nyc-subway-events-from-ridership-data/69a099748e7592f2317bd854312412be39d15009
  sha256:
    data/processed/ridership_with_baseline_v2.parquet: 6da9ec4b082db6e2c6b9bc0d75fd1e4d1cfd031c597d0c7608267029915b610e
    data/processed/ground_truth_events.csv: f35e0183773ea527fef36bb27c0746b2c7a534c530d48b4ecaff47c73c32ab09
