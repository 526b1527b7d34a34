format: 1
name: hangzhou
title: Hangzhou
about: Real entries and exits at 80 unnamed stations of the Hangzhou metro.
country: CN
slot: 5min
service: {start: "05:30", end: "23:45"}
tables:
  - {files: HZME_INFLOW.h5, layout: hdf5, direction: in}
  - {files: HZME_OUTFLOW.h5, layout: hdf5, direction: out}
origin:
  position: 1
  revision: DrownFish19/DMSTGCN/31aa0a02ab99cc3ec4aa19242dbbc5bf0b786768
  sha256:
    data/HZME_INFLOW.h5: a4fbf0e0e871b5776310d072f856daf6e32bb504d6de1a09ed3c44132f0e252a
    data/HZME_OUTFLOW.h5: 31bcf4bbeb78d3ac1b675703704c5330aaa51b52c783738bd8005da06fe9e0fc
