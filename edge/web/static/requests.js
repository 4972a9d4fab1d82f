// Shows that a request is under way, and keeps a form from leaving twice or for a server that is away.
"use strict";

const requests = (() => {
  // A person may stop a form on its way, and no event tells of that.
  const LONGEST_WAIT_MS = 10_000;
  const PROBE_MS = 5000;
  const root = document.documentElement;
  const pending = new Set();
  let isKnownToAnswer = false;

  function begin(work) {
    pending.add(work);
    root.dataset.working = "";
  }

  function end(work) {
    pending.delete(work);
    root.toggleAttribute("data-working", pending.size > 0);
  }

  // For what a person waits for. Gives null if there is no answer.
  async function send(address, options) {
    const answer = fetch(address, options).catch(() => null);
    begin(answer);
    return answer.finally(() => end(answer));
  }

  function hold(form) {
    begin(form);
    form.dataset.sending = "";
  }

  function release(form) {
    end(form);
    delete form.dataset.sending;
  }

  // The browser's own error page would take the place of what was typed.
  async function sendIfAnswering(form, submitter) {
    hold(form);
    const cheap = document.querySelector("[data-unread]").dataset.unread;
    const response = await send(cheap, { redirect: "manual", signal: AbortSignal.timeout(PROBE_MS) });
    release(form);
    isKnownToAnswer = Boolean(response) && response.status < 500;
    document.getElementById("not-sent").hidden = isKnownToAnswer;
    if (isKnownToAnswer) form.requestSubmit(submitter);
    isKnownToAnswer = false;
  }

  function refuseRepeat(event) {
    if (!("sending" in event.target.dataset)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  }

  function watchLeaving(event) {
    const { target: form, submitter } = event;
    if (event.defaultPrevented || (submitter?.formMethod || form.getAttribute("method")) !== "post") return;
    const isInDoubt = root.dataset.stream === "broken" || (root.dataset.stream && !navigator.onLine);
    if (isInDoubt && !isKnownToAnswer) {
      event.preventDefault();
      return sendIfAnswering(form, submitter);
    }
    hold(form);
    setTimeout(release, LONGEST_WAIT_MS, form);
  }

  addEventListener("submit", refuseRepeat, true);
  addEventListener("submit", watchLeaving);
  addEventListener("pageshow", ({ persisted }) => persisted && document.querySelectorAll("[data-sending]").forEach(release));
  addEventListener("input", () => document.getElementById("not-sent")?.toggleAttribute("hidden", true));

  return { send, hold, release };
})();
