// The answer browser. Text reaches the page only as text nodes, so it is never markup.
(async () => {
  const FIRST_CARDS = 6;
  const MORE_CARDS = 18;
  const MAX_OPTIONS = 500;
  const MAX_DESCRIPTION = 240;
  const root = document.getElementById("browser");
  const find = (selector) => root.querySelector(selector);
  const data = { personas: [], lists: [], variant_word: "Variant", ...JSON.parse(find("script").textContent) };
  const form = find("form");
  const dialog = find("dialog");
  const controls = form.elements;
  const colours = new Map(data.personas);
  const { answers, paragraphs } = await unpack(data.records);
  const unit = answers.some(({ turns }) => turns.length > 1) ? "conversation" : "answer";
  let limit = FIRST_CARDS;
  let goingBack; // Settles once a closed conversation has left the browser's history.

  // browser.py describes the format.
  async function unpack(packed) {
    const letters = atob(packed);
    const bytes = new Uint8Array(letters.length);
    for (let at = 0; at < letters.length; at++) bytes[at] = letters.charCodeAt(at);
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    const lines = (await new Response(stream).text()).split("\n").filter(Boolean);
    const answers = lines.map((line) => JSON.parse(line));
    const parts = answers.flatMap(({ turns }) => turns.flatMap(([sent]) => sent.flatMap(([, some]) => some)));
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

  function highlighted(text, patterns, marks = []) {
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
    return cuts.slice(1).map((to, index) => {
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
      return piece;
    });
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

  function labelled(label, className, ...children) {
    if (label) children.unshift(element("span", "label", `${label}: `));
    return element("p", className, ...children);
  }

  function distribution(rows, patterns) {
    const list = element("dl", "distribution");
    for (const [label, text, share] of rows) {
      const bar = element("dd", "bar");
      bar.style.width = `${100 * share}%`;
      list.append(element("dt", "", label), element("dd", "", ...highlighted(text, patterns)), bar);
    }
    return list;
  }

  // One turn's answer, as both its card and its conversation show it.
  function reply([, , lines, passages], patterns) {
    const nodes = [];
    for (const [label, text, rows] of lines) {
      nodes.push(labelled(label, "values", ...highlighted(text, patterns)));
      if (rows.length) nodes.push(distribution(rows, patterns));
    }
    for (const [label, text, marks] of passages) {
      nodes.push(labelled(label, "reasoning", ...highlighted(text, patterns, marks)));
    }
    return nodes;
  }

  function showConversation({ model, persona, vintage, variant, rep, turns }) {
    const title = `${turns.length > 1 ? "Conversation" : "Prompt and answer"}: ${persona}, ${vintage}`;
    const arm = variant === "base" && names.variant.length < 2 ? [] : [`${data.variant_word} “${variant}”`];
    const place = [...arm, `Model ${model}`, `Repetition ${rep}`].join(" · ");
    const patterns = searchPatterns(controls.words.value);
    const messages = () => turns.flatMap((turn) => {
      const [sent, label] = turn;
      return [
        ...(label ? [element("h3", "turn", label)] : []),
        ...sent.flatMap(([role, parts]) => [element("h4", "role", role), message(parts)]),
        element("h4", "role", "answer"),
        element("div", "reply", ...reply(turn, patterns)),
      ];
    });
    find("#conversation-title").replaceChildren(element("b", "", title), element("span", "note", place));
    find(".messages").replaceChildren(...messages());
    // A dialog would be printed over every page, so paper gets a copy in the flow of the text.
    find(".printed").replaceChildren(element("h3", "", title), element("p", "note", place), ...messages());
    if (!dialog.open) dialog.showModal();
    dialog.scrollTop = 0;
  }

  // An open conversation has an entry of its own in the history, so that Back closes it.
  async function openConversation(answer) {
    await goingBack;
    history[history.state?.reading ? "replaceState" : "pushState"]({ ...history.state, reading: key(answer) }, "");
    followHistory();
  }

  function followHistory() {
    const reading = history.state?.reading;
    const answer = reading && answers.find((each) => key(each) === reading);
    if (answer) showConversation(answer);
    else dialog.close();
  }

  function leaveHistory() {
    if (dialog.open || !history.state?.reading) return;
    goingBack = new Promise((done) => addEventListener("popstate", done, { once: true }));
    history.back();
  }

  function key({ model, persona, vintage, variant, rep }) {
    return [model, persona, vintage, variant, rep].join("\n");
  }

  // A long description is cut short, unless the search finds something in what would be cut.
  function description(about, patterns) {
    const start = about.slice(0, MAX_DESCRIPTION).replace(/\s+\S*$/, "");
    const count = (text, pattern) => text.match(pattern)?.length ?? 0;
    const isWhole = about.length <= MAX_DESCRIPTION
      || patterns.some((pattern) => count(about, pattern) > count(start, pattern));
    return element("p", "note about", ...highlighted(isWhole ? about : `${start} …`, patterns));
  }

  function card(answer, patterns) {
    const button = element("button", "", answer.turns.length > 1 ? "Conversation" : "Prompt");
    button.onclick = () => openConversation(answer);
    const name = element("b", "", ...highlighted(answer.persona, patterns));
    const summary = element("span", "", ...highlighted(answer.summary, patterns));
    const article = element("article", "", element("header", "", element("div", "", name, summary), button));
    if (answer.about) article.append(description(answer.about, patterns));
    for (const turn of answer.turns) {
      const [, label] = turn;
      if (label) article.append(element("h4", "turn", label));
      article.append(...reply(turn, patterns));
    }
    article.style.setProperty("--colour", colours.get(answer.persona) ?? "gray");
    article.tabIndex = -1;
    return article;
  }

  // All that a card shows but its labels.
  function searched({ persona, summary, about, turns }) {
    const texts = [persona, summary, about];
    for (const [, , lines, passages] of turns) {
      for (const [, text] of [...passages, ...lines, ...lines.flatMap(([, , rows]) => rows)]) texts.push(text);
    }
    return texts;
  }

  function holds(answer, pattern) {
    answer.searched ??= searched(answer);
    return answer.searched.some((text) => text.search(pattern) >= 0);
  }

  function usesList({ turns }, name) {
    const isOfList = ([, , list]) => data.lists[list][0] === name;
    return turns.some(([, , , passages]) => passages.some(([, , marks]) => marks.some(isOfList)));
  }

  function matching(personas, fields, list, patterns) {
    const chosen = answers.filter((answer) =>
      (!personas.length || personas.includes(answer.persona))
      && fields.every(([field, value]) => answer[field] === value)
      && (!list || usesList(answer, list))
      && patterns.every((pattern) => holds(answer, pattern)));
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
    const list = controls.wordlist.value;
    const chosen = matching(personas, fields, list, patterns);
    const groups = [];
    chosen.slice(0, limit).forEach((answer, n) => {
      if (answer.group !== chosen[n - 1]?.group) {
        groups.push(element("h3", "", answer.heading), element("div", "group"));
      }
      groups.at(-1).append(card(answer, patterns));
    });
    find(".groups").replaceChildren(...groups);
    find(".more").hidden = chosen.length <= limit;

    const filters = fields.map(([field, value]) =>
      `${field === "variant" ? data.variant_word.toLowerCase() : field} ${value}`);
    if (list) filters.push(`word list ${list}`);
    if (personas.length) filters.unshift(`persona ${personas.join(" or ")}`);
    if (words) filters.unshift(`search “${words}”`);
    const [shown, all] = [Math.min(limit, chosen.length), chosen.length];
    const count = all
      ? `Showing ${shown.toLocaleString("en")} of ${all.toLocaleString("en")} ${unit}${all > 1 ? "s" : ""}.`
      : `No ${unit} on this page matches.`;
    find("[role=status]").textContent = count + (filters.length ? ` Filters: ${filters.join("; ")}.` : "");
    remember();
  }

  function remember() {
    const values = [...controls].map((it) => (it.type === "checkbox" ? it.checked : it.value));
    history.replaceState({ ...history.state, values, limit }, "");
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
    followHistory();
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
  offer(controls.wordlist, data.lists.map(([name]) => name), "No filter");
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
  addEventListener("popstate", followHistory);
  dialog.onclose = leaveHistory;
  restore();
})();
