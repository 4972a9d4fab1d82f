// Conveniences of the code browser: every page works without this script.
"use strict";

function chosenLines() {
  const [, first, last = first] = location.hash.match(/^#L(\d+)(?:-L(\d+))?$/) ?? [];
  return first ? [Math.min(first, last), Math.max(first, last)] : null;
}

function markLines() {
  const [first, last] = chosenLines() ?? [0, 0];
  for (const block of document.querySelectorAll(".lines")) {
    block.classList.add("scripted");
    for (const line of block.children) {
      const number = Number(line.id.slice(1));
      line.classList.toggle("chosen", first <= number && number <= last);
    }
  }
  const permalink = document.querySelector("[data-permalink]");
  if (permalink) permalink.hash = location.hash;
}

function chooseLine(event, link) {
  event.preventDefault();
  const from = event.shiftKey && chosenLines()?.[0];
  history.replaceState(null, "", from ? `#L${from}-${link.hash.slice(1)}` : link.hash);
  markLines();
}

// Null if the answer is another page, such as the one to sign in.
async function fetchFragment(address, parameters) {
  const url = new URL(address, location);
  for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
  const response = await requests.send(url);
  return response?.ok && !response.redirected ? response.text() : null;
}

async function loadDiff(event, link) {
  event.preventDefault();
  const html = await fetchFragment(link.href, { fragment: 1 });
  if (html === null) location.assign(link.href);
  else if (link.isConnected) link.parentElement.outerHTML = html;
}

function fillRefMenu(menu) {
  const input = menu.querySelector("input");
  const found = menu.querySelector(".found");
  async function search() {
    const wanted = input.value;
    const html = await fetchFragment(menu.dataset.refs, { search: wanted });
    if (wanted === input.value) found.innerHTML = html ?? '<p class="alert">The list cannot be fetched just now.</p>';
  }
  input.hidden = false;
  input.addEventListener("input", search);
  input.addEventListener("keydown", ({ key }) => key === "Enter" && found.querySelector("a")?.click());
  menu.addEventListener("toggle", () => {
    if (!menu.open) return;
    input.focus();
    search();
  });
}

function guardDraft(form) {
  let isUnsaved = form.dataset.guardDraft === "unsaved";
  form.addEventListener("input", () => (isUnsaved = true));
  form.addEventListener("submit", () => (isUnsaved = false));
  addEventListener("beforeunload", (event) => isUnsaved && event.preventDefault());
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey) return;
  if (link.matches(".lines > div > a")) chooseLine(event, link);
  if (link.matches("[data-load-diff]")) loadDiff(event, link);
});
addEventListener("hashchange", markLines);

document.querySelectorAll(".ref-menu").forEach(fillRefMenu);
document.querySelectorAll("[data-guard-draft]").forEach(guardDraft);
markLines();
document.querySelector(".lines > .chosen")?.scrollIntoView();
