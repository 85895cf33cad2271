// The panel of the chosen topic.

const HEADINGS = new Map([["query", "Typical queries"], ["url", "Clicked"]]);
let chosen;

function barList(rows) {
  const most = Math.max(...rows.map((row) => row.total ?? row.count));
  return rows.map(({ name, short = name, count, total = count }) =>
    html("li", { "--part": count / most, "--whole": total / most, title: name },
      html("bdi", {}, short), html("span", { class: "count" }, number(count))));
}

function drawTerms() {
  const terms = rankedTerms(chosen, byId("relevance").valueAsNumber).slice(0, data.shownTerms);
  byId("terms").replaceChildren(...(terms.length ? barList(terms) : [html("li", {}, "None to show.")]));
}

function valueList(column, values) {
  const rows = values.slice(0, data.lists.length > 1 ? 6 : undefined).map(([name, count]) => ({ name, count }));
  // On a site's own search every page has the same host, which would crowd out the part that differs.
  const host = column === "url" && rows[0]?.name.split("/")[0];
  const shared = host && rows.every(({ name }) => name.startsWith(`${host}/`));
  if (shared) for (const row of rows) row.short = row.name.slice(host.length);
  return [
    html("h3", {}, shared ? `Clicked on ${host}` : (HEADINGS.get(column) ?? column)),
    rows.length ? html("ol", { class: "bars" }, ...barList(rows)) : note("None to show."),
  ];
}

function showTopic(topic) {
  if (chosen) filled(chosen.tile, { tabindex: -1, "aria-current": false }, []);
  filled(topic.tile, { tabindex: 0, "aria-current": true }, []);
  chosen = topic;
  byId("topic-name").replaceChildren(...topicLabel(topic));
  byId("topic-facts").textContent = [
    `${number(topic.sessions)} sessions (${percent(topic.share)})`,
    "noClick" in topic && `${percent(topic.noClick)} of searches without a click`,
    topic.change && `${topic.change > 0 ? "rising" : "fading"}, ${shift(topic)}`,
    topic.withheld >= 0.25 && `${percent(topic.withheld)} of its words withheld`,
  ].filter(Boolean).join(" · ");
  if (topic.volume) byId("volume").replaceChildren(volumeChart(topic));
  drawTerms();
  byId("lists").replaceChildren(...data.lists.flatMap((column, index) => valueList(column, topic.lists[index])));
}

// Show a topic, bring its panel into view, and put it in the address, so that a link can point to it.
function openTopic(topic, focus = true) {
  showTopic(topic);
  if (location.protocol !== "about:") history.replaceState(null, "", `#topic-${topic.id}`);
  const { top } = byId("topic").getBoundingClientRect();
  if (top < 0 || top > innerHeight - 200) byId("topic").scrollIntoView();
  if (focus) byId("topic").focus({ preventScroll: true });
}
