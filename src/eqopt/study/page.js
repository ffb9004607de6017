"use strict";
const DATA = JSON.parse(document.getElementById("data").textContent);
const CHARACTER = 7.3; // the width of one, in the drawings' font

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  for (const child of children.flat()) node.append(child); // a string becomes text, never markup
  return node;
}

const tag = (name, attributes, ...children) =>
  fill(document.createElement(name), attributes, children);
const shape = (name, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);
const widthOf = (text) => text.length * CHARACTER + 14;
const listing = (title, text) => tag("div", {}, tag("h3", {}, title), tag("pre", {}, text));

function box(x, y, text, attributes = {}) {
  return shape("g", attributes,
    shape("rect", { x, y, width: widthOf(text), height: 22, rx: 4 }),
    shape("text", { x: x + 7, y: y + 15 }, text));
}
