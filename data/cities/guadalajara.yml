format: 1
name: guadalajara
title: Guadalajara
about: Real trips on Guadalajara's MiBici, which is bike share, not rail. Counts are hourly, for the whole network.
caveat: Guadalajara's data is bike share, not rail.
country: MX
slot: 60min
service: {start: "06:00", end: "24:00"}
network: true
calendar:  # days off by custom, though not by law
  holidays: {2016-03-24: Holy Week, 2016-03-25: Holy Week}
tables:
  - files: [2016_03.csv, 2016_04.csv]
    layout: trips
    encoding: latin-1  # reads any bytes; the columns used are plain ASCII
    duplicates: keep  # each row has its own trip id, so the other columns need not be read
    columns:
      card: Usuario_Id
      time: Inicio_del_viaje
      exit_time: Fin_del_viaje
      origin: Origen_Id
      destination: Destino_Id
origin:
  position: 5
  revision: giovannilopez9808/MiBici/d3dfcb9175d6584067163b974703a4b3e699fdc3
  sha256:
    Data/2016_03.csv: c9eec0c6435956842cb97696737ee1b3443c6544f289ead303184b6c5dd95047
    Data/2016_04.csv: 9286a1b55dfd3155cd45f93ec32479664d194e5d5bed71493ae7cebfc32afd70
