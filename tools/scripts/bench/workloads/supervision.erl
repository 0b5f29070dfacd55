%% OTP's supervisor: children are started, used, and then stopped by it or by themselves.
%% Size: children for each of four supervisors.
-module(supervision).
-export([main/1, init/1, start_link/1, handle_call/3, handle_cast/2]).

main([]) -> measure(10000);
main([Size | _]) -> measure(list_to_integer(Size)).

measure(Size) ->
    Start = erlang:monotonic_time(microsecond),
    Result = run(Size),
    Stop = erlang:monotonic_time(microsecond),
    erlang:display({result, Result}),
    erlang:display({micros, Stop - Start}).

run(Each) ->
    Drivers = [spawn_monitor(fun() -> drive(Each) end) || _ <- [1, 2, 3, 4]],
    lists:sum([receive {'DOWN', Monitor, _, _, {shutdown, Sum}} -> Sum end || {_, Monitor} <- Drivers]).

drive(Each) ->
    {ok, Supervisor} = supervisor:start_link(?MODULE, supervisor),
    exit({shutdown, churn(Each, Supervisor, 0)}).

churn(0, _, Sum) -> Sum;
churn(N, Supervisor, Sum) ->
    {ok, Child} = supervisor:start_child(Supervisor, [N]),
    Value = gen_server:call(Child, value),
    case N rem 2 of
        0 -> supervisor:terminate_child(Supervisor, Child);
        1 -> gen_server:cast(Child, stop)
    end,
    churn(N - 1, Supervisor, Sum + Value).

start_link(Value) -> gen_server:start_link(?MODULE, Value, []).

init(supervisor) ->
    {ok, {#{strategy => simple_one_for_one},
          [#{id => child, start => {?MODULE, start_link, []}, restart => transient}]}};
init(Value) -> {ok, Value}.

handle_call(value, _, Value) -> {reply, Value, Value}.
handle_cast(stop, Value) -> {stop, normal, Value}.
