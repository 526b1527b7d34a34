format: 1
name: taipei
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
