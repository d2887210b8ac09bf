//! What scripts cannot reach, keep or use up.

use super::*;

#[test]
fn files_the_clock_and_addresses_are_out_of_reach() {
    let names = "os io require loadstring load debug getfenv setfenv collectgarbage gcinfo newproxy coroutine buffer _G";
    for name in names.split(' ') {
        assert_fails(starting("", &format!("print({name})")), 3, "is not available in the sandbox");
    }
    for name in ["math.randomseed", "math.noise", "string.pack", "vector.angle"] {
        assert_fails(starting("", &format!("{name}(1)")), 3, "unknown function");
    }
    let printed = output(
        "local t = {}
        print(t, print, tostring(t), `{t}`, string.format('%*', t), ('%*'):format(print), getmetatable(''))
        print(setmetatable({}, { __tostring = function() return 'own' end }), string.format('%f', 0/0))",
    );
    assert_eq!(printed, ["table function table table table function nil", "own nan"]);
    for loop_head in ["for _ in t do end", "for _ in pairs(t) do end", "for _ in next, t do end"] {
        assert_fails(
            starting("", &format!("local t = {{ [{{}}] = 1 }} {loop_head}")),
            3,
            "no fixed order",
        );
    }
}

#[test]
fn arithmetic_is_that_of_libm() {
    let body = "local x = 0.7 print(math.sin(x), math.tan(1e15), math.exp(x), math.log(x), math.pow(x, 2.3), math.atan(x, 2), 3^2)";
    let (x, printed) = (0.7, output(body));
    let numbers: Vec<f64> = printed[0].split(' ').map(|number| number.parse().unwrap()).collect();
    let wanted = [
        libm::sin(x),
        libm::tan(1e15),
        libm::exp(x),
        libm::log(x),
        libm::pow(x, 2.3),
        libm::atan2(x, 2.0),
        9.0,
    ];
    assert_eq!(numbers, wanted);
    for text in ["\nlocal x = 2 ^ 0.3", "\nprint(`{2^2^3}`)", "local x = 1\nx ^= 3"] {
        assert!(refusal(text).starts_with("test.lua:2: `^` differs between CPUs"), "{text}");
    }
}

#[test]
fn no_state_survives_a_call() {
    for (top, body) in [
        ("", "count = 1"),
        ("count = 0", "count += 1"),
        ("local count = 0", "count += 1"),
        ("local count: number?", "count = 1"),
        ("local seen = {}", "seen.x = 1"),
        ("local seen = { { 1 } }", "table.insert(seen[1], 2)"),
        ("local seen = {}", "rawset(seen, 1, 2)"),
        ("local seen = {}", "setmetatable(seen, {})"),
        ("local seen = setmetatable({}, {})", "getmetatable(seen).x = 1"),
        ("local seen = table.freeze({ {} })", "seen[1].x = 1"),
        ("local seen = { [{}] = 1 } local list = { seen }", "list[1].x = 1"),
        ("", "math.pi = 3"),
        ("", "throng.count = 1"),
        ("", "getmetatable(throng).count = 1"),
    ] {
        assert_fails(starting(top, body), 3, "keep state in a blackboard");
    }
    for (text, cause) in [
        (
            "do local n = 0\nfunction count() n += 1 end end",
            "test.lua:2: this function keeps a local",
        ),
        (
            "local function make() local t = {}\nreturn function() t.x = 1 end end throng.on('step', make())",
            "test.lua:2: this function keeps a local",
        ),
        (
            "local n = 0 local n = {}\nthrong.on('step', function() n.x = 1 end)",
            "test.lua:2: this function keeps a local",
        ),
        ("local words = string.gmatch('a b', '%a')", "an iterator is kept"),
        ("local weak = setmetatable({}, { __mode = 'v' })", "a weak table"),
    ] {
        assert!(refusal(text).contains(cause), "{}", refusal(text));
    }
}

#[test]
fn ordinary_lua_means_what_it_always_does() {
    let text = r#"--!strict
    type Pair<T> = { first: T, second: (T) -> T }
    local a: number, b: { [string]: number } = 1, { x = 2 }
    local unset: Pair<
        number
    >? print("top", unset)
    local sign = if a > 0 then if a > 5 then "big" else "small" elseif a < 0 then "minus" else if a == 0 then 0 else 1
    local text = [==[ local ]] ^ end ]==] .. 'in \' ^' .. `do {a} \{ {({ 5 })[1]} \u{41} ^` -- end ^
    --[[ function
    ]] local function fibonacci(n) if n < 2 then return n else return fibonacci(n - 1) + fibonacci(n - 2) end end
    local squares = {}
    for _, n in(function() for _ in {} do end return { 1, 2, 3 } end)()do squares[n] = n^2 end
    repeat local done = true until done
    const floor = math.floor
    throng.on("start", function()
        local total = throng.distance({ 1, 2 }, throng.point(1, 2))
        local function add(n) total += n end
        for _, n in ipairs(squares) do add(n) end
        for word in string.gmatch("4 5", "%d") do add(tonumber(word)) end
        local list = table.clone(squares)
        table.sort(list, function(x, y) return x > y end)
        print(a, b.x, unset, sign, fibonacci(10), floor(total), table.concat(list, ","), next({}))
        print(text, xpcall(error, function(cause) return cause.code end, { code = 3 }))
        error("here")
    end)"#;
    let (printed, errors) = run(&mut yard(1, script(text)), 1);
    assert_eq!(
        printed,
        ["top nil", "1 2 nil small 55 23 9,4,1 nil", " local ]] ^ end in ' ^do 1 { 5 A ^ false 3"]
    );
    assert_eq!(errors[0].to_string(), "test.lua:24: here");
}

#[test]
fn an_endless_loop_is_stopped_with_its_line() {
    for body in [
        "while true do end",
        "while true do pcall(function() while true do end end) end",
        "xpcall(function() repeat until false end, function() return 1 end) print('went on')",
        "table.sort({ 1, 2, 3 }, function() while true do end end)",
        "string.find(string.rep('a', 60), string.rep('a*', 30) .. 'b')",
        "table.move({}, 1, 2e9, 1)",
        "local t = {} while true do table.insert(t, 1, 0) end",
        "while true do throng.nearby({1, 1}, 5) end",
        "local s = string.rep('a', 1e6) for _ = 1, 9 do utf8.len(s) end",
        "local s = string.rep('1', 1e6) for _ = 1, 9 do tonumber(s) end",
    ] {
        assert_fails(starting("", body).budget(20_000), 3, "the budget of 20000 is spent");
    }
    assert_fails(
        starting("", "local function f() return 1 + f() end pcall(f) print('went on')"),
        3,
        "endless recursion",
    );
    let body = "local function f() pcall(string.gsub, 'a', 'a', f) end f() print('went on')";
    assert_fails(starting("", body), 3, "endless recursion");
    assert!(
        refusal("\nwhile true do table.move({}, 1, 1e9, 1) end")
            .starts_with("test.lua:2: the budget")
    );

    // The leaf fails from then on, at no cost, until it is mended.
    let text = "throng.instant('Spin', function()\nwhile true do end\nend)";
    let (mut simulation, [agent, _]) =
        pair(script(text).budget(1000), "<Spin _onFailure='failures := failures + 1'/>");
    let errors = run(&mut simulation, 5).1;
    assert_eq!((errors.len(), errors[0].line()), (1, Some(2)));
    assert_eq!(simulation.number(agent, "failures").unwrap(), 5.0);
    simulation
        .set_script(script("throng.instant('Spin', function() print('mended') end)"))
        .unwrap();
    assert_eq!(prints(&mut simulation, 1), ["mended"; 2]);
}

#[test]
fn runaway_memory_is_stopped_with_its_line() {
    for body in [
        "local t = {} while true do t[#t + 1] = {} end",
        "local s = 'x' while true do s ..= s end",
        "string.rep('x', 1e9)",
        "while true do throng.tick() end",
        "pcall(table.create, 1e7) print('went on')",
        "while true do pcall(function() local t = {} while true do t = { t } end end) end",
        "local t = {} while true do t[#t + 1] = throng.bounds() end",
    ] {
        assert_fails(starting("", body).memory(1 << 20), 3, "more than 1048576 bytes of memory");
    }
    assert!(refusal("\nlocal s = string.rep('x', 1e9)").starts_with("test.lua:2: more than"));
}

#[test]
fn the_memory_limit_does_not_depend_on_what_a_vm_ran_before() {
    // Each step leaves garbage, until the last call spawns for as long as its memory lasts.
    let text = "throng.on('step', function()
        for n = 1, if throng.tick() < 6 then 13 * throng.tick() else 1e9 do
            local junk = { string.rep('x', 900 + n), tostring(n), table.create(n) }
            if throng.tick() == 6 then throng.spawn(0, throng.random_place()) end
        end
    end)";
    let outcomes = [false, true].map(|forgets| {
        let (mut simulation, _) = pair(script(text).memory(1 << 20), "<AlwaysSuccess/>");
        prints(&mut simulation, 5);
        if forgets {
            simulation.release_scratch();
        }
        (run(&mut simulation, 1).1, simulation.agent_count(), simulation.state_hash())
    });
    assert_eq!(outcomes[0], outcomes[1]);
    assert!(outcomes[0].0[0].to_string().contains("bytes of memory") && outcomes[0].1 > 100);

    // A call that needs most of its memory does all once.
    let body = "print('before') throng.spawn(0, {1, 1}) local big = string.rep('x', 800000) print(throng.agent_count())";
    let (mut simulation, _) = pair(starting("", body).memory(1 << 20), "<AlwaysSuccess/>");
    assert_eq!(prints(&mut simulation, 1), ["before", "3"]);
}

#[test]
fn math_has_luaus_constants() {
    let format = "string.format('%.6f %.6f %.6f %.6f', math.e, math.tau, math.phi, math.sqrt2)";
    let printed = output(&format!("print({format}, math.isnan(math.nan))"));
    assert_eq!(printed, ["2.718282 6.283185 1.618034 1.414214 true"]);
}
