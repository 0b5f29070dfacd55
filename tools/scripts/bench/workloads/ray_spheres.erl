%% Floats in small tuples, with no guards to tell their type: cast rays at shaded spheres.
%% Size: the side of the picture.
-module(ray_spheres).
-export([main/1]).

main([]) -> measure(450);
main([Size | _]) -> measure(list_to_integer(Size)).

measure(Size) ->
    Start = erlang:monotonic_time(microsecond),
    Result = run(Size),
    Stop = erlang:monotonic_time(microsecond),
    erlang:display({result, Result}),
    erlang:display({micros, Stop - Start}).

run(Side) ->
    Spheres = [{{N - 3.0, N / 4 - 1, 6.0 + N}, 0.9} || N <- lists:seq(1, 6)],
    Range = lists:seq(1, Side),
    lists:sum([shade(unit({X / Side - 0.5, Y / Side - 0.5, 1.0}), Spheres) || X <- Range, Y <- Range]).

shade(Ray, Spheres) ->
    case lists:sort([{Distance, Centre} || {Centre, Radius} <- Spheres,
                                           Distance <- hit(Ray, Centre, Radius)]) of
        [] -> 0;
        [{Distance, Centre} | _] ->
            Normal = unit(minus(scale(Ray, Distance), Centre)),
            round(255 * abs(dot(Normal, {0.6, 0.0, -0.8})))
    end.

hit(Ray, Centre, Radius) ->
    Along = dot(Ray, Centre),
    case Along * Along - dot(Centre, Centre) + Radius * Radius of
        Square when Square > 0 -> [Along - math:sqrt(Square)];
        _ -> []
    end.

dot({A, B, C}, {X, Y, Z}) -> A * X + B * Y + C * Z.
minus({A, B, C}, {X, Y, Z}) -> {A - X, B - Y, C - Z}.
scale({X, Y, Z}, K) -> {X * K, Y * K, Z * K}.
unit(Vector) -> scale(Vector, 1 / math:sqrt(dot(Vector, Vector))).
