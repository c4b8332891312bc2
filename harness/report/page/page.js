"use strict";
// Paper cannot be clicked, so folded tables open for printing.
addEventListener("beforeprint", () => {
  const folded = [...document.querySelectorAll("details.table:not([open])")];
  for (const table of folded) table.open = true;
  const refold = () => folded.forEach((table) => (table.open = false));
  addEventListener("afterprint", refold, { once: true });
});
