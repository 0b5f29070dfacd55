%% OTP's gen_server: sixteen clients call and cast to four servers that keep a map.
%% Size: calls per client.
-module(server_calls).
-export([main/1, init/1, handle_call/3, handle_cast/2]).

main([]) -> measure(15000);
main([Size | _]) -> measure(list_to_integer(Size)).

measure(Size) ->
    Start = erlang:monotonic_time(microsecond),
    Result = run(Size),
    Stop = erlang:monotonic_time(microsecond),
    erlang:display({result, Result}),
    erlang:display({micros, Stop - Start}).

run(Each) ->
    Servers = list_to_tuple([element(2, gen_server:start_link(?MODULE, [], [])) || _ <- [1, 2, 3, 4]]),
    Clients = [spawn_monitor(fun() -> exit(client(Each, Id, Servers, 0)) end) || Id <- lists:seq(1, 16)],
    lists:sum([receive {'DOWN', Monitor, _, _, Sum} -> Sum end || {_, Monitor} <- Clients]).

client(0, _, _, Sum) -> Sum;
client(N, Id, Servers, Sum) ->
    Server = element(1 + N rem 4, Servers),
    N rem 3 =:= 0 andalso gen_server:cast(Server, {put, Id, N}),
    client(N - 1, Id, Servers, Sum + gen_server:call(Server, {get, Id})).

init([]) -> {ok, #{}}.
handle_call({get, Key}, _, State) -> {reply, maps:get(Key, State, 0), State}.
handle_cast({put, Key, Value}, State) -> {noreply, State#{Key => Value}}.
