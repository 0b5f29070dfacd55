%% Library structures: breadth-first search with `queue`, and Dijkstra's with `gb_sets`, on a grid
%% whose nodes are tuples in a map. Size: the side of the grid.
-module(graph_search).
-export([main/1]).

main([]) -> measure(220);
main([Size | _]) -> measure(list_to_integer(Size)).

measure(Size) ->
    Start = erlang:monotonic_time(microsecond),
    Result = run(Size),
    Stop = erlang:monotonic_time(microsecond),
    erlang:display({result, Result}),
    erlang:display({micros, Stop - Start}).

run(Side) ->
    Range = lists:seq(1, Side),
    Costs = maps:from_list([{{X, Y}, 1 + (X * 7 + Y * Y) rem 9} || X <- Range, Y <- Range]),
    Hops = breadth(queue:from_list([{1, 1}]), #{{1, 1} => 0}, Costs),
    Prices = cheapest(gb_sets:singleton({0, {1, 1}}), #{}, Costs),
    lists:sum(maps:values(Hops)) + lists:sum(maps:values(Prices)).

around({X, Y}, Costs, Seen) ->
    [Node || Node <- [{X + 1, Y}, {X - 1, Y}, {X, Y + 1}, {X, Y - 1}],
             is_map_key(Node, Costs), not is_map_key(Node, Seen)].

breadth(Queue, Seen, Costs) ->
    case queue:out(Queue) of
        {empty, _} -> Seen;
        {{value, Node}, Rest} ->
            Next = around(Node, Costs, Seen),
            Hops = maps:get(Node, Seen) + 1,
            breadth(lists:foldl(fun queue:in/2, Rest, Next),
                    lists:foldl(fun(N, Map) -> Map#{N => Hops} end, Seen, Next), Costs)
    end.

cheapest(Open, Done, Costs) ->
    case gb_sets:is_empty(Open) orelse gb_sets:take_smallest(Open) of
        true -> Done;
        {{_, Node}, Rest} when is_map_key(Node, Done) -> cheapest(Rest, Done, Costs);
        {{Price, Node}, Rest} ->
            Offer = fun(N, Set) -> gb_sets:add({Price + map_get(N, Costs), N}, Set) end,
            cheapest(lists:foldl(Offer, Rest, around(Node, Costs, Done)), Done#{Node => Price}, Costs)
    end.
