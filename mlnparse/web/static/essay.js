// An essay's page: the report, with a dock in which to correct the chosen sentence, and buttons on its remarks.
if (one("#essay")) {
  const { address, class: id } = one("#essay").dataset;
  const [report, editor] = [one("#report"), one("#editor")];
  const fields = editor?.elements ?? {};
  const UNIT = "[data-unit], [data-sentence]";
  const FIELDS = { element: "elements", label: "labels", stance: "stances" };
  let state = embedded("state");
  let selected = null;
  let isPicking = false;

  const unitOf = (element) => Number(element.dataset.unit ?? element.dataset.sentence);
  const shownUnit = (unit) => all(`[data-unit="${unit}"], [data-sentence="${unit}"]`, report).find((element) => element.offsetParent);
  const quote = ({ start, end }) => state.points.slice(start, end).join("").replace(/[\r\n]/g, " ");
  const tell = (news) => { one("#news").textContent = news; };
  const corrected = () => {
    const corrections = state.record.corrections ?? {};
    const labelled = Object.values(FIELDS).flatMap((plural) => Object.keys(corrections[plural] ?? {}).map(Number));
    return new Set([...labelled, ...(corrections.edges ?? []).map((edge) => edge.source)]);
  };

  const edit = (change, after = () => {}) => {
    // A change is about the sentences as they were numbered when it was made.
    const units = JSON.stringify(state.record.units?.map((unit) => unit.start));
    inTurn(async () => {
      if ("unit" in change && units !== JSON.stringify(state.record.units.map((unit) => unit.start))) return;
      try {
        state = await ask(`${address}/edit`, { ...change, revision: state.revision });
      } catch (error) {
        if (error.status === 409) {
          state = await ask(`${address}/state`);
          selected = null;
          draw();
        }
        throw error;
      }
      warn();
      state.points = [...state.record.text];
      // A mark is saved on leaving its box, perhaps by a click on the report, which must then stay put.
      change.action === "mark" ? drawTools() : draw();
      markUnits(report, state.changed, "changed");
      const others = state.changed.filter((unit) => unit !== change.unit).map((unit) => unit + 1);
      tell(others.length ? t("also_changed", { numbers: others.join(t("comma")) }) : t("saved"));
      after();
    });
  };

  const select = (unit) => {
    const { units, edges = [] } = state.record;
    selected = unit !== null && unit < units.length ? unit : null;
    isPicking = false;
    for (const element of all(".selected", report)) element.classList.remove("selected");
    editor.hidden = selected === null;
    one("#splitting").hidden = true;
    if (selected === null) return;
    markUnits(report, [unit], "selected");
    one("#selected").textContent = t("sentence", { number: unit + 1 });
    for (const name in FIELDS) if (fields[name]) fields[name].value = units[unit][name] ?? "";
    if (fields.target) {
      const edge = edges.find((edge) => edge.source === unit);
      const options = units.map((other, place) => new Option(`${place + 1} ${[...quote(other)].slice(0, 40).join("")}`, place));
      fields.target.replaceChildren(new Option(t("no_head"), ""), ...options.filter((_, place) => place !== unit));
      [fields.target.value, fields.kind.value] = [edge?.target ?? "", edge?.label ?? ""];
    }
    for (const field of all("select", editor)) field.dataset.was = field.value;
    fields.words.value = quote(units[unit]);
    fields.join.disabled = !unit;
    fields.release.disabled = !corrected().has(unit);
  };

  const back = () => shownUnit(selected)?.focus({ preventScroll: true });
  const link = (unit, target, kind = null) => edit({ action: "correct", unit, target, kind }, back);

  const remarkEditor = (holder, remark) => {
    const text = make("textarea", { value: remark.message, rows: 4, maxLength: 5000 });
    const form = make("form", { className: "fields" }, make("label", {}, t("your_words"), text), make("p", { className: "row" },
      make("button", { className: "primary" }, t("save")), make("button", { type: "button", onclick: draw }, t("cancel"))));
    form.lang = document.documentElement.lang;
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      edit({ action: "remark", ...remark, message: text.value }, () => one("#comment").focus());
    });
    holder.replaceWith(form);
    text.focus();
  };

  const drawRemarks = () => {
    const remarks = state.record.feedback ?? [];
    const button = (key, onclick, id = "") => make("button", { onclick, ...(id && { id }) }, t(key));
    const row = (...buttons) => make("p", { className: "row remark-tools", lang: document.documentElement.lang }, ...buttons);
    const left = [...remarks];
    for (const element of all(".mlp-remark", report)) {
      const [remark] = left.splice(left.findIndex((remark) => remark.kind === element.dataset.remark), 1);
      const tools = row(
        button("reword", () => remarkEditor(tools, remark)),
        button("dismiss", () => edit({ action: "remark", ...remark, message: null }, () => one("#comment").focus())),
      );
      element.after(tools);
    }
    const comment = remarks.find((remark) => remark.kind === "comment") ?? { kind: "comment", units: [], message: "" };
    const tools = row(button("comment", () => remarkEditor(tools, comment), "comment"));
    if (state.record.corrections?.remarks?.some((remark) => !remark.message)) {
      tools.append(button("restore", () => edit({ action: "restore" }, () => one("#comment").focus())));
    }
    (one(".mlp-feedback", report) ?? one(".mlp-body", report).appendChild(make("section", { className: "mlp-feedback" }))).append(tools);
  };

  function drawTools() {
    one("#mark").value = state.record.corrections?.mark ?? "";
    one("#undo").disabled = !state.can_undo;
  }

  function draw() {
    drawTools();
    if (!state.html) return;
    // The chosen sentence stays where it is on the screen, whatever grows above it.
    const top = shownUnit(selected)?.getBoundingClientRect().top;
    state.points = [...state.record.text];
    report.innerHTML = state.html;
    one("#views").hidden = !one(".mlp-full", report);
    openGraphs(report);
    if (!editor) return;
    for (const element of all("[data-sentence]", report)) element.tabIndex = 0;
    markUnits(report, corrected(), "corrected", t("corrected"));
    drawRemarks();
    select(selected);
    if (top !== undefined && shownUnit(selected)) scrollBy(0, shownUnit(selected).getBoundingClientRect().top - top);
  }

  const chooseUnit = (element) => {
    if (isPicking && unitOf(element) !== selected) return link(selected, unitOf(element));
    select(unitOf(element));
    tell("");
    element.scrollIntoView({ block: "nearest" });
  };

  const listenToEditor = () => {
    report.addEventListener("click", (event) => event.target.closest(UNIT) && chooseUnit(event.target.closest(UNIT)));
    report.addEventListener("keydown", (event) => {
      if (!event.target.matches(UNIT)) return;
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (step) shownUnit(unitOf(event.target) + step)?.focus();
      else if (event.key !== "Enter") return;
      else if (isPicking) chooseUnit(event.target);
      else {
        chooseUnit(event.target);
        one("select", editor).focus();
      }
      event.preventDefault();
    });
    report.addEventListener("mousedown", (start) => {
      if (start.button || !fields.target || !start.target.matches(".mlp-graph .mlp-node")) return;
      start.preventDefault();
      report.classList.add("dragging");
      const unit = unitOf(start.target.closest(UNIT));
      document.addEventListener("mouseup", (end) => {
        report.classList.remove("dragging");
        const head = end.target.closest?.(UNIT);
        if (!head || unitOf(head) === unit) return;
        select(unit);
        link(unit, unitOf(head));
      }, { once: true });
    });

    // Only what was changed becomes a correction; with nothing changed, all is confirmed.
    editor.addEventListener("submit", (event) => {
      event.preventDefault();
      const selects = all("select", editor);
      const touched = selects.filter((field) => field.value !== field.dataset.was);
      const names = (touched.length ? touched : selects).map((field) => field.name);
      const change = { action: "correct", unit: selected };
      for (const name of names) if (name in FIELDS && fields[name].value) change[name] = fields[name].value;
      if (names.includes("target") || names.includes("kind")) {
        change.target = fields.target.value === "" ? null : Number(fields.target.value);
        change.kind = fields.kind.value || null;
      }
      edit(change, back);
    });
    editor.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !event.target.matches("select, textarea")) return;
      event.preventDefault();
      event.target === fields.words ? fields.split.click() : editor.requestSubmit();
    });
    fields.target?.addEventListener("change", () => { fields.kind.value = ""; });
    fields.words.addEventListener("beforeinput", (event) => event.preventDefault());
    fields.words.addEventListener("input", () => { fields.words.value = quote(state.record.units[selected]); });
    const actions = {
      close: () => { back(); select(null); },
      pick: () => { isPicking = true; tell(t("picking")); back(); },
      join: (_, unit = selected) => edit({ action: "join", unit }, () => { select(unit - 1); back(); }),
      cut: () => { one("#splitting").hidden = false; fields.words.focus(); fields.words.setSelectionRange(0, 0); },
      split: () => edit({ action: "split", unit: selected, at: [...fields.words.value.slice(0, fields.words.selectionStart)].length }, back),
      release: () => edit({ action: "release", unit: selected }, back),
    };
    for (const [name, action] of Object.entries(actions)) fields[name]?.addEventListener("click", action);
    document.addEventListener("keydown", (event) => event.key === "Escape" && selected !== null && actions.close());
  };

  const undo = () => edit({ action: "undo" }, back);
  one("#undo").addEventListener("click", undo);
  document.addEventListener("keydown", (event) => {
    const isUndo = (event.ctrlKey || event.metaKey) && !event.shiftKey && event.key === "z";
    if (isUndo && state.can_undo && !event.target.matches("textarea, input:not([type=radio])")) undo();
  });
  one("#mark").addEventListener("change", (event) => edit({ action: "mark", mark: event.target.value }));

  report.dataset.view = sessionStorage.getItem("view") ?? "links";
  for (const radio of all("#views input")) {
    radio.checked = radio.value === report.dataset.view;
    radio.addEventListener("change", () => sessionStorage.setItem("view", report.dataset.view = radio.value));
  }

  // The neighbours are those of the class's table, as it was last sorted and searched.
  const order = sessionStorage.getItem(`order ${id}`)?.split(" ") ?? [];
  const place = order.indexOf(address.split("/").pop());
  for (const [name, key] of place < 0 ? [] : [["#previous", order[place - 1]], ["#next", order[place + 1]]]) {
    key ? one(name).setAttribute("href", key) : one(name).removeAttribute("href");
  }

  const awaitAnalysis = async () => {
    while ((await ask(`${address}/state`)).waiting) await new Promise((resolve) => setTimeout(resolve, 250));
    document.activeElement.blur();
    inTurn(() => location.reload());
  };
  draw();
  if (editor) listenToEditor();
  if (state.waiting && !state.html) awaitAnalysis().catch((error) => warn(error.message));
  else if (editor) ask(`${address}/prepare`, {}).catch((error) => warn(error.message));
}
