-- wrk's requests. Arguments: none for the URL as it is; "stamped"; "uncached"; "paced"; "plays SIZE";
-- "listens SIZE FIRST_TIME".
-- The tokens in the variable TOKENS are used in turn.

local threads = 0

function setup(thread)
  threads = threads + 1
  thread:set("thread_number", threads)
end

local tokens, sent = {}, 0

local function headers()
  sent = sent + 1
  return #tokens > 0 and { Authorization = "Bearer " .. tokens[sent % #tokens + 1] } or {}
end

-- As in the baseline, ids scatter over their index, and play n is stamped n seconds after its batch.
local function plays(size)
  local middles, parts, second, microsecond = {}, {}, nil, 0
  return function()
    if second ~= os.time() then
      second, microsecond = os.time(), thread_number
      for n = 1, size do
        middles[n] = ('","track_id":"i.%d.1","title":"Track 1 of %d","artist":"Artist %d","album":"Album 1",'
          .. '"duration_ms":215000,"seen_at":"%s'):format(n, n, n, os.date("!%FT%T", second + n))
      end
    end
    microsecond = microsecond + 2
    for n = 1, size do
      parts[n] = ('{"id":"%08x-0000-4000-8000-0000%08x%s.%06dZ"}'):format(
        math.random(0, 2 ^ 32 - 1), math.random(0, 2 ^ 32 - 1), middles[n], microsecond)
    end
    return wrk.format("POST", nil, headers(), '{"plays":[' .. table.concat(parts, ",") .. "]}")
  end
end

local function listens(size, time)
  local parts = {}
  local head = { Authorization = "Token " .. tokens[1], ["Content-Type"] = "application/json" }
  return function()
    for n = 1, size do
      time = time + 2 -- The other thread has the times between.
      parts[n] = ('{"listened_at":%d,"track_metadata":{"artist_name":"Artist %d","track_name":"Track 1 of %d",'
        .. '"release_name":"Album 1"}}'):format(time, n, n)
    end
    return wrk.format("POST", nil, head, '{"listen_type":"import","payload":[' .. table.concat(parts, ",") .. "]}")
  end
end

-- Each URL is new, and means the same card.
local function stamped()
  local before, after = wrk.format(nil, wrk.path .. "?t=STAMP"):match("(.*)STAMP(.*)")
  local stamp = thread_number * 1e12
  return function()
    stamp = stamp + 1
    return before .. stamp .. after
  end
end

-- Each is a card of another colour, which the server cannot reuse.
local function uncached()
  return wrk.format(nil, ("%s?accent=%06x"):format(wrk.path, math.random(2 ^ 24 - 1)))
end

function init(args)
  math.randomseed(os.time() * 2 + thread_number)
  for token in os.getenv("TOKENS"):gmatch("%S+") do
    tokens[#tokens + 1] = token
  end

  if args[1] == "plays" then
    request = plays(tonumber(args[2]))
  elseif args[1] == "listens" then
    request = listens(tonumber(args[2]), args[3] + thread_number)
  elseif args[1] == "paced" then
    request = plays(1)
    delay = function() return 20 end
  elseif args[1] == "stamped" then
    request = stamped()
  elseif args[1] == "uncached" then
    request = uncached
  else
    wrk.headers.Authorization = headers().Authorization
  end
end

function done(summary, latency)
  local errors = summary.errors
  print("answered: " .. summary.requests - errors.status)
  print("refused: " .. errors.status + errors.connect + errors.read + errors.write + errors.timeout)
  print("mean ms: " .. latency.mean / 1e3)
  print("longest ms: " .. latency.max / 1e3)
  print("seconds: " .. summary.duration / 1e6)
end
