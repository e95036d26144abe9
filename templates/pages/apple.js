// Asks Apple's MusicKit for the listener's user token, and posts that with the form.

/** @typedef {{configure(options: object): Promise<unknown>, getInstance(): {authorize(): Promise<string | undefined>}}} MusicKit */

const appleForm = /** @type {HTMLFormElement} */ (document.getElementById("apple"));
const appleButton = /** @type {HTMLButtonElement} */ (appleForm.querySelector("button"));
const appleStatus = /** @type {HTMLElement} */ (document.getElementById("apple-status"));

/** MusicKit keeps the token in the browser, and would hand out that one again after it has expired. */
function forgetStoredToken() {
  for (const key of Object.keys(localStorage)) if (key.startsWith("music.")) localStorage.removeItem(key);
}

/** @returns {Promise<MusicKit>} */
function loadMusicKit() {
  return new Promise((resolve, reject) => {
    document.addEventListener("musickitloaded", () => resolve(Reflect.get(window, "MusicKit")));
    const src = "https://js-cdn.music.apple.com/musickit/v3/musickit.js";
    document.head.append(Object.assign(document.createElement("script"), { src, onerror: reject }));
  });
}

/** @param {MusicKit} musicKit */
async function signInAtApple(musicKit) {
  const token = await musicKit.getInstance().authorize().catch(() => undefined);
  forgetStoredToken();
  if (!token) {
    appleStatus.textContent = "Apple did not sign you in. Allow its pop-up window, and try again.";
    return;
  }
  /** @type {HTMLInputElement} */ (appleForm.elements.namedItem("user_token")).value = token;
  appleButton.disabled = true;
  appleStatus.textContent = "Connecting…";
  appleForm.submit();
}

async function prepareSignIn() {
  forgetStoredToken();
  appleStatus.textContent = "Loading Apple’s sign-in…";
  const musicKit = await loadMusicKit();
  await musicKit.configure({ developerToken: appleForm.dataset.developerToken, app: { name: "spinslip", build: "1" } });
  appleForm.addEventListener("submit", (event) => {
    event.preventDefault();
    signInAtApple(musicKit);
  });
  appleButton.disabled = false;
  appleStatus.textContent = "";
}

prepareSignIn().catch(() => {
  appleStatus.textContent =
    "Apple’s sign-in did not load. Turn off any content blocker for this page, check the Team ID and Key ID, and try again.";
});
