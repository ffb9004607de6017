const KINDS = {
  harmful: "disables, with harm",
  alone: "with harm only if the two are alone",
  disables: "disables",
  enables: "enables",
};
const kindOf = (edge) => (edge.harmful ? "harmful" : edge.harmful_alone ? "alone" : edge.kind);
const shown = new Set(Object.keys(KINDS));
const edgesOf = new Map(DATA.rules.map((rule) => [rule.name, []]));
for (const edge of DATA.edges) {
  for (const name of new Set([edge.cause, edge.target])) edgesOf.get(name).push(edge);
}
const harmOf = (rule) => edgesOf.get(rule.name).filter((edge) => edge.harmful).length;
const ranked = [...DATA.rules].sort((a, b) =>
  harmOf(b) - harmOf(a) || edgesOf.get(b.name).length - edgesOf.get(a.name).length);

const search = tag("input", { type: "search", placeholder: "Find a rule", oninput: showList });
const list = tag("div", { class: "rules" });
const main = tag("main", {});
const detail = tag("section", { id: "witness" });
let current = ranked.find((rule) => rule.name === DATA.focus) ?? ranked[0];

function showList() {
  list.replaceChildren(...ranked.filter((rule) => rule.name.includes(search.value)).map((rule) =>
    tag("button", { class: rule === current ? "current" : "", onclick: () => choose(rule.name) },
      tag("span", {}, rule.name), tag("span", { class: "harmful" }, `${harmOf(rule) || ""}`))));
}

function choose(name) {
  current = DATA.rules.find((rule) => rule.name === name);
  showList();
  showRule();
}

function showEdge(edge) {
  const other = edge.cause === current.name ? edge.target : edge.cause;
  detail.replaceChildren(
    tag("h2", { class: kindOf(edge) }, `${edge.cause} ${edge.kind} ${edge.target}`),
    tag("p", {}, tag("button", { onclick: () => choose(other) }, `Go to ${other}`)));
  if (!edge.witness) return;
  const race = (suffix) => tag("div", { class: "columns" }, ["cause", "target"].map((side) =>
    listing(`${edge[side]} first: ${edge[`${side}_first${suffix}_cost`]}`, edge[`${side}_first${suffix}`])));
  detail.append(listing("Witness", edge.witness),
    tag("h2", {}, "With all rules"), race(""), tag("h2", {}, "With the two alone"), race("_alone"));
}

// The whole graph is a hairball, so one rule is drawn at a time, between its causes and targets.
function drawAround(name) {
  const edges = edgesOf.get(name).filter((edge) => shown.has(kindOf(edge)))
    .sort((a, b) => (a.rank ?? DATA.edges.length + 1) - (b.rank ?? DATA.edges.length + 1));
  const causes = edges.filter((edge) => edge.cause !== name);
  const targets = edges.filter((edge) => edge.cause === name);
  const widest = (names) => Math.max(0, ...names.map(widthOf));
  const left = 10 + widest(causes.map((edge) => edge.cause));
  const centre = left + 90, right = centre + widthOf(name) + 90;
  const rows = Math.max(causes.length, targets.length, 1);
  const middle = 10 + 14 * (Math.min(rows, 8) - 1);
  const link = (edge, row) => {
    const y = 10 + 28 * row, incoming = edge.cause !== name;
    const [x1, y1, x2, y2] = incoming
      ? [left, y + 11, centre, middle + 11] : [right - 90, middle + 11, right, y + 11];
    const onclick = ({ currentTarget }) => {
      main.querySelector(".link.current")?.classList.remove("current");
      currentTarget.classList.add("current");
      showEdge(edge);
    };
    return shape("g", { class: `link ${kindOf(edge)}`, onclick },
      shape("path", { d: `M${x1},${y1} C${x1 + 45},${y1} ${x2 - 45},${y2} ${x2},${y2} m-7,-4 l7,4 l-7,4` }),
      incoming ? box(left - widthOf(edge.cause), y, edge.cause) : box(right, y, edge.target));
  };
  const width = right + widest(targets.map((edge) => edge.target)) + 10;
  return shape("svg", { width, height: 14 + 28 * rows },
    causes.map(link), targets.map(link), box(centre, middle, name, { class: "centre" }));
}

function showRule() {
  const loops = DATA.loops.filter((loop) => loop.includes(current.name));
  detail.replaceChildren(tag("p", { class: "quiet" }, "Click an edge to see its witness."));
  main.replaceChildren(
    tag("h2", {}, current.name),
    tag("p", {}, current.reason, tag("br", {}), tag("code", {}, current.statement)),
    tag("div", { class: "drawing", style: "max-height: 38vh" }, drawAround(current.name)),
    detail,
    ...loops.map((loop) => tag("p", {}, "Loop: ", tag("code", {}, [...loop, loop[0]].join(" → ")))));
}

const filters = Object.entries(KINDS).map(([kind, label]) => {
  const onchange = ({ target }) => {
    shown[target.checked ? "add" : "delete"](kind);
    showRule();
  };
  const count = DATA.edges.filter((edge) => kindOf(edge) === kind).length;
  return tag("label", { class: kind },
    tag("input", { type: "checkbox", checked: "", onchange }), `${label} (${count}) `);
});
document.body.append(tag("div", { class: "columns" },
  tag("nav", {}, search, filters.map((filter) => tag("div", {}, filter)), list), main));
if (current) choose(current.name);
