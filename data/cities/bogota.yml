format: 1
name: bogota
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
