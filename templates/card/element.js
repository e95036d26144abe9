// <spinslip-card account="me" theme="dark">: the server's own card, inside a page and kept live.
// Its attributes are the card's URL parameters. With a `kind`, it shows a chart.
(() => {
  const TAG = "spinslip-card";
  const script = /** @type {HTMLScriptElement} */ (document.currentScript);
  // The first script on a page defines the element. Each later one only adds its server.
  script.dataset.spinslip = "";
  if (customElements.get(TAG)) return void document.dispatchEvent(new Event("spinslip-server"));

  const PARAMETERS =
    "kind period from to layout columns theme limit width radius background text accent border".split(" ");
  const MAX_LIVE_ACCOUNTS = 50;
  const FETCH_LIMIT_MS = 8000;
  const CONNECT_LIMIT_MS = 5000;
  // The server pings every 15 seconds.
  const SILENCE_LIMIT_MS = 40_000;
  // Ages move on without any event, and a stream can be refused.
  const REFRESH_MS = 60_000;
  // While its server is away, a card says "Now playing" for about as long as a track can last.
  const PLAYING_LIMIT_MS = 600_000;

  /** @type {Set<SpinslipCard>} */
  const cards = new Set();
  /** One for each server, since a browser allows few connections to a host.
   * @type {Map<string, Connection>} */
  const connections = new Map();

  /** Growing waits, which stay short enough that a server's return is seen within two seconds. */
  class Backoff {
    failures = 0;

    next() {
      return Math.min(200 * 2 ** this.failures++, 1400) * (0.7 + 0.3 * Math.random());
    }
  }

  /** Hears from one server whose cards have changed. */
  class Connection {
    #server;
    #query = "";
    /** @type {EventSource | undefined} */
    #stream;
    #timer = 0;
    #backoff = new Backoff();

    /** @param {string} server */
    constructor(server) {
      this.#server = server;
    }

    get isLost() {
      return this.#backoff.failures > 0;
    }

    get #cards() {
      return [...cards].filter((card) => card.source?.server === this.#server);
    }

    /** Follows the accounts that the page shows. A hidden tab follows none. */
    update() {
      const accounts = new Set(document.hidden ? [] : this.#cards.map((card) => card.source?.account ?? ""));
      const query = String(new URLSearchParams([...accounts].slice(0, MAX_LIVE_ACCOUNTS).map((it) => ["account", it])));
      if (query === this.#query) return;
      this.#query = query;
      this.#open();
    }

    #open() {
      this.#close();
      if (!this.#query) return;
      // A browser gives up for good on a proxy's 502, so the stream is reopened from here.
      const stream = (this.#stream = new EventSource(`${this.#server}/cards.events?${this.#query}`));
      this.#expectWithin(CONNECT_LIMIT_MS);
      stream.onerror = () => this.#openLater();
      stream.onopen = () => this.#expectWithin(SILENCE_LIMIT_MS);
      stream.addEventListener("ping", () => this.#expectWithin(SILENCE_LIMIT_MS));
      stream.onmessage = ({ data: account }) => {
        this.#expectWithin(SILENCE_LIMIT_MS);
        // What was asked of the server while it was away may never be answered.
        if (this.isLost) for (const card of this.#cards) card.reload();
        else for (const card of this.#cards) if (card.source?.account === account) card.refresh();
        this.#backoff.failures = 0;
      };
    }

    #openLater() {
      this.#close();
      this.#timer = setTimeout(() => this.#open(), this.#backoff.next());
    }

    /** @param {number} limit */
    #expectWithin(limit) {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.#openLater(), limit);
    }

    #close() {
      clearTimeout(this.#timer);
      this.#stream?.close();
    }
  }

  let updateTimer = 0;

  /** It waits a moment, so that cards that arrive together open one stream. */
  function updateConnections() {
    clearTimeout(updateTimer);
    updateTimer = setTimeout(() => {
      for (const { source } of cards) {
        if (source && !connections.has(source.server)) connections.set(source.server, new Connection(source.server));
      }
      for (const connection of connections.values()) connection.update();
    });
  }

  /** The server that the card names, or else that of the nearest script before it.
   * Only a server whose script the page has is trusted, since its markup goes into the page.
   * @param {Element} card */
  function serverOf(card) {
    // A script right before a card counts also while it has not run, or its server is down.
    const isOurs = (/** @type {HTMLScriptElement} */ it) =>
      "spinslip" in it.dataset || (it.nextElementSibling?.localName === TAG && /\/card\.js(\?|$)/.test(it.src));
    const folderOf = (/** @type {HTMLScriptElement} */ it) => new URL(".", it.src).href.slice(0, -1);
    const scripts = [...document.scripts].filter(isOurs);
    const named = card.getAttribute("server");
    if (named) {
      const server = Object.assign(document.createElement("a"), { href: named }).href.replace(/\/$/, "");
      return [script, ...scripts].map(folderOf).find((folder) => folder === server);
    }
    const before = scripts.filter((it) => card.compareDocumentPosition(it) === Node.DOCUMENT_POSITION_PRECEDING);
    return folderOf(before.at(-1) ?? scripts[0] ?? script);
  }

  class SpinslipCard extends HTMLElement {
    static observedAttributes = ["server", "account", ...PARAMETERS];

    /** @type {{server: string, account: string} | undefined} */
    source;
    #root = this.attachShadow({ mode: "open" });
    #url = "";
    /** @type {string | undefined} */
    #shown;
    #fetchedAt = 0;
    /** @type {AbortController | undefined} */
    #request;
    #hasChangedMeanwhile = false;
    #retryTimer = 0;
    #backoff = new Backoff();

    connectedCallback() {
      cards.add(this);
      this.attributeChangedCallback();
    }

    disconnectedCallback() {
      cards.delete(this);
      this.#url = "";
      updateConnections();
    }

    attributeChangedCallback() {
      if (!cards.has(this)) return;
      const [server, account] = [serverOf(this), this.getAttribute("account") || "me"];
      // The last known card must not stand in for somebody else's.
      if (!server || (this.source && (this.source.server !== server || this.source.account !== account))) this.#show("");
      this.source = server ? { server, account } : undefined;
      const query = new URLSearchParams();
      for (const name of PARAMETERS) {
        const value = this.getAttribute(name);
        if (value) query.set(name, value);
      }
      const path = `/u/${encodeURIComponent(account)}/${query.has("kind") ? "top" : "now"}?${query}`;
      const url = server ? server + path.replace(/\?$/, "") : "";
      if (url === this.#url) return;
      this.#url = url;
      this.reload();
      updateConnections();
    }

    /** Fetches the card once the request under way has ended, so that a slow link still gets answers. */
    refresh() {
      if (this.#request) this.#hasChangedMeanwhile = true;
      else this.reload();
    }

    async reload() {
      clearTimeout(this.#retryTimer);
      this.#request?.abort();
      this.#request = undefined;
      this.#hasChangedMeanwhile = false;
      if (!this.#url) return;
      const request = (this.#request = new AbortController());
      const timer = setTimeout(() => request.abort(), FETCH_LIMIT_MS);
      const html = await fetchCard(this.#url, request.signal);
      clearTimeout(timer);
      if (request !== this.#request) return;
      this.#request = undefined;
      if (!this.#url) return;
      if (html === undefined) return this.#keepLastKnown();
      [this.#backoff.failures, this.#fetchedAt] = [0, Date.now()];
      this.#show(html);
      if (this.#hasChangedMeanwhile) this.reload();
    }

    #keepLastKnown() {
      if (!this.#shown) this.#show("");
      const playing = this.#root.querySelector(".playing");
      if (playing && Date.now() - this.#fetchedAt > PLAYING_LIMIT_MS) {
        playing.textContent = "Last played";
        this.#shown = this.#root.innerHTML;
      }
      // A lost connection reloads its cards when it is back, and so does a tab that is shown again.
      if (document.hidden || connections.get(this.source?.server ?? "")?.isLost) return;
      this.#retryTimer = setTimeout(() => this.reload(), this.#backoff.next());
    }

    /** @param {string} html The card's page, or nothing to show the element's own children. */
    #show(html) {
      if (html === this.#shown) return;
      this.#shown = html;
      // A site's Content-Security-Policy may forbid a <style>, even in a parser, but not a constructed sheet.
      const [, css = "", rest = ""] = html.split(/<\/?style>/);
      const page = new DOMParser().parseFromString(rest, "text/html");
      for (const image of page.images) image.src = new URL(image.getAttribute("src") ?? "", this.#url).href;
      for (const link of page.querySelectorAll("a")) {
        const href = link.getAttribute("href") ?? "";
        if (!href.includes("://")) link.href = new URL(href, this.#url).href;
      }
      const sheet = new CSSStyleSheet();
      sheet.replaceSync(css);
      this.#root.adoptedStyleSheets = [sheet];
      this.#root.replaceChildren(page.querySelector(".card") ?? document.createElement("slot"));
    }
  }

  /** The card's page; empty if it is private or an attribute is wrong; undefined if the server is away.
   * @param {string} url
   * @param {AbortSignal} signal */
  async function fetchCard(url, signal) {
    try {
      const reply = await fetch(url, { credentials: "omit", signal });
      const text = await reply.text();
      if (reply.ok) return text;
      console.warn(`${TAG}: ${reply.status} ${text}`);
      return [400, 404].includes(reply.status) ? "" : undefined;
    } catch {
      return undefined;
    }
  }

  customElements.define(TAG, SpinslipCard);
  document.addEventListener("spinslip-server", () => cards.forEach((card) => card.attributeChangedCallback()));
  document.addEventListener("visibilitychange", updateConnections);
  setInterval(() => document.hidden || cards.forEach((card) => card.refresh()), REFRESH_MS);
})();
