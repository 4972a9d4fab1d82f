// A run's page: the output of the open steps, and the clocks of what is running.
"use strict";

{
  // A longer step shows only its end, and the raw log has the rest.
  const SHOWN_BYTES = 512 << 10;
  const ESCAPE = /\x1b(?:\[([0-?]*)[ -/]*([@-~])|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-B])/g;
  const CUT_ESCAPE = /\x1b(?:\[[0-?]*)?$/;
  // The private mode of GROUP_START and GROUP_END in domain/ci/logs.py.
  const GROUP_MODE = "?7701";
  const RETRY_MS = 2000;
  const STYLES = { 1: "bold", 2: "dim", 3: "italic", 4: "underline" };
  const ENDS = { 22: ["bold", "dim"], 23: ["italic"], 24: ["underline"], 39: ["colour"] };
  const readings = new WeakMap();

  function restyle(style, parameters) {
    const codes = parameters.split(/[;:]/).map(Number);
    while (codes.length) {
      const code = codes.shift();
      if (code === 0) style.clear();
      else if (code in STYLES) style.set(STYLES[code], STYLES[code]);
      else if (code in ENDS) ENDS[code].forEach((name) => style.delete(name));
      else if ((code >= 30 && code <= 37) || (code >= 90 && code <= 97)) style.set("colour", code % 10);
      else if (code === 38 || code === 48) {
        // Of the larger palettes, only the first sixteen colours are known to suit both themes.
        const [index] = codes.shift() === 5 ? codes.splice(0, 1) : codes.splice(0, 3).fill(Infinity);
        if (code === 38) index < 16 ? style.set("colour", index % 8) : style.delete("colour");
      }
    }
  }

  // A group folds once it has ended, so one in which the step failed stays open.
  function endGroup(reading) {
    if (reading.group && !reading.group.contains(document.activeElement)) reading.group.open = false;
    reading.group = reading.title = null;
  }

  function startGroup(output, reading) {
    endGroup(reading);
    reading.group = output.appendChild(Object.assign(document.createElement("details"), { open: true }));
    reading.title = reading.group.appendChild(document.createElement("summary"));
  }

  function add(output, reading, plain) {
    if (!plain) return;
    const titleEnd = reading.title ? plain.indexOf("\n") : -1;
    if (titleEnd >= 0) {
      add(output, reading, plain.slice(0, titleEnd));
      reading.title = null;
      return add(output, reading, plain.slice(titleEnd + 1));
    }
    const span = (reading.title ?? reading.group ?? output).appendChild(document.createElement("span"));
    span.className = [...reading.style.values()].map((name) => `ansi-${name}`).join(" ");
    // What a progress bar drew over is left out.
    span.textContent = plain.split(/\r*\n/).map((line) => line.slice(line.lastIndexOf("\r", line.length - 2) + 1)).join("\n");
  }

  function write(output, reading, fresh) {
    let text = reading.held + fresh;
    reading.held = text.match(CUT_ESCAPE)?.[0] ?? "";
    text = text.slice(0, text.length - reading.held.length);
    const isAtEnd = output.scrollTop + output.clientHeight >= output.scrollHeight - 4;
    let end = 0;
    for (const escape of text.matchAll(ESCAPE)) {
      const [whole, parameters, command] = escape;
      add(output, reading, text.slice(end, escape.index));
      if (command === "m") restyle(reading.style, parameters);
      else if (parameters === GROUP_MODE && command === "h") startGroup(output, reading);
      else if (parameters === GROUP_MODE) endGroup(reading);
      end = escape.index + whole.length;
    }
    add(output, reading, text.slice(end));
    if (isAtEnd) output.scrollTop = output.scrollHeight;
  }

  function restart(step, offset, remark = "") {
    const reading = { offset, start: offset, style: new Map(), held: "" };
    readings.set(step, reading);
    step.querySelector("pre").replaceChildren();
    write(step.querySelector("pre"), reading, remark && `\x1b[2m${remark}\x1b[0m\n`);
    return reading;
  }

  async function fill(step) {
    const [from, to] = [Number(step.dataset.from), Number(step.dataset.to ?? Infinity)];
    let reading = readings.get(step);
    // It has read on into a step that the page did not yet know of.
    if (!reading || reading.offset > to) reading = restart(step, from);
    while (reading.offset < to) {
      const limit = Math.max(4, Math.min(to - reading.offset, SHOWN_BYTES));
      const response = await fetch(`${step.dataset.log}?offset=${reading.offset}&limit=${limit}`, { redirect: "manual" });
      if (!response.ok) throw new Error(`The log answered ${response.status}`);
      const piece = await response.json();
      const end = Math.min(to, piece.size);
      if (piece.is_expired) return restart(step, from, "This log has expired.");
      if (end - reading.start > 2 * SHOWN_BYTES) {
        reading = restart(step, end - SHOWN_BYTES, "Earlier output is in the raw log.");
        continue;
      }
      if (!piece.text) return;
      const surplus = Math.max(0, piece.next_offset - to);
      write(step.querySelector("pre"), reading, piece.text.slice(0, piece.text.length - surplus));
      reading.offset = piece.next_offset - surplus;
      if (reading.offset >= end) return;
    }
  }

  async function fillOrRetry(step) {
    const isRead = await fill(step).then(() => true, () => false);
    step.querySelector("pre").dataset.reading = isRead ? "done" : "failed";
    return isRead;
  }

  let retry;
  const fillAll = live.coalesced(async () => {
    const steps = [...document.querySelectorAll("details[open][data-log]")];
    clearTimeout(retry);
    if ((await Promise.all(steps.map(fillOrRetry))).includes(false)) retry = setTimeout(fillAll, RETRY_MS);
  }, 50);
  document.addEventListener("toggle", fillAll, true);
  document.addEventListener("redrawn", fillAll);
  fillAll();

  setInterval(() => {
    for (const clock of document.querySelectorAll("[data-since]")) {
      const seconds = Math.max(0, Math.round((Date.now() - Date.parse(clock.dataset.since)) / 1000));
      const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
      clock.textContent = hours ? `${hours}h ${minutes}m` : `${minutes ? `${minutes}m ` : ""}${seconds % 60}s`;
    }
  }, 1000);
}
