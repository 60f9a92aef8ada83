// The phone on the try-it page.

const keypad = document.getElementById("say");
const screen = document.querySelector(".handset .scroller");

keypad.addEventListener("sent", ({ detail: sent }) => {
  const { text } = keypad.elements;
  if (text.value.startsWith(sent.get("text"))) text.value = text.value.slice(sent.get("text").length);
});

for (const form of document.querySelectorAll(".handset form")) {
  form.addEventListener("sent", () => (screen.scrollTop = 0)); // its bottom
}
