// The answer browser. Text reaches the page only through textContent, so it is never markup.
(async () => {
  const FIRST_ROWS = 2;
  const MORE_ROWS = 10;
  const root = document.getElementById("browser");
  const find = (selector) => root.querySelector(selector);
  const data = JSON.parse(find("script").textContent);
  const filters = find(".filters").elements;
  const answers = await unpack(data.records);
  data.vintages = [...new Set(answers.map((answer) => answer.vintage))].sort();
  data.lists = data.lists.map(([name, colour, filled]) => ({ name, colour, filled }));
  const colours = new Map(data.personas);
  const lit = new Set(data.lists.keys());
  let limit = FIRST_ROWS;

  async function unpack(packed) {
    const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    const records = (await new Response(stream).text()).trim().split("\n").map(JSON.parse);
    const parts = records.flatMap((record) => record.conversation.flatMap((message) => message[1]));
    data.paragraphs = parts.filter((part) => typeof part === "string");
    const order = (record) => data.variants.indexOf(record.variant);
    return records.sort((a, b) => order(a) - order(b) || a.vintage.localeCompare(b.vintage)
      || data.models.indexOf(a.model) - data.models.indexOf(b.model) || a.rep - b.rep);
  }

  function element(tag, className, ...children) {
    const node = document.createElement(tag);
    if (className) node.className = className;
    node.append(...children);
    return node;
  }

  function offer(select, names, anyLabel, chosen) {
    if (anyLabel) select.add(new Option(anyLabel, ""));
    names.forEach((name) => select.add(new Option(name, name)));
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
    find("dialog b").textContent = `The prompt as sent: ${answer.persona}, ${answer.vintage}`;
    find("dialog pre").textContent = answer.conversation[0][1]
      .map((part) => (typeof part === "string" ? part : data.paragraphs[part]))
      .join("\n\n");
    find("dialog").showModal();
  }

  function card(answer, persona) {
    const heading = element("header", "", element("b", "", persona));
    const article = element("article", "", heading);
    article.style.borderTopColor = colours.get(persona);
    if (!answer) {
      article.append(element("p", "note", "No answer on this page."));
      return article;
    }
    const button = element("button", "", "Prompt");
    button.onclick = () => showPrompt(answer);
    heading.append(element("span", "", answer.summary), button);
    article.append(element("p", "note", answer.detail), highlighted(answer));
    return article;
  }

  function matchingRows(personas) {
    const words = filters.words.value.trim().toLowerCase();
    const wanted = (answer, field) => ["", answer[field]].includes(filters[field].value);
    const rows = new Map();
    for (const answer of answers) {
      if (!personas.includes(answer.persona)) continue;
      if (!["model", "vintage", "variant"].every((field) => wanted(answer, field))) continue;
      const key = [answer.model, answer.vintage, answer.variant, answer.rep].join();
      rows.set(key, [...(rows.get(key) ?? []), answer]);
    }
    const contains = (answer) => answer.text.toLowerCase().includes(words);
    return [...rows.values()].filter((row) => !words || row.some(contains));
  }

  function render() {
    const personas = [...new Set([filters.left.value, filters.right.value])].filter(Boolean);
    const rows = matchingRows(personas);
    const shown = rows.slice(0, limit).map((row) => {
      const { model, vintage, variant, rep } = row[0];
      const place = [model, vintage, `repetition ${rep}`];
      if (data.variants.length > 1) place.unshift(variant);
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

  const answered = new Set(answers.map((answer) => answer.persona));
  const names = [...colours.keys()].filter((name) => answered.has(name));
  const pair = [...new Set([...data.pair, ...names])].filter((name) => answered.has(name));
  for (const field of ["model", "vintage", "variant"]) offer(filters[field], data[`${field}s`], "All", "");
  offer(filters.left, names, "", pair[0]);
  offer(filters.right, names, "No one", pair[1] ?? "");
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
