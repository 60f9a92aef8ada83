// An absence: the offers to approve, and the answers as they come.

import { fetchPage, latest } from "./fetching.js";

const ANSWERS_MILLISECONDS = 10_000;

function setUpOffers(form) {
  const preview = latest(
    () => fetchPage(form.action, { method: "POST", body: new FormData(form) }),
    (page) => {
      const fresh = page.getElementById("offers");
      if (!fresh) return location.reload();
      const focused = document.activeElement.id;
      form.replaceChildren(...fresh.children);
      if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
    },
  );
  form.addEventListener("change", ({ target }) => target.name.startsWith("offer-") && preview());
  form.addEventListener("submit", (event) => {
    if (event.submitter?.name !== "preview") return;
    event.preventDefault();
    preview();
  });
}

function setUpAnswers(answers) {
  setInterval(async () => {
    if (document.hidden) return;
    const fresh = (await fetchPage(location.href).catch(() => null))?.getElementById("answers");
    if (fresh && fresh.textContent !== answers.textContent) answers.replaceChildren(...fresh.children);
  }, ANSWERS_MILLISECONDS);
}

document.querySelectorAll("#offers").forEach(setUpOffers);
document.querySelectorAll("#answers").forEach(setUpAnswers);
