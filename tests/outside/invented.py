"""Years of invented listening, and covers of plain shapes."""

import colorsys
import random
import struct
import zlib
from datetime import UTC, datetime, timedelta

ALBUMS = {
    "The Harbour Lights": ["Low Water", "North Pier"],
    "Åsa Lindqvist": ["Vinterljus"],
    "Marrow & Pine": ["Timberline", "Slow Burn"],
    "Kite Season": ["Paper Weather"],
    "Night Ferry": ["Last Crossing"],
    "Okonomi": ["Neon Orchard"],
    "Juniper Falls": ["Field Notes"],
    "Delta Sleepers": ["Silt"],
}
WORDS = ["Low", "Quiet", "Amber", "Winter", "Hollow", "Open", "Salt", "Glass"]
THINGS = ["Tide", "Signal", "Window", "Road", "Lantern", "Morning", "Static", "Garden", "Engine"]


def history_csv(days: int) -> str:
    """Whole albums in the afternoons and evenings, up to yesterday. Tastes drift from month to month."""
    chance = random.Random(4)
    albums = [(artist, album) for artist, names in ALBUMS.items() for album in names]
    titles = [f"{word} {thing}" for word in WORDS for thing in THINGS]
    chance.shuffle(titles)
    today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    rows = ["time,artist,album,title"]
    for age in range(days, 0, -1):
        known = albums if age < 200 else albums[:-3]
        weights = [1 + (place * 7 + age // 30) % 9 for place in range(len(known))]
        for hour in chance.sample([8, 9, 13, 16, 17, 18, 19, 20, 21, 22], chance.choice([0, 1, 1, 2, 2, 3, 5])):
            place = chance.choices(range(len(known)), weights)[0]
            for number, title in enumerate(titles[place * 7 : place * 7 + chance.randint(2, 7)]):
                time = today - timedelta(days=age) + timedelta(hours=hour, minutes=4 * number)
                rows.append(f"{time:%FT%TZ},{albums[place][0]},{albums[place][1]},{title}")
    return "\n".join(rows)


def cover_png(name: str, side: int = 360) -> bytes:
    """A sun over bands of colour."""
    chance = random.Random(name)
    hue, horizon, radius = chance.random(), chance.uniform(0.5, 0.7) * side, chance.uniform(0.14, 0.3) * side
    sun = (chance.uniform(0.3, 0.7) * side, horizon - chance.uniform(-0.3, 1.2) * radius)

    def pixel(x: int, y: int) -> bytes:
        if y >= horizon:
            colour = (hue + 0.5, 0.34 - 0.05 * ((y - horizon) // (side / 12)), 0.45)
        elif (x - sun[0]) ** 2 + (y - sun[1]) ** 2 < radius**2:
            colour = (hue + 0.1, 0.86, 0.9)
        else:
            colour = (hue + 0.12 * y / side, 0.42 + 0.35 * y / side, 0.6)
        return bytes(round(255 * part) for part in colorsys.hls_to_rgb(*colour))

    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    lines = b"".join(b"\0" + b"".join(pixel(x, y) for x in range(side)) for y in range(side))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(lines)) + chunk(b"IEND", b"")
