"use strict";
// Paper cannot be clicked, so folded tables open for printing. Long ones name their file instead.
addEventListener("beforeprint", () => {
  const folded = [...document.querySelectorAll("details.table:not([open], .lengthy)")];
  for (const table of folded) table.open = true;
  const refold = () => folded.forEach((table) => (table.open = false));
  addEventListener("afterprint", refold, { once: true });
});
