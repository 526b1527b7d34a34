format: 1
name: medellin
title: Medellín
about: Real hourly entries on each line of Medellín's metro, tram, cable cars and bus rapid transit. Its "stations" are lines.
country: CO
absent: zero
calendar:
  disrupted: [[2020-01-01, 2021-12-31]]  # the two calendar years of the pandemic
groups:
  Metro: [A, B]
  Cable cars: [H, J, K, L, M, P]
  Buses and tram: [1, 2, O, T-A]
tables:
  - files: Afluencia_Metro_2019-2025.xlsx
    layout: wide-times
    header_rows: 2
    day_first: true
    columns: {date: Día, station: Línea de servicio}
    ignore: [Total general (Número de pasajeros)]
    station_pattern: '(?i)^línea (.+)$'
origin:
  position: 6
  revision: SantiagoCTB/proyecto_integrador_20252/105d1564396642c8bbbe5127d3bdb72e49e3c88a
  sha256:
    datasets/Afluencia_Metro_2019-2025.xlsx: 0861172216bf5c34b745802d10e8caca69b24b95b73eaf5ee7c8f528f17e236e
