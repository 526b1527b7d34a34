format: 1
name: changsha-sim
title: Changsha (simulated)
about: Simulated taps on one bus route over four weeks, each with a card and a time.
simulated: true
country: CN
slot: 15min
service: {start: "06:00", end: "22:30"}
tables:
  - files: changsha.parquet
    layout: boardings
    columns: {time: time, card: card}
