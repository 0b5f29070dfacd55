%% Modules that are called by name before they exist, and exceptions that a last call raises.
%% error: crashed: why
-module(late_modules).
-export([main/1, same/1, by_name/2, applied/3, through/1]).

same(X) -> X.
by_name(Class, Reason) -> erlang:Class(Reason).
applied(Module, Function, Arguments) -> apply(Module, Function, Arguments).
through(Fun) -> Fun(why).

main(_) ->
    logger:set_primary_config(level, none),
    [io:format("~w~n", [top_of(Fun)]) || Fun <- [
        fun() -> ?MODULE:by_name(error, why) end,
        fun() -> ?MODULE:by_name(throw, why) end,
        fun() -> ?MODULE:applied(erlang, error, [why]) end,
        fun() -> ?MODULE:applied(erlang, error, [why, [1, 2]]) end,
        fun() -> ?MODULE:through(fun erlang:error/1) end]],
    Folder = "late_modules_" ++ os:getpid(),
    ok = file:make_dir(Folder),
    %% A timer gives the scheduler other work, so that modules are loaded elsewhere.
    erlang:send_after(100000, self(), never),
    appear(Folder),
    ok = file:del_dir_r(Folder).

top_of(Fun) ->
    {_, Monitor} = spawn_monitor(Fun),
    receive {'DOWN', Monitor, _, _, {Why, Trace}} -> {Why, [{M, F, A} || {M, F, A, _} <- Trace]} end.

appear(Folder) ->
    File = fun(Name) -> filename:join(Folder, atom_to_list(Name) ++ ".beam") end,
    ok = file:write_file(File(off_the_path), beam(off_the_path)),
    show(off_the_path),
    true = code:add_patha(Folder),
    show(off_the_path),
    show(written_later),
    show(written_later),
    ok = file:write_file(File(written_later), beam(written_later)),
    show(written_later),
    ok = file:write_file(File(wanted_by_many), beam(wanted_by_many)),
    Module = ?MODULE:same(wanted_by_many),
    Monitors = [element(2, spawn_monitor(fun() -> exit(Module:pair(N, [N])) end))
                || N <- lists:seq(1, 30)],
    io:format("~w~n", [[receive {'DOWN', M, _, _, Pair} -> Pair end || M <- Monitors]]).

show(Module) ->
    io:format("~w~n", [try Module:pair(a, {b}) catch error:Why:Trace -> {Why, hd(Trace)} end]).

beam(Name) ->
    Variables = [{var, 1, 'A'}, {var, 1, 'B'}],
    {ok, Name, Beam} = compile:forms([
        {attribute, 1, module, Name}, {attribute, 1, export, [{pair, 2}]},
        {function, 1, pair, 2, [{clause, 1, Variables, [], [{tuple, 1, Variables}]}]}]),
    Beam.
