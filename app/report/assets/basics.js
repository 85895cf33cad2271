// The data, and the parts that every view uses. Text only ever enters the page as text nodes.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { topics } = data;
const number = (value) => Math.round(value).toLocaleString("en");
const sum = (values) => values.reduce((total, value) => total + value, 0);
const percent = (share) => `${(100 * share).toFixed(share >= 0.1 || !share ? 0 : share >= 0.005 ? 1 : 2)}%`;

// Attributes named --like-this are style properties, and those named onlikethis are listeners.
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("--")) node.style.setProperty(name, value);
    else if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  node.append(...children.filter(Boolean));
  return node;
}
const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const note = (text) => html("p", { class: "note" }, text);

// Relevance as in LDAvis: at 1 terms rank by their count in the topic, and at 0 by their lift.
function rankedTerms(topic, relevance) {
  const score = ({ count, total }) => Math.log(count) - (1 - relevance) * Math.log(total);
  return topic.terms
    .map(([term, count]) => ({ name: data.terms.names[term], count, total: data.terms.totals[term] }))
    .sort((a, b) => score(b) - score(a));
}

for (const topic of topics) {
  topic.words = rankedTerms(topic, 0.6).slice(0, 8).map((term) => term.name);
  topic.name = topic.words.slice(0, 3).join(", ") || "(no terms to show)";
}

const topicLabel = (topic) => [html("span", { class: "id" }, `${topic.id}`), " ", html("bdi", {}, topic.name)];
const topicLink = (topic) =>
  html("button", { class: "link", title: topic.words.join(", "), onclick: () => openTopic(topic) }, ...topicLabel(topic));
const shift = (topic) => `${percent(topic.early)} → ${percent(topic.late)}`;
