format: 1
name: NAME
# country: CN                # public holidays, by ISO code; without it only weekends are days off
# timezone: Asia/Shanghai    # converts times that carry a UTC offset
# slot: 15min                # card records default to 15min, counts to their own slots
# service: {start: "06:00", end: "01:00"}  # default: every hour that has data
# absent: zero               # if the export leaves out slots with no passengers
# aliases: {"Old name": "New name"}
# events: events.csv         # station, start, end, kind: past and coming
# groups: {Red line: [A, B]}  # totals of their own
# calendar: {workdays: [2024-02-04], holidays: {2024-02-09: "New Year's Eve"}}
