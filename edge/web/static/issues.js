// Conveniences only: every issue page works without this script.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const parse = (html) => new DOMParser().parseFromString(html, "text/html");

function complain(message) {
  const trouble = document.querySelector("[data-trouble]");
  trouble.textContent = message;
  trouble.hidden = !message;
}

// Sends one of the pages' own forms. Gives the address that it led to, or null after complaining.
async function send(address, body) {
  body.set("csrf", document.querySelector("[name=csrf]").value);
  const response = await requests.send(address, { method: "POST", body });
  if (response?.ok) {
    complain("");
    return new URL(response.url);
  }
  const page = parse(response ? await response.text() : "");
  const reason = page.querySelector("[role=alert]:not([hidden]), .empty h2");
  complain(reason?.textContent ?? "That was not saved. Check that you are online, and try again.");
  return null;
}

// Menus

const optionsOf = (menu) => all("[data-option]:not([hidden])", menu);
const nameOf = (option) => option.querySelector(".grow").textContent.toLowerCase();

function focusInside(details) {
  const control = "input:not([type=hidden]), select, textarea, [data-option], a";
  details.querySelector(control)?.focus();
}

function narrow(input) {
  const wanted = input.value.trim().toLowerCase();
  const options = all("[data-option]", input.closest(".menu"));
  const isNew = wanted && !options.some((option) => nameOf(option) === wanted);
  for (const option of options) {
    option.hidden = option.dataset.option === "new" ? !isNew : !nameOf(option).includes(wanted);
  }
}

function steerMenu(event, menu) {
  const { key, target } = event;
  const options = optionsOf(menu);
  if (key === "Enter" && target.matches("[data-narrow]")) {
    event.preventDefault();
    const typed = target.value.trim().toLowerCase();
    if (typed) (options.find((option) => nameOf(option) === typed) ?? options[0])?.click();
  } else if (["ArrowDown", "ArrowUp"].includes(key) && !target.matches("select, [type=date]")) {
    event.preventDefault();
    const next = options.indexOf(target) + (key === "ArrowDown" ? 1 : -1);
    if (next < 0) focusInside(menu);
    else options[next]?.focus();
  }
}

// Selecting rows

let lastTicked = null;

function countTicked() {
  const tally = document.querySelector("[data-selected]");
  if (tally) tally.textContent = `${all(".tickable :checked").length} selected`;
}

function tick({ target, shiftKey, detail }) {
  const boxes = all(".tickable input");
  if (target.dataset.select) {
    for (const box of boxes) box.checked = target.dataset.select === "all";
  } else if (boxes.includes(target)) {
    const ends = [target, (shiftKey && lastTicked) || target].map((box) => boxes.indexOf(box));
    for (const box of boxes.slice(Math.min(...ends), Math.max(...ends) + 1)) box.checked = target.checked;
    lastTicked = target;
    // After a click with the mouse, the keys go on from this row.
    if (detail) target.nextElementSibling.focus();
  }
  countTicked();
}

// The board

const STEPS = {
  h: [-1, 0], j: [0, 1], k: [0, -1], l: [1, 0],
  arrowleft: [-1, 0], arrowdown: [0, 1], arrowup: [0, -1], arrowright: [1, 0],
};
let dragged = null;
// Moves are sent in turn, so that the last one made is the one that holds.
let moves = Promise.resolve();

function moveCard(card, column) {
  if (!column?.dataset.status || column.contains(card)) return;
  column.querySelector("header").after(card);
  card.focus();
  // Or a live update would put the card back until the move has arrived.
  document.querySelector("main").ariaBusy = true;
  const body = new URLSearchParams({ status: column.dataset.status });
  const move = moves.then(async () => {
    await send(`${card.href}/change`, body);
    const page = await fetch(location.href).then((answer) => answer.text(), () => "");
    const board = parse(page).querySelector(".board");
    if (moves !== move) return;
    document.querySelector("main").ariaBusy = null;
    if (!board) return;
    const focused = document.activeElement.id;
    document.querySelector(".board").replaceChildren(...board.children);
    document.getElementById(focused)?.focus();
  });
  moves = move;
}

function steerBoard(event) {
  const step = STEPS[event.key.toLowerCase()];
  const card = event.target.closest(".ticket");
  if (!step || !(card || event.key.length === 1)) return;
  event.preventDefault();
  if (!card) return document.querySelector(".ticket")?.focus();
  const own = card.closest(".column");
  const wanted = event.shiftKey ? "[data-status]" : ":has(.ticket)";
  const columns = all(".column").filter((each) => each === own || each.matches(wanted));
  const column = columns[columns.indexOf(own) + step[0]];
  if (!column) return;
  if (event.shiftKey) return moveCard(card, column);
  const cards = all(".ticket", column);
  cards[Math.min(all(".ticket", own).indexOf(card) + step[1], cards.length - 1)]?.focus();
}

function markReceiving(column) {
  for (const each of all(".column")) each.classList.toggle("receiving", each === column);
}

// Writing

async function attachInto(textarea, files) {
  const issue = textarea.form.dataset.attachTo;
  for (const file of files) {
    const body = new FormData();
    body.set("file", file);
    const id = (await send(`${issue}/attach`, body))?.searchParams.get("attached");
    if (!id) return;
    const name = file.name.replace(/[\\[\]*_`]/g, "\\$&");
    const link = `${file.type.startsWith("image/") ? "!" : ""}[${name}](${issue}/attachments/${id})\n`;
    textarea.setRangeText(link, textarea.selectionStart, textarea.selectionEnd, "end");
  }
}

function takeFiles(event) {
  const { files } = event.clipboardData ?? event.dataTransfer;
  if (!files.length || !event.target.matches("[data-attach-to] textarea")) return;
  // Office programs copy a picture of the text along with it, and the text is what was meant.
  if (event.clipboardData?.types.includes("text/rtf")) return;
  event.preventDefault();
  attachInto(event.target, [...files]);
}

async function offerChoicesOf(select) {
  const { form, value } = select;
  const kept = ["project", "type", "status", "priority", "assignee", "milestone"];
  const query = new URLSearchParams(kept.map((name) => [name, form.elements[name].value]));
  const response = await requests.send(`${location.pathname}?${query}`);
  const page = parse((await response?.text()) ?? "");
  const choices = page.querySelector("[data-of-project]");
  if (choices && select.value === value) form.querySelector("[data-of-project]").replaceWith(choices);
}

// A menu that sends its form reloads the page, which must not cost a half-written comment.
function keepDraftAcross(form) {
  const reply = document.getElementById("reply");
  if (reply?.value && reply.form !== form) sessionStorage[reply.form.action] = reply.value;
}

function restoreDraft() {
  const reply = document.getElementById("reply");
  if (!reply) return;
  reply.value ||= sessionStorage[reply.form.action] ?? "";
  delete sessionStorage[reply.form.action];
}

// Nor must it cost the keyboard its place.
function keepFocusAcross(form) {
  const picker = form.closest(".picker")?.querySelector("summary[id]");
  if (picker) sessionStorage.picker = picker.id;
}

function restoreFocus() {
  document.getElementById(sessionStorage.picker)?.focus();
  delete sessionStorage.picker;
}

restoreDraft();
restoreFocus();

window.addEventListener("pageshow", countTicked);
document.addEventListener("click", tick);
document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) return event.preventDefault();
  keepDraftAcross(event.target);
  keepFocusAcross(event.target);
});
document.addEventListener("click", (event) => {
  const details = event.target.closest("summary")?.parentElement;
  if (!details || details.open) return;
  // Opened here and not by the browser, so that the very next key lands inside.
  event.preventDefault();
  details.open = true;
  focusInside(details);
});
document.addEventListener("input", ({ target }) => target.matches("[data-narrow]") && narrow(target));
document.addEventListener("change", ({ target }) => target.name === "project" && offerChoicesOf(target));
document.addEventListener("paste", takeFiles);

document.addEventListener("dragstart", ({ target }) => (dragged = target.closest?.(".ticket")));
document.addEventListener("dragover", (event) => {
  const column = dragged && event.target.closest("[data-status]");
  if (dragged) markReceiving(column);
  if (column) event.preventDefault();
});
document.addEventListener("drop", (event) => {
  if (!dragged) return takeFiles(event);
  event.preventDefault();
  moveCard(dragged, event.target.closest(".column"));
});
document.addEventListener("dragend", () => markReceiving((dragged = null)));

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const menu = target.closest(".menu[open]");
  if (menu) return steerMenu(event, menu);
  if (target.matches("input, textarea, select")) return key === "Escape" && target.blur();
  if (key === "x") return target.closest(".tickable > li")?.querySelector("input")?.click();
  if (key === "?") return document.querySelector(".shortcuts").showModal();
  if (document.querySelector(".board")) steerBoard(event);
});
