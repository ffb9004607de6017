const CONTEXT = 2; // unchanged lines around a change
const MOST_CLASSES = 40, MOST_NODES = 6; // in a drawing, and in one of its classes
const FIELDS = { work: "work", dynamic_dims: "dynamic dims", ops: "ops", constant_ops: "constant ops" };
const number = (value) => value.toLocaleString("en");
const quiet = (...children) => tag("p", { class: "quiet" }, children);

const { nodes } = DATA.egraph;
const members = Map.groupBy(Object.values(nodes), (node) => node.eclass);
const operandsOf = (node) => node.children.map((child) => nodes[child].eclass);
const shownOf = (name) =>
  members.get(name).toSorted((a, b) => b.chosen - a.chosen).slice(0, MOST_NODES);

// The classes that a change passes through, from its value down, and their operands.
function levelsOf(change) {
  const own = new Set(change.classes), seen = new Set(change.classes.slice(0, 1));
  const levels = [[...seen]];
  for (;;) {
    const below = levels.at(-1).filter((name) => own.has(name)).flatMap(shownOf).flatMap(operandsOf);
    const fresh = [...new Set(below)].filter((name) => !seen.has(name)).slice(0, MOST_CLASSES - seen.size);
    if (!fresh.length) return levels;
    fresh.forEach((name) => seen.add(name));
    levels.push(fresh);
  }
}

function drawEgraph(change) {
  const levels = levelsOf(change), frames = [], boxes = [], starts = [], tops = new Map();
  let width = 0;
  levels.forEach((names, level) => {
    const y = 10 + level * 90;
    let x = 10;
    for (const name of names) {
      const left = x, hidden = members.get(name).length - MOST_NODES;
      const title = DATA.egraph.class_data[name].type + (hidden > 0 ? ` (${hidden} more)` : "");
      for (const node of shownOf(name)) {
        boxes.push(box(x + 6, y + 22, node.op, { class: node.chosen ? "chosen" : "" }));
        starts.push([node, x + 6 + widthOf(node.op) / 2, y + 44]);
        x += widthOf(node.op) + 6;
      }
      x = Math.max(x + 6, left + widthOf(title));
      tops.set(name, [(left + x) / 2, y]);
      frames.push(shape("g", { class: "class" },
        shape("rect", { x: left, y, width: x - left, height: 52, rx: 6 }),
        shape("text", { x: left + 7, y: y + 15 }, title)));
      x += 18;
    }
    width = Math.max(width, x);
  });
  const edges = starts.flatMap(([node, x, y]) =>
    operandsOf(node).map((name) => tops.get(name)).filter(Boolean).map(([toX, toY]) =>
      shape("path", {
        class: node.chosen ? "chosen" : "",
        d: `M${x},${y} C${x},${y + 40} ${toX},${toY - 40} ${toX},${toY}`,
      })));
  return [
    tag("h3", {}, "Its part of the e-graph"),
    quiet("A dashed frame holds the ways to compute one value. Green ones are in the output."),
    tag("div", { class: "drawing" },
      shape("svg", { width, height: levels.length * 90 - 10 }, frames, edges, boxes)),
  ];
}

function savingOf({ saving }) {
  const parts = Object.keys(FIELDS).filter((field) => saving[field]).map((field) =>
    `${saving[field] > 0 ? "−" : "+"}${number(Math.abs(saving[field]))} ${FIELDS[field]}`);
  return parts.length ? parts : ["the same cost"];
}

const detail = tag("section", { id: "detail" }, quiet("Click a change, or a line of the diff, to see its steps."));

function choose(index, scrolls) {
  const change = DATA.changes[index];
  document.querySelectorAll(".current").forEach((item) => item.classList.remove("current"));
  document.querySelectorAll(`[data-change="${index}"]`).forEach((item) => item.classList.add("current"));
  document.querySelector(`${scrolls} .current`)?.scrollIntoView({ block: "center", container: "nearest" });
  const steps = change.steps.map((step) => tag("li", {},
    tag("b", {}, step.rule), ` ${step.direction}`, tag("pre", {}, `${step.before}\n→ ${step.after}`)));
  detail.replaceChildren(
    tag("h2", {}, `${change.value} in ${change.function}`),
    quiet([change.place, `round ${change.round}`, ...savingOf(change)].filter(Boolean).join(", ")),
    tag("pre", {}, `was ${change.old}\nnow ${change.new}`),
    tag("ol", {}, steps),
    ...(change.classes.length ? drawEgraph(change) : []));
}

function showDiff([title, lines]) {
  const isNear = (at) => lines.slice(Math.max(0, at - CONTEXT), at + CONTEXT + 1).some(([sign]) => sign !== " ");
  const rows = lines.flatMap(([sign, text, index], at) => {
    if (!isNear(at)) return at === 0 || isNear(at - 1) ? [tag("div", { class: "quiet" }, "  ⋯")] : [];
    const link = index === null || sign === " " ? {} : { "data-change": index, onclick: () => choose(index, "nav") };
    return [tag("div", { class: { "-": "gone", "+": "new", " ": "" }[sign], ...link }, `${sign} ${text}`)];
  });
  return [tag("div", { class: "title" }, title), ...rows];
}

function plot(title, values) {
  const [low, high] = [Math.min(...values), Math.max(...values)], width = 260, height = 60;
  const points = values.map((value, at) => [
    8 + (width - 16) * at / Math.max(1, values.length - 1),
    8 + (height - 16) * (high === low ? 0.5 : (high - value) / (high - low)),
  ]);
  const dots = points.map(([cx, cy], at) => {
    const matches = Object.entries(DATA.trace[at].matches).map(([rule, count]) => `\n${count} ${rule}`);
    return shape("circle", { cx, cy, r: 3 },
      shape("title", {}, `iteration ${at + 1}: ${number(values[at])}${matches.join("")}`));
  });
  return tag("figure", {},
    tag("figcaption", {}, title, tag("span", { class: "quiet" }, ` ${number(values[0])} → ${number(values.at(-1))}`)),
    shape("svg", { width, height }, shape("polyline", { points: points.join(" ") }), dots));
}

const TRACED = {
  "nodes": (step) => step.nodes,
  "classes": (step) => step.classes,
  "best work": (step) => step.best_cost.work,
  "matches": (step) => Object.values(step.matches).reduce((a, b) => a + b, 0),
};
const [before, after] = DATA.costs;
const costs = Object.keys(FIELDS).filter((field) => before[field] || after[field])
  .map((field) => `${FIELDS[field]} ${number(before[field])} → ${number(after[field])}`);
const edits = Object.entries(DATA.edits).map(([rule, count]) => `${count} ${rule}`);
const ranking = DATA.changes.map((change, index) =>
  tag("button", { "data-change": index, onclick: () => choose(index, ".diff") },
    tag("span", {}, change.value), tag("span", {}, savingOf(change)[0])));

fill(document.body, {}, [
  tag("p", {}, [...costs, DATA.stopReason].join("; "), edits.length ? `. Outside the e-graph: ${edits.join(", ")}` : ""),
  tag("div", { class: "columns panes" },
    tag("nav", {}, tag("h3", {}, `Changes by saving (${ranking.length})`), tag("div", { class: "rules" }, ranking)),
    tag("div", { class: "diff" }, DATA.diffs.length ? DATA.diffs.flatMap(showDiff) : "No value has changed."),
    detail),
  tag("h2", {}, `The whole run, by iteration (${DATA.trace.length})`),
  tag("div", { class: "plots" }, DATA.trace.length
    ? Object.entries(TRACED).map(([title, value]) => plot(title, DATA.trace.map(value))) : []),
  tag("details", {}, tag("summary", {}, "The MLIR before and after"),
    tag("div", { class: "columns" }, listing("Before", DATA.texts[0]), listing("After", DATA.texts[1]))),
]);
if (DATA.changes.length) choose(0, ".diff");
