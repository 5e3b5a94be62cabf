# The words with which verbalize.py says numbers. All but English are model-translated.
#
# units: what is printed (with _ for a space), then its singular, its plural and its gender.
# counted: what can be taken by halves, by gender. periods: other things that `/` can mean "per" of.
# codes: words before a number that is no amount. steps: words before one that only numbers a row.
# one, half: by gender. fractions: 1/3, 2/3, 1/4, 3/4, 1/8. mixed: 1/2 and those, after a whole.
en:
  thousands: ","
  day_first: false
  signs: {".": point, ",": comma, "/": slash, "-": dash, ":": colon, "<": less than,
          ">": more than, "≤": at most, "≥": at least}
  to: to
  per: per
  minus: minus
  one: {m: "1"}
  half: {m: one half}
  fractions: [one third, two thirds, one quarter, three quarters, one eighth]
  of: ""
  mixed: [and a half, and one third, and two thirds, and a quarter, and three quarters, and one eighth]
  counted:
    m: tablet tab caplet capsule pill teaspoon teaspoonful tablespoon tablespoonful cup glass scoop
      sachet packet patch dropper dose inch hour ounce pound puff drop spray
  periods: day week month year minute time
  codes: lot batch rx ndc no number tel phone call ref exp expires expiry
  steps: day week step dose age
  months: January February March April May June July August September October November December
  date: "{month} {day}, {year}"
  month: "{month} {year}"
  days: {1: 1st, 2: 2nd, 3: 3rd, 21: 21st, 22: 22nd, 23: 23rd, 31: 31st, other: "{}th"}
  at: at from until by is for
  times: ["{h} o'clock", "{h} oh {m}", "{h} {m}"]
  and: and
  money:
    $: [dollar, dollars, cent, cents]
    €: [euro, euros, cent, cents]
    £: [pound, pounds, penny, pence]
  units:
    mg MG: [milligram, milligrams]
    mcg MCG µg μg: [microgram, micrograms]
    g: [gram, grams]
    kg KG: [kilogram, kilograms]
    mL ml ML: [milliliter, milliliters]
    L l: [liter, liters]
    IU I.U.: [international unit, international units]
    unit units UNIT UNITS: [unit, units]
    mEq MEQ: [milliequivalent, milliequivalents]
    mmol: [millimole, millimoles]
    kcal: [kilocalorie, kilocalories]
    kJ: [kilojoule, kilojoules]
    mm: [millimeter, millimeters]
    cm: [centimeter, centimeters]
    oz OZ: [ounce, ounces]
    fl_oz FL_OZ fl._oz: [fluid ounce, fluid ounces]
    lb lbs LB LBS: [pound, pounds]
    tsp TSP: [teaspoon, teaspoons]
    tbsp Tbsp TBSP: [tablespoon, tablespoons]
    h hr hrs HR HRS: [hour, hours]
    min mins: [minute, minutes]
    x ×: [time, times]
    "%": [percent, percent]
    °C °_C ºC ℃: [degree Celsius, degrees Celsius]
    °F °_F ºF ℉: [degree Fahrenheit, degrees Fahrenheit]
    °: [degree, degrees]
de:
  thousands: "."
  day_first: true
  signs: {".": Punkt, ",": Komma, "/": Schrägstrich, "-": Strich, ":": Doppelpunkt,
          "<": weniger als, ">": mehr als, "≤": höchstens, "≥": mindestens}
  to: bis
  per: pro
  minus: minus
  one: {m: ein, f: eine, n: ein}
  half: {m: ein halber, f: eine halbe, n: ein halbes, "": einhalb}
  fractions: [ein Drittel, zwei Drittel, ein Viertel, drei Viertel, ein Achtel]
  of: ""
  mixed: [einhalb, und ein Drittel, und zwei Drittel, und ein Viertel, und drei Viertel, und ein Achtel]
  counted:
    m: Teelöffel Esslöffel Messlöffel Beutel Tropfen
    f: Tablette Filmtablette Kapsel Tasse Stunde Ampulle Dosis
    n: Glas Zäpfchen Pflaster
  periods: Tag Tage Woche Monat Monate Jahr Jahre Minute mal
  codes: ch.-b charge pzn nr tel
  steps: tag woche schritt
  months: Januar Februar März April Mai Juni Juli August September Oktober November Dezember
  date: "{day} {month} {year}"
  month: "{month} {year}"
  days: {1: erster, 2: zweiter, 3: dritter, 4: vierter, 5: fünfter, 6: sechster, 7: siebter,
         8: achter, 9: neunter, 10: zehnter, 11: elfter, 12: zwölfter, 13: dreizehnter,
         14: vierzehnter, 15: fünfzehnter, 16: sechzehnter, 17: siebzehnter, 18: achtzehnter,
         19: neunzehnter, 20: zwanzigster, 21: einundzwanzigster, 22: zweiundzwanzigster,
         23: dreiundzwanzigster, 24: vierundzwanzigster, 25: fünfundzwanzigster,
         26: sechsundzwanzigster, 27: siebenundzwanzigster, 28: achtundzwanzigster,
         29: neunundzwanzigster, 30: dreißigster, 31: einunddreißigster}
  at: um ab bis von ist
  times: ["{h} Uhr", "{h} Uhr {m}", "{h} Uhr {m}"]
  and: und
  money:
    €: [Euro, Euro, Cent, Cent]
    $: [Dollar, Dollar, Cent, Cent]
    £: [Pfund, Pfund, Penny, Pence]
  units:
    mg: [Milligramm, Milligramm, n]
    mcg µg μg: [Mikrogramm, Mikrogramm, n]
    g: [Gramm, Gramm, n]
    kg: [Kilogramm, Kilogramm, n]
    mL ml: [Milliliter, Milliliter]
    L l: [Liter, Liter]
    I.E. I._E. IE: [Internationale Einheit, Internationale Einheiten, f]
    mmol: [Millimol, Millimol, n]
    kcal: [Kilokalorie, Kilokalorien, f]
    kJ: [Kilojoule, Kilojoule, n]
    mm: [Millimeter, Millimeter]
    cm: [Zentimeter, Zentimeter]
    TL: [Teelöffel, Teelöffel]
    EL: [Esslöffel, Esslöffel]
    h Std.: [Stunde, Stunden, f]
    min Min.: [Minute, Minuten, f]
    x ×: [mal, mal]
    "%": [Prozent, Prozent, n]
    °C °_C ºC ℃: [Grad Celsius, Grad Celsius, n]
    °: [Grad, Grad, n]
es:
  # Spain and Mexico swap the point and the comma, and labels in the USA put the month first.
  thousands: ""
  day_first: false
  signs: {".": punto, ",": coma, "/": barra, "-": guion, ":": dos puntos, "<": menos de,
          ">": más de, "≤": como máximo, "≥": como mínimo}
  to: a
  per: por
  minus: menos
  one: {m: un, f: una}
  half: {m: medio, f: media, "": un medio}
  fractions: [un tercio, dos tercios, un cuarto, tres cuartos, un octavo]
  of: de
  mixed: [y medio, y un tercio, y dos tercios, y cuarto, y tres cuartos, y un octavo]
  counted:
    m: comprimido sobre vaso parche
    f: tableta pastilla cápsula cucharada cucharadita taza hora gota dosis
  periods: día semana mes meses año minuto veces
  codes: lote cad tel ref núm
  steps: día semana paso
  months: enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
  date: "{day} de {month} de {year}"
  month: "{month} de {year}"
  days: {other: "{}"}
  at: la las
  times: ["{h} en punto", "{h} y {m}", "{h} y {m}"]
  and: con
  money:
    €: [euro, euros, céntimo, céntimos]
  units:
    mg: [miligramo, miligramos]
    mcg µg μg: [microgramo, microgramos]
    g: [gramo, gramos]
    kg: [kilogramo, kilogramos]
    mL ml: [mililitro, mililitros]
    L l: [litro, litros]
    UI U.I.: [unidad internacional, unidades internacionales, f]
    mEq: [miliequivalente, miliequivalentes]
    mmol: [milimol, milimoles]
    kcal: [kilocaloría, kilocalorías, f]
    kJ: [kilojulio, kilojulios]
    mm: [milímetro, milímetros]
    cm: [centímetro, centímetros]
    h: [hora, horas, f]
    min: [minuto, minutos]
    x ×: [vez, veces, f]
    "%": [por ciento, por ciento]
    °C °_C ºC ℃: [grado Celsius, grados Celsius]
    °: [grado, grados]
fr:
  thousands: ""
  day_first: true
  signs: {".": point, ",": virgule, "/": barre oblique, "-": tiret, ":": deux-points,
          "<": moins de, ">": plus de, "≤": au plus, "≥": au moins}
  to: à
  per: par
  minus: moins
  one: {m: un, f: une}
  half: {m: un demi, f: une demi}
  fractions: [un tiers, deux tiers, un quart, trois quarts, un huitième]
  of: de
  mixed: [et demi, et un tiers, et deux tiers, et quart, et trois quarts, et un huitième]
  counted:
    m: comprimé sachet verre suppositoire
    f: gélule cuillère cuillerée tasse heure goutte dose ampoule
  periods: jour semaine mois an minute fois
  codes: lot exp tél réf cip
  steps: jour semaine étape
  months: janvier février mars avril mai juin juillet août septembre octobre novembre décembre
  date: "{day} {month} {year}"
  month: "{month} {year}"
  days: {1: 1er, other: "{}"}
  at: à de dès est
  times: ["{h} heures", "{h} heures {m}", "{h} heures {m}"]
  and: et
  money:
    €: [euro, euros, centime, centimes]
    $: [dollar, dollars, cent, cents]
  units:
    mg: [milligramme, milligrammes]
    mcg µg μg: [microgramme, microgrammes]
    g: [gramme, grammes]
    kg: [kilogramme, kilogrammes]
    mL ml: [millilitre, millilitres]
    L l: [litre, litres]
    UI U.I.: [unité internationale, unités internationales, f]
    mEq: [milliéquivalent, milliéquivalents]
    mmol: [millimole, millimoles, f]
    kcal: [kilocalorie, kilocalories, f]
    kJ: [kilojoule, kilojoules]
    mm: [millimètre, millimètres]
    cm: [centimètre, centimètres]
    h: [heure, heures, f]
    min: [minute, minutes, f]
    x ×: [fois, fois, f]
    "%": [pour cent, pour cent]
    °C °_C ºC ℃: [degré Celsius, degrés Celsius]
    °: [degré, degrés]
