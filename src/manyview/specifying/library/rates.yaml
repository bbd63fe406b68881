# Named rate laws. The y columns are a law's states of the same names, or else its states in order.
format: 1
laws:
  first-order-rate:
    field: [kinetics, chemistry, pharmacology, physics]
    source: "Atkins and de Paula, Physical Chemistry, 2006"
    formula: dA/dt = -k*A
    inputs: {t: time}
    values:
      k: {meaning: rate constant, range: [0, .inf], typical: [0.2, 0.6]}
      A_0: {meaning: first amount, typical: [5, 20]}
    derived: {half_life: log(2)/k}
  second-order-rate:
    field: [kinetics, chemistry]
    source: "Atkins and de Paula, Physical Chemistry, 2006"
    formula: dA/dt = -k*A**2
    inputs: {t: time}
    values:
      k: {meaning: rate constant, range: [0, .inf], typical: [0.05, 0.1]}
      A_0: {meaning: first amount, typical: [5, 20]}
  nth-order-rate:
    field: [kinetics, chemistry]
    source: "Atkins and de Paula, Physical Chemistry, 2006"
    formula: dA/dt = -k*A**n
    inputs: {t: time}
    values:
      k: {meaning: rate constant, range: [0, .inf], typical: [0.1, 0.2]}
      n: {meaning: order, range: [0, .inf], typical: [1.4, 1.6]}
      A_0: {meaning: first amount, typical: [5, 20]}
  relaxation:
    field: [physics, kinetics, pharmacology]
    source: "Newton, 1701, Philosophical Transactions 22, 824"
    formula: dT/dt = k*(level - T)
    aliases: [turnover]
    inputs: {t: time}
    values:
      k: {meaning: rate of approach, range: [0, .inf], typical: [0.2, 0.6]}
      level: {meaning: final value, typical: [20, 30]}
      T_0: {meaning: first value, typical: [60, 90]}
  logistic-rate:
    field: [growth, ecology]
    source: "Verhulst, 1838, Correspondance Mathématique et Physique 10, 113"
    formula: dN/dt = r*N*(1 - N/K)
    inputs: {t: time}
    values:
      r: {meaning: growth rate, range: [0, .inf], typical: [0.8, 1.3]}
      K: {meaning: carrying capacity, range: [0, .inf], typical: [80, 120]}
      N_0: {meaning: first size, typical: [2, 8]}
  gompertz-rate:
    field: [growth]
    source: "Gompertz, 1825, Philosophical Transactions 115, 513"
    formula: dN/dt = r*N*log(K/N)
    inputs: {t: time}
    values:
      r: {meaning: growth rate, range: [0, .inf], typical: [0.4, 0.7]}
      K: {meaning: final size, range: [0, .inf], typical: [80, 120]}
      N_0: {meaning: first size, range: [0, .inf], typical: [2, 8]}
  substrate-depletion:
    field: [kinetics, biochemistry, pharmacology]
    source: "Michaelis and Menten, 1913, Biochemische Zeitschrift 49, 333"
    formula: dS/dt = -Vmax*S/(Km + S)
    aliases: [michaelis-menten-rate, saturable-elimination]
    inputs: {t: time}
    values:
      Vmax: {meaning: highest rate, range: [0, .inf], typical: [12, 18]}
      Km: {meaning: S at half of that, range: [0, .inf], typical: [15, 25]}
      S_0: {meaning: first amount, typical: [40, 90]}
  progress-curve:
    field: [kinetics, biochemistry]
    source: "Michaelis and Menten, 1913, Biochemische Zeitschrift 49, 333"
    formula: dP/dt = Vmax*(total - P)/(Km + total - P)
    inputs: {t: time}
    values:
      Vmax: {meaning: highest rate, range: [0, .inf], typical: [12, 18]}
      total: {meaning: product once all substrate is used, typical: [40, 90]}
      Km: {meaning: substrate at half the highest rate, range: [0, .inf], typical: [15, 25]}
      P_0: {meaning: first amount, typical: [0, 2]}
  consecutive-reactions:
    field: [kinetics, chemistry, pharmacology]
    source: "Atkins and de Paula, Physical Chemistry, 2006"
    formula: dA/dt = -k1*A; dB/dt = k1*A - k2*B; dC/dt = k2*B
    inputs: {t: time}
    values:
      k1: {meaning: rate from A to B, range: [0, .inf], typical: [0.6, 1]}
      k2: {meaning: rate from B to C, range: [0, .inf], typical: [0.2, 0.35]}
      A_0: {typical: [5, 10]}
      B_0: {typical: [0, 1]}
      C_0: {typical: [0, 1]}
  reversible-reaction:
    field: [kinetics, chemistry]
    source: "Atkins and de Paula, Physical Chemistry, 2006"
    formula: dA/dt = kb*B - kf*A; dB/dt = kf*A - kb*B
    inputs: {t: time}
    values:
      kf: {meaning: forward rate, range: [0, .inf], typical: [0.3, 0.5]}
      kb: {meaning: backward rate, range: [0, .inf], typical: [0.1, 0.2]}
      A_0: {typical: [5, 10]}
      B_0: {typical: [0, 2]}
  monod-growth:
    field: [growth, biochemistry]
    source: "Monod, 1949, Annual Review of Microbiology 3, 371"
    formula: dN/dt = mu*N*S/(Ks + S); dS/dt = -mu*N*S/(Ks + S)/gain
    inputs: {t: time}
    values:
      mu: {meaning: highest growth rate, range: [0, .inf], typical: [0.6, 0.8]}
      Ks: {meaning: S at half of that, range: [0, .inf], typical: [2, 3]}
      gain: {meaning: cells from each unit of S, range: [0, .inf], typical: [0.4, 0.6]}
      N_0: {typical: [0.1, 0.3]}
      S_0: {typical: [8, 12]}
  sir:
    field: [epidemiology]
    source: "Kermack and McKendrick, 1927, Proceedings of the Royal Society A 115, 700"
    formula: dS/dt = -beta*S*I; dI/dt = beta*S*I - gamma*I; dR/dt = gamma*I
    inputs: {t: time}
    values:
      beta: {meaning: rate of infection for each pair, range: [0, .inf], typical: [0.002, 0.003]}
      gamma: {meaning: rate of recovery, range: [0, .inf], typical: [0.4, 0.6]}
      S_0: {typical: [700, 900]}
      I_0: {typical: [5, 20]}
      R_0: {typical: [0, 20]}
  predator-prey:
    field: [ecology]
    source: "Volterra, 1926, Nature 118, 558"
    formula: dprey/dt = prey*(r - a*predator); dpredator/dt = predator*(b*prey - m)
    aliases: [lotka-volterra]
    inputs: {t: time}
    values:
      r: {meaning: growth rate of the prey, range: [0, .inf], typical: [1, 1.4]}
      a: {meaning: rate of attack, range: [0, .inf], typical: [0.08, 0.12]}
      b: {meaning: gain of the predators, range: [0, .inf], typical: [0.04, 0.06]}
      m: {meaning: their death rate, range: [0, .inf], typical: [1, 1.5]}
      prey_0: {typical: [30, 50]}
      predator_0: {typical: [4, 8]}
  competition:
    field: [ecology]
    source: "Gause, The Struggle for Existence, 1934"
    formula: dN1/dt = N1*(r1 - a11*N1 - a12*N2); dN2/dt = N2*(r2 - a21*N1 - a22*N2)
    inputs: {t: time}
    values:
      r1: {meaning: growth rate of the first, range: [0, .inf], typical: [1.8, 2.2]}
      r2: {meaning: and of the second, range: [0, .inf], typical: [1, 1.2]}
      a11: {range: [0, .inf], typical: [0.009, 0.011]}
      a12: {range: [0, .inf], typical: [0.008, 0.01]}
      a21: {range: [0, .inf], typical: [0.002, 0.003]}
      a22: {range: [0, .inf], typical: [0.006, 0.008]}
      N1_0: {typical: [2, 20]}
      N2_0: {typical: [2, 20]}
  damped-oscillator-rates:
    field: [physics]
    source: "Strogatz, Nonlinear Dynamics and Chaos, 1994"
    formula: dx/dt = v; dv/dt = -omega**2*x - damping*v
    inputs: {t: time}
    values:
      omega: {meaning: angular frequency without damping, range: [0, .inf], typical: [1.5, 2.5]}
      damping: {range: [0, .inf], typical: [0.3, 0.5]}
      x_0: {typical: [1, 2]}
      v_0: {typical: [-1, 1]}
