"""Placing terms on a grid, so that A premises point to the right."""

import networkx as nx

# Above every root. No term is empty text.
_TOP = ""


def place(graph: nx.DiGraph) -> dict[str, tuple[int, float]]:
    """Give each term a column and a row. Connected terms stay together."""
    order = {term: index for index, term in enumerate(graph)}
    places: dict[str, tuple[int, float]] = {}
    row = 0.0
    for members in nx.weakly_connected_components(graph):
        terms = sorted(members, key=order.__getitem__)
        # A taxonomy branches towards its narrow terms, and the paper's trees the other way.
        leftwards = sum(bool(graph.succ[term]) - bool(graph.pred[term]) for term in terms) > 0
        tree, depths = _spanning_tree(graph.reverse() if leftwards else graph, terms)
        rows: dict[str, float] = {}
        for term in list(nx.dfs_postorder_nodes(tree, _TOP))[:-1]:
            children = [rows[child] for child in tree.succ[term]]
            rows[term] = (children[0] + children[-1]) / 2 if children else (row := row + 1)
        deepest = max(depths.values())
        places |= {t: (deepest - depths[t] if leftwards else depths[t], rows[t]) for t in terms}
        row += 0.5
    return places


def _spanning_tree(graph: nx.DiGraph, terms: list[str]) -> tuple[nx.DiGraph, dict[str, int]]:
    """Hang each term from its deepest parent. Only an edge that closes a cycle points back."""
    rooted = nx.DiGraph((_TOP, term) for term in sorted(terms, key=graph.in_degree))
    rooted.add_edges_from(graph.edges(terms))
    depths: dict[str, int] = {}
    parents = {}
    for term in reversed(list(nx.dfs_postorder_nodes(rooted, _TOP))[:-1]):
        placed = (each for each in graph.pred[term] if each in depths)
        parents[term] = max(placed, key=depths.__getitem__, default=_TOP)
        depths[term] = depths.get(parents[term], -1) + 1
    return nx.DiGraph((parents[term], term) for term in terms), depths
