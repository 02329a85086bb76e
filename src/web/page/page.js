// Draws api/state. Text from the cluster only ever becomes text nodes.

const USER_COLOURS = 8, FIRST_ROWS = 12, MORE_ROWS = 100, MINUTE = 60, HOUR = 3600, DAY = 86400;
const USE_STEPS = [[5, "idle"], [40, "under 40%"], [80, "under 80%"], [Infinity, "80% or more"]];
const DENSITIES = [[8, "roomy"], [40, "usual"], [200, "compact"], [Infinity, "dense"]];

const view = {search: "", colouring: "user", period: "hour", timeline: FIRST_ROWS, queue: FIRST_ROWS};
const userSlots = new Map(), tips = new WeakMap();
let state, jobsById, drawnNodes = new Map();

const byId = id => document.getElementById(id);
const number = new Intl.NumberFormat("en", {maximumFractionDigits: 2}).format;
const counted = (count, noun) => `${number(count)} ${noun}${count > 0 && count <= 1 ? "" : "s"}`;
const gib = mib => `${(mib / 1024).toLocaleString("en", {maximumFractionDigits: 1})} GiB`;
const clock = (time, options = {hour: "2-digit", minute: "2-digit"}) =>
  new Date(time * 1000).toLocaleString([], {hourCycle: "h23", ...options});
const moment = time => clock(time, Math.abs(time - state.time) < DAY / 2 ? undefined
  : {month: "short", day: "numeric", hour: "2-digit", minute: "2-digit"});

function span(seconds) {
  const minutes = Math.round(seconds / MINUTE);
  return seconds < 100 ? `${Math.max(Math.round(seconds), 0)} s` : minutes < 120 ? `${minutes} min`
    : seconds < 2 * DAY ? `${Math.floor(minutes / 60)} h ${minutes % 60} min` : `${Math.round(seconds / DAY)} days`;
}

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter(child => child != null && child !== false));
  return element;
}

function styled(element, properties) {
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(name, value);
  return element;
}

function withTip(element, lines) {
  tips.set(element, lines);
  return element;
}

const key = colour => styled(make("i", "key"), {"--colour": colour});
const matches = (...texts) => !view.search || texts.some(text => text?.toLowerCase().includes(view.search));
const jobMatches = job => matches(job.id, job.name, job.user, job.queue, job.nodes);
const userColour = user => userSlots.has(user) ? `var(--user${userSlots.get(user)})` : "var(--others)";
const useColour = ({busy_percent: busy}) =>
  busy == null ? "var(--others)" : `var(--use${USE_STEPS.findIndex(([limit]) => busy < limit)})`;

function moreButton(list, left) {
  if (left <= 0) return "";
  const button = make("button", "more", `Show ${number(Math.min(left, MORE_ROWS))} more${left > MORE_ROWS ? ` of ${number(left)}` : ""}`);
  button.onclick = () => { view[list] += MORE_ROWS; draw(); };
  return button;
}

// The users who hold most have a colour each, and keep it while they stay among those.
function rankUsers() {
  const held = new Map(state.waiting.map(job => [job.user, 0]));
  for (const job of state.running) held.set(job.user, (held.get(job.user) ?? 0) + job.gpus);
  const foremost = new Map([...held].sort((a, b) => b[1] - a[1]).slice(0, USER_COLOURS));
  for (const user of userSlots.keys()) if (!foremost.has(user)) userSlots.delete(user);
  const spare = [...Array(USER_COLOURS).keys()].filter(slot => ![...userSlots.values()].includes(slot));
  for (const user of foremost.keys()) if (!userSlots.has(user)) userSlots.set(user, spare.shift());
  return {foremost, hasOthers: held.size > foremost.size};
}

function drawFigures() {
  const totals = state.totals, more = totals.more_waiting ? "+" : "";
  const out = totals.faulty_gpus + totals.unavailable_gpus;
  const figure = (title, value, aside, tone) =>
    make("div", "figure", make("span", "faint", title), make("b", tone, value, make("small", "", ` ${aside}`)));
  byId("figures").replaceChildren(
    figure("GPUs held", number(totals.held_gpus), `of ${number(totals.gpus)}`),
    figure("Free", number(totals.free_gpus), totals.free_gpus === 1 ? "GPU" : "GPUs"),
    totals.busy_gpus == null ? "" : figure("Busy", `${Math.round(100 * totals.busy_gpus / totals.gpus)}%`, "of all GPUs"),
    figure("Running", number(totals.running_jobs), totals.running_jobs === 1 ? "job" : "jobs"),
    figure("Waiting", number(totals.waiting_jobs) + more, totals.waiting_gpus && !more ? `for ${counted(totals.waiting_gpus, "GPU")}` : "jobs"),
    figure("Out of service", number(out), totals.faulty_gpus ? `GPUs, ${number(totals.faulty_gpus)} faulty` : "GPUs", out ? "bad" : ""));
}

function drawLegend({foremost, hasOthers}) {
  const entry = (mark, text) => make("span", "", mark, text);
  const userEntry = ([user, held]) => {
    const button = make("button", "", key(userColour(user)), make("bdi", "", user), number(held));
    button.onclick = () => search(view.search === user.toLowerCase() ? "" : user);
    return button;
  };
  const colours = view.colouring === "user"
    ? [...[...foremost].filter(([, held]) => held).map(userEntry), hasOthers ? entry(key("var(--others)"), "others") : ""]
    : [...USE_STEPS.map(([, text], step) => entry(key(`var(--use${step})`), text)), entry(key("var(--others)"), "not measured")];
  byId("legend").replaceChildren(...colours, ...["free", "faulty", "unavailable"]
    .filter(kind => state.totals[`${kind}_gpus`]).map(kind => entry(make("i", `key ${kind}`), kind)));
}

const jobLines = job => [
  `Job ${job.id}: ${job.name}`,
  `${job.user} · ${counted(job.gpus, "GPU")} · ${counted(job.cpus, "CPU")}${job.nodes ? ` · ${job.nodes}` : ""}`,
  job.start_time ? `${job.state} for ${span(job.elapsed_s)}, ${job.end_time ? `until ${moment(job.end_time)} at most` : "with no limit"}`
    : `should start by ${moment(job.expected_start)}`,
  job.reason];

const nodeLines = node => [
  `${node.name} is ${node.state}`, node.reason,
  `${node.held_cpus} of ${node.cpus} CPUs and ${gib(node.held_memory_mib)} of ${gib(node.memory_mib)} held`];

const cardLines = (node, card) => [
  `${node.name} · GPU ${card.id} is ${card.state}`, card.model, card.trouble,
  ...card.holders.map(({job, user, part}) => `${user}: job ${job} (${jobsById.get(job)?.name})${part < 1 ? `, ${part} of it` : ""}`),
  card.busy_percent != null && `${card.busy_percent}% busy${card.power_w ? ` · ${Math.round(card.power_w)} W` : ""}`,
  card.used_memory_mib != null && `${gib(card.used_memory_mib)}${card.memory_mib ? ` of ${gib(card.memory_mib)}` : ""} in use`];

// Only what changes a card's look, so that a node whose look stays is not drawn again.
function cardLook(node, card, density) {
  const inService = card.state === "held" || card.state === "shared";
  const sole = inService && card.holders.length === 1 && card.held === 1 && card.holders[0];
  const said = !sole ? {free: card.id, faulty: "!"}[card.state]
    : view.colouring === "use" ? card.busy_percent?.toString() : sole.user.slice(0, density === "roomy" ? 6 : 2);
  return {
    state: card.state,
    parts: !inService ? [] : card.holders.map(({user, part}) => [view.colouring === "user" ? userColour(user) : useColour(card), part]),
    label: density === "roomy" || density === "usual" ? said : undefined,
    dim: !matches(node.name, card.model, card.state) &&
      !card.holders.some(({job, user}) => matches(job, user, jobsById.get(job)?.name, jobsById.get(job)?.queue)),
  };
}

function drawNode({name, state: nodeState, aside, cards, density}) {
  const drawCard = ({state: cardState, parts, label, dim}) => make("div", `card ${cardState}${dim ? " dim" : ""}`,
    ...parts.map(([colour, part]) => styled(make("i"), {"--colour": colour, height: `${100 * part}%`})),
    label && make("span", "", label));
  return make("div", `node ${nodeState}`,
    density !== "dense" && make("div", "name", make("b", "cut", name), aside && make("span", "cut faint", aside)),
    make("div", "cards", ...cards.map(drawCard)));
}

function drawMap() {
  const map = byId("map"), all = state.nodes.filter(node => node.gpus.length);
  const densityFor = nodes => DENSITIES.find(([limit]) => nodes.length <= limit)[1];
  // Where nodes are too many to have names, a search enlarges those that it finds.
  const nodes = view.search && densityFor(all) === "dense"
    ? all.filter(node => node.gpus.some(card => !cardLook(node, card).dim)) : all;
  const density = densityFor(nodes), most = Math.max(...nodes.map(node => node.gpus.length));
  map.className = density;
  styled(map, {"--across": Math.max(Math.min(most, density === "dense" ? 4 : 8), density === "dense" ? 1 : 4)});
  const before = drawnNodes;
  drawnNodes = new Map();
  const elements = nodes.map(node => {
    const aside = node.state !== "up" ? node.state : density === "compact" ? undefined : node.gpus[0].model;
    const look = {name: node.name, state: node.state, aside, density, cards: node.gpus.map(card => cardLook(node, card, density))};
    const signature = JSON.stringify(look), element = before.get(signature) ?? drawNode(look);
    drawnNodes.set(signature, element);
    node.gpus.forEach((card, index) => withTip(element.lastChild.children[index], () => cardLines(node, card)));
    return withTip(element, () => nodeLines(node));
  });
  if (!elements.length) map.replaceChildren(make("p", "empty wide", all.length ? "No GPU matches." : "This cluster has no GPUs."));
  else if (elements.length !== map.children.length) map.replaceChildren(...elements);
  else [...map.children].forEach((old, index) => old === elements[index] || old.replaceWith(elements[index]));
}

// Round local times, at most `most` of them.
function ticks(from, to, most) {
  const step = [MINUTE, 5 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR, 2 * HOUR, 4 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY, 7 * DAY]
    .find(candidate => (to - from) / candidate <= most) ?? 14 * DAY;
  const offset = -new Date(from * 1000).getTimezoneOffset() * MINUTE, found = [];
  for (let time = Math.ceil((from + offset) / step) * step - offset; time <= to; time += step)
    found.push([time, clock(time, (time + offset) % DAY ? undefined : {month: "short", day: "numeric"})]);
  return found;
}

function drawTimeline() {
  const now = state.time, running = state.running.filter(jobMatches).sort((a, b) => b.gpus - a.gpus);
  const planned = state.waiting.filter(job => job.expected_start && jobMatches(job)).sort((a, b) => a.expected_start - b.expected_start);
  const plannedRows = Math.min(planned.length, Math.max(Math.floor(view.timeline / 3), view.timeline - running.length));
  const shown = [
    ...running.slice(0, view.timeline - plannedRows).map(job => ({job, start: job.start_time, end: job.end_time ?? Infinity}))
      .sort((a, b) => a.end - b.end || a.start - b.start),
    ...planned.slice(0, plannedRows).map(job => ({job, start: job.expected_start, end: job.expected_start + (job.time_limit_s ?? Infinity)}))];
  if (!shown.length) return byId("timeline").replaceChildren(make("p", "empty", view.search ? "No job matches." : "Nothing is running or planned."));
  const ahead = Math.min(Math.max(15 * MINUTE, ...shown.map(({start, end}) => (end < Infinity ? end : start) - now)) * 1.05, 14 * DAY);
  const from = now - Math.min(Math.max(ahead / 12, ...shown.map(({start}) => now - start)), Math.max(ahead, 6 * HOUR)), to = now + ahead;
  const at = time => 100 * (Math.min(Math.max(time, from), to) - from) / (to - from);
  const lane = ({job, start, end}) => withTip(make("div", "lane",
    make("div", "cut", make("span", "faint", `${job.id} `), make("bdi", "", job.name), make("span", "faint", ` · ${counted(job.gpus, "GPU")}`)),
    make("div", "track", styled(make("div", `bar${job.start_time ? "" : " planned"}${end > to ? " endless" : ""}`),
      {"--colour": userColour(job.user), left: `${at(start)}%`, width: `${at(end) - at(start)}%`}))), () => jobLines(job));
  const room = byId("timeline").clientWidth / 110, isClear = ([time]) => Math.abs(at(time) - at(now)) > 55 / room && at(time) < 97;
  const marks = [[now, "now"], ...ticks(from, to, room).filter(isClear)];
  styled(byId("timeline"), {"--now": `${at(now)}%`}).replaceChildren(
    make("div", "lane axis", make("div"), make("div", "track", ...marks.map(([time, text]) => styled(make("span", "", text), {left: `${at(time)}%`})))),
    ...shown.map(lane), moreButton("timeline", running.length + planned.length - shown.length));
}

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function drawChart() {
  const chart = byId("chart"), {start, step_s: step, held, busy} = state.use[view.period];
  const {clientWidth: width, clientHeight: height} = chart, left = 40, top = 8, bottom = height - 22;
  byId("busy-key").hidden = busy.every(value => value == null);
  // A young cluster's few points get the whole width.
  const last = held.length - 1, first = Math.max(Math.min(held.findIndex(Boolean) - 2, last - 30), 0);
  const most = Math.ceil(Math.max(state.totals.gpus, ...held, 1));
  const x = index => left + (width - left - 2) * (index - first) / (last - first), y = value => bottom - (bottom - top) * value / most;
  const curve = (name, values) => {
    const runs = [[]];
    values.forEach((value, index) => index >= first && (value == null ? runs.push([]) : runs.at(-1).push([x(index), y(value)])));
    return shape("g", {class: name}, ...runs.filter(run => run.length).flatMap(run => [
      shape("path", {class: "area", d: `M${run[0][0]},${bottom}L${run.join("L")}V${bottom}Z`}),
      shape("path", {class: "edge", d: `M${run[0]}L${run.join("L")}`})]));
  };
  const rules = [0, 0.25, 0.5, 0.75, 1].flatMap(part => [
    shape("path", {class: "rule", d: `M${left},${y(most * part)}H${width}`}),
    shape("text", {x: left - 7, y: y(most * part) + 4, "text-anchor": "end"}, number(most * part))]);
  const times = ticks(start + first * step, start + last * step, width / 80).map(([time, text]) => [x((time - start) / step), text])
    .filter(([place]) => place < width - 18).map(([place, text]) => shape("text", {x: place, y: height - 4, "text-anchor": "middle"}, text));
  chart.replaceChildren(shape("svg", {width, height, role: "img", "aria-label": `GPUs held over the last ${view.period}`},
    ...rules, ...times, curve("held", held), curve("busy", busy)));
  withTip(chart, event => {
    const index = Math.round(first + (event.clientX - chart.getBoundingClientRect().left - left) / (width - left - 2) * (last - first));
    return held[index] == null ? [] : [moment(start + index * step), `${number(held[index])} held`, busy[index] != null && `${number(busy[index])} busy`];
  });
}

function drawQueue() {
  const jobs = state.waiting.filter(jobMatches), totals = state.totals;
  const columns = {
    Job: job => [job.id],
    Name: job => [make("bdi", "", job.name)],
    User: job => [key(userColour(job.user)), job.user],
    GPUs: job => [`${job.count > 1 ? `${number(job.count)} × ` : ""}${number(job.gpus)}`],
    Queue: job => [job.queue],
    Waited: job => [span(state.time - job.submit_time)],
    "Starts by": job => [job.expected_start ? moment(job.expected_start) : job.state === "held" ? "held" : "–"],
    "Why it waits": job => [job.reason],
  };
  const row = job => make("tr", "", ...Object.values(columns).map(cell => make("td", "cut", ...cell(job))));
  const listed = state.waiting.reduce((sum, job) => sum + job.count, 0);
  byId("queue").replaceChildren(
    jobs.length ? make("table", "", make("thead", "", make("tr", "", ...Object.keys(columns).map(title => make("th", "cut", title)))),
      make("tbody", "", ...jobs.slice(0, view.queue).map(row))) : make("p", "empty", view.search ? "No waiting job matches." : "No job is waiting."),
    moreButton("queue", jobs.length - view.queue),
    listed < totals.waiting_jobs ? make("p", "empty", `Only the first ${number(listed)} are on this page; "roster jobs" lists them all.`) : "");
}

function draw() {
  for (const name of ["colouring", "period"])
    for (const button of byId(name).children) button.setAttribute("aria-pressed", button.value === view[name]);
  if (!state) return;
  document.title = `${state.cluster} · Roster`;
  byId("cluster").textContent = state.cluster;
  byId("updated").textContent = `${counted(state.nodes.length, "node")} · as of ${clock(state.time, {timeStyle: "medium"})}`;
  jobsById = new Map(state.running.map(job => [job.id, job]));
  drawLegend(rankUsers());
  for (const part of [drawFigures, drawMap, drawTimeline, drawQueue, drawChart]) part();
}

function search(text) {
  byId("search").value = text;
  view.search = text.trim().toLowerCase();
  draw();
}

function showTip(event) {
  let target = event.target;
  while (target && !tips.has(target)) target = target.parentElement;
  const tip = byId("tip"), lines = target ? tips.get(target)(event).filter(Boolean) : [];
  tip.hidden = !lines.length;
  tip.replaceChildren(...lines.map(line => make("div", "", line)));
  const beside = (place, size, room) => `${Math.max(place + 14 + size > room - 16 ? place - 14 - size : place + 14, 0)}px`;
  styled(tip, {left: 0});
  styled(tip, {left: beside(event.clientX, tip.offsetWidth, innerWidth), top: beside(event.clientY, tip.offsetHeight, innerHeight)});
}

// Returns what is wrong, or "".
async function load() {
  let response, body;
  try {
    response = await fetch("api/state", {signal: AbortSignal.timeout(30000)});
    body = await response.json();
  } catch {
    return 'The server does not answer; check that "roster web" is running.';
  }
  if (!response.ok) return `The cluster does not answer: ${body.error}`;
  state = body;
  // Text that is being selected would be lost.
  if (getSelection().isCollapsed) draw();
  const age = Date.parse(response.headers.get("Date")) / 1000 - state.time;
  return age > 3 * state.refresh_s + 30 ? `The cluster has not answered for ${span(age)}; see the controller's log.` : "";
}

async function keepLoading() {
  if (!document.hidden || !state) {
    byId("problem").textContent = await load();
    byId("problem").hidden = !byId("problem").textContent;
  }
  setTimeout(keepLoading, 1000 * Math.max(state?.refresh_s ?? 2, 0.5));
}

for (const name of ["colouring", "period"])
  byId(name).onclick = ({target}) => { view[name] = target.value ?? view[name]; draw(); };
byId("search").oninput = ({target}) => search(target.value);
for (const kind of ["pointermove", "pointerdown"]) addEventListener(kind, showTip);
addEventListener("scroll", () => { byId("tip").hidden = true; });
addEventListener("resize", draw);
keepLoading();
