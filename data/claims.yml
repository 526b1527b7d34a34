# What the five papers print and claim. A claim is a direction: its `measure` is signed so that
# a positive value supports it. Printed levels are context, never a pass mark.
# The claim `baseline` in each chapter is ours.
cloud:
  figures: {values: 952, days: 14, hours: 17, concepts: 9}
  claims:
    arima:
      claim: The cloud model beats ARIMA
      printed: MAPE 3.33%, MAD 184.8, error SD 229.1, all below ARIMA's
      measure: MAE saved
    kindest:
      claim: Our kindest reading of the cloud model beats ARIMA
      printed: the same
      measure: MAE saved
    seasonal:
      claim: The cloud model beats a seasonal ARIMA (our question)
      printed: not tested
      measure: MAE saved
    one-day:
      claim: One earlier day is enough for it to beat ARIMA
      printed: stated, no figure
      measure: MAE saved
    more-days:
      claim: Several earlier days beat one
      printed: stated, no figure
      measure: MAE saved
    baseline:
      claim: The cloud model beats the mean profile (our question)
      printed: not tested
      measure: MAE saved
holiday:
  figures: {stations: 93, arch_stations: 75}
  claims:
    repeats:
      claim: A holiday's profile repeats from year to year
      printed: shown in a figure
      measure: MAE saved by last year's shape, against the week before's
    correction:
      claim: The holiday correction beats its baseline
      printed: MAPE 35.26% to 18.64%
      measure: MAPE points saved
    arch:
      claim: Most stations show ARCH effects
      printed: 75 of 93
      measure: share of stations less 50, points
    busy:
      claim: Busier stations have lower percentage errors
      printed: worst are the quietest, at 63.90% and 102.39%
      measure: MAPE of the quieter half less the busier half's
    baseline:
      claim: The corrected forecast beats the last value (our question)
      printed: not tested
      measure: MAE saved
rider-split:
  figures:
    taps: 216749
    days: 28
    slots: 66
    weekday_coefficients: [1.075, 1.078, 1.087, 0.955, 0.987, 0.936, 0.883]
    spread:  # by threshold: regular, irregular, mean
      2: [10.97, 11.49, 11.23]
      3: [8.51, 15.06, 11.79]
      4: [5.44, 16.59, 11.02]
      5: [3.71, 17.84, 10.78]
    mae: {regular: [4.01, 5.19], irregular: [9.05, 16.82], direct: [13.06, 29.24]}  # in, out of sample
    mae_gain: [21.13, 36.11]
  claims:
    spread:
      claim: Splitting riders lowers the spread
      printed: 18.59 to 11.02
      measure: spread of the total less the parts' mean
    spread-placebo:
      claim: Splitting riders lowers the spread more than a random split (our question)
      printed: not tested
      measure: the random parts' mean spread less the real parts'
    split:
      claim: Split forecasts beat the direct one
      printed: MAE 36.11% lower
      measure: MAE saved
    split-placebo:
      claim: Split forecasts beat a random split's (our question)
      printed: not tested
      measure: MAE saved
    regular:
      claim: Regular riders are easier to forecast
      printed: MAE 5.19 against 16.82
      measure: WMAPE of irregular less regular, points
    days-off:
      claim: Days off are harder
      printed: R² 0.61 against 0.83
      measure: WMAPE of days off less workdays, points
    baseline:
      claim: Split forecasts beat the mean profile (our question)
      printed: not tested
      measure: MAE saved
arma-rbf:
  figures:
    within_10: {ARMA-RBF: 93.9, ARMA: 73.9, RBF: 59.37}
    gain: {ARMA: 31.95, RBF: 36.77}
  claims:
    hybrid:
      claim: ARMA-RBF beats ARMA
      printed: 93.9% against 73.9% within 10%
      measure: share within 10% gained, points
    arma:
      claim: ARMA beats RBF
      printed: 73.9% against 59.37% within 10%
      measure: share within 10% gained, points
    peaks:
      claim: The change points mark the peaks
      printed: 08:15, 10:00, 16:40, 19:40
      measure: minutes nearer to a peak's edge than evenly spaced points are
    baseline:
      claim: ARMA-RBF beats the mean profile (our question)
      printed: not tested
      measure: MAE saved
destination:
  figures:
    right_of_riders:  # right, riders, printed percentage
      Xinjiekou: {direct match: [64, 67, 96], naive Bayes: [221, 282, 79]}
      Youfangqiao: {direct match: [405, 420, 97], naive Bayes: [541, 646, 84]}
    draws_right: [3, 2, 4, 3]
    draw_riders: 7
    draw_percent: 50
  claims:
    direct:
      claim: Direct match beats naive Bayes
      printed: 96-97% against 79-84%
      measure: accuracy gap, points
    draw:
      claim: Naive Bayes beats the draw
      printed: 79-84% against about 50%
      measure: accuracy gap, points
    peaks:
      claim: Destinations are easier in peaks than off-peak
      printed: shown in a figure
      measure: accuracy gap, points
    weekends:
      claim: Destinations are easier in peaks than on days off
      printed: stated, no figure
      measure: accuracy gap, points
    history:
      claim: More history helps
      printed: stated, no figure
      measure: accuracy gained on a week of history, points
    baseline:
      claim: Patterns beat the card's most frequent destination (our question)
      printed: not tested
      measure: accuracy gained, points
pooled:
  claims:
    baseline:
      claim: Pooled beats the mean profile (our claim)
      printed: our own model
      measure: MAE saved
    last-week:
      claim: Pooled's MAE is at least 25% below last week's (our claim)
      printed: our own model
      measure: three quarters of last week's MAE, less pooled's
