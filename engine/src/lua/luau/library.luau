-- All that a script can reach. Whatever is not put in `globals` here, it cannot.
local tools = ...
local note, spend, unknown = tools.note, tools.spend, tools.unknown

-- Answers the calls to the engine. Each entry sets it anew.
local host

local function pick(from, names)
    local picked = {}
    for _, name in string.split(names, " ") do
        picked[name] = from[name]
    end
    return picked
end

local function strict(what, members)
    return setmetatable(members, { __index = function(_, name) unknown(what, members, name) end })
end

local globals = pick(_G, "assert error ipairs rawequal rawget rawlen rawset select setmetatable "
    .. "type typeof unpack bit32")

-- Errors

local function check_memory(ok, ...)
    -- If `note` itself was short of memory, it has not seen this.
    if not ok and (... == "not enough memory" or ... == "error in error handling") then
        tools.exhaust()
    end
    return ok, ...
end

function globals.pcall(action, ...)
    return check_memory(xpcall(action, note, ...))
end

local function handle(handler, ok, ...)
    if ok then
        return ok, ...
    end
    return ok, (handler(...))
end

function globals.xpcall(action, handler, ...)
    return handle(handler, check_memory(xpcall(action, note, ...)))
end

local function enter(answer, action, argument)
    host = answer
    return check_memory(xpcall(action, note, argument))
end

-- No addresses

local function text(value)
    local kind = type(value)
    if kind == "function" then
        return kind
    elseif kind == "table" then
        local meta = getmetatable(value)
        -- A protected metatable may only pretend to have a `__tostring`, so it is not left to the VM.
        local own = type(meta) == "table" and rawget(meta, "__tostring")
        return if own then own(value) else kind
    end
    return tostring(value)
end
globals.tostring = text

function globals.getmetatable(value)
    return if type(value) == "table" then getmetatable(value) else nil
end

local function check_key_order(entries)
    local has_addresses = false
    for key in next, entries do
        local kind = type(key)
        has_addresses = has_addresses or kind == "table" or kind == "function"
    end
    if has_addresses then
        error("a table with tables or functions as keys has no fixed order to go through; keep a list", 0)
    end
    return entries
end

function globals.next(entries, key)
    return next(if key == nil then check_key_order(entries) else entries, key)
end

function globals.pairs(entries)
    return pairs(check_key_order(entries))
end

function globals.__sequence(first, ...)
    return if type(first) == "table" then check_key_order(first) else first, ...
end

-- Work that the VM does in one go counts too, at 16 items or bytes to the unit.

local function metered(action, size)
    return function(...)
        local items = size(...)
        if items > 64 then
            spend(items / 16)
        end
        return action(...)
    end
end

local function length(value)
    return if type(value) == "table" or type(value) == "string" then rawlen(value) else 0
end

globals.tonumber = metered(tonumber, length)
globals.utf8 = pick(utf8, "char charpattern codes")
for name, action in pick(utf8, "codepoint len offset") do
    globals.utf8[name] = metered(action, length)
end

local tables = pick(table, "clone create freeze isfrozen pack unpack")
for name, action in pick(table, "clear concat find maxn") do
    tables[name] = metered(action, length)
end
tables.sort = metered(table.sort, function(list) return 16 * length(list) end)
tables.insert = metered(table.insert, function(list, _, item) return if item == nil then 0 else length(list) end)
tables.remove = metered(table.remove, function(list, place) return if place == nil then 0 else length(list) end)
tables.move = metered(table.move, function(_, first, last) return (tonumber(last) or 0) - (tonumber(first) or 0) end)
globals.table = strict("function of `table`", tables)

local strings = pick(string, "byte char gmatch gsub len lower match rep reverse split sub upper")
strings.find = metered(string.find, length)
function strings.format(pattern, ...)
    local values = table.pack(...)
    for index = 1, values.n do
        local value = values[index]
        if type(value) == "table" or type(value) == "function" or type(value) == "userdata" then
            values[index] = text(value)
        elseif value ~= value and type(value) == "number" then
            values[index] = math.abs(value) -- The sign of a NaN differs between CPUs.
        end
    end
    return string.format(pattern, table.unpack(values, 1, values.n))
end
globals.string = strict("function of `string`", strings)
getmetatable("").__index = strings

-- Arithmetic. C++ may fuse a product and a sum, and Lua does not.

local maths = pick(math, "abs ceil clamp deg floor fmod frexp huge isfinite isinf isnan ldexp max min modf pi "
    .. "rad round sign sqrt")
for name, action in tools.math do
    maths[name] = action
end

function maths.lerp(from, to, share)
    return if share == 1 then to else from + (to - from) * share
end

function maths.map(value, low, high, new_low, new_high)
    return new_low + (value - low) * (new_high - new_low) / (high - low)
end

function maths.random(low, high)
    local unit = host(tools.functions.random)
    if low == nil then
        return unit
    elseif high == nil then
        low, high = 1, low
    end
    low, high = math.ceil(low), math.floor(high)
    if not (low <= high) then
        error("math.random: the range is empty", 0)
    end
    return low + math.floor(unit * (high - low + 1))
end
globals.math = strict("function of `math`", maths)

local vectors = pick(vector, "abs ceil clamp create floor max min one sign zero")
vectors.lerp = maths.lerp

local function dot(a, b)
    return a.x * b.x + a.y * b.y + a.z * b.z
end
vectors.dot = dot

function vectors.cross(a, b)
    return vector.create(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)
end

function vectors.magnitude(a)
    return math.sqrt(dot(a, a))
end

function vectors.normalize(a)
    return a / math.sqrt(dot(a, a))
end
globals.vector = strict("function of `vector`", vectors)

-- The engine

local function calls(numbers)
    local stubs = {}
    for name, number in numbers do
        stubs[name] = function(first, ...)
            if rawequal(first, stubs) then
                error(`write throng.{name} with a dot, not a colon`, 0)
            end
            return host(number, first, ...)
        end
    end
    return stubs
end

local throng, definitions = calls(tools.functions), {}

-- So that a loop's budget runs out before it has flooded the host.
local PRINT_WORK = 1000

function globals.print(...)
    local values = table.pack(...)
    for index = 1, values.n do
        values[index] = text(values[index])
    end
    spend(PRINT_WORK)
    host(tools.functions.print, table.concat(values, " ", 1, values.n))
end
throng.print = globals.print

function throng.point(x, y)
    return vector.create(x, y, 0)
end

function throng.distance(a, b)
    local x, y = (a.x or a[1]) - (b.x or b[1]), (a.y or a[2]) - (b.y or b[2])
    return math.sqrt(x * x + y * y)
end

for _, kind in { "action", "instant", "on", "subscribe" } do
    throng[kind] = function(name, body)
        if table.isfrozen(definitions) then
            error(`throng.{kind} can be called only from the top level of a script`, 0)
        end
        table.insert(definitions, { kind = kind, name = name, body = body, line = tools.line() })
    end
end
globals.throng = strict("function of `throng`", throng)

local agent_metatable = { __index = strict("method of an agent", calls(tools.methods)), __tostring = tools.name }
function agent_metatable.__newindex()
    error("an agent has no fields; use `set_value` and a key of its blackboard", 0)
end

return setmetatable(globals, { __index = tools.global }), enter, definitions, agent_metatable
