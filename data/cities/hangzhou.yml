format: 1
name: hangzhou
about: Real entries and exits at 80 unnamed stations of the Hangzhou metro.
country: CN
slot: 5min
service: {start: "05:30", end: "23:45"}
tables:
  - {files: HZME_INFLOW.h5, layout: hdf5, direction: in}
  - {files: HZME_OUTFLOW.h5, layout: hdf5, direction: out}
