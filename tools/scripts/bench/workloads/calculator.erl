%% Lists of characters, records and exceptions: scan, parse and evaluate formulas.
%% Size: rounds.
-module(calculator).
-export([main/1]).

main([]) -> measure(60000);
main([Size | _]) -> measure(list_to_integer(Size)).

measure(Size) ->
    Start = erlang:monotonic_time(microsecond),
    Result = run(Size),
    Stop = erlang:monotonic_time(microsecond),
    erlang:display({result, Result}),
    erlang:display({micros, Stop - Start}).

-record(state, {variables, steps = 0, deepest = 0, failures = 0, total = 0}).

run(Rounds) ->
    #state{steps = Steps, failures = Failures, total = Total} =
        lists:foldl(fun once/2, #state{}, lists:seq(1, Rounds)),
    Steps + Failures + Total.

once(N, State) ->
    {Tree, []} = sum(scan("(x + 17) * (y + 3 * x) + 1000 / (y * x) + " ++ integer_to_list(N))),
    try value(Tree, 0, State#state{variables = [{x, N rem 50}, {y, N rem 7}]}) of
        {Value, After} -> After#state{total = After#state.total + Value}
    catch throw:zero -> State#state{failures = State#state.failures + 1}
    end.

scan([]) -> [];
scan([$\s | Rest]) -> scan(Rest);
scan([C | _] = Text) when C >= $0, C =< $9 ->
    {Digits, Rest} = lists:splitwith(fun(D) -> D >= $0 andalso D =< $9 end, Text),
    [{number, list_to_integer(Digits)} | scan(Rest)];
scan([C | Rest]) when C >= $a, C =< $z -> [{name, list_to_atom([C])} | scan(Rest)];
scan([C | Rest]) -> [C | scan(Rest)].

sum(Tokens) -> chain(product(Tokens), "+", fun product/1).
product(Tokens) -> chain(factor(Tokens), "*/", fun factor/1).

chain({Left, [Sign | Tokens]} = Parsed, Signs, Operand) ->
    case lists:member(Sign, Signs) andalso Operand(Tokens) of
        false -> Parsed;
        {Right, Rest} -> chain({{Sign, Left, Right}, Rest}, Signs, Operand)
    end;
chain(Parsed, _, _) -> Parsed.

factor([$( | Tokens]) -> {Tree, [$) | Rest]} = sum(Tokens), {Tree, Rest};
factor([Leaf | Rest]) -> {Leaf, Rest}.

value({number, N}, Depth, State) -> {N, State#state{deepest = max(Depth, State#state.deepest)}};
value({name, Name}, _, State) -> {proplists:get_value(Name, State#state.variables), State};
value({Sign, Left, Right}, Depth, State) ->
    {A, Between} = value(Left, Depth + 1, State),
    {B, After} = value(Right, Depth + 1, Between),
    {combine(Sign, A, B), After#state{steps = After#state.steps + 1}}.

combine($+, A, B) -> A + B;
combine($*, A, B) -> A * B;
combine($/, _, 0) -> throw(zero);
combine($/, A, B) -> A div B.
