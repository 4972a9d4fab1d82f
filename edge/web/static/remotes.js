// An import's page while it runs. Reloading it every time would keep interrupting a screen reader.
"use strict";

(async () => {
  const PAUSE_MS = 2000;
  const isRunning = (html) => new DOMParser().parseFromString(html, "text/html").querySelector(".remote .running");
  // Without an answer, it may well be running still.
  const look = () => fetch(location.href).then((answer) => answer.text()).then(isRunning, () => true);
  do await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  while (await look());
  location.reload();
})();
