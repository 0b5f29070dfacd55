%% Small programs in styles that OTP's own code has little of, for choosing superinstructions. None
%% of them is a benchmark. main/1 runs the one that is named.
-module(idioms).
-export([main/1, recursion/0, numbers/0, lists/0, trees/0, floats/0, binaries/0, maps/0, library/0,
         messages/0, behaviours/0]).
-export([init/1, callback_mode/0, handle_event/4, handle_call/3, handle_cast/2, handle_info/2]).

main([Name]) -> ?MODULE:(list_to_atom(Name))().

times(0, _) -> ok;
times(N, Fun) -> Fun(N), times(N - 1, Fun).

random(N) -> random(N, 12345).
random(0, _) -> [];
random(N, Seed) -> [Seed rem 100000 | random(N - 1, (Seed * 1103515245 + 12345) band 16#7fffffff)].

recursion() ->
    {ackermann(2, 500), hanoi(18, a, b, c), choose(21, 10), ways(26), sudan(2, 1, 2), paths(10, 10),
     parts(55, 55), times(3000, fun nested/1), times(20000, fun(N) -> factorial(N rem 19) end),
     change(300, [1, 5, 10, 25, 50]), is_even(500000), hofstadter(28), edit("kitten-ish", "sitting")}.

ackermann(0, N) -> N + 1;
ackermann(M, 0) -> ackermann(M - 1, 1);
ackermann(M, N) -> ackermann(M - 1, ackermann(M, N - 1)).

hanoi(0, _, _, _) -> 0;
hanoi(N, From, To, Via) -> hanoi(N - 1, From, Via, To) + 1 + hanoi(N - 1, Via, To, From).

choose(_, 0) -> 1;
choose(N, N) -> 1;
choose(N, K) -> choose(N - 1, K - 1) + choose(N - 1, K).

ways(N) when N < 0 -> 0;
ways(0) -> 1;
ways(N) -> ways(N - 1) + ways(N - 3) + ways(N - 4).

sudan(0, X, Y) -> X + Y;
sudan(_, X, 0) -> X;
sudan(N, X, Y) -> Inner = sudan(N, X, Y - 1), sudan(N - 1, Inner, Inner + Y).

paths(X, Y) when X =:= 0; Y =:= 0 -> 1;
paths(X, Y) -> paths(X - 1, Y) + paths(X, Y - 1).

parts(0, _) -> 1;
parts(N, Most) when N < Most -> parts(N, N);
parts(_, 1) -> 1;
parts(N, Most) -> parts(N - Most, Most) + parts(N, Most - 1).

nested(N) when N > 100 -> N - 10;
nested(N) -> nested(nested(N + 11)).

factorial(0) -> 1;
factorial(N) -> N * factorial(N - 1).

change(0, _) -> 1;
change(Sum, [Coin | Others] = Coins) when Sum > 0 -> change(Sum - Coin, Coins) + change(Sum, Others);
change(_, _) -> 0.

is_even(0) -> true;
is_even(N) -> is_odd(N - 1).
is_odd(0) -> false;
is_odd(N) -> is_even(N - 1).

hofstadter(1) -> 1;
hofstadter(2) -> 1;
hofstadter(N) -> hofstadter(N - hofstadter(N - 1)) + hofstadter(N - hofstadter(N - 2)).

edit([], B) -> length(B);
edit(A, []) -> length(A);
edit([C | A], [C | B]) -> edit(A, B);
edit([_ | As] = A, [_ | Bs] = B) -> 1 + min(edit(As, Bs), min(edit(A, Bs), edit(As, B))).

numbers() ->
    {times(5000, fun(N) -> collatz(N, 0) end), times(30000, fun(N) -> gcd(N * 7919, 104729) end),
     times(20000, fun(N) -> is_prime(N + 1, 2) end), times(10000, fun(N) -> power(N, 65537, 1) end),
     mix(200000, 1, 0), times(20000, fun(N) -> ones(N * N, 0) + digits(N * 977, 0) end),
     squares(1, 300000, 0), search(list_to_tuple(lists:seq(1, 5000)), 20000, 0)}.

collatz(1, Steps) -> Steps;
collatz(N, Steps) when N rem 2 =:= 0 -> collatz(N div 2, Steps + 1);
collatz(N, Steps) -> collatz(3 * N + 1, Steps + 1).

gcd(A, 0) -> A;
gcd(A, B) -> gcd(B, A rem B).

is_prime(N, D) when D * D > N -> true;
is_prime(N, D) -> N rem D =/= 0 andalso is_prime(N, D + 1).

power(_, 0, Product) -> Product;
power(Base, E, Product) when E band 1 =:= 1 -> power(Base, E - 1, Product * Base rem 1000003);
power(Base, E, Product) -> power(Base * Base rem 1000003, E bsr 1, Product).

mix(0, _, Sum) -> Sum;
mix(N, X, Sum) ->
    A = (X bxor (X bsl 13)) band 16#ffffffff,
    B = A bxor (A bsr 17),
    mix(N - 1, B bor 1, (Sum * 33 + B) rem 998244353).

ones(0, Count) -> Count;
ones(N, Count) -> ones(N band (N - 1), Count + 1).

digits(N, Sum) when N < 10 -> Sum + N;
digits(N, Sum) -> digits(N div 10, Sum + N rem 10).

squares(I, Last, Sum) when I =< Last -> squares(I + 1, Last, Sum + I * I);
squares(_, _, Sum) -> Sum.

search(_, 0, Sum) -> Sum;
search(Tuple, N, Sum) -> search(Tuple, N - 1, Sum + halve(Tuple, N, 1, tuple_size(Tuple))).

halve(_, _, Low, High) when Low >= High -> Low;
halve(Tuple, Key, Low, High) ->
    Middle = (Low + High) div 2,
    if element(Middle, Tuple) < Key -> halve(Tuple, Key, Middle + 1, High);
       true -> halve(Tuple, Key, Low, Middle)
    end.

lists() ->
    Numbers = random(20000),
    {quick(Numbers), lists:foldl(fun insert/2, [], lists:sublist(Numbers, 900)), queens(8, 8),
     sieve(lists:seq(2, 8000)), orders(lists:seq(1, 8)), lists:sort(fun(A, B) -> A > B end, Numbers),
     by(fun(A, B) -> A rem 1000 < B rem 1000 end, Numbers), lists:keysort(2, [{x, N} || N <- Numbers]),
     times(10, fun(K) ->
                   Doubled = each(fun(X) -> X * K + 1 end, keep(fun(X) -> X band 3 > 0 end, Numbers)),
                   {total(Doubled), runs(back(Doubled, [])), pairs(Numbers, Numbers),
                    reduce(fun(X, Sum) -> Sum + X end, 0, Doubled), union(Numbers, Doubled)}
               end)}.

quick([]) -> [];
quick([Pivot | Rest]) -> quick([X || X <- Rest, X < Pivot]) ++ [Pivot | quick([X || X <- Rest, X >= Pivot])].

by(_, []) -> [];
by(Less, [Pivot | Rest]) ->
    {Low, High} = sides(Less, Pivot, Rest, [], []),
    by(Less, Low) ++ [Pivot | by(Less, High)].

sides(_, _, [], Low, High) -> {Low, High};
sides(Less, Pivot, [X | Rest], Low, High) ->
    case Less(X, Pivot) of
        true -> sides(Less, Pivot, Rest, [X | Low], High);
        false -> sides(Less, Pivot, Rest, Low, [X | High])
    end.

insert(X, [Y | Rest]) when Y < X -> [Y | insert(X, Rest)];
insert(X, Rest) -> [X | Rest].

union([A | As], [B | _] = Bs) when A =< B -> [A | union(As, Bs)];
union([_ | _] = As, [B | Bs]) -> [B | union(As, Bs)];
union([], Bs) -> Bs;
union(As, []) -> As.

queens(_, 0) -> [[]];
queens(Size, Row) -> [[Q | Qs] || Qs <- queens(Size, Row - 1), Q <- lists:seq(1, Size), is_safe(Q, Qs, 1)].

is_safe(_, [], _) -> true;
is_safe(Q, [Other | Rest], D) -> Q =/= Other andalso abs(Q - Other) =/= D andalso is_safe(Q, Rest, D + 1).

sieve([]) -> [];
sieve([P | Rest]) -> [P | sieve([N || N <- Rest, N rem P =/= 0])].

orders([]) -> [[]];
orders(Items) -> [[X | Rest] || X <- Items, Rest <- orders(Items -- [X])].

each(_, []) -> [];
each(Fun, [X | Rest]) -> [Fun(X) | each(Fun, Rest)].

keep(_, []) -> [];
keep(Test, [X | Rest]) -> case Test(X) of true -> [X | keep(Test, Rest)]; false -> keep(Test, Rest) end.

reduce(Fun, Sum, [X | Rest]) -> reduce(Fun, Fun(X, Sum), Rest);
reduce(_, Sum, []) -> Sum.

total([]) -> 0;
total([X | Rest]) -> X + total(Rest).

back([], Done) -> Done;
back([X | Rest], Done) -> back(Rest, [X | Done]).

pairs([A | As], [B | Bs]) -> [{A, B} | pairs(As, Bs)];
pairs(_, _) -> [].

runs([]) -> [];
runs([X | Rest]) -> case runs(Rest) of [{X, N} | Later] -> [{X, N + 1} | Later]; Later -> [{X, 1} | Later] end.

-record(node, {key, value = 0, left = nil, right = nil}).

trees() ->
    Keys = random(15000),
    Plain = lists:foldl(fun plant/2, leaf, Keys),
    Records = lists:foldl(fun count/2, nil, Keys),
    {[find(K, Records) || K <- Keys], drain(lists:foldl(fun(K, H) -> meld({K, 1, nil, nil}, H) end, nil, Keys)),
     lists:foldl(fun(K, T) -> setelement(1, red_black(K, T), b) end, e, Keys),
     times(10, fun(_) -> {height(mirror(Plain)), in_order(Plain, []), weight(full(13)), value(formula(12))} end)}.

plant(Key, leaf) -> {Key, leaf, leaf};
plant(Key, {Own, Left, Right}) when Key < Own -> {Own, plant(Key, Left), Right};
plant(Key, {Own, Left, Right}) -> {Own, Left, plant(Key, Right)}.

count(Key, nil) -> #node{key = Key};
count(Key, #node{key = Key, value = N} = Node) -> Node#node{value = N + 1};
count(Key, #node{key = Own} = Node) when Key < Own -> Node#node{left = count(Key, Node#node.left)};
count(Key, Node) -> Node#node{right = count(Key, Node#node.right)}.

find(Key, #node{key = Own, left = Left}) when Key < Own -> find(Key, Left);
find(Key, #node{key = Own, right = Right}) when Key > Own -> find(Key, Right);
find(_, #node{value = Value}) -> {ok, Value}.

mirror(leaf) -> leaf;
mirror({Key, Left, Right}) -> {Key, mirror(Right), mirror(Left)}.

height(leaf) -> 0;
height({_, Left, Right}) -> 1 + max(height(Left), height(Right)).

in_order(leaf, Later) -> Later;
in_order({Key, Left, Right}, Later) -> in_order(Left, [Key | in_order(Right, Later)]).

full(0) -> {nil, nil};
full(Depth) -> {full(Depth - 1), full(Depth - 1)}.

weight({nil, nil}) -> 1;
weight({Left, Right}) -> 1 + weight(Left) + weight(Right).

formula(0) -> {number, 2};
formula(N) when N rem 3 =:= 0 -> {negate, formula(N - 1)};
formula(N) -> {element(1 + N rem 2, {plus, minus}), formula(N - 1), formula(N - 1)}.

value({number, N}) -> N;
value({negate, A}) -> -value(A);
value({plus, A, B}) -> value(A) + value(B);
value({minus, A, B}) -> value(A) - value(B).

meld(nil, Heap) -> Heap;
meld(Heap, nil) -> Heap;
meld({A, Size, Left, Right}, {B, More, _, _} = Other) when A =< B -> {A, Size + More, meld(Right, Other), Left};
meld(First, Second) -> meld(Second, First).

drain(nil) -> [];
drain({Key, _, Left, Right}) -> [Key | drain(meld(Left, Right))].

red_black(Key, e) -> {r, e, Key, e};
red_black(Key, {Colour, A, Own, B}) when Key < Own -> balance(Colour, red_black(Key, A), Own, B);
red_black(Key, {Colour, A, Own, B}) -> balance(Colour, A, Own, red_black(Key, B)).

balance(b, {r, {r, A, X, B}, Y, C}, Z, D) -> {r, {b, A, X, B}, Y, {b, C, Z, D}};
balance(b, {r, A, X, {r, B, Y, C}}, Z, D) -> {r, {b, A, X, B}, Y, {b, C, Z, D}};
balance(b, A, X, {r, {r, B, Y, C}, Z, D}) -> {r, {b, A, X, B}, Y, {b, C, Z, D}};
balance(b, A, X, {r, B, Y, {r, C, Z, D}}) -> {r, {b, A, X, B}, Y, {b, C, Z, D}};
balance(Colour, A, X, B) -> {Colour, A, X, B}.

floats() ->
    Samples = [N / 977 || N <- random(300)],
    {[escape(0.0, 0.0, X / 30 - 2, Y / 30 - 1, 50) || X <- lists:seq(0, 90), Y <- lists:seq(0, 60)],
     area(fun(X) -> math:sin(X) * math:exp(-X) end, 0.0, 0.0001, 50000, 0.0),
     lorenz({1.0, 1.0, 1.0}, 20000), turn(20000, {0.6, 0.0, 0.8, 0.0}, {1.0, 0.0, 0.0, 0.0}),
     lists:foldl(fun(_, Beads) -> springs({0.0, 0.0}, Beads) end, [{X, 1.0, 0.0, 0.0} || X <- Samples], lists:seq(1, 100)), [column(I, 0, Samples, 0) || I <- lists:seq(0, 300)],
     times(200, fun(_) -> {spread(Samples), inner(Samples, Samples, 0.0)} end),
     lists:foldl(fun(_, All) -> [fall(P) || P <- All] end, [{X, 9.0, 1.0, 0.0} || X <- Samples], Samples)}.

escape(_, _, _, _, 0) -> 0;
escape(Re, Im, _, _, N) when Re * Re + Im * Im > 4.0 -> N;
escape(Re, Im, X, Y, N) -> escape(Re * Re - Im * Im + X, 2.0 * Re * Im + Y, X, Y, N - 1).

area(_, _, _, 0, Sum) -> Sum;
area(F, X, H, N, Sum) -> area(F, X + H, H, N - 1, Sum + (F(X) + F(X + H)) * H / 2).

lorenz(Point, 0) -> Point;
lorenz({X, Y, Z}, N) when is_float(X), is_float(Y), is_float(Z) ->
    lorenz({X + 0.01 * (Y - X), Y + 0.001 * (X * (28 - Z) - Y), Z + 0.001 * (X * Y - 2.6 * Z)}, N - 1).

turn(0, _, Facing) -> Facing;
turn(N, {A, B, C, D} = By, {W, X, Y, Z}) ->
    turn(N - 1, By, {A * W - B * X - C * Y - D * Z, A * X + B * W + C * Z - D * Y,
                     A * Y - B * Z + C * W + D * X, A * Z + B * Y - C * X + D * W}).

springs(_, []) -> [];
springs({PX, PY}, [{X, Y, U, V} | Beads]) when is_float(X), is_float(Y), is_float(U), is_float(V) ->
    Slack = 1 - 0.5 / math:sqrt((X - PX) * (X - PX) + (Y - PY) * (Y - PY) + 0.01),
    [{X + U * 0.01, Y + V * 0.01, U - (X - PX) * Slack, V - (Y - PY) * Slack} | springs({X, Y}, Beads)].

column(_, _, [], Sum) -> Sum;
column(I, J, [X | Rest], Sum) -> column(I, J + 1, Rest, Sum + X / ((I + J) * (I + J + 1) / 2 + I + 1)).

spread(Samples) ->
    Mean = lists:sum(Samples) / length(Samples),
    math:sqrt(lists:foldl(fun(X, Sum) -> Sum + (X - Mean) * (X - Mean) end, 0, Samples)).

inner([A | As], [B | Bs], Sum) -> inner(As, Bs, Sum + A * B);
inner([], [], Sum) -> Sum.

fall({X, Y, U, V}) when Y < 0.0 -> {X, -Y, U, -V * 0.9};
fall({X, Y, U, V}) -> Drag = math:sqrt(U * U + V * V) * 0.01, {X + U * 0.1, Y + V * 0.1, U - U * Drag, V - 0.98}.

binaries() ->
    Text = iolist_to_binary([[integer_to_list(N), " fields, and \"more\" text\n"] || N <- random(4000)]),
    Packed = << <<4:4, 5:4, N:16, 1:1, N:15, (N * 3):32, N:16/little, 3, "abc">> || N <- random(30000) >>,
    {adler(Text, 1, 0), lines(Text, 0), words(Text, <<>>, []), headers(Packed, []), base64:decode(base64:encode(Text)),
     << <<(C bxor 32)>> || <<C>> <= Text >>, [C || <<C/utf8>> <= Text], hex(Text, <<>>), field(Text, Text, 0, 0),
     varints(lists:foldl(fun varint/2, <<>>, random(30000)), 0, 0, 0), string:uppercase(Text), sums(Text, 0),
     [uri_string:parse(<<"http://example.org/a/b?c=", N>>) || N <- lists:seq($a, $z), _ <- lists:seq(1, 99)]}.

adler(<<Byte, Rest/binary>>, A, B) -> Next = (A + Byte) rem 65521, adler(Rest, Next, (B + Next) rem 65521);
adler(<<>>, A, B) -> B bsl 16 bor A.

lines(<<>>, N) -> N;
lines(<<$\n, Rest/binary>>, N) -> lines(Rest, N + 1);
lines(<<_, Rest/binary>>, N) -> lines(Rest, N).

sums(<<A:16, B:16, Rest/binary>>, Sum) -> sums(Rest, Sum + A + B);
sums(_, Sum) -> Sum.

words(<<C, Rest/binary>>, Word, Words) when C =:= $\s; C =:= $,; C =:= $\n -> words(Rest, <<>>, [Word | Words]);
words(<<C, Rest/binary>>, Word, Words) -> words(Rest, <<Word/binary, C>>, Words);
words(<<>>, _, Words) -> Words.

field(<<$,, Rest/bits>>, Whole, From, Size) -> [binary_part(Whole, From, Size) | field(Rest, Whole, From + Size + 1, 0)];
field(<<C, Rest/bits>>, Whole, From, Size) when C < 128 -> field(Rest, Whole, From, Size + 1);
field(<<>>, _, _, _) -> [].

headers(<<4:4, Words:4, Id:16, Flag:1, Offset:15, Address:32, Port:16/little, Size, Body:Size/binary,
          Rest/binary>>, Seen) ->
    headers(Rest, [{Words + Flag, Id, Offset, Address, Port, Body} | Seen]);
headers(<<>>, Seen) -> Seen.

hex(<<High:4, Low:4, Rest/binary>>, Done) -> hex(Rest, <<Done/binary, (High + $a), (Low + $a)>>);
hex(<<>>, Done) -> Done.

varint(N, Done) when N < 128 -> <<Done/binary, N>>;
varint(N, Done) -> varint(N bsr 7, <<Done/binary, 1:1, N:7>>).

varints(<<1:1, Part:7, Rest/binary>>, Shift, N, Sum) -> varints(Rest, Shift + 7, Part bsl Shift + N, Sum);
varints(<<0:1, Part:7, Rest/binary>>, Shift, N, Sum) -> varints(Rest, 0, 0, Sum + Part bsl Shift + N);
varints(<<>>, _, _, Sum) -> Sum.

maps() ->
    Keys = random(30000),
    Counts = lists:foldl(fun(K, Map) -> maps:update_with(K rem 5000, fun(N) -> N + 1 end, 1, Map) end, #{}, Keys),
    {maps:fold(fun(K, V, Sum) -> Sum + K * V end, 0, maps:map(fun(_, V) -> V * 2 end, Counts)),
     maps:filter(fun(K, _) -> K > 99 end, Counts), tally(Keys, #{}), chains(5000, #{1 => 0}),
     lists:foldl(fun book/2, #{balance => 0, entries => 0, largest => 0, owner => nobody}, Keys),
     [Y || #{kind := point, y := Y} <- [#{kind => point, x => K, y => K + 1} || K <- Keys]]}.

tally([], Map) -> Map;
tally([K | Rest], Map) ->
    case Map of
        #{{k, K} := N} -> tally(Rest, Map#{{k, K} := N + 1});
        _ -> tally(Rest, Map#{{k, K} => 1})
    end.

chains(0, Known) -> Known;
chains(N, Known) -> chains(N - 1, element(2, chain(N, Known))).

chain(N, Known) ->
    case maps:find(N, Known) of
        {ok, Length} -> {Length, Known};
        error ->
            {Length, More} = chain(case N band 1 of 0 -> N div 2; 1 -> 3 * N + 1 end, Known),
            {Length + 1, maps:put(N, Length + 1, More)}
    end.

book(Sum, #{balance := Balance, entries := N, largest := Largest} = Account) ->
    Account#{balance := Balance + Sum, entries := N + 1, largest := max(Sum, Largest)}.

library() ->
    Keys = random(5000),
    Pairs = [{K, K} || K <- Keys],
    {ok, Tokens, _} = erl_scan:string("lists:foldl(fun(X, S) when X > 3 -> S + X; (_, S) -> S end, 0, lists:seq(1, 3000))."),
    {ok, Forms} = erl_parse:parse_exprs(Tokens),
    {erl_eval:exprs(Forms, []), dict:to_list(dict:from_list(Pairs)), sets:to_list(sets:from_list(Keys)),
     lists:foldl(fun(K, T) -> gb_trees:enter(K, K, T) end, gb_trees:empty(), Keys), gb_sets:from_list(Keys),
     lists:foldl(fun(K, A) -> array:set(K, array:get(K div 2, A), A) end, array:new(), Keys),
     lists:foldl(fun(K, Q) -> queue:in(K, queue:drop(queue:in(K, Q))) end, queue:new(), Keys),
     orddict:from_list(Pairs), lists:flatten(io_lib:format("~p ~w", [Pairs, Keys])), lists:usort(Keys),
     [string:lexemes(string:trim(lists:concat([" a ", K, " b"])), " ") || K <- Keys], [rand:uniform(K + 1) || K <- Keys]}.

messages() ->
    Table = ets:new(cache, [public]),
    Bank = spawn(fun() -> bank(0, Table) end),
    Workers = [spawn_monitor(fun() -> times(5000, fun(N) -> ask(Bank, {add, Id, N}) end) end) || Id <- lists:seq(1, 8)],
    [receive {'DOWN', Monitor, process, Pid, normal} -> ok end || {Pid, Monitor} <- Workers],
    Last = lists:foldl(fun(_, Next) -> spawn_link(fun() -> relay(Next) end) end, self(), lists:seq(1, 100)),
    times(500, fun(N) -> Last ! N, receive M when is_integer(M) -> ok after 5000 -> exit(late) end end),
    times(300, fun(N) -> self() ! {later, N} end),
    times(300, fun(N) -> receive {later, N} -> ok end end),
    divide(1, 20000).

ask(Server, Request) ->
    Tag = make_ref(),
    Server ! {self(), Tag, Request},
    receive {Tag, Answer} -> Answer end.

bank(Total, Table) ->
    receive
        {From, Tag, {add, Key, N}} ->
            case ets:lookup(Table, Key) of
                [{_, Old}] -> ets:insert(Table, {Key, Old + N});
                [] -> ets:insert(Table, {Key, N})
            end,
            From ! {Tag, Total},
            bank(Total + N, Table);
        stop -> Total
    end.

relay(Next) -> receive stop -> ok; N -> Next ! N + 1, relay(Next) end.

divide(N, N) -> N;
divide(Low, High) ->
    Parent = self(),
    Middle = (Low + High) div 2,
    Child = spawn(fun() -> Parent ! {self(), divide(Low, Middle)} end),
    divide(Middle + 1, High) + receive {Child, Sum} -> Sum end.

behaviours() ->
    {ok, Door} = gen_statem:start(?MODULE, door, []),
    times(10000, fun(N) -> gen_statem:call(Door, N) end),
    times(500, fun(_) ->
                   {ok, Stack} = gen_server:start_link(?MODULE, stack, []),
                   times(20, fun(N) -> gen_server:cast(Stack, N), Stack ! noise, gen_server:call(Stack, pop) end),
                   gen_server:stop(Stack)
               end).

init(door) -> {ok, open, 0};
init(stack) -> {ok, []}.
callback_mode() -> handle_event_function.
handle_event({call, From}, N, open, Sum) -> {next_state, shut, Sum + N, [{reply, From, Sum}]};
handle_event({call, From}, _, shut, Sum) -> {next_state, open, Sum, [{reply, From, ok}]}.
handle_call(pop, _, [Top | Rest]) -> {reply, Top, Rest}.
handle_cast(Item, Stack) -> {noreply, [Item | Stack]}.
handle_info(_, Stack) -> {noreply, Stack}.
