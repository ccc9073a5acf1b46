"""The budget counters' scripts.

An account is a hash of what is spent (s1 to s3) and held (h1 to h3). Amounts travel as strings and
are added by Redis itself, since Lua's numbers would round them. KEYS[1] has each hold under its id,
KEYS[2] the time that each one's lease ends, and the rest are accounts.
"""

_COMMON = """
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function balances()
  local all = {}
  for i = 3, #KEYS do
    local balance = redis.call('HMGET', KEYS[i], 's1', 's2', 's3', 'h1', 'h2', 'h3')
    if not balance[1] then return nil end
    all[i - 2] = balance
  end
  return all
end

local function answer(placed, all)
  return cjson.encode({placed, all or cjson.null})
end
"""

READ = _COMMON + "return answer(false, balances())"

# ARGV: the hold's id, the hold, its lease in milliseconds, and the checks. Each check is an
# account, a metric, and the most that may be spent and held there already.
RESERVE = (
    _COMMON
    + """
local all = balances()
if not all then return answer(false) end
for _, check in ipairs(cjson.decode(ARGV[4])) do
  local balance = all[check[1]]
  if balance[check[2]] + balance[check[2] + 3] > check[3] then return answer(false, all) end
end
for metric, amount in ipairs(cjson.decode(ARGV[2]).amounts) do
  for i = 3, #KEYS do redis.call('HINCRBY', KEYS[i], 'h' .. metric, amount) end
end
redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
redis.call('ZADD', KEYS[2], now + ARGV[3], ARGV[1])
return answer(true, all)
"""
)

# ARGV: the hold's id, and the three amounts spent. Only the first settlement of a hold counts.
SETTLE = (
    _COMMON
    + """
local hold = redis.call('HGET', KEYS[1], ARGV[1])
redis.call('HDEL', KEYS[1], ARGV[1])
redis.call('ZREM', KEYS[2], ARGV[1])
if not hold then return answer(false) end
local amounts = cjson.decode(hold).amounts
for i = 3, #KEYS do
  if redis.call('EXISTS', KEYS[i]) == 1 then
    for metric, amount in ipairs(amounts) do
      redis.call('HINCRBY', KEYS[i], 's' .. metric, ARGV[metric + 1])
      -- An account that was evicted and started again never had this hold.
      if amount ~= '0' and redis.call('HINCRBY', KEYS[i], 'h' .. metric, '-' .. amount) < 0 then
        redis.call('HSET', KEYS[i], 'h' .. metric, 0)
      end
    end
  end
end
return answer(true, balances())
"""
)

# ARGV: whether to start missing accounts, and for each its total, its refund and its expiry.
CATCH_UP = """
for i, entry in ipairs(cjson.decode(ARGV[2])) do
  local key = KEYS[i + 2]
  if redis.call('EXISTS', key) == 1 then
    for metric, total in ipairs(entry[1]) do
      local refund = entry[2][metric]
      if redis.call('HINCRBY', key, 's' .. metric, refund) < tonumber(total) then
        redis.call('HSET', key, 's' .. metric, total)
      end
    end
  elseif ARGV[1] == '1' then
    local total = entry[1]
    redis.call('HSET', key, 's1', total[1], 's2', total[2], 's3', total[3])
    redis.call('HSET', key, 'h1', 0, 'h2', 0, 'h3', 0)
    redis.call('EXPIREAT', key, entry[3])
  end
end
"""

# ARGV: the lease in milliseconds, then the ids of the living holds. Gives holds that have expired.
RENEW = (
    _COMMON
    + """
for i = 2, #ARGV do redis.call('ZADD', KEYS[2], 'XX', now + ARGV[1], ARGV[i]) end
local expired = {}
for _, id in ipairs(redis.call('ZRANGEBYSCORE', KEYS[2], '-inf', now, 'LIMIT', 0, 2000)) do
  local hold = redis.call('HGET', KEYS[1], id)
  if hold then table.insert(expired, hold) else redis.call('ZREM', KEYS[2], id) end
end
return expired
"""
)
