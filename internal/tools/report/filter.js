"use strict";
{
  const form = document.getElementById("filter");
  const shown = document.getElementById("shown");
  const levels = ["error", "warning", "info", "debug", "trace"];
  const gravity = (level) => (levels.includes(level) ? levels.indexOf(level) : levels.length);
  const rows = Array.from(document.querySelectorAll("#event-rows tr"), (row) => {
    const [, level, event, node, message] = Array.from(row.cells, (cell) => cell.textContent);
    return { row, level: gravity(level), event, node, text: [event, node, message].join(" ").toLowerCase() };
  });

  const apply = () => {
    const { text, node, event, level } = Object.fromEntries(new FormData(form));
    const words = text.toLowerCase().split(/\s+/);
    let count = 0;
    for (const r of rows) {
      const matches = (!node || r.node === node) && (!event || r.event === event) &&
        (!level || r.level <= gravity(level)) && words.every((word) => r.text.includes(word));
      r.row.hidden = !matches;
      count += matches;
    }
    shown.textContent = `${count.toLocaleString("en")} of ${rows.length.toLocaleString("en")} shown`;
  };

  form.addEventListener("input", apply);
  form.addEventListener("submit", (submit) => submit.preventDefault());
  // A browser may fill the form in again when the reader comes back to the page.
  window.addEventListener("pageshow", apply);
  form.hidden = false;
}
