// Draws grouped results. Text only ever enters the page as text nodes.

const SHOWN_AT_FIRST = 3;
const byId = (id) => document.getElementById(id);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}

function resultItem(result, score) {
  const title = result.title || result.url || "Untitled";
  const fit = `Fit to the group: ${Math.round(100 * score)}%`;
  return element("li", { class: "result" },
    element("h3", { dir: "auto" }, result.link ? element("a", { href: result.link, rel: "noreferrer", "data-url": result.url || result.link }, title) : title),
    score > 0 && element("meter", { value: score, title: fit, "aria-label": fit }),
    result.title && result.url && element("p", { class: "url" }, result.url),
    result.snippet && element("p", { class: "snippet", dir: "auto" }, result.snippet));
}

function resultList(answer, members) {
  const list = (indices, start) => {
    const node = element("ol", { start });
    for (const index of indices) node.append(resultItem(answer.results[index], answer.scores[index]));
    return node;
  };
  const shown = answer.groups.length > 1 ? SHOWN_AT_FIRST : 20;
  const rest = members.slice(shown);
  const more = rest.length > 0 && element("details", {}, element("summary", {}, counted(rest.length, "more result")));
  if (more) more.addEventListener("toggle", () => more.append(list(rest, shown + 1)), { once: true });
  return [list(members.slice(0, shown), 1), more];
}

// `actions.refine(text)` and `actions.split(group)` return links. A saved page has neither.
function groupCard(answer, group, hue, actions) {
  const refine = (text) => (group.keywords.length && actions.refine?.(text)) || element("span", {}, text);
  const card = element("section", { class: hue === null ? "group other" : "group", "aria-label": group.label },
    element("div", { class: "heading" },
      element("h2", { dir: "auto" }, refine(group.label)),
      element("span", { class: "size" }, counted(group.members.length, "result")),
      actions.split?.(group)),
    element("div", { class: "share" }),
    group.keywords.length > 0 && element("p", { class: "chips" }, ...group.keywords.map(refine)),
    ...resultList(answer, group.members));
  card.style.setProperty("--hue", hue ?? 0);
  card.style.setProperty("--share", `${(100 * group.members.length) / answer.results.length}%`);
  return card;
}

function draw(answer, actions = {}) {
  const { results, groups, other } = answer;
  // Steps of the golden angle keep neighbouring colours apart, however many groups there are.
  const cards = groups.map((group, number) => groupCard(answer, group, 255 + 137.5 * number, actions));
  const rest = { label: groups.length ? "Other" : "Results", keywords: [], members: other };
  if (other.length) cards.push(groupCard(answer, rest, null, {}));
  byId("groups").replaceChildren(...cards);
  byId("status").textContent = results.length
    ? counted(results.length, "result") + (groups.length ? ` in ${counted(groups.length, "group")}` : "")
    : "No results. Try fewer or other words.";
}
