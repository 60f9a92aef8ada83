// The inbox's keyboard shortcuts, and its list's place between pages.

import { composer, startWriting } from "./composer.js";

const list = document.querySelector(".chats");
const listName = `scroll:${location.search}`;

list.scrollTop = sessionStorage.getItem(listName) ?? 0;
list.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
addEventListener("pagehide", () => list.offsetParent && sessionStorage.setItem(listName, list.scrollTop));

function move(steps) {
  const chats = [...list.querySelectorAll(".chat")];
  const at = chats.findIndex((chat) => chat.hasAttribute("aria-current"));
  chats[at < 0 ? 0 : at + steps]?.click();
}

const SHORTCUTS = {
  j: () => move(1),
  k: () => move(-1),
  "/": () => document.getElementById("search")?.focus(),
  r: () => composer && startWriting("reply"),
  n: () => composer && startWriting("note"),
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || document.querySelector("dialog[open]")) return;
  if (event.target.matches("input:not([type=radio]), textarea, select")) return;
  const key = event.key.toLowerCase();
  const button = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (!button && !(key in SHORTCUTS)) return;
  event.preventDefault();
  if (!button) return SHORTCUTS[key]();
  button.focus();
  button.click();
});
