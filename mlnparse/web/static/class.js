// A class's page: its progress, and the report's table with a box for each mark.
if (one("#class")) {
  const { address, class: id } = one("#class").dataset;
  const overview = one(".mlp-overview");
  let state = embedded("state");
  let unsaved = 0;

  const showProgress = () => {
    const { essays, waiting, failed, marked, calibrating, failure } = state;
    Object.assign(one("#analysing"), { hidden: !waiting, max: essays || 1, value: essays - waiting });
    one("#counts").value = t("counts", { done: essays - waiting - failed, essays, failed, marked });
    if (!one("#calibrate")) return;
    const lacking = one("#calibrate").dataset.fewest - marked;
    one("#calibrate").disabled = lacking > 0 || calibrating !== null;
    Object.assign(one("#calibrating"), { hidden: calibrating === null, value: calibrating ?? 0 });
    one("#calibration-state").value = calibrating !== null ? t("calibrating") : lacking > 0 ? t("marks_lacking", { count: lacking }) : failure;
  };

  const saveMark = (entry, input) => {
    unsaved += 1;
    inTurn(async () => {
      try {
        const saved = await ask(`${entry.link}/edit`, { action: "mark", mark: input.value, revision: entry.revision });
        const mark = saved.record.corrections?.mark ?? "";
        state.marked += (mark !== "") - (entry.cells.mark !== "");
        entry.revision = saved.revision;
        entry.cells.mark = mark;
        input.removeAttribute("aria-invalid");
        warn();
        showProgress();
      } catch (error) {
        input.setAttribute("aria-invalid", "true");
        if (error.status === 409) {
          const latest = await ask(`${entry.link}/state`);
          entry.revision = latest.revision;
          input.value = entry.cells.mark = latest.record.corrections?.mark ?? "";
        }
        throw error;
      } finally {
        unsaved -= 1;
      }
    });
  };

  const fill = (box, entry, column) => {
    if (column !== "mark") return false;
    const input = make("input", { value: entry.cells.mark, autocomplete: "off" });
    input.setAttribute("aria-label", t("mark_of", { name: entry.cells.document }));
    input.addEventListener("change", () => saveMark(entry, input));
    input.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && !event.isComposing) entry.row.nextElementSibling?.querySelector("input").select();
    });
    box.append(input);
    return true;
  };

  const onList = (listed) => {
    const keys = listed.map((entry) => entry.key).join(" ");
    one("#handouts [name=essays]").value = keys;
    sessionStorage.setItem(`order ${id}`, keys);
  };
  const draw = () => mlnparseTable(overview, state.entries, { key: `table ${id}`, onList, fill, always: ["document", "mark"] });

  // The table is not drawn again under someone's hands, nor so often as to slow a large class down.
  let drawn = Date.now();
  const watch = async (isBehind) => {
    if (!isBehind && !state.waiting && state.calibrating === null) return;
    await new Promise((resolve) => setTimeout(resolve, 400));
    const isIdle = () => !unsaved && !overview.contains(document.activeElement.closest("input"));
    const isDue = isIdle() && (!state.waiting || Date.now() - drawn > 1000 + 10 * state.essays);
    const [wasCalibrating, turn] = [state.calibrating !== null, changes];
    const { entries, ...progress } = await ask(`${address}/state${isDue ? "?entries" : ""}`);
    Object.assign(state, progress);
    showProgress();
    if (wasCalibrating && state.calibrating === null && !state.failure) {
      document.activeElement.blur();
      return inTurn(() => location.reload());
    }
    const canDraw = entries && isIdle() && turn === changes;
    if (canDraw) {
      [state.entries, drawn] = [entries, Date.now()];
      draw();
    }
    return watch(!canDraw);
  };

  showProgress();
  draw();
  watch(false).catch((error) => warn(error.message));
}
