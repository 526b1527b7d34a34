format: 1
name: beijing
title: Beijing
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
origin:
  position: 2
  revision: JinleiZhangBJTU/ResNet-LSTM-GCN/78b257bb362d1d0b48bce6fda6250ed67b2e8381
  sha256:
    data/inflowdata/in_10min.csv: c984f568901ee369c1aca391f35e655016c2d3ecca21496d8297a2e01ea7ad78
    data/inflowdata/in_15min.csv: f4dd5329fddb7bb6ccca823092d4b5672dfc434f4f682ec2c64970a0f795a3e8
    data/inflowdata/in_30min.csv: cea8d316116ebe8e3912915a3877059a8656333f6103cb822312cdc23acd4d9f
    data/outflowdata/out_10min.csv: 84013e9109a318040d52e5edf7353ba60ddd183e8919a26cba33099e6a9e78d2
    data/outflowdata/out_15min.csv: 601fdd9f314924e1cbb61d9456453f5b392059293467ad3a9da67b4f0cfcea50
    data/outflowdata/out_30min.csv: a9a1d1f7d3daebf833523a66916d51db21f0a64788e2a965aea0ececeb681150
