"""Writes the simulated data of the manual's how-to pages, beside this file."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.integrate import solve_ivp

HERE = Path(__file__).parent


def plate() -> pd.DataFrame:
    """Three compounds in triplicate, with one top and one bottom."""
    random, dose = np.random.default_rng(0), np.repeat([0, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30], 3)
    truths = {"compound A": (0.12, 1.0), "compound B": (0.9, 1.6), "compound C": (4.0, 1.0)}
    signals = {
        name: random.normal(8 + 92 / (1 + (dose / ec50) ** slope), 4).round(1)
        for name, (ec50, slope) in truths.items()
    }
    return pd.DataFrame({"dose (µM)": dose} | signals)


def decays() -> pd.DataFrame:
    """A first-order decay at seven temperatures, whose rate follows Arrhenius' law."""
    random = np.random.default_rng(0)
    kelvin, time = np.repeat(np.arange(290, 351, 10), 15), np.tile(np.linspace(0, 28, 15), 7)
    left = 100 * np.exp(-2e4 * np.exp(-4000 / kelvin) * time)
    return pd.DataFrame(
        {"T (K)": kelvin, "time (h)": time, "left (%)": random.normal(left, 0.7).round(1)}
    )


def drift() -> pd.DataFrame:
    """Four decays on a background that grows with the square of time."""
    random, time = np.random.default_rng(0), np.tile(np.linspace(0, 10, 41), 4)
    run = np.repeat(range(4), 41)
    height, rate, growth = (
        np.array(one)[run] for one in ([5, 8, 6, 9], [0.5, 1.2, 0.8, 0.6], [0.02, 0.05, 0.03, 0.01])
    )
    signal = random.normal(height * np.exp(-rate * time) + growth * time**2, 0.03).round(3)
    return pd.DataFrame({"view": [f"run {one + 1}" for one in run], "time": time, "signal": signal})


def patients() -> pd.DataFrame:
    """A drug's level in 48 patients, with one to three samples each. Arm B clears it faster."""
    random, rows = np.random.default_rng(0), []
    for patient in range(48):
        arm, weight = "AB"[patient % 2], round(random.uniform(45, 110))
        typical = [9 * 70 / weight, 1.2, 0.15 if arm == "B" else 0.1]
        A, ka, ke = typical * np.exp(random.normal(0, [0.2, 0.3, 0.25]))
        count = random.choice([1, 2, 3], p=[0.1, 0.3, 0.6])
        for time in np.sort(random.choice([0.5, 1, 2, 4, 8, 12, 24], count, replace=False)):
            level = A * (np.exp(-ke * time) - np.exp(-ka * time)) * random.normal(1, 0.1)
            cell = "<0.25" if level < 0.25 else f"{level:.2f}"
            rows.append((f"P{patient + 1}", arm, weight, time, cell))
    return pd.DataFrame(rows, columns=["patient", "arm", "weight (kg)", "time (h)", "level (mg/L)"])


def reaction() -> pd.DataFrame:
    """Four runs in which an enzyme turns S into P, which decays. P is measured half as often."""
    random, time, runs = np.random.default_rng(0), np.arange(0, 61, 3), []

    def rates(_: float, amounts: np.ndarray) -> list[float]:
        turnover = 5 * amounts[0] / (30 + amounts[0])
        return [-turnover, turnover - 0.04 * amounts[1]]

    for run, first in enumerate((25, 50, 100, 200), start=1):
        S, P = solve_ivp(rates, (0, 60), [first, 0], t_eval=time, rtol=1e-9).y
        S, P = random.normal(S, 1.5).round(1), random.normal(P, 0.4).round(2)
        columns = {"time (min)": time, "S (mM)": S, "P (mM)": np.where(time % 6, np.nan, P)}
        runs.append(pd.DataFrame({"view": f"run {run}"} | columns))
    return pd.concat(runs)


def injections() -> pd.DataFrame:
    """Twenty patients who get three injections, with three samples each."""
    random, rows = np.random.default_rng(0), []
    for patient in range(1, 21):
        clearance, volume = [2.5, 30] * np.exp(random.normal(0, [0.3, 0.2]))
        doses = [(0, 200), (12, 100), (24, 100)]
        rows += [(f"P{patient}", time, amount, None) for time, amount in doses]
        for time in np.sort(random.choice([1, 4, 10, 14, 22, 26, 36, 48], 3, replace=False)):
            left = sum(
                one * np.exp(-clearance / volume * (time - at)) for at, one in doses if at < time
            )
            rows.append(
                (f"P{patient}", time, None, round(left / volume * random.normal(1, 0.06), 2))
            )
    return pd.DataFrame(rows, columns=["patient", "time (h)", "dose (mg)", "level (mg/L)"])


def heater() -> pd.DataFrame:
    """A block in a room at 20 degrees, whose heater is switched every ten minutes."""
    random, power, rises = np.random.default_rng(0), np.repeat([0, 40, 15, 60, 0, 30], 10), [0.0]
    for held in power[:-1]:
        rises.append(0.5 * held + (rises[-1] - 0.5 * held) * np.exp(-1 / 8))
    temperature = random.normal(20 + np.array(rises), 0.2).round(2)
    return pd.DataFrame({"t (min)": range(60), "power (W)": power, "T (degC)": temperature})


def events() -> pd.DataFrame:
    """Twelve patients in NONMEM's format, who get four infusions of two hours, twelve apart."""
    random, rows, starts = np.random.default_rng(0), [], np.arange(0, 48, 12)
    for patient in range(1, 13):
        clearance, volume = [2.5, 30] * np.exp(random.normal(0, [0.3, 0.2]))
        rate = clearance / volume
        rows.append((patient, 0, 200, 100, 3, 12, ".", 1))
        for time in (2, 6, 12, 38, 48, 60):
            infused = (time - starts).clip(0, 2)
            filled = 100 / clearance * -np.expm1(-rate * infused)
            level = np.sum(filled * np.exp(-rate * (time - starts - infused).clip(0)))
            rows.append((patient, time, *"....", f"{level * random.normal(1, 0.06):.2f}", 0))
    return pd.DataFrame(rows, columns=["ID", "TIME", "AMT", "RATE", "ADDL", "II", "DV", "EVID"])


def release() -> pd.DataFrame:
    """Three tablets. Each hour's release is measured with an error of 10%, and then summed."""
    random, time, tablets = np.random.default_rng(0), np.arange(1, 13), []
    for tablet, rate in enumerate((0.2, 0.3, 0.4), start=1):
        hourly = np.diff(-100 * np.expm1(-rate * time), prepend=0) * random.normal(1, 0.1, 12)
        columns = {"t (h)": time, "released (%)": hourly.cumsum().round(1)}
        tablets.append(pd.DataFrame({"view": f"tablet {tablet}"} | columns))
    return pd.concat(tablets)


def relaxation() -> pd.DataFrame:
    """A polymer's modulus at six temperatures. Its times shift by the WLF law, about 300 K."""
    random = np.random.default_rng(0)
    kelvin, time = np.repeat(np.arange(300, 351, 10), 21), np.tile(np.geomspace(1, 300, 21), 6)
    reduced = time * 10 ** (9 * (kelvin - 300) / (60 + kelvin - 300))
    modulus = 900 * np.exp(-((reduced / 20) ** 0.45)) + 12 / (1 + (reduced / 3e4) ** 0.7)
    measured = [f"{value:.4g}" for value in modulus * random.normal(1, 0.01, len(time))]
    return pd.DataFrame({"T (K)": kelvin, "t (s)": time.round(3), "E (MPa)": measured})


if __name__ == "__main__":
    of_formulas = plate, decays, drift, patients, release, relaxation
    for simulate in (*of_formulas, reaction, injections, heater, events):
        simulate().to_csv(HERE / f"{simulate.__name__}.csv", index=False)
