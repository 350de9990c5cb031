// Lights a sentence with its links, or the sentences that a remark is about. A click keeps them lit.
// Every output of a notebook brings this script; the first to run serves them all.
if (!window.mlnparseLinks) {
  window.mlnparseLinks = true;
  const TRIGGER = ".mlp :is([data-unit], [data-sentence], [data-units])";
  let lit = [];
  let current = null;
  let pinned = null;

  const top = (element) => element.getBoundingClientRect().top;
  const numbers = (text = "") => text.split(" ").filter(Boolean);
  const related = (trigger) => {
    const report = trigger.closest(".mlp");
    const all = (selector) => [...report.querySelectorAll(selector)];
    const row = (unit) => report.querySelector(`[data-unit="${unit}"]`);
    const shown = (unit) => all(`[data-sentence="${unit}"], [data-unit="${unit}"]`);
    const isQuote = trigger.matches(".mlp-quote");
    const unit = trigger.dataset.unit ?? trigger.dataset.sentence ?? (isQuote ? trigger.dataset.units : undefined);
    if (unit === undefined) return numbers(trigger.dataset.units).flatMap(shown);
    const support = numbers(row(unit)?.dataset.support);
    const lines = all("[data-source]").filter(({ dataset: { source, target } }) => (
      source === unit || target === unit || (support.includes(source) && support.includes(target))
    ));
    const reaches = lines.map((line) => Math.abs(top(row(line.dataset.source)) - top(row(line.dataset.target))));
    lines.forEach((line, index) => line.style.setProperty("--reach", `${reaches[index]}px`));
    const units = new Set([unit, ...support, ...lines.flatMap((line) => [line.dataset.source, line.dataset.target])]);
    return [...[...units].flatMap(shown), ...lines, ...all(`[data-units~="${unit}"]`)];
  };

  const show = (trigger) => {
    for (const item of lit) item.classList.remove("mlp-lit");
    current = trigger;
    lit = trigger?.isConnected ? [trigger, ...related(trigger)] : [];
    for (const item of lit) item.classList.add("mlp-lit");
  };

  const light = (element) => {
    if (pinned?.isConnected) return;
    const trigger = element?.closest?.(TRIGGER) ?? document.querySelector(`${TRIGGER}:focus-visible`);
    if (trigger !== current) show(trigger);
  };

  // A second click, or one elsewhere, lets go. A remark also brings its first sentence into view.
  const pin = (event) => {
    const trigger = event.target.closest?.(TRIGGER) ?? null;
    pinned = trigger === pinned ? null : trigger;
    show(trigger);
    if (pinned?.dataset.units !== undefined) {
      const isInView = (element) => element.matches("[data-unit], [data-sentence]") && !element.closest("details:not([open])") && element.offsetParent;
      related(pinned).find(isInView)?.scrollIntoView({ block: "center", behavior: "smooth" });
    }
  };

  for (const type of ["mouseover", "focusin"]) document.addEventListener(type, (event) => light(event.target));
  for (const type of ["mouseout", "focusout"]) document.addEventListener(type, (event) => light(event.relatedTarget));
  addEventListener("beforeprint", () => show(pinned = null));
  addEventListener("resize", () => show(current));
  document.addEventListener("click", (event) => getSelection().isCollapsed && pin(event));
  document.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches?.(TRIGGER)) pin(event);
    else if (event.key === "Escape") show(pinned = null);
    else if (event.key === "Tab") pinned = null;
  });
}
