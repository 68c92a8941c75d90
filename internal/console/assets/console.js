// The script adds to pages that work without it: live updates, local times, keys for the menus, and the editor's colours.
import { localize, zone } from "./times.js";
import { watch } from "./live.js";
import "./forms.js";
import "./menus.js";
import "./editor.js";

localize(document);
document.getElementById("zone")?.replaceChildren(zone);
watch();
