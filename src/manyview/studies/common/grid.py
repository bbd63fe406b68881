"""Which runs a study has, and where their files are."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

REGRESSION = "regression_"  # how the 2018 study's files and folders begin
PUBLISHED = "published"  # the name of its authors' runs, as a study and as a download


class RunKey(NamedTuple):
    engine: str
    dataset: str
    config: str
    seed: int

    def __str__(self) -> str:
        return " ".join(map(str, self))

    @classmethod
    def of(cls, row: Mapping[Any, Any]) -> "RunKey":
        return cls(row["engine"], row["dataset"], row["config"], int(row["seed"]))


@dataclass(frozen=True)
class Grid:
    name: str
    engines: list[str]
    datasets: list[str]
    configs: list[str]
    seeds: list[int]
    prefix: str = ""
    max_seeds: Mapping[str, int] = field(default_factory=dict)  # of the engines that have fewer

    def runs(self) -> list[RunKey]:
        return [key for engine in self.engines for key in self.runs_of(engine)]

    def runs_of(self, engine: str) -> list[RunKey]:
        seeds = self.seeds[: self.max_seeds.get(engine)]
        return [RunKey(engine, *values) for values in product(self.datasets, self.configs, seeds)]

    @property
    def target(self) -> str:
        """What `manyview run` is told to make these runs."""
        return self.prefix.partition("_")[0]

    @property
    def results(self) -> str:
        return f"results/{self.name}"

    @property
    def figures(self) -> str:
        return f"figures/{self.name}"

    @property
    def runs_folder(self) -> str:
        return f"{self.results}/{self.prefix}runs"

    def split_file(self, dataset: str, seed: int | str) -> str:
        return f"data/processed/{self.name}/{self.prefix}{dataset}/seed{seed}.csv"

    def table_file(self, dataset: str) -> str:
        """What a dataset's recipe makes of its raw files."""
        return f"data/processed/{self.name}/{dataset}/table.csv"

    def names_file(self, dataset: str, seed: int | str) -> str:
        """What the split's columns are called in the dataset."""
        return f"{self.split_file(dataset, seed).removesuffix('.csv')}.names.json"

    def run_file(self, engine: str, dataset: str, config: str, seed: int | str) -> str:
        return f"{self.runs_folder}/{engine}/{dataset}/{config}/seed{seed}.json"

    def check_file(self, engine: str) -> str:
        return f"{self.results}/{self.prefix}engines/{engine}.json"

    def log_file(self, engine: str, dataset: str, config: str, seed: int | str) -> str:
        return f"{self.results}/logs/{self.prefix}search/{engine}/{dataset}/{config}/seed{seed}.log"
