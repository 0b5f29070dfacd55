%% ?SHOW(Expression) prints its line and what it gives or raises. ?TRACE(Expression) also prints the
%% top of the stack trace. id/1 keeps the compiler from working a value out beforehand.
-compile([nowarn_unused_function, nowarn_export_all, export_all]).

-define(SHOW(Expression), show(?LINE, fun() -> Expression end, 0)).
-define(TRACE(Expression), show(?LINE, fun() -> Expression end, 2)).

id(Term) -> ?MODULE:same(Term).
same(Term) -> Term.

show(Line, Fun, Depth) ->
    Outcome = try Fun()
              catch Class:Reason:Trace -> {raised, Class, Reason, lists:sublist(Trace, Depth)}
              end,
    io:format("~w: ~0p~n", [Line, portable(Outcome)]).

%% Pids, references and funs print differently in each VM, and maps in each release.
portable(Pid) when is_pid(Pid) -> if Pid =:= self() -> '#self'; true -> '#pid' end;
portable(Reference) when is_reference(Reference) -> '#ref';
portable(Fun) when is_function(Fun) -> '#fun';
portable([Head | Tail]) -> [portable(Head) | portable(Tail)];
portable(Tuple) when is_tuple(Tuple) -> list_to_tuple(portable(tuple_to_list(Tuple)));
portable(Map) when is_map(Map) -> {'#map', lists:sort(portable(maps:to_list(Map)))};
portable(Other) -> Other.

%% Every message that has come, once this process has had all that was sent to it.
flush() ->
    self() ! '#end',
    flush([]).

flush(Messages) ->
    receive
        '#end' -> lists:reverse(Messages);
        Message -> flush([Message | Messages])
    end.

next() -> receive Message -> Message after 60000 -> timeout end.

%% How a process that runs the fun ends.
ending(Fun) ->
    {Pid, Monitor} = spawn_monitor(Fun),
    receive {'DOWN', Monitor, process, Pid, Reason} -> Reason end.

until(Holds) ->
    case Holds() of
        true -> true;
        false -> timer:sleep(1), until(Holds)
    end.
