"use strict";
// Paper cannot be clicked, so folded tables open for printing. Long ones name their file instead.
addEventListener("beforeprint", () => {
  const folded = [...document.querySelectorAll("details:not([open], .lengthy)")];
  for (const table of folded) table.open = true;
  const refold = () => folded.forEach((table) => (table.open = false));
  addEventListener("afterprint", refold, { once: true });
});

// A figure is saved as one image: its legend, its panels, and the notes that must travel with it.
// It is put together here from the panels, since drawing each figure twice would slow every report.
(() => {
  const WIDTH = 490; // Points: 6.8 inches, as in the exported files.
  const LINE = 12;
  const FONT = "Helvetica, Arial, sans-serif";
  const ruler = document.createElement("canvas").getContext("2d");

  function svgElement(tag, attributes, ...children) {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.append(...children);
    return node;
  }

  function textWidth(text, size) {
    ruler.font = `${size}px ${FONT}`;
    return ruler.measureText(text).width;
  }

  function wrapped(text, size) {
    const lines = [];
    for (const word of text.split(/\s+/).filter(Boolean)) {
      const longer = `${lines.at(-1)} ${word}`;
      if (lines.length && textWidth(longer, size) < WIDTH - 16) lines[lines.length - 1] = longer;
      else lines.push(word);
    }
    return lines;
  }

  function panel(image) {
    const bytes = Uint8Array.from(atob(image.src.split(",")[1]), (letter) => letter.charCodeAt(0));
    const text = new TextDecoder().decode(bytes);
    return new DOMParser().parseFromString(text, "image/svg+xml").documentElement;
  }

  function wholeFigure(figure) {
    const parts = [svgElement("rect", { width: "100%", height: "100%", fill: "#fff" })];
    let [x, y, rowHeight] = [0, 4, 0];
    // Sets a part after the last one, or on a new row if it does not fit.
    function place(part, width, height) {
      if (x + width > WIDTH) [x, y, rowHeight] = [0, y + rowHeight, 0];
      parts.push(svgElement("g", { transform: `translate(${x} ${y})` }, part));
      [x, rowHeight] = [x + width, Math.max(rowHeight, height)];
    }
    const label = (text, left, size) =>
      svgElement("text", { x: left, y: 9, "font-size": size, "font-family": FONT }, text);

    for (const key of figure.querySelectorAll(".legend li")) {
      const swatch = key.querySelector("svg").cloneNode(true);
      swatch.setAttribute("x", 6);
      const entry = svgElement("g", {}, swatch, label(key.textContent, 38, 8.5));
      place(entry, 44 + textWidth(key.textContent, 8.5), LINE + 2);
    }
    x = WIDTH;
    for (const svg of [...figure.querySelectorAll("img")].map(panel)) {
      const [, , width, height] = svg.getAttribute("viewBox").split(" ").map(Number);
      svg.setAttribute("width", width);
      svg.setAttribute("height", height);
      place(svg, width, height);
    }
    const notes = [figure.querySelector(".note")?.textContent ?? "", document.body.dataset.stamp];
    for (const line of notes.flatMap((note) => wrapped(note, 7))) place(label(line, 6, 7), WIDTH, 9);
    const height = y + rowHeight + 6;
    const size = { width: `${WIDTH}pt`, height: `${height}pt`, viewBox: `0 0 ${WIDTH} ${height}` };
    return new XMLSerializer().serializeToString(svgElement("svg", size, ...parts));
  }

  async function asPng(address) {
    const image = Object.assign(new Image(), { src: address });
    await image.decode();
    const canvas = document.createElement("canvas");
    canvas.width = 6.8 * 300;
    canvas.height = (canvas.width * image.naturalHeight) / image.naturalWidth;
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    return URL.createObjectURL(await new Promise((done) => canvas.toBlob(done)));
  }

  for (const button of document.querySelectorAll("figure [data-file]")) {
    button.parentElement.hidden = false;
    button.onclick = async () => {
      const svg = `data:image/svg+xml,${encodeURIComponent(wholeFigure(button.closest("figure")))}`;
      const download = button.dataset.file;
      const href = download.endsWith(".png") ? await asPng(svg) : svg;
      Object.assign(document.createElement("a"), { href, download }).click();
    };
  }
})();
