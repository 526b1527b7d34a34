format: 1
name: taipei
title: Taipei
about: Real hourly entries and exits at 108 stations of the Taipei metro.
country: TW
service: {start: "05:00", end: "02:00"}
tables:
  - files: [平日_in.csv, 假日_in.csv]
    layout: wide-stations
    encoding: big5
    direction: in
    columns: {date: 日期, hour: 時段}
    ignore: [星期]
    next_day_before: "02:00"  # hours 0 and 1 stand on the previous date's rows
  - files: [平日_out.csv, 假日_out.csv]
    layout: wide-stations
    encoding: big5
    direction: out
    columns: {date: 日期, hour: 時段}
    ignore: [星期]
    next_day_before: "02:00"
origin:
  position: 3
  revision: pongponglin/TaiwanMRT-passenger-flow-data/57f1be2805f07a7b6d11b8254e59994cd3c37eb7
  sha256:
    假日_in.csv: 7bd7f7ee1dda66e826e630fa12eaeb09ae0a529556f3a8c1e141fe7c17b5feeb
    假日_out.csv: fe883b1f007d4e93ea08b958241ce011030f779eed3290d9aef19df326d641fe
    平日_in.csv: 7eb774d5f09a25c95c878a4f3f5c6f8b8f1dffa8f5bad09799512bf65da6a43c
    平日_out.csv: d914c952d0e407e2c92a868712c605329531d97927d9a2d22129b9d618ebb1e3
