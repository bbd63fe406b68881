title: Length at age of nine year classes of Chilean sardines
credit: Cubillos et al. (2001), in droglenc/FSAdata
licence: GPL (>= 2)

folder: beyond/raw/sardine_length
files:
  - name: SardineChile.csv
    url: https://raw.githubusercontent.com/droglenc/FSAdata/3a11bf7b2f941110583d3385f50eb7b631c8eb55/data-raw/SardineChile.csv
    sha256: 2551fcfe22933f3698d8820623131f51c588d8a78c9781b28053f4f50b87b81e

steps:
  - where: cohort != 1988  # it has only five rows
view: "{cohort}"
columns:
  age: age.mon/12  # years
  y: tl.cm  # total length, cm

sha256: d63df47a980896d1306f6063415b73299833129b71fa413ea2398a999a087e2f
