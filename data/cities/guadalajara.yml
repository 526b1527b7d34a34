format: 1
name: guadalajara
about: Real trips on Guadalajara's MiBici, which is bike share, not rail. Counts are hourly, for the whole network.
country: MX
slot: 60min
service: {start: "06:00", end: "24:00"}
network: true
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
