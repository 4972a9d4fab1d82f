// The command palette. Without this script, its link leads to the search page.
"use strict";

(() => {
  const PAUSE_MS = 80;
  const NO_ANSWER = '<p class="note">Search does not answer just now.</p>';
  const palette = document.querySelector(".palette");
  if (!palette) return;
  const form = palette.querySelector("form");
  const input = form.elements.q;
  const [commands, found, everything] = palette.querySelector(".palette-rows").children;
  let pending = null;

  const rows = () => [...palette.querySelectorAll("a.row")].filter((row) => row.offsetParent);
  const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

  function choose(row) {
    palette.querySelector(".chosen")?.classList.remove("chosen");
    row?.classList.add("chosen");
    row?.scrollIntoView({ block: "nearest" });
  }

  async function search(address, signal) {
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    const response = await requests.send(`${address}&palette=1`, { signal, redirect: "manual" });
    // A refusal of the words is a note among the rows. Any other is a whole page.
    const html = response?.ok || response?.status === 422 ? await response.text() : NO_ANSWER;
    if (signal.aborted) return;
    const chosen = palette.querySelector(".chosen");
    found.innerHTML = html;
    if (!commands.contains(chosen)) choose(rows()[0]);
  }

  function update() {
    const typed = input.value.trim();
    const words = plain(typed).split(/\s+/);
    for (const row of commands.children) {
      row.hidden = !words.every((word) => plain(row.textContent).includes(word));
    }
    pending?.abort();
    pending = new AbortController();
    // What was found for other words must not be what Enter opens.
    found.replaceChildren();
    everything.hidden = !typed;
    everything.href = `${form.action}?${new URLSearchParams({ q: typed })}`;
    if (typed) search(everything.href, pending.signal).catch(() => {});
    choose(rows()[0]);
  }

  function show(event) {
    event.preventDefault();
    if (!palette.open) palette.showModal();
    input.select();
    update();
  }

  document.querySelector("[data-palette]").addEventListener("click", show);
  document.addEventListener("keydown", (event) => {
    if (event.key === "k" && (event.ctrlKey || event.metaKey)) show(event);
  });
  input.addEventListener("input", update);
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const shown = rows();
    choose(shown.at((shown.indexOf(palette.querySelector(".chosen")) + step) % shown.length));
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    palette.querySelector(".chosen")?.click();
  });
  palette.addEventListener("click", ({ target }) => {
    if (target === palette || target.closest("a")) palette.close();
  });
})();
