// Puts the server's times, which are in UTC, into the viewer's zone.
const clock = { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" };
const day = { month: "short", day: "numeric", ...clock };
const [asClock, asDay, asYear, inFull] = [clock, day, { year: "numeric", ...day }, { dateStyle: "full", timeStyle: "long" }]
  .map((options) => new Intl.DateTimeFormat(undefined, options));

export const zone = asClock.resolvedOptions().timeZone;

const write = (at) => (at.getFullYear() === new Date().getFullYear() ? asDay : asYear).format(at);

export function localize(root) {
  for (const time of root.querySelectorAll("time")) {
    const at = new Date(time.dateTime);
    time.textContent = "clock" in time.dataset ? asClock.format(at) : write(at);
    time.title = inFull.format(at);
  }
  for (const run of root.querySelectorAll("[data-at]")) {
    run.ariaLabel = run.title = `${run.title}, ${write(new Date(Number(run.dataset.at)))}`;
  }
  for (const field of root.querySelectorAll("input[name=zone]")) field.value = zone;
}
