format: 1
name: Stored
country: DE-BY
timezone: Europe/Berlin
slot: 1h
service: {start: "23:00", end: "01:00"}
absent: zero
aliases: {Altstadt: Zentrum}
calendar: {workdays: [2024-03-02], holidays: {2024-03-05: Fair}}
tables:
  - files: [city-1.csv]
    layout: wide-times
    encoding: utf-8
    columns: {date: Tag, station: Halt, direction: Art}
    directions: {in: E, out: A}
    day_first: true
    next_day_before: "03:00"
    missing: [-1]
    ignore: [Linie]
