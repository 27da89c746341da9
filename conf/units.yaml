# What a units library cannot know. Copy this file into a workspace's conf/ to add to it.

# Other ways to write a unit, in lower case unless the case matters.
spellings:
  {mM: mmol/l, uM: umol/l, pM: pmol/l,
   mg%: mg/dl, kg/m2: kg/m^2, pct: "%", y: year, mo: month, g/wk: g/week, '"': inch, mm hg: mmhg,
   mg/100ml: mg/dl, mcmol/l: umol/l, mciu/ml: uu/ml, "%ngsp": "%", "% ngsp": "%", "% dcct": "%"}

# The units that a name may end in, as in waist_cm.
suffixes:
  {mg_dl: mg/dL, mmol_l: mmol/L, umol_l: µmol/L, pmol_l: pmol/L, uu_ml: µU/mL, mmol_mol: mmol/mol, pct: "%",
   kg_m2: kg/m², cm: cm, mm: mm, m: m, in: in, inches: in, kg: kg, lb: lb, lbs: lb, mmhg: mmHg, kpa: kPa,
   years: years, months: months}

# `names` is a pattern for the words of a column's name or label. `equal` gives an analyte's two scales:
# first = factor × second + offset. `usual` lists further units to suspect when a column is on another scale.
measures:
  glucose:
    names: 'glu[ck]os[ea]|\b(gluc?|fpg|fbg|fbs|ogtt)\b|blood sugar|glyc[ae]*mi[ae]\b'
    equal: {first: mg/dL, second: mmol/L, factor: 18.016}
  cholesterol:
    names: 'cholesterol|chol\b|\b(v?ldl|hdl) ?c?\b|\btc\b'
    equal: {first: mg/dL, second: mmol/L, factor: 38.67}
  triglycerides:
    names: 'triglycerid|\b(trig[ls]?|tg)\b'
    equal: {first: mg/dL, second: mmol/L, factor: 88.57}
  creatinine:
    names: '\bcrea(t|tinine?)?\b|\bs?cr\b'
    equal: {first: µmol/L, second: mg/dL, factor: 88.4}
  urea nitrogen:
    names: '\bbun\b|urea nitrogen'
    equal: {first: mg/dL, second: mmol/L, factor: 2.801}
  urea:
    names: '^(?!.*(nitrogen|\bbun\b)).*\burea\b'
    equal: {first: mg/dL, second: mmol/L, factor: 6.006}
  insulin: # by the WHO standard. Some laboratories use 6.945
    names: '(?<!pro)(?<!pro )insulin\b(?! (like|anti|auto))'
    equal: {first: pmol/L, second: µU/mL, factor: 6.0}
  HbA1c: # the NGSP master equation
    names: 'a1 ?c|\bghb\b|glyc(ated|osylated|o) ?(ha?emoglobin|hb)'
    equal: {first: "%", second: mmol/mol, factor: 0.09148, offset: 2.152}
  length: {names: 'waist|height|\bhip\b|circumference|\bwc\b', usual: [cm, in, m, mm]}
  weight: {names: 'weight|\bwt\b', usual: [kg, lb, g]}
  pressure: {names: 'pressure|\b[sd]?bp\b|systolic|diastolic', usual: [mmHg, kPa]}
  age: {names: '\bage\b', usual: [years, months, days]}
