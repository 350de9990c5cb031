// Builds a batch's table from its reports, and shows one report at a time.
document.documentElement.classList.add("mlp-paged");
document.addEventListener("DOMContentLoaded", () => {
  const PRINTED_BY_DEFAULT = 200;
  const overview = document.querySelector(".mlp-overview");
  const pager = document.querySelector(".mlp-pager");
  const printing = document.querySelector(".mlp-printing");
  const printAll = printing.querySelector(".mlp-print-all");
  const words = JSON.parse(overview.dataset.words);
  const title = document.title;

  // A resumed run tries a failure again, and adds its new outcome to the end of the page.
  const reports = [...document.querySelectorAll("body > article")];
  const latest = new Map(reports.map((report) => [report.dataset.failed ?? report.dataset.id, report]));
  const entries = [];
  for (const report of reports) {
    if ("failed" in report.dataset && latest.get(report.dataset.failed) !== report) report.remove();
    else entries.push({ report, link: `#${entries.length + 1}`, ...JSON.parse(report.dataset.row) });
  }
  printing.hidden = false;
  printing.querySelector("button").addEventListener("click", () => print());
  printing.querySelector(".mlp-with-score").parentNode.hidden = !document.querySelector(".mlp-score, .mlp-own-mark");
  if (entries.length < 2) {
    document.documentElement.classList.remove("mlp-paged");
    printAll.parentNode.hidden = true;
    if (entries.length) document.title = entries[0].cells.document;
    return;
  }

  let [listed, order] = [entries, entries];
  const onList = (matching, sorted) => {
    // Reports are printed in the order in which they stand.
    if (sorted.some((entry, place) => entry !== order[place])) for (const entry of sorted) document.body.append(entry.report);
    [listed, order] = [matching, sorted];
    const kept = new Set(listed);
    for (const entry of entries) entry.report.classList.toggle("mlp-listed", kept.has(entry) && !entry.failed);
  };

  let shown = null;
  const route = () => {
    const left = shown;
    left?.report.classList.remove("mlp-shown");
    shown = entries[Number(location.hash.slice(1)) - 1] ?? null;
    overview.hidden = printAll.parentNode.hidden = Boolean(shown);
    pager.hidden = !shown;
    document.title = shown ? shown.cells.document : `${title}: ${words.title}`;
    if (!shown) return left && focusOn(left);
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

  printAll.checked = entries.length <= PRINTED_BY_DEFAULT;
  const focusOn = mlnparseTable(overview, entries, { key: `mlnparse ${location.pathname}`, onList });
  route();
  addEventListener("hashchange", route);
});
