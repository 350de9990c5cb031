// The form that brings essays in: chosen or dropped files and folders, and pasted text.
if (one("#adding")) {
  const form = one("#adding");
  let chosen = [];
  const choose = (files) => {
    chosen = files;
    const names = chosen.slice(0, 3).map(([name]) => name).join(t("comma")) + (chosen.length > 3 ? "…" : "");
    one("#chosen").value = chosen.length ? t("chosen", { count: chosen.length, names }) : "";
    one("#unchoose").hidden = !chosen.length;
  };

  // Each file under a dropped entry, with its path. A folder gives its entries a hundred at a time.
  const filesIn = async (entry) => {
    if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))]];
    const reader = entry.createReader();
    const found = [];
    for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length;) {
      found.push(...(await Promise.all(some.map(filesIn))).flat());
    }
    return found;
  };

  for (const input of all("[type=file]", form)) {
    input.addEventListener("change", () => {
      choose([...chosen, ...[...input.files].map((file) => [file.webkitRelativePath || file.name, file])]);
      input.value = "";
    });
  }
  one("#unchoose").addEventListener("click", () => choose([]));
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  addEventListener("dragover", (event) => hasFiles(event) && event.preventDefault());
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    form.closest("details")?.setAttribute("open", "");
    const dropped = [...event.dataTransfer.items].filter((item) => item.kind === "file").map((item) => {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      return entry?.isDirectory ? filesIn(entry) : [[file.name, file]];
    });
    Promise.all(dropped).then((lists) => choose([...chosen, ...lists.flat()]), (error) => warn(error.message));
  });

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const bytes = chosen.reduce((sum, [, file]) => sum + file.size, 0);
    if (bytes > one("[data-most-bytes]").dataset.mostBytes) return warn(t("too_large"));
    const data = new FormData(form);
    for (const [name, file] of chosen) data.append("files", file, name);
    one("#sending").value = t("reading");
    await send(form, data);
    one("#sending").value = "";
  });
}
