import re
from pathlib import Path

from setuptools import find_packages, setup

HERE = Path(__file__).parent
VERSION = re.findall(r'__version__ = "(.+)"', (HERE / "skstance/__init__.py").read_text())[0]
MATPLOTLIB = "matplotlib>=3.9"
DASK = "dask[distributed]>=2024.12"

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
        "Programming Language :: Python :: 3",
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
    python_requires=">=3.11",
    # `tox -e lowest` runs the tests on exactly these versions.
    install_requires=[
        "cachetools>=5.3",
        "cattrs>=24.1",
        "diskcache>=5.6.3",
        "filelock>=3.13",
        "joblib>=1.4",
        "numpy>=2",
        "pandas>=2.2.2",
        "pooch>=1.8",
        "py3langid>=0.4",
        "pyarrow>=16",
        "python-calamine>=0.12",
        "regex>=2024.4.16",
        "scikit-learn>=1.6.1",
        "scipy>=1.13",
        "skorch>=1.2",
        "snowballstemmer>=2.2",
        "tokenizers>=0.22",
        "torch>=2.6",
        "tqdm>=4.66",
        "transformers>=5.4",
    ],
    extras_require={
        "benchmarks": [
            "nltk>=3.9",
            "onnx>=1.17",
            "onnxruntime>=1.20",
            "ppi-python>=0.2",
            "setfit>=1.1",
            "tabulate>=0.9",
        ],
        "dask": [DASK],
        "docs": [MATPLOTLIB, "furo>=2024.8", "myst-parser>=4", "numpydoc>=1.8", "sphinx>=8"],
        "lint": ["mypy", "ruff", "types-cachetools"],
        "plot": [MATPLOTLIB],
        "test": [
            DASK,
            MATPLOTLIB,
            "hypothesis>=6.100",
            "openpyxl>=3.1",
            "polars>=1.20",
            "pytest>=8",
            "pytest-xdist>=3.6",
        ],
    },
)
