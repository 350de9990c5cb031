// Rules beside an essay: they are saved and tried when the typing pauses.
if (one("#rules")) {
  const [source, report] = [one("#source"), one("#report")];
  const state = embedded("state");
  let tried = null;
  let timer = null;

  const numberLines = (faulty) => {
    const numbers = source.value.split("\n").map((_, line) => make(line + 1 === faulty ? "mark" : "span", {}, `${line + 1}\n`));
    one("#lines").replaceChildren(...numbers, "\n");
    one("#lines").scrollTop = source.scrollTop;
  };

  const goTo = (line) => {
    const lines = source.value.split("\n");
    const start = lines.slice(0, line - 1).join("\n").length + (line > 1);
    source.focus();
    source.setSelectionRange(start, start + lines[line - 1].length);
    source.scrollTop = (line - 4) * parseFloat(getComputedStyle(source).lineHeight);
  };

  const attempt = (why = null, isAsked = true) => inTurn(async () => {
    clearTimeout(timer);
    const rules = source.value;
    const answer = await ask(location.pathname, { rules, why, revision: state.revision });
    [tried, state.revision] = [rules, answer.revision];
    warn();
    one("#fault").textContent = answer.fault ?? "";
    one("#because")?.replaceChildren(answer.why ?? "");
    numberLines(answer.line);
    if (answer.line && isAsked && rules === source.value) goTo(answer.line);
    if (answer.fault) return one("#differences").replaceChildren();
    report.innerHTML = answer.html;
    openGraphs(report);
    markUnits(report, answer.changed, "changed", t("changed_badge"));
    const differences = answer.differences.length ? answer.differences : [t("no_difference")];
    one("#differences").replaceChildren(...differences.map((text) => make("li", {}, text)));
  });

  source.addEventListener("input", () => {
    numberLines();
    clearTimeout(timer);
    timer = setTimeout(() => attempt(null, false), 800);
  });
  source.addEventListener("scroll", () => { one("#lines").scrollTop = source.scrollTop; });
  source.addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && attempt());
  one("#try").addEventListener("click", () => attempt());
  one("#reset").addEventListener("click", () => {
    if (source.value !== state.own && !confirm(t("reset_sure"))) return;
    source.value = state.own;
    attempt();
  });
  one("#download").addEventListener("click", (event) => { event.target.href = URL.createObjectURL(new Blob([source.value])); });
  const why = one("#why");
  why?.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt([why.elements.source.value - 1, why.elements.target.value - 1]);
  });
  report.addEventListener("click", (event) => {
    const row = event.target.closest("[data-unit]");
    if (!row || !why) return;
    const line = one(`[data-source="${row.dataset.unit}"]`, report);
    why.elements.source.value = Number(row.dataset.unit) + 1;
    why.elements.target.value = line ? Number(line.dataset.target) + 1 : "";
    if (line) why.requestSubmit();
  });
  addEventListener("beforeunload", (event) => source.value !== tried && event.preventDefault());

  openGraphs(report);
  numberLines();
  tried = source.value;
  if (source.value !== state.own) attempt(null, false);
}
