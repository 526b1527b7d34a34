format: 1
name: nanjing-sim
title: Nanjing (simulated)
about: Simulated entries on one metro line in December 2013, and simulated card trips on the whole network in March 2018.
simulated: true
country: CN
slot: 15min
service: {start: "06:00", end: "23:00"}
tables:
  - files: nanjing-line.parquet
    layout: counts
    columns: {time: time, station: station, direction: direction, count: count}
  - files: nanjing-trips.parquet
    layout: trips
    columns: {card: card, time: time, origin: origin, destination: destination, exit_time: exit_time}
