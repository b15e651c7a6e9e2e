"""Whose data each public crowd is, and exactly which files hold it."""

from dataclasses import dataclass

_GITHUB = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class File:
    name: str
    url: str  # pinned to a commit
    sha256: str


@dataclass(frozen=True)
class DataSet:
    title: str
    credit: str
    licence: str  # as its publishers state it
    files: tuple[File, ...]


DATA_SETS = {
    "forecastbench-supers": DataSet(
        title="Superforecasters",
        credit="Forecasting Research Institute; Karger et al. (ICLR 2025)",
        licence="CC BY-SA 4.0",
        files=(
            File(
                "forecastbench-supers.json",
                f"{_GITHUB}/forecastingresearch/forecastbench-datasets/"
                "c06d4d7ff73030ab39b71c53d19643c536d480a5/datasets/forecast_sets/2024-07-21/"
                "2024-07-21.ForecastBench.human_super_individual.json",
                "1465e7d9a94b7475c91897d40a71cd50a837aa1d48f75426f4f39b36cf2ea9c6",
            ),
            File(
                "forecastbench-resolutions.json",
                f"{_GITHUB}/forecastingresearch/forecastbench-datasets/"
                "9abcac9fdcca2fe0f6bab83f87937ba0bd294630/datasets/resolution_sets/"
                "2024-07-21_resolution_set.json",
                "9b831e666f3288d1f2aa81d544753bba4373ad06e9eeed36c80f68c49212e2f4",
            ),
        ),
    ),
    "llm-deliberation": DataSet(
        title="Language models",
        credit="Schneider and Schramm (2025), arXiv:2512.22625",
        licence="MIT",
        files=(
            File(
                "llm-deliberation.csv",
                f"{_GITHUB}/priorb-source/delib-ai-wisdom/"
                "e9202be0044a6adf3581ef14ec974cd1cfbe0684/data/analysis/"
                "forecasts.csv",
                "2315e231c3b0c3a260d6c07f360eff1777d3707d3e91eda788b8a2af118fb2cf",
            ),
        ),
    ),
    "solar-flares-c1": DataSet(
        title="Solar flares",
        credit="Leka and Park (2019), doi:10.7910/DVN/HYP74O, and Leka et al. (2019a); "
        "merged by Dimitriadis, Gneiting and Jordan (2021)",
        licence="CC0; the package that merged the files is GPL-3",
        files=(
            File(
                "solar-flares-c1.csv",
                f"{_GITHUB}/TimoDimi/replication_DGJ20/"
                "193cf2fd986544c42abd01a1c94de17f4fc04a0a/data/"
                "SF.FC.C1.csv",
                "dfe181aa2bb41852f754f9487ca04bfe568ec19a6b21e1b13e7ab28951951773",
            ),
        ),
    ),
    "replication-surveys": DataSet(
        title="Replication surveys",
        credit="Dreber et al. (2015), Camerer et al. (2016, 2018) and Forsell et al. (2018); "
        "pooled by Michael Gordon",
        licence="CC0",
        files=(
            File(
                "replication-surveys.csv",
                f"{_GITHUB}/MichaelbGordon/pooledmaRket/"
                "8585751e6dcc4729be51126fcdbab9db833869ff/"
                "All%20Survey%20Data.csv",
                "f4ba748a42b4e9ad1ae799f1a212999e4808fdd8c58d031c852ac9d28789f552",
            ),
            File(
                "replication-outcomes.csv",
                f"{_GITHUB}/MichaelbGordon/pooledmaRket/"
                "8585751e6dcc4729be51126fcdbab9db833869ff/"
                "All%20Study%20Data.csv",
                "57e43419de887184136ce332ca122e5000a405fe1a089eb301f7c72667b316ca",
            ),
        ),
    ),
}
FILES = tuple(file for data_set in DATA_SETS.values() for file in data_set.files)
