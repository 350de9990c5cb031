// Builds a batch's table and charts from its reports, and shows one report at a time.
// Documents' text reaches the page only through textContent.
document.documentElement.classList.add("mlp-paged");
document.addEventListener("DOMContentLoaded", () => {
  const COLUMNS = ["document", "score", "interval", "structure", "thesis", "sentences", "components", "links",
    "detached", "outline", "reasons", "advice", "notes"];
  const PRINTED_BY_DEFAULT = 200;
  const overview = document.querySelector(".mlp-overview");
  const pager = document.querySelector(".mlp-pager");
  const words = JSON.parse(overview.dataset.words);
  const title = document.title;
  const entries = [...document.querySelectorAll("body > article")].map((report, index) => (
    { report, link: `#${index + 1}`, ...JSON.parse(report.dataset.row) }
  ));
  if (entries.length < 2) {
    document.documentElement.classList.remove("mlp-paged");
    if (entries.length) document.title = entries[0].cells.document;
    return;
  }

  const add = (parent, tag, text = "", className = "") => {
    const element = parent.appendChild(document.createElement(tag));
    element.textContent = text;
    if (className) element.className = className;
    return element;
  };

  // Marks from different scorers do not share a scale, so each scorer gets its own chart.
  const drawCharts = () => {
    const groups = new Map();
    for (const entry of entries.filter((entry) => "score" in entry)) {
      const key = JSON.stringify([entry.scale, entry.fitted]);
      if (!groups.has(key)) groups.set(key, { scale: entry.scale, fitted: entry.fitted, marks: [] });
      groups.get(key).marks.push(entry.score);
    }
    const withheld = entries.filter((entry) => entry.withheld).length;
    for (const { scale, fitted, marks } of groups.values()) {
      marks.sort((a, b) => a - b);
      const low = Math.min(marks[0], ...(scale ?? []));
      const high = Math.max(marks.at(-1), ...(scale ?? []));
      const power = 10 ** Math.floor(Math.log10((high - low || 1) / 12));
      const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => (high - low) / size <= 12);
      const first = Math.round(low / step);
      const counts = Array(Math.round(high / step) - first + 1).fill(0);
      for (const mark of marks) counts[Math.round(mark / step) - first] += 1;

      const chart = add(overview.querySelector(".mlp-charts"), "section", "", "mlp-chart");
      add(chart, "h2", words.distribution);
      const bars = add(chart, "div", "", "mlp-bars");
      counts.forEach((count, index) => {
        const bar = add(bars, "div");
        add(bar, "b", count || "");
        add(bar, "i").style.setProperty("--share", count / Math.max(...counts));
        add(bar, "span", Number(((first + index) * step).toPrecision(6)));
      });
      const middle = (marks.length - 1) / 2;
      const figures = add(chart, "dl");
      for (const [name, value] of [
        [words.scored, marks.length.toLocaleString()],
        [words.mean, (marks.reduce((sum, mark) => sum + mark) / marks.length).toFixed(2)],
        [words.median, ((marks[Math.floor(middle)] + marks[Math.ceil(middle)]) / 2).toFixed(2)],
        ...(withheld && groups.size === 1 ? [[words.withheld, withheld.toLocaleString()]] : []),
      ]) {
        const pair = add(figures, "div");
        add(pair, "dt", name);
        add(pair, "dd", value);
      }
      add(chart, "p", fitted && `${words.fitted_on}: ${fitted}`, "mlp-small");
    }
  };

  const cell = (entry, key) => [entry.cells[key] ?? ""].flat();
  const columns = COLUMNS.filter((key) => entries.some((entry) => cell(entry, key)[0] !== ""));
  const isNumeric = (key) => entries.some((entry) => typeof cell(entry, key).at(-1) === "number");
  const search = overview.querySelector("[type=search]");
  const collator = new Intl.Collator(document.documentElement.lang, { numeric: true });
  const order = [...entries];
  let listed = entries;

  const list = () => {
    const fold = (text) => text.normalize("NFKC").toLowerCase();
    const wanted = fold(search.value.trim());
    listed = wanted ? order.filter((entry) => fold(entry.text).includes(wanted)) : order;
    const body = document.createElement("tbody");
    for (const entry of listed) body.append(entry.row);
    overview.querySelector("tbody").replaceWith(body);
    const kept = new Set(listed);
    for (const entry of entries) entry.report.classList.toggle("mlp-listed", kept.has(entry));
    const share = wanted ? `${listed.length.toLocaleString()} / ` : "";
    overview.querySelector("output").value = `${words.documents}: ${share}${entries.length.toLocaleString()}`;
  };

  const sort = (key, header) => {
    const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of header.parentNode.children) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const values = new Map(entries.map((entry) => [entry, cell(entry, key).at(-1)]));
    order.sort((one, other) => {
      const [a, b] = [values.get(one), values.get(other)];
      if (a === "" || b === "") return (a === "") - (b === ""); // blanks go last either way
      return sign * (typeof a === "number" ? a - b : collator.compare(a, b));
    });
    list();
  };

  const drawTable = () => {
    const styles = columns.map((key) => `mlp-${key}-cell${isNumeric(key) ? " mlp-numeric" : ""}`);
    columns.forEach((key, index) => {
      const header = add(overview.querySelector("thead tr"), "th", "", styles[index]);
      header.scope = "col";
      header.title = words[`${key}_hint`] ?? "";
      add(header, "button", words[key]);
      header.addEventListener("click", () => sort(key, header));
    });
    for (const entry of entries) {
      const texts = columns.map((key) => cell(entry, key)[0]);
      entry.text = texts.join("\n");
      entry.row = document.createElement("tr");
      add(add(entry.row, "td", "", styles[0]), "a", texts[0]).href = entry.link;
      for (let index = 1; index < texts.length; index++) add(entry.row, "td", texts[index], styles[index]);
    }
    search.addEventListener("input", list);
    list();
  };

  let shown = null;
  const route = () => {
    const left = shown;
    left?.report.classList.remove("mlp-shown");
    shown = entries[Number(location.hash.slice(1)) - 1] ?? null;
    overview.hidden = Boolean(shown);
    pager.hidden = !shown;
    document.title = shown ? shown.cells.document : `${title}: ${words.title}`;
    if (!shown) return left?.row.querySelector("a").focus();
    shown.report.classList.add("mlp-shown");
    const among = listed.includes(shown) ? listed : order;
    const place = among.indexOf(shown);
    pager.querySelector("span").textContent = `${place + 1} / ${among.length}`;
    for (const [name, entry] of [["previous", among[place - 1]], ["next", among[place + 1]]]) {
      const link = pager.querySelector(`[data-go=${name}]`);
      entry ? link.setAttribute("href", entry.link) : link.removeAttribute("href");
    }
    scrollTo(0, 0);
  };

  overview.querySelector("[type=checkbox]").checked = entries.length <= PRINTED_BY_DEFAULT;
  drawCharts();
  drawTable();
  route();
  addEventListener("hashchange", route);
});
