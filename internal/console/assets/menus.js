// A menu is a details element. This gives it the keys of a menu, and closes it when attention goes elsewhere.
const openMenu = () => document.querySelector(".menu[open]");

function close(menu, refocus) {
  menu.open = false;
  if (refocus) menu.querySelector("summary").focus();
}

for (const type of ["pointerdown", "focusin"]) {
  document.addEventListener(type, ({ target }) => {
    const menu = openMenu();
    if (menu && !menu.contains(target)) close(menu);
  });
}

document.addEventListener("submit", ({ target }) => target.closest(".menu") && close(target.closest(".menu"), true), true);

// One that would run off the bottom of the window opens upward.
document.addEventListener("toggle", ({ target }) => {
  if (!target.matches(".menu[open]")) return;
  const { top, bottom } = target.getBoundingClientRect();
  const { offsetHeight } = target.querySelector(".items");
  target.toggleAttribute("data-above", bottom + offsetHeight + 8 > innerHeight && top > offsetHeight + 8);
}, true);

document.addEventListener("keydown", (event) => {
  const menu = event.target.closest(".menu");
  if (event.key === "Escape" && openMenu()) close(openMenu(), true);
  if (event.key === "/" && !event.target.matches("input, textarea, select") && document.querySelector("[type=search]")) {
    event.preventDefault();
    document.querySelector("[type=search]").focus();
  }
  if (!menu) return;
  const items = [...menu.querySelectorAll(".items :is(a, button:enabled)")];
  const at = items.indexOf(event.target);
  const to = { ArrowDown: (at + 1) % items.length, ArrowUp: Math.max(at, 0) - 1, Home: 0, End: -1 }[event.key];
  if (to === undefined) return;
  event.preventDefault();
  menu.open = true;
  items.at(to).focus();
});
