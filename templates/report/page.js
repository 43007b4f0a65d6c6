// Fills the page for the chosen machine, problem and size, which the address remembers.
"use strict";

const byId = (id) => document.getElementById(id);
const { machines, lineups, axes } = JSON.parse(byId("data").textContent);
const entryOf = (lineup, machine) => lineup.entries.find((entry) => entry.machine === machine);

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
  const own = lineups.filter((lineup) => entryOf(lineup, machine));
  const shapes = new Set(own.map((lineup) => lineup.op + lineup.shape));
  const counted = own.some((lineup) => entryOf(lineup, machine).cycles !== null);
  const rows = own.map((lineup) => {
    const { contest, cycles } = entryOf(lineup, machine);
    const [ns] = contest.header_ns;
    return [
      shapes.size > 1 ? lineup.problem : `${lineup.dtype} ${lineup.layout}`, lineup.tokens,
      timeText(ns) + (contest.noisy ? "!" : ""), (contest.bytes / ns).toFixed(0),
      contest.floor_ratio[0].toFixed(2), ...(counted ? [cycles ?? "–"] : []), contest.winner,
    ];
  });
  const headings = ["problem", "tokens", "time", "GB/s", "/floor", ...(counted ? ["cyc/el"] : []), "winner"];
  fillTable("winners", headings, rows, [1, headings.length - 2]).forEach((row, i) => {
    row.classList.toggle("chosen", own[i] === chosen);
    row.onclick = () => choose({ machine, problem: own[i].problem, tokens: own[i].tokens });
  });
}

function showLosses(lineup) {
  const letters = lineup.winners.map((_, i) => String.fromCharCode(65 + i % 26) + (Math.floor(i / 26) || ""));
  const rows = lineup.entries.map((entry) =>
    [machines[entry.machine].label, ...entry.losses.map((loss) => loss.text)]);
  fillTable("losses", ["machine", ...letters], rows, [1, Infinity]).forEach((row, i) =>
    lineup.entries[i].losses.forEach(({ ratio, within_noise }, column) => {
      if (ratio > 1 && !within_noise)
        row.cells[column + 1].style.background = `rgba(217, 115, 13, ${Math.min(0.1 + ratio - 1, 0.6)})`;
    }));
  byId("loss-key").replaceChildren();
  lineup.winners.forEach((name, i) => add(byId("loss-key"), "li", `${letters[i]}: ${name}`));
}

function axisCharts(lineup, machine, candidates) {
  const names = new Set(candidates.flatMap((one) => Object.keys(axes[one.name])));
  const panels = [...names].map((name) =>
    [name, candidates.map((one) => ({ ...one, value: String(axes[one.name][name] ?? "–") }))]);
  const timeOf = (each) => entryOf(each, machine).contest.header_ns[0];
  const layouts = lineups.filter((each) => entryOf(each, machine) &&
    ["op", "dtype", "shape", "tokens"].every((key) => each[key] === lineup[key]));
  panels.push(["layout", layouts.map((each) =>
    ({ value: each.layout, name: entryOf(each, machine).contest.winner, ratio: timeOf(each) / timeOf(lineup) }))]);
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

async function show(machine, lineup) {
  const entry = entryOf(lineup, machine), { counters } = machines[machine];
  const candidates = entry.timed
    .map(([name, stage, ns, over, tie, counts]) => ({ name, stage, ns, over, ratio: over[0], tie, counts }))
    .sort((a, b) => a.ratio - b.ratio);
  const sizes = lineups.filter((each) => each.problem === lineup.problem);
  const series = machines.map((_, i) => sizes.flatMap((each) => entryOf(each, i)?.contest ?? []));

  showWinners(machine, lineup);
  fillTable("rejected", ["rejected", "outcome", "why"], entry.rejected);
  byId("outcomes").textContent = `Of ${entry.entered} candidates, ${candidates.length} were timed ` +
    `at this size and ${entry.rejected.length} were rejected.`;
  byId("counters-note").textContent = counters.reason
    ? `Not counted: ${counters.reason}. To count them, ${counters.advice}.`
    : "Each dot is a candidate within 2× of the winner; the winner is orange.";
  if (machines.length > 1) showLosses(lineup);
  await Promise.all([
    machines.length > 1 && draw(byId("side-by-side"), sideBySide(lineup.entries, machines, entry)),
    draw(byId("working-set"), workingSet(series, machines, machine)),
    draw(byId("ranking"), ranking(candidates, entry.contest.winner)),
    draw(byId("accuracy"), accuracy(machines[machine].accuracy)),
    ...drawPanels("axes", axisCharts(lineup, machine, candidates)),
    ...drawPanels("counters", counterCharts(counters, candidates, entry.contest)),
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
  const own = lineups.filter((lineup) => entryOf(lineup, machine));
  const problem = offer("problem", [...new Set(own.map((each) => each.problem))], wanted.get("problem"));
  const sizes = own.filter((each) => each.problem === problem);
  const tokens = offer("tokens", sizes.map((each) => each.tokens), wanted.get("tokens"));
  show(machine, sizes.find((each) => each.tokens === tokens));
}

function choose(wanted) {
  location.hash = new URLSearchParams(wanted);
}

document.querySelector("nav").onchange = () =>
  choose(["machine", "problem", "tokens"].map((id) => [id, byId(id).value]));
window.onhashchange = update;
update();
