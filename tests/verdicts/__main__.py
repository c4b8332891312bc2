"""How often each verdict is a false alarm, and how often it finds an effect that is there."""

import argparse
import sys

from joblib import Parallel, delayed

from tests.verdicts.table import collected, markdown, measured, meets_limit


def main(arguments):
    parser = argparse.ArgumentParser("python -m tests.verdicts", description=__doc__)
    parser.add_argument("runs", nargs="?", default="1000", help="simulated runs for each rate")
    parser.add_argument("modules", nargs="*", help="modules of this folder (default: all)")
    asked = parser.parse_args(arguments)
    runs, modules = asked.runs, asked.modules
    if not runs.isdecimal():
        runs, modules = parser.get_default("runs"), [runs, *modules]
    known = collected()
    if not int(runs) or set(modules) - set(known):
        parser.error(f"give a number of runs above zero, and modules among {', '.join(known)}")
    cases = [case for name in modules or known for case in known[name]]
    rates = Parallel(n_jobs=-1)(delayed(measured)(case, int(runs)) for case in cases)
    print(markdown(cases, rates))
    return int(not all(map(meets_limit, cases, rates)))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
