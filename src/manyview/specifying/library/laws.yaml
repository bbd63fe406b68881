# Named laws. docs/library.md describes the fields. Of laws that fit alike, the first is chosen.
format: 1
laws:
  proportional:
    field: [general, physics, chemistry]
    source: "Draper and Smith, Applied Regression Analysis, 1998"
    formula: slope*x
    aliases: [through-the-origin, hooke, ohm, beer-lambert, henry, newtonian]
    inputs:
      x: {meaning: the input, typical: [0.5, 10]}
    values:
      slope: {meaning: y for each unit of x, typical: [1, 5]}
  straight-line:
    field: [general, kinetics, rheology]
    source: "Draper and Smith, Applied Regression Analysis, 1998"
    formula: intercept + slope*x
    aliases: [linear, line, zero-order, bingham]
    inputs:
      x: {meaning: the input, typical: [0, 10]}
    values:
      intercept: {meaning: y at x = 0, typical: [2, 8]}
      slope: {meaning: change in y for each unit of x, typical: [1, 3]}
  power-law:
    field: [scaling, general, growth, adsorption, rheology, networks, astronomy, ecology, materials]
    source: "Huxley, Problems of Relative Growth, 1932"
    formula: a*x**b
    aliases: [allometric, freundlich, ostwald-de-waele, zipf, pareto, kleiber, korsmeyer-peppas]
    inputs:
      x: {meaning: the size or scale, typical: [0.3, 30], log: true}
    values:
      a: {meaning: y at x = 1, typical: [1, 5]}
      b: {meaning: exponent, typical: [0.3, 0.9]}
  exponential-decay:
    field: [kinetics, general, pharmacology, physics, chemistry, spectroscopy, astronomy]
    source: "Atkins and de Paula, Physical Chemistry, 2006"
    formula: y0*exp(-k*t)
    aliases: [first-order, one-phase, one-compartment, exponential-disc]
    inputs:
      t: {meaning: time, typical: [0, 10]}
    values:
      y0: {meaning: amount at time 0, typical: [5, 20]}
      k: {meaning: rate, range: [0, .inf], typical: [0.2, 0.8]}
    derived: {half_life: log(2)/k}
  exponential-growth:
    field: [growth, general, ecology]
    source: "Murray, Mathematical Biology, 1989"
    formula: y0*exp(r*t)
    aliases: [malthus]
    inputs:
      t: {meaning: time, typical: [0, 10]}
    values:
      y0: {meaning: amount at time 0, typical: [1, 5]}
      r: {meaning: growth rate, range: [0, .inf], typical: [0.1, 0.4]}
    derived: {doubling_time: log(2)/r}
  michaelis-menten:
    field: [kinetics, biochemistry, pharmacology, growth, ecology]
    source: "Michaelis and Menten, 1913, Biochemische Zeitschrift 49, 333"
    formula: Vmax*S/(Km + S)
    aliases: [monod, hyperbola, one-site, emax, holling-ii, beverton-holt]
    inputs:
      S: {meaning: substrate concentration, typical: [0.2, 50], log: true}
    values:
      Vmax: {meaning: top rate, typical: [5, 20]}
      Km: {meaning: concentration at half the top rate, range: [0, .inf], typical: [1, 6]}
    derived: {efficiency: Vmax/Km}
  hill:
    field: [pharmacology, biochemistry, kinetics, adsorption]
    source: "Hill, 1910, Journal of Physiology 40, iv"
    formula: Top/(1 + (K/x)**n)
    aliases: [sigmoid-emax, sips, langmuir-freundlich]
    inputs:
      x: {meaning: concentration, typical: [0.1, 100], log: true}
    values:
      Top: {meaning: response at saturation, typical: [50, 150]}
      K: {meaning: concentration at half of it, range: [0, .inf], typical: [2, 8]}
      n: {meaning: Hill coefficient, range: [0, .inf], typical: [1.5, 3]}
    derived: {EC90: K*9**(1/n)}
  log-logistic:
    field: [pharmacology, biochemistry, ecology]
    source: "DeLean, Munson and Rodbard, 1978, American Journal of Physiology 235, E97"
    formula: Bottom + (Top - Bottom)/(1 + (dose/EC50)**h)
    aliases: [4pl, dose-response, four-parameter-logistic, ic50]
    inputs:
      dose: {meaning: dose, typical: [0.01, 100], log: true}
    values:
      Bottom: {meaning: lower plateau, typical: [10, 25]}
      Top: {meaning: upper plateau, typical: [90, 110]}
      EC50: {meaning: dose half way between them, range: [0, .inf], typical: [0.3, 3]}
      h: {meaning: "steepness, negative if the response rises", typical: [1.4, 1.4]}
    derived: {EC90: EC50*9**(1/abs(h))}
  log-logistic-3:
    field: [pharmacology, biochemistry, ecology]
    source: "Ritz, Baty, Streibig and Gerhard, 2015, PLOS ONE 10, e0146021"
    formula: Top/(1 + (dose/EC50)**h)
    aliases: [3pl, inhibition-curve]
    inputs:
      dose: {meaning: dose, typical: [0.01, 100], log: true}
    values:
      Top: {meaning: response at dose 0, typical: [80, 120]}
      EC50: {meaning: dose that halves it, range: [0, .inf], typical: [0.3, 3]}
      h: {meaning: steepness, range: [0, .inf], typical: [1.2, 2.5]}
    derived: {EC90: EC50*9**(1/abs(h))}
  decay-to-plateau:
    field: [kinetics, general, pharmacology, biochemistry, physics, chemistry]
    source: "Motulsky and Christopoulos, Fitting Models to Biological Data Using Linear and Nonlinear Regression, 2004"
    formula: Plateau + (y0 - Plateau)*exp(-k*t)
    aliases: [newton-cooling, one-phase-plateau, relaxation, asymptotic-regression]
    inputs:
      t: {meaning: time, typical: [0, 12]}
    values:
      Plateau: {meaning: final level, typical: [10, 25]}
      y0: {meaning: level at time 0, typical: [60, 90]}
      k: {meaning: rate, range: [0, .inf], typical: [0.3, 0.8]}
    derived: {half_life: log(2)/k}
  exponential-rise:
    field: [kinetics, general, pharmacology, biochemistry, adsorption, growth, physics, chemistry]
    source: "Motulsky and Christopoulos, Fitting Models to Biological Data Using Linear and Nonlinear Regression, 2004"
    formula: ymax*(1 - exp(-k*t))
    aliases: [one-phase-association, pseudo-first-order, lagergren, bod, infusion, mitscherlich]
    inputs:
      t: {meaning: time, typical: [0, 12]}
    values:
      ymax: {meaning: final level, typical: [5, 20]}
      k: {meaning: rate, range: [0, .inf], typical: [0.2, 0.8]}
    derived: {half_time: log(2)/k}
  logistic:
    field: [growth, general, ecology]
    source: "Verhulst, 1838, Correspondance mathématique et physique 10, 113"
    formula: K/(1 + exp(-r*(t - t0)))
    aliases: [verhulst, sigmoid]
    inputs:
      t: {meaning: time, typical: [0, 20]}
    values:
      K: {meaning: final size, typical: [50, 150]}
      r: {meaning: growth rate, range: [0, .inf], typical: [0.5, 1.2]}
      t0: {meaning: time of half the final size, typical: [7, 12]}
    derived: {doubling_time: log(2)/r}
  gaussian:
    field: [spectroscopy, general, physics, astronomy]
    source: "Bevington and Robinson, Data Reduction and Error Analysis for the Physical Sciences, 2003"
    formula: Height*exp(-((x - Centre)/sigma)**2/2)
    aliases: [normal, bell, peak]
    inputs:
      x: {meaning: position, typical: [0, 20]}
    values:
      Height: {meaning: at the centre, typical: [2, 8]}
      Centre: {meaning: position of the peak, typical: [8, 12]}
      sigma: {meaning: standard deviation, range: [0, .inf], typical: [1.2, 2.5]}
    derived: {FWHM: sqrt(8*log(2))*sigma, area: sqrt(2*pi)*Height*sigma}
  lorentzian:
    field: [spectroscopy, physics]
    source: "Bevington and Robinson, Data Reduction and Error Analysis for the Physical Sciences, 2003"
    formula: Height/(1 + ((x - Centre)/gamma)**2)
    aliases: [cauchy, breit-wigner]
    inputs:
      x: {meaning: position, typical: [0, 20]}
    values:
      Height: {meaning: at the centre, typical: [2, 8]}
      Centre: {meaning: position of the peak, typical: [8, 12]}
      gamma: {meaning: half width at half height, range: [0, .inf], typical: [1, 2.5]}
    derived: {FWHM: 2*gamma, area: pi*Height*gamma}
  arrhenius:
    field: [kinetics, chemistry, materials]
    source: "Arrhenius, 1889, Zeitschrift für physikalische Chemie 4, 226"
    formula: A*exp(-Theta/T)
    aliases: [clausius-clapeyron, boltzmann-factor]
    inputs:
      T: {meaning: absolute temperature, typical: [250, 500]}
    values:
      A: {meaning: prefactor, typical: [1000, 5000]}
      Theta: {meaning: activation energy over the gas constant, range: [0, .inf], typical: [800, 1600]}
  andrade:
    field: [rheology, chemistry]
    source: "Andrade, 1930, Nature 125, 309"
    formula: A*exp(B/T)
    aliases: [liquid-viscosity]
    inputs:
      T: {meaning: absolute temperature, typical: [250, 500]}
    values:
      A: {meaning: limit at high temperature, typical: [0.001, 0.005]}
      B: {meaning: temperature scale, range: [0, .inf], typical: [800, 1600]}
  two-phase-decay:
    field: [pharmacology, kinetics, spectroscopy]
    source: "Gibaldi and Perrier, Pharmacokinetics, 1982"
    formula: Afast*exp(-kfast*t) + Aslow*exp(-kslow*t)
    aliases: [biexponential, two-compartment, double-exponential]
    inputs:
      t: {meaning: time, typical: [0.05, 40], log: true}
    values:
      Afast: {meaning: amount in the fast phase, range: [0, .inf], typical: [50, 90]}
      kfast: {meaning: its rate, range: [0, .inf], typical: [1, 3]}
      Aslow: {meaning: amount in the slow phase, range: [0, .inf], typical: [20, 40]}
      kslow: {meaning: its rate, range: [0, .inf], typical: [0.08, 0.08]}
    derived: {fast_half_life: log(2)/kfast, slow_half_life: log(2)/kslow}
  bateman:
    field: [pharmacology, kinetics, physics, chemistry]
    source: "Bateman, 1910, Proceedings of the Cambridge Philosophical Society 15, 423"
    formula: A*(exp(-ke*t) - exp(-ka*t))
    aliases: [oral-dose, first-order-absorption, consecutive-reactions, rise-and-decay]
    inputs:
      t: {meaning: time, typical: [0.1, 24], log: true}
    values:
      A: {meaning: scale, range: [0, .inf], typical: [8, 15]}
      ke: {meaning: elimination rate, range: [0, .inf], typical: [0.06, 0.15]}
      ka: {meaning: absorption rate, range: [0, .inf], typical: [1, 3]}
    derived: {half_life: log(2)/ke, tmax: log(ka/ke)/(ka - ke), AUC: A*(1/ke - 1/ka)}
  logarithmic:
    field: [general, adsorption, chemistry]
    source: "Fechner, Elemente der Psychophysik, 1860"
    formula: b*log(x/x0)
    aliases: [weber-fechner, temkin, tafel, log-wind]
    inputs:
      x: {meaning: the input, typical: [1, 100], log: true}
    values:
      b: {meaning: change in y for each factor of e, typical: [1, 4]}
      x0: {meaning: input at which y is 0, range: [0, .inf], typical: [0.1, 0.6]}
  inverse:
    field: [general, physics]
    source: "Halliday, Resnick and Walker, Fundamentals of Physics, 2013"
    formula: a/x
    aliases: [boyle, curie, reciprocal]
    inputs:
      x: {meaning: the input, typical: [1, 10]}
    values:
      a: {meaning: product of x and y, typical: [2, 9]}
  inverse-square:
    field: [general, physics, astronomy]
    source: "Halliday, Resnick and Walker, Fundamentals of Physics, 2013"
    formula: a/x**2
    aliases: [coulomb, gravitation]
    inputs:
      x: {meaning: distance, typical: [1, 4]}
    values:
      a: {meaning: y at distance 1, typical: [2, 9]}
  square-root:
    field: [general, physics, pharmacology]
    source: "Crank, The Mathematics of Diffusion, 1975"
    formula: a*sqrt(x)
    aliases: [higuchi, diffusion, washburn, torricelli]
    inputs:
      x: {meaning: "the input, often time", typical: [0.2, 20]}
    values:
      a: {meaning: y at x = 1, typical: [1, 5]}
  quadratic:
    field: [general, physics]
    source: "Draper and Smith, Applied Regression Analysis, 1998"
    formula: a + b*x + c*x**2
    aliases: [parabola, uniform-acceleration]
    inputs:
      x: {meaning: the input, typical: [0, 10]}
    values:
      a: {meaning: y at x = 0, typical: [5, 15]}
      b: {meaning: slope there, typical: [3, 8]}
      c: {meaning: half the curvature, typical: [-0.9, -0.5]}
  power-law-plus-floor:
    field: scaling
    source: "Henighan et al., 2020, arXiv:2010.14701"
    formula: Floor + a/x**b
    aliases: [learning-curve, neural-scaling]
    inputs:
      x: {meaning: size or effort, typical: [1, 1000], log: true}
    values:
      Floor: {meaning: level that is approached, typical: [1, 2]}
      a: {meaning: excess at x = 1, typical: [4, 9]}
      b: {meaning: exponent, range: [0, .inf], typical: [0.25, 0.45]}
  gompertz:
    field: [growth, ecology]
    source: "Gompertz, 1825, Philosophical Transactions of the Royal Society 115, 513"
    formula: K*exp(-exp(-r*(t - t0)))
    aliases: [gompertz-growth]
    inputs:
      t: {meaning: time, typical: [0, 20]}
    values:
      K: {meaning: final size, typical: [50, 150]}
      r: {meaning: growth rate, range: [0, .inf], typical: [0.3, 0.7]}
      t0: {meaning: time of fastest growth, typical: [5, 9]}
  boltzmann-sigmoid:
    field: [pharmacology, biochemistry, physics]
    source: "Motulsky and Christopoulos, Fitting Models to Biological Data Using Linear and Nonlinear Regression, 2004"
    formula: Bottom + (Top - Bottom)/(1 + exp((x50 - x)/w))
    aliases: [log-dose-response, melting-curve, fermi-dirac]
    inputs:
      x: {meaning: "voltage, temperature or the logarithm of a dose", typical: [-10, 10]}
    values:
      Bottom: {meaning: level at low x, typical: [10, 30]}
      Top: {meaning: level at high x, typical: [80, 120]}
      x50: {meaning: half-way point, typical: [-3, 3]}
      w: {meaning: width, range: [0, .inf], typical: [1.2, 1.2]}
  stretched-exponential:
    field: [kinetics, rheology, physics, materials, astronomy]
    source: "Kohlrausch, 1854, Annalen der Physik und Chemie 91, 179"
    formula: y0*exp(-(t/tau)**beta)
    aliases: [kohlrausch, kww, weibull-survival, sersic]
    inputs:
      t: {meaning: time, typical: [0.02, 30], log: true}
    values:
      y0: {meaning: amount at time 0, typical: [5, 20]}
      tau: {meaning: time scale, range: [0, .inf], typical: [1, 4]}
      beta: {meaning: stretching exponent, range: [0, .inf], typical: [0.45, 0.75]}
  weibull-growth:
    field: [growth, kinetics, pharmacology, materials]
    source: "Weibull, 1951, Journal of Applied Mechanics 18, 293"
    formula: ymax*(1 - exp(-(t/tau)**n))
    aliases: [avrami, jmak, weibull-release]
    inputs:
      t: {meaning: time, typical: [0.2, 12]}
    values:
      ymax: {meaning: final level, typical: [50, 100]}
      tau: {meaning: "time of 63% of it", range: [0, .inf], typical: [3, 6]}
      n: {meaning: shape, range: [0, .inf], typical: [1.8, 3.5]}
  second-order-decay:
    field: [kinetics, chemistry, spectroscopy]
    source: "Atkins and de Paula, Physical Chemistry, 2006"
    formula: y0/(1 + t/half)
    aliases: [stern-volmer, harmonic-decline]
    inputs:
      t: {meaning: time, typical: [0, 30]}
    values:
      y0: {meaning: amount at time 0, typical: [1, 5]}
      half: {meaning: first half-life, range: [0, .inf], typical: [2, 8]}
  substrate-inhibition:
    field: [kinetics, biochemistry, growth]
    source: "Haldane, Enzymes, 1930"
    formula: Vmax*S/(Km + S + S**2/Ki)
    aliases: [haldane, andrews]
    inputs:
      S: {meaning: substrate concentration, typical: [0.1, 300], log: true}
    values:
      Vmax: {meaning: top rate without inhibition, typical: [10, 30]}
      Km: {meaning: Michaelis constant, range: [0, .inf], typical: [1, 4]}
      Ki: {meaning: inhibition constant, range: [0, .inf], typical: [20, 60]}
  total-binding:
    field: [pharmacology, biochemistry, adsorption]
    source: "Motulsky and Christopoulos, Fitting Models to Biological Data Using Linear and Nonlinear Regression, 2004"
    formula: Bmax*L/(Kd + L) + NS*L
    aliases: [one-site-total, dual-mode-sorption]
    inputs:
      L: {meaning: ligand concentration, typical: [0.2, 60], log: true}
    values:
      Bmax: {meaning: capacity of the specific sites, range: [0, .inf], typical: [20, 60]}
      Kd: {meaning: dissociation constant, range: [0, .inf], typical: [1, 4]}
      NS: {meaning: slope of the non-specific binding, range: [0, .inf], typical: [0.3, 0.8]}
  two-site-binding:
    field: [pharmacology, biochemistry, adsorption]
    source: "Motulsky and Christopoulos, Fitting Models to Biological Data Using Linear and Nonlinear Regression, 2004"
    formula: B1*L/(Kd1 + L) + B2*L/(Kd2 + L)
    aliases: [dual-site-langmuir]
    inputs:
      L: {meaning: ligand concentration, typical: [0.01, 1000], log: true}
    values:
      B1: {meaning: capacity of one kind of site, range: [0, .inf], typical: [20, 40]}
      Kd1: {meaning: its dissociation constant, range: [0, .inf], typical: [0.1, 0.4]}
      B2: {meaning: capacity of the other, range: [0, .inf], typical: [30, 60]}
      Kd2: {meaning: its dissociation constant, range: [0, .inf], typical: [40, 40]}
  linear-quadratic:
    field: pharmacology
    source: "Chadwick and Leenhouts, 1973, Physics in Medicine and Biology 18, 78"
    formula: S0*exp(-alpha*D - beta*D**2)
    aliases: [cell-survival]
    inputs:
      D: {meaning: radiation dose, typical: [0, 8]}
    values:
      S0: {meaning: survival without radiation, typical: [0.8, 1.2]}
      alpha: {meaning: linear term, range: [0, .inf], typical: [0.15, 0.35]}
      beta: {meaning: quadratic term, range: [0, .inf], typical: [0.03, 0.08]}
  gamma-variate:
    field: [pharmacology, growth]
    source: "Thompson, Starmer, Whalen and McIntosh, 1964, Circulation Research 14, 502"
    formula: A*t**n*exp(-t/tau)
    aliases: [bolus, wood-lactation, gamma-distribution]
    inputs:
      t: {meaning: time, typical: [0.2, 25]}
    values:
      A: {meaning: scale, typical: [1, 4]}
      n: {meaning: exponent of the rise, range: [0, .inf], typical: [1.6, 3]}
      tau: {meaning: time of the decay, range: [0, .inf], typical: [1.5, 3]}
  ricker:
    field: [growth, ecology]
    source: "Ricker, 1954, Journal of the Fisheries Research Board of Canada 11, 559"
    formula: a*x*exp(-b*x)
    aliases: [alpha-function, critical-damping, steele]
    inputs:
      x: {meaning: stock or time, typical: [0.1, 12]}
    values:
      a: {meaning: initial slope, typical: [2, 8]}
      b: {meaning: "inverse of the peak's position", range: [0, .inf], typical: [0.3, 0.7]}
  eyring:
    field: [kinetics, chemistry]
    source: "Eyring, 1935, Journal of Chemical Physics 3, 107"
    formula: A*T*exp(-Theta/T)
    aliases: [transition-state]
    inputs:
      T: {meaning: absolute temperature, typical: [150, 900]}
    values:
      A: {meaning: prefactor, typical: [1, 5]}
      Theta: {meaning: activation enthalpy over the gas constant, range: [0, .inf], typical: [300, 700]}
  vogel-fulcher:
    field: [rheology, materials, chemistry]
    source: "Vogel, 1921, Physikalische Zeitschrift 22, 645; Fulcher, 1925, Journal of the American Ceramic Society 8, 339"
    formula: A*exp(B/(T - T0))
    aliases: [vft, antoine, wlf]
    inputs:
      T: {meaning: absolute temperature, typical: [260, 420]}
    values:
      A: {meaning: limit at high temperature, typical: [0.01, 0.05]}
      B: {meaning: temperature scale, typical: [150, 250]}
      T0: {meaning: temperature of the divergence, typical: [170, 200]}
  richards:
    field: [growth, ecology]
    source: "Richards, 1959, Journal of Experimental Botany 10, 290"
    formula: K/(1 + exp(-r*(t - t0)))**m
    aliases: [generalised-logistic]
    inputs:
      t: {meaning: time, typical: [0, 30]}
    values:
      K: {meaning: final size, typical: [50, 150]}
      r: {meaning: growth rate, range: [0, .inf], typical: [0.9, 1.5]}
      t0: {meaning: time offset, typical: [13, 18]}
      m: {meaning: asymmetry, range: [0, .inf], typical: [0.25, 0.25]}
  von-bertalanffy:
    field: [growth, ecology]
    source: "von Bertalanffy, 1938, Human Biology 10, 181"
    formula: Linf*(1 - exp(-k*(t - t0)))
    aliases: [monomolecular, lagged-rise]
    inputs:
      t: {meaning: age, typical: [1, 15]}
    values:
      Linf: {meaning: final length, range: [0, .inf], typical: [50, 100]}
      k: {meaning: growth rate, range: [0, .inf], typical: [0.2, 0.5]}
      t0: {meaning: age at length 0, typical: [-1.5, 0.5]}
  chapman-richards:
    field: [growth, ecology]
    source: "Richards, 1959, Journal of Experimental Botany 10, 290; Pienaar and Turnbull, 1973, Forest Science 19, 2"
    formula: ymax*(1 - exp(-k*t))**m
    aliases: [bertalanffy-weight]
    inputs:
      t: {meaning: age, typical: [0.5, 30]}
    values:
      ymax: {meaning: final size, typical: [20, 40]}
      k: {meaning: growth rate, range: [0, .inf], typical: [0.15, 0.35]}
      m: {meaning: shape, range: [0, .inf], typical: [2.5, 4]}
  gompertz-makeham:
    field: [growth, ecology]
    source: "Makeham, 1860, Assurance Magazine and Journal of the Institute of Actuaries 8, 301"
    formula: a + b*exp(r*t)
    aliases: [exponential-plus-offset]
    inputs:
      t: {meaning: age, typical: [0, 10]}
    values:
      a: {meaning: constant part, typical: [4, 9]}
      b: {meaning: growing part at age 0, typical: [0.2, 0.8]}
      r: {meaning: its rate, range: [0, .inf], typical: [0.3, 0.5]}
  holling-iii:
    field: [growth, ecology]
    source: "Holling, 1959, Canadian Entomologist 91, 293; Real, 1977, American Naturalist 111, 289"
    formula: a*x**2/(b**2 + x**2)
    aliases: [sigmoid-response]
    inputs:
      x: {meaning: prey density, typical: [0.5, 60]}
    values:
      a: {meaning: top rate, typical: [10, 40]}
      b: {meaning: density at half of it, range: [0, .inf], typical: [6, 18]}
  langmuir:
    field: [adsorption, chemistry]
    source: "Langmuir, 1918, Journal of the American Chemical Society 40, 1361"
    formula: Qmax*K*p/(1 + K*p)
    aliases: [langmuir-isotherm]
    inputs:
      p: {meaning: pressure or concentration, typical: [0.05, 20], log: true}
    values:
      Qmax: {meaning: capacity, typical: [2, 9]}
      K: {meaning: affinity, range: [0, .inf], typical: [0.4, 2]}
  toth:
    field: adsorption
    source: "Tóth, 1971, Acta Chimica Academiae Scientiarum Hungaricae 69, 311"
    formula: Qmax*K*p/(1 + (K*p)**n)**(1/n)
    aliases: [toth-isotherm]
    inputs:
      p: {meaning: pressure, typical: [0.01, 100], log: true}
    values:
      Qmax: {meaning: capacity, range: [0, .inf], typical: [4, 9]}
      K: {meaning: affinity, range: [0, .inf], typical: [1, 5]}
      n: {meaning: heterogeneity, range: [0, .inf], typical: [0.35, 0.6]}
  redlich-peterson:
    field: adsorption
    source: "Redlich and Peterson, 1959, Journal of Physical Chemistry 63, 1024"
    formula: K*p/(1 + (p/p0)**g)
    aliases: [redlich-peterson-isotherm]
    inputs:
      p: {meaning: concentration, typical: [0.05, 200], log: true}
    values:
      K: {meaning: initial slope, typical: [2, 6]}
      p0: {meaning: concentration of the bend, range: [0, .inf], typical: [0.5, 2]}
      g: {meaning: exponent, range: [0, 1], typical: [0.65, 0.85]}
  bet:
    field: [adsorption, chemistry]
    source: "Brunauer, Emmett and Teller, 1938, Journal of the American Chemical Society 60, 309"
    formula: Vm*c*p/((1 - p)*(1 + (c - 1)*p))
    aliases: [brunauer-emmett-teller]
    inputs:
      p: {meaning: pressure over that of saturation, typical: [0.02, 0.7]}
    values:
      Vm: {meaning: capacity of one layer, range: [0, .inf], typical: [2, 9]}
      c: {meaning: energy constant, range: [0, .inf], typical: [20, 100]}
  lognormal:
    field: [general, spectroscopy, ecology]
    source: "Aitchison and Brown, The Lognormal Distribution, 1957"
    formula: Height*exp(-(log(x/Mode)/sigma)**2/2)
    aliases: [log-gaussian]
    inputs:
      x: {meaning: size, typical: [0.01, 300], log: true}
    values:
      Height: {meaning: at the peak, typical: [4, 9]}
      Mode: {meaning: position of the peak, range: [0, .inf], typical: [2, 10]}
      sigma: {meaning: width in the logarithm of x, range: [0, .inf], typical: [0.9, 1.8]}
  dubinin-radushkevich:
    field: adsorption
    source: "Dubinin and Radushkevich, 1947, Proceedings of the Academy of Sciences of the USSR 55, 331"
    formula: Qmax*exp(-(log(p0/p)/E)**2)
    aliases: [pore-filling]
    inputs:
      p: {meaning: "pressure, up to p0", typical: [0.0001, 1], log: true}
    values:
      Qmax: {meaning: capacity of the pores, typical: [4, 9]}
      p0: {meaning: pressure of saturation, range: [0, .inf], typical: [1, 1]}
      E: {meaning: characteristic energy over RT, range: [0, .inf], typical: [3, 6]}
  elovich:
    field: [adsorption, kinetics]
    source: "Low, 1960, Chemical Reviews 60, 267"
    formula: log(1 + alpha*beta*t)/beta
    aliases: [logarithmic-creep]
    inputs:
      t: {meaning: time, typical: [0.1, 300], log: true}
    values:
      alpha: {meaning: initial rate, range: [0, .inf], typical: [1, 4]}
      beta: {meaning: desorption constant, range: [0, .inf], typical: [0.2, 0.6]}
  peleg:
    field: [adsorption, kinetics, pharmacology]
    source: "Peleg, 1988, Journal of Food Science 53, 1216"
    formula: M0 + t/(k1 + k2*t)
    aliases: [hyperbola-plus-offset, emax-baseline]
    inputs:
      t: {meaning: time, typical: [0, 120]}
    values:
      M0: {meaning: content at time 0, typical: [8, 14]}
      k1: {meaning: inverse of the initial rate, range: [0, .inf], typical: [0.3, 1]}
      k2: {meaning: inverse of the total uptake, range: [0, .inf], typical: [0.015, 0.03]}
  herschel-bulkley:
    field: [rheology, materials]
    source: "Herschel and Bulkley, 1926, Kolloid-Zeitschrift 39, 291"
    formula: tau0 + K*rate**n
    aliases: [yield-power-law, ludwik]
    inputs:
      rate: {meaning: shear rate, typical: [0.1, 300], log: true}
    values:
      tau0: {meaning: yield stress, range: [0, .inf], typical: [8, 20]}
      K: {meaning: consistency, range: [0, .inf], typical: [1, 4]}
      n: {meaning: flow index, range: [0, .inf], typical: [0.4, 0.7]}
  casson:
    field: rheology
    source: "Casson, 1959, in Mill (editor), Rheology of Disperse Systems, 84"
    formula: (sqrt(tau0) + sqrt(eta*rate))**2
    aliases: [casson-fluid]
    inputs:
      rate: {meaning: shear rate, typical: [0.1, 300], log: true}
    values:
      tau0: {meaning: yield stress, range: [0, .inf], typical: [5, 15]}
      eta: {meaning: viscosity at high rates, range: [0, .inf], typical: [0.1, 0.5]}
  carreau:
    field: rheology
    source: "Carreau, 1972, Transactions of the Society of Rheology 16, 99"
    formula: eta0*(1 + (lambda*rate)**2)**((n - 1)/2)
    aliases: [carreau-fluid, moffat]
    inputs:
      rate: {meaning: shear rate, typical: [0.02, 300], log: true}
    values:
      eta0: {meaning: viscosity at rest, typical: [10, 50]}
      lambda: {meaning: relaxation time, range: [0, .inf], typical: [0.5, 2]}
      n: {meaning: flow index, range: [-.inf, 1], typical: [0.3, 0.6]}
  maxwell-loss:
    field: [rheology, spectroscopy, materials]
    source: "Ferry, Viscoelastic Properties of Polymers, 1980"
    formula: G*omega*tau/(1 + (omega*tau)**2)
    aliases: [debye-loss]
    inputs:
      omega: {meaning: angular frequency, typical: [0.02, 50], log: true}
    values:
      G: {meaning: modulus, typical: [100, 500]}
      tau: {meaning: relaxation time, range: [0, .inf], typical: [0.4, 2.5]}
  hall-petch:
    field: [materials, rheology]
    source: "Hall, 1951, Proceedings of the Physical Society B 64, 747; Petch, 1953, Journal of the Iron and Steel Institute 174, 25"
    formula: sigma0 + k/sqrt(d)
    aliases: [grain-boundary]
    inputs:
      d: {meaning: grain size, typical: [0.5, 200], log: true}
    values:
      sigma0: {meaning: strength of a single crystal, typical: [60, 150]}
      k: {meaning: strengthening coefficient, typical: [200, 600]}
  sutherland:
    field: [rheology, physics]
    source: "Sutherland, 1893, Philosophical Magazine 36, 507"
    formula: C*T**1.5/(T + S)
    aliases: [gas-viscosity]
    inputs:
      T: {meaning: absolute temperature, typical: [30, 1500], log: true}
    values:
      C: {meaning: scale, typical: [1.0e-06, 2.0e-06]}
      S: {meaning: "Sutherland's temperature", range: [0, .inf], typical: [100, 300]}
  gaussian-on-baseline:
    field: [spectroscopy, physics, astronomy]
    source: "Bevington and Robinson, Data Reduction and Error Analysis for the Physical Sciences, 2003"
    formula: Base + Height*exp(-((x - Centre)/sigma)**2/2)
    aliases: [absorption-line, emission-line]
    inputs:
      x: {meaning: position, typical: [0, 20]}
    values:
      Base: {meaning: level far from the peak, typical: [1.5, 1.5]}
      Height: {meaning: above it, typical: [2, 8]}
      Centre: {meaning: position of the peak, typical: [8, 12]}
      sigma: {meaning: standard deviation, range: [0, .inf], typical: [1.2, 2.5]}
    derived: {FWHM: sqrt(8*log(2))*sigma, area: sqrt(2*pi)*Height*sigma}
  lorentzian-on-baseline:
    field: [spectroscopy, physics]
    source: "Bevington and Robinson, Data Reduction and Error Analysis for the Physical Sciences, 2003"
    formula: Base + Height/(1 + ((x - Centre)/gamma)**2)
    aliases: [resonance-dip]
    inputs:
      x: {meaning: position, typical: [0, 20]}
    values:
      Base: {meaning: level far from the peak, typical: [1.5, 1.5]}
      Height: {meaning: above it, typical: [2, 8]}
      Centre: {meaning: position of the peak, typical: [8, 12]}
      gamma: {meaning: half width at half height, range: [0, .inf], typical: [1, 2.5]}
  driven-oscillator:
    field: [physics, spectroscopy]
    source: "French, Vibrations and Waves, 1971"
    formula: F/sqrt((w0**2 - w**2)**2 + (gamma*w)**2)
    aliases: [resonance]
    inputs:
      w: {meaning: angular frequency, typical: [0.5, 12]}
    values:
      F: {meaning: driving amplitude, range: [0, .inf], typical: [20, 60]}
      w0: {meaning: natural frequency, range: [0, .inf], typical: [4, 7]}
      gamma: {meaning: damping, range: [0, .inf], typical: [1, 2]}
  cauchy-dispersion:
    field: [spectroscopy, physics, materials]
    source: "Cauchy, Mémoire sur la dispersion de la lumière, 1836"
    formula: n0 + B/wavelength**2
    aliases: [refractive-index]
    inputs:
      wavelength: {meaning: wavelength, typical: [0.3, 1.5]}
    values:
      n0: {meaning: index at long wavelengths, typical: [1.4, 1.7]}
      B: {meaning: dispersion, typical: [0.08, 0.2]}
  van-deemter:
    field: [chemistry, spectroscopy]
    source: "van Deemter, Zuiderweg and Klinkenberg, 1956, Chemical Engineering Science 5, 271"
    formula: A + B/u + C*u
    aliases: [plate-height]
    inputs:
      u: {meaning: flow speed, typical: [0.3, 10], log: true}
    values:
      A: {meaning: eddy diffusion, typical: [1, 3]}
      B: {meaning: longitudinal diffusion, range: [0, .inf], typical: [2, 6]}
      C: {meaning: resistance to mass transfer, range: [0, .inf], typical: [0.4, 1]}
  curie-weiss:
    field: [physics, materials, spectroscopy]
    source: "Weiss, 1907, Journal de Physique Théorique et Appliquée 6, 661"
    formula: C/(T - Theta)
    aliases: [susceptibility]
    inputs:
      T: {meaning: absolute temperature, typical: [130, 400]}
    values:
      C: {meaning: Curie constant, typical: [1, 5]}
      Theta: {meaning: Weiss temperature, typical: [40, 100]}
  varshni:
    field: [spectroscopy, physics, materials]
    source: "Varshni, 1967, Physica 34, 149"
    formula: E0 - alpha*T**2/(T + beta)
    aliases: [band-gap]
    inputs:
      T: {meaning: absolute temperature, typical: [5, 600]}
    values:
      E0: {meaning: gap at 0 K, typical: [1.1, 1.6]}
      alpha: {meaning: slope at high temperature, range: [0, .inf], typical: [0.0015, 0.0025]}
      beta: {meaning: temperature of the bend, range: [0, .inf], typical: [150, 400]}
  planck:
    field: [astronomy, physics, spectroscopy]
    source: "Planck, 1901, Annalen der Physik 4, 553"
    formula: A/(wavelength**5*(exp(B/wavelength) - 1))
    aliases: [blackbody]
    inputs:
      wavelength: {meaning: wavelength, typical: [0.2, 3]}
    values:
      A: {meaning: scale, typical: [1, 5]}
      B: {meaning: hc over kT, range: [0, .inf], typical: [2, 4]}
  schechter:
    field: [astronomy, networks, scaling]
    source: "Schechter, 1976, Astrophysical Journal 203, 297"
    formula: phi*(L/Lstar)**alpha*exp(-L/Lstar)
    aliases: [power-law-with-cutoff, truncated-power-law]
    inputs:
      L: {meaning: "luminosity, or a node's degree", typical: [0.2, 12], log: true}
    values:
      phi: {meaning: scale, typical: [1, 4]}
      Lstar: {meaning: where the cut-off sets in, range: [0, .inf], typical: [2, 5]}
      alpha: {meaning: exponent below it, range: [-.inf, 0], typical: [-0.7, -0.3]}
  nfw:
    field: astronomy
    source: "Navarro, Frenk and White, 1996, Astrophysical Journal 462, 563"
    formula: rho0/(r/rs*(1 + r/rs)**2)
    aliases: [navarro-frenk-white]
    inputs:
      r: {meaning: radius, typical: [3, 40]}
    values:
      rho0: {meaning: density scale, typical: [1, 5]}
      rs: {meaning: scale radius, range: [0, .inf], typical: [8, 25]}
  plummer:
    field: astronomy
    source: "Plummer, 1911, Monthly Notices of the Royal Astronomical Society 71, 460"
    formula: rho0/(1 + (r/a)**2)**2.5
    aliases: [plummer-sphere]
    inputs:
      r: {meaning: radius, typical: [0.05, 6]}
    values:
      rho0: {meaning: central density, typical: [1, 5]}
      a: {meaning: core radius, range: [0, .inf], typical: [1.2, 3]}
  pseudo-isothermal:
    field: astronomy
    source: "Begeman, Broeils and Sanders, 1991, Monthly Notices of the Royal Astronomical Society 249, 523"
    formula: Vflat*sqrt(1 - Rc/r*arctan(r/Rc))
    aliases: [cored-halo]
    inputs:
      r: {meaning: radius, typical: [0.5, 25]}
    values:
      Vflat: {meaning: speed far out, typical: [80, 220]}
      Rc: {meaning: core radius, range: [0, .inf], typical: [1, 4]}
  arctan-rotation:
    field: astronomy
    source: "Courteau, 1997, Astronomical Journal 114, 2363"
    formula: 2/pi*Vflat*arctan(r/Rt)
    aliases: [courteau]
    inputs:
      r: {meaning: radius, typical: [0.3, 25]}
    values:
      Vflat: {meaning: speed far out, typical: [80, 220]}
      Rt: {meaning: turnover radius, range: [0, .inf], typical: [1, 4]}
  hernquist-rotation:
    field: astronomy
    source: "Hernquist, 1990, Astrophysical Journal 356, 359"
    formula: sqrt(GM*r)/(r + a)
    aliases: [hernquist]
    inputs:
      r: {meaning: radius, typical: [0.1, 40], log: true}
    values:
      GM: {meaning: mass times the gravitational constant, range: [0, .inf], typical: [100000, 900000]}
      a: {meaning: scale radius, range: [0, .inf], typical: [1, 5]}
  bazin:
    field: astronomy
    source: "Bazin et al., 2009, Astronomy and Astrophysics 499, 653"
    formula: A*exp((t0 - t)/fall)/(1 + exp((t0 - t)/rise))
    aliases: [supernova-light-curve]
    inputs:
      t: {meaning: time, typical: [-25, 80]}
    values:
      A: {meaning: scale, range: [0, .inf], typical: [1, 3]}
      t0: {meaning: time of the rise, typical: [-4, 4]}
      fall: {meaning: time scale of the decline, range: [0, .inf], typical: [20, 40]}
      rise: {meaning: time scale of the rise, range: [0, .inf], typical: [3, 3]}
  maxwell-boltzmann:
    field: [physics, chemistry, astronomy]
    source: "Maxwell, 1860, Philosophical Magazine 19, 19"
    formula: A*v**2*exp(-(v/vp)**2)
    aliases: [maxwell-speeds]
    inputs:
      v: {meaning: speed, typical: [20, 1500]}
    values:
      A: {meaning: scale, typical: [1.0e-08, 5.0e-08]}
      vp: {meaning: most probable speed, range: [0, .inf], typical: [350, 600]}
  zipf-mandelbrot:
    field: [networks, scaling, ecology]
    source: "Mandelbrot, 1953, in Jackson (editor), Communication Theory, 486"
    formula: a/(k + k0)**gamma
    aliases: [shifted-power-law, omori, lomax]
    inputs:
      k: {meaning: degree or rank, typical: [1, 300], log: true}
    values:
      a: {meaning: scale, typical: [100, 500]}
      k0: {meaning: shift, range: [0, .inf], typical: [3, 9]}
      gamma: {meaning: exponent, range: [0, .inf], typical: [1.5, 2.5]}
  amdahl:
    field: [networks, scaling]
    source: "Amdahl, 1967, AFIPS Conference Proceedings 30, 483"
    formula: n/(1 + s*(n - 1))
    aliases: [speed-up]
    inputs:
      n: {meaning: number of processors, typical: [1, 64]}
    values:
      s: {meaning: serial share, range: [0, 1], typical: [0.03, 0.15]}
  universal-scalability:
    field: [networks, scaling]
    source: "Gunther, 1993, Proceedings of the CMG National Conference"
    formula: n/(1 + alpha*(n - 1) + beta*n*(n - 1))
    aliases: [usl, gunther]
    inputs:
      n: {meaning: number of processors, typical: [1, 64]}
    values:
      alpha: {meaning: contention, range: [0, .inf], typical: [0.02, 0.08]}
      beta: {meaning: cost of coherence, range: [0, .inf], typical: [0.0005, 0.002]}
  queue-delay:
    field: networks
    source: "Kleinrock, Queueing Systems, Volume 1: Theory, 1975"
    formula: a/(capacity - load)
    aliases: [mm1, kleinrock]
    inputs:
      load: {meaning: arrival rate, typical: [0.5, 8]}
    values:
      a: {meaning: scale, range: [0, .inf], typical: [1, 4]}
      capacity: {meaning: service rate, range: [0, .inf], typical: [9, 12]}
  sinusoid:
    field: [general, physics, astronomy]
    source: "French, Vibrations and Waves, 1971"
    formula: Mean + A*sin(omega*t + phi)
    aliases: [sine, cosinor, harmonic]
    inputs:
      t: {meaning: time, typical: [0, 10]}
    values:
      Mean: {meaning: middle level, typical: [2, 2]}
      A: {meaning: amplitude, typical: [1, 3]}
      omega: {meaning: angular frequency, typical: [1.5, 3]}
      phi: {meaning: phase, typical: [-2, 2]}
  damped-oscillation:
    field: [general, physics, spectroscopy]
    source: "French, Vibrations and Waves, 1971"
    formula: A*exp(-t/tau)*cos(omega*t + phi)
    aliases: [ring-down, free-induction-decay]
    inputs:
      t: {meaning: time, typical: [0, 10]}
    values:
      A: {meaning: amplitude at time 0, typical: [1, 3]}
      tau: {meaning: decay time, range: [0, .inf], typical: [3, 8]}
      omega: {meaning: angular frequency, typical: [1.5, 3]}
      phi: {meaning: phase, typical: [0.5, 0.5]}
  competitive-inhibition:
    field: [kinetics, biochemistry, pharmacology]
    source: "Cornish-Bowden, Fundamentals of Enzyme Kinetics, 2012"
    formula: Vmax*S/(Km*(1 + I/Ki) + S)
    aliases: [competitive]
    inputs:
      S: {meaning: substrate concentration, typical: [0.3, 60], log: true}
      I: {meaning: inhibitor concentration, typical: [0, 12]}
    values:
      Vmax: {meaning: top rate, typical: [20, 60]}
      Km: {meaning: Michaelis constant, range: [0, .inf], typical: [1, 4]}
      Ki: {meaning: inhibition constant, range: [0, .inf], typical: [2, 6]}
  noncompetitive-inhibition:
    field: [kinetics, biochemistry, pharmacology]
    source: "Cornish-Bowden, Fundamentals of Enzyme Kinetics, 2012"
    formula: Vmax*S/((Km + S)*(1 + I/Ki))
    aliases: [noncompetitive]
    inputs:
      S: {meaning: substrate concentration, typical: [0.3, 60], log: true}
      I: {meaning: inhibitor concentration, typical: [0, 12]}
    values:
      Vmax: {meaning: top rate, typical: [20, 60]}
      Km: {meaning: Michaelis constant, range: [0, .inf], typical: [1, 4]}
      Ki: {meaning: inhibition constant, range: [0, .inf], typical: [2, 6]}
  uncompetitive-inhibition:
    field: [kinetics, biochemistry, pharmacology]
    source: "Cornish-Bowden, Fundamentals of Enzyme Kinetics, 2012"
    formula: Vmax*S/(Km + S*(1 + I/Ki))
    aliases: [uncompetitive]
    inputs:
      S: {meaning: substrate concentration, typical: [0.3, 60], log: true}
      I: {meaning: inhibitor concentration, typical: [0, 12]}
    values:
      Vmax: {meaning: top rate, typical: [20, 60]}
      Km: {meaning: Michaelis constant, range: [0, .inf], typical: [1, 4]}
      Ki: {meaning: inhibition constant, range: [0, .inf], typical: [2, 6]}
  cobb-douglas:
    field: scaling
    source: "Cobb and Douglas, 1928, American Economic Review 18, 139"
    formula: a*x**alpha*z**beta
    aliases: [power-product]
    inputs:
      x: {meaning: one input, typical: [1, 30], log: true}
      z: {meaning: another, typical: [1, 30], log: true}
    values:
      a: {meaning: scale, typical: [1, 5]}
      alpha: {meaning: exponent of the first, typical: [0.2, 0.45]}
      beta: {meaning: exponent of the second, typical: [0.55, 0.9]}
  joint-scaling:
    field: scaling
    source: "Hoffmann et al., 2022, arXiv:2203.15556"
    formula: Floor + A/N**alpha + B/D**beta
    aliases: [chinchilla]
    inputs:
      N: {meaning: size of a model, typical: [1, 1000], log: true}
      D: {meaning: amount of data, typical: [1, 1000], log: true}
    values:
      Floor: {meaning: irreducible loss, typical: [1, 2]}
      A: {meaning: excess for size 1, range: [0, .inf], typical: [3, 6]}
      alpha: {meaning: its exponent, range: [0, .inf], typical: [0.35, 0.35]}
      B: {meaning: excess for one unit of data, range: [0, .inf], typical: [3, 6]}
      beta: {meaning: its exponent, range: [0, .inf], typical: [0.5, 0.5]}
