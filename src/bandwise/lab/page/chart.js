// Draws a run. It turns the server's numbers into positions, and computes nothing else.

const MARGIN = { left: 50, right: 10, top: 8, bottom: 38 };
const CROWDED_BANDS = 40;

const circle = (r) => `m${-r},0 a${r},${r} 0 1 0 ${2 * r},0 a${r},${r} 0 1 0 ${-2 * r},0`;
const triangle = (r) => `m0,${-r} l${r},${1.7 * r} h${-2 * r} z`;
const SHAPES = {
  spectrum: () => "m-9,0 h18",
  source: () => circle(1.6),
  truth: (s) => circle(7 * s),
  match: (s) => circle(3.8 * s),
  integrate: (s) => `m${-9 * s},0 h${18 * s} m${-9 * s},${-9 * s} v${18 * s}`,
  linear: (s) => triangle(5 * s),
  ideal_centre: (s) => triangle(-4 * s),
  lost: (s) => `m${-4 * s},${-4 * s} l${8 * s},${8 * s} m0,${-8 * s} l${-8 * s},${8 * s}`,
};

function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/** A series' marker, to stand before its name. */
export function key(series) {
  const mark = svg("path", { class: series, d: `M10,10 ${SHAPES[series](1)}` });
  return svg("svg", { class: "key", viewBox: "0 0 20 20", "aria-hidden": true }, mark);
}

function ticks(low, high, most) {
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = power * [1, 2, 5, 10].find((times) => (high - low) / (power * times) <= most);
  const first = Math.ceil(low / step);
  const count = Math.floor(high / step) - first + 1;
  return Array.from({ length: count }, (_, i) => Number(((first + i) * step).toPrecision(6)));
}

export function draw(chart, run, curve, estimates) {
  const { width, height } = chart.getBoundingClientRect();
  const [low, high] = run.view_nm;
  const { bands, source, settings } = run;
  const pairs = (nm, values, keep = () => true) =>
    nm.map((at, i) => [at, values[i]]).filter(([at, value], i) => at >= low && at <= high && value !== null && keep(i));

  const line = pairs(curve.nm, curve.value);
  const series = {
    source: pairs(source.centre_nm, source.value),
    truth: pairs(bands.centre_nm, bands.truth),
  };
  for (const name of estimates.toReversed()) {
    series[name] = pairs(bands.centre_nm, bands[name], (i) => bands.kept[i]);
  }
  const values = [line, ...Object.values(series)].flat().map(([, value]) => value);
  const [least, most] = [Math.min(...values) - 0.03, Math.max(...values) + 0.015];
  const [right, foot] = [width - MARGIN.right, height - MARGIN.bottom];
  const x = (nm) => MARGIN.left + ((nm - low) / (high - low)) * (right - MARGIN.left);
  const y = (value) => foot - ((value - least) / (most - least)) * (foot - MARGIN.top);

  const size = bands.band.length > CROWDED_BANDS ? 0.45 : 1;
  const marks = (name, points) =>
    svg("path", { class: name, d: points.map((point) => `M${point} ${SHAPES[name](size)}`).join("") });
  const placed = (points) => points.map(([nm, value]) => [x(nm).toFixed(1), y(value).toFixed(1)]);
  const label = (text, attributes) => svg("text", { "text-anchor": "middle", ...attributes }, text);
  const [maskLeft, maskRight] = [-0.5, 0.5].map((side) =>
    x(Math.min(high, Math.max(low, settings.mask_centre + side * settings.mask_width))),
  );
  const lost = pairs(bands.centre_nm, bands.centre_nm, (i) => !bands.kept[i]);

  chart.replaceChildren(
    svg("rect", { class: "mask", x: maskLeft, width: maskRight - maskLeft, y: MARGIN.top, height: foot - MARGIN.top }),
    ...ticks(least, most, 6).flatMap((value) => [
      svg("path", { class: "grid", d: `M${MARGIN.left},${y(value)} H${right}` }),
      label(value, { x: MARGIN.left - 6, y: y(value) + 4, "text-anchor": "end" }),
    ]),
    svg("path", { class: "grid", d: `M${MARGIN.left},${foot} H${right}` }),
    ...ticks(low, high, width / 70).map((nm) => label(nm, { x: Math.min(x(nm), width - 16), y: foot + 18 })),
    label("wavelength (nm)", { x: (MARGIN.left + right) / 2, y: height - 4 }),
    label("reflectance", { transform: `translate(11,${foot / 2}) rotate(-90)` }),
    svg("path", { class: "spectrum", d: `M${placed(line).join("L")}` }),
    ...Object.entries(series).map(([name, points]) => marks(name, placed(points))),
    marks("lost", lost.map(([nm]) => [x(nm), foot])),
  );
}
