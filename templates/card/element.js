// <spinslip-card account="me" theme="dark">: the server's own card, inside a page and kept live.
// Its attributes are the card's URL parameters.
(() => {
  if (customElements.get("spinslip-card")) return;

  const script = /** @type {HTMLScriptElement} */ (document.currentScript);
  const PARAMETERS = "layout theme limit width radius background text accent border".split(" ");
  // Ages move on without any event, and a stream can be refused or cut.
  const REFRESH_MS = 60_000;

  /** @type {Set<SpinslipCard>} */
  const cards = new Set();
  /** One for each account, since a browser allows few connections to a host.
   * @type {Map<string, EventSource>} */
  const streams = new Map();

  /** Opens the streams that visible cards need, and closes the rest. */
  function tendStreams() {
    const wanted = new Set(document.hidden ? [] : [...cards].map((card) => card.cardUrl));
    for (const [url, stream] of streams) {
      if (wanted.has(url) && stream.readyState !== EventSource.CLOSED) continue;
      stream.close();
      streams.delete(url);
    }
    for (const url of wanted) {
      if (streams.has(url)) continue;
      const stream = new EventSource(`${url}.events?limit=50`);
      const refresh = () => cards.forEach((card) => card.cardUrl === url && card.refresh());
      stream.onmessage = refresh;
      stream.onerror = refresh;
      streams.set(url, stream);
    }
  }

  class SpinslipCard extends HTMLElement {
    static observedAttributes = ["account", ...PARAMETERS];

    #root = this.attachShadow({ mode: "open" });
    /** @type {string | undefined} */
    #shown;
    #requests = 0;

    get cardUrl() {
      const account = encodeURIComponent(this.getAttribute("account") || "me");
      return new URL(`u/${account}/now`, script.src).href;
    }

    connectedCallback() {
      cards.add(this);
      this.attributeChangedCallback();
    }

    disconnectedCallback() {
      cards.delete(this);
      tendStreams();
    }

    attributeChangedCallback() {
      if (!cards.has(this)) return;
      this.refresh();
      tendStreams();
    }

    async refresh() {
      const url = new URL(this.cardUrl);
      for (const name of PARAMETERS) {
        const value = this.getAttribute(name);
        if (value) url.searchParams.set(name, value);
      }
      const request = ++this.#requests;
      try {
        const reply = await fetch(url, { credentials: "omit" });
        const text = await reply.text();
        if (request !== this.#requests) return;
        if (reply.ok) return this.#show(text);
        console.warn(`spinslip-card: ${reply.status} ${text}`);
        // The account has gone private, or an attribute is wrong.
        if (reply.status < 500) return this.#show("");
      } catch {
        // The server is away.
      }
      // The plays are still true, but nobody says any longer that a track is playing.
      if (!this.#shown || this.#root.querySelector(".bars")) this.#show("");
    }

    /** @param {string} html The card's page, or nothing to show the element's own children. */
    #show(html) {
      if (html === this.#shown) return;
      this.#shown = html;
      const page = new DOMParser().parseFromString(html, "text/html");
      for (const image of page.images) {
        image.src = new URL(image.getAttribute("src") ?? "", this.cardUrl).href;
      }
      // Unlike a <style>, a constructed sheet passes a site's Content-Security-Policy.
      const sheet = new CSSStyleSheet();
      sheet.replaceSync(page.querySelector("style")?.textContent ?? "");
      this.#root.adoptedStyleSheets = [sheet];
      this.#root.replaceChildren(page.querySelector(".card") ?? document.createElement("slot"));
    }
  }

  customElements.define("spinslip-card", SpinslipCard);
  document.addEventListener("visibilitychange", tendStreams);
  setInterval(() => {
    tendStreams();
    if (!document.hidden) cards.forEach((card) => card.refresh());
  }, REFRESH_MS);
})();
