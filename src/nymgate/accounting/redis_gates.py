"""Rate and concurrency counters in Redis: one round trip to enter, and at most one to leave."""

import contextlib

import msgspec
from redis.asyncio import Redis, RedisError

from nymgate.accounting.redis_ledger import unreachable
from nymgate_middleware.quota.gates import Closed, Gate, Weights

# A gate is two keys: calls by the time that they lapse, and their weights with the total.
_COMMON = """
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local id, gates = ARGV[1], cjson.decode(ARGV[2])

local function remove(i, call)
  local weight = redis.call('HGET', KEYS[2 * i], call)
  if weight then
    redis.call('HINCRBY', KEYS[2 * i], 'total', 0 - weight)
    redis.call('HDEL', KEYS[2 * i], call)
  end
  redis.call('ZREM', KEYS[2 * i - 1], call)
end

local function add(i, gate)
  redis.call('ZADD', KEYS[2 * i - 1], now + gate.span, id)
  redis.call('HSET', KEYS[2 * i], id, gate.weight)
  redis.call('HINCRBY', KEYS[2 * i], 'total', gate.weight)
  redis.call('PEXPIRE', KEYS[2 * i - 1], gate.span)
  redis.call('PEXPIRE', KEYS[2 * i], gate.span)
end
"""
_ENTER = """
local closed, longest = nil, -1
for i, gate in ipairs(gates) do
  for _, call in ipairs(redis.call('ZRANGEBYSCORE', KEYS[2 * i - 1], '-inf', now)) do
    remove(i, call)
  end
  local excess = (redis.call('HGET', KEYS[2 * i], 'total') or 0) + gate.weight - gate.limit
  if excess > 0 then
    local wait = gate.leased and 0 or gate.span
    local oldest = redis.call('ZRANGE', KEYS[2 * i - 1], 0, math.min(excess, 200), 'WITHSCORES')
    for at = 1, #oldest, 2 do
      excess = excess - (redis.call('HGET', KEYS[2 * i], oldest[at]) or 0)
      if excess <= 0 then
        wait = math.min(wait, oldest[at + 1] - now)
        break
      end
    end
    if wait > longest then closed, longest = i, wait end
  end
end
if closed then return {closed - 1, longest} end
for i, gate in ipairs(gates) do add(i, gate) end
"""
_REWEIGH = """
for i, gate in ipairs(gates) do
  remove(i, id)
  if gate.weight > 0 then add(i, gate) end
end
"""
_RENEW = """
for i, gate in ipairs(gates) do
  if redis.call('ZADD', KEYS[2 * i - 1], 'XX', 'CH', now + gate.span, id) == 1 then
    redis.call('PEXPIRE', KEYS[2 * i - 1], gate.span)
    redis.call('PEXPIRE', KEYS[2 * i], gate.span)
  end
end
"""


class RedisGates:
    def __init__(self, redis: Redis, prefix: str, lease_seconds: float) -> None:
        """A place among the calls in flight is leased, so that a dead worker's places come free."""
        self._redis = redis
        self._prefix = prefix
        self._lease = lease_seconds
        self._enter, self._reweigh, self._renew = (
            redis.register_script(_COMMON + body) for body in (_ENTER, _REWEIGH, _RENEW)
        )
        self._leased: dict[str, Weights] = {}

    async def enter(self, call_id: str, weights: Weights) -> Closed | None:
        try:
            closed = await self._enter(*self._arguments(call_id, weights))
        except RedisError:
            raise unreachable() from None
        if closed:
            return Closed(weights[closed[0]][0], closed[1] / 1000)
        if leased := [(gate, weight) for gate, weight in weights if gate.seconds is None]:
            self._leased[call_id] = leased
        return None

    async def leave(self, call_id: str, weights: Weights) -> None:
        self._leased.pop(call_id, None)
        # A request counts from its arrival, so one that stays in the log is left alone.
        changed = [(gate, weight) for gate, weight in weights if gate.weighs_tokens or not weight]
        with contextlib.suppress(RedisError):
            await self._reweigh(*self._arguments(call_id, changed))

    async def maintain(self) -> None:
        async with self._redis.pipeline(transaction=False) as pipeline:
            for call_id, weights in list(self._leased.items()):
                await self._renew(*self._arguments(call_id, weights), client=pipeline)
            await pipeline.execute()

    def _arguments(self, call_id: str, weights: Weights) -> tuple[list[str], list[str | bytes]]:
        keys = [f"{self._prefix}{kind}:{g.key}" for g, _ in weights for kind in ("log", "weights")]
        gates = [{**self._described(gate), "weight": weight} for gate, weight in weights]
        return keys, [call_id, msgspec.json.encode(gates)]

    def _described(self, gate: Gate) -> dict[str, int]:
        span = round((gate.seconds or self._lease) * 1000)
        return {"limit": gate.limit, "span": span, "leased": gate.seconds is None}
