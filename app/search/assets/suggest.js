
// Suggestions: completions under the search box, and next queries above the groups.

const COMPLETIONS = 8;
const NEXT_QUERIES = 5;
const [box, menu] = [byId("query"), byId("suggestions")];
let completing = new AbortController();
let searched = "";
let active = -1;

// Searching works without suggestions, so a failure shows none and no error.
async function fetchSuggestions(q, top, signal) {
  const steps = [["q", q], ["top", top], ...(searched ? [["after", searched]] : [])];
  const body = await fetch(`api/suggest${address(steps)}`, { signal }).then((reply) => reply.json()).catch(() => ({}));
  return body.suggestions ?? [];
}

function select(place) {
  active = place;
  [...menu.children].forEach((option, index) => option.setAttribute("aria-selected", index === place));
  box.setAttribute("aria-activedescendant", menu.children[place]?.id ?? "");
}

function offer(suggestions) {
  completing.abort();
  menu.replaceChildren(...suggestions.map(({ query, own }, index) =>
    element("li", { id: `suggestion-${index}`, role: "option", "data-query": query },
      element("span", { dir: "auto" }, query), own && element("small", {}, "searched before"))));
  menu.hidden = !suggestions.length;
  box.setAttribute("aria-expanded", !menu.hidden);
  select(-1);
}

async function complete() {
  completing.abort();
  select(-1);
  const { signal } = (completing = new AbortController());
  const suggestions = await fetchSuggestions(box.value, COMPLETIONS, signal);
  if (!signal.aborted) offer(suggestions);
}

function choose(option) {
  box.value = option.dataset.query;
  box.form.requestSubmit();
}

box.addEventListener("input", complete);
box.addEventListener("click", complete);
box.addEventListener("blur", () => offer([]));
box.form.addEventListener("submit", () => offer([]));
box.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const places = menu.children.length + 1; // The box itself is one.
  if (event.isComposing) return;
  if (step && menu.hidden) complete();
  else if (step) select(((active + 1 + step + places) % places) - 1);
  else if (event.key === "Enter" && active >= 0) choose(menu.children[active]);
  else if (event.key === "Escape" && !menu.hidden) offer([]);
  else return;
  event.preventDefault();
});
menu.addEventListener("mousedown", (event) => event.preventDefault()); // The box keeps the focus.
menu.addEventListener("click", (event) => event.target.closest("li") && choose(event.target.closest("li")));

addEventListener("shown", async ({ detail }) => {
  const { signal } = pending;
  searched = detail;
  byId("next").replaceChildren();
  const next = searched ? await fetchSuggestions("", NEXT_QUERIES, signal) : [];
  if (signal.aborted || !next.length) return;
  byId("next").replaceChildren("Search next", ...next.map(({ query }) => stepLink([["q", query]], query)));
});
