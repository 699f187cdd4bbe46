"""Split the CPU time of a forecast into simulating, its GeoTIFFs, and its report and deliverables.

Usage, on Linux: time_writing.py LANDCA STUDY --to YEAR [other options of forecast]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def cpu_seconds(process: int) -> float:
    user, system = Path(f"/proc/{process}/stat").read_text().rsplit(")", 1)[1].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def main() -> None:
    with tempfile.TemporaryDirectory() as out:
        command = [sys.argv[1], "forecast", *sys.argv[2:], "--threads", "1", "--out", out]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        samples = []
        while process.poll() is None:
            samples.append((time.time(), cpu_seconds(process.pid)))
            time.sleep(0.02)
        if process.returncode:
            sys.exit(process.returncode)

        def when_written(files: list[Path]) -> float:
            last = max(file.stat().st_mtime for file in files)
            return max(cpu for clock, cpu in samples if clock <= last)

        folder = Path(out)
        ends = {
            "simulating, and the first GeoTIFF": when_written([folder / "suitability.tif"]),
            "other GeoTIFFs": when_written(list(folder.rglob("*.tif"))),
            "polygons": when_written(list(folder.rglob("*.gpkg"))),
            "page, SVG and CSV": when_written(list(folder.rglob("*.csv"))),
            "PNG, GIF and workbook": when_written([folder / "results.xlsx"]),
            "checksums and moving into place": samples[-1][1],
        }
    start = 0.0
    for part, end in ends.items():
        print(f"{part:36}{end - start:7.1f} s{(end - start) / samples[-1][1]:6.0%}")
        start = end


if __name__ == "__main__":
    main()
