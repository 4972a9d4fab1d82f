// The Write and Preview control of `writing` in parts.html.
"use strict";

(() => {
  function choose(control, mode) {
    control.toggleAttribute("data-previewing", mode === "preview");
    control.querySelector(".preview").classList.toggle("prose", mode === "preview");
    for (const button of control.querySelectorAll("[data-writing]")) {
      button.setAttribute("aria-pressed", button.dataset.writing === mode);
    }
  }

  function write(control) {
    choose(control, "write");
    control.querySelector("textarea").focus();
  }

  async function preview(control) {
    const [box, shown] = [control.querySelector("textarea"), control.querySelector(".preview")];
    const typed = box.value;
    // As tall as the text box, so that what is beneath does not jump.
    if (box.offsetHeight) shown.style.minHeight = `${box.offsetHeight}px`;
    shown.textContent = typed.trim() ? "" : "Nothing to preview.";
    choose(control, "preview");
    if (!typed.trim()) return;
    const body = new URLSearchParams({ body: typed, repo: control.dataset.repo, csrf: box.form.elements.csrf.value });
    const address = `/${location.pathname.split("/")[1]}/preview`;
    const answer = requests.send(address, { method: "POST", body, redirect: "error" });
    const html = await answer.then((response) => (response?.ok ? response.text() : null)).catch(() => null);
    if (box.value !== typed) return;
    if (html === null) return void (shown.textContent = "There is no preview just now. Your text is still under Write.");
    shown.innerHTML = html;
    // Following one here would leave the draft behind.
    for (const link of shown.querySelectorAll("a")) link.target = "_blank";
  }

  document.addEventListener("click", ({ target }) => {
    const mode = target.closest("[data-writing]")?.dataset.writing;
    if (mode) (mode === "preview" ? preview : write)(target.closest(".writing"));
  });
  // A browser cannot point at an empty field that is out of sight.
  document.addEventListener("invalid", ({ target }) => target.closest(".writing") && write(target.closest(".writing")), true);
})();
