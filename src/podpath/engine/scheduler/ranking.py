"""The weighted sum of the plugins' scores for one pod, kept up to date while its replicas are placed."""

from podpath.engine.nodes.table import Ints, NodeTable
from podpath.engine.scheduler.plugin import Plugin, having


class Ranking:
    def __init__(self, table: NodeTable, plugins: list[Plugin]) -> None:
        self._table = table
        self._raters = having(plugins, "rate")
        self._scorers = having(plugins, "score")
        self._ratings: Ints | None = None
        """The part that depends on each node alone."""
        self.stale: set[int] = set()
        """Rows whose pods have changed since they were rated."""

    def scores(self, rows: Ints) -> Ints:
        """May raise `ScoringFailed`."""
        ratings = self._ratings
        if ratings is None:
            ratings = self._ratings = self._table.zeros()
            for plugin in self._raters:
                ratings += plugin.rate_all() if plugin.weight == 1 else plugin.rate_all() * plugin.weight
        else:
            for row in self.stale:
                rating = 0
                for plugin in self._raters:
                    rating += plugin.rate(row) * plugin.weight
                ratings.data[row] = rating
        self.stale.clear()
        total = ratings[rows]
        for plugin in self._scorers:
            if (scores := plugin.weighted_score(rows)) is not None:
                total += scores
        return total
