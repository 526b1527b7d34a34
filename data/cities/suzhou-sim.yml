format: 1
name: suzhou-sim
title: Suzhou (simulated)
about: Simulated metro entries at 93 stations, over two Mid-Autumn holidays and the week before each.
simulated: true
country: CN
slot: 15min
service: {start: "05:45", end: "23:00"}  # the paper gives 69 slots a day, not their hours
tables:
  - files: suzhou.parquet
    layout: counts
    columns: {time: time, station: station, direction: direction, count: count}
