"""Coverage-guided fuzzing of what takes untrusted input. A crash or a hang ends it with a file.

    uv run --group test --with atheris python -m tests.fuzzing TARGET FOLDER [LIBFUZZER_FLAG ...]

TARGET is `query`, `mask` or `readers`. FOLDER keeps the inputs that were found, for the next run.
"""

import sys
from importlib import import_module
from pathlib import Path

import atheris

HANG_SECONDS = 30


def main(name, folder, *flags):
    with atheris.instrument_imports(include=["backscroll", "backscroll_scanner"]):
        target = import_module(f"{__package__}.{name}")
    corpus = Path(folder, name)
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target.seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)
    options = [f"-timeout={HANG_SECONDS}", f"-artifact_prefix={corpus}-", *flags]
    mutator = {"custom_mutator": target.mutate} if hasattr(target, "mutate") else {}
    atheris.Setup([sys.argv[0], str(corpus), *options], target.run, **mutator)
    atheris.Fuzz()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[2:] else __doc__)
