title: Vapour pressure of seven pure liquids
credit: >-
  Many laboratories, compiled with uncertainties by the NIST Thermodynamics Research Center; copy in
  SimonBoothroyd/bayesiantesting
licence: MIT

folder: beyond/raw/vapour
# The source's liquids that were measured beyond 0.9 of their critical temperature, Tc.
# That is in kelvin, from the Tc.txt beside each file.
files:
  - name: C2F4/Pv.txt
    url: https://raw.githubusercontent.com/SimonBoothroyd/bayesiantesting/d9602eb23c74884e6cc53b0c8533b65f7b315278/bayesiantesting/data/trc_data/C2F4/Pv.txt
    sha256: 832656b96752f6f74b465e35ceaa862b635e0e5d447853e4fa8e546683c957dd
    values: {liquid: C2F4, Tc: 306.88}
  - name: C2H2/Pv.txt
    url: https://raw.githubusercontent.com/SimonBoothroyd/bayesiantesting/d9602eb23c74884e6cc53b0c8533b65f7b315278/bayesiantesting/data/trc_data/C2H2/Pv.txt
    sha256: 3709bfd6b261d73d0891ceab472193b3ef2a031664788c3eb5d4f2a12793f135
    values: {liquid: C2H2, Tc: 308.61}
  - name: C2H4/Pv.txt
    url: https://raw.githubusercontent.com/SimonBoothroyd/bayesiantesting/d9602eb23c74884e6cc53b0c8533b65f7b315278/bayesiantesting/data/trc_data/C2H4/Pv.txt
    sha256: 2b5412f6f8eee42cd58019c858671b1afd6f07734f30463b80dd1e4a08448555
    values: {liquid: C2H4, Tc: 282.3438}
  - name: C2H6/Pv.txt
    url: https://raw.githubusercontent.com/SimonBoothroyd/bayesiantesting/d9602eb23c74884e6cc53b0c8533b65f7b315278/bayesiantesting/data/trc_data/C2H6/Pv.txt
    sha256: 176a777a884987b4daad165f9965937846af6ed074f57c56007e133eef704c05
    values: {liquid: C2H6, Tc: 305.406}
  - name: Cl2/Pv.txt
    url: https://raw.githubusercontent.com/SimonBoothroyd/bayesiantesting/d9602eb23c74884e6cc53b0c8533b65f7b315278/bayesiantesting/data/trc_data/Cl2/Pv.txt
    sha256: c401df156a96e056fe5513e671c5d948409e2f685d8741059496733e75835d41
    values: {liquid: Cl2, Tc: 416.866}
  - name: N2/Pv.txt
    url: https://raw.githubusercontent.com/SimonBoothroyd/bayesiantesting/d9602eb23c74884e6cc53b0c8533b65f7b315278/bayesiantesting/data/trc_data/N2/Pv.txt
    sha256: 8102ece01a1bc4ee89c8d917eca34d3c416ce57ff1633892e37efb76114d6f80
    values: {liquid: N2, Tc: 126.2069}
  - name: O2/Pv.txt
    url: https://raw.githubusercontent.com/SimonBoothroyd/bayesiantesting/d9602eb23c74884e6cc53b0c8533b65f7b315278/bayesiantesting/data/trc_data/O2/Pv.txt
    sha256: b9193a74cb2077ab289298c41e339fba3e3fb74bed5dc5263e25530ff765664c
    values: {liquid: O2, Tc: 154.64}

read:
  delimiter: tab
steps:
  - where: uP > 0 and T < Tc
view: "{liquid}"
columns:
  Tr: T/Tc
  sigma: uP
  y: P  # kPa
digits: 8

sha256: 901f0d8e786017062d27183d15118b8d54c08dff5366aa329d0c772e08392549
