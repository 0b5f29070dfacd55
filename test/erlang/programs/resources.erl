%% A zlib stream is a term like any other: it can be sent, stored and handed over.
-module(resources).
-export([main/1]).

main(_) ->
    Z = zlib:open(),
    ok = zlib:deflateInit(Z),
    Table = ets:new(streams, [public]),
    ets:insert(Table, {stream, Z}),
    Early = zlib:deflate(Z, "one "),
    garbage_collect(),
    {Heir, Watch} = spawn_monitor(fun() ->
        receive go -> ok end,
        exit(zlib:deflate(ets:lookup_element(Table, stream, 2), "two", finish))
    end),
    ok = zlib:set_controlling_process(Z, Heir),
    show(attempt(fun() -> zlib:deflate(Z, "not mine") end)),
    Heir ! go,
    receive {'DOWN', Watch, _, _, Late} -> show(zlib:uncompress([Early, Late])) end,

    Finished = zlib:open(),
    ok = zlib:deflateInit(Finished),
    zlib:deflate(Finished, "a", finish),
    show(attempt(fun() -> zlib:deflate(Finished, "lost", finish) end)),
    ok = zlib:close(Finished),
    [show(attempt(Call)) || Call <- [
        fun() -> zlib:close(Finished) end, fun() -> zlib:close(make_ref()) end,
        fun() -> zlib:close(atomics:new(1, [])) end, fun() -> atomics:get(Finished, 1) end]].

attempt(Call) -> try Call() catch error:Reason -> Reason end.
show(Term) -> io:format("~w~n", [Term]).
