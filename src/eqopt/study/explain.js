const MOST_CLASSES = 1500;

function classesByLevel({ nodes, root_eclasses }) {
  const members = new Map();
  for (const node of Object.values(nodes)) {
    if (!members.has(node.eclass)) members.set(node.eclass, []);
    members.get(node.eclass).push(node);
  }
  const seen = new Set(root_eclasses);
  const levels = [[...seen]];
  while (seen.size < MOST_CLASSES) {
    const below = levels.at(-1).flatMap((name) => members.get(name))
      .flatMap((node) => node.children).map((child) => nodes[child].eclass);
    const fresh = [...new Set(below)].filter((name) => !seen.has(name));
    if (!fresh.length) break;
    fresh.forEach((name) => seen.add(name));
    levels.push(fresh);
  }
  return { members, levels, leftOut: members.size - seen.size };
}

function drawEgraph(graph) {
  const { members, levels, leftOut } = classesByLevel(graph);
  const frames = [], boxes = [], starts = [], tops = new Map();
  let width = 0;
  levels.forEach((names, level) => {
    const y = 10 + level * 100;
    let x = 10;
    for (const name of names) {
      const left = x, type = graph.class_data[name].type;
      for (const node of members.get(name)) {
        boxes.push(box(x + 6, y + 22, node.op, { class: node.chosen ? "chosen" : "" }));
        starts.push([node, x + 6 + widthOf(node.op) / 2, y + 44]);
        x += widthOf(node.op) + 6;
      }
      x = Math.max(x + 6, left + widthOf(type));
      tops.set(name, [(left + x) / 2, y]);
      frames.push(shape("g", { class: "class" },
        shape("rect", { x: left, y, width: x - left, height: 52, rx: 6 }),
        shape("text", { x: left + 7, y: y + 15 }, type)));
      x += 18;
    }
    width = Math.max(width, x);
  });
  const edges = starts.flatMap(([node, x, y]) =>
    node.children.map((child) => tops.get(graph.nodes[child].eclass)).filter(Boolean)
      .map(([toX, toY]) => shape("path", {
        class: node.chosen ? "chosen" : "",
        d: `M${x},${y} C${x},${y + 45} ${toX},${toY - 45} ${toX},${toY}`,
      })));
  return [
    tag("p", { class: "quiet" },
      "A dashed frame holds the ways to compute one value; green ones were chosen. Results are at the top.",
      leftOut ? ` The ${leftOut} deepest values are left out.` : ""),
    tag("div", { class: "drawing" },
      shape("svg", { width, height: levels.length * 100 }, frames, edges, boxes)),
  ];
}

function showChange(change) {
  const rows = change.steps.map((step) => tag("tr", {},
    tag("td", {}, tag("b", {}, step.rule), ` ${step.direction}`),
    tag("td", {}, tag("code", {}, `${step.before}  →  ${step.after}`))));
  return [
    tag("h3", {}, change.value, tag("span", { class: "quiet" }, ` ${change.place}`)),
    tag("pre", {}, `was ${change.old}\nnow ${change.new}`),
    tag("table", {}, rows),
  ];
}

function showRound(round) {
  return [
    tag("h2", {}, round.title),
    tag("p", { class: "quiet" }, round.costs),
    ...round.changes.flatMap(showChange),
    ...round.folds.map((fold) => tag("p", {}, fold)),
  ];
}

fill(document.body, {}, [
  tag("p", {}, DATA.costs),
  tag("div", { class: "columns" }, listing("Before", DATA.before), listing("After", DATA.after)),
  tag("h2", {}, "E-graph of the first round"),
  drawEgraph(DATA.egraph),
  DATA.rounds.flatMap(showRound),
]);
