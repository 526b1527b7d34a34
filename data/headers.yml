# What `railnb init` knows about headers.

# Words that say what a column is. Letter case and accents do not matter. A Latin, Greek or Cyrillic
# word must be a whole word of the header; in scripts without spaces it may stand anywhere in it.
words:
  station: >
    station stations stop stops stn dock estacion estacao estacio stazione fermata parada paradero
    halte haltestelle bahnhof gare arret stacja przystanek stanice zastavka istasyon durak stasiun
    stesen станция остановка 车站 車站 站点 站點 站名 站号 站號 站台 駅 역명 역번호 역이름 정류장 정류소
  line: line route linea ligne linie linha linia lijn ruta 线路 路线 線路 路線 线别 노선 호선
  device: >
    device gate terminal turnstile validator vehicle bike reader entrance door 设备 终端 闸机 车牌 出入口
  card: >
    card user rider token serial seriale ticket customer account usuario tarjeta cartao karte carte
    用户 用戶 卡片 卡号 卡號 票号 카드 カード
  count: >
    count counts cnt ridership riders passengers passenger pax flow inflow outflow volume validations
    taps swipes trips rides journeys people persons users demand footfall traffic quantity qty
    entries exits boardings alightings ons offs patronage aantal yolcu embarques desembarques saliti discesi afluencia pasajeros passageiros validaciones
    usuarios viajeros viajes entradas salidas anzahl fahrgaste einsteiger aussteiger voyageurs
    montees descentes entrees sorties passeggeri reizigers instappers uitstappers пассажиры
    客流 人数 人數 人次 流量 运量 運量 승객 인원 人員
  in: >
    in on inflow entry entries enter entered entering entrance boarding boardings board ons geton
    ingress embarques saliti einstiege subidas giris tapin checkin entrada entradas einsteiger einstieg montees entree entrees instappers вход
    进站 進站 入站 进闸 上车 上車 乗車 入場 승차
  out: >
    out off outflow exit exits exited exiting alighting alightings alight offs getoff tapout
    egress desembarques discesi ausstiege bajadas uit cikis checkout salida salidas saida saidas aussteiger ausstieg descentes sortie sorties uscita
    uitstappers выход 出站 出闸 下车 下車 降車 出場 하차
  origin: origin origen origem origine departure von from start started begin beginning source 起点 起點 起始 开始 출발
  destination: >
    destination dest destino destinazione return nach to end ended ending until fin ende 终点 終點 目的 结束 結束 도착
  direction: direction dir inout is 方向 进出 進出 승하차 구분
  date: date fecha datum data tarikh 日期 日付 일자 날짜
  time: time timestamp datetime ts epoch unix date fecha datum data zeit 时间 時間 时刻 日期
  hour: hour hr hora heure stunde ora uur saat godzina hodina gio час 小时 小時 时段 時段 시간 时 時
  minute: minute min minuto 分钟 分鐘 分
  year: year yr anio ano annee jahr anno 年份 年度 연도 年 년
  month: month mes mois monat mese 月份 月 월
  day: day dia jour tag giorno 日 일
  id: id no code key nr name index row unnamed uuid 编号 编码 名称 번호
  total: total totals all sum overall system 合计 合計 总计 總計 합계 총 소계 일계
  filler: n nb num number of per daily hourly 量 数 수 총 승객
  # These make a column none of the above, such as `card_type`.
  other: >
    type class category kind media fare price amount balance fee cost duration distance age gender
    lat latitude lon lng longitude temp temperature rain precipitation weather weekday week dow
    average avg mean median remaining upload uploaded created updated issued expiry settlement 등록 上传 结算
    holiday season sequence capacity percent pct ratio 类型 類型 票价 价格 金额 经度 纬度 星期 요일 曜日

# Whole headers, without their spaces and underscores, that are read as other words. A direction
# whose values do not explain themselves becomes a question.
read_as: {type: direction, taptype: direction, eventtype: direction, transactiontype: direction,
          txntype: direction, transtype: direction, 交易类型: direction, 交易類型: direction,
          stationname: station name, stationid: station id, stopname: stop name, stopid: stop id,
          startstation: start station, endstation: end station, starttime: start time,
          endtime: end time, stoptime: end time, cardid: card id, cardno: card no, userid: user id,
          usertype: user type, t: time, bikeid: bike id}

# A header with several such words is taken for the first of these.
precedence: [other, station, card, direction, line, device, hour, minute, year, month, day, time,
             origin, destination, id, total]

# Layouts that are known by their headers or, with no header, by each column's pattern. `columns`
# may list several headers for a role: the first that the file fills is taken, if any.
layouts:
  - name: TIDES fare_transactions
    headers: [event_timestamp, fare_action]
    layout: taps
    columns: {time: event_timestamp, direction: fare_action, station: stop_id, card: token_id, count: num_riders}
    directions: {in: [Enter, Transfer entrance], out: [Exit, Transfer exit]}
    drop:
      fare_action:
        [Unknown action type, Purchase, Add, New, Capture, Extend, Combine, Void, Activate, Adjust, Other]
  - name: TIDES station_activities
    headers: [time_period_start, stop_id, total_entries]
    layout: counts
    columns: {time: time_period_start, station: stop_id, entries: total_entries, exits: total_exits}
  - name: GTFS-ride board_alight
    headers: [trip_id, stop_id, boardings]
    layout: boardings
    columns:
      date: [service_date, board_date]
      time: [service_arrival_time, service_departure_time, board_time]
      station: stop_id
      entries: boardings
      exits: alightings
  - name: GTFS-ride rider_trip
    headers: [rider_id, boarding_stop_id, boarding_time]
    layout: trips
    columns:
      date: [service_date, boarding_date]
      time: boarding_time
      card: rider_id
      origin: boarding_stop_id
      destination: alighting_stop_id
      exit_time: alighting_time
  - name: Hangzhou metro
    headers: [time, stationID, status, userID, payType]
    layout: taps
    columns: {time: time, station: stationID, direction: status, card: userID}
    directions: {in: ["1"], out: ["0"]}
    shared_cards: {payType: ["3"]}
  - name: Shenzhen
    headers: [card_no, deal_date, deal_type, station]
    layout: taps
    columns: {time: deal_date, station: station, direction: deal_type, card: card_no}
    directions: {in: [地铁入站], out: [地铁出站]}
    drop: {deal_type: [巴士]}
  - name: Chinese metro taps
    headers: [TXN_DATE, TXN_TIME, TXN_STATION_ID, TRANS_CODE]
    layout: taps
    columns: {date: TXN_DATE, time: TXN_TIME, station: TXN_STATION_ID, direction: TRANS_CODE, card: TICKET_ID}
    directions: {in: ["21"], out: ["22"]}
  - name: Riga
    headers: [ValidTalonaId, Laiks]
    layout: boardings
    columns: {time: Laiks, card: ValidTalonaId}
    day_first: true
  - name: Venice
    headers: [data_validazione, seriale, fermata]
    layout: boardings
    columns: {time: data_validazione, station: fermata, card: seriale}
    day_first: true
  - name: Shanghai, where a zero fare marks an entry
    cells: ['\d+', '[\d/-]{8,10}', '[\d:]{7,8}', '.+', '地铁|公交|出租|轮渡|P\+R.*', '[\d.]+', '.*优惠']
    layout: taps
    columns: {card: "1", date: "2", time: "3", station: "4", direction: "6"}
    directions: {in: ["0", "0.0", "0.00"], out: ["*"]}
    keep: {"5": [地铁]}
    station_pattern: '^(?:\d+号线)?(.+)$'
  - name: Guangzhou bus
    cells: ['\D+', '线路.+', '\w+', '\w+', '\D+', '20\d{8}', '.+卡']
    layout: boardings
    columns: {card: "4", time: "6"}
  - name: BART hourly trips
    cells: ['\d{4}-\d\d-\d\d', '\d\d?', '\w\w[A-Z]{2}', '\w\w[A-Z]{2}', '\d+']
    layout: od
    columns: {date: "1", hour: "2", origin: "3", destination: "4", count: "5"}
    absent: zero
