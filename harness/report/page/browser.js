// The answer browser. Text reaches the page only through textContent, so it is never markup.
(() => {
  const FIRST_ROWS = 2;
  const MORE_ROWS = 10;
  const root = document.getElementById("browser");
  const find = (selector) => root.querySelector(selector);
  const data = JSON.parse(find("script").textContent);
  const filters = find(".filters").elements;
  const lit = new Set(data.lists.keys());
  let limit = FIRST_ROWS;

  function element(tag, className, ...children) {
    const node = document.createElement(tag);
    if (className) node.className = className;
    node.append(...children);
    return node;
  }

  function offer(select, names, anyLabel, chosen) {
    if (anyLabel) select.add(new Option(anyLabel, -1));
    names.forEach((name, index) => select.add(new Option(name, index)));
    select.value = chosen;
    select.parentElement.hidden = names.length < 2;
  }

  function marked(text, { colour, filled }) {
    const mark = element("mark", filled ? "" : "unfilled", text);
    mark.style.setProperty("--colour", colour);
    return mark;
  }

  function highlighted({ text, marks }) {
    const letters = Array.from(text); // Python counts code points, where JavaScript counts UTF-16.
    const shown = marks.filter(([, , list]) => lit.has(list));
    const cuts = [...new Set([0, letters.length, ...shown.flatMap((mark) => mark.slice(0, 2))])];
    cuts.sort((a, b) => a - b);
    const reasoning = element("p", "reasoning");
    cuts.slice(1).forEach((to, index) => {
      const from = cuts[index];
      const piece = letters.slice(from, to).join("");
      const over = shown.filter(([start, end]) => start <= from && to <= end);
      if (!over.length) return reasoning.append(piece);
      const lists = over.map((match) => data.lists[match[2]]);
      const mark = marked(piece, lists.findLast((list) => list.filled) ?? lists[0]);
      mark.classList.toggle("negated", over.some((match) => match[3]));
      mark.title = over
        .map(([, , list, negated]) => data.lists[list].name + (negated ? " (by negation)" : ""))
        .join(", ");
      reasoning.append(mark);
    });
    return reasoning;
  }

  function showPrompt(answer) {
    const persona = data.personas[answer.persona].name;
    find("dialog b").textContent = `The prompt as sent: ${persona}, ${data.vintages[answer.vintage]}`;
    find("dialog pre").textContent = data.prompts[answer.prompt]
      .map((index) => data.paragraphs[index])
      .join("\n\n");
    find("dialog").showModal();
  }

  function card(answer, persona) {
    const { name, colour } = data.personas[persona];
    const heading = element("header", "", element("b", "", name));
    const article = element("article", "", heading);
    article.style.borderTopColor = colour;
    if (!answer) {
      article.append(element("p", "note", "No answer on this page."));
      return article;
    }
    const button = element("button", "", "Prompt");
    button.onclick = () => showPrompt(answer);
    heading.append(element("span", "", `headline ${answer.headline}`), button);
    article.append(element("p", "note", answer.path), highlighted(answer));
    return article;
  }

  function matchingRows(personas) {
    const words = filters.words.value.trim().toLowerCase();
    const wanted = (answer, field) => [-1, answer[field]].includes(Number(filters[field].value));
    const rows = new Map();
    for (const answer of data.answers) {
      if (!personas.includes(answer.persona)) continue;
      if (!["model", "vintage", "variant"].every((field) => wanted(answer, field))) continue;
      const key = [answer.model, answer.vintage, answer.variant, answer.rep].join();
      rows.set(key, [...(rows.get(key) ?? []), answer]);
    }
    const contains = (answer) => answer.text.toLowerCase().includes(words);
    return [...rows.values()].filter((row) => !words || row.some(contains));
  }

  function render() {
    const chosen = [Number(filters.left.value), Number(filters.right.value)];
    const personas = [...new Set(chosen)].filter((persona) => persona >= 0);
    const rows = matchingRows(personas);
    const shown = rows.slice(0, limit).map((row) => {
      const { model, vintage, variant, rep } = row[0];
      const place = [data.models[model], data.vintages[vintage], `repetition ${rep}`];
      if (data.variants.length > 1) place.unshift(data.variants[variant]);
      const cards = personas.map((p) => card(row.find((answer) => answer.persona === p), p));
      return element("div", "pair", element("h3", "", place.join(" · ")), ...cards);
    });
    find(".pairs").replaceChildren(...shown);
    const count = (some) => some.flat().length.toLocaleString("en");
    find("[role=status]").textContent = rows.length
      ? `Showing ${count(rows.slice(0, limit))} of ${count(rows)} answers.`
      : "No answer on this page matches.";
    find(".more").hidden = rows.length <= limit;
  }

  const names = data.personas.map((persona) => persona.name);
  offer(filters.model, data.models, "All", -1);
  offer(filters.vintage, data.vintages, "All", -1);
  offer(filters.variant, data.variants, "All", -1);
  offer(filters.left, names, "", data.pair[0]);
  offer(filters.right, names, "No one", data.pair[1] ?? -1);
  data.lists.forEach((list, index) => {
    const box = Object.assign(element("input"), { type: "checkbox", checked: true });
    box.onchange = () => {
      if (!lit.delete(index)) lit.add(index);
      render();
    };
    find(".lists").append(element("label", "", box, marked(list.name, list)));
  });
  find(".filters").onsubmit = (event) => event.preventDefault();
  find(".filters").oninput = () => {
    limit = FIRST_ROWS;
    render();
  };
  find(".more").onclick = () => {
    limit += MORE_ROWS;
    render();
  };
  render();
})();
