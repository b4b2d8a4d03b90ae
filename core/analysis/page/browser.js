// The record browser. browser.py writes its data. Text only ever enters the page as text nodes.
"use strict";

const byId = (id) => document.getElementById(id);
const { rows, records, shared, wholes: packed } = JSON.parse(byId("data").textContent);
const PAGE = 25;
const FIELDS = ["question", "input", "answer", "expected", "reason", "reply", "marks", "calls", "seed", "source", "id"];
const SEARCHED = FIELDS.filter((name) => !["calls", "seed"].includes(name));
const FILTERS = ["pipeline", "point", "status", "search"];
let matches = [], wholes = [];

// Control and invisible characters are shown as escapes.
const visible = (text) =>
  String(text).replace(/(?![\n\t])[\p{Cc}\p{Cf}\p{Cs}]/gu, (c) => `\\u{${c.codePointAt(0).toString(16)}}`);

function element(tag, attributes, ...children) {
  const isDrawn = ["svg", "g", "line", "rect", "text"].includes(tag);
  const node = document.createElementNS(`http://www.w3.org/${isDrawn ? "2000/svg" : "1999/xhtml"}`, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.map((child) => (child instanceof Node ? child : visible(child))));
  return node;
}

// The nodes come in post-order. The wrong step, if any, is the one at the position `lit`.
function drawTree([labels, arities, lit], style) {
  const column = 14 + 7.3 * Math.max(...labels.map((label) => label.length));
  const nodes = [], waiting = [];
  let leaves = 0;
  labels.forEach((label, index) => {
    const children = waiting.splice(waiting.length - arities[index]);
    const x = children.length ? (children[0].x + children.at(-1).x) / 2 : column * (leaves++ + 0.5);
    waiting.push((nodes[index] = { label, children, x, y: 12, kind: index === lit ? style : "" }));
  });
  const edges = [], boxes = [];
  for (const { label, children, x, y, kind } of [...nodes].reverse()) {
    for (const child of children) {
      Object.assign(child, { y: y + 32, kind: kind ? "within" : child.kind });
      edges.push(element("line", { x1: x, y1: y, x2: child.x, y2: child.y }));
    }
    const width = 10 + 7.3 * label.length;
    const box = element("rect", { x: x - width / 2, y: y - 9, width, height: 18, rx: 4 });
    boxes.push(element("g", { class: kind }, box, element("text", { x, y }, label)));
  }
  const size = { width: column * leaves, height: 12 + Math.max(...nodes.map((node) => node.y)) };
  const about = { role: "img", "aria-label": "The problem's tree" };
  const view = element("div", { class: "wide" }, element("svg", { ...size, ...about }, ...edges, ...boxes));
  requestAnimationFrame(() => (view.scrollLeft = nodes.at(lit ?? -1).x - view.clientWidth / 2));
  return view;
}

const badge = ({ status }) => element("span", { class: `status ${status}` }, status);
const place = ({ row }) => [rows[row].pipeline, rows[row].point].filter(Boolean).join(", ");

function describe(record) {
  const pairs = FIELDS.map((name) => [name, String(record[name] ?? "")]);
  // With a question of its own, the input is mostly a base, which would push the answer out of view.
  if (record.question === record.input) pairs[0][1] = "";
  else if (record.question) pairs.splice(FIELDS.indexOf("reason"), 0, ...pairs.splice(1, 1));
  const prompts = (record.prompts ?? []).map((index) => ["prompt", shared[index]]);
  if (record.more_prompts) prompts.push(["prompt", `and ${record.more_prompts} more, in records.jsonl`]);
  pairs.splice(FIELDS.indexOf("reply"), 0, ...prompts);
  const steps = record.steps ?? [], drawn = record.trees ?? [];
  pairs.splice(FIELDS.indexOf("reason"), 0, ...steps.map(({ title, text }) => [title, text]));
  const items = pairs.filter(([, text]) => text).flatMap(([name, text]) => [element("dt", {}, name), element("dd", {}, text)]);
  const trees = drawn.map((tree, index) => {
    const caption = drawn.length > 1 ? [element("figcaption", {}, steps[index].title)] : [];
    return element("figure", {}, drawTree(shared[tree], index ? "blamed" : "lit"), ...caption);
  });
  return element("article", {}, element("h3", {}, badge(record), ` ${place(record)}`), ...trees, element("dl", {}, ...items));
}

// The other pipeline's record of this problem, from the same point and seed if it has several.
function counterpart(record, pipeline) {
  const likeness = (each) => 2 * (rows[each.row].point === rows[record.row].point) + (each.seed === record.seed);
  const others = records.filter((each) => each.problem === record.problem && each !== record && rows[each.row].pipeline === pipeline);
  const [best] = others.sort((a, b) => likeness(b) - likeness(a));
  return best ? describe(best) : element("p", { class: "note" }, `${pipeline} has no other record of this problem.`);
}

// Where problems begin alike, as on a shared base, a row shows the last sentence instead.
const opening = ({ input }) => input.slice(0, 30);
const ending = ({ input }) => input.split(/(?<=[.?!;\n]|\|-)\s+/).at(-1);
const endings = new Map(records.map((record) => [opening(record), new Set()]));
for (const record of records) endings.get(opening(record)).add(ending(record));

function headline(record) {
  const isAlike = endings.get(opening(record)).size > 1 && ending(record) !== record.input;
  return (isAlike ? `\u2026 ${record.question ?? ending(record)}` : record.input).slice(0, 200);
}

function listed(record) {
  const input = element("code", {}, headline(record));
  const summary = element("summary", {}, badge(record), element("span", {}, place(record)), input);
  const sides = element("div", { class: "sides" });
  const details = element("details", {}, summary, sides);
  details.addEventListener("toggle", () => {
    const other = byId("beside").value;
    if (details.open) sides.replaceChildren(describe(record), ...(other ? [counterpart(record, other)] : []));
  });
  return details;
}

function showMore() {
  const list = byId("list");
  const added = matches.slice(list.children.length, list.children.length + PAGE).map(listed);
  list.append(...added);
  byId("more").hidden = list.children.length === matches.length;
  return added;
}

// A search takes no notice of spacing or case.
const squeeze = (text) => String(text).replace(/\s+/g, "").toLowerCase().normalize();
const isCut = (record, name) => name in (record.whole ?? {}) && !(record.whole[name] in wholes);

function hasText(record, text) {
  record.texts ??= [...SEARCHED.map((name) => record[name] ?? ""), ...(record.steps ?? []).map((step) => step.text)].map(squeeze);
  // Of a text that the page has no room for, the whole is still known by its two ends.
  const fits = (own) => {
    const parts = own.split(" ... ").map(squeeze);
    return parts[0] && text.startsWith(parts[0]) && text.endsWith(parts.at(-1));
  };
  const inWhole = ([name, index]) => (isCut(record, name) ? fits(record[name]) : wholes[index].includes(text));
  return record.texts.some((own) => own.includes(text)) || Object.entries(record.whole ?? {}).some(inWhole);
}

function filter() {
  const [pipeline, point, status, search] = FILTERS.map((id) => byId(id).value);
  const text = squeeze(search), number = (count) => count.toLocaleString("en");
  const inRow = (row) => (!pipeline || row.pipeline === pipeline) && (!point || row.point === point);
  const hasStatus = (own) => !status || own === status || (status === "failed" && own !== "correct");
  const held = records.filter((record) => inRow(rows[record.row]) && hasStatus(record.status));
  const counts = rows.filter(inRow).flatMap((row) => Object.entries(row.counts));
  const missing = counts.reduce((sum, [own, count]) => sum + count * hasStatus(own), -held.length);
  const cut = text && held.filter((record) => SEARCHED.some((name) => isCut(record, name))).length;
  matches = text ? held.filter((record) => hasText(record, text)) : held;
  const remarks = [
    `${number(matches.length)} found`,
    cut && `${number(cut)} were searched without the middle of their long texts`,
    missing && `${number(missing)} more are left out of this page${text && " and were not searched"}`,
  ];
  byId("count").textContent = `${remarks.filter(Boolean).join("; ")}.`;
  byId("list").replaceChildren();
  showMore();
}

// Each entry of the history has its own filters, so Back and reloading bring them back with their list.
function restore() {
  for (const id of [...FILTERS, "beside"]) byId(id).value = history.state?.[id] ?? "";
  filter();
}

const chosen = () => Object.fromEntries([...FILTERS, "beside"].map((id) => [id, byId(id).value]));

async function unpack() {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  wholes = (await new Response(stream).json()).map(squeeze);
  if (byId("search").value) filter();
}

function offer(id, values) {
  const choices = [...new Set(values)].filter(Boolean);
  byId(id).append(...choices.map((value) => element("option", { value }, value)));
  byId(id).parentNode.hidden = !choices.length;
}

for (const id of ["pipeline", "beside"]) offer(id, rows.map((row) => row.pipeline));
offer("point", rows.map((row) => row.point));
offer("status", rows.flatMap((row) => Object.keys(row.counts)));
for (const id of FILTERS) byId(id).addEventListener("input", filter);
byId("beside").addEventListener("input", () => {
  for (const each of byId("list").querySelectorAll("details[open]")) each.dispatchEvent(new Event("toggle"));
});
byId("filters").addEventListener("input", () => history.replaceState(chosen(), ""));
byId("more").addEventListener("click", () => showMore()[0].firstChild.focus());
addEventListener("popstate", restore);

// Each accuracy leads to the records behind it, and to its failures if it has any.
rows.forEach(({ pipeline, point, counts }, index) => {
  const cell = byId("accuracy").rows[index + 1].querySelector(".main");
  const status = Object.keys(counts).some((own) => own !== "correct") ? "failed" : "";
  cell.replaceChildren(element("a", { href: "#records" }, cell.textContent));
  cell.firstChild.addEventListener("click", (event) => {
    event.preventDefault();
    history.pushState({ ...chosen(), pipeline, point, status, search: "" }, "");
    restore();
    byId("records").focus();
    byId("records").scrollIntoView();
  });
});

restore();
byId("records").hidden = false;
byId("examples").hidden = true;
if (packed) {
  byId("search").disabled = true;
  unpack().finally(() => (byId("search").disabled = false));
}
