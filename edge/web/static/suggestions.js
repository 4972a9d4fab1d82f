// Completes `@name` in every text box beneath `data-mentions`, which holds the names.
"use strict";

const suggestions = (() => {
  const MOST_SHOWN = 8;
  const GAP_PX = 6;
  // It hangs on the body, where no card clips it and no redraw takes it away.
  const list = Object.assign(document.createElement("div"), { className: "suggestions", role: "listbox", ariaLabel: "Suggestions" });
  const sources = [];
  let served = null;

  // `find(box, typed)` gives pairs of what to put in and what to show.
  function add(selector, pattern, find) {
    sources.push({ selector, pattern: new RegExp(`(?<=^|\\s)${pattern.source}$`, "i"), find });
  }

  function beforeCaret(box) {
    for (const { selector, pattern, find } of sources) {
      const typed = box.matches(selector) && box.value.slice(0, box.selectionStart).match(pattern)?.[0];
      if (typed) return { typed, find };
    }
    return {};
  }

  function close() {
    served = null;
    list.remove();
  }

  function open(box, rows) {
    served = box;
    list.replaceChildren(...rows);
    document.body.append(list);
    const { left, top, bottom } = box.getBoundingClientRect();
    const above = top - GAP_PX - list.offsetHeight;
    Object.assign(list.style, { left: `${left}px`, top: `${above >= 0 ? above : bottom + GAP_PX}px` });
  }

  function complete(box, text) {
    const length = beforeCaret(box).typed?.length ?? 0;
    box.setRangeText(`${text} `, box.selectionStart - length, box.selectionStart, "end");
    box.dispatchEvent(new Event("input", { bubbles: true }));
  }

  async function offer(box) {
    const { typed, find } = beforeCaret(box);
    if (!typed) return close();
    const options = await find(box, typed.slice(1).toLowerCase());
    if (beforeCaret(box).typed !== typed || box !== document.activeElement) return;
    const rows = options.slice(0, MOST_SHOWN).map(([text, words], index) => {
      const row = Object.assign(document.createElement("div"), { textContent: words, role: "option", ariaSelected: index === 0 });
      row.onmousedown = (event) => {
        event.preventDefault();
        complete(box, text);
      };
      return row;
    });
    if (rows.length) open(box, rows);
    else close();
  }

  function steer(event) {
    if (event.target !== served || event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
    const rows = [...list.children];
    const chosen = rows.findIndex((row) => row.ariaSelected === "true");
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (step) {
      rows[chosen].ariaSelected = false;
      rows.at((chosen + step) % rows.length).ariaSelected = true;
    } else if (["Enter", "Tab"].includes(event.key)) rows[chosen].onmousedown(event);
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  add("[data-mentions] textarea[name=body]", /@[\w.-]*/, (box, typed) => {
    const names = box.closest("[data-mentions]").dataset.mentions.split(" ");
    return names.filter((name) => name.toLowerCase().startsWith(typed)).map((name) => [`@${name}`, `@${name}`]);
  });

  document.addEventListener("input", ({ target }) => offer(target));
  document.addEventListener("focusout", close);
  document.addEventListener("scroll", ({ target }) => target !== served && target.contains(served) && close(), true);
  // Before the page's own keys, for which Enter may send the text.
  document.addEventListener("keydown", steer, true);

  return { add };
})();
