#!/usr/bin/env python3
"""Regenerates the bundled price snapshot and its licence notices from the genai-prices and LiteLLM wheels.

The wheels are only read, never installed or run. The conversion is the one that `tokledger prices refresh` uses.
"""

import argparse
import ast
import datetime
import json
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "crates/pricing/data"
PACKAGES = {
    "genai-prices": "https://github.com/pydantic/genai-prices",
    "litellm": "https://github.com/BerriAI/litellm",
}


def as_json(node):
    """The value that genai-prices' JSON feed has for an expression of its generated data.py."""
    if isinstance(node, (ast.List, ast.Tuple)):
        return [as_json(item) for item in node.elts]
    if not isinstance(node, ast.Call):
        return ast.literal_eval(node)
    name, arguments = ast.unparse(node.func), [as_json(argument) for argument in node.args]
    if name == "Decimal":
        return arguments[0]
    if name == "datetime.date":
        return datetime.date(*arguments).isoformat()
    if name == "datetime.time":
        return datetime.time(*arguments).isoformat() + "Z"
    return {keyword.arg.rstrip("_"): as_json(keyword.value) for keyword in node.keywords}


def open_wheel(folder, package):
    (path,) = folder.glob(package.replace("-", "_") + "-*.whl")
    return zipfile.ZipFile(path)


def notice(package, wheel):
    (licence,) = [name for name in wheel.namelist() if name.endswith(".dist-info/licenses/LICENSE")]
    version = Path(wheel.filename).name.split("-")[1]
    return f"== {package} {version}, {PACKAGES[package]} ==\n\n{wheel.read(licence).decode().strip()}\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wheels", type=Path, help="a folder with both wheels (default: download the newest)")
    parser.add_argument("--date", default=datetime.date.today(), type=datetime.date.fromisoformat,
                        help="the snapshot's date (default: today)")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        scratch = Path(scratch)
        if not options.wheels:
            download = ["pip", "download", "--quiet", "--no-deps", "--only-binary=:all:", "--dest", scratch]
            subprocess.run([sys.executable, "-m", *download, *PACKAGES], check=True)
        wheels = {package: open_wheel(options.wheels or scratch, package) for package in PACKAGES}

        providers = ast.parse(wheels["genai-prices"].read("genai_prices/data.py")).body[-1].value
        genai_prices, litellm = scratch / "genai-prices.json", scratch / "litellm.json"
        genai_prices.write_text(json.dumps(as_json(providers)))
        litellm.write_bytes(wheels["litellm"].read("litellm/model_prices_and_context_window_backup.json"))

        build = ["cargo", "run", "--quiet", "-p", "tokledger-pricing", "--example", "build_snapshot", "--"]
        snapshot = subprocess.run([*build, genai_prices, litellm, f"{options.date}T00:00:00Z"],
                                  cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
        notices = ["The bundled price snapshot is converted from these data sets.\n"]
        notices += [notice(package, wheel) for package, wheel in wheels.items()]
        (DATA / "snapshot.tsv").write_bytes(snapshot)
        (DATA / "NOTICES.txt").write_bytes("\n".join(notices).encode())


if __name__ == "__main__":
    main()
