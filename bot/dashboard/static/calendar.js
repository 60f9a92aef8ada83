// The calendar's board, the booking form, the import's preview and an absence's pages.

import { flash, request } from "./base.js";

const REFRESH_MILLISECONDS = 30_000;
const ANSWERS_MILLISECONDS = 10_000;
const TYPING_MILLISECONDS = 250;

const numbers = (text) => text.split(" ").map(Number);
const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

/** Runs `work`, and hands `show` its result unless a later call has overtaken it. */
function latest(work, show) {
  let turn = 0;
  return async () => {
    const mine = ++turn;
    try {
      const result = await work();
      if (mine === turn) show(result);
    } catch (error) {
      flash(error.message, "error");
    }
  };
}

// The policy forbids style attributes in the page, but lets a script set properties.
function place(board) {
  const columns = board.querySelector("[data-hours]");
  if (!columns) return;
  const [first, last] = numbers(columns.dataset.hours).map((hour) => hour * 60);
  columns.style.setProperty("--minutes", last - first);
  for (const item of columns.querySelectorAll("[data-place]")) {
    const [start, end, lane = 0, lanes = 1] = numbers(item.dataset.place);
    const top = Math.max(start, first);
    const length = Math.min(end, last) - top;
    item.hidden = length <= 0;
    for (const [name, value] of Object.entries({ top: top - first, length, lane, lanes })) {
      item.style.setProperty(`--${name}`, value);
    }
  }
  columns.classList.add("placed");
}

/** Up and down go through a column, and left and right to the nearest event in the next that has any. */
function neighbour(board, from, key) {
  const events = (column) => [...column.querySelectorAll(".event:not([hidden])")];
  const top = (event) => event.getBoundingClientRect().top;
  const own = from.closest("[data-column]");
  const step = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 }[key];
  if (key === "ArrowUp" || key === "ArrowDown") {
    const inOrder = events(own).sort((one, other) => top(one) - top(other));
    return inOrder[inOrder.indexOf(from) + step];
  }
  const columns = [...board.querySelectorAll("[data-column]")].filter((column) => events(column).length);
  const next = columns[columns.indexOf(own) + step];
  const distance = (event) => Math.abs(top(event) - top(from));
  return next && events(next).sort((one, other) => distance(one) - distance(other))[0];
}

function setUpBoard(board) {
  let shown = board.innerHTML;
  place(board);
  const wanted = document.getElementById(location.hash.slice(1));
  (wanted ?? board.querySelector(".now:not([hidden])"))?.scrollIntoView({ block: "center", inline: "center" });
  wanted?.focus();
  if (!wanted) board.querySelector(".rota [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });

  board.addEventListener("keydown", (event) => {
    if (!event.key.startsWith("Arrow") || event.altKey || !event.target.matches(".event")) return;
    event.preventDefault();
    neighbour(board, event.target, event.key)?.focus();
  });

  // A date field changes with each digit typed, so the keyboard sends it with Enter instead.
  const jump = document.querySelector("[data-jump]");
  let typedAt = 0;
  jump.addEventListener("keydown", ({ key }) => {
    typedAt = Date.now();
    if (key === "Enter") jump.form.requestSubmit();
  });
  jump.addEventListener("change", () => Date.now() - typedAt > TYPING_MILLISECONDS && jump.form.requestSubmit());

  const refresh = async () => {
    if (document.hidden || document.querySelector("dialog[open]")) return;
    const page = await request(location.href).then(parse, () => null);
    const fresh = page?.getElementById("board");
    if (!fresh || fresh.innerHTML === shown) return;
    shown = fresh.innerHTML;
    const { scrollTop, scrollLeft } = board;
    const focused = board.contains(document.activeElement) && document.activeElement.id;
    board.replaceChildren(...fresh.children);
    document.getElementById("legend").replaceWith(page.getElementById("legend"));
    place(board);
    board.scrollTo(scrollLeft, scrollTop);
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  };
  setInterval(refresh, REFRESH_MILLISECONDS);
  document.addEventListener("changed-elsewhere", refresh); // as by a card in the assistant's panel
}

function setUpBooking(form) {
  const query = (...names) =>
    new URLSearchParams([...new FormData(form)].filter(([name]) => names.includes(name)));
  const showTimes = latest(
    () => request(`${form.action}?${query("service", "person", "day", "time")}`).then(parse),
    (page) => document.getElementById("times").replaceChildren(...page.getElementById("times").children),
  );
  function showQuestions() {
    const asked = [...form.querySelectorAll("option:checked[data-questions]")].flatMap((option) =>
      option.dataset.questions.split(" "),
    );
    for (const field of form.querySelectorAll("[name^=answer-]")) {
      field.closest("label").hidden = !asked.includes(field.name);
    }
  }
  showQuestions();

  form.addEventListener("change", ({ target }) => {
    if (target.matches("[data-affects-times]") && form.elements.day.value) showTimes();
    if (target.name === "service") showQuestions();
    if (target.name === "time") form.elements.other_time.value = "";
    if (target.name === "other_time") form.querySelectorAll("[name=time]").forEach((one) => (one.checked = false));
  });
  form.addEventListener("click", ({ target }) => {
    if (!target.dataset.day) return;
    form.elements.day.value = target.dataset.day;
    form.elements.day.focus();
    showTimes();
  });

  const finder = form.querySelector("[data-matches-from]");
  const showMatches = latest(
    () => request(`${finder.dataset.matchesFrom}?${query("name", "phone")}`).then(parse),
    (page) => document.getElementById("matches").replaceChildren(...page.body.children),
  );
  let pause;
  finder?.addEventListener("input", () => {
    clearTimeout(pause);
    pause = setTimeout(showMatches, TYPING_MILLISECONDS);
  });
}

function setUpImport(form) {
  const report = document.getElementById("report");
  const preview = latest(
    () => request(location.pathname, { method: "POST", body: new FormData(form) }).then(parse),
    (page) => {
      const choosing = document.activeElement.name === "first";
      report.replaceChildren(...page.getElementById("report").children);
      report.ariaBusy = false;
      if (choosing) report.querySelector("[name=first]:checked")?.focus();
    },
  );
  form.addEventListener("change", ({ target }) => {
    if (target.type === "file") report.replaceChildren();
    report.ariaBusy = true;
    preview();
  });
}

function setUpOffers(form) {
  const preview = latest(
    () => request(form.action, { method: "POST", body: new FormData(form) }).then(parse),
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
    const fresh = (await request(location.href).then(parse, () => null))?.getElementById("answers");
    if (fresh && fresh.textContent !== answers.textContent) answers.replaceChildren(...fresh.children);
  }, ANSWERS_MILLISECONDS);
}

const parts = { board: setUpBoard, booking: setUpBooking, import: setUpImport, offers: setUpOffers, answers: setUpAnswers };
for (const [id, setUp] of Object.entries(parts)) {
  const element = document.getElementById(id);
  if (element) setUp(element);
}
