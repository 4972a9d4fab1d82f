// Colours each file of a diff as it nears the screen, so that no page waits for a lexer.
// Whole files are highlighted, since a hunk may begin inside a string or a comment.
"use strict";

// Text and marks stay as they are: each run of text is only cut where its colour changes.
function colourCell(cell, html) {
  const line = Object.assign(document.createElement("template"), { innerHTML: html }).content;
  if (!line.firstElementChild || !cell.textContent.startsWith(line.textContent)) return;
  const walker = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) texts.push(walker.currentNode);
  texts.reverse();
  for (const token of line.childNodes) {
    for (let left = token.textContent.length; left > 0; ) {
      const text = texts.pop();
      if (text.length > left) texts.push(text.splitText(left));
      left -= text.length;
      if (!token.className) continue;
      const span = token.cloneNode();
      text.replaceWith(span);
      span.append(text);
    }
  }
}

async function colourTable(table) {
  const addresses = JSON.parse(table.closest(".changed").dataset.colours);
  const sides = { L: [], R: [] };
  for (const row of table.rows) {
    const [old, now] = ["L", "R"].map((side) => row.querySelector(`:scope > .n > [id*="${side}"]`));
    for (const cell of row.querySelectorAll(":scope > .text")) {
      const [side, link] = cell.matches(".removed") ? ["L", old] : ["R", now];
      sides[side].push([cell, Number(link.textContent)]);
    }
  }
  for (const side of ["R", "L"]) {
    if (!addresses[side] || !sides[side].length) continue;
    const lines = (await fetchFragment(addresses[side], {}))?.split("\n") ?? [];
    for (const [cell, number] of sides[side]) colourCell(cell, lines[number - 1] ?? "");
  }
}

const nearing = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      nearing.unobserve(target);
      colourTable(target);
    }
  },
  { rootMargin: "600px", scrollMargin: "600px" },
);

function watchTables(nodes) {
  for (const node of nodes) if (node.matches?.("table.diff")) nearing.observe(node);
}

// A file that is loaded or expanded later gets a new table.
const loading = new MutationObserver((changes) => changes.forEach((one) => watchTables(one.addedNodes)));

addEventListener("load", () => {
  for (const changes of document.querySelectorAll("[data-colours] .changes")) {
    watchTables(changes.children);
    loading.observe(changes, { childList: true });
  }
});
