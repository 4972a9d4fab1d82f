// Makes part of a page like a freshly drawn copy, without disturbing what its reader is doing.
"use strict";

const morph = (() => {
  const CONTROLS = "input:not([type=hidden]), textarea, select";

  function isChanged(control) {
    if (control.matches("select")) {
      return control.selectedIndex !== Math.max(0, [...control.options].findIndex((one) => one.defaultSelected));
    }
    if (control.matches("[type=checkbox], [type=radio]")) return control.checked !== control.defaultChecked;
    return control.value !== control.defaultValue;
  }

  const controlsOf = (node) => (node.matches(CONTROLS) ? [node] : [...node.querySelectorAll(CONTROLS)]);
  const isWriting = (control) => control.matches("textarea, [type=text], input:not([type])") && isChanged(control);
  const isInUse = (control) => control === document.activeElement || isChanged(control);
  const holdsWriting = (node) => node.nodeType === Node.ELEMENT_NODE && controlsOf(node).some(isWriting);

  // What makes two nodes the same thing, whatever has changed about it.
  function identity(node) {
    if (node.nodeType !== Node.ELEMENT_NODE) return node.nodeName;
    const own = (name) => node.getAttribute(name) ?? "";
    if (own("id")) return `#${own("id")}`;
    if (node.matches("form")) {
      const about = node.querySelectorAll("[name=action], [name=comment], [name=reply_to], [name=item]");
      return ["form", own("action"), ...[...about].map((field) => field.value)].join();
    }
    if (node.matches("li")) return `li ${node.querySelector(":scope > a")?.getAttribute("href")}`;
    if (node.matches("input, button")) return [node.nodeName, own("name"), node.type === "radio" && own("value")].join();
    return [node.nodeName, own("name"), own("href"), node.classList[0]].join();
  }

  // What someone is writing outlives the thing that they were writing about.
  function drop(node) {
    if (!holdsWriting(node)) return node.matches?.("[role=alert]:not([hidden])") || node.remove();
    if (!node.matches("form")) for (const child of [...node.childNodes]) drop(child);
    if (node.matches("details")) node.prepend(Object.assign(document.createElement("summary"), { hidden: true }));
  }

  // Nodes are never moved, since that would cost them their focus.
  function morphChildren(old, fresh, options) {
    const wanted = [...fresh.childNodes];
    const names = wanted.map(identity);
    let next = old.firstChild;
    for (const [index, child] of wanted.entries()) {
      let twin = next;
      while (twin && identity(twin) !== names[index]) {
        const mustStay = child.nodeType !== Node.ELEMENT_NODE || (holdsWriting(twin) && names.includes(identity(twin), index));
        twin = mustStay ? null : twin.nextSibling;
      }
      if (!twin) {
        old.insertBefore(child, next);
        continue;
      }
      dropBetween(next, twin);
      next = twin.nextSibling;
      morphNode(twin, child, options);
    }
    dropBetween(next, null);
  }

  function dropBetween(first, end) {
    for (let node = first, following; node !== end; node = following) {
      following = node.nextSibling;
      drop(node);
    }
  }

  function morphNode(old, fresh, options) {
    if (old.nodeType !== Node.ELEMENT_NODE) {
      if (old.data !== fresh.data) old.data = fresh.data;
      return;
    }
    if (old.matches("[role=alert], [data-previewing], [data-kept]")) return;
    if (old.matches(".menu[open]") && !options.rebinds) return void (options.isComplete = false);
    if (old.matches("input, textarea, select")) {
      // Hidden fields say what the others were based on, so a form's fields change all or none.
      const isFrozen = options.frozen.has(old.form ?? old);
      if (isFrozen && !(options.rebinds && old.name === "version")) return;
    }
    for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
      const value = fresh.getAttribute(name);
      if (name === "open" || value === old.getAttribute(name)) continue;
      if (value === null) old.removeAttribute(name);
      else old.setAttribute(name, value);
    }
    morphChildren(old, fresh, options);
  }

  // False if an open menu was left as it was. With `rebinds`, forms move to the fresh version.
  return (old, fresh, rebinds = false) => {
    const frozen = new Set(controlsOf(old).filter(isInUse).map((one) => one.form ?? one));
    const options = { frozen, rebinds, isComplete: true };
    const focused = document.activeElement;
    morphNode(old, fresh, options);
    if (focused?.id && !focused.isConnected) document.getElementById(focused.id)?.focus();
    return options.isComplete;
  };
})();
