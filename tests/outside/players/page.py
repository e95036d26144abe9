"""What the Players page tells the owner to type."""

import html
import re
import ssl
import urllib.parse
import urllib.request


def settings_for(player: str, sign_in_link: str, tls: ssl.SSLContext) -> list[str]:
    browser = urllib.request.build_opener(
        urllib.request.HTTPCookieProcessor(), urllib.request.HTTPSHandler(context=tls)
    )
    form, _, fields = sign_in_link.partition("?")
    browser.open(form, fields.encode(), timeout=60).close()
    with browser.open(urllib.parse.urljoin(form, "players"), timeout=60) as reply:
        page = reply.read().decode()
    settings = re.findall(f'<code aria-label="{re.escape(player)}">(.*?)</code>', page, re.DOTALL)
    assert settings, f"the Players page has nothing for {player}"
    return [html.unescape(setting) for setting in settings]
