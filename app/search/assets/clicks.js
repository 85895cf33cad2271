
// Tells the server which result was opened. `keepalive` lets the request outlive the page.

let clickedFor = "";
addEventListener("shown", ({ detail }) => (clickedFor = detail));
for (const kind of ["click", "auxclick"]) {
  byId("groups").addEventListener(kind, (event) => {
    const url = event.target.closest("a[data-url]")?.dataset.url;
    if (!url || event.button > 1) return;
    const body = JSON.stringify({ query: clickedFor, url });
    fetch("api/click", { method: "POST", headers: { "Content-Type": "application/json" }, body, keepalive: true })
      .catch(() => {});
  });
}
