// Everything from a session is added as a text node, never as markup.
const page = JSON.parse(document.getElementById("data").textContent);
const [LEFT, TOP, BOTTOM] = [56, 20, 20];
const MARKS = { prune: "prune", recall: "recall", level: "judge", child: "children" };

const tokens = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;
const dollars = (usd) => `${usd < 0 ? "-" : ""}$${Math.abs(usd).toFixed(usd !== 0 && Math.abs(usd) < 0.04 ? 4 : 2)}`;
const amount = (priced) => (priced ? dollars : (count) => `${tokens(count)} tokens`);
const tick = (priced) => (priced ? (usd) => `$${Number(usd.toPrecision(3))}` : tokens);
const paint = (colour) => ({ style: `--colour: var(--${colour})` });

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) node.append(child);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const legend = (names) =>
  html(
    "p",
    { class: "legend" },
    names.map(([name, colour]) => html("span", paint(colour), name[0].toUpperCase() + name.slice(1))),
  );

function withTip(node, text) {
  const tip = document.getElementById("tip");
  const show = () => {
    const { left, top } = node.getBoundingClientRect();
    tip.textContent = text();
    tip.hidden = false;
    tip.style.left = `${Math.max(4, Math.min(left + 16, innerWidth - tip.offsetWidth - 20))}px`;
    tip.style.top = `${Math.max(4, top - tip.offsetHeight - 4)}px`;
  };
  const hide = () => {
    tip.hidden = true;
  };
  return Object.assign(node, { onmouseenter: show, onfocus: show, onmouseleave: hide, onblur: hide });
}

/** Columns of `layers`, each drawn from zero over the one before. */
function chart({ layers, height, format, label, tip, marks = [] }) {
  const [width, count] = [document.querySelector("main").clientWidth, layers[0].values.length];
  const most = layers.flatMap((layer) => layer.values).reduce((a, b) => Math.max(a, b), 0) || 1;
  const unit = 10 ** Math.floor(Math.log10(most / 4));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit * 4 >= most);
  const lines = Math.ceil(most / step);
  const slot = Math.min((width - LEFT) / count, 200);
  const gap = slot > 6 ? slot * 0.15 : 0;
  const x = (at) => LEFT + at * slot;
  const y = (value) => height - BOTTOM - (value / (lines * step)) * (height - TOP - BOTTOM);
  const upTo = (length) => Array.from({ length }, (_, at) => at);
  const column = (value, at) => `M${x(at) + gap} ${y(0)}V${y(value)}h${slot - 2 * gap}V${y(0)}z`;
  const every = Math.ceil((label(count - 1).length * 7 + 24) / slot);
  return svg(
    "svg",
    { width, height },
    upTo(lines + 1).flatMap((line) => [
      svg("line", { x1: LEFT, x2: width, y1: y(line * step), y2: y(line * step) }),
      svg("text", { x: LEFT - 6, y: y(line * step) + 4, "text-anchor": "end" }, format(line * step)),
    ]),
    layers.map(({ values, colour }) => svg("path", { d: values.map(column).join(""), ...paint(colour) })),
    upTo(count)
      .filter((at) => at % every === 0 && x(at + 0.5) + label(at).length * 3.5 < width)
      .map((at) => svg("text", { x: x(at + 0.5), y: height - 5, "text-anchor": "middle" }, label(at))),
    upTo(count).map((at) =>
      withTip(svg("rect", { class: "column", x: x(at), y: TOP, width: slot, height: y(0) - TOP }), () => tip(at)),
    ),
    marks.map(({ request, kind, text }, at) => {
      const beside = marks.slice(Math.max(0, at - 3), at).filter((mark) => mark.request === request).length;
      const [cx, cy] = [x(Math.min(request, count - 0.5)), 8 + 12 * beside];
      const dot = svg("circle", { class: "mark", cx, cy, r: 5, tabindex: 0, "aria-label": text });
      const stem = svg("line", {
        x1: cx,
        x2: cx,
        y1: cy,
        y2: y(0),
        "stroke-dasharray": "2 3",
        "pointer-events": "none",
      });
      return svg(
        "g",
        paint(MARKS[kind]),
        stem,
        withTip(dot, () => text),
      );
    }),
  );
}

function days() {
  if (page.days.length === 0) return [html("p", {}, "These sessions record no times.")];
  const show = amount(page.priced);
  const parts = ["judge", "children", "parent"];
  const sum = (day, from) => parts.slice(from).reduce((total, part) => total + day[part], 0);
  const used = parts.filter((part) => page.days.some((day) => day[part] > 0)).reverse();
  const tip = (at) => {
    const day = page.days[at];
    const lines = used.map((part) => `${part}: ${show(day[part])}`);
    return [day.date, ...lines, `${page.without}: ${show(day.without)}`].join("\n");
  };
  const layers = [
    { colour: "without", values: page.days.map((day) => day.without) },
    ...parts
      .map((colour, from) => ({ colour, values: page.days.map((day) => sum(day, from)) }))
      .filter(({ colour }) => used.includes(colour)),
  ];
  return [
    legend([...used.map((part) => [part, part]), [page.without, "without"]]),
    chart({ layers, height: 160, format: tick(page.priced), label: (at) => page.days[at].date, tip }),
  ];
}

function details(session) {
  const { requests, marks, priced } = session;
  const heading = html("h2", {}, `Session ${session.id}`);
  if (requests.length === 0) return [heading, html("p", {}, "It has no requests of its own.")];
  const layers = (at) => [
    { colour: "without", values: requests.map((request) => request[at + 1]) },
    { colour: "parent", values: requests.map((request) => request[at]) },
  ];
  const tip = (at) => {
    const [context, fullContext, usd, usdWithout] = requests[at];
    const line = (name, size, cost) => `${name}: ${tokens(size)} tokens${priced ? `, ${dollars(cost)}` : ""}`;
    return [`Request ${at + 1}`, line(page.with, context, usd), line(page.without, fullContext, usdWithout)].join("\n");
  };
  const common = { label: (at) => String(at + 1), tip };
  const kinds = Object.entries(MARKS).filter(([kind]) => marks.some((mark) => mark.kind === kind));
  return [
    heading,
    legend([[page.with, "parent"], [page.without, "without"], ...kinds]),
    html("p", {}, "Context size by request, in tokens"),
    chart({ ...common, layers: layers(0), height: 210, format: tokens, marks }),
    priced ? html("p", {}, "Cost by request") : "",
    priced ? chart({ ...common, layers: layers(2), height: 140, format: tick(true) }) : "",
  ];
}

let chosen = 0;
const cells = (tag, texts) => texts.map((text) => html(tag, {}, String(text)));
const rows = page.sessions.map((session, at) => {
  const { id, host, project, model, requests, cost, without, priced } = session;
  const texts = [id, host, project, model, requests.length, ...[cost, without].map(amount(priced))];
  const choose = () => {
    rows[chosen].removeAttribute("aria-current");
    chosen = at;
    draw();
  };
  return Object.assign(html("tr", { tabindex: 0 }, cells("td", texts)), { onclick: choose, onfocus: choose });
});

function draw() {
  rows[chosen]?.setAttribute("aria-current", "true");
  document.getElementById("days").replaceChildren(...days());
  document.getElementById("session").replaceChildren(...(rows.length > 0 ? details(page.sessions[chosen]) : []));
}

const header = ["Session", "Host", "Project", "Model", "Requests", page.with, page.without];
document.title = page.title;
document.querySelector("main").append(
  html("h1", {}, page.title),
  html("p", {}, page.note),
  html(
    "div",
    { id: "figures" },
    page.figures.map(([name, value]) => html("div", {}, name, html("b", {}, value))),
  ),
  html("h2", {}, page.priced ? "Spend by day" : "Tokens by day"),
  html("div", { id: "days" }),
  html("h2", {}, "Sessions"),
  html(
    "div",
    { id: "list" },
    html("table", {}, html("thead", {}, html("tr", {}, cells("th", header))), html("tbody", {}, rows)),
  ),
  html("div", { id: "session" }),
);
addEventListener("resize", draw);
draw();
