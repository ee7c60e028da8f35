"""How long the lab's page takes to answer a control: from the input to the repainted page.

Needs Chromium. Run as ``python -m benchmarks.lab``. Each slider is moved to ten places that the
server has not computed before. Exits with 1 if a 95th percentile is 100 ms or more.
"""

import sys

import numpy as np

from bandwise.lab.settings import RANGES
from tests.browser import chromium, running_lab

LIMIT_MS = 100
STATES = {
    "synthetic": "",
    "EMIT → Sentinel-2A": "source=emit&target=sentinel-2a",
    "AVIRIS-NG → EnMAP": "source=aviris-ng&target=enmap",
}
SENSORS = ["enmap", "prisma", "desis", "landsat-8", "sentinel-2b", "modis-terra", "worldview-3"]

# The timeout after a frame's callback runs once that frame has been laid out and painted.
MOVE = """
const [name, value, done] = arguments;
const control = document.forms[0][name];
control.value = value;
new MutationObserver((_, observer) => {
  observer.disconnect();
  requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
}).observe(document.querySelector("#chart"), { childList: true });
const start = performance.now();
control.dispatchEvent(new Event("input", { bubbles: true }));
"""


def main() -> int:
    print("| sensors | control | moves | median ms | 95th percentile ms |\n|---|---|---|---|---|")
    highs = []
    with running_lab() as lab, chromium() as browser:
        browser.implicitly_wait(30)

        def visit(query):
            browser.get(f"{lab.url}?{query}")
            browser.find_element("css selector", "#bands td")

        def report(state, control, times):
            median, high = np.percentile(times, [50, 95])
            highs.append(high)
            print(f"| {state} | {control} | {len(times)} | {median:.0f} | {high:.0f} |")

        for state, query in STATES.items():
            times = []
            for name, (low, high) in RANGES.items():
                visit(f"{query}&mask_width=20")
                if browser.find_element("name", name).is_enabled():
                    places = np.linspace(low, high, 12)[1:-1]
                    times += [browser.execute_async_script(MOVE, name, at) for at in places]
            report(state, "sliders", times)
        visit("source=emit")
        times = [browser.execute_async_script(MOVE, "target", name) for name in SENSORS]
        report("EMIT → seven others", "target menu", times)
    return int(max(highs) >= LIMIT_MS)


if __name__ == "__main__":
    sys.exit(main())
