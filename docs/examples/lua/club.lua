local DOOR, FLOOR = throng.point(20, 10), throng.point(30, 10)
local GUESTS, CAPACITY = 0, 25

local function is_inside(agent)
    return agent:position().x > DOOR.x + 1
end

-- Leaves, which club.xml names.

throng.instant("IsInside", is_inside)

throng.action("Dance", {
    inputs = { around = "point" },
    outputs = { dances = "number" },
    start = function(me)
        me:move_to(throng.random_place_near(me:get("around"), 7, me:radius()))
        return "running"
    end,
    tick = function(me)
        if me:status() == "moving" or me:status() == "pending" then
            return "running"
        end
        me:set("dances", me:get("dances") + 1)
        return "success"
    end,
    halt = function(me)
        me:stop()
    end,
})

throng.instant("SayGoodbye", function(me)
    throng.publish("tired", { dances = me:value("dances") })
end)

-- Handlers, which drive the scene.

throng.subscribe("tired", function(message)
    throng.set_scene_value("dances", (throng.scene_value("dances") or 0) + message.arguments.dances)
    message.sender:despawn()
end)

throng.on("step", function()
    if throng.tick() % 10 == 0 then
        throng.spawn(GUESTS, { 1, 1 + 18 * math.random() })
    end
    local dancers = #throng.nearby(FLOOR, 9)
    local has_room = dancers < (if throng.is_open("door") then CAPACITY else CAPACITY - 10)
    if has_room ~= throng.is_open("door") then
        throng.set_open("door", has_room)
        print(`the door {if has_room then "opens" else "closes"} after {throng.scene_value("dances") or 0} dances`)
    end
end)
