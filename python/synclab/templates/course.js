/* synclab's course: search, copy buttons, predictions and the step-through. A page reads without it. */
"use strict";

const folder = new URL(".", document.currentScript.src);
const all = (query, within = document) => [...within.querySelectorAll(query)];

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function setUpContents(contents) {
  const narrow = matchMedia("(max-width: 60rem)");
  (narrow.onchange = () => { contents.open = !narrow.matches; })();
  const current = contents.querySelector("[aria-current]");
  if (current) contents.scrollTop = current.offsetTop - contents.clientHeight / 3;
}

// The entries that hold every word, best first. A word counts most in a heading.
function matches(words) {
  const scored = SEARCH.map(([page, heading, address, text]) => {
    const name = (heading || page).toLowerCase(), body = text.toLowerCase();
    const scores = words.map(word => 10 * name.includes(word) + Math.min(body.split(word).length - 1, 5));
    const bonus = 20 * (name == words.join(" ")) + 3 * /^(\d|glossary)/.test(address);
    const start = Math.max(0, body.indexOf(words[0]) - 40);
    const excerpt = ((start ? "…" : "") + text.slice(start, start + 150)).replace(/^…\S*|\S+$/g, "…");
    return { page, heading, address, excerpt, score: scores.every(Boolean) && scores.reduce((a, b) => a + b, bonus) };
  });
  return scored.filter(entry => entry.score).sort((a, b) => b.score - a.score).slice(0, 12);
}

function setUpSearch(box) {
  const [input, list] = box.children;
  let index;
  // A page on disk may load a script, but may not fetch a file.
  const load = () => index ??= new Promise(onload =>
    document.head.append(make("script", { src: new URL("search.js", folder), onload })));
  input.oninput = input.onfocus = async () => {
    await load();
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    const found = words.length ? matches(words) : [];
    list.replaceChildren(...found.map(entry => make("li", {},
      make("a", { href: new URL(entry.address, folder), onclick: () => { list.hidden = true; } },
        make("b", {}, entry.heading || entry.page), make("small", {}, entry.heading && entry.page),
        make("small", {}, entry.excerpt)))));
    if (!found.length) list.append(make("li", {}, "Nothing was found."));
    list.hidden = !words.length;
  };
  box.onkeydown = event => {
    const stops = [input, ...all("a", list)], by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (by) stops[stops.indexOf(event.target) + by]?.focus();
    else if (event.key == "Enter" && event.target == input) stops[1]?.click();
    else if (event.key == "Escape") { input.value = ""; input.focus(); list.hidden = true; }
    else return;
    event.preventDefault();
  };
  for (const kind of ["click", "focusin"]) {
    addEventListener(kind, event => { if (!box.contains(event.target)) list.hidden = true; });
  }
  addEventListener("keydown", event => {
    if (event.key != "/" || event.target instanceof HTMLInputElement) return;
    event.preventDefault();
    input.focus();
  });
  box.hidden = false;
}

function setUpCopy(block) {
  const code = block.querySelector("code");
  const button = make("button", { type: "button", className: "copy" }, "Copy");
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {  // A page on plain http has no clipboard.
      getSelection().selectAllChildren(code);
      button.textContent = "Selected";
    }
    setTimeout(() => { button.textContent = "Copy"; }, 2000);
  };
  block.append(button);
}

function setUpPrediction(item) {
  const form = item.querySelector("form"), answer = item.querySelector(".answer");
  const [input, button] = form.elements;
  const key = `synclab: ${item.querySelector(".asked").textContent}`;
  // A browser may forbid storage, and then the prediction lasts as long as the page.
  try { input.value = localStorage.getItem(key) ?? ""; } catch {}
  if (!answer) button.textContent = "Keep";
  form.onsubmit = event => {
    event.preventDefault();
    try { localStorage.setItem(key, input.value); } catch {}
    if (answer) answer.open = true;
    else button.textContent = "Kept";
  };
  form.hidden = false;
}

function setUpStepper(stepper) {
  const { steps, work } = JSON.parse(stepper.dataset.record);
  const [pre, slider, count, says, lanes] =
    ["pre", "input", "output", ".says", ".lanes"].map(query => stepper.querySelector(query));
  const namesOf = items => [...new Set(items.map(item => item.lane).filter(Boolean))];
  const chip = (kind, text) => make("span", { className: `chip ${kind}` }, text);
  const lane = (name, chips, idle) => make("div", { className: "lane" }, make("b", {}, name),
    make("div", {}, ...(chips.length ? chips : [make("span", { className: "quiet" }, idle)])));
  // A call that waits has two frames: while it waits, and when it has returned.
  const frames = [{ at: -1 }, ...steps.flatMap((step, at) =>
    step.waits ? [{ at, waiting: true }, { at }] : [{ at }])];

  function queueOf(name, { at, waiting }) {
    const isFault = item => item.fault && at >= 0 && !steps[at].lane;
    const there = work.filter(item => item.lane == name && item.queued <= at &&
      (item.ended === null || item.ended >= at || isFault(item)));
    return there.map(item => {
      const text = item.name + (item.count > 1 ? ` × ${item.count.toLocaleString("en")}` : "") +
        (item.after ? `, after work in ${item.after}` : "");
      if (isFault(item)) return chip("fault", `⚠ ${text}`);
      if (item.ended === at && !waiting) return chip("ended", `✓ ${text}`);
      return chip(`${item.kernel ? "kernel" : ""} ${item.ended === at ? "awaited" : ""}`, text);
    });
  }

  function show() {
    const frame = frames[slider.value], step = steps[frame.at] ?? { line: 0 };
    const returned = step.waits && !frame.waiting;
    says.textContent = frame.at < 0 ? "Nothing is queued yet. Before each step, guess whether the call will wait."
      : (step.line ? `Line ${step.line}: ` : "") +
        (returned ? `the work that it waited for has ended, and the host goes on.` : step.says);
    count.value = `${slider.value} of ${slider.max}`;
    const doing = frame.waiting ? chip("waits", `waiting in ${step.name}`) : chip("call", `past ${step.name}`);
    lanes.replaceChildren(
      ...namesOf(steps).map(name => lane(name, name == step.lane ? [doing] : [], "")),
      ...namesOf(work).map(name => lane(name, queueOf(name, frame), "empty")));
    const lines = all(".line", pre);
    lines.forEach((line, index) => line.classList.toggle("now", index + 1 == step.line));
    const seen = lines[(frame.at < 0 ? steps[0] : step).line - 1];
    if (seen) pre.scrollTop = seen.offsetTop - pre.clientHeight / 2;
    const [back, next] = all("[data-by]", stepper);
    back.ariaDisabled = slider.value == 0;
    next.ariaDisabled = slider.value == slider.max;
  }

  const move = by => { slider.value = Number(slider.value) + by; show(); };
  for (const button of all("[data-by]", stepper)) {
    button.onclick = () => move(Number(button.dataset.by));
    button.onkeydown = event => move({ ArrowLeft: -1, ArrowRight: 1 }[event.key] ?? 0);
  }
  slider.max = frames.length - 1;
  slider.oninput = show;
  stepper.querySelector(".player").hidden = false;
  show();
}

all(".contents").forEach(setUpContents);
all(".search").forEach(setUpSearch);
all(".code").forEach(setUpCopy);
all(".predictions > li").forEach(setUpPrediction);
all(".stepper").forEach(setUpStepper);
