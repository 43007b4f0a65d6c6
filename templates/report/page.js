// Fills the page for the chosen machine, problem and size, which the address remembers.
"use strict";

const byId = (id) => document.getElementById(id);
const { machines, rows: comparisons, axes } = JSON.parse(byId("data").textContent);
const entryOf = (comparison, machine) => comparison.entries.find((entry) => entry.machine === machine);

// Text enters the page only here and as an Option, so never as markup.
function add(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

// Returns the rows below the headings. Figures stand in the columns from `first` to `last`.
function fillTable(id, headings, rows, [first, last] = []) {
  byId(id).replaceChildren();
  return (rows.length ? [headings, ...rows] : []).map((cells, i) => {
    const row = add(byId(id), "tr");
    cells.forEach((text, column) => add(row, i ? "td" : "th", text, column >= first && column <= last ? "figure" : ""));
    return row;
  }).slice(1);
}

function draw(element, [traces, layout]) {
  const common = {
    font: { family: "system-ui, sans-serif", size: 11 }, margin: { t: 24, r: 8, b: 8, l: 8 },
    showlegend: false, legend: { orientation: "h", y: 1, yanchor: "bottom" }, hovermode: "closest",
  };
  element.style.height = `${layout.height}px`;
  return Plotly.react(element, traces, { ...common, ...layout }, { responsive: true, displayModeBar: false });
}

function drawPanels(id, charts) {
  [...byId(id).children].forEach((panel) => Plotly.purge(panel));
  byId(id).replaceChildren();
  const panels = charts.map(() => add(byId(id), "div", "", "chart"));
  return charts.map((chart, i) => draw(panels[i], chart));
}

function showWinners(machine, chosen) {
  const own = comparisons.filter((comparison) => entryOf(comparison, machine));
  const shapes = new Set(own.map((comparison) => comparison.key.op + comparison.shape));
  const counted = own.some((comparison) => entryOf(comparison, machine).cycles !== null);
  const rows = own.map((comparison) => {
    const { case: timed, cycles } = entryOf(comparison, machine);
    const [ns] = timed.header_ns;
    return [
      shapes.size > 1 ? comparison.problem : comparison.problem.split(",")[0], comparison.size,
      timeText(ns) + (timed.noisy ? "!" : ""), (timed.bytes / ns).toFixed(0),
      timed.floor_ratio[0].toFixed(2), ...(counted ? [cycles ?? "–"] : []), timed.winner,
    ];
  });
  const headings = ["problem", [...new Set(own.map((each) => each.unit))].join(" or "), "time", "GB/s", "vs floor", ...(counted ? ["cycles/element"] : []), "winner"];
  fillTable("winners", headings, rows, [1, headings.length - 2]).forEach((row, i) => {
    row.classList.toggle("chosen", own[i] === chosen);
    row.onclick = () => choose({ machine, problem: own[i].problem, size: own[i].size });
  });
}

function showLosses(comparison) {
  const letters = comparison.winners.map((_, i) => String.fromCharCode(65 + i % 26) + (Math.floor(i / 26) || ""));
  const rows = comparison.entries.map((entry) =>
    [machines[entry.machine].label, ...entry.losses.map((loss) => loss.text)]);
  fillTable("losses", ["machine", ...letters], rows, [1, Infinity]).forEach((row, i) =>
    comparison.entries[i].losses.forEach(({ ratio, within_noise }, column) => {
      if (ratio > 1 && !within_noise)
        row.cells[column + 1].style.background = `rgba(217, 115, 13, ${Math.min(0.1 + ratio - 1, 0.6)})`;
    }));
  byId("loss-key").replaceChildren();
  comparison.winners.forEach((name, i) => add(byId("loss-key"), "li", `${letters[i]}: ${name}`));
}

function axisCharts(comparison, machine, candidates) {
  const names = new Set(candidates.flatMap((one) => Object.keys(axes[one.name])));
  const panels = [...names].map((name) =>
    [name, candidates.map((one) => ({ ...one, value: String(axes[one.name][name] ?? "–") }))]);
  const timeOf = (each) => entryOf(each, machine).case.header_ns[0];
  // A field of the key gets a panel too, from the winners of problems that differ in it alone.
  const fields = Object.keys(comparison.key);
  for (const field of fields.filter((name) => name !== "op")) {
    const siblings = comparisons.filter((each) => entryOf(each, machine) &&
      each.shape === comparison.shape && each.size === comparison.size &&
      fields.every((name) => name === field || each.key[name] === comparison.key[name]));
    panels.push([field, siblings.map((each) => ({
      value: String(each.key[field]), name: entryOf(each, machine).case.winner, ratio: timeOf(each) / timeOf(comparison),
    }))]);
  }
  return panels.filter(([, points]) => points.some((point) => point.value !== points[0].value))
    .map(([name, points]) => axisEffect(name, points));
}

function counterCharts({ names }, candidates, { elements, winner }) {
  const count = (one, name) => one.counts[names.indexOf(name)] ?? NaN;
  const figures = [
    ["instructions a cycle", (one) => count(one, "instructions") / count(one, "cycles")],
    ...["cycles", "instructions"].map((name) => [`${name} an element`, (one) => count(one, name) / elements]),
    ...names.filter((name) => name.endsWith("_misses")).map((name) =>
      [`${name.replaceAll("_", " ")} in 1000 elements`, (one) => 1000 * count(one, name) / elements]),
  ];
  return figures.filter(([, valueOf]) => candidates.some((one) => Number.isFinite(valueOf(one))))
    .map(([title, valueOf]) => counter(title, candidates, valueOf, winner));
}

async function show(machine, comparison) {
  const entry = entryOf(comparison, machine), { counters } = machines[machine];
  const candidates = entry.timed
    .map(([name, stage, ns, over, tie, counts]) => ({ name, stage, ns, over, ratio: over[0], tie, counts }))
    .sort((a, b) => a.ratio - b.ratio);
  const sizes = comparisons.filter((each) => each.problem === comparison.problem);
  const series = machines.map((_, i) => sizes.flatMap((each) => entryOf(each, i)?.case ?? []));

  showWinners(machine, comparison);
  fillTable("rejected", ["rejected", "outcome", "why"], entry.rejected);
  byId("outcomes").textContent = `Of ${entry.entered} candidates, ${candidates.length} were timed ` +
    `at this size and ${entry.rejected.length} were rejected.`;
  byId("counters-note").textContent = counters.reason
    ? `Not counted: ${counters.reason}. To count them, ${counters.advice}.`
    : "Each dot is a candidate within 2× of the winner; the winner is orange.";
  if (machines.length > 1) showLosses(comparison);
  await Promise.all([
    machines.length > 1 && draw(byId("side-by-side"), sideBySide(comparison.entries, machines, entry)),
    draw(byId("working-set"), workingSet(series, machines, machine)),
    draw(byId("ranking"), ranking(candidates, entry.case.winner)),
    draw(byId("accuracy"), accuracy(machines[machine].accuracy)),
    ...drawPanels("axes", axisCharts(comparison, machine, candidates)),
    ...drawPanels("counters", counterCharts(counters, candidates, entry.case)),
  ]);
  document.body.dataset.drawn = document.querySelectorAll(".chart.js-plotly-plot").length;
}

// Returns the wanted value if it is among those offered, or else the first.
function offer(id, values, wanted, labelOf = String) {
  const chosen = values.find((value) => String(value) === wanted) ?? values[0];
  byId(id).replaceChildren(...values.map((value) => new Option(labelOf(value), value, false, value === chosen)));
  return chosen;
}

function update() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  const machine = offer("machine", [...machines.keys()], wanted.get("machine"), (i) => machines[i].label);
  const own = comparisons.filter((comparison) => entryOf(comparison, machine));
  const problem = offer("problem", [...new Set(own.map((each) => each.problem))], wanted.get("problem"));
  const sizes = own.filter((each) => each.problem === problem);
  const size = offer("size", sizes.map((each) => each.size), wanted.get("size"));
  show(machine, sizes.find((each) => each.size === size));
}

function choose(wanted) {
  location.hash = new URLSearchParams(wanted);
}

document.querySelector("nav").onchange = () =>
  choose(["machine", "problem", "size"].map((id) => [id, byId(id).value]));
window.onhashchange = update;
update();
