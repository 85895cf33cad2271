
// The search loop. The address holds the whole state (q, then each refine, then each split), so every step
// is an ordinary link, and the browser's history, reloading and new tabs need nothing more.

const SMALLEST_SPLIT = 4;
let pending = new AbortController();

const address = (steps) => `?${new URLSearchParams(steps)}`;
const stepLink = (steps, text, attributes = {}) =>
  element("a", { href: address(steps), "data-go": "", ...attributes }, text);

function currentSteps() {
  const parameters = new URLSearchParams(location.search);
  if (!parameters.get("q")?.trim()) return [];
  const all = (name) => parameters.getAll(name).map((value) => [name, value]);
  return [["q", parameters.get("q")], ...all("refine"), ...all("split")];
}

function drawTrail(steps, splitLabels = []) {
  const labels = [...splitLabels];
  byId("trail").replaceChildren(...steps.map(([name, value], depth) => {
    const text = name === "split" ? `in ${labels.shift() ?? "a group"}` : name === "refine" ? `+ ${value}` : value;
    return depth === steps.length - 1
      ? element("li", { "aria-current": "page" }, text)
      : element("li", {}, stepLink(steps.slice(0, depth + 1), text));
  }));
}

function actionsFrom(steps, answer) {
  const search = steps.filter(([name]) => name !== "split");
  const divisible = (group) => group.members.length >= SMALLEST_SPLIT && group.members.length < answer.results.length;
  const asked = new Set(answer.query.toLowerCase().split(" "));
  return {
    refine(text) {
      const added = text.split(" ").filter((word) => !asked.has(word.toLowerCase())).join(" ");
      const title = `Search for: ${answer.query} ${added}`;
      return added ? stepLink([...search, ["refine", added]], text, { title }) : null;
    },
    split: (group) => divisible(group) &&
      stepLink([...steps, ["split", group.id]], "Split", { class: "split", "aria-label": `Split ${group.label}` }),
  };
}

async function fetchAnswer(steps, signal) {
  const response = await fetch(`api/search${address(steps)}`, { signal }).catch(() => {
    throw new Error("The queryzoo server cannot be reached. Check that it is still running.");
  });
  const body = await response.json().catch(() => ({}));
  if (!response.ok || !body.results) throw new Error(body.error ?? `The search failed (HTTP ${response.status}).`);
  return body;
}

async function show() {
  pending.abort(); // A slow answer must not replace a newer one.
  const { signal } = (pending = new AbortController());
  const steps = currentSteps();
  const query = steps.filter(([name]) => name !== "split").map(([, value]) => value).join(" ");
  byId("query").value = query;
  document.title = query ? `${query} · queryzoo` : "queryzoo";
  byId("welcome").hidden = steps.length > 0;
  byId("error").textContent = "";
  byId("status").textContent = query && "Searching…";
  byId("groups").setAttribute("aria-busy", "true");
  const answer = query ? await fetchAnswer(steps, signal).catch((error) => ({ error: error.message })) : {};
  if (signal.aborted) return;
  drawTrail(steps, answer.splits);
  if (answer.results) {
    draw(answer, actionsFrom(steps, answer));
  } else {
    byId("groups").replaceChildren();
    byId("status").textContent = "";
    byId("error").textContent = answer.error ?? "";
  }
  byId("groups").setAttribute("aria-busy", "false");
  dispatchEvent(new CustomEvent("shown", { detail: answer.query ?? "" }));
}

function go(href) {
  if (href !== location.search) history.pushState(null, "", href);
  scrollTo(0, 0);
  return show();
}

document.querySelector("form").addEventListener("submit", (event) => {
  event.preventDefault();
  go(address([["q", byId("query").value.trim()]]));
});
document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[data-go]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  await go(link.getAttribute("href"));
  // The link is gone: let Tab carry on from the top of the new results.
  if (document.activeElement !== byId("query")) byId("status").focus({ preventScroll: true });
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === byId("query") || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  byId("query").focus();
  byId("query").select();
});
addEventListener("popstate", show);
queueMicrotask(show); // Once the scripts that follow are listening.
