import re
from pathlib import Path

from setuptools import find_packages, setup

HERE = Path(__file__).parent
VERSION = re.findall(r'__version__ = "(.+)"', (HERE / "skstance/__init__.py").read_text())[0]
MATPLOTLIB = "matplotlib>=3.11"
OPENAI = "openai>=3.80"
DASK = "dask[distributed]>=2027.1"

setup(
    name="skstance",
    version=VERSION,
    description="Stance detection as scikit-learn estimators",
    long_description=(HERE / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    author="The skstance developers",
    license="BSD-3-Clause",
    license_files=["LICENSE"],
    classifiers=[
        "Intended Audience :: Science/Research",
        "Programming Language :: Python :: 3.14",
        "Programming Language :: Python :: 3.15",
        "Topic :: Text Processing :: Linguistic",
        "Typing :: Typed",
    ],
    packages=find_packages(include=["skstance", "skstance.*"]),
    package_data={
        "skstance": [
            "py.typed",
            "_language/corpus/*.csv",
            "_stance_head/weights/*.npz",
            "_storage/*.json",
            "datasets/sample.tsv",
        ]
    },
    entry_points={"console_scripts": ["skstance = skstance.cli:main"]},
    python_requires=">=3.14",
    # `tox -e lowest` runs the tests on exactly these versions.
    install_requires=[
        "cachetools>=8.0",
        "cattrs>=26.2",
        "click>=8.5",
        "diskcache>=5.6.4",
        "filelock>=4.7",
        "formulaic>=1.2",
        "joblib>=1.6",
        "numpy>=2.6",
        "openpyxl>=3.1",
        "pandas>=3.1",
        "pooch>=1.9",
        "py3langid>=0.4",
        "pyarrow>=27.0",
        "python-calamine>=0.12",
        "regex>=2027.1.8",
        "scikit-learn>=1.10",
        "scipy>=1.18",
        "skorch>=1.4",
        "snowballstemmer>=3.2",
        "tokenizers>=0.23",
        "torch>=2.16",
        "tqdm>=4.70",
        "transformers>=5.27",
    ],
    extras_require={
        "benchmarks": [
            "nltk>=3.10",
            "onnx>=1.24",
            "onnxruntime>=1.32",
            "ppi-python>=0.2",
            "setfit>=1.2",
            "tabulate>=0.10",
        ],
        "dask": [DASK],
        "docs": [MATPLOTLIB, "furo>=2025.12", "myst-parser>=5.2", "numpydoc>=1.11", "sphinx>=9.2"],
        "lint": ["mypy", "ruff", "types-cachetools"],
        "llm": [OPENAI],
        "plot": [MATPLOTLIB],
        "test": [
            DASK,
            MATPLOTLIB,
            OPENAI,
            "hypothesis>=6.179",
            "polars>=2.2",
            "pytest>=9.2",
            "pytest-xdist>=3.9",
            "transformers[serving]",
        ],
    },
)
