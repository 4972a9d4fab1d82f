// Conveniences of a review: every page works without this script.
"use strict";

const LINE_LINK = /^(diff-\w{12})([LR])(\d+)$/;

function renewKey(form) {
  form.elements.idempotency_key.value = crypto.getRandomValues(new Uint32Array(4)).join("-");
}

// A form's own `action` is hidden by its field of that name.
function post(form, submitter, options = {}) {
  const body = new URLSearchParams(new FormData(form, submitter));
  requests.hold(form);
  const answer = requests.send(form.getAttribute("action"), { method: "POST", body, ...options });
  return answer.finally(() => requests.release(form));
}

function complain(form, message) {
  form.querySelector(".alert")?.remove();
  const alert = Object.assign(document.createElement("p"), { className: "alert", role: "alert" });
  alert.textContent = message;
  form.prepend(alert);
}

function sameForm(form, part) {
  const purpose = ({ elements }) => ["action", "comment", "reply_to"].map((name) => elements[name]?.value).join();
  return [...part.querySelectorAll("form")].find((other) => purpose(other) === purpose(form));
}

// What was typed or chosen in its other forms stays, and so does the version that was seen.
function refresh(part, fresh, sent) {
  const controls = part.querySelectorAll("textarea, select, [type=checkbox], [name=version]");
  for (const control of fresh ? controls : []) {
    const form = control.closest("form");
    if (form === sent) continue;
    const twin = (form ? sameForm(form, fresh) : fresh)?.querySelector(`[name="${control.name}"]`);
    const isTextBox = control.matches("textarea");
    if (!twin || (isTextBox && control.value === control.defaultValue)) continue;
    Object.assign(twin, { value: control.value, checked: control.checked });
    for (let around = twin; isTextBox && around; around = around.parentElement) {
      if (around.matches("details")) around.open = true;
    }
  }
  part.replaceWith(fresh ?? "");
}

// Only the form's own thread is replaced, so whatever is typed elsewhere stays.
async function sendInPlace(form, submitter) {
  const response = await post(form, submitter);
  const fresh = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html");
  if (!response?.ok) {
    const cause = fresh.querySelector(".alert:not([hidden])")?.textContent;
    return complain(form, cause ?? "That was not saved. Check that you are online and signed in.");
  }
  const thread = form.closest(".thread");
  if (thread) {
    refresh(thread, fresh.getElementById(thread.id), form);
  } else {
    const file = fresh.getElementById(form.closest(".changed").id);
    const threads = [...(file?.querySelectorAll(".thread") ?? [])];
    form.before(...threads.filter(({ id }) => !document.getElementById(id)));
    closeForm(form);
  }
  for (const selector of ["#pending-count", ".merge-box"]) {
    const [part, now] = [document.querySelector(selector), fresh.querySelector(selector)];
    if (part && now) refresh(part, now, form);
  }
}

function unfold(file, isOpen = true) {
  file.querySelector(":scope > details")?.toggleAttribute("open", isOpen);
}

async function markViewed(form) {
  const response = await post(form, null, { redirect: "manual" });
  if (response?.type !== "opaqueredirect") return form.submit();
  const isViewed = form.elements.viewed.value === "true";
  form.elements.viewed.value = !isViewed;
  form.querySelector("button").ariaPressed = isViewed;
  unfold(form.closest(".changed"), !isViewed);
  form.closest(".changed").scrollIntoView({ block: "nearest" });
  renewKey(form);
}

function newForm(file) {
  const form = document.getElementById("line-form").content.firstElementChild.cloneNode(true);
  form.elements.path.value = file.dataset.path;
  renewKey(form);
  return form;
}

function closeForm(form) {
  const place = form.closest(".talk");
  markCells(form, false);
  form.remove();
  if (!place.querySelector(".thread, form")) place.remove();
}

// The cells of the lines that a form is about.
function chosenCells(form) {
  const { first_line: first, line: last, side } = form.elements;
  const prefix = form.closest(".changed").id + (side.value === "new" ? "R" : "L");
  const cells = [];
  for (let line = Number(first.value); last.value && line <= last.value; line++) {
    let cell = document.getElementById(prefix + line)?.parentElement;
    while (cell && !cell.matches(".text")) cell = cell.nextElementSibling;
    cells.push(cell);
  }
  return cells;
}

function markCells(form, isChosen) {
  for (const cell of chosenCells(form)) cell?.classList.toggle("chosen", isChosen);
}

function talkUnder(row) {
  if (!row.nextElementSibling?.matches(".talk")) {
    const talk = row.parentElement.insertRow(row.sectionRowIndex + 1);
    talk.className = "talk";
    talk.insertCell().colSpan = row.closest("table").querySelectorAll(":scope > * > col").length;
  }
  return row.nextElementSibling.firstElementChild;
}

// With Shift, the form that was opened last in this file grows to the line.
function commentOnLine(event, link) {
  const [, anchor, letter, number] = link.id.match(LINE_LINK);
  if (!document.getElementById("line-form")?.dataset.sides.includes(letter)) return;
  event.preventDefault();
  const file = link.closest(".changed");
  const side = letter === "R" ? "new" : "old";
  const grows = event.shiftKey && file.lastForm?.isConnected && file.lastForm.side.value === side;
  const form = grows ? file.lastForm : newForm(file);
  const ends = [Number(number), Number(grows ? form.dataset.start : number)];
  const [first, last] = [Math.min(...ends), Math.max(...ends)];
  if (grows) closeForm(form);
  else form.dataset.start = number;

  form.elements.side.value = side;
  form.elements.first_line.value = first;
  form.elements.line.value = last;
  form.querySelector("[data-lines]").textContent =
    first === last ? `Line ${last}. Shift-click another for a range.` : `Lines ${first} to ${last}`;
  talkUnder(document.getElementById(anchor + letter + last).closest("tr")).append(form);
  markCells(form, true);
  form.querySelector("[data-suggest]").hidden = side === "old" || !chosenCells(form).every(Boolean);
  file.lastForm = form;
  form.elements.body.focus();
}

function commentOnFile(event, link) {
  event.preventDefault();
  const file = link.closest(".changed");
  const form = newForm(file);
  const talk = Object.assign(document.createElement("div"), { className: "talk" });
  form.querySelector("[data-lines]").textContent = "The whole file";
  form.querySelector("[data-suggest]").hidden = true;
  talk.append(form);
  file.querySelector(".changes").before(talk);
  unfold(file);
  form.elements.body.focus();
}

function suggest(form) {
  const lines = chosenCells(form).map((cell) => {
    const own = [...cell.childNodes].filter((node) => node.className !== "no-break");
    return own.map((node) => node.textContent).join("").replace(/␍$/, "");
  });
  const fence = lines.some((line) => line.includes("```")) ? "~~~~" : "```";
  const box = form.elements.body;
  box.value += `${box.value ? "\n" : ""}${fence}suggestion\n${lines.join("\n")}\n${fence}`;
  box.rows = Math.min(20, box.value.split("\n").length + 1);
  box.focus();
}

async function showWholeFile(event, link) {
  event.preventDefault();
  const file = link.closest(".changed");
  const html = hasUnsentText(file) ? null : await fetchFragment(link.href, { fragment: 1 });
  if (html === null) return open(link.href);
  file.querySelector(".changes").innerHTML = html;
  unfold(file);
  link.remove();
}

function hasUnsentText(part, except = null) {
  const boxes = [...part.querySelectorAll(".pull textarea")].filter((box) => box.form !== except);
  return boxes.some((box) => box.value !== box.defaultValue);
}

let leavingBy = null;

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches("[data-in-place], .viewed")) return (leavingBy = form);
  event.preventDefault();
  if (form.matches(".viewed")) markViewed(form);
  else sendInPlace(form, event.submitter);
});

document.addEventListener("click", (event) => {
  const control = event.target.closest("a, button");
  if (!control || event.ctrlKey || event.metaKey) return;
  if (LINE_LINK.test(control.id)) commentOnLine(event, control);
  if (control.matches("[data-comment-on-file]")) commentOnFile(event, control);
  if (control.matches("[data-whole-file]")) showWholeFile(event, control);
  if (control.matches("[data-suggest]")) suggest(control.form);
  if (control.matches("[data-cancel]")) closeForm(control.form);
});

addEventListener("beforeunload", (event) => {
  if (hasUnsentText(document, leavingBy)) event.preventDefault();
});
