// Small charts. They stretch to their box, so their labels are HTML beside them.

// `bars` and `line` each have one value per period. `label(period)` is a bar's tooltip.
function plot({ bars = [], line = [], low = 0, high, label }) {
  const y = (value) => 100 - (98 * (value - low)) / (high - low || 1);
  const box = { viewBox: `0 0 ${Math.max(bars.length, line.length)} 101`, preserveAspectRatio: "none" };
  const bar = (value, x) =>
    svg("rect", { x: x + 0.08, y: y(value), width: 0.84, height: 101 - y(value) }, svg("title", {}, label(x)));
  return svg("svg", { ...box, "aria-hidden": true }, ...bars.map(bar),
    svg("polyline", { points: line.map((value, x) => `${x + 0.5},${y(value)}`).join(" ") }));
}

function chart(drawing, { description, top, bottom, ticks }) {
  const labels = (kind, texts) => html("div", { class: kind }, ...texts.map((text) => html("span", {}, text)));
  return html("figure", { class: "chart" },
    labels("y", [top, bottom]), drawing, labels("x", ticks), html("figcaption", {}, description));
}

// A topic's share of the sessions, in steps of about equally many, so that a quiet stretch of the log makes no spike.
function sparkline({ volume }) {
  const { totals } = data.timeline;
  const [all, steps] = [sum(totals), []];
  let before = 0;
  for (const [period, total] of totals.entries()) {
    const step = (steps[Math.floor((14 * (before + total / 2)) / all)] ??= { own: 0, total: 0 });
    [step.own, step.total, before] = [step.own + volume[period], step.total + total, before + total];
  }
  const line = steps.filter((step) => step.total).map((step) => step.own / step.total);
  return filled(plot({ line, high: Math.max(...line) }), { class: "spark" }, []);
}

function volumeChart({ volume, expected }) {
  const { edges, period, unfinished } = data.timeline;
  const options = edges[1] - edges[0] < 86400 ? { hour: "2-digit", minute: "2-digit" } : { year: "numeric" };
  const day = "undated" in document.body.dataset ? {} : { day: "numeric", month: "short" };
  const format = new Intl.DateTimeFormat("en-GB", { ...day, timeZone: "UTC", ...options });
  const date = (index) => format.format(1000 * edges[index]);
  const high = Math.ceil(Math.max(...volume, ...(expected ?? [])));
  const label = (index) => `${date(index)}: ${number(volume[index])}`;
  const line = unfinished ? expected?.slice(0, -1) : expected;
  const caveat = unfinished ? ". The last bar is incomplete." : "";
  return chart(plot({ bars: volume, line, high, label }), {
    description: `Sessions per ${period}${expected ? ", under the model's fitted curve" : ""}${caveat}`,
    top: number(high),
    bottom: "0",
    ticks: [...new Set([0, volume.length >> 1, volume.length - 1])].map(date),
  });
}

function convergence() {
  const { sweep, log_likelihood: line } = data.trace;
  if (line.length < 2) return [note("The fit was too short to show its course.")];
  const [low, high] = [Math.min(...line), Math.max(...line)];
  const start = Math.min(Math.floor(0.9 * line.length), line.length - 2);
  const late = Math.max(0, line.at(-1) - line[start]) / (high - low || 1);
  const verdict = late < 0.03 ? "The fit had levelled off" : "The fit was still improving, so more --sweeps may help";
  return [
    note(`${verdict}: ${percent(late)} of its gain came after sweep ${number(sweep[start])} of ${number(sweep.at(-1))}.`),
    chart(plot({ line, low, high }), {
      description: "Log-likelihood by sweep. The fit starts hot and cools, which is part of the rise.",
      top: high.toFixed(1),
      bottom: low.toFixed(1),
      ticks: [sweep[0], sweep.at(-1)].map(number),
    }),
  ];
}
