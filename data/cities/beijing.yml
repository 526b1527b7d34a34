format: 1
name: beijing
about: Real entries and exits at 276 unnamed stations of the Beijing metro, on workdays only. Entries are cut off in the last slots.
country: CN
slot: 15min
tables:  # published at three slot lengths: the longest that fits the requested one is read
  - files: in_15min.csv
    layout: grid
    encoding: utf-8
    direction: in
    slot: 15min
    grid: &grid
      hours: {start: "05:00", end: "23:00"}
      days:
        - [2016-02-29, 2016-03-04]
        - [2016-03-07, 2016-03-11]
        - [2016-03-14, 2016-03-18]
        - [2016-03-21, 2016-03-25]
        - [2016-03-28, 2016-04-01]
  - {files: out_15min.csv, layout: grid, encoding: utf-8, direction: out, slot: 15min, grid: *grid}
  - {files: in_10min.csv, layout: grid, encoding: utf-8, direction: in, slot: 10min, grid: *grid}
  - {files: out_10min.csv, layout: grid, encoding: utf-8, direction: out, slot: 10min, grid: *grid}
  - {files: in_30min.csv, layout: grid, encoding: utf-8, direction: in, slot: 30min, grid: *grid}
  - {files: out_30min.csv, layout: grid, encoding: utf-8, direction: out, slot: 30min, grid: *grid}
