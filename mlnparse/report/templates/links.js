// Lights a sentence with its links, or the sentences that a remark is about.
// Every output of a notebook brings this script; the first to run serves them all.
if (!window.mlnparseLinks) {
  window.mlnparseLinks = true;
  const TRIGGER = ".mlp [data-unit], .mlp [data-units]";
  let lit = [];
  let current = null;

  const top = (element) => element.getBoundingClientRect().top;
  const related = (trigger) => {
    const report = trigger.closest(".mlp");
    const row = (unit) => report.querySelector(`[data-unit="${unit}"]`);
    const { unit, units } = trigger.dataset;
    if (unit === undefined) {
      const shown = (unit) => [...report.querySelectorAll(`[data-sentence="${unit}"], [data-unit="${unit}"]`)];
      return units.split(" ").filter(Boolean).flatMap(shown);
    }
    const lines = [...report.querySelectorAll(`[data-source="${unit}"], [data-target="${unit}"]`)];
    const ends = lines.map((line) => [row(line.dataset.source), row(line.dataset.target)]);
    const reaches = ends.map(([source, target]) => Math.abs(top(source) - top(target)));
    lines.forEach((line, index) => line.style.setProperty("--reach", `${reaches[index]}px`));
    return [...lines, ...ends.flat(), ...report.querySelectorAll(`[data-units~="${unit}"]`)];
  };

  const show = (trigger) => {
    for (const item of lit) item.classList.remove("mlp-lit");
    current = trigger;
    lit = trigger ? [trigger, ...related(trigger)] : [];
    for (const item of lit) item.classList.add("mlp-lit");
  };

  const light = (element) => {
    const trigger = element?.closest?.(TRIGGER) ?? document.activeElement?.closest(TRIGGER) ?? null;
    if (trigger !== current) show(trigger);
  };

  const reveal = (event) => {
    const trigger = event.target.closest?.(".mlp [data-units]");
    if (trigger) related(trigger)[0]?.scrollIntoView({ block: "center", behavior: "smooth" });
  };

  for (const type of ["mouseover", "focusin"]) document.addEventListener(type, (event) => light(event.target));
  for (const type of ["mouseout", "focusout"]) document.addEventListener(type, (event) => light(event.relatedTarget));
  addEventListener("beforeprint", () => show(null));
  addEventListener("resize", () => show(current));
  document.addEventListener("click", (event) => getSelection().isCollapsed && reveal(event));
  document.addEventListener("keydown", (event) => event.key === "Enter" && reveal(event));
}
