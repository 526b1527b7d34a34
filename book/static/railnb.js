// The "code" link of a table unfolds the cell that made it.
document.addEventListener("click", (event) => {
  const details = event.target.closest(".trail .code")?.closest(".cell").querySelector("details");
  if (details) {
    event.preventDefault();
    details.open = true;
    details.scrollIntoView({ block: "center" });
  }
});

// A page opened from disk may neither fetch a file nor save a link to one, but it may load a script.
document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href$=".ipynb"].btn-download-source-button');
  if (link) {
    event.preventDefault();
    document.head.append(Object.assign(document.createElement("script"), { src: `${link.href}.js` }));
  }
});

// That script calls this. Links are made to point at this book, wherever the notebook is saved.
function saveNotebook(name, notebook) {
  const toBook = (link) => new URL(link.replace(/\.(ipynb|md)(?=#|$)/, ".html"), location.href).href;
  const linked = (lines) =>
    [lines].flat().join("").replace(/(?<=href=")[^":]+(?=")|(?<=\]\()[\w./#-]+(?=\))/g, toBook);
  for (const cell of notebook.cells) {
    if (cell.cell_type === "markdown") cell.source = linked(cell.source);
    for (const { data } of cell.outputs ?? []) {
      if (data?.["text/html"]) data["text/html"] = linked(data["text/html"]);
    }
  }
  const file = new Blob([JSON.stringify(notebook, null, 1)], { type: "application/x-ipynb+json" });
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: name }).click();
}
