-module(busy_ports).
-export([main/1]).
-define(HERE, {127, 0, 0, 1}).
-define(BLOCK, <<0:8000000>>).

main(_) ->
    show(program, program()),
    show(socket, socket()).

%% The child reads nothing until it is told to, by a signal.
program() ->
    Script = "trap 'exec cat >/dev/null' USR1; echo; while :; do sleep 0.02; done",
    Port = open_port({spawn_executable, "/bin/sh"}, [{args, ["-c", Script]}, eof]),
    receive {Port, {data, _}} -> ok end,
    {os_pid, Child} = erlang:port_info(Port, os_pid),
    %% One after the other: on BEAM, a writer that meets another in the port may wait for its reply.
    Start = fun() ->
        Pid = writer(fun() -> port_command(Port, ?BLOCK) end, 3),
        {Pid, await_status(Pid, suspended)}
    end,
    {[Writer, Victim], Statuses} = lists:unzip([Start() || _ <- [1, 2]]),
    Offered = port_command(Port, "x", [nosuspend]),
    exit(Victim, kill),
    Killed = end_of(Victim),
    os:cmd("kill -USR1 " ++ integer_to_list(Child)),
    [Statuses, Offered, Killed, end_of(Writer), port_close(Port)].

%% Of two writers, the first to find the socket busy only waits.
socket() ->
    {ok, Listener} = gen_tcp:listen(0, [binary, {ip, ?HERE}, {active, false}]),
    {ok, Number} = inet:port(Listener),
    {ok, Socket} = gen_tcp:connect(?HERE, Number, []),
    {ok, Peer} = gen_tcp:accept(Listener),
    Writers = [writer(fun() -> ok = gen_tcp:send(Socket, ?BLOCK) end, 20) || _ <- [1, 2]],
    Statuses = await_statuses(Writers, [suspended, waiting]),
    {ok, All} = gen_tcp:recv(Peer, 40000000),
    [Statuses, byte_size(All), [end_of(Pid) || Pid <- Writers]].

writer(Write, Times) ->
    {Pid, _} = spawn_monitor(fun() -> [Write() || _ <- lists:seq(1, Times)] end),
    Pid.

await_status(Pid, Wanted) -> await_statuses([Pid], [Wanted]).

await_statuses(Pids, Wanted) -> await_statuses(Pids, Wanted, 5000).
await_statuses(Pids, Wanted, Tries) ->
    case lists:sort([element(2, process_info(Pid, status)) || Pid <- Pids]) of
        Found when Found =:= Wanted; Tries =:= 0 -> Found;
        _ -> timer:sleep(2), await_statuses(Pids, Wanted, Tries - 1)
    end.

end_of(Pid) -> receive {'DOWN', _, process, Pid, Reason} -> Reason end.

show(Name, Value) -> io:format("~s: ~w~n", [Name, Value]).
