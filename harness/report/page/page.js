"use strict";
// Paper cannot be clicked, so folded tables open for printing. Long ones name their file instead.
addEventListener("beforeprint", () => {
  const folded = [...document.querySelectorAll("details:not([open], .lengthy)")];
  for (const table of folded) table.open = true;
  const refold = () => folded.forEach((table) => (table.open = false));
  addEventListener("afterprint", refold, { once: true });
});

// A figure is saved as one image: its caption, legend and panels, and the notes that must go with it.
// It is put together here from the panels, since drawing each figure twice would slow every report.
(() => {
  const MOST_WIDTH = 490; // Points: 6.8 inches, as in the exported files.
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

  function wrapped(text, size, width) {
    const lines = [];
    for (const word of text.split(/\s+/).filter(Boolean)) {
      const longer = `${lines.at(-1)} ${word}`;
      if (lines.length && textWidth(longer, size) < width) lines[lines.length - 1] = longer;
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
    const panels = [...figure.querySelectorAll("img")].map(panel).map((svg) => {
      const [, , width, height] = svg.getAttribute("viewBox").split(" ").map(Number);
      svg.setAttribute("width", width);
      svg.setAttribute("height", height);
      return { part: svg, width, height };
    });
    // One narrow panel makes a narrow image, which fits a column of a paper.
    const width = panels.length === 1 ? panels[0].width : MOST_WIDTH;
    const parts = [svgElement("rect", { width: "100%", height: "100%", fill: "#fff" })];
    let y = 4;
    const put = (part, x) => parts.push(svgElement("g", { transform: `translate(${x} ${y})` }, part));
    const label = (text, left, size) =>
      svgElement("text", { x: left, y: 9, "font-size": size, "font-family": FONT }, text);

    function paragraph(text, size) {
      for (const line of wrapped(text, size, width - 14)) {
        put(label(line, 0, size), 6);
        y += 1.3 * size;
      }
    }

    // Each row takes as many items as fit, and is centred.
    function inRows(items) {
      const span = (row) => row.reduce((sum, item) => sum + item.width, 0);
      const rows = [];
      for (const item of items) {
        if (rows.length && span(rows.at(-1)) + item.width <= width) rows.at(-1).push(item);
        else rows.push([item]);
      }
      for (const row of rows) {
        let x = Math.max(width - span(row), 0) / 2;
        for (const item of row) {
          put(item.part, x);
          x += item.width;
        }
        y += Math.max(...row.map((item) => item.height));
      }
    }

    function legendEntry(key) {
      const swatch = key.querySelector("svg").cloneNode(true);
      swatch.setAttribute("x", 6);
      const part = svgElement("g", {}, swatch, label(key.textContent, 38, 8.5));
      return { part, width: 44 + textWidth(key.textContent, 8.5), height: LINE + 2 };
    }

    paragraph(figure.querySelector("figcaption span").textContent, 9.5);
    y += 4;
    inRows([...figure.querySelectorAll(".legend li")].map(legendEntry));
    inRows(panels);
    const note = figure.querySelector(".note")?.textContent ?? "";
    for (const text of [note, figure.dataset.context, document.body.dataset.stamp]) paragraph(text, 7);
    const height = y + 6;
    const size = { width: `${width}pt`, height: `${height}pt`, viewBox: `0 0 ${width} ${height}` };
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
