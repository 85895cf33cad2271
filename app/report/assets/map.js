// The topic map: a treemap that keeps like topics adjacent. Unlike circles in a plane, its tiles never overlap.

const ordered = data.map.order.map((place) => topics[place]);
const CROWDED = topics.length > 150;  // Tiles are too small for words, so regions of them are named instead.
const regions = [];
const shareOf = (run) => sum(run.map((topic) => topic.share));
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

// Each gives a topic's hue and the strength of its colour.
const COLOURS = {
  family: { of: (topic) => [topic.hue, 0.45], legend: "" },
  noClick: {
    option: "Colour: no click",
    of: (topic) => [35, Math.max(0, topic.noClick - data.noClick) / (1 - data.noClick)],
    legend: "The redder, the more searches end without a click.",
  },
  change: {
    option: "Colour: trend",
    of: (topic) => [topic.change > 0 ? 155 : 300, Math.min(1, Math.sqrt(Math.abs(topic.change) / 2))],
    legend: "Green is rising and purple is fading.",
  },
};

// Cut a run of topics where it is least alike, among the cuts that leave two fair halves.
function cut(first, last) {
  const total = shareOf(ordered.slice(first, last));
  let [best, before] = [{ score: -Infinity }, 0];
  for (let at = first + 1; at < last; at++) {
    before += ordered[at - 1].share;
    const part = total ? before / total : 0.5;
    const score = data.map.distance[at - 1] - 100 * Math.max(0, Math.abs(part - 0.5) - 0.15);
    if (score > best.score) best = { score, at, part };
  }
  return best;
}

const position = ({ x, y, width, height }) => ({ "--x": x, "--y": y, "--width": width, "--height": height });

function region(run, box) {
  const words = new Set(run.sort((a, b) => b.share - a.share).flatMap((topic) => topic.words.slice(0, 1)));
  const names = [...words].slice(0, 3).map((word) => html("b", { dir: "auto" }, word));
  return html("div", { ...position(box), "aria-hidden": true }, ...names);
}

// Boxes are fractions of the map. A cut runs across the longer side, with a liking for wide tiles, which hold words.
function place(first, last, [x, y, width, height], aspect, named = !CROWDED) {
  if (!named && (width * height < 0.07 || last - first === 1)) {
    regions.push(region(ordered.slice(first, last), { x, y, width, height }));
    named = true;
  }
  if (last - first === 1) {
    ordered[first].box = { x, y, width, height };
    return;
  }
  const { at, part } = cut(first, last);
  const wide = width * aspect > 1.5 * height;
  const [dx, dy] = wide ? [width * part, 0] : [0, height * part];
  place(first, at, [x, y, wide ? dx : width, wide ? height : dy], aspect, named);
  place(at, last, [x + dx, y + dy, width - dx, height - dy], aspect, named);
}

function neighbour(topic, [dx, dy]) {
  const { x, y, width, height } = topic.box;
  const step = 1e-7;  // Just past the edge, and off the middle, where two other tiles may meet.
  const [px, py] = [x + (width * (1 + dx)) / 2 + step * (dx || 1), y + (height * (1 + dy)) / 2 + step * (dy || 1)];
  return ordered.find(({ box }) => box.x <= px && px < box.x + box.width && box.y <= py && py < box.y + box.height);
}

function moveOnMap(event, topic) {
  if (!(event.key in ARROWS) || event.altKey) return;
  event.preventDefault();
  const next = neighbour(topic, ARROWS[event.key]) ?? topic;
  showTopic(next);
  next.tile.focus();
}

function colourMap() {
  const { of, legend } = COLOURS[byId("colour").value];
  for (const topic of ordered) {
    const [hue, strength] = of(topic);
    filled(topic.tile, { "--hue": hue, "--strength": strength }, []);
  }
  byId("legend").textContent = legend;
}

function drawMap() {
  const map = byId("map");
  const { clientWidth, clientHeight } = map;
  place(0, ordered.length, [0, 0, 1, 1], clientWidth / clientHeight || 1);
  const total = shareOf(topics);
  let before = 0;
  for (const topic of ordered) {
    const { width, height } = topic.box;
    const title = `Topic ${topic.id}: ${topic.words.join(", ")} (${percent(topic.share)})`;
    const [across, down] = [width * clientWidth, height * clientHeight];
    const room = CROWDED || across < 36 || down < 18 ? "none" : across < 112 || down < 88 ? "little" : "much";
    topic.hue = 250 + (330 * before) / total;
    before += topic.share;
    topic.tile = html("button", {
      ...position(topic.box), "data-room": room, tabindex: -1, title, "aria-label": title,
      onclick: () => openTopic(topic, false), onkeydown: (event) => moveOnMap(event, topic),
    }, ...(room === "none" ? [] : [
      html("b", { dir: "auto" }, topic.words[0] ?? "…"),
      html("span", { dir: "auto" }, topic.words.slice(1, 5).join(" ")),
      room === "much" && html("small", {}, `Topic ${topic.id} · ${percent(topic.share)}`),
    ]));
  }
  map.replaceChildren(...ordered.map((topic) => topic.tile), ...regions);
  for (const [field, { option }] of Object.entries(COLOURS)) {
    if (field in topics[0]) byId("colour").append(html("option", { value: field }, option));
  }
  byId("colour").addEventListener("change", colourMap);
  colourMap();
}
