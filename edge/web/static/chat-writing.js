// Writing in a room: drafts, sending, files, edits, reactions and emoji.
"use strict";

const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
// Signing out clears whatever is stored under `chat `.
const shelf = `chat ${room} ${live.me}`;
const draftOf = (form) => `${shelf} draft ${form.elements.thread.value}`;

function keepDraft(form) {
  const text = form.elements.body.value;
  if (text) localStorage[draftOf(form)] = text;
  else delete localStorage[draftOf(form)];
}

function write(form, text) {
  form.elements.body.value = text;
  keepDraft(form);
}

// The outbox. A message stays in storage, with its idempotency key, until the Edge has answered.

let sending = Promise.resolve();
let lastQueuedAt = 0;

async function deliver(name, fields, row) {
  let result;
  for (let wait = 250; ; wait = Math.min(wait * 2, 4000)) {
    result = await post(new URLSearchParams(fields));
    if (result.answer || result.refused) break;
    row.classList.add("delayed");
    await live.pause(wait);
  }
  if (result.refused) handBack(fields, result.refused);
  delete localStorage[name];
  // Not awaited: the next message need not wait for this one to be drawn.
  Promise.resolve(result.answer && redrawMessage(result.answer)).then(() => row.remove());
}

function handBack({ thread, body }, reason) {
  const name = `${shelf} draft ${thread}`;
  localStorage[name] = [body, localStorage[name]].filter(Boolean).join("\n");
  const form = lineOf(thread)?.querySelector(".composer");
  if (form) form.elements.body.value = localStorage[name];
  complain(lineOf(thread) ?? roomLine, `That was not sent: ${reason}`);
}

function enqueue(name, fields) {
  const row = make("div", "unsent", fields.body);
  lineOf(fields.thread)?.querySelector(".outbox").append(row);
  return (sending = sending.then(() => deliver(name, fields, row)).catch(reportError));
}

async function send(form) {
  const { body, thread } = form.elements;
  const line = form.closest(".line");
  complain(line, "");
  if (chosenFiles(form).length) {
    await upload(form);
  } else if (body.value.trim()) {
    const fields = { body: body.value, thread: thread.value, idempotency_key: newKey() };
    lastQueuedAt = Math.max(Date.now(), lastQueuedAt + 1);
    const name = `${shelf} outbox ${lastQueuedAt}`;
    localStorage[name] = JSON.stringify(fields);
    write(form, "");
    enqueue(name, fields);
  }
  jumpToEnd(line);
}

// Files

const chosenFiles = (form) => (form.chosen ??= []);

function choose(form, files) {
  form.chosen = files;
  form.elements.files.value = "";
  form.elements.idempotency_key.value = newKey();
  const chips = files.map((file) => {
    const chip = Object.assign(make("button", "badge", `${file.name} ×`), { type: "button", title: "Remove" });
    chip.onclick = () => choose(form, files.filter((other) => other !== file));
    return chip;
  });
  form.querySelector(".chosen-files").replaceChildren(...chips);
}

// Storage has no room for files, so they stay in the form until they have arrived.
async function upload(form) {
  if (form.ariaBusy === "true") return;
  const fields = new FormData(form);
  for (const file of chosenFiles(form)) fields.append("files", file);
  form.ariaBusy = form.elements.body.readOnly = true;
  const { answer, refused } = await sending.then(() => post(fields));
  form.ariaBusy = form.elements.body.readOnly = false;
  if (!answer) return complain(form.closest(".line"), refused ?? "That may not have been sent. It is safe to send it again.");
  write(form, "");
  choose(form, []);
  redrawMessage(answer);
}

function takeFiles(event) {
  const { files, types } = event.clipboardData ?? event.dataTransfer;
  const form = event.target.closest(".line")?.querySelector(".composer");
  // Office programs copy a picture of the text along with it, and the text is what was meant.
  if (!form || !files.length || types.includes("text/rtf")) return;
  event.preventDefault();
  choose(form, [...chosenFiles(form), ...files]);
}

// Edits, deletions and reactions

async function change(form, fields) {
  if (fields.has("delete") && !confirm("Delete this message for good?")) return;
  const line = form.closest(".line");
  fields.set("idempotency_key", newKey());
  const { answer, refused } = await post(new URLSearchParams(fields));
  complain(line, answer ? "" : (refused ?? "That was not saved. Check that you are online and signed in."));
  if (!answer) return;
  if (fields.has("body")) stopEditing(form);
  redrawMessage(answer);
}

function startEditing(editor) {
  if (!editor) return;
  editor.open = true;
  const box = editor.querySelector("textarea");
  box.focus();
  box.selectionStart = box.value.length;
}

function stopEditing(form) {
  form.reset();
  form.closest(".editor").open = false;
  form.closest(".line").querySelector(".composer textarea")?.focus();
  // Its box was left alone while in use, and may be behind.
  redrawMessage(form.closest(".message").dataset);
}

const picker = document.querySelector(".emoji-picker");
const findEmoji = async (part) => (await fetchJson(`${chatRoot}/emoji?like=${encodeURIComponent(part)}`)) ?? [];

const offerEmoji = live.coalesced(async () => {
  const buttons = (await findEmoji(picker.querySelector("input").value)).map(([symbol, name]) => {
    const button = Object.assign(make("button", "button quiet", symbol), { title: name, ariaLabel: name });
    button.onclick = () => {
      picker.close();
      change(picker.form, new URLSearchParams({ message: picker.form.elements.message.value, react: symbol }));
    };
    return button;
  });
  picker.querySelector(".emoji").replaceChildren(...buttons);
}, 0);

function pickEmoji(form) {
  picker.form = form;
  picker.querySelector("input").value = "";
  picker.showModal();
  offerEmoji();
}

suggestions.add(".line textarea", /:[a-z+][\w+-]+/, async (_, typed) => {
  return (await findEmoji(typed)).map(([symbol, name]) => [symbol, `${symbol} ${name}`]);
});

// Keys

function steerBox(event, box) {
  const { key, shiftKey } = event;
  const isInCode = box.value.slice(0, box.selectionStart).split("```").length % 2 === 0;
  // A phone's keyboard has no Shift-Enter.
  const isNewLine = shiftKey || isInCode || (matchMedia("(pointer: coarse)").matches && box.closest(".composer"));
  if (key === "Enter" && !isNewLine) box.form.requestSubmit();
  else if (key === "Escape" && box.closest(".editor")) stopEditing(box.form);
  else if (key === "Escape" && box.closest(".thread-panel")) showThread(roomAddress);
  else if (key === "ArrowUp" && !box.value) startEditing(all(".editor", box.closest(".line")).at(-1));
  else return false;
  return true;
}

document.addEventListener("begun", ({ target }) => {
  const form = target.querySelector(".composer");
  if (form) write(form, form.elements.body.value || (localStorage[draftOf(form)] ?? ""));
});
for (const name of Object.keys(localStorage).filter((each) => each.startsWith(`${shelf} outbox `)).sort()) {
  enqueue(name, JSON.parse(localStorage[name]));
}

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.matches(".line textarea") && steerBox(event, target)) event.preventDefault();
  if (key === "Enter" && target.matches(".emoji-picker input")) {
    event.preventDefault();
    picker.querySelector(".emoji button")?.click();
  }
});
document.addEventListener("input", ({ target }) => {
  if (picker.contains(target)) offerEmoji();
  if (target.matches(".composer [type=file]")) choose(target.form, [...chosenFiles(target.form), ...target.files]);
  if (!target.matches(".composer textarea")) return;
  target.form.elements.idempotency_key.value = newKey();
  keepDraft(target.form);
});
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches(".composer, [data-quietly]")) return;
  event.preventDefault();
  if (form.matches(".composer")) send(form);
  else change(form, new FormData(form, event.submitter));
});
document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  const message = target.closest(".message");
  if (target === picker) picker.close();
  if (button?.matches("[data-pick]")) pickEmoji(button.form);
  if (button?.matches("[data-edit]")) startEditing(message.querySelector(".editor"));
  if (button?.matches("[data-cancel]")) stopEditing(button.form);
});
document.addEventListener("paste", takeFiles);
document.addEventListener("drop", takeFiles);
document.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
