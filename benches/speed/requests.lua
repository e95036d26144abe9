-- wrk's requests. Arguments: none for the URL as it is; "uncached"; "plays SIZE"; "listens SIZE FIRST_TIME".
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

-- Ids are random from their first digit, as the baseline's are, so that both scatter over the index.
local function plays(size)
  local tails, parts, stamped_at = {}, {}, nil
  return function()
    if stamped_at ~= os.time() then
      stamped_at = os.time()
      for n = 1, size do
        tails[n] = ('","seen_at":"%s","track_id":"i.%d.1","title":"Track 1 of %d","artist":"Artist %d",'
          .. '"album":"Album 1","duration_ms":215000}'):format(os.date("!%FT%TZ", stamped_at + n), n, n, n)
      end
    end
    for n = 1, size do
      parts[n] = ('{"id":"%08x-0000-4000-8000-0000%08x%s'):format(
        math.random(0, 2 ^ 32 - 1), math.random(0, 2 ^ 32 - 1), tails[n])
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

-- The server reuses a card only for the same URL.
local function uncached()
  return wrk.format(nil, ("%s?visitor=%d.%d"):format(wrk.path, thread_number, math.random(2 ^ 31)))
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
  elseif args[1] == "uncached" then
    request = uncached
  else
    wrk.headers.Authorization = headers().Authorization
  end
end

function done(summary)
  local errors = summary.errors
  print("answered: " .. summary.requests - errors.status)
  print("refused: " .. errors.status + errors.connect + errors.read + errors.write + errors.timeout)
  print("seconds: " .. summary.duration / 1e6)
end
