local function agent_number(agent)
    return string.match(tostring(agent), "%d+")
end

-- Short enough to stand beside a pin.
local function show(value)
    local kind = type(value)
    if kind == "number" then
        return string.format(if value % 1 == 0 then "%.15g" else "%.6g", value)
    elseif kind == "vector" then
        return string.format(if value.z == 0 then "(%.2f, %.2f)" else "(%.2f, %.2f, %.2f)", value.x, value.y, value.z)
    elseif kind == "string" then
        return '"' .. string.sub(value, 1, 200) .. (if #value > 200 then '"...' else '"')
    elseif kind == "userdata" then
        return "agent " .. agent_number(value)
    elseif kind == "table" then
        local text = #value .. (if #value == 1 then " agent" else " agents")
        for index = 1, math.min(#value, 8) do
            text ..= (if index == 1 then ": " else ", ") .. agent_number(value[index])
        end
        return if #value > 8 then text .. ", ..." else text
    end
    return if value == nil then "none" else tostring(value)
end

local function note(node, what, ...)
    local values = {}
    for index = 1, select("#", ...) do
        values[index] = show((select(index, ...)))
    end
    throng.tick(node, what, values)
end
