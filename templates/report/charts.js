// Each chart is a function from the report's figures to Plotly's traces and layout.
"use strict";

const BLUE = "#0b6bcb", ORANGE = "#d9730d", GREY = "#8a96a3", PALE = "#c9d1da";

const FAR = 2; // times the winner's; a scalar kernel, at 20, would flatten every other difference

// Plotly reads tags and entities in its labels.
const plain = (text) =>
  String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function scaled(value, step, units) {
  let unit = 0;
  for (; value >= step && unit < units.length - 1; unit++) value /= step;
  return `${Number(value.toPrecision(3))} ${units[unit]}`;
}
const timeText = (ns) => scaled(ns, 1000, ["ns", "µs", "ms", "s"]);
const sizeText = (bytes) => scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB"]);

const axis = (title, more) => ({ title: { text: title }, automargin: true, zeroline: false, ...more });

// Rows are numbered, so that equal or numeric labels stay apart.
const rowAxis = (labels) => ({
  tickvals: labels.map((_, i) => i),
  ticktext: labels.map(plain),
  range: [labels.length - 0.5, -0.5],
  automargin: true,
  zeroline: false,
});

const intervals = (estimates, color) => ({
  symmetric: false,
  array: estimates.map(([median, , high]) => high - median),
  arrayminus: estimates.map(([median, low]) => median - low),
  color,
  thickness: 1,
  width: 3,
});

// Ticks for ratios on a logarithmic axis, however far they spread.
function ratioAxis(title, ratios) {
  const most = Math.max(...ratios);
  const ticks = most > 6 ? [1, 2, 5, 10, 20, 50, 100] : most > 1.6 ? [1, 1.5, 2, 3, 4, 6] : null;
  if (!ticks) return axis(title, { ticksuffix: "×" });
  return axis(title, { type: "log", tickvals: ticks, ticktext: ticks.map((tick) => `${tick}×`) });
}

function sideBySide(entries, machines, chosen) {
  const times = entries.map((entry) => entry.case.header_ns);
  const rows = entries.map((_, i) => i);
  const bars = {
    type: "bar", orientation: "h", name: "tuned", x: times.map(([ns]) => ns), y: rows,
    error_x: intervals(times, "#1c2530"),
    marker: { color: entries.map((entry) => (entry === chosen ? BLUE : "#9cc2e8")) },
    text: entries.map((entry, i) => `${timeText(times[i][0])} (${entry.against_fastest.text}×)`),
    textposition: "inside", insidetextanchor: "start", hoverinfo: "text",
  };
  const floor = {
    mode: "markers", name: "floor", x: entries.map((entry) => entry.case.floor_ns[0]), y: rows,
    marker: { symbol: "line-ns-open", size: 16, color: ORANGE, line: { width: 2 } }, hoverinfo: "x+name",
  };
  return [[bars, floor], {
    height: 110 + 26 * entries.length, showlegend: true, xaxis: axis("ns a call"),
    yaxis: rowAxis(entries.map((entry) => machines[entry.machine].label)),
  }];
}

// `series` holds each machine's tuning cases of one problem.
function workingSet(series, machines, chosen) {
  const line = (cases, key, name, style) => ({
    name, mode: "lines+markers", line: style, hoverinfo: "text",
    x: cases.map((timed) => timed.working_set),
    y: cases.map((timed) => timed[key] && timed[key][0] / timed.elements),
    text: cases.map((timed) => timed[key] && `${name}, size ${timed.size}: ${timeText(timed[key][0])}`),
  });
  const others = series.flatMap((cases, i) => i === chosen ? [] :
    [{ ...line(cases, "header_ns", plain(machines[i].label), { color: PALE, width: 1 }), showlegend: false }]);
  const own = series[chosen];
  const caches = Object.entries(machines[chosen].host.caches).filter(([, size]) => size);
  const sizes = [...caches.map(([, size]) => size), ...series.flat().map((each) => each.working_set)];
  const ticks = Array.from({ length: 16 }, (_, i) => 4 ** (i + 4));
  return [[
    ...others,
    line(own, "plain_ns", "plain loop", { color: GREY, dash: "dot" }),
    line(own, "floor_ns", "floor", { color: ORANGE, dash: "dash" }),
    line(own, "header_ns", others.length ? "tuned (pale: other machines)" : "tuned", { color: BLUE, width: 3 }),
  ], {
    height: 350, showlegend: true, yaxis: axis("ns an element", { rangemode: "tozero" }),
    xaxis: axis("working set", {
      type: "log", tickvals: ticks, ticktext: ticks.map(sizeText),
      range: [Math.log10(Math.min(...sizes) / 2), Math.log10(Math.max(...sizes) * 2)],
    }),
    shapes: caches.map(([, size]) => ({
      type: "line", x0: size, x1: size, yref: "paper", y0: 0, y1: 1, line: { color: GREY, width: 1 },
    })),
    annotations: caches.map(([level, size]) => ({
      x: Math.log10(size), yref: "paper", y: 0, xanchor: "right", yanchor: "bottom", showarrow: false,
      text: plain(level.toUpperCase()),
    })),
  }];
}

// `points` have a value on the axis, a name and a ratio.
function axisEffect(title, points) {
  const values = [...new Set(points.map((point) => point.value))]
    .sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const best = values.map((value) => points.filter((point) => point.value === value)
    .reduce((a, b) => (b.ratio < a.ratio ? b : a)));
  const near = points.filter((point) => point.ratio <= FAR);
  const dots = (shown, spread, more) => ({
    x: shown.map((point, i) => values.indexOf(point.value) + spread * ((i * 0.618) % 1 - 0.5)),
    y: shown.map((point) => point.ratio), hoverinfo: "text",
    hovertext: shown.map((point) => `${plain(point.name)}: ${point.ratio.toFixed(2)}×`), ...more,
  });
  return [[
    dots(near, 0.4, { mode: "markers", marker: { color: PALE, size: 5 } }),
    dots(best, 0, {
      mode: "markers+text", text: best.map((point) => point.ratio.toFixed(2)), cliponaxis: false,
      textposition: "bottom center", marker: { color: BLUE, size: 9, symbol: "diamond" },
    }),
  ], {
    height: 210, yaxis: ratioAxis("", [...near, ...best].map((point) => point.ratio)),
    xaxis: axis(plain(title), {
      ...rowAxis(values), range: [-0.6, values.length - 0.4], showgrid: false,
      ticks: "outside", ticklen: 8, tickcolor: "white", // room for the lowest figures
    }),
  }];
}

function ranking(candidates, winner) {
  const near = candidates.filter((one) => one.ratio <= FAR), far = candidates.slice(near.length);
  const edge = {
    mode: "markers+text", showlegend: false, hoverinfo: "skip", textposition: "middle left",
    x: far.map(() => near.at(-1).ratio), y: far.map((_, i) => near.length + i),
    text: far.map((one) => `${one.ratio.toFixed(1)}×`), marker: { color: GREY, symbol: "triangle-right" },
  };
  const kindOf = (one) => (one.name === winner ? "winner" : one.tie ? "within the noise" : "slower");
  const traces = Object.entries({ winner: ORANGE, "within the noise": BLUE, slower: GREY }).map(([name, color]) => {
    const shown = near.filter((one) => kindOf(one) === name);
    return {
      name, mode: "markers", marker: { color, size: 7 }, hoverinfo: "text",
      x: shown.map((one) => one.ratio), y: shown.map((one) => candidates.indexOf(one)),
      error_x: intervals(shown.map((one) => one.over), color),
      text: shown.map((one) => `${one.ratio.toFixed(3)}×, ${timeText(one.ns[0])}, stage: ${plain(one.stage)}`),
    };
  });
  return [[...traces, edge], {
    height: 90 + 15 * candidates.length, showlegend: true,
    xaxis: { ...ratioAxis("", near.map((one) => one.ratio)), side: "top" },
    yaxis: { ...rowAxis(candidates.map((one) => one.name)), tickfont: { size: 10 } },
    legend: { x: 1, xanchor: "right", y: 1, yanchor: "top" },
  }];
}

// `valueOf` gives a candidate's figure.
function counter(title, all, valueOf, winner) {
  const candidates = all.filter((one) => one.ratio <= FAR).reverse(); // the best are drawn on top
  return [[{
    mode: "markers", x: candidates.map((one) => one.ratio), y: candidates.map(valueOf),
    text: candidates.map((one) => plain(one.name)), hoverinfo: "text+y",
    marker: { size: 6, color: candidates.map((one) => (one.name === winner ? ORANGE : BLUE)) },
  }], {
    height: 215, title: { text: plain(title), font: { size: 12 } }, margin: { t: 44, r: 8, b: 8, l: 8 },
    xaxis: ratioAxis("time over the winner's", candidates.map((one) => one.ratio)),
    yaxis: axis("", { rangemode: "tozero", exponentformat: "none" }),
  }];
}

function accuracy(points) {
  const bound = {
    name: "promised", mode: "lines", line: { color: ORANGE, dash: "dash" },
    x: [8, 2 ** 24, 2 ** 24, 2 ** 31], y: [5e-7, 5e-7, 1.5e-6, 1.5e-6],
  };
  const measured = {
    name: "measured", mode: "lines+markers", line: { color: BLUE },
    x: points.map((point) => point.position), y: points.map((point) => point.error),
  };
  return [[bound, measured], {
    height: 260, showlegend: true, xaxis: axis("position", { type: "log" }),
    yaxis: axis("error", { type: "log", tickformat: ".0e", dtick: "D2" }),
  }];
}
