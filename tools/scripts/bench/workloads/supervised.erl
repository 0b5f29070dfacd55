%% Starts a supervisor and its one server, and has the server print a line.
-module(supervised).
-export([main/1, init/1, start_link/0, handle_call/3]).

main(_) ->
    {ok, _} = supervisor:start_link(supervised, supervisor),
    gen_server:call(supervised, {greet, "world"}).

init(server) -> {ok, []};
init(supervisor) -> {ok, {#{}, [#{id => server, start => {supervised, start_link, []}}]}}.

start_link() -> gen_server:start_link({local, supervised}, supervised, server, []).

handle_call({greet, Name}, _, State) ->
    io:format("hello, ~s~n", [Name]),
    {reply, ok, State}.
