// Asks for the page again at the pace that the server sets. It holds no connection open, and rests while the tab is hidden.
import { guardUpdate } from "./guard.js";
import { merge, parse } from "./merge.js";

const main = document.getElementById("main");
const trouble = document.getElementById("trouble");
let timer, tag, asking;

export const ask = (address, options) => fetch(address, { ...options, headers: { "Sluice-Script": "1", ...options.headers } });

export function watch() {
  if (main.dataset.address) history.replaceState(null, "", main.dataset.address); // or a reload would send the form again
  document.addEventListener("visibilitychange", () => Number(main.dataset.pace) && refresh());
  schedule();
}

function schedule() {
  const pace = Number(main.dataset.pace);
  if (pace) timer = setTimeout(() => document.hidden || refresh(), pace);
}

export async function refresh() {
  clearTimeout(timer);
  asking?.abort();
  const mine = (asking = new AbortController());
  try {
    const signal = AbortSignal.any([mine.signal, AbortSignal.timeout(10_000)]);
    const answer = await ask(location.href, { signal, headers: tag ? { "If-None-Match": tag } : {} });
    const text = await answer.text();
    if (mine.signal.aborted) return;
    if (answer.ok) show(parse(text), answer.headers.get("ETag"));
    if (answer.status === 401) loggedOut();
    else if (answer.ok || answer.status === 304) report(staleness());
    else report(`This page is out of date. ${wordsOf(answer, text)}`);
  } catch {
    if (mine.signal.aborted) return;
    report("Sluice does not answer, so this page is out of date. Trying again…");
  }
  schedule();
}

// A proxy's own error pages are not words of ours.
export const wordsOf = (answer, text) => (answer.headers.get("Content-Type")?.startsWith("text/plain") ? text : `The answer was ${answer.status}.`);

function show(page, newTag) {
  tag = newTag;
  document.title = page.title;
  guardUpdate(main, () => merge(main, page.getElementById("main")));
}

function report(words = "", ...more) {
  trouble.hidden = !words;
  if (trouble.firstChild?.nodeValue !== words) trouble.replaceChildren(words, ...more);
}

// A form that edits a revision is never replaced, so it may fall behind.
function staleness() {
  const current = document.querySelector("[data-revision]")?.dataset.revision;
  const base = document.querySelector("form:not(:has([aria-busy])) [name=revision]")?.value;
  if (Number(current) > Number(base)) return `Revision ${current} has been saved since this page was opened. Reload the page to see it.`;
}

export function loggedOut() {
  if (!document.querySelector(".dirty")) return location.reload();
  report("Your login has ended. What you typed is still here: ", Object.assign(document.createElement("a"), { href: "/login", target: "_blank", textContent: "log in in another tab" }));
}
