// Sends forms without leaving the page.
//   data-act      an action, which is answered with a few words
//   data-check    a form that the server checks as it is typed, and that is saved as a revision
//   data-filter   a form that narrows the page's list
//   data-confirm  a button that asks first; data-resume is the action of a Resume button to offer instead
//   data-starts   a button that starts the saved revision, and asks first if the editor holds other text
import { showDialog } from "./dialog.js";
import { getAction } from "./guard.js";
import { ask, loggedOut, refresh, wordsOf } from "./live.js";
import { merge, parse } from "./merge.js";

function toast(words, bad) {
  const toast = Object.assign(document.createElement("p"), { textContent: words, className: bad ? "bad" : "", onclick: () => toast.remove() });
  document.getElementById("toasts").replaceChildren(toast);
  setTimeout(() => toast.remove(), bad ? 15_000 : 4000);
}

const fieldsOf = (form, button) => new URLSearchParams(new FormData(form, button));
const isMarkup = (answer) => answer.headers.get("Content-Type")?.startsWith("text/html");

// showChecked merges each of the server's parts into the one that has its ID.
function showChecked(form, html) {
  for (const part of [...parse(html).body.children]) {
    const shown = document.getElementById(part.id);
    if (shown) merge(shown, part);
    if (shown?.dataset.problemOf) form.elements[shown.dataset.problemOf].ariaInvalid = shown.textContent ? "true" : null;
  }
  form.dispatchEvent(new Event("checked"));
}

// pending is the timer of the next check or filter, and turn rises with whatever makes a check's answer out of date.
let pending, turn = 0;

async function send(form, action, body) {
  if (form.dataset.check) outdate(); // or a check could hide what only saving finds
  const answer = await ask(action, { method: "POST", body });
  const text = await answer.text();
  const revision = answer.headers.get("Sluice-Revision");
  if (revision) {
    form.classList.toggle("dirty", String(fieldsOf(form)) !== String(body)); // more may have been typed meanwhile
    form.elements.revision.value = revision;
    form.querySelector("[data-until-saved]")?.remove();
    history.replaceState(null, "", location.pathname);
    check(form);
  }
  if (answer.ok) for (const box of form.querySelectorAll("input:checked")) box.checked = false;
  if (answer.status === 401) loggedOut();
  if (answer.headers.has("Sluice-Go")) {
    form.classList.remove("dirty");
    return location.assign(answer.headers.get("Sluice-Go"));
  }
  if (form.dataset.check && isMarkup(answer) && answer.headers.has("Content-Security-Policy")) {
    showChecked(form, text);
    form.querySelector("[aria-invalid]")?.focus();
    toast("Not saved.", true);
  } else {
    toast(wordsOf(answer, text), !answer.ok);
  }
  if (Number(document.getElementById("main").dataset.pace)) await refresh();
  return answer.ok;
}

// submitForm resolves to true if the server has accepted the form.
async function submitForm(form, button, action, body) {
  button.ariaBusy = "true";
  try {
    return await send(form, action, body);
  } catch {
    toast("Sluice did not answer. What you asked for may still take effect.", true);
    return false;
  } finally {
    button.ariaBusy = null;
  }
}

// confirmUnsavedText resolves to true if the run may start: the editor shows the saved revision, or the user says so.
async function confirmUnsavedText(button) {
  const editor = document.querySelector(".editor:is(.dirty, :has([data-until-saved]))");
  if (!editor) return true;
  const saveButton = editor.querySelector(".primary");
  const verb = button.textContent;
  const question = `The text in the editor is not the saved revision. ${verb} uses the saved revision.`;
  const choice = await showDialog(question, `${verb} without saving`, saveButton ? `Save and ${verb.toLowerCase()}` : "");
  if (choice === "alternative") return submitForm(editor, saveButton, getAction(saveButton), fieldsOf(editor));
  return choice === "accept";
}

// confirmAction resolves to the action to post, or to undefined if the user cancels.
async function confirmAction(button) {
  const action = getAction(button); // a page update may change the button while a dialog is open
  if ("starts" in button.dataset && !(await confirmUnsavedText(button))) return;
  const { confirm, confirmLabel = button.textContent, resume } = button.dataset;
  if (!confirm) return action;
  const choice = await showDialog(confirm, confirmLabel, resume ? "Resume" : "");
  return { accept: action, alternative: resume }[choice];
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  const button = event.submitter;
  if (form.matches("[data-filter]")) {
    event.preventDefault();
    return filter(form);
  }
  if (!form.matches("[data-act], [data-check]") && !button?.matches("[data-act]")) return;
  event.preventDefault();
  if (button.ariaDisabled || form.querySelector("[aria-busy]")) return;
  if (button.matches(".for-chosen") && !form.querySelector("[name=id]:checked")) return toast("Select some records first.");
  const body = fieldsOf(form, button);
  const action = await confirmAction(button);
  if (action) await submitForm(form, button, action, body);
});

function filter(form) {
  const query = new URLSearchParams([...fieldsOf(form)].filter(([, value]) => value));
  if (!query.has("from") && !query.has("to")) query.delete("zone");
  history.replaceState(null, "", query.size ? `?${query}` : location.pathname);
  refresh();
}

function outdate() {
  clearTimeout(pending);
  turn++;
}

async function check(form) {
  const mine = turn;
  const answer = await ask(form.dataset.check, { method: "POST", body: fieldsOf(form) }).catch(() => null); // the page's own refresh tells of an outage
  const text = await answer?.text();
  if (answer?.ok && mine === turn) showChecked(form, text);
}

document.addEventListener("input", ({ target }) => {
  const form = target.form;
  if (target.matches("[data-all]")) for (const box of form.querySelectorAll("[name=id]")) box.checked = target.checked;
  if (target.name === "id") form.querySelector("[data-all]").checked = !form.querySelector("[name=id]:not(:checked)");
  if (!form?.matches("[data-filter], [data-check]")) return;
  outdate();
  if (form.dataset.check) form.classList.add("dirty");
  pending = form.dataset.check ? setTimeout(check, 400, form) : setTimeout(filter, 120, form);
});

// event.detail is the click count, which is 0 for the keyboard.
document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button || event.detail === 0) return;
  if (event.detail > 1) return event.preventDefault(); // the first click may have changed the button
  if (!button.hasAttribute("data-replaced")) return;
  event.preventDefault();
  toast(`The button here had just changed to ${button.textContent}, so the click was ignored.`);
});

document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  const field = target.previousElementSibling;
  field.select();
  await navigator.clipboard?.writeText(field.value); // which plain HTTP lacks
  toast(navigator.clipboard ? "Copied." : "It is selected: copy it with the keyboard.");
});

addEventListener("beforeunload", (event) => document.querySelector(".dirty") && event.preventDefault());
