format: 1
name: two-years-sim
title: Two years (simulated)
about: Simulated hourly entries at six stations over 21 months, with holidays, a summer lull and a stadium.
simulated: true
country: CN
slot: 1h
service: {start: "06:00", end: "24:00"}
groups:
  Red line: [Stadium, Market, Harbour]
  Blue line: [College, Park, Mill]
events: matches.parquet
tables:
  - files: two-years.parquet
    layout: counts
    columns: {time: time, station: station, direction: direction, count: count}
