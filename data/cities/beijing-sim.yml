format: 1
name: beijing-sim
title: Beijing (simulated)
about: Simulated entries and exits at three metro stations over two weeks. The paper gives no dates, so these are ours.
simulated: true
country: CN
slot: 5min
service: {start: "06:00", end: "22:00"}
tables:
  - files: beijing.parquet
    layout: counts
    columns: {time: time, station: station, direction: direction, count: count}
