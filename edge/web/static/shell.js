// Conveniences only: every page works without this script.
"use strict";

// Runs before the first paint, so that a chosen theme never flashes the other.
const page = document.documentElement;
if (localStorage.theme) page.dataset.theme = localStorage.theme;

function toggleTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (page.dataset.theme ?? system) === "dark" ? "light" : "dark";
  page.dataset.theme = localStorage.theme = next;
}

async function copyBeside(button) {
  const text = button.previousElementSibling;
  // The clipboard is offered only over HTTPS and on localhost; a selection works anywhere.
  if (!navigator.clipboard) return getSelection().selectAllChildren(text);
  await navigator.clipboard.writeText(text.textContent);
  button.dataset.copied = "";
  setTimeout(() => delete button.dataset.copied, 1200);
}

function moveThroughRows(step) {
  const rows = [...document.querySelectorAll("main a.row")];
  rows[Math.max(0, rows.indexOf(document.activeElement) + step)]?.focus();
}

function closeMenu(menu) {
  menu.open = false;
  menu.querySelector("summary").focus();
}

async function showUnread() {
  if (!document.hidden) await Promise.all([...document.querySelectorAll("[data-unread]")].map(fillBadge));
}

async function fillBadge(badge) {
  const response = await fetch(badge.dataset.unread, { redirect: "manual" }).catch(() => null);
  const { unread } = (response?.ok && (await response.json().catch(() => null))) || {};
  badge.textContent = unread > 99 ? "99+" : unread || "";
}

addEventListener("pageshow", showUnread);
document.addEventListener("visibilitychange", showUnread);
setInterval(showUnread, 60_000);

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-theme-toggle]")) toggleTheme();
  const copyButton = target.closest("[data-copy]");
  if (copyButton) copyBeside(copyButton);
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (!menu.contains(target)) menu.open = false;
  }
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submits]")) target.form.requestSubmit();
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const isModified = event.ctrlKey || event.metaKey || event.altKey;
  if (key === "Enter" && isModified) return target.form?.requestSubmit();
  const menu = target.closest("details.menu[open]");
  if (key === "Escape" && menu) return closeMenu(menu);
  if (isModified || target.closest("input, textarea, select")) return;
  if (key === "j" || key === "k") return moveThroughRows(key === "j" ? 1 : -1);
  const control = document.querySelector(`[data-shortcut="${CSS.escape(key)}"]`);
  // The key must not also be typed into whatever the control opens.
  if (control) event.preventDefault();
  control?.click();
});
