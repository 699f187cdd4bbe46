"""Fail if a published crate depends, under any feature, on code whose licence is not listed here."""

import re
import subprocess
import sys

PERMISSIVE = {
    "0BSD",
    "Apache-2.0",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "BSL-1.0",
    "CC0-1.0",
    "ISC",
    "MIT",
    "MIT-0",
    "Unicode-3.0",
    "Unlicense",
    "Zlib",
}
# Burn needs these two. The MPL binds only changes to their own files.
UNDER_MPL = {"buildid", "colored"}


def is_permitted(expression: str) -> bool:
    """Whether some choice within an SPDX expression uses only permissive licences."""
    while group := re.search(r"\(([^()]*)\)", expression):
        expression = expression.replace(group[0], "MIT" if is_permitted(group[1]) else "other")
    choices = (choice.split(" AND ") for choice in re.split(r" OR |/", expression))
    return any(all(part.split(" WITH ")[0].strip() in PERMISSIVE for part in parts) for parts in choices)


def main() -> None:
    command = "cargo tree -p landca-cli -p landca-py --all-features -e normal,build --prefix none -f {p}|{l}|"
    lines = subprocess.run(command.split(), check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    licences = {name: licence for name, licence, _ in (line.split("|") for line in lines if line)}
    others = {name: licence for name, licence in licences.items() if not is_permitted(licence)}
    refused = [
        f"{name}: {own}"
        for name, own in others.items()
        if own != "MPL-2.0" or name.split()[0] not in UNDER_MPL
    ]
    if refused:
        sys.exit("\n".join(["These licences need a look:", *sorted(refused)]))
    print(f"All {len(licences)} crates have a permitted licence.")


if __name__ == "__main__":
    main()
