// Gives the definition's textarea line numbers, colours, indentation, and the server's error at its line.
const area = document.querySelector(".code textarea");

const token = /(?<comment>(?<!\S)#.*)|(?<quoted>(?<!\w)(?:"(?:[^"\\]|\\.)*"|'[^']*'))|(?<key>(?<![\w.-])[\w.-]+(?=:(?:\s|$)))/g;

function paint(text) {
  const line = document.createElement("div");
  let from = 0;
  for (const match of text.length < 2000 ? text.matchAll(token) : []) {
    const className = Object.keys(match.groups).find((name) => match.groups[name]);
    line.append(text.slice(from, match.index), Object.assign(document.createElement("span"), { className, textContent: match[0] }));
    from = match.index + match[0].length;
  }
  line.append(text.slice(from));
  return line;
}

function setUp() {
  const form = area.form;
  const verdict = document.getElementById("verdict");
  const mirror = Object.assign(document.createElement("div"), { className: "mirror", ariaHidden: "true" });
  let lines = [];

  // Only the lines between what is unchanged at either end are painted again.
  function repaint() {
    const next = area.value.split("\n");
    const shorter = Math.min(lines.length, next.length);
    let head = 0, tail = 0;
    while (head < shorter && lines[head] === next[head]) head++;
    while (head + tail < shorter && lines.at(-1 - tail) === next.at(-1 - tail)) tail++;
    for (const old of [...mirror.children].slice(head, lines.length - tail)) old.remove();
    const painted = new DocumentFragment();
    for (const text of next.slice(head, next.length - tail)) painted.append(paint(text));
    mirror.insertBefore(painted, mirror.children[head] ?? null);
    lines = next;
    area.scrollTop = 0; // it scrolls to the caret before the copy has grown
  }

  const faultyLine = () => Math.min(Number(verdict.dataset.line), lines.length) - 1;

  function mark() {
    mirror.querySelector("[data-message]")?.removeAttribute("data-message");
    mirror.children[faultyLine()]?.setAttribute("data-message", verdict.dataset.message);
    area.ariaInvalid = verdict.dataset.message ? "true" : null;
  }

  function goToFault() {
    const at = lines.slice(0, faultyLine() + 1).join("\n").length;
    area.focus({ preventScroll: true });
    area.setSelectionRange(at, at);
    mirror.children[faultyLine()].scrollIntoView({ block: "center" });
  }

  // Tab is left to move the focus. execCommand is the one way to type that Undo knows of.
  function indent(event) {
    const before = area.value.slice(0, area.selectionStart);
    const line = before.slice(before.lastIndexOf("\n") + 1);
    const depth = line.match(/^ *(?:- +)*/)[0].length + (line.endsWith(":") ? 2 : 0);
    if (document.execCommand("insertText", false, "\n" + " ".repeat(depth))) event.preventDefault();
  }

  area.before(mirror);
  area.addEventListener("input", repaint);
  area.addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && !area.readOnly && indent(event));
  form.addEventListener("checked", mark);
  form.addEventListener("click", ({ target }) => target.matches("[data-to-line]") && goToFault());
  document.addEventListener("keydown", (event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey) || area.readOnly) return;
    event.preventDefault();
    form.requestSubmit(form.querySelector(".primary"));
  });
  repaint();
  mark();
}

if (area) setUp();
