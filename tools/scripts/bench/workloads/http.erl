%% The server of samples/ports/http.jasm, in Erlang.
-module(http).
-export([main/1]).

-define(PAGE,
        <<"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: 6\r\n\r\nhello\n">>).
-define(NOT_FOUND, <<"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n">>).
-define(REFUSED,
        <<"HTTP/1.1 400 Bad Request\r\nConnection: close\r\nContent-Length: 0\r\n\r\n">>).

main(_) ->
    {ok, Listener} = gen_tcp:listen(0, [binary, {active, false}, {ip, loopback}, {reuseaddr, true},
                                        {nodelay, true}, {backlog, 1024}, {packet, http_bin},
                                        {packet_size, 16384}]),
    {ok, Port} = inet:port(Listener),
    io:format("listening on port ~b~n", [Port]),
    spawn(fun() -> accept(Listener) end),
    timer:sleep(infinity).

accept(Listener) ->
    {ok, Socket} = gen_tcp:accept(Listener),
    spawn(fun() -> accept(Listener) end),
    serve(Socket).

serve(Socket) ->
    case gen_tcp:recv(Socket, 0) of
        {ok, {http_request, 'GET', Target, Version}} -> headers(Socket, Target, Version =:= {1, 1});
        _ -> gen_tcp:send(Socket, ?REFUSED)
    end.

headers(Socket, Target, Stays) ->
    case gen_tcp:recv(Socket, 0) of
        {ok, http_eoh} ->
            gen_tcp:send(Socket, case Target of {abs_path, <<"/">>} -> ?PAGE; _ -> ?NOT_FOUND end),
            Stays andalso serve(Socket);
        {ok, {http_header, _, 'Connection', _, <<"close">>}} -> headers(Socket, Target, false);
        {ok, {http_header, _, _, _, _}} -> headers(Socket, Target, Stays);
        _ -> gen_tcp:send(Socket, ?REFUSED)
    end.
