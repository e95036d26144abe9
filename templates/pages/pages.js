// Conveniences for the pages, all of which work without them.

function showCopyButtons() {
  // Browsers offer the clipboard only over HTTPS and on localhost.
  if (!navigator.clipboard) return;
  for (const button of document.querySelectorAll("[data-copy]")) button.removeAttribute("hidden");
}

/** @param {Element} button */
async function copy(button) {
  await navigator.clipboard.writeText(button.previousElementSibling?.textContent ?? "");
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

/** Has the server draw the preview and the snippets again whenever the look changes.
 * @param {HTMLFormElement} form */
function previewLive(form) {
  let changes = 0;
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", async ({ target }) => {
    if (target instanceof HTMLInputElement && target.dataset.picks) {
      /** @type {HTMLInputElement} */ (form.elements.namedItem(target.dataset.picks)).value = target.value;
    }
    // Nothing can be copied until the preview and the snippets are both those of the form.
    document.getElementById("result")?.setAttribute("inert", "");
    const change = ++changes;
    await new Promise((resolve) => setTimeout(resolve, 120));
    if (change !== changes) return;

    const url = new URL(form.action);
    new FormData(form).forEach((value, name) => value && url.searchParams.set(name, String(value)));
    const html = await fetch(url).then((reply) => reply.text()).catch(() => "");
    const page = new DOMParser().parseFromString(html, "text/html");
    const result = page.getElementById("result");
    if (change !== changes) return;
    // There is none once the session has ended, or while the server is away.
    if (!result) return location.assign(url);
    document.getElementById("result")?.replaceWith(result);
    for (const picker of form.querySelectorAll("input")) {
      if (!picker.dataset.picks || picker === target) continue;
      const drawn = page.querySelector(`[data-picks="${picker.dataset.picks}"]`);
      if (drawn instanceof HTMLInputElement) picker.value = drawn.value;
    }
    history.replaceState(null, "", url);
    showCopyButtons();
  });
}

/** Saves an SVG as a PNG. It is drawn here, since the browser has fonts for every script.
 * @param {HTMLAnchorElement} link */
async function savePicture(link) {
  const SCALE = 2;
  const image = new Image();
  image.src = link.href;
  // If the image cannot be had, its address says why.
  if (!(await image.decode().then(() => true, () => false))) return location.assign(link.href);
  const canvas = document.createElement("canvas");
  [canvas.width, canvas.height] = [image.naturalWidth * SCALE, image.naturalHeight * SCALE];
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  const chart = new URL(link.href).searchParams;
  const name = `top-${chart.get("kind")}-${chart.get("period")?.replace("..", "-to-")}`;
  canvas.toBlob((png) => {
    // There is none if the picture is larger than the browser can draw.
    const [href, download] = png ? [URL.createObjectURL(png), `${name}.png`] : [link.href, `${name}.svg`];
    Object.assign(document.createElement("a"), { href, download }).click();
  });
}

/** Says how many listens are ticked, and offers to tick them all.
 * @param {HTMLFormElement} form */
function countTicks(form) {
  const boxes = /** @type {HTMLInputElement[]} */ ([...form.querySelectorAll("[type=checkbox]")]);
  const [button, label] = ["[data-tick-all]", "[data-ticked]"].map((selector) => form.querySelector(selector));
  if (!button || !label) return;
  const ticked = () => boxes.filter((box) => box.checked).length;
  const show = () => {
    label.textContent = `${ticked()} ticked`;
    button.textContent = ticked() === boxes.length ? "Untick all" : "Tick all";
  };
  button.removeAttribute("hidden");
  button.addEventListener("click", () => {
    const checked = ticked() < boxes.length;
    for (const box of boxes) box.checked = checked;
    show();
  });
  form.addEventListener("change", show);
  addEventListener("pageshow", show);
}

/** Puts a chosen file's text into the field that its input names.
 * @param {HTMLInputElement} input */
function fillFromFile(input) {
  const field = /** @type {HTMLTextAreaElement} */ (input.form?.elements.namedItem(input.dataset.fills ?? ""));
  input.closest("label")?.removeAttribute("hidden");
  input.addEventListener("change", async () => (field.value = (await input.files?.[0]?.text()) ?? ""));
}

document.addEventListener("keydown", ({ key }) => {
  const open = document.querySelector(".pop[open]");
  if (key !== "Escape" || !open) return;
  open.removeAttribute("open");
  open.querySelector("summary")?.focus();
});

document.addEventListener("click", (event) => {
  const { target } = event;
  if (!(target instanceof Element)) return;
  if (target instanceof HTMLAnchorElement && target.matches("[data-picture]")) {
    event.preventDefault();
    savePicture(target);
  }
  if (target.matches("[data-copy]")) copy(target);
  for (const open of document.querySelectorAll(".pop[open]")) {
    if (!open.contains(target)) open.removeAttribute("open");
  }
});

document.addEventListener("submit", ({ target, submitter }) => {
  if (target instanceof HTMLElement && target.dataset.slow && submitter) submitter.textContent = target.dataset.slow;
});

showCopyButtons();
for (const input of document.querySelectorAll("input")) if (input.dataset.fills) fillFromFile(input);
const look = document.getElementById("look");
if (look instanceof HTMLFormElement) previewLive(look);
const chosen = document.getElementById("chosen");
if (chosen instanceof HTMLFormElement) countTicks(chosen);
