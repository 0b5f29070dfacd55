%% Raising, catching, and the shapes of stack traces.
-module(exceptions).
-include("show.hrl").

main(_) -> reasons(), catching(), traces().

only(one) -> 1.
fails(Class) -> erlang:Class(reason), never.
deep(0, Fun) -> Fun(), never;
deep(N, Fun) -> id([deep(N - 1, Fun)]).

reasons() ->
    ?TRACE(only(id(two))),
    ?TRACE({ok, _} = id(error)),
    ?TRACE(case id(3) of 1 -> a end),
    ?TRACE(begin X = id(1), if X > 2 -> a end end),
    ?TRACE(try id(1) of 2 -> a catch _:_ -> b end),
    ?TRACE(id(nowhere:at_all(1, 2))),
    ?TRACE(id(lists:nothing(1))),
    ?TRACE(id(a) + id(1)),
    ?TRACE(-id(a)),
    ?TRACE(id(1) div id(0)),
    ?TRACE(element(3, id({a}))),
    ?TRACE(hd(id([]))),
    ?TRACE(length(id(a))),
    ?TRACE(id(atom_to_list(id(1)))),
    ?TRACE(id(maps:get(k, id(#{})))),
    ?TRACE(id(binary:at(id(<<>>), 0))),
    ?TRACE(id(ets:lookup(id(nowhere), 1))),
    ?TRACE(id(nobody) ! hello),
    ?TRACE(receive after id(soon) -> ok end),
    ?TRACE(id((id(1)):f(2))),
    ?TRACE(erlang:raise(error, bare, id([{m, f, 1}, {fun id/1, [1]}]))),
    ?TRACE(error(custom, [1, 2])),
    ?TRACE(error(custom, none, [{error_info, #{cause => because}}])).

catching() ->
    ?SHOW([catch fails(throw), catch fails(exit), catch id(fine)]),
    ?SHOW(case catch fails(error) of {'EXIT', {Reason, [Top | _]}} -> {Reason, Top} end),
    ?SHOW(catch [catch fails(exit), throw(outer)]),
    [?TRACE(try fails(Class) catch other:_ -> wrong end) || Class <- [throw, exit, error]],
    [?TRACE(try fails(Class) after put(cleaned, Class) end) || Class <- [throw, exit, error]],
    ?SHOW(get(cleaned)),
    ?TRACE(try fails(exit) catch C:R:T -> erlang:raise(C, {again, R}, T) end),
    ?SHOW(try fails(exit) catch _:R:T -> erlang:raise(id(unknown), R, T) end),
    ?SHOW(try try fails(throw) after catch fails(exit) end catch C:R -> {C, R} end),
    ?SHOW(try throw(id(near)) catch throw:Thrown -> Thrown end),
    ?SHOW(try deep(100000, fun() -> throw(far) end) catch far -> caught end),
    ?SHOW(ending(fun() -> exit({stop, 1}) end)),
    ?SHOW(try list_to_existing_atom(id("no atom is so named")) catch error:badarg -> unknown end).

traces() ->
    ?SHOW(try deep(3, fun() -> error(x) end)
          catch _:_:T -> [{F, A} || {?MODULE, F, A, _} <- T, F =/= show] end),
    ?SHOW(erlang:system_flag(backtrace_depth, 1) > 1),
    ?SHOW(try deep(3, fun() -> error(x) end) catch _:_:T -> length(T) end),
    ?SHOW(erlang:system_flag(backtrace_depth, 8)),
    ?SHOW(try atom_to_list(id(1))
          catch C:R:T -> lists:flatten(erl_error:format_exception(C, R, [hd(T)])) end).
