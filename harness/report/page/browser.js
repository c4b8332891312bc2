// The answer browser. Text reaches the page only as text nodes, so it is never markup.
(async () => {
  const FIRST_CARDS = 6;
  const MORE_CARDS = 18;
  const MAX_OPTIONS = 500;
  const root = document.getElementById("browser");
  const find = (selector) => root.querySelector(selector);
  const data = { personas: [], lists: [], ...JSON.parse(find("script").textContent) };
  const form = find("form");
  const controls = form.elements;
  const colours = new Map(data.personas);
  const { answers, paragraphs } = await unpack(data.records);
  let limit = FIRST_CARDS;
  controls.words.parentElement.hidden = !answers.some((answer) => answer.text);

  // browser.py describes the format.
  async function unpack(packed) {
    const letters = atob(packed);
    const bytes = new Uint8Array(letters.length);
    for (let at = 0; at < letters.length; at++) bytes[at] = letters.charCodeAt(at);
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    const lines = (await new Response(stream).text()).split("\n").filter(Boolean);
    const answers = lines.map((line) => JSON.parse(line));
    const parts = answers.flatMap((answer) => answer.conversation.flatMap(([, some]) => some));
    return { answers, paragraphs: parts.filter((part) => typeof part === "string") };
  }

  function element(tag, className, ...children) {
    const node = document.createElement(tag);
    if (className) node.className = className;
    node.append(...children);
    return node;
  }

  // One pattern for each word or "quoted phrase". It matches from the start of a word, whatever
  // the case, the kind of apostrophe, or the hyphens between words.
  function searchPatterns(query) {
    const terms = [...query.matchAll(/["“”]([^"“”]+)["“”]?|([^\s"“”]+)/g)];
    return terms.map((term) => (term[1] ?? term[2]).trim()).filter(Boolean).map((term) => {
      const source = term
        .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
        .replace(/['’‘ʼ]/g, "['’‘ʼ]")
        .replace(/[\s\-‐-—−]+/g, (gap, at) => (at ? "[\\s\\-‐-—−]+" : "[\\-‐-—−]"));
      return new RegExp((/^\w/.test(term) ? "\\b" : "") + source, "gi");
    });
  }

  function marked(text, [, colour, filled]) {
    const mark = element("mark", filled ? "" : "unfilled", text);
    mark.style.setProperty("--colour", colour);
    return mark;
  }

  function highlighted({ text, marks }, patterns) {
    const places = [0]; // Python counts code points, where JavaScript counts UTF-16.
    for (const letter of text) places.push(places.at(-1) + letter.length);
    const counted = marks
      .filter(([, , list]) => controls[`list${list}`].checked)
      .map(([start, end, list, negated]) => [places[start], places[end], data.lists[list], negated]);
    const found = patterns
      .flatMap((pattern) => [...text.matchAll(pattern)])
      .map((match) => [match.index, match.index + match[0].length]);
    const ends = [...counted, ...found].flatMap((span) => span.slice(0, 2));
    const cuts = [...new Set([0, text.length, ...ends])].sort((a, b) => a - b);
    const reasoning = element("p", "reasoning");
    cuts.slice(1).forEach((to, index) => {
      const covers = ([start, end]) => start <= cuts[index] && to <= end;
      const over = counted.filter(covers);
      let piece = text.slice(cuts[index], to);
      if (found.some(covers)) piece = element("mark", "found", piece);
      if (over.length) {
        const lists = over.map((match) => match[2]);
        piece = marked(piece, lists.findLast(([, , filled]) => filled) ?? lists[0]);
        piece.classList.toggle("negated", over.some((match) => match[3]));
        piece.title = over.map(([, , [name], not]) => name + (not ? " (by negation)" : "")).join(", ");
      }
      reasoning.append(piece);
    });
    return reasoning;
  }

  // Prose wraps, but the rows of a table stay whole and scroll sideways.
  function message(parts) {
    const text = parts.map((part) => (typeof part === "string" ? part : paragraphs[part]));
    const pieces = text.join("\n\n").split(/((?:^(?=.*(?:,\S|[|\t])).*(?:\n|$)){3,})/m);
    const pre = element("pre");
    pieces.forEach((piece, n) => {
      pre.append(n % 2 ? Object.assign(element("span", "rows", piece), { tabIndex: 0 }) : piece);
    });
    return pre;
  }

  function showConversation({ conversation, persona, vintage }) {
    const several = conversation.length > 1;
    const title = `The ${several ? "conversation" : "prompt as sent"}: ${persona}, ${vintage}`;
    const messages = () => conversation.flatMap(([role, parts]) =>
      several ? [element("h4", "role", role), message(parts)] : [message(parts)]);
    find("dialog b").textContent = title;
    find(".messages").replaceChildren(...messages());
    // A dialog would be printed over every page, so paper gets a copy in the flow of the text.
    find(".printed").replaceChildren(element("h3", "", title), ...messages());
    find("dialog").showModal();
    find("dialog").scrollTop = 0;
  }

  function card(answer, patterns) {
    const button = element("button", "", answer.conversation.length > 1 ? "Conversation" : "Prompt");
    button.onclick = () => showConversation(answer);
    const heading = [element("b", "", answer.persona), element("span", "", answer.summary), button];
    const body = [element("p", "note", answer.detail), highlighted(answer, patterns)];
    const article = element("article", "", element("header", "", ...heading), ...body);
    article.style.setProperty("--colour", colours.get(answer.persona) ?? "gray");
    article.tabIndex = -1;
    return article;
  }

  function matching(personas, fields, patterns) {
    const chosen = answers.filter((answer) =>
      (!personas.length || personas.includes(answer.persona))
      && fields.every(([field, value]) => answer[field] === value)
      && patterns.every((pattern) => answer.text.search(pattern) >= 0));
    const side = (answer) => personas.indexOf(answer.persona);
    return chosen.sort((a, b) => a.group - b.group || side(a) - side(b));
  }

  // The controls are the only state, so the list cannot disagree with them.
  function render() {
    const [first, words] = [controls.persona.value.trim(), controls.words.value.trim()];
    controls.beside.disabled = !first;
    const personas = first ? [...new Set([first, controls.beside.value.trim()])].filter(Boolean) : [];
    const fields = ["model", "vintage", "variant"]
      .map((field) => [field, controls[field].value])
      .filter(([, value]) => value);
    const patterns = searchPatterns(words);
    const chosen = matching(personas, fields, patterns);
    const groups = [];
    chosen.slice(0, limit).forEach((answer, n) => {
      if (answer.group !== chosen[n - 1]?.group) {
        groups.push(element("h3", "", answer.heading), element("div", "group"));
      }
      groups.at(-1).append(card(answer, patterns));
    });
    find(".groups").replaceChildren(...groups);
    find(".more").hidden = chosen.length <= limit;

    const filters = fields.map((field) => field.join(" "));
    if (personas.length) filters.unshift(`persona ${personas.join(" or ")}`);
    if (words) filters.unshift(`search “${words}”`);
    const [shown, all] = [Math.min(limit, chosen.length), chosen.length];
    const count = all
      ? `Showing ${shown.toLocaleString("en")} of ${all.toLocaleString("en")} answer${all > 1 ? "s" : ""}.`
      : "No answer on this page matches.";
    find("[role=status]").textContent = count + (filters.length ? ` Filters: ${filters.join("; ")}.` : "");
    remember();
  }

  function remember() {
    const values = [...controls].map((it) => (it.type === "checkbox" ? it.checked : it.value));
    history.replaceState({ values, limit }, "");
  }

  function restore() {
    // A page that was rebuilt since may have other controls.
    if (history.state?.values.length === controls.length) {
      history.state.values.forEach((value, n) => {
        controls[n][controls[n].type === "checkbox" ? "checked" : "value"] = value;
      });
      limit = history.state.limit;
    }
    render();
  }

  function offer(select, names, any) {
    select.parentElement.hidden = names.length < 2;
    if (names.length <= MAX_OPTIONS) {
      select.append(new Option(any, ""), ...names.map((name) => new Option(name, name)));
    } else {
      select.replaceWith(Object.assign(element("input"), { name: select.name, placeholder: any }));
    }
  }

  // Sorts the answers, and gives those that stand side by side a group and a heading.
  function arrange(names) {
    const ranks = Object.entries(names).map(([field, some]) => {
      const places = new Map(some.map((name, place) => [name, place]));
      return (answer) => places.get(answer[field]);
    });
    answers.sort((a, b) => ranks.reduce((order, rank) => order || rank(a) - rank(b), 0));
    const groups = new Map();
    for (const answer of answers) {
      const place = [answer.model, answer.vintage, `repetition ${answer.rep}`];
      if (names.variant.length > 1) place.unshift(answer.variant);
      answer.heading = place.join(" · ");
      if (!groups.has(answer.heading)) groups.set(answer.heading, groups.size);
      answer.group = groups.get(answer.heading);
    }
  }

  function present(field, order = []) {
    const found = new Set(answers.map((answer) => answer[field]));
    const sorted = [...found].sort((a, b) => (a > b) - (a < b));
    return [...new Set([...order.filter((name) => found.has(name)), ...sorted])];
  }

  const names = {
    variant: present("variant", data.variants),
    vintage: present("vintage"),
    model: present("model", data.models),
    rep: present("rep"),
    persona: present("persona", [...colours.keys()]),
  };
  arrange(names);
  for (const field of ["persona", "model", "vintage", "variant"]) offer(controls[field], names[field], "All");
  offer(controls.beside, names.persona, "No one");
  data.lists.forEach((list, n) => {
    const box = Object.assign(element("input"), { type: "checkbox", name: `list${n}`, checked: true });
    find(".lists").append(element("label", "", box, marked(list[0], list)));
  });
  find(".lists").hidden = !data.lists.length;
  form.onsubmit = (event) => event.preventDefault();
  form.oninput = (event) => {
    if (event.target.type !== "checkbox") limit = FIRST_CARDS;
    render();
  };
  find(".more").onclick = () => {
    limit += MORE_CARDS;
    render();
    root.querySelectorAll("article")[limit - MORE_CARDS].focus();
  };
  // Browsers put the controls back in their own way after Back, so this comes after that.
  addEventListener("pageshow", () => setTimeout(restore));
  addEventListener("hashchange", remember);
  restore();
})();
