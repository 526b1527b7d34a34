format: 1
name: bogota
title: Bogotá
about: Real entries at the stations of Bogotá's TransMilenio, which is bus rapid transit, not rail.
country: CO
service: {start: "04:00", end: "24:00"}
absent: zero
tables:
  - files:
      - TM Resumen de Validaciones 01 al 29 Feb-2016 cada 15 minuto.csv
      - TM Resumen de Validaciones 01 al 31 Mar-2016 cada 15 minuto.csv
      - TM Resumen de Validaciones 01 al 30 Abril-2017 cada 15 minutos.csv
    layout: outline
    encoding: utf-8
    day_first: true
    columns: {station: Etiquetas de fila, level: indent}
    station_pattern: '^\((\d{5})\)'  # names change between files; three-digit codes are bus routes
origin:
  position: 4
  revision: jdcaicedo251/transit_demand_prediction/ad21b47cc7d160ba6b3f6c9f49458ba8018e9433
  sha256:
    data/transactions/2016/TM Resumen de Validaciones 01 al 29 Feb-2016 cada 15 minuto.csv: fddfeec50f5421a692e79ee19326abe87af5c8b2e774e5281b1b93c246df2a3e
    data/transactions/2016/TM Resumen de Validaciones 01 al 31 Mar-2016 cada 15 minuto.csv: 52e7efb7759ce782cb9a184e679b1b600cbfee14092b4a4400bf9482d4d58e73
    data/transactions/2017/TM Resumen de Validaciones 01 al 30 Abril-2017 cada 15 minutos.csv: 40756d52a397238f57b5621aa092cbcc7868bab2cd6dd5fb5b532126222acd21
