// A batch's charts, and its table with sorting and search. The report and the workbench both use it.
// Documents' text reaches the page only through textContent.
//
// An entry is what overview.py gives, with its `link`. `key` names the place where the tab remembers the order
// and the search. `onList` is told the entries listed; `fill` may put something else in a cell.
// It returns a function that moves the focus to an entry's row.
function mlnparseTable(overview, entries, { key, onList, fill = () => false, always = [] }) {
  const COLUMNS = ["document", "mark", "score", "interval", "structure", "thesis", "sentences", "components",
    "links", "detached", "outline", "reasons", "advice", "notes"];
  const ROWS_AT_ONCE = 100;
  const words = JSON.parse(overview.dataset.words);
  const add = (parent, tag, text = "", className = "") => {
    const element = parent.appendChild(document.createElement(tag));
    element.textContent = text;
    if (className) element.className = className;
    return element;
  };

  // A sandboxed frame has no storage, and then only forgets.
  const view = { column: null, sign: 1, search: "" };
  const storage = (use) => { try { use(sessionStorage); } catch {} };
  storage((kept) => Object.assign(view, JSON.parse(kept.getItem(key))));

  // Marks from different scorers share no scale, so each scorer has its own chart and its own ranking.
  const scorers = new Map();
  for (const entry of entries.filter((entry) => "score" in entry)) {
    const scorer = JSON.stringify([entry.scale, entry.fitted, entry.language]);
    if (!scorers.has(scorer)) scorers.set(scorer, { ...entry, place: scorers.size, marks: [] });
    entry.scorer = scorers.get(scorer);
    entry.scorer.marks.push(entry.score);
  }
  const languages = [...scorers.values()].map((scorer) => scorer.language);
  for (const scorer of scorers.size > 1 ? scorers.values() : []) {
    const isAlone = languages.filter((language) => language === scorer.language).length === 1;
    scorer.name = (isAlone && words[scorer.language]) || String.fromCharCode(65 + scorer.place % 26);
  }

  const drawChart = (parent, { scale, fitted, marks, name }) => {
    marks.sort((a, b) => a - b);
    const low = Math.min(marks[0], ...(scale ?? []));
    const high = Math.max(marks.at(-1), ...(scale ?? []));
    const power = 10 ** Math.floor(Math.log10((high - low || 1) / 12));
    const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => (high - low) / size <= 12);
    const first = Math.round(low / step);
    const counts = Array(Math.round(high / step) - first + 1).fill(0);
    for (const mark of marks) counts[Math.round(mark / step) - first] += 1;

    const chart = add(parent, "section", "", "mlp-chart");
    add(chart, "h2", name ? `${words.distribution}: ${name}` : words.distribution);
    const bars = add(chart, "div", "", "mlp-bars");
    counts.forEach((count, index) => {
      const bar = add(bars, "div");
      add(bar, "b", count || "");
      add(bar, "i").style.setProperty("--share", count / Math.max(...counts));
      add(bar, "span", Number(((first + index) * step).toPrecision(6)));
    });
    const middle = (marks.length - 1) / 2;
    const withheld = entries.filter((entry) => entry.withheld).length;
    const figures = add(chart, "dl");
    for (const [title, value] of [
      [words.scored, marks.length.toLocaleString()],
      [words.mean, (marks.reduce((sum, mark) => sum + mark) / marks.length).toFixed(2)],
      [words.median, ((marks[Math.floor(middle)] + marks[Math.ceil(middle)]) / 2).toFixed(2)],
      ...(withheld && scorers.size === 1 ? [[words.withheld, withheld.toLocaleString()]] : []),
    ]) {
      const pair = add(figures, "div");
      add(pair, "dt", title);
      add(pair, "dd", value);
    }
    add(chart, "p", fitted && `${words.fitted_on}: ${fitted}`, "mlp-small");
  };

  const cell = (entry, column) => [entry.cells[column] ?? ""].flat();
  const columns = COLUMNS.filter((column) => always.includes(column) || entries.some((entry) => cell(entry, column)[0] !== ""));
  const isNumeric = (column) => entries.some((entry) => typeof cell(entry, column).at(-1) === "number");
  const styles = columns.map((column) => `mlp-${column}-cell${isNumeric(column) ? " mlp-numeric" : ""}`);
  // What failed comes first, then what has no score, however the rest is sorted.
  const urgency = (entry) => (entry.failed ? 2 : entry.withheld ? 1 : 0);

  const sorted = () => {
    const collator = new Intl.Collator(document.documentElement.lang, { numeric: true });
    const isScore = view.column === "score" || view.column === "interval";
    const values = new Map(entries.map((entry) => [entry, cell(entry, view.column).at(-1)]));
    return [...entries].sort((one, other) => {
      const [a, b] = [values.get(one), values.get(other)];
      if (urgency(one) !== urgency(other)) return urgency(other) - urgency(one);
      if (a === "" || b === "") return (a === "") - (b === "");
      if (isScore && one.scorer !== other.scorer) return one.scorer.place - other.scorer.place;
      return view.sign * (typeof a === "number" ? a - b : collator.compare(a, b));
    });
  };

  // Case, width, accents and the two kinds of kana do not matter, nor do spaces in Japanese.
  const fold = (text) => ` ${text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").normalize("NFC").toLowerCase()
    .replace(/[ァ-ヶ]/g, (kana) => String.fromCharCode(kana.charCodeAt(0) - 0x60))
    .replace(/[^\p{L}\p{N}]+/gu, " ").replace(/(?<=[ぁ-鿿]) (?=[ぁ-鿿])/g, "")
    .replace(/(?<=[a-z0-9])(?=[ぁ-鿿])|(?<=[ぁ-鿿])(?=[a-z0-9])/g, " ").trim()} `;

  // The closest kind of match alone counts: whole words of a name, their starts, any part, then other cells.
  // So "Tim" finds neither Timothy nor a thesis about time while there is a Tim.
  const matching = (order) => {
    const terms = fold(view.search).split(" ").filter(Boolean);
    if (!terms.length) return view.search.trim() ? [] : order;
    for (const entry of entries) {
      entry.folded ??= [fold(entry.cells.document), fold(entry.id ?? ""), fold(columns.map((column) => cell(entry, column)[0]).join(" | "))];
    }
    for (const [field, before, after] of [[0, " ", " "], [1, " ", " "], [0, " ", ""], [0, "", ""], [1, "", ""], [2, "", ""]]) {
      const found = order.filter((entry) => terms.every((term) => entry.folded[field].includes(before + term + after)));
      if (found.length) return found;
    }
    return [];
  };

  const parts = document.createDocumentFragment();
  const urgent = entries.filter(urgency).sort((one, other) => urgency(other) - urgency(one));
  if (urgent.length) {
    const notice = add(parts, "p", "", "mlp-warning");
    for (const [level, title] of [[2, words.failed], [1, words.withheld]]) {
      const count = urgent.filter((entry) => urgency(entry) === level).length;
      if (count) add(notice, "b", `${title}: ${count.toLocaleString()}`);
    }
    notice.append(words.listed_first);
  }
  const charts = add(parts, "div", "", "mlp-charts");
  for (const scorer of scorers.values()) drawChart(charts, scorer);
  const tools = add(parts, "div", "", "mlp-tools");
  const search = Object.assign(add(tools, "input"), { type: "search", placeholder: words.filter, value: view.search });
  search.setAttribute("aria-label", words.filter);
  const count = add(tools, "output");
  const frame = add(parts, "div", "", "mlp-table");
  const table = add(frame, "table");
  const head = add(add(table, "thead"), "tr");
  add(table, "tbody");

  const rowOf = (entry) => {
    if (entry.row) return entry.row;
    entry.row = document.createElement("tr");
    if (urgency(entry)) entry.row.className = "mlp-urgent";
    columns.forEach((column, index) => {
      const box = add(entry.row, "td", "", styles[index]);
      const text = cell(entry, column)[0];
      if (text !== "" && styles[index].endsWith("numeric")) box.dataset.title = words[column];
      if (fill(box, entry, column)) return;
      if (index) box.textContent = text;
      else add(box, "a", text).href = entry.link;
      if (!index && entry.id && entry.id !== text) add(box, "small", entry.id).title = entry.id;
      if (column === "score" && entry.scorer?.name) add(box, "small", entry.scorer.name);
    });
    return entry.row;
  };

  // Laying out thousands of rows takes seconds, so they are added as the end comes near, or for printing.
  let listed = [];
  const extendTo = (count) => table.tBodies[0].append(...listed.slice(table.tBodies[0].rows.length, count).map(rowOf));
  const extend = ([end]) => end.isIntersecting && extendTo(table.tBodies[0].rows.length + ROWS_AT_ONCE);
  new IntersectionObserver(extend, { rootMargin: "1500px" }).observe(add(parts, "div"));
  addEventListener("beforeprint", () => extendTo(listed.length));

  let order = sorted();
  const list = () => {
    listed = matching(order);
    table.tBodies[0].replaceChildren();
    extendTo(ROWS_AT_ONCE);
    columns.forEach((column, index) => {
      if (column !== view.column) head.children[index].removeAttribute("aria-sort");
      else head.children[index].setAttribute("aria-sort", view.sign > 0 ? "ascending" : "descending");
    });
    const isFiltered = Boolean(view.search.trim());
    const share = isFiltered ? `${listed.length.toLocaleString()} / ` : "";
    count.value = isFiltered && !listed.length ? words.no_match : `${words.documents}: ${share}${entries.length.toLocaleString()}`;
    overview.classList.toggle("mlp-filtered", isFiltered);
    storage((kept) => kept.setItem(key, JSON.stringify(view)));
    onList(listed, order);
  };

  columns.forEach((column, index) => {
    const header = Object.assign(add(head, "th", "", styles[index]), { scope: "col", title: words[`${column}_hint`] ?? "" });
    add(header, "button", words[column] ?? column);
    header.addEventListener("click", () => {
      Object.assign(view, { sign: view.column === column ? -view.sign : 1, column });
      order = sorted();
      list();
      if (frame.getBoundingClientRect().top < 0) tools.scrollIntoView();
    });
  });
  search.addEventListener("input", () => {
    view.search = search.value;
    list();
  });
  overview.replaceChildren(...overview.querySelectorAll(":scope > header"), parts);
  list();
  return (entry) => {
    extendTo(listed.indexOf(entry) + 1);
    rowOf(entry).querySelector("a").focus();
  };
}
