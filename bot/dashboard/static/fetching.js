// Reading a page again in the background, to take a part from it.

import { flash, request } from "./base.js";

export async function fetchPage(url, options) {
  const response = await request(url, options);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

/** Runs `work`, and hands `show` its result unless a later call has overtaken it. */
export function latest(work, show) {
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
