// What every page of the workbench uses. Users' text goes in through textContent or value; only the
// report's own markup, which the server has escaped, goes in as HTML.
const one = (selector, parent = document) => parent.querySelector(selector);
const all = (selector, parent = document) => [...parent.querySelectorAll(selector)];
const embedded = (id) => JSON.parse(document.getElementById(id).textContent);
const phrases = embedded("words");
const t = (key, values = {}) => phrases[key].replace(/\{(\w+)\}/g, (_, name) => values[name].toLocaleString());
const warn = (message = "") => { one("#alert").textContent = message; };
const make = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};

// Gets, or posts a form or JSON. A refusal is thrown as an error with its status.
async function ask(address, body) {
  const isJson = body !== undefined && !(body instanceof FormData);
  const response = await fetch(address, {
    method: body === undefined ? "GET" : "POST",
    body: isJson ? JSON.stringify(body) : body,
    headers: { Accept: "application/json", ...(isJson && { "Content-Type": "application/json" }) },
    keepalive: isJson && "action" in body,
  }).catch(() => { throw new Error(t("unreachable")); });
  const answer = await response.json().catch(() => ({ error: t(response.status === 413 ? "too_large" : "unreachable") }));
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

// Changes go one at a time, since each names the revision that the last one made.
let changes = Promise.resolve();
const inTurn = (change) => (changes = changes.then(change).catch((error) => warn(error.message)));

// Marks the sentences of a report, in its outline and in its graph.
function markUnits(report, units, className, title) {
  for (const unit of units) {
    for (const element of all(`[data-unit="${unit}"], [data-sentence="${unit}"]`, report)) {
      element.classList.add(className);
      if (title) (one(".mlp-words", element) ?? element).append(make("span", { className: "badge", lang: document.documentElement.lang }, title));
    }
  }
}

const openGraphs = (report) => { for (const graph of all(".mlp-full", report)) graph.open = true; };

async function send(form, data = new FormData(form)) {
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;
  const button = one("button:not([type=button])", form);
  button.disabled = true;
  warn();
  await inTurn(async () => {
    const { go } = await ask(form.action, data);
    go ? location.assign(go) : location.reload();
  });
  button.disabled = false;
}

for (const form of all("form:not([data-native], #adding)")) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    send(form);
  });
}
one("#alert").addEventListener("click", () => getSelection().isCollapsed && warn());
// A page brought back by the Back button would show old work.
addEventListener("pageshow", (event) => event.persisted && location.reload());

one("#printing button")?.addEventListener("click", () => print());
for (const draft of all("#drafts > div")) {
  for (const [kind, units] of Object.entries(JSON.parse(draft.dataset.marks))) markUnits(draft, units, kind, t(`${kind}_badge`));
}
