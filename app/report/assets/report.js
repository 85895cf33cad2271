// The findings, the table with its search, and the communities.

const FINDINGS = 3;
const COMMUNITIES = 8;
const ROWS = 15;
const view = { matches: topics, sort: null, sign: -1, rows: ROWS };

function drawFinding(id, intro, score, cells, none) {
  const found = topics.filter((topic) => score(topic) > 0).sort((a, b) => score(b) - score(a));
  const list = (part) =>
    html("ol", { class: "finding" }, ...part.map((topic) => html("li", {}, topicLink(topic), ...cells(topic))));
  const rest = found.slice(FINDINGS, 20);
  filled(byId(id), {}, found.length ? [
    note(intro),
    list(found.slice(0, FINDINGS)),
    rest.length > 0 && html("details", {}, html("summary", {}, `${rest.length} more`), list(rest)),
  ] : [note(none)]);
}

function drawFindings() {
  const overall = percent(data.noClick);
  const noGaps = { 0: "Every search in this log has a click, so it cannot show content gaps. That takes a log that also has the searches without a click.",
                   1: "This log has no clicks, so it cannot show content gaps." }[data.noClick];
  const clear = topics.some((topic) => topic.gap);
  const intro = `Searches that end without a click. Overall: ${overall}.${clear ? "" : " These could be chance."}`;
  drawFinding("gaps", intro, (topic) => (clear ? topic.gap : topic.noClick > data.noClick) && topic.floor,
    (topic) => [html("span", { class: "meter", "--part": topic.noClick }), html("b", {}, percent(topic.noClick))],
    noGaps ?? `No topic's searches end without a click more often than the overall ${overall}.`);
  const grouped = topics[0].expected ? " The model also groups sessions by time, so a steep curve alone is no trend." : "";
  for (const [id, sign] of [["rising", 1], ["fading", -1]]) {
    drawFinding(id, "Share of sessions, from the log's first third to its last.", (topic) => sign * topic.change,
      (topic) => [sparkline(topic), html("b", {}, shift(topic))],
      data.timeline ? `No topic is clearly ${id}.${grouped}` : "This log has no times to compare, so it cannot show trends.");
  }
}

const COLUMNS = [
  { field: "id", heading: "Topic", cell: (topic) => [topicLink(topic), note(topic.words.slice(3).join(", "))] },
  { field: "share", heading: "Share", cell: (topic) => [percent(topic.share)] },
  { field: "noClick", heading: "No click", cell: (topic) => [percent(topic.noClick)] },
  { field: "change", heading: "Trend", cell: (topic) => [sparkline(topic)] },
].filter(({ field }) => field in (topics[0] ?? {}));

function drawTable() {
  const { matches, sort, sign, rows } = view;
  const sorted = sort ? matches.toSorted((a, b) => sign * (a[sort] - b[sort])) : matches;
  const row = (topic) => html("tr", {}, ...COLUMNS.map(({ field, cell }) => html("td", { "data-field": field }, ...cell(topic))));
  document.querySelector("tbody").replaceChildren(...sorted.slice(0, rows).map(row));
  for (const { field, header } of COLUMNS) header.ariaSort = field !== sort ? null : sign > 0 ? "ascending" : "descending";
  byId("more").hidden = rows >= sorted.length;
  byId("more").textContent = `Show more (${number(sorted.length - rows)} left)`;
}

function sortBy(field) {
  Object.assign(view, { sort: field, sign: view.sort === field ? -view.sign : field === "id" ? 1 : -1 });
  drawTable();
}

const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

// A topic's weight for a word is the count of its texts that hold it. Whole texts weigh most.
function weight(topic, word) {
  topic.texts ??= [...topic.terms.map(([term, count]) => [data.terms.names[term], count]), ...topic.lists.flat()]
    .map(([text, count]) => [folded(text), count]);
  if (word.replace("#", "") === `${topic.id}`) return 1e12;
  return sum(topic.texts.map(([text, count]) => (text === word ? count : text.includes(word) ? count / 100 : 0)));
}

function search() {
  const words = folded(byId("search").value).split(/\s+/).filter(Boolean);
  for (const topic of topics) {
    topic.match = Math.min(...words.map((word) => weight(topic, word)));
    topic.tile.classList.toggle("dim", !topic.match);
  }
  const matches = words.length ? topics.filter((topic) => topic.match).sort((a, b) => b.match - a.match) : topics;
  Object.assign(view, { matches, sort: null, rows: ROWS });
  byId("found").textContent = !words.length ? ""
    : matches.length ? `Topics found: ${number(matches.length)}` : "No topic found. Rare words may be withheld.";
  if (words.length && matches.length) showTopic(matches[0]);
  drawTable();
}

function drawCommunities() {
  const { communities, smallCommunities } = data;
  const interest = ([place, share]) => html("li", {}, topicLink(topics[place]), html("b", {}, percent(share)));
  const card = ({ id, people, topics: leading }) => html("div", {},
    html("h3", {}, `Community ${id} · ${number(people)} ${people === 1 ? "person" : "people"}`),
    html("ol", { class: "finding" }, ...leading.map(interest)));
  const grid = (part) => html("div", { class: "grid" }, ...part.map(card));
  const intro = communities.length
    ? "People with like mixes of topics, and the topics that they search most."
    : "None to show: communities need enough people with user ids.";
  byId("communities").append(
    note(intro + (smallCommunities ? ` Withheld as too small: ${smallCommunities}.` : "")),
    grid(communities.slice(0, COMMUNITIES)));
  const rest = communities.slice(COMMUNITIES);
  if (rest.length) byId("communities").append(html("details", {}, html("summary", {}, `${rest.length} more`), grid(rest)));
}

function listen() {
  byId("relevance").addEventListener("input", drawTerms);
  byId("search").addEventListener("input", search);
  byId("search").addEventListener("keydown", ({ key }) => key === "Enter" && view.matches.length && openTopic(view.matches[0]));
  byId("more").addEventListener("click", () => {
    const first = view.rows;
    view.rows *= 4;
    drawTable();
    document.querySelectorAll("tbody button")[first].focus();
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === byId("search")) return;
    event.preventDefault();
    byId("search").focus();
  });
  addEventListener("hashchange", () => linked() && openTopic(linked()));
}

const linked = () => topics.find((topic) => location.hash === `#topic-${topic.id}`);

byId("convergence").append(...convergence());
if (topics.length) {
  for (const column of COLUMNS) {
    column.header = html("th", { "data-field": column.field }, html("button", { class: "link", onclick: () => sortBy(column.field) }, column.heading));
  }
  document.querySelector("thead tr").append(...COLUMNS.map((column) => column.header));
  // The byte order mark tells a spreadsheet that the text is UTF-8.
  byId("export").href = URL.createObjectURL(new Blob(["\ufeff", data.csv], { type: "text/csv" }));
  drawFindings();
  drawMap();
  drawTable();
  drawCommunities();
  listen();
  if (linked()) openTopic(linked());
  else showTopic(topics[0]);
} else {
  if (data.noClick % 1) byId("empty").append(note(`In the whole log, ${percent(data.noClick)} of searches end without a click.`));
  if (data.timeline) byId("empty").append(volumeChart({ volume: data.timeline.totals }));
}
