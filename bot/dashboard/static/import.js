// The preview of an import.

import { fetchPage, latest } from "./fetching.js";

function setUpImport(form) {
  const report = document.getElementById("report");
  const preview = latest(
    () => fetchPage(location.pathname, { method: "POST", body: new FormData(form) }),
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

const form = document.getElementById("import");
if (form) setUpImport(form);
