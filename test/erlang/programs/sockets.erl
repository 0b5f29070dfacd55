-module(sockets).
-export([main/1]).
-define(HERE, {127, 0, 0, 1}).

main(_) ->
    [begin
         {_, Monitor} = spawn_monitor(fun() -> io:format("~s: ~w~n", [Name, Case()]) end),
         receive {'DOWN', Monitor, _, _, Reason} -> normal = Reason end
     end || {Name, Case} <- [
        {passive, fun passive/0}, {active, fun active/0}, {packets, fun packets/0},
        {lines, fun lines/0}, {http, fun http/0}, {too_large, fun too_large/0},
        {half_close, fun half_close/0}, {handing_over, fun handing_over/0},
        {refusals, fun refusals/0}, {reset, fun reset/0}, {never_reads, fun never_reads/0},
        {one_large_write, fun one_large_write/0},
        {dead_owner, fun dead_owner/0}, {flushed, fun flushed/0}, {options, fun options/0},
        {related_options, fun related_options/0}, {lingering, fun lingering/0},
        {names, fun names/0}, {udp, fun udp/0}]].

pair(Options) -> pair(Options, Options).
pair(ForClient, ForServer) ->
    {ok, Listener} = gen_tcp:listen(0, [binary, {ip, ?HERE}, {active, false} | ForServer]),
    {ok, Port} = inet:port(Listener),
    {ok, Client} = gen_tcp:connect(?HERE, Port, [binary, {active, false} | ForClient]),
    {ok, Server} = gen_tcp:accept(Listener),
    ok = gen_tcp:close(Listener),
    {Client, Server}.

next() ->
    receive Message -> [Part || Part <- tuple_to_list(Message), not is_port(Part)] end.

passive() ->
    {A, B} = pair([]),
    Early = gen_tcp:recv(B, 0, 5),
    ok = gen_tcp:send(A, ["ab", [<<"cd">>, $e]]),
    First = gen_tcp:recv(B, 2),
    ok = inet:setopts(B, [list]),
    Second = gen_tcp:recv(B, 3),
    ok = gen_tcp:close(A),
    Last = gen_tcp:recv(B, 0),
    [Early, First, Second, Last, gen_tcp:send(A, "x"), gen_tcp:close(A)].

active() ->
    {A, B} = pair([{packet, 1}]),
    [ok = gen_tcp:send(A, [N]) || N <- lists:seq(1, 5)],
    ok = inet:setopts(B, [{active, once}]),
    Once = next(),
    ok = inet:setopts(B, [{active, 2}]),
    Counted = [next() || _ <- [1, 2, 3]],
    Passive = gen_tcp:recv(B, 0),
    ok = inet:setopts(B, [{active, true}]),
    Refused = gen_tcp:recv(B, 0),
    ok = gen_tcp:close(A),
    [Once, Counted, Passive, Refused | [next() || _ <- [1, 2]]].

packets() ->
    [begin
         {A, B} = pair([{packet, Header}]),
         Sent = [binary:copy(<<Header>>, Size) || Size <- Sizes],
         spawn_link(fun() -> [ok = gen_tcp:send(A, Packet) || Packet <- Sent] end),
         [gen_tcp:recv(B, 0) =:= {ok, Packet} || Packet <- Sent]
     end || {Header, Sizes} <- [{1, [0, 255]}, {2, [1, 65535, 0]}, {4, [3000000, 7]}]].

lines() ->
    {A, B} = pair([], [{packet, line}]),
    ok = gen_tcp:send(A, "one\r\ntw"),
    First = gen_tcp:recv(B, 0),
    Early = gen_tcp:recv(B, 0, 5),
    ok = gen_tcp:send(A, "o\n"),
    [First, Early, gen_tcp:recv(B, 0)].

http() ->
    {A, B} = pair([], [{packet, http_bin}]),
    ok = gen_tcp:send(A, "GET /a HTTP/1.1\r\nhost: b\r\n: e\r\nX-c: d\r\n\r\nPUT * HTTP/1.0\r\n"),
    [gen_tcp:recv(B, 0) || _ <- lists:seq(1, 6)].

too_large() ->
    {A, B} = pair([], [{packet, 4}, {packet_size, 100}]),
    ok = gen_tcp:send(A, <<101:32>>),
    gen_tcp:recv(B, 0).

half_close() ->
    {A, B} = pair([{exit_on_close, false}]),
    ok = gen_tcp:send(A, "ask"),
    ok = gen_tcp:shutdown(A, write),
    Asked = gen_tcp:recv(B, 3),
    Ended = gen_tcp:recv(B, 0),
    ok = gen_tcp:send(B, "answer"),
    [Asked, Ended, gen_tcp:recv(A, 6)].

handing_over() ->
    {A, B} = pair([{packet, 1}], [{packet, 1}, {active, true}]),
    ok = gen_tcp:send(A, "before"),
    receive {tcp, B, _} = Message -> self() ! Message end,
    Parent = self(),
    Heir = spawn(fun() -> Parent ! {heard, [next() || _ <- [1, 2]]} end),
    ok = gen_tcp:controlling_process(B, Heir),
    Again = gen_tcp:controlling_process(B, self()),
    ok = gen_tcp:send(A, "after"),
    [Again, next()].

refusals() ->
    {ok, Listener} = gen_tcp:listen(0, [{ip, ?HERE}]),
    {ok, Port} = inet:port(Listener),
    Taken = gen_tcp:listen(Port, [{ip, ?HERE}]),
    Late = gen_tcp:accept(Listener, 5),
    ok = gen_tcp:close(Listener),
    [Taken, Late, gen_tcp:accept(Listener), gen_tcp:connect(?HERE, Port, []),
     catch gen_tcp:listen(0, [{packet, 3}])].

reset() ->
    {A, B} = pair([{linger, {true, 0}}], [{show_econnreset, true}]),
    ok = gen_tcp:close(A),
    gen_tcp:recv(B, 0).

never_reads() ->
    {A, _} = pair([{send_timeout, 20}, {send_timeout_close, true}], []),
    Block = <<0:800000>>,
    Fill = fun Fill() ->
               case gen_tcp:send(A, Block) of ok -> Fill(); Error -> Error end
           end,
    Fill().

%% The write that fills the queue does not wait, and a close leaves nothing in the mailbox.
one_large_write() ->
    {A, B} = pair([]),
    ok = gen_tcp:send(A, <<0:80000000>>),
    {ok, All} = gen_tcp:recv(B, 10000000),
    Trapped = process_flag(trap_exit, true),
    ok = inet:setopts(B, [{active, true}]),
    Monitor = monitor(port, B),
    ok = gen_tcp:close(A),
    receive {'DOWN', Monitor, port, B, _} -> ok = gen_tcp:close(B) end,
    process_flag(trap_exit, Trapped),
    [byte_size(All), receive {tcp_closed, B} -> closed; {'EXIT', B, _} -> exit after 0 -> none end].

dead_owner() ->
    {A, B} = pair([]),
    Owner = spawn(fun() -> receive stop -> ok end end),
    ok = gen_tcp:controlling_process(A, Owner),
    Monitor = monitor(port, A),
    Owner ! stop,
    receive {'DOWN', Monitor, port, A, _} -> [gen_tcp:recv(B, 0), erlang:port_info(A)] end.

flushed() ->
    {A, B} = pair([{high_watermark, 100000000}], []),
    ok = gen_tcp:send(A, <<0:80000000>>),
    Parent = self(),
    spawn_link(fun() -> {ok, All} = gen_tcp:recv(B, 10000000), Parent ! {got, byte_size(All)} end),
    ok = gen_tcp:close(A),
    next().

options() ->
    {A, B} = pair([{nodelay, true}, {keepalive, true}, {packet, 2}]),
    [inet:getopts(B, [nodelay, keepalive, packet, active, mode]),
     inet:setopts(B, [{nodelay, 7}]), inet:sockname(A) =:= inet:peername(B)].

related_options() ->
    Read = fun(Options, Names) ->
               {ok, Listener} = gen_tcp:listen(0, [{ip, ?HERE} | Options]),
               inet:getopts(Listener, Names)
           end,
    {A, B} = pair([{delay_send, true}], [{packet, line}, {recbuf, 200000}]),
    ok = gen_tcp:send(A, [binary:copy(<<"a">>, 100000), "\n"]),
    {ok, Line} = gen_tcp:recv(B, 0),
    {ok, U} = gen_udp:open(0, [{ip, ?HERE}, {active, false}, {buffer, 3}]),
    {ok, AtU} = inet:port(U),
    ok = gen_udp:send(U, ?HERE, AtU, "abcdef"),
    {ok, {_, _, Datagram}} = gen_udp:recv(U, 0),
    [byte_size(Line), Datagram, Read([{buffer, 100}, {recbuf, 200000}], [buffer]),
     Read([{high_watermark, 100}], [low_watermark]), Read([{low_watermark, 99999}], [high_watermark]),
     Read([{linger, {true, 3}}], [linger]),
     inet:setopts(A, [{packet, 1}, {packet, 2}]), inet:setopts(A, [{packet, 4}, {mode, other}]),
     inet:getopts(A, [packet]),
     catch gen_tcp:listen(0, [inet6, {ip, ?HERE}]), catch gen_tcp:connect(?HERE, 1, [{backlog, 1}]),
     [catch gen_udp:open(0, [{ip, ?HERE}, Option])
      || Option <- [{packet, 2}, {send_timeout, 1}, {backlog, 1}, {linger, {true, 1}}]]].

%% A linger of zero drops the queue and resets. Any other lets the close wait for the reader.
lingering() ->
    {A, B} = pair([{linger, {true, 1}}], [{show_econnreset, true}]),
    ok = gen_tcp:send(A, <<0:160000000>>),
    {_, Reader} = spawn_monitor(fun() -> exit(drain(B, 0)) end),
    ok = gen_tcp:close(A),
    {C, D} = pair([{linger, {true, 0}}], [{show_econnreset, true}]),
    ok = gen_tcp:send(C, <<0:160000000>>),
    ok = gen_tcp:close(C),
    [receive {'DOWN', Reader, _, _, Outcome} -> Outcome end, element(2, drain(D, 0))].

drain(Socket, Count) ->
    case gen_tcp:recv(Socket, 0) of
        {ok, Bytes} -> drain(Socket, Count + byte_size(Bytes));
        End -> {Count, End}
    end.

names() ->
    {ok, Listener} = gen_tcp:listen(0, [{ip, ?HERE}]),
    {ok, Port} = inet:port(Listener),
    [inet:getaddr("127.0.0.1", inet), inet:getaddr("::1", inet6, 60000),
     element(1, gen_tcp:connect("localhost", Port, []))].

udp() ->
    {ok, A} = gen_udp:open(0, [binary, {ip, ?HERE}, {active, false}]),
    {ok, B} = gen_udp:open(0, [{ip, ?HERE}, {active, 1}]),
    {ok, {_, AtA}} = inet:sockname(A),
    {ok, AtB} = inet:port(B),
    ok = gen_udp:send(A, ?HERE, AtB, "there"),
    [udp, ?HERE, AtA, There] = next(),
    ok = gen_udp:send(B, {?HERE, AtA}, <<"back">>),
    {ok, {?HERE, AtB, Back}} = gen_udp:recv(A, 0),
    [There, next(), Back, gen_udp:recv(A, 0, 5), gen_udp:close(A), gen_udp:recv(A, 0)].
