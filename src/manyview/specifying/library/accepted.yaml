# Named laws that fields accept for the datasets of the study beyond the data. That study leaves out
# each dataset's own. A language model recalled the sources, so check one before you cite it.
format: 1
laws:
  two-powers:
    field: [scaling, physics]
    source: "Donnachie and Landshoff, Physics Letters B, 1992"
    formula: a*x**p + b/x**q
    aliases: [donnachie-landshoff, regge]
    inputs:
      x: {meaning: the size or energy, typical: [0.3, 300], log: true}
    values:
      a: {meaning: the rising term at x = 1, range: [0, .inf], typical: [1, 2]}
      p: {meaning: its exponent, range: [0, .inf], typical: [0.2, 0.35]}
      b: {meaning: the falling term at x = 1, range: [0, .inf], typical: [3, 6]}
      q: {meaning: its exponent, range: [0, .inf], typical: [0.5, 0.9]}
  log-viscosity:
    field: [rheology, materials]
    source: "Fulcher, Journal of the American Ceramic Society, 1925"
    formula: A + B/(T - T0)
    aliases: [fulcher]
    inputs:
      T: {meaning: temperature, typical: [800, 1800]}
    values:
      A: {meaning: the logarithm of the viscosity at high temperature, typical: [-5, -3]}
      B: {meaning: pseudo-activation temperature, typical: [4000, 7000]}
      T0: {meaning: temperature at which the viscosity diverges, range: [0, .inf], typical: [400, 600]}
  wagner:
    field: [chemistry]
    source: "Wagner, Cryogenics, 1973"
    formula: Pc*exp((a*(1 - Tr) + b*(1 - Tr)**1.5 + c*(1 - Tr)**2.5 + d*(1 - Tr)**5)/Tr)
    inputs:
      Tr: {meaning: temperature over the critical one, typical: [0.45, 0.8]}
    values:
      Pc: {meaning: critical pressure, typical: [3000, 6000]}
      a: {meaning: first coefficient, typical: [-8, -6]}
      b: {meaning: second coefficient, typical: [1, 2]}
      c: {meaning: third coefficient, typical: [-3, -1]}
      d: {meaning: fourth coefficient, typical: [-3, -1]}
  birch-murnaghan:
    field: [materials, physics]
    source: "Birch, Physical Review, 1947"
    formula: 1.5*K0*((V0/V)**(7/3) - (V0/V)**(5/3))*(1 + 0.75*(Kp - 4)*((V0/V)**(2/3) - 1))
    inputs:
      V: {meaning: volume, typical: [110, 160]}
    values:
      K0: {meaning: bulk modulus at zero pressure, range: [0, .inf], typical: [200, 280]}
      V0: {meaning: volume at zero pressure, range: [0, .inf], typical: [160, 170]}
      Kp: {meaning: its derivative in pressure, typical: [3, 5.5]}
  polarization-curve:
    field: [chemistry]
    source: "Kim, Lee, Srinivasan and Chamberlin, Journal of the Electrochemical Society, 1995"
    formula: E0 - b*log(i) - R*i - m*exp(n*i)
    aliases: [fuel-cell]
    inputs:
      i: {meaning: current density, typical: [0.02, 1.5]}
    values:
      E0: {meaning: voltage offset, typical: [0.8, 0.9]}
      b: {meaning: Tafel slope, range: [0, .inf], typical: [0.03, 0.06]}
      R: {meaning: resistance, range: [0, .inf], typical: [0.1, 0.2]}
      m: {meaning: size of the loss to mass transport, range: [0, .inf], typical: [0.0001, 0.0003]}
      n: {meaning: its growth with the current, range: [0, .inf], typical: [4, 4.8]}
  shifted-power:
    field: [growth, ecology]
    source: "Wiser, Ribeck and Lenski, Science, 2013"
    formula: (b*t + 1)**a
    aliases: [wiser]
    inputs:
      t: {meaning: time, typical: [0, 100]}
    values:
      b: {meaning: rate, range: [0, .inf], typical: [0.3, 1]}
      a: {meaning: exponent, range: [0, .inf], typical: [0.3, 0.6]}
  cloglog-mortality:
    field: [pharmacology, ecology]
    source: "Abbott, Journal of Economic Entomology, 1925; McCullagh and Nelder, Generalized Linear Models, 1989"
    formula: 1 - (1 - c)*exp(-exp(a + b*dose))
    aliases: [complementary-log-log]
    inputs:
      dose: {meaning: dose, typical: [0, 10]}
    values:
      c: {meaning: mortality of the controls, range: [0, 1], typical: [0.1, 0.3]}
      a: {meaning: intercept, typical: [-5, -3]}
      b: {meaning: slope, typical: [0.6, 0.9]}
  three-phase-decay:
    field: [pharmacology, kinetics]
    source: "Gibaldi and Perrier, Pharmacokinetics, 1982"
    formula: A*exp(-k1*t) + B*exp(-k2*t) + C*exp(-k3*t)
    aliases: [three-compartment]
    inputs:
      t: {meaning: time, typical: [0.01, 60], log: true}
    values:
      A: {meaning: amplitude of the smallest phase, range: [0, .inf], typical: [1, 2]}
      k1: {meaning: its rate constant, range: [0, .inf], typical: [0.04, 0.08]}
      B: {meaning: amplitude of the middle phase, range: [0, .inf], typical: [3, 4]}
      k2: {meaning: its rate constant, range: [0, .inf], typical: [0.6, 1.2]}
      C: {meaning: amplitude of the largest phase, range: [0, .inf], typical: [5, 8]}
      k3: {meaning: its rate constant, range: [0, .inf], typical: [8, 15]}
  weibull-response:
    field: [growth, ecology]
    source: "Reid, Journal of Agricultural Science, 1970"
    formula: a - b*exp(-(x/s)**d)
    aliases: [reid]
    inputs:
      x: {meaning: dose, typical: [0, 10]}
    values:
      a: {meaning: the highest yield, range: [0, .inf], typical: [10, 14]}
      b: {meaning: the rise to it, range: [0, .inf], typical: [6, 9]}
      s: {meaning: scale of the dose, range: [0, .inf], typical: [3, 5]}
      d: {meaning: shape, range: [0, .inf], typical: [1.6, 3]}
  bass:
    field: [growth, networks]
    source: "Bass, Management Science, 1969"
    formula: M*(1 - exp(-(p + q)*t))/(1 + q/p*exp(-(p + q)*t))
    inputs:
      t: {meaning: time, typical: [0, 20]}
    values:
      M: {meaning: the final number of adopters, range: [0, .inf], typical: [60, 95]}
      p: {meaning: rate of innovation, range: [0, .inf], typical: [0.03, 0.06]}
      q: {meaning: rate of imitation, range: [0, .inf], typical: [0.3, 0.5]}
  beddington-deangelis:
    field: [ecology]
    source: "Beddington, Journal of Animal Ecology, 1975"
    formula: a*N/(1 + b*N + c*P)
    inputs:
      N: {meaning: abundance of prey, typical: [1, 100], log: true}
      P: {meaning: abundance of predators, typical: [1, 10]}
    values:
      a: {meaning: attack rate, range: [0, .inf], typical: [0.5, 2]}
      b: {meaning: attack rate times handling time, range: [0, .inf], typical: [0.05, 0.2]}
      c: {meaning: interference, range: [0, .inf], typical: [0.2, 0.8]}
  arditi-akcakaya:
    field: [ecology]
    source: "Arditi and Akçakaya, Oecologia, 1990"
    formula: N*(1 - exp(-a*P/(P**m + b*N)))
    inputs:
      N: {meaning: hosts offered, typical: [2, 150], log: true}
      P: {meaning: parasitoids, typical: [1, 16], log: true}
    values:
      a: {meaning: attack rate, range: [0, .inf], typical: [0.6, 1.2]}
      m: {meaning: interference, range: [0, .inf], typical: [0.4, 0.8]}
      b: {meaning: attack rate times handling time, range: [0, .inf], typical: [0.05, 0.1]}
  square-root-surface:
    field: [growth]
    source: "Heady and Dillon, Agricultural Production Functions, 1961"
    formula: a + b*x + c*z + d*sqrt(x) + f*sqrt(z) + g*sqrt(x*z)
    aliases: [heady]
    inputs:
      x: {meaning: the first nutrient, typical: [0, 300]}
      z: {meaning: the second nutrient, typical: [0, 300]}
    values:
      a: {meaning: yield without either, typical: [5, 15]}
      b: {meaning: linear effect of the first, typical: [-0.45, -0.3]}
      c: {meaning: linear effect of the second, typical: [-0.45, -0.3]}
      d: {meaning: root effect of the first, typical: [6, 8]}
      f: {meaning: root effect of the second, typical: [6, 8]}
      g: {meaning: their interaction, typical: [0.25, 0.4]}
  bethe-weizsaecker:
    field: [physics]
    source: "von Weizsäcker, Zeitschrift für Physik, 1935"
    formula: av*A - a_s*A**(2/3) - ac*Z*(Z - 1)/A**(1/3) - aa*(A - 2*Z)**2/A + d/sqrt(A)
    aliases: [liquid-drop]
    inputs:
      A: {meaning: mass number, typical: [100, 130]}
      Z: {meaning: atomic number, typical: [40, 60]}
    values:
      av: {meaning: volume term, typical: [15, 16]}
      a_s: {meaning: surface term, typical: [16, 18]}
      ac: {meaning: Coulomb term, typical: [0.68, 0.72]}
      aa: {meaning: asymmetry term, typical: [22, 24]}
      d: {meaning: pairing term, typical: [10, 12]}
  farquhar:
    field: [ecology, biochemistry]
    source: "Farquhar, von Caemmerer and Berry, Planta, 1980"
    formula: (Ci - G)*min(Vc/(Ci + Km), J/(4*Ci + 8*G)) - Rd
    inputs:
      Ci: {meaning: internal CO₂, typical: [50, 1500]}
    values:
      G: {meaning: compensation point, range: [0, .inf], typical: [38, 45]}
      Vc: {meaning: the highest rate of carboxylation, range: [0, .inf], typical: [70, 90]}
      Km: {meaning: its half-saturation, range: [0, .inf], typical: [650, 750]}
      J: {meaning: rate of electron transport, range: [0, .inf], typical: [130, 150]}
      Rd: {meaning: respiration, range: [0, .inf], typical: [0.5, 1.5]}
